"""Makes a run of each summary or list of results."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, CellKey
from auditor.evidence.text import wellformed
from auditor.harnesses.base import StoredRun, runs_of_each
from auditor.harnesses.summaries.lists import load_lists, looks_like_results
from auditor.harnesses.summaries.summary import Summary, looks_like_summary

FORMAT = "summary"

# A list in text has no content to recognise it by, so in a folder only its name can show it.
_LIST_NAME = regex(r"(?:.*[-_.])?resolved(?:[-_]\w+)?\.(?:txt|json|csv|tsv)", re.IGNORECASE)
_NEGATED = regex(r"(?:^|[-_.])(?:un|not|non)[-_]?resolved", re.IGNORECASE)
_RECOGNISERS = {"json": looks_like_summary, "jsonl": looks_like_results}
_USUAL_NAMES = ("results", "report", "final_report", "summary", "per_instance_details")


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim each summary or table of results, and each file with a name like `resolved.txt`."""
    for name in files:
        if name.startswith("._"):  # macOS leaves these beside the files that it archives.
            continue
        named = _LIST_NAME.fullmatch(name) and not _NEGATED.search(name)
        recognises = _RECOGNISERS.get(name.rpartition(".")[2])
        if named or (recognises and recognises(folder / name)):
            yield folder / name


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each file, or for each entry in it. An unreadable file becomes a note."""
    names = Counter(map(_name, claimed))

    def runs_of(path: Path) -> list[StoredRun]:
        unique = names[_name(path)] == 1
        name = _name(path) if unique else path.relative_to(root).with_suffix("").as_posix()
        return _runs_in(path, name)

    return runs_of_each(claimed, runs_of)


def claims_only(name: str, summary: Summary, arm: str = "unknown") -> StoredRun:
    """Make a run that has nothing but a summary's claims."""
    keys = [CellKey(task, arm, "reset", attempt) for task, attempt in sorted(summary.facts)]
    load = partial(_load, summary)
    return StoredRun(name, FORMAT, keys, load, notes=tuple(summary.notes), all_tasks=True)


def _runs_in(path: Path, name: str) -> list[StoredRun]:
    entries = load_lists(path)
    if _NEGATED.search(path.name) and any(one.rest_unresolved for one in entries.values()):
        raise InputError(
            f"{path.name} is named as a list of the tasks that were not resolved.",
            "Give the list of those that were.",
        )
    arm = _model_and_run(path)[0] or "unknown"
    return [claims_only(entry or name, summary, arm) for entry, summary in entries.items()]


def _load(summary: Summary, key: CellKey) -> Capture:
    return Capture(FORMAT, summary.files(key.task, key.attempt))


def _model_and_run(path: Path) -> tuple[str, str]:
    """Split the name that SWE-bench gives its summary, `MODEL.RUN.json`. Others have no model."""
    model, _, run = wellformed(path.stem).rpartition(".")
    # sb-cli's name is `SUBSET__SPLIT__RUN.json`, where a dot is a part of the run's name.
    if path.suffix != ".json" or not run or path.name.startswith("swe-bench"):
        return "", path.stem
    return model, run


def _name(path: Path) -> str:
    name = _model_and_run(path)[1]
    return path.parent.name or name if name in _USUAL_NAMES else name
