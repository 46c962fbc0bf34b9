"""Reads the traced output of an evaluation script in SWE-bench's style.

The script runs under `set -x` and does not stop on errors. It echoes diffs, installs the project,
applies the test patch and runs the tests, so the trace is the only record of which steps worked.
"""

from itertools import chain, repeat
from typing import NamedTuple

from auditor.evidence.paged_lines import editable
from auditor.evidence.patterns import regex
from auditor.evidence.record import Fault, Finding, Phase
from auditor.evidence.text import Cite, Stream
from auditor.harnesses.script_steps import INSTALL, step_faults, step_findings, untraced_faults
from auditor.harnesses.script_trace import APPLY, Steps, Trace, read_trace
from auditor.harnesses.timestamps import without_timestamps

_EXIT = regex(r">>>>> Test Exit Code: (-?\d{1,4})")
_END = ">>>>> End Test Output"
# What follows the tests. It can land at the end of an unfinished line of output.
_CLOSING = regex(
    rf"\+ (?::|echo) '{_END}'$|{_END}$|\+ SWEBENCH_TEST_EXIT_CODE=\d{{1,3}}$|\+ git checkout "
    r"|(?:\+ echo ')?>>>>> Test Exit Code: "
)
# What the script and git print while the test files are restored after the tests.
_AFTER_THE_TESTS = regex(
    r"\++ |>>>>> |Updated \d+ paths? |HEAD is now at |[MADT]\t|error: pathspec |fatal: "
    r"|Removing |rm: cannot remove |Your branch is |Previous HEAD position "
)
# A traced command that is not a variable assignment.
_COMMAND = regex(r"\++ (?!\w+=)\S")
_MOST_PIPELINE_LINES = 20
_TIMEOUT = regex(r"Timeout error: \d+ seconds exceeded")
# The shell's report of a signal, such as `bash: line 9:  212 Killed  pytest`.
_KILLED = regex(
    r"\S*sh: line \d+: +\d+ (?:Killed|Segmentation fault|Aborted|Bus error|Terminated"
    r"|Illegal instruction|Floating point exception)"
)


class ScriptLog(NamedTuple):
    """The test output and the faults in a script's log. The fields are those of `Record`."""

    output: tuple[Stream, ...] = ()
    faults: tuple[Fault, ...] = ()
    findings: tuple[Finding, ...] = ()
    exit_code: int | None = None
    exit_cite: Cite | None = None


def read_script_log(file: str, data: bytes) -> ScriptLog:
    """Split the log named `file` into setup steps and test output, and find what failed."""
    return read_script_lines(without_timestamps(Stream.of(file, data)))


def read_script_lines(log: Stream) -> ScriptLog:
    """Do as `read_script_log` does, for the lines of a file from its first."""
    lines = editable(log.lines)
    faults = []
    last = log.cite_end()
    if last and _TIMEOUT.match(last[0].text):
        faults.append(Fault(Phase.RUN, "timeout", "The tests timed out.", last))
        lines = lines[: last[0].line - 1]
    trace = read_trace(log.file, lines)
    log, marker = trace.log, trace.marker
    start = marker if marker is not None else trace.command_after_test_patch()
    if start is None:
        return _without_test_command(trace, faults)

    steps = Steps(trace, start)
    # With no marker, the tests begin at the trace of their own command.
    rest = log.part(start if marker is None else start + 1)
    if marker is None:
        rest = _rejoined(rest, trace)
    tests, exit_code, exit_cite = _test_output(rest, marked=marker is not None)
    if marker is not None:
        faults += _cut_short_behind_jq(rest)
    preamble = log.part(0, min(trace.commands[0], start) if trace.commands else start)
    if len(preamble.lines) in trace.unfinished:
        preamble = preamble.with_lines(
            chain(preamble.lines, [trace.unfinished[len(preamble.lines)]])
        )
    # Modal stores all of stdout first, and then stderr with the trace.
    streams_apart = _stdout_is_missing(steps) if steps else tests.is_only_trace()
    stdout = preamble if streams_apart and preamble.lines else None
    if steps:
        faults += step_faults(steps, stdout)
    else:
        end = next((i for i in range(start, len(lines)) if _END in lines[i]), len(lines))
        untraced = untraced_faults(preamble, log.part(end))
        faults += (
            fault for fault in untraced if not (streams_apart and fault.phase is Phase.SETUP)
        )
    return ScriptLog(
        (stdout, tests) if stdout else (tests,),
        (*faults, *_signal_faults(tests)),
        tuple(step_findings(steps)),
        exit_code,
        exit_cite,
    )


