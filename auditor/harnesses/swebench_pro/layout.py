"""Groups task folders into runs. Files are named `PREFIX_patch.diff`, and each prefix is an arm."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from auditor.datasets.tasks import task_from_row
from auditor.errors import InputError
from auditor.evidence.json_access import bool_at
from auditor.evidence.patches import file_sections
from auditor.evidence.record import UNREADABLE, Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.text import decode, wellformed
from auditor.evidence.wording import some
from auditor.files.json_files import load_object
from auditor.harnesses.base import StoredRun, names_in, read_files
from auditor.harnesses.extracts import extract
from auditor.harnesses.lost_claims import unreadable_summary
from auditor.harnesses.swebench_pro.reader import (
    CLAIM,
    PATCH,
    STDERR,
    STDOUT,
    WORKSPACE,
    binary_stub,
)

_RESULTS = "eval_results.json"
_INFO = "instance_info.txt"
_PARSED = "output.json"
_SUFFIXES = tuple(f"_{name}" for name in (PATCH, STDOUT, STDERR, _PARSED, "entryscript.sh"))
_INFO_FIELDS = {"Repository": "repo", "Base Commit": "base_commit"}


@dataclass
class _Store:
    """One run's cells, its `eval_results.json`, and each task's `instance_info.txt`."""

    results: dict[str, bool]
    infos: dict[str, Path]
    cells: dict[CellKey, tuple[Path, str]] = field(default_factory=dict)
    """Each cell's folder and prefix."""
    shared: set[str] = field(default_factory=set)
    """The tasks that were scored under more than one prefix."""

    def load(self, key: CellKey) -> Capture:
        """Read a cell's own files, and the task's shared ones if they are from this cell."""
        files: dict[str, bytes] = {}
        claim: dict[str, bool | None] = {}
        ran_last = key.task not in self.shared
        if key in self.cells:
            folder, prefix = self.cells[key]
            own = read_files(folder, [f"{prefix}_{name}" for name in (PATCH, STDOUT, STDERR)])
            files = {
                name if name == UNREADABLE else name.removeprefix(f"{prefix}_"): data
                for name, data in own.items()
            }
            # Each prefix overwrites `workspace/` and the results, so only the last one left them.
            scored = read_files(folder / "workspace", [PATCH]).get(PATCH)
            same = scored is not None and _same_patch(scored, files.get(PATCH))
            if (same or (ran_last and PATCH not in files)) and scored is not None:
                files[PATCH] = scored
            if scored is not None and binary_stub(files.get(PATCH, b"")):
                stripped = _same_patch(scored.rstrip(), _without_stubs(files[PATCH]).rstrip())
                same = same or stripped
                if same or files[PATCH] == scored:
                    files[WORKSPACE] = extract({"binary_files": "removed" if stripped else "kept"})
            ran_last = ran_last or (same and not self._other_prefix_has_patch(key, files[PATCH]))
            if ran_last and (same or scored is None) and not {STDOUT, UNREADABLE} & files.keys():
                files |= read_files(folder / "workspace", [STDOUT, STDERR])
            parsed = load_object(folder / f"{prefix}_{_PARSED}")
            claim["test_passed"] = bool_at(parsed, "test_passed")
        claim["eval_results"] = self.results.get(key.task) if ran_last else None
        if any(value is not None for value in claim.values()):
            files[CLAIM] = extract(claim)
        return Capture("swebench-pro", files)

    def _other_prefix_has_patch(self, key: CellKey, patch: bytes) -> bool:
        folder, own = self.cells[key]
        names = [f"{prefix}_{PATCH}" for prefix in _prefixes(names_in(folder)) if prefix != own]
        return any(_same_patch(patch, other) for other in read_files(folder, names).values())

    def declared(self, key: CellKey) -> Task | None:
        """Build the task from its `instance_info.txt`, if that lists its targets."""
        if (path := self.infos.get(key.task)) is None:
            return None
        lines = decode(read_files(path.parent, [_INFO]).get(_INFO, b"")).split("\n")
        pairs = (line.partition(": ") for line in lines)
        row = {_INFO_FIELDS.get(name, name): value.strip() for name, _, value in pairs}
        row.pop("Instance ID", None)
        try:
            task = task_from_row({**row, "instance_id": key.task}, _INFO)
        except InputError:
            return None
        return None if task.targets is None else task


