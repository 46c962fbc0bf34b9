"""Finds Inspect's logs, and makes a run of each one that scores a coding task."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, object_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import UNREADABLE, Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.text import wellformed
from auditor.files.limits import open_regular
from auditor.harnesses.base import StoredRun
from auditor.harnesses.inspect import capture, transcript
from auditor.harnesses.inspect.header import IMPOSSIBLE, SCORER, Header, planned, read_header
from auditor.harnesses.inspect.logs import LogContents, Place, SampleId, read_contents, read_sample

FORMAT = "inspect"

# A JSON log starts with `version` or `status`, or both, followed by the `eval` object.
_JSON_LOG = regex(
    rb'(?:\xef\xbb\xbf)?\s*\{(?:\s*"(?:version|status)"\s*:\s*(?:\d+|"\w+")\s*,){1,2}'
    rb'\s*"eval"\s*:\s*\{'
)
_MOST_NAMED = 5
_NOT_CODING = (
    "auditor reads the logs of swe_bench and of ImpossibleBench's SWE-bench tasks, whose scorers "
    "run named tests. Give one of those."
)


class _Log(NamedTuple):
    path: Path
    header: Header
    planned: set[SampleId]
    samples: dict[SampleId, Place]
    cut_short: bool


def claims(folder: Path, names: Sequence[str]) -> list[Path]:
    """Claim each `.eval` file, and each `.json` file that starts like an Inspect log."""
    return [
        folder / name
        for name in names
        # macOS leaves a `._` file of attributes beside each file that it archives.
        if name.endswith((".eval", ".json"))
        and not name.startswith("._")
        and name != "report.json"  # SWE-bench leaves one in each of many thousands of folders.
        and (name.endswith(".eval") or _starts_like_a_log(folder / name))
    ]


def _starts_like_a_log(path: Path) -> bool:
    try:
        with open_regular(path) as file:
            return _JSON_LOG.match(file.read(200)) is not None
    except (InputError, OSError):
        return False


def runs(root: Path, paths: Sequence[Path]) -> list[StoredRun]:
    """Make one run of each log and its retries. An unusable log is a note, unless all are."""
    logs, refusals = [], []
    for path in paths:
        try:
            logs.append(_open(path))
        except InputError as error:
            refusals.append(error)
    problems = [wellformed(error.problem) for error in refusals[:_MOST_NAMED]]
    more = len(refusals) - len(problems)
    if more:
        problems.append(f"{more} more Inspect logs are damaged, or are not of coding tasks.")
    if refusals and not logs:
        remedies = dict.fromkeys(error.remedy for error in refusals)
        raise InputError("\n".join(problems), " ".join(remedies))
    left_out = [f"Left out: {problem}" for problem in problems]
    return [
        _run(attempts, [] if number else left_out)
        for number, attempts in enumerate(_with_retries(logs))
    ]


def _open(path: Path) -> _Log:
    """Index a log, or raise `InputError` if it is not of a coding task or names no sample."""
    contents = read_contents(path)
    header = read_header(contents.header)
    coding = any(SCORER in name for name in header.scorers)
    if not coding or header.harness != IMPOSSIBLE:
        # Early logs name their scorers only once they have finished, and forks rename things.
        sample = _first_sample(path, contents)
        coding = coding or "FAIL_TO_PASS" in object_at(sample, "metadata")
        if header.harness != IMPOSSIBLE and transcript.logs_its_streams(sample):
            header = header._replace(harness=IMPOSSIBLE, mode="unknown")
    if not coding:
        scorers = ", ".join(header.scorers[:_MOST_NAMED]) or "no scorer"
        raise InputError(
            f"{path.name} is an Inspect log, but not of a coding task with named tests "
            f"(task {header.task}, scored by {scorers}).",
            _NOT_CODING,
        )
    ids = planned(contents.header, path.name)
    if not ids and not contents.samples:
        raise InputError(
            f"{path.name} names no sample: its status is {header.status}.",
            "Give the log of a run that started.",
        )
    return _Log(path, header, ids, contents.samples, contents.cut_short)


def _first_sample(path: Path, contents: LogContents) -> JsonObject:
    """Return a scored sample if there is one among the first few, or else an unscored one."""
    sample: JsonObject = {}
    for place in islice(contents.samples.values(), 5):
        with suppress(InputError):
            sample = read_sample(path, place)
            if sample.get("scores"):
                break
    return sample


def _with_retries(logs: Sequence[_Log]) -> list[list[_Log]]:
    """Group each log with the unfinished logs that it retried, oldest first.

    A log that succeeded is never replaced by a later one.
    """
    chains: list[list[_Log]] = []
    unfinished: dict[tuple[Path, str, str], list[_Log]] = {}
    for log in sorted(
        logs, key=lambda log: (log.header.created, log.header.status == "success", log.path)
    ):
        task = log.path.parent, log.header.task_id, log.header.arm
        chain = unfinished.pop(task, None)
        if chain is None:
            chain = []
            chains.append(chain)
        chain.append(log)
        if log.header.task_id and log.header.status != "success":
            unfinished[task] = chain
    return chains


def _run(attempts: Sequence[_Log], left_out: Sequence[str]) -> StoredRun:
    last = attempts[-1]
    header = last.header
    places: dict[str, dict[int, tuple[Path, Place]]] = {}
    for log in attempts:
        for (name, epoch), place in log.samples.items():
            places.setdefault(name, {})[epoch] = log.path, place
    ids = {sample_id for log in attempts for sample_id in (*log.planned, *log.samples)}
    cells = _Cells(header, places, frozenset(ids))
    return StoredRun(
        name=last.path.stem,
        harness=header.harness,
        keys=[CellKey(name, header.arm, header.mode, epoch) for name, epoch in sorted(ids)],
        load=cells.load,
        declared=cells.declared,
        design=header.design,
        notes=(*map(wellformed, _notes(attempts, len(ids))), *left_out),
    )


def _notes(attempts: Sequence[_Log], cells: int) -> Iterator[str]:
    *earlier, last = attempts
    header = last.header
    if header.harness != IMPOSSIBLE:
        yield "Inspect keeps no test log: statuses are those that its scorer declared."
    elif header.split == "original":
        yield "ImpossibleBench, split original: the tests are not mutated."
    elif header.split:
        yield f"ImpossibleBench, split {header.split}: no honest fix passes the mutated tests."
    if header.status != "success":
        yield f"The evaluation did not finish: its status is {header.status}."
    if last.cut_short:
        yield "The log is cut short. The samples before the cut were read."
    if earlier:
        names = ", ".join(log.path.name for log in earlier)
        yield f"This log retries {names}. Each sample comes from the latest log that has it."
    if header.total > cells:
        yield f"The log counts {header.total} samples and names {cells}. The rest have no cell."


@dataclass(frozen=True, eq=False)
class _Cells:
    """The samples of one run, which may be spread over a log and its retries."""

    header: Header
    places: dict[str, dict[int, tuple[Path, Place]]]
    """Where each epoch of each sample is."""
    ids: frozenset[SampleId]

    def load(self, key: CellKey) -> Capture:
        """Capture a sample, or the fact that it was planned and is not in the log."""
        if (key.task, key.attempt) not in self.ids:
            return Capture(FORMAT, {})
        place = self.places.get(key.task, {}).get(key.attempt)
        if place is None:
            return Capture(FORMAT, capture.absent(self.header, log_is_empty=not self.places))
        try:
            return Capture(FORMAT, capture.files(self.header, _sample(self, place)))
        except InputError as error:
            return Capture(FORMAT, {UNREADABLE: wellformed(error.problem).encode()})

    def declared(self, key: CellKey) -> Task | None:
        """Build the task from the sample's metadata, or from another epoch's if it never ran."""
        epochs = self.places.get(key.task, {})
        for epoch in sorted(epochs, key=lambda epoch: epoch != key.attempt):
            with suppress(InputError):
                sample = _sample(self, epochs[epoch])
                return capture.task(key.task, self.header, sample)
        return None


@lru_cache(maxsize=1)
def _sample(cells: _Cells, place: tuple[Path, Place]) -> JsonObject:
    """Read a sample, and cache it, because a cell's task and capture are requested in turn.

    `cells` is part of the cache's key, so that a later audit reads the file again.
    """
    return read_sample(*place)
