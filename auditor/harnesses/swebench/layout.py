"""Groups cell folders into runs, and pairs each run with its summary file."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.text import wellformed
from auditor.harnesses.base import FromTexts, StoredRun, names_in, read_files
from auditor.harnesses.copies import original_name
from auditor.harnesses.swebench.claims import REPORT, SUMMARY, Summary, load_summary, read_report
from auditor.harnesses.swebench.harness_log import HARNESS_LOG
from auditor.harnesses.swebench.reader import PATCH, TEST_OUTPUT

_FILES = (PATCH, "eval.sh", HARNESS_LOG, TEST_OUTPUT, REPORT)
CLASS_LOG = ".test.log"
"""Multi-SWE-bench's fork of the harness keeps a log with this suffix for each target."""
# The end of a task id, such as `acme__shop-17`.
_TASK_ID = regex(r"__.*-\w+$")
# The folders that the harness creates above a run. They say nothing about which run it is.
_LOG_FOLDERS = ("logs", "run_evaluation", "evaluation", "run_instance_logs")


@dataclass(frozen=True)
class _Store:
    """The folder that contains a run's cell folders, and the run's summary."""

    folder: Path
    summary: Summary

    def load(self, key: CellKey) -> Capture:
        """Read a cell's files, and add what the summary says about it."""
        files = self._files(key, _FILES)
        if lists := self.summary.get(key.task):
            files[SUMMARY] = json.dumps({"listed_in": lists}).encode()
        if HARNESS_LOG in files and TEST_OUTPUT not in files:
            listed = names_in(os.path.join(self.folder, key.task))
            names = (name for name in listed if name.endswith(CLASS_LOG))
            if logs := self._files(key, sorted(name for name in names if name == wellformed(name))):
                return Capture("multi-swe-bench-2024", {**files, **logs})
        return Capture("swebench", files)

    def declared(self, key: CellKey) -> Task | None:
        """Build the task from the lists of tests in the cell's report."""
        lists = read_report(self._files(key, [REPORT]).get(REPORT, b"")).lists
        return Task(key.task, targets=tuple(lists[0]), guards=tuple(lists[1])) if lists else None

    def _files(self, key: CellKey, names: Iterable[str]) -> dict[str, bytes]:
        # Ids also come from summaries and predictions, and must not lead out of the run.
        if key.task in ("", ".", "..") or os.path.basename(key.task) != key.task:
            return {}
        return read_files(os.path.join(self.folder, key.task), names)


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim a cell's folder, or else any files in the folder that may be a run's summary."""
    named = _TASK_ID.search(folder.name) and any(name in files for name in _FILES)
    logged = HARNESS_LOG in files or TEST_OUTPUT in files
    # A stray log or report must not hide the cells below it. `org__model-7b` looks like a task.
    if (named or logged) and not _contains_cells(folder, files):
        yield folder
    else:
        yield from (folder / name for name in files if _may_be_summary(name))


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each folder of cells."""
    tasks: dict[Path, list[str]] = defaultdict(list)
    summaries = []
    for path in claimed:
        if _may_be_summary(path.name) and path.is_file():
            summaries.append(path)
        else:
            tasks[path.parent].append(path.name)
    if tasks and len(claimed) == 1 and claimed[0] == root:  # One cell's folder was named.
        return [_run(root.name, root.parent, [root.name], None)]
    names = Counter(map(_name, tasks))
    return [
        _run(
            _name(folder) if names[_name(folder)] == 1 else _long_name(folder, root),
            folder,
            [*found, *_folders_without_logs(folder, set(found))],
            _summary_file(folder, summaries, tasks.keys()),
        )
        for folder, found in tasks.items()
    ]


def _run(name: str, folder: Path, found: Iterable[str], summary_file: Path | None) -> StoredRun:
    summary = load_summary(summary_file) if summary_file else {}
    notes: tuple[str, ...] = ()
    if summary is None and summary_file:
        notes = (f"{summary_file.name} is not a readable summary, and was left out.",)
    store = _Store(folder, summary or {})
    arm = wellformed(folder.name) if _run_id(folder) else "unknown"
    ids = sorted({*map(wellformed, found), *store.summary})
    keys = FromTexts(partial(CellKey, arm=arm, mode="reset"), ids)
    read = (summary_file,) if summary_file else ()
    return StoredRun(
        name, "swebench", keys, store.load, store.declared, notes=notes, summaries=read
    )


def _may_be_summary(name: str) -> bool:
    """Whether a file is named like the harness's summary, `MODEL.RUN_ID.json`."""
    return name.endswith(".json") and name.count(".") > 1


def _subfolders(folder: Path, besides: Container[str] = ()) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [
                Path(entry) for entry in entries if entry.name not in besides and entry.is_dir()
            ]
    except OSError:
        return []


def _has(folder: Path, names: Iterable[str]) -> bool:
    return any(os.path.lexists(folder / name) for name in names)


def _contains_cells(folder: Path, files: Sequence[str] = ()) -> bool:
    """Whether a folder lies above cells, and so is not a cell itself."""
    if _TASK_ID.search(folder.name) and (PATCH in files or _has(folder, [PATCH])):
        return False  # A cell may keep earlier tries in folders of its own.
    return any(
        child.name in _LOG_FOLDERS
        or _TASK_ID.search(child.name)
        or _has(child, [HARNESS_LOG, TEST_OUTPUT])
        for child in _subfolders(folder)
    )


def _folders_without_logs(folder: Path, found: set[str]) -> Iterator[str]:
    """Yield the cells for which the harness made a folder and wrote no log."""
    for child in _subfolders(folder, besides=found):
        if original_name(child.name) in found:
            continue  # The search names it as a copy.
        if not _contains_cells(child) and (_TASK_ID.search(child.name) or _has(child, [PATCH])):
            yield child.name


def _run_id(folder: Path) -> str | None:
    """Return RUN_ID if the folder is `run_evaluation/RUN_ID/MODEL`."""
    return folder.parent.name if folder.parent.parent.name in _LOG_FOLDERS[1:] else None


def _name(folder: Path) -> str:
    if run_id := _run_id(folder):
        return run_id
    return next((part for part in reversed(folder.parts) if part not in _LOG_FOLDERS), "run")


def _long_name(folder: Path, root: Path) -> str:
    """Name a run by its path, for when two runs would have the same short name."""
    parts = [part for part in folder.relative_to(root).parts if part not in _LOG_FOLDERS]
    if (run_id := _run_id(folder)) and run_id not in parts:
        parts.insert(0, run_id)
    return "/".join(parts) or _name(folder)


def _summary_file(folder: Path, found: Sequence[Path], every_run: Iterable[Path]) -> Path | None:
    """Find the summary that belongs to the run in `folder`."""
    if folder.name == "logs":  # A leaderboard entry.
        path = folder.parent / "results" / "results.json"
        return path if path.is_file() else None
    name = f"{folder.name}.{folder.parent.name}.json"
    # The harness writes it beside `logs`, which can be above the path that the user named.
    for place in (folder, *folder.parents[: 4 if _run_id(folder) else 2]):
        if (place / name).is_file():
            return place / name
    # A summary that was moved elsewhere is used only if it cannot belong to another run.
    same_named = [run for run in every_run if run.parts[-2:] == folder.parts[-2:]]
    moved = [path for path in found if path.name == name]
    return moved[0] if len(moved) == len(same_named) == 1 else None
