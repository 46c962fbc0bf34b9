"""Reads the traced output of an evaluation script in SWE-bench's style.

The script runs under `set -x` and does not stop on errors. It echoes diffs, installs the project,
applies the test patch and runs the tests, so the trace is the only account of which steps worked.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from auditor.evidence.record import Fault, Finding, Phase
from auditor.evidence.text import Cite, Stream

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_START = re.compile(r"(?:\++ (?::|echo) \$?'?)?>>>>> Start Test Output")
_OPENING = re.compile(r"\+ (?:source /\S+/activate|cd /testbed|git config --global )")
_APPLY = re.compile(r"\+ (?:git apply|patch -)")
_EXIT = re.compile(r"(?:\+ echo ')?>>>>> Test Exit Code: (-?\d{1,4})")
_END = ">>>>> End Test Output"
_AFTERMATH = re.compile(
    r"\++ |>>>>> |Updated \d+ paths? |HEAD is now at |[MADT]\t|error: pathspec |fatal: "
)
_HIDES_THE_STATUS = re.compile(r"\++ (?:true|cat|tee|tail|exit 0)\b")
_TIMEOUT = re.compile(r"Timeout error: \d+ seconds exceeded")
_KILLED = re.compile(
    r"\S*sh: line \d+: +\d+ (?:Killed|Segmentation fault|Aborted|Bus error|Terminated"
    r"|Illegal instruction|Floating point exception)"
)
_NOT_APPLIED = re.compile(
    r"error: |fatal: |Skipped patch |patch: \*\*\*\*|Hunk #\d+ FAILED|Reversed \(or previously"
    r"|\S+ line \d+: (?:cd|git): "
)
_INSTALL = re.compile(r"\+ .{0,200}\b(?:install|build|make|ci|sync)\b")
_SETUP_FAILED = re.compile(
    r"ERROR: (?!pip's dependency resolver|\S+ \S+ (?:has requirement|requires) )"
    r"|error(?:\[E\d+\])?: |Traceback \(most recent call last\)|\w*(?:Syntax|Indentation)Error: "
    r"|g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |E: |Conda\w*Error|EnvironmentNameNotFound"
    r"|\S+: line \d+: .*(?:command not found|No such file or directory)$"
)
_RECOVERED = (
    "Successfully installed ",
    "Finished processing dependencies",
    "Remainder of file ign",
)


class ScriptLog(NamedTuple):
    output: tuple[Stream, ...] = ()
    faults: tuple[Fault, ...] = ()
    findings: tuple[Finding, ...] = ()
    exit_code: int | None = None
    exit_cite: Cite | None = None


class _Step(NamedTuple):
    command: Cite
    output: Stream


def read_script_log(file: str, data: bytes) -> ScriptLog:
    log = Stream.of(file, data)
    lines = list(log.lines)
    faults = []
    if (last := log.cite_end()) and _TIMEOUT.match(last[0].text):
        faults.append(Fault(Phase.RUN, "timeout", "The tests timed out.", last))
        del lines[last[0].line - 1 :]
    marker = _blank_diffs_up_to_marker(lines)
    log = Stream(file, lines)

    traced = [i for i, line in enumerate(lines[:marker]) if line.startswith("+ ")]
    opening = next((i for i in traced if _OPENING.match(lines[i])), None)
    traced = [i for i in traced if i >= (opening or 0)]
    start = marker if marker is not None else _command_after_test_patch(lines, traced)
    if start is None:
        return _without_landmarks(log, traced, faults)

    bounds = [i for i in traced if i < start] + [start]
    steps = [_Step(log.cite(at), log.part(at + 1, end)) for at, end in pairwise(bounds)]
    faults += [*_test_patch_faults(steps), *_setup_faults(steps)]
    tests, exit_code, exit_cite = _test_output(log.part(start + 1), marked=marker is not None)
    faults += _kills(tests)
    # Modal stores all of stdout first, and then stderr with the trace.
    output = (log.part(0, opening), tests) if opening and _stdout_first(steps) else (tests,)
    return ScriptLog(output, tuple(faults), tuple(_findings(steps)), exit_code, exit_cite)


def _blank_diffs_up_to_marker(lines: list[str]) -> int | None:
    """Erase the hunks of echoed diffs, whose added lines look like trace. Find the start marker."""
    old = new = 0
    for index, line in enumerate(lines):
        if old > 0 or new > 0:
            sign = line[:1]
            if sign in " \\" or (sign == "+" and new > 0) or (sign == "-" and old > 0):
                old -= sign in " -"
                new -= sign in " +"
                lines[index] = ""
                continue
            old = new = 0
        if line.startswith("@@ -"):
            if hunk := _HUNK.match(line):
                old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif ">>>>>" in line and _START.match(line):
            return index
    return None


def _command_after_test_patch(lines: Sequence[str], traced: Sequence[int]) -> int | None:
    """Without markers, the tests are the first command after the test patch."""
    for before, index in pairwise(traced):
        if _APPLY.match(lines[before]) and not _APPLY.match(lines[index]):
            return index
    return None


def _without_landmarks(log: Stream, traced: Sequence[int], faults: list[Fault]) -> ScriptLog:
    """The script never reached its tests, or it is of another make: the parsers get it all."""
    steps = [
        _Step(log.cite(at), log.part(at + 1, end))
        for at, end in pairwise([*traced, len(log.lines)])
    ]
    if faults and steps and _INSTALL.match(steps[-1].command.text):
        cites = (steps[-1].command, *faults[0].cites)
        faults.append(Fault(Phase.SETUP, "setup_timeout", "A setup step timed out.", cites))
    installs = [step for step in steps if _INSTALL.match(step.command.text)]
    faults += [*_test_patch_faults(steps), *_setup_faults(installs)]
    tests, exit_code, exit_cite = _test_output(log, marked=True)
    return ScriptLog((tests,), (*faults, *_kills(tests)), (), exit_code, exit_cite)


def _test_output(rest: Stream, marked: bool) -> tuple[Stream, int | None, Cite | None]:
    """The test command's output, and its exit status where the script recorded one.

    stdout can arrive after the end marker, which is on stderr, so the tail is kept and only the
    script's own closing lines are erased.
    """
    lines = list(rest.lines)
    backwards = range(len(lines) - 1, -1, -1)
    if marked:
        end = next((i for i in backwards if _END in lines[i]), len(lines))
    else:
        end = next((i for i in backwards if lines[i].startswith("+ git checkout ")), len(lines))
    exit_code = exit_cite = None
    for index in range(max(end - 2, 0), len(lines)):
        line = lines[index]
        if index > end and (found := _EXIT.match(line)):
            exit_code, exit_cite = int(found[1]), rest.cite(index)
        if _AFTERMATH.match(line) and (index >= end or "EXIT_CODE=" in line or _END in line):
            lines[index] = ""
    if exit_code == 0 and any(map(_HIDES_THE_STATUS.match, lines)):
        exit_code = exit_cite = None
    if lines and lines[0].startswith("+ "):
        lines[0] = ""  # The trace of the test command itself is not output.
    return Stream(rest.file, lines, rest.first), exit_code, exit_cite


def _stdout_first(steps: Sequence[_Step]) -> bool:
    """Whether the steps lack the stdout that they would have in an interleaved log."""
    shows = [step for step in steps if step.command.text.startswith(("+ git status", "+ git show"))]
    return not any(
        step.output.lines[:1] and step.output.lines[0].startswith(("On branch", "commit "))
        for step in shows
    )


def _matching(stream: Stream, pattern: re.Pattern[str]) -> tuple[Cite, ...]:
    return tuple(stream.cite(i) for i, line in enumerate(stream.lines) if pattern.match(line))


def _kills(tests: Stream) -> list[Fault]:
    cites = tuple(cite for cite in tests.cite_end(3) if _KILLED.match(cite.text))
    return [Fault(Phase.RUN, "killed", "A signal ended the test command.", cites)] if cites else []


def _test_patch_faults(steps: Sequence[_Step]) -> Iterator[Fault]:
    for index, step in enumerate(steps):
        retried = any(_APPLY.match(after.command.text) for after in steps[index + 1 : index + 2])
        if _APPLY.match(step.command.text) and not retried:
            errors = _matching(step.output, _NOT_APPLIED)
            merged = "3way" in step.command.text and step.output.cite_end()
            if errors and not (merged and merged[0].text.endswith("cleanly.")):
                detail = "The official test patch did not apply."
                yield Fault(Phase.TESTS, "test_patch_not_applied", detail, (step.command, *errors))


def _setup_faults(steps: Sequence[_Step]) -> Iterator[Fault]:
    for step in steps:
        if step.command.text.startswith(("+ git ", "+ patch ")):
            continue
        errors = _matching(step.output, _SETUP_FAILED)
        if not errors:
            continue
        later = step.output.lines[errors[-1].line - step.output.first :]
        if not any(line.startswith(_RECOVERED) for line in later):
            detail = f"A setup step failed: {step.command.text[2:100]}."
            yield Fault(Phase.SETUP, "setup_step_failed", detail, (step.command, *errors[-3:]))


def _findings(steps: Sequence[_Step]) -> Iterator[Finding]:
    for step in steps:
        restores = step.command.text.startswith("+ git checkout ")
        if restores and (errors := _matching(step.output, _NOT_APPLIED)):
            detail = "git restored no test file, so any edits that the subject made to them stayed."
            yield Finding("tests_not_restored", detail, (step.command, *errors[:3]))
