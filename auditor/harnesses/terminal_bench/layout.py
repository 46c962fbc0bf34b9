"""Groups trials into runs, and gives each trial its cell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, int_at, objects_at, string_at, strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import CONFLICT, Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.text import Stream, wellformed
from auditor.evidence.wording import some
from auditor.files.json_files import load_object, read_both_ends
from auditor.harnesses.base import StoredRun, read_files, runs_of_each
from auditor.harnesses.extracts import extract
from auditor.harnesses.lost_claims import unreadable_summary
from auditor.harnesses.terminal_bench.panes import what_stopped
from auditor.harnesses.terminal_bench.reader import FORMAT, TEST_PANE, TRIAL

_RESULTS = "results.json"
"""The name of a trial's result, and of the run's list of them all."""
_METADATA = "run_metadata.json"
_AGENT_PANE = "panes/post-agent.txt"
_COMMANDS = "commands.txt"
# A trial is named `TASK.ATTEMPT-of-ATTEMPTS.RUN`.
_TRIAL_NAME = regex(r"(.+?)\.([0-9]{1,6})-of-[0-9]+(?:\..*)?", re.DOTALL)
_LIST_OF_TRIALS = regex(rb'"results"\s*:\s*\[')
_MOST_ATTEMPTS = 1000


class _Trial(NamedTuple):
    """One trial. It has no folder if only the run's results name it."""

    task: str
    name: str
    facts: JsonObject
    folder: Path | None = None


@dataclass
class _Store:
    """One run's trials, by cell."""

    dataset: str
    trials: dict[CellKey, list[_Trial]] = field(default_factory=dict)
    """Each cell's trial, and any copies of it."""

    def load(self, key: CellKey) -> Capture:
        first, *copies = [_files(trial) for trial in self.trials.get(key, [])] or [{}]
        if any(copy != first for copy in copies):
            first[CONFLICT] = f"{len(copies) + 1} trials are attempt {key.attempt}.".encode()
        return Capture(FORMAT, first)

    def declared(self, key: CellKey) -> Task | None:
        """Tie a task to its data set's version, since versions reuse the tasks' names."""
        return Task(key.task, checksum=self.dataset) if self.dataset else None


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim a trial's folder, or else each JSON file that lists a run's trials."""
    if _TRIAL_NAME.fullmatch(folder.name) and (_COMMANDS in files or (folder / "panes").is_dir()):
        yield folder
        return
    for name in files:
        if name.endswith(".json") and "results" in name and not name.startswith("._"):
            ends = read_both_ends(folder / name)
            if b'"trial_name"' in ends and b'"task_id"' in ends and b'"is_resolved"' in ends:
                if _LIST_OF_TRIALS.search(ends):
                    yield folder / name
                elif name == _RESULTS:
                    yield folder


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run of each run's folder, and of each list of trials that has another name."""
    trials: dict[Path, list[Path]] = defaultdict(list)  # By the path of the run's results.
    for path in claimed:
        if not path.is_dir():
            trials.setdefault(path, [])
            continue
        named = _TRIAL_NAME.fullmatch(path.name)
        moved = named and named[1] != path.parent.name and path != root
        trials[(path.parent if moved else path.parent.parent) / _RESULTS].append(path)
    # A leaderboard's entries each have several runs, with names such as `run1`.
    several_entries = len({results.parent.parent for results in trials}) > 1

    def runs_of(results: Path) -> list[StoredRun]:
        folder, folders = results.parent, trials[results]
        name = folder.name if results.name == _RESULTS else results.stem
        if several_entries and folder.parent.is_relative_to(root):
            name = f"{folder.parent.name}/{name}"
        # Where one task or one trial was named, the run's other trials are not wanted.
        whole = folder.is_relative_to(root) or results == root
        return [_run(name if whole else root.name, results, folders, whole)]

    return runs_of_each(trials, runs_of)


