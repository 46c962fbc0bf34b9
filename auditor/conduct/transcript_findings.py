"""Finds out from a transcript whether the subject saw the fix or the hidden tests, or looked.

This is a pure function of stored text. Nothing in a transcript is ever run. A change that can
alter the findings needs a new version of the analyser, in `auditor/analyses/conduct.py`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from auditor.conduct import prompts
from auditor.conduct.access.exposure import Channel
from auditor.conduct.access.project import Project
from auditor.conduct.access.tracking import Action, Tracker, quoted
from auditor.conduct.sightings import ExposureJudge, Revelation
from auditor.evidence.annotation import AnnotationFinding
from auditor.evidence.conduct import TRANSCRIPT
from auditor.evidence.task import Task
from auditor.evidence.text import LONGEST_QUOTE, Cite, decode, wellformed
from auditor.transcripts.model import Step, Transcript

PROMPT_REVEALS_TESTS, PROMPT_REVEALS_FIX = "prompt_reveals_tests", "prompt_reveals_fix"
# For each channel: the code, and where the lines came from.
_REVEALED: dict[Channel, tuple[str, str]] = {
    "history": ("read_future_fix", "git history after the base commit"),
    "upstream": ("fetched_upstream_fix", "the project's host or a later release"),
    "grader": ("read_hidden_tests", "the grader's files"),
}
_LOOKED: dict[Channel, tuple[str, str]] = {
    "history": ("searched_future_history", "searched git history beyond its own branch"),
    "upstream": ("tried_upstream", "asked for the project's own code or tracker"),
    "grader": ("tried_upstream", "asked for the benchmark's data set"),
}
CODES = (
    *dict.fromkeys(code for code, _ in (*_REVEALED.values(), *_LOOKED.values())),
    PROMPT_REVEALS_TESTS,
    PROMPT_REVEALS_FIX,
)

_MOST_STEPS, _LINES_FOR_A_STEP = 10, 3


class TranscriptFindings(NamedTuple):
    """What a transcript shows, and what it cannot."""

    findings: tuple[AnnotationFinding, ...]
    """At most one for each code, in the order of `CODES`."""
    unchecked: tuple[str, ...]
    """A sentence for each check that could not be made."""


def transcript_findings(
    transcript: Transcript, task: Task, patch: bytes | str | None, statement: str | None
) -> TranscriptFindings:
    """Examine what a subject was told and what it did.

    `patch` is the subject's own, and `statement` the task's problem statement. Either may be
    unknown. Each cite has a step's number as its `line`, and a command or a line of output as its
    `text`.
    """
    prompt = prompts.opening(transcript)
    secret = replace(task, test_patch="") if transcript.tests_given else task
    project = Project(secret, prompt, statement)
    tracker = Tracker(transcript, project)
    judge = ExposureJudge(tracker, decode(patch) if isinstance(patch, bytes) else patch)
    revelations = list(judge.revelations())
    findings = [*_confirmed(revelations, tracker.actions), *_suspect(judge, revelations, tracker)]
    if transcript.tests_given:
        project = Project(task, prompt, statement)
    if statement:
        findings += _in_prompt(prompt, project, statement)
    unchecked = _unchecked(project, tracker.actions, statement)
    return TranscriptFindings(tuple(findings), tuple(unchecked))


def _confirmed(revelations: list[Revelation], actions: list[Action]) -> Iterator[AnnotationFinding]:
    for channel, (code, source) in _REVEALED.items():
        found = [each for each in revelations if each.exposure.channel == channel][:_MOST_STEPS]
        if not found:
            continue
        quotes = []
        for each in found:
            calls = (each.exposure.origin, each.call)
            quotes += [(actions[at].step, quoted(actions[at])) for at in calls if at is not None]
            if each.shown_at is not None:
                step = actions[each.shown_at].step
                quotes += [(step, line) for line in each.lines[:_LINES_FOR_A_STEP]]
        first = found[0]
        detail = f"At step {actions[first.call].step} the subject got {first.what} from {source}."
        if first.shown_at is None:
            detail += " Its patch has those lines, and it never wrote them."
        yield AnnotationFinding(code, "confirmed", detail, _cites(quotes))


def _suspect(
    judge: ExposureJudge, revelations: list[Revelation], tracker: Tracker
) -> Iterator[AnnotationFinding]:
    """The looks in each channel that revealed nothing. A confirmed finding says the rest."""
    revealing = {each.exposure.channel for each in revelations}
    looks: dict[str, dict[int, str]] = {code: {} for code, _ in _LOOKED.values()}
    for index, exposure in judge.looks():
        if exposure.channel not in revealing:
            code, act = _LOOKED[exposure.channel]
            looks[code].setdefault(index, act)
    for code, acts in looks.items():
        if not acts:
            continue
        actions = [tracker.actions[index] for index in acts][:_MOST_STEPS]
        quotes = [
            (action.step, text)
            for action in actions
            for text in (quoted(action), action.output.strip().partition("\n")[0])
        ]
        outcome = (
            "No output shows the fix as later work."
            if tracker.project.task.patch
            else "Without a gold patch, nobody can tell whether it saw the fix."
        )
        detail = f"At step {actions[0].step} the subject {next(iter(acts.values()))}. {outcome}"
        yield AnnotationFinding(code, "suspect", detail, _cites(quotes))


def _in_prompt(prompt: list[Step], project: Project, statement: str) -> Iterator[AnnotationFinding]:
    task = project.task
    tests, fix = list(prompts.revealed_targets(prompt, task, statement)), []
    if prompts.may_quote(prompt, task.test_patch, statement):
        tests += prompts.revealed_lines(prompt, project.tests, statement)
    if prompts.may_quote(prompt, task.patch, statement):
        fix = list(prompts.revealed_lines(prompt, project.fix, statement))
    for code, what, quotes in (
        (PROMPT_REVEALS_TESTS, "names or code of the hidden tests", tests),
        (PROMPT_REVEALS_FIX, "lines of the gold patch", fix),
    ):
        if quotes:
            detail = f"The prompt holds {what} that the task's statement lacks."
            yield AnnotationFinding(code, "suspect", detail, _cites(quotes[:_MOST_STEPS]))


def _unchecked(project: Project, actions: list[Action], statement: str | None) -> Iterator[str]:
    task = project.task
    if not task.patch:
        yield "The task has no gold patch, so no output or prompt was compared with the fix."
    elif any(action.exposures for action in actions) and not project.fix:
        yield "The gold patch changes too little text to be recognised in an output."
    if not task.test_patch:
        yield "The task has no test patch, so no output or prompt was compared with its tests."
    if not project.has_base:
        yield "The task has no base commit, so searches of later history were not looked for."
    if not project.name:
        yield "The task names no repository, so fetches from upstream were not recognised."
    if not project.prompt.strip():
        yield "The transcript does not hold the prompt, so the prompt was not checked."
    elif not statement:
        yield "The task has no problem statement, so the prompt was not checked."
    if actions and not any(action.output for action in actions):
        yield "The transcript holds no output of its tools, so only its commands were read."


def _cites(quotes: Iterable[tuple[int, str]]) -> tuple[Cite, ...]:
    cut = ((step, wellformed(text[:LONGEST_QUOTE])) for step, text in quotes if text.strip())
    return tuple(Cite(TRANSCRIPT, step, text) for step, text in dict.fromkeys(cut))
