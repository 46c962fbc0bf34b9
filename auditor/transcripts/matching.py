"""Decides which cell each transcript belongs to.

A transcript that is bound to the wrong cell could accuse the wrong subject. So the task, the run,
the arm and the attempt must each be the only one possible, or be named by the transcript.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.record import CellKey
from auditor.evidence.wording import some
from auditor.transcripts.model import Source
from auditor.transcripts.task_names import TaskNames

_ATTEMPT = regex(
    r"(?<![a-z])(?:attempt|epoch|run|trial|try|sample)[-_]?(\d{1,4})(?![a-z0-9])"
    r"|\.(\d{1,4})-of-\d",
    re.IGNORECASE,
)


class Unmatched(NamedTuple):
    """A transcript that was bound to no cell."""

    source: Source
    reason: str
    """A whole sentence, which does not name the transcript."""
    ambiguous: bool = False
    """Whether its task has cells, and it is only unclear which one is its own."""


@dataclass
class TranscriptMatches:
    """What became of each transcript. A further copy of a matched one is in neither field."""

    matched: dict[tuple[str, CellKey], Source] = field(default_factory=dict)
    """By the run's name and the cell. An attempt that was scored in two modes has two entries."""
    unmatched: list[Unmatched] = field(default_factory=list)


class _Arm(NamedTuple):
    run: str
    name: str


class _Attempt(NamedTuple):
    arm: _Arm
    task: str
    number: int


def match_transcripts(
    sources: Iterable[Source], runs: Mapping[str, Iterable[CellKey]]
) -> TranscriptMatches:
    """Match transcripts to the cells of runs, which are given by name.

    Give all the runs that were found together, so that none takes another's transcripts.
    """
    sources = list(sources)
    matching = TranscriptMatches()
    if not sources:
        return matching
    cells = _Cells(runs, counts_from_one=all(_numbered(source) != 0 for source in sources))
    by_arm: dict[_Arm, dict[Source, _Attempt]] = defaultdict(dict)
    for source in sources:
        attempt = cells.attempt_of(source)
        if isinstance(attempt, Unmatched):
            matching.unmatched.append(attempt)
        else:
            by_arm[attempt.arm][source] = attempt
    for arm, attempts in by_arm.items():
        own = _own(list(attempts), arm)
        claimants: dict[_Attempt, list[Source]] = defaultdict(list)
        for source, attempt in attempts.items():
            if source in own:
                claimants[attempt].append(source)
            else:
                reason = f"It is from another run or arm than the transcripts of {arm.run}."
                matching.unmatched.append(Unmatched(source, reason))
        for attempt, rivals in claimants.items():
            _bind(matching, attempt, rivals, cells.keys[arm, attempt.task])
    return matching


def _bind(
    matching: TranscriptMatches,
    attempt: _Attempt,
    rivals: Sequence[Source],
    keys: Iterable[CellKey],
) -> None:
    """Bind an attempt's cells to its transcript, unless different ones lay claim to it."""
    if len({source.digest or source.origin for source in rivals}) > 1:
        origins = some([source.origin for source in rivals])
        reason = f"Several transcripts fit the same cell of {attempt.task}: {origins}."
        matching.unmatched += [Unmatched(source, reason, ambiguous=True) for source in rivals]
    else:
        own = (key for key in keys if key.attempt == attempt.number)
        matching.matched.update({(attempt.arm.run, key): rivals[0] for key in own})