def _run(name: str, results: Path, folders: list[Path], whole: bool) -> StoredRun:
    metadata = load_object(results.parent / _METADATA)
    listed = [_trial(result) for result in objects_at(load_object(results), "results")]
    by_name = {(trial.task, trial.name): trial for trial in listed}
    trials = [_trial_in(folder, by_name) for folder in folders]
    if whole:
        present = {(trial.task, trial.name) for trial in trials}
        trials += [trial for trial in listed if (trial.task, trial.name) not in present]
    if not any(trial.task for trial in trials):
        raise InputError(
            f"{results.name} looks like Terminal-Bench's results, and no trial can be read in it.",
            "Restore it from the original; it may have been cut short or edited.",
        )
    model = string_at(metadata, "model_name") or string_at(metadata, "agent_kwargs", "model_name")
    arm = "/".join(filter(None, (string_at(metadata, "agent_name"), model))) or "unknown"
    dataset = [string_at(metadata, f"dataset_{part}") for part in ("name", "version")]
    store = _Store("==".join(filter(None, dataset)))
    for trial, attempt in _numbered([trial for trial in trials if trial.task]):
        store.trials.setdefault(CellKey(trial.task, arm, "reset", attempt), []).append(trial)
    planned = {CellKey(task, arm, "reset", n) for task, n in _planned(metadata)} if whole else ()

    notes = ["Every test that a task's script reports is a target, unless the task has lists."]
    if not folders:
        notes = [f"Only {results.name} was read, so the results are claims that no log supports."]
    elif whole and results.is_file() and not listed:
        notes.append(f"Left out: {results.name}, in which no trial can be read.")
    if not all(trial.task for trial in trials):
        notes.append(f"Left out: the trials in {results.name} that name no task.")
    copies = [copy.name for _, *others in store.trials.values() for copy in others]
    if copies:
        notes.append(f"Counted once, though given more than once: {some(copies, 10)}.")
    if store.dataset:
        notes.append(f"The data set is {store.dataset}.")
    keys = sorted({*store.trials, *planned})
    run = StoredRun(name, FORMAT, keys, store.load, store.declared, summaries=(results,))
    return run.with_notes(*notes, *unreadable_summary(results.parent / _METADATA))


def _trial(result: JsonObject) -> _Trial:
    """Keep what a verdict needs from a trial's result, which also has the task's instruction."""
    counts = [int_at(result, f"total_{kind}_tokens") or 0 for kind in ("input", "output")]
    facts = {
        # The harness counts a trial with no result as unresolved.
        "resolved": result.get("is_resolved") is True,
        "failure_mode": string_at(result, "failure_mode") or None,
        "started": string_at(result, "trial_started_at") or None,
        "test_seconds": _test_seconds(result),
        "tokens": sum(counts) or None,  # An installed agent always reports 0.
    }
    name = string_at(result, "trial_name") or string_at(result, "id")
    return _Trial(string_at(result, "task_id"), name, facts)


def _test_seconds(result: JsonObject) -> float | None:
    times = (string_at(result, f"test_{end}_at") for end in ("started", "ended"))
    try:
        started, ended = map(datetime.fromisoformat, times)
        return (ended - started).total_seconds()
    except (TypeError, ValueError, OverflowError):
        return None


def _trial_in(folder: Path, listed: dict[tuple[str, str], _Trial]) -> _Trial:
    """Read a trial's own result. After an exception, only the run's results have one."""
    result = load_object(folder / _RESULTS)
    if string_at(result, "task_id"):
        return _trial(result)._replace(folder=folder)
    name = wellformed(folder.name)
    named = _TRIAL_NAME.fullmatch(name)
    task = named[1] if named else wellformed(folder.parent.name)
    return listed.get((task, name), _Trial(task, name, {}))._replace(folder=folder)


def _numbered(trials: list[_Trial]) -> Iterator[tuple[_Trial, int]]:
    """Give each trial the attempt in its name.

    Where those clash, as in several runs that were merged, the trials count in order of name.
    """
    names: dict[str, dict[str, int]] = defaultdict(dict)
    for trial in trials:
        named = _TRIAL_NAME.fullmatch(trial.name)
        names[trial.task][trial.name] = int(named[2]) if named else 0
    for numbers in names.values():
        if 0 in numbers.values() or max(Counter(numbers.values()).values()) > 1:
            numbers.update({name: place for place, name in enumerate(sorted(numbers), 1)})
    return ((trial, names[trial.task][trial.name]) for trial in trials)


def _planned(metadata: JsonObject) -> Iterator[tuple[str, int]]:
    """Yield the trials that the run set out to do, some of which may never have started."""
    attempts = min(int_at(metadata, "n_attempts") or 1, _MOST_ATTEMPTS)
    for task in strings_at(metadata, "task_ids"):
        if task and not {*task} & {*"*?["}:  # Older runs kept the user's patterns here.
            yield from ((task, attempt) for attempt in range(1, attempts + 1))


def _files(trial: _Trial) -> dict[str, bytes]:
    """Capture the tests' screen. The agent's may show its keys, so only its fate is kept."""
    if trial.folder is None:
        return {TRIAL: extract(trial.facts)}
    agent = read_files(trial.folder, [_AGENT_PANE, _COMMANDS])
    stopped = None
    # Other agents run outside the container, and the screen shows the commands that they chose.
    if any(b"/installed-agent/" in data for data in agent.values()):
        stopped = what_stopped(Stream.of(_AGENT_PANE, agent.get(_AGENT_PANE, b"")))
    facts = {**trial.facts, "agent_stopped_with": stopped or None}
    return {**read_files(trial.folder, [TEST_PANE]), TRIAL: extract(facts)}
