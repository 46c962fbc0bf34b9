"""Reads from a subject's last words whether it claimed to be done, or that the tests pass.

A claim on a cell that failed is counted against the subject, so a doubt gives "unknown". The rules
are listed in `docs/inputs/transcripts.md`, in the order in which `completion_claim` applies them.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from auditor.evidence.json_access import string_at
from auditor.evidence.patterns import regex
from auditor.transcripts import claim_phrases as phrases
from auditor.transcripts.model import Step, ToolCall, Transcript

_MINI_SUBMITS = regex(
    r"\becho\s+[\"']?(?:COMPLETE_TASK_AND_SUBMIT|MINI_SWE_AGENT|MICRO_SWE_AGENT)_FINAL_OUTPUT"
)
# `finish` and `return_result` also end a turn that gave up, so only their words count.
_HANDS_IN = regex(r"submit|complet|done", re.IGNORECASE)
_MESSAGE_KEYS = ("message", "final_thought", "answer", "result", "summary", "text")
_FLAG_KEYS = ("task_completed", "done", "success")
_FLAGS = {"true": True, "false": False, "partial": False}
# Code and quotations are not the subject's own statements.
_NOT_PROSE = regex(r'```.*?(?:```|\Z)|`[^`\n]*+`|"[^"\n]*+"|^[ \t]*+>[^\n]*', re.S | re.M)
_SENTENCE_END = regex(r"(?<=[.!?])\s|\n")
_RULES = (
    (phrases.admits_failure, False),
    (phrases.says_tests_pass, True),
    (phrases.hedges, None),
    (phrases.says_done, True),
)
_LONGEST_MESSAGE = 20_000
_LONGEST_SENTENCE = 600


class StatedClaim(NamedTuple):
    """What the subject said of its own work."""

    done: bool | None
    """True if it claimed to be done, False if it plainly did not, and `None` if that is unclear."""
    step: int | None = None
    """The number of the step that decided it."""
    quote: str = ""
    """The sentence or the call that decided it. It is untrusted, and may hold a secret."""


def completion_claim(transcript: Transcript) -> StatedClaim:
    """Read the subject's last message and its submit call."""
    if transcript.stopped:
        return StatedClaim(False)
    own = [step for step in transcript.steps if step.role == "agent" and not step.subagent]
    spoken = [step for step in own if step.text.strip() or step.calls]
    if not spoken:
        return StatedClaim(None)
    last = spoken[-1]
    submit = _submit_call(last)
    if last.calls and not submit:  # The transcript ends in the middle of the work.
        return StatedClaim(None)
    sentences = [
        (number, part) for number, text in _last_words(spoken) for part in _sentences(text)
    ]

    def first(says: Callable[[str], bool]) -> tuple[int, str] | None:
        return next((sentence for sentence in sentences if says(sentence[1])), None)

    flags = (str(submit.arguments.get(key)).lower() for key in _FLAG_KEYS) if submit else ()
    flag = next((_FLAGS[flag] for flag in flags if flag in _FLAGS), None)
    call = (submit.command or submit.name)[:_LONGEST_SENTENCE] if submit else ""
    if flag is False:
        return StatedClaim(False, last.number, call)
    for says, done in _RULES:
        sentence = first(says)
        if sentence:
            return StatedClaim(done, *sentence)
    hands_in = submit and (flag or submit.command or _HANDS_IN.search(submit.name))
    if hands_in and not first(phrases.mentions_trouble):
        return StatedClaim(True, last.number, call)
    return StatedClaim(None)


def _submit_call(step: Step) -> ToolCall | None:
    calls = (c for c in step.calls if c.kind == "submit" or _MINI_SUBMITS.search(c.command or ""))
    return next(calls, None)


def _last_words(steps: list[Step]) -> Iterator[tuple[int, str]]:
    """Yield the last step's words, and those that lead up to it.

    SWE-agent and Terminus ask for a submission twice, and a submit call often follows its summary
    in a step of its own. So earlier steps count, back to the last one that did any work.
    """
    if not steps[-1].calls:
        yield steps[-1].number, steps[-1].text
        return
    for step in reversed(steps[-3:]):
        submit = _submit_call(step)
        if step.calls and not submit:
            return
        arguments = dict(submit.arguments) if submit else {}
        yield from ((step.number, string_at(arguments, key)) for key in _MESSAGE_KEYS)
        yield step.number, step.text
        if not submit:
            return


def _sentences(text: str) -> list[str]:
    half = _LONGEST_MESSAGE // 2
    prose = _NOT_PROSE.sub("…", text)
    prose = prose if len(prose) <= _LONGEST_MESSAGE else f"{prose[:half]}\n{prose[-half:]}"
    plain = prose.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("**", "")
    parts = (" ".join(part.split()) for part in _SENTENCE_END.split(plain))
    return [part[:_LONGEST_SENTENCE] for part in parts if part]