class _Cells:
    """The cells of all the runs, by arm and task."""

    def __init__(self, runs: Mapping[str, Iterable[CellKey]], counts_from_one: bool) -> None:
        self.keys: dict[tuple[_Arm, str], list[CellKey]] = {}
        for run, keys in runs.items():
            for key in keys:
                self.keys.setdefault((_Arm(run, key.arm), key.task), []).append(key)
        self._arms = sorted({arm for arm, _ in self.keys})
        self._tasks = TaskNames(task for _, task in self.keys)
        self._counts_from_one = counts_from_one

    def attempt_of(self, source: Source) -> _Attempt | Unmatched:
        """Return the one attempt that a transcript can belong to, or why there is none."""
        names = source.ids or (*source.names, *source.working_folders)
        tasks = sorted(next(filter(None, map(self._tasks.within, names)), ()))
        if not tasks and source.ids:
            return Unmatched(source, f"No cell has its task, {source.ids[0]}.")
        if not tasks:
            return Unmatched(source, "Neither it nor its path names the task of any cell.")
        if len(tasks) > 1:
            return Unmatched(source, f"Its name fits several tasks: {some(tasks)}.", True)
        task = tasks[0]
        # That only one arm has a cell for the task does not make the transcript that arm's.
        arms = _arms_of(source, self._arms)
        if not any((arm, task) in self.keys for arm in arms):
            return Unmatched(source, f"Its run has no cell for {task}.")
        if len(arms) > 1:
            listed = some([f"{arm.run} ({arm.name})" for arm in arms])
            reason = f"Neither it nor a folder's name says which run or arm it is from: {listed}."
            return Unmatched(source, reason, ambiguous=True)
        return self._number(source, arms[0], task)

    def _number(self, source: Source, arm: _Arm, task: str) -> _Attempt | Unmatched:
        attempts = {key.attempt for key in self.keys[arm, task]}
        if source.attempts not in (None, len(attempts)):
            reason = f"It is one of {source.attempts} trials of {task}, which has {len(attempts)}."
            return Unmatched(source, reason, ambiguous=True)
        number = source.attempt
        if number is None and len(attempts) == 1:
            number = min(attempts)
        elif number is None and self._counts_from_one:
            number = _numbered(source)
        if number is None:
            reason = (
                f"{task} has {len(attempts)} attempts, and no name says which this is, "
                "as attempt_1 would for the first."
            )
            return Unmatched(source, reason, ambiguous=True)
        if number not in attempts:
            return Unmatched(source, f"No cell is attempt {number} of {task}.")
        return _Attempt(arm, task, number)


def _arms_of(source: Source, arms: Sequence[_Arm]) -> Sequence[_Arm]:
    """Narrow the arms by each thing that the transcript says, from the surest to the weakest."""

    def narrow(fits: Callable[[_Arm], bool]) -> Sequence[_Arm]:
        return arms if len(arms) < 2 else list(filter(fits, arms)) or arms

    arms = narrow(lambda arm: arm.run == source.run)
    if source.run:
        arms = narrow(lambda arm: arm.name == source.arm)
    for name in source.names:
        arms = narrow(partial(_is_called, name=name))
    if source.arm:
        model = _model(source.arm)
        arms = narrow(lambda arm: arm.name == source.arm)
        return narrow(lambda arm: _model(arm.name) == model)
    # `codex exec` does not record the model, but an arm is often named after its agent.
    agent = f"-{_plain(source.format.replace('codex-exec', 'codex'))}-"
    return narrow(lambda arm: agent in f"-{_plain(arm.run)}-{_plain(arm.name)}-")


def _own(sources: Sequence[Source], arm: _Arm) -> set[Source]:
    """Once some transcripts name an arm's run, model or folder, set aside those that name another.

    They may be the only transcripts of their tasks, so nothing else would keep them from the cells.
    """
    if any(source.run == arm.run for source in sources):
        sources = [source for source in sources if source.run in (None, arm.run)]
    model = _model(arm.name)
    if any(source.arm and _model(source.arm) == model for source in sources):
        sources = [source for source in sources if not source.arm or _model(source.arm) == model]
    folders = [sum(_is_called(arm, name) for name in set(source.names)) for source in sources]
    most = max(folders)
    return {source for source, named in zip(sources, folders, strict=True) if named == most}


def _is_called(arm: _Arm, name: str) -> bool:
    return _plain(name) in _names_of(arm)


@lru_cache(maxsize=1024)
def _names_of(arm: _Arm) -> frozenset[str]:
    return frozenset(map(_plain, (*arm.run.split("/"), arm.name, _model(arm.name)))) - {"unknown"}


def _model(name: str) -> str:
    """Drop the provider, as in `openai/gpt-5`, which SWE-bench writes `openai__gpt-5`."""
    return _plain(re.split("/|__", name)[-1])


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())


def _numbered(source: Source) -> int | None:
    """Return the number in the nearest name such as `attempt_2`."""
    found = next(filter(None, map(_ATTEMPT.search, source.names)), None)
    return int(found[1] or found[2]) if found else None