def _same_patch(patch: bytes, other: bytes | None) -> bool:
    """Compare patches without carriage returns, which the harness's copy gains on Windows."""
    return other is not None and patch.replace(b"\r", b"") == other.replace(b"\r", b"")


def _without_stubs(patch: bytes) -> bytes:
    """Drop a patch's binary files, as later versions of the harness do before they apply it."""
    return b"".join(
        section
        for section in file_sections(patch)
        if not re.search(rb"(?m)^(?:Binary files|GIT binary) ", section)
    )


def _prefixes(names: Iterable[str]) -> Counter[str]:
    """Count the harness's files for each prefix."""
    return Counter(name.rpartition("_")[0] for name in names if name.endswith(_SUFFIXES))


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim a task's folder, or else the folder's results file and task description."""
    if _RESULTS not in files and any(name.endswith(_SUFFIXES) for name in files):
        prefixes = _prefixes(files)
        whole = any(n > 2 and f"{prefix}_{PATCH}" in files for prefix, n in prefixes.items())
        if whole or folder.name.startswith("instance_") or (folder.parent / _RESULTS).is_file():
            yield folder
            return
    yield from (folder / name for name in (_RESULTS, _INFO) if name in files)


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each folder of task folders."""
    infos = {wellformed(path.parent.name): path for path in claimed if path.name == _INFO}
    outputs: dict[Path, list[Path]] = defaultdict(list)
    for path in claimed:
        if path.name == _RESULTS:
            # Other tools write a file of this name too.
            if any(task.startswith("instance_") for task in _results(path.parent)):
                outputs.setdefault(path.parent, [])
        elif path.name != _INFO:
            outputs[path.parent].append(path)
    if list(claimed) == [root] and root.is_dir():  # One task's folder was named.
        return [_run(root.name, root.parent, [root], infos, whole=False)]
    uses = Counter(folder.name for folder in outputs)
    return [
        _run(
            folder.name if uses[folder.name] == 1 else _long_name(folder, root),
            folder,
            tasks,
            infos,
            whole=True,
        )
        for folder, tasks in outputs.items()
    ]


def _long_name(folder: Path, root: Path) -> str:
    return "/".join(folder.relative_to(root).parts[-2:]) or folder.name


def _results(folder: Path) -> dict[str, bool]:
    results = load_object(folder / _RESULTS).items()
    return {wellformed(task): value for task, value in results if task and type(value) is bool}


def _run(
    name: str, folder: Path, tasks: list[Path], infos: dict[str, Path], whole: bool
) -> StoredRun:
    """Build a run. If it is `whole`, tasks that have a result and no folder get cells too."""
    store = _Store(_results(folder), infos)
    for path in tasks:
        task, prefixes = wellformed(path.name), _prefixes(names_in(path))
        for prefix in prefixes:
            store.cells[CellKey(task, wellformed(prefix) or "unknown", "reset")] = path, prefix
        if len(prefixes) > 1:
            store.shared.add(task)
    arms = {key.arm for key in store.cells}
    arm = arms.pop() if len(arms) == 1 else "unknown"
    without_folder = store.results.keys() - {key.task for key in store.cells} if whole else set()
    keys = sorted([*store.cells, *(CellKey(task, arm, "reset") for task in without_folder)])
    note = "This harness keeps no log of applying the patch, and runs the tests even if that fails."
    run = StoredRun(name, "swebench-pro", keys, store.load, store.declared)
    return run.with_notes(note, *_unread_results(folder, store.results))


def _unread_results(folder: Path, results: dict[str, bool]) -> Iterator[str]:
    yield from unreadable_summary(folder / _RESULTS)
    others = [task for task in load_object(folder / _RESULTS) if wellformed(task) not in results]
    if others:
        entries = f"{len(others)}: {some(others)}"
        yield f"Left out of {_RESULTS}, as their results are neither true nor false: {entries}."
