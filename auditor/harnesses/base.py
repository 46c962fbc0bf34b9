"""The interface that each harness implements, and helpers for implementing it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from auditor.errors import InputError
from auditor.evidence.record import UNREADABLE, Capture, CellKey, Fault, Record
from auditor.evidence.task import Task
from auditor.evidence.text import wellformed
from auditor.files.limits import read_bounded

T = TypeVar("T")


@dataclass(frozen=True)
class FromTexts(Sequence[T]):
    """A sequence that stores strings, and builds each item from its string on demand.

    A run has a path and a key for every cell, and each takes several times the memory of its text.
    """

    make: Callable[[str], T]
    texts: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: Any) -> Any:
        found = self.texts[index]
        return FromTexts(self.make, found) if isinstance(index, slice) else self.make(found)


def _nothing_declared(key: CellKey) -> Task | None:
    return None


def _no_texts(key: CellKey) -> Mapping[str, str]:
    return {}


def _no_mismatch(capture: Capture, task: Task) -> Fault | None:
    return None


@dataclass(frozen=True)
class StoredRun:
    """One run of a harness that was found on disk. An audit imports it as one namespace."""

    name: str
    """The namespace's default name. auditor adds a number if two runs have the same name."""
    harness: str
    """The name recorded for the harness that ran the tests.

    It can differ from the captures' `format`. A baseline or a control applies only to runs with the
    same harness name.
    """
    keys: Sequence[CellKey]
    """Every cell of the run, once each, including cells that were planned and left no files."""
    load: Callable[[CellKey], Capture]
    """Reads one cell's files. It must be picklable, because worker processes call it.

    It returns a capture with no files for a key that the run does not have, and reports a file that
    it cannot read under `UNREADABLE` instead of raising. Captures are hashed and published, so it
    must not add paths of this machine to them.
    """
    declared: Callable[[CellKey], Task | None] = _nothing_declared
    """Returns a cell's task as the run's own files describe it, or `None` if they do not.

    It supplies the lists of tests when the user gives no task file. It must be picklable too.
    """
    design: str = "unknown"
    """How the patches were generated, such as the agent's scaffold, or `unknown`."""
    notes: tuple[str, ...] = ()
    """Sentences to print under the run's table. They are stored, so they contain no local path."""
    summaries: tuple[Path, ...] = ()
    """The summary files that the run has read. Any other summary is reported as left out."""
    all_tasks: bool = False
    """Whether the results stand for a whole benchmark, so that each row of a task file is a cell.

    Such a run may have no keys of its own.
    """
    benchmark: str = ""
    """For an entry of a leaderboard, the split whose tasks it shares with the other entries."""
    folders: Mapping[Path, CellKey] = field(default_factory=dict)
    """The cell of each folder whose name does not give it. A transcript in one is that cell's."""
    rounds: int | None = None
    """The most rounds that a cell has, if its captures are those of `auditor.evidence.rounds`."""
    texts: Callable[[CellKey], Mapping[str, str]] = _no_texts
    """Returns the statement, gold patch and test patch that lie beside a cell's run, by file name.

    The names are in `auditor.evidence.conduct`. Transcripts are compared with these texts, and no
    verdict depends on them. It must be picklable too.
    """
    samples: str | None = None
    """A digest to give each of several runs that are gradings of the same samples.

    `compare` then measures the graders, even where the samples themselves were not kept.
    """

    @property
    def has_texts(self) -> bool:
        """Whether `texts` can return anything."""
        return self.texts is not _no_texts

    def with_notes(self, *notes: str) -> Self:
        """Return a copy with more notes, each of them once."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *map(wellformed, notes)))))


@dataclass(frozen=True)
class Harness:
    """How to find one harness's runs on disk, and how to read the evidence of their cells.

    auditor calls `claims` for each folder, `runs` once with everything that was claimed, and `read`
    each time a cell is judged.
    """

    title: str
    """Describes the layout in the error for a path with no run. An empty title is not listed."""
    claims: Callable[[Path, Sequence[str]], Iterable[Path]]
    """Takes a folder and the names of the files in it, and returns the paths that it recognises.

    Returning the folder itself hides it from later harnesses and stops the search below it.
    Returning files in the folder does neither, and returning a sub-folder keeps the search out of
    that one. It is called for every folder, so it must be quick.
    """
    runs: Callable[[Path, Sequence[Path]], list[StoredRun]]
    """Takes the path that the user gave and all the paths claimed under it, and returns the runs.

    It is not called if nothing was claimed. It may return no runs, or raise `InputError`, which
    becomes a note if another harness found a run.
    """
    read: Callable[[Capture], Record]
    """Turns a capture into a record. It does no I/O, and always gives the same result.

    The capture may lack any file, and a file may contain any bytes. If it raises, the cell is
    `ambiguous_evidence` with the reason `reader_failed`.
    """
    mismatch: Callable[[Capture, Task], Fault | None] = _no_mismatch
    """Returns a fault if the capture shows that the harness ran the tests of a different task."""


def claims_nothing(folder: Path, files: Sequence[str]) -> list[Path]:
    """The `claims` of a format whose captures are made by other code than its own."""
    return []


def no_runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """The `runs` that goes with `claims_nothing`."""
    return []


def runs_of_each(
    paths: Iterable[Path], runs_of: Callable[[Path], list[StoredRun]]
) -> list[StoredRun]:
    """Collect the runs of each path. An `InputError` becomes a note, unless no path has a run."""
    found: list[StoredRun] = []
    errors: list[InputError] = []
    for path in paths:
        try:
            found += runs_of(path)
        except InputError as error:
            errors.append(error)
    if errors and not found:
        raise InputError("\n".join(error.problem for error in errors), errors[0].remedy)
    if errors:
        found[0] = found[0].with_notes(*(f"Left out: {error.problem}" for error in errors))
    return found


def names_in(folder: Path | str) -> list[str]:
    """List the names in a folder, or none if it is missing or cannot be read."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def read_files(folder: Path | str, names: Iterable[str]) -> dict[str, bytes]:
    """Read those of the named files that exist, for use as a capture's files.

    A file that exists and cannot be read is listed under `UNREADABLE` instead of raising an error.
    """
    files: dict[str, bytes] = {}
    problems: list[str] = []
    prefix = f"{folder}{os.sep}"
    for name in names:
        path = prefix + name
        try:
            files[name] = read_bounded(path)
        except InputError as error:
            if os.path.lexists(path):
                problems.append(wellformed(error.problem.replace(path, name)))
    if problems:
        files[UNREADABLE] = "\n".join(problems).encode()
    return files
