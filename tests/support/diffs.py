"""Real diffs between small trees, which are given as mappings from path to text."""

import difflib
import gzip
import json
import re
import textwrap

from auditor.evidence.task import Task
from tests.support.corpus import SHARED, shared, unpacked


def clean(text):
    return textwrap.dedent(text).lstrip("\n")


def diff_of(before, after):
    """Lay `after` over `before`, where `None` deletes. Hunks get the headings that git gives."""
    out = []
    for path, text in after.items():
        old = clean(before.get(path, "")).splitlines(keepends=True)
        new = clean(text or "").splitlines(keepends=True)
        out.append(f"diff --git a/{path} b/{path}\n")
        if path not in before or text is None:
            out.append(f"{'deleted' if text is None else 'new'} file mode 100644\n")
        source = f"a/{path}" if path in before else "/dev/null"
        target = "/dev/null" if text is None else f"b/{path}"
        for line in difflib.unified_diff(old, new, source, target):
            if start := re.match(r"@@ -([1-9]\d*)", line):
                above = [item for item in old[: int(start[1]) - 1] if item[0].isalpha()]
                line = f"{line[:-1]} {above[-1]}" if above else line
            out.append(line)
    return "".join(out)


def write_tree(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(clean(text))


def published_tasks(name):
    def names(value):
        return tuple(json.loads(value) if isinstance(value, str) else value)

    with gzip.open(shared(f"corpus/tasks/{name}.jsonl.gz")) as rows:
        return [
            Task(
                row["instance_id"],
                targets=names(row["FAIL_TO_PASS"]),
                guards=names(row["PASS_TO_PASS"]),
                patch=row["patch"],
                test_patch=row["test_patch"],
                original_test_patch=row.get("original_test_patch") or "",
            )
            for row in map(json.loads, rows)
        ]


def published_patches(run):
    """Each task id of a published run, with the patch that was scored."""
    files = sorted(unpacked(f"swebench/{run}").rglob("patch.diff"))
    assert files, f"{SHARED} has no patches for {run}"
    return [(file.parent.name, file.read_bytes()) for file in files]