def _without_test_command(trace: Trace, faults: list[Fault]) -> ScriptLog:
    """Read a log in which no test command was found, passing all of it on as test output.

    Either the script never reached its tests, or it is not laid out as SWE-bench's is.
    """
    log = trace.log
    last = Steps(trace, len(log.lines)).last() if faults else None
    if last and INSTALL.match(last.command):
        command, cites = last.command[2:], (last.cite, *faults[0].cites)
        faults.append(
            Fault(Phase.SETUP, "setup_timeout", "A setup step timed out.", cites, command)
        )
    faults += step_faults(Steps(trace, len(log.lines), _installs_or_applies))
    tests, exit_code, exit_cite = _test_output(_rejoined(log, trace), marked=True)
    return ScriptLog((tests,), (*faults, *_signal_faults(tests)), (), exit_code, exit_cite)


def _installs_or_applies(command: str) -> bool:
    return bool(INSTALL.match(command) or APPLY.match(command))


def _rejoined(part: Stream, trace: Trace) -> Stream:
    """Give back to the test output the unfinished lines that were split from traced commands."""
    lines = editable(part.lines)
    for at, unfinished in trace.unfinished.items():
        if (index := at + 1 - part.first) >= 0:
            lines[index] = unfinished + lines[index]
    return Stream(part.file, lines, part.first)


def _test_output(rest: Stream, marked: bool) -> tuple[Stream, int | None, Cite | None]:
    """Return the test command's output, and its exit status if the script recorded one.

    stdout can arrive after the end marker, which is on stderr, so the tail is kept and only the
    script's own closing lines are erased. The trace of the test command stays, because some runners
    are known only by their command, and Maven names a method that passed nowhere else.
    """
    lines = editable(rest.lines)
    backwards = range(len(lines) - 1, -1, -1)
    if marked:
        end = next((i for i in backwards if _END in lines[i]), len(lines))
    else:
        end = next((i for i in backwards if "+ git checkout " in lines[i]), len(lines))
    exit_code = exit_cite = split_line = None
    for index in range(max(end - 2, 0), len(lines)):
        line = lines[index]
        if found := _EXIT.search(line):
            exit_code, exit_cite = int(found[1]), rest.cite(index)
        if _AFTER_THE_TESTS.match(line) and (
            index >= end or "EXIT_CODE=" in line or ">>>>> " in line
        ):
            lines[index] = ""
        elif index <= end and (joined := _CLOSING.search(line)):
            lines[index], split_line = line[: joined.start()], index
        elif split_line is not None and index > end:  # The trace cut a line of stdout in two.
            lines[split_line], lines[index], split_line = lines[split_line] + line, "", None
    # The status is that of the last command, such as `tee` or `true`, and may hide a failure.
    if exit_code == 0 and sum(_COMMAND.match(line) is not None for line in lines) > 1:
        exit_code = exit_cite = None
    if lines and lines[0].startswith(">>>>> Start"):
        lines[0] = ""  # A marker that is echoed is first traced and then printed.
    return Stream(rest.file, lines, rest.first), exit_code, exit_cite


def _stdout_is_missing(steps: Steps) -> bool:
    """Whether the steps lack the stdout that they would have in an interleaved log."""
    shows = steps.with_output(("+ git status", "+ git show"))
    return not any(step.output.lines[0].startswith(("On branch", "commit ")) for step in shows)


def _cut_short_behind_jq(rest: Stream) -> list[Fault]:
    """A runner whose report is piped through jq has no closing line, so the script's must show."""
    piped = any(map(str.startswith, rest.lines[:_MOST_PIPELINE_LINES], repeat("+ jq ")))
    if not piped or rest.mentions([_END]):
        return []
    detail = "The output ends before the script's end marker."
    return [Fault(Phase.RUN, "no_summary", detail, rest.cite_end())]


def _signal_faults(tests: Stream) -> list[Fault]:
    cites = tuple(cite for cite in tests.cite_end(3) if _KILLED.match(cite.text))
    return [Fault(Phase.RUN, "killed", "A signal ended the test command.", cites)] if cites else []
