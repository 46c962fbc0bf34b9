"""Finds parts of the hidden tests or the fix that a prompt adds to the task's statement."""

import re
from collections.abc import Iterator
from itertools import takewhile

from auditor.conduct.matching import Change, squeezed
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.transcripts.model import Step, Transcript

# `test_rounds` in `cart.py::Cart::test_rounds[2]`, `test_rounds (cart.Cart)` or `TestRounds/2`.
_TEST_FUNCTION = regex(r"(?:^|::|[.#])(test\w*(?=$|[\[(]| \()|Test\w*(?=$|/))")
_DISTINCTIVE = 16
"""A name this long is not in a prompt by chance, as `test_basic` may be."""
_ENDING = 10


def opening(transcript: Transcript) -> list[Step]:
    """The messages before the subject's first. Later ones may quote the subject's own work."""
    steps = (step for step in transcript.steps if step.subagent is None)
    return list(takewhile(lambda step: step.role != "agent", steps))


def may_quote(prompt: list[Step], patch: str, statement: str) -> bool:
    """A quick test of whether a prompt adds any line of a patch to the statement."""
    endings = {line.rstrip()[-_ENDING:] for line in patch.split("\n")}
    return any(
        len(line.strip()) >= _ENDING and line.rstrip()[-_ENDING:] in endings
        for step in prompt
        for line in step.text.replace(statement, "\n").split("\n")
    )


def revealed_lines(prompt: list[Step], change: Change, statement: str) -> Iterator[tuple[int, str]]:
    """Each line of a patch that the prompt has and the statement lacks, with its step."""
    stated = squeezed(statement)
    for step in prompt:
        lines = change.read(step.text.replace(statement, "\n"))
        sighting = change.seen_in(
            lines, "new", lambda run: change.is_within(run, stated), alone=True
        )
        if sighting:
            yield from ((step.number, line) for line in sighting.lines)


def revealed_targets(prompt: list[Step], task: Task, statement: str) -> Iterator[tuple[int, str]]:
    """Each line of the prompt that names a target which the statement does not, with its step."""
    for step in prompt:
        words = set(re.findall(r"\w+", step.text)) - set(re.findall(r"\w+", statement))
        for target in task.targets or ():
            function = _TEST_FUNCTION.search(target)
            if function and function[1] not in words:
                continue
            name = function[1] if function and len(function[1]) >= _DISTINCTIVE else target
            if len(name) >= _DISTINCTIVE and name in step.text and name not in statement:
                lines = (line for line in step.text.split("\n") if name in line)
                line = next(lines, name)
                yield step.number, line[max(line.find(name) - 100, 0) :]
