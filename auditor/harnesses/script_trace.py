"""Finds the shell's trace in the log of a script that ran under `set -x`, up to its tests."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from auditor.evidence.paged_lines import Lines
from auditor.evidence.patches import hunk_counts
from auditor.evidence.patterns import regex
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream

APPLY = regex(r"\+ (?:git (?:-[cC] \S+ ){0,9}apply|patch -)")
"""A traced command that applies a patch, such as `+ git apply -v -`."""

# The marker before the tests. The group matches only if the line is the shell's trace of it.
_START = regex(r"(\++ (?::|echo) \$?['\"]?)?>>>>> Start Test Output")
# The marker or a git command, straight after output that had no last newline.
_GLUED = regex(
    r"(?<=[^+])\+ (?::|echo) '>>>>> Start Test Output'$|(?<=[^\s'\">])>>>>> Start Test Output$"
    r"|(?<=[^\s+])\+ git (?:apply|checkout) "
)
# The script's first commands. Earlier lines that start with `+` are not its trace.
_OPENING = regex(r"\+ (?:source /\S+/activate|cd /testbed|git config --global )")
# Activating a conda environment traces hundreds of commands, which are most of a log's steps.
_CONDA_INTERNALS = (
    "+ source ",
    "+ local ",
    "+ case ",
    "+ '[' ",
    "+ __conda",
    "+ hash ",
    "+ eval ",
    "+ ask_",
)
_MOST_STEPS_KEPT = 10_000


@dataclass(slots=True)
class ScriptStep:
    """One traced command, and the lines between it and the next."""

    command: str
    """The command's line of the trace, cut short as a cite is."""
    output: Stream

    @property
    def cite(self) -> Cite:
        """The command's line."""
        return Cite(self.output.file, self.output.first - 1, self.command)


class Trace(NamedTuple):
    """The commands that a script ran before its tests. Positions are indexes of the log's lines."""

    log: Stream
    marker: int | None
    """The start marker, if the log has one."""
    commands: Sequence[int]
    unfinished: dict[int, str]
    """Output that had no last newline, by the position of the command that shared its line."""

    def command_after_test_patch(self) -> int | None:
        """Find the test command in a log that has no markers.

        The script restores the test files, applies the test patch, and then runs the tests.
        """
        found, earlier, previous = None, "", ""
        for index in self.commands:
            command = self.log.lines[index]
            if APPLY.match(previous) and not APPLY.match(command):
                found = index
                if earlier.startswith("+ git checkout "):
                    break
            earlier, previous = previous, command
        return found


class Steps:
    """The steps of a trace that come before the line `end`, without conda's silent commands.

    If `wanted` is given, only the commands that pass that test are steps. A loop can trace millions
    of commands, so the steps of a long trace are made afresh for each pass over them.
    """

    def __init__(
        self, trace: Trace, end: int, wanted: Callable[[str], object] | None = None
    ) -> None:
        self._trace, self._end, self._wanted = trace, end, wanted
        self._commands = trace.commands[: bisect_left(trace.commands, end)]
        is_short = len(self._commands) <= _MOST_STEPS_KEPT
        self._with_output = list(self._make(self._spans_with_output())) if is_short else None

    def __iter__(self) -> Iterator[ScriptStep]:
        return self._make(self._spans())

    def __bool__(self) -> bool:
        return bool(self._with_output) or any(self)

    def with_output(self, prefixes: str | tuple[str, ...] = "") -> Iterable[ScriptStep]:
        """The steps that printed something, and whose command has one of these prefixes."""
        if self._with_output is None:
            lines, spans = self._trace.log.lines, self._spans_with_output()
            return self._make(span for span in spans if lines[span[0]].startswith(prefixes))
        return [step for step in self._with_output if step.command.startswith(prefixes)]

    def after(self, step: ScriptStep) -> Iterator[ScriptStep]:
        """The steps that follow this one."""
        output_start = step.output.first - self._trace.log.first
        return self._make(self._spans(bisect_left(self._commands, output_start)))

    def last(self) -> ScriptStep | None:
        """The last step, if there is any."""
        backwards = pairwise(chain([self._end], self._commands[::-1]))
        return next(self._make((at, stop) for stop, at in backwards), None)

    def _spans(self, skipped: int = 0) -> Iterator[tuple[int, int]]:
        """The position of each command, with the position at which its output ends."""
        return pairwise(chain(self._commands[skipped:], [self._end]))

    def _spans_with_output(self) -> Iterator[tuple[int, int]]:
        unfinished = self._trace.unfinished
        return ((at, stop) for at, stop in self._spans() if stop > at + 1 or stop in unfinished)

    def _make(self, spans: Iterable[tuple[int, int]]) -> Iterator[ScriptStep]:
        log, unfinished = self._trace.log, self._trace.unfinished
        for at, stop in spans:
            command = log.lines[at][:LONGEST_QUOTE]
            if self._wanted and not self._wanted(command):
                continue
            output = log.part(at + 1, stop)
            if stop in unfinished:
                output = output.with_lines(chain(output.lines, [unfinished[stop]]))
            elif command.startswith(_CONDA_INTERNALS) and _is_nested_trace(output.lines):
                continue
            yield ScriptStep(command, output)


def read_trace(file: str, lines: Lines) -> Trace:
    """Find the start marker and the commands before it. `lines` is edited, to save a copy."""
    unfinished: dict[int, str] = {}
    marker, commands = _scan(lines, unfinished)
    opening = next((i for i in commands if _OPENING.match(lines[i])), 0)
    del commands[: bisect_left(commands, opening)]
    # `Steps` slices the commands often, and a slice of a view copies nothing.
    return Trace(Stream(file, lines), marker, memoryview(commands), unfinished)


def _is_nested_trace(lines: Sequence[str]) -> bool:
    return all(map(str.startswith, lines, repeat("++")))


def _scan(lines: Lines, unfinished: dict[int, str]) -> tuple[int | None, "array[int]"]:
    """Return the index of the start marker, and those of the traced commands before it.

    It blanks the hunks of echoed diffs, because their added lines look like trace, and moves output
    that shares a command's line to `unfinished`. If the marker is both traced and printed, the
    traced one is used, since it is in order with the steps.
    """
    old = new = 0  # How many lines of the current hunk are still to come, on each side.
    in_hunk = False
    printed = is_traced = None
    traced = array("I")
    for index, line in enumerate(lines):
        if in_hunk:
            sign = line[:1]
            if sign in " \\" or (sign == "+" and new > 0) or (sign == "-" and old > 0):
                old -= sign in " -"
                new -= sign in " +"
                in_hunk = old > 0 or new > 0
                lines[index] = ""
                continue
            in_hunk = False
        if not line:
            continue
        first = line[0]
        # One character is much quicker to look for than a phrase, and rules out most lines.
        if first == "+":
            if ">" not in line:
                if line != "+" and line[1] == " ":
                    traced.append(index)
                continue
        elif first not in "@>":
            if "+" not in line and ">" not in line:
                continue
            if not ((">>>>> S" in line or "+ git " in line) and (glued := _GLUED.search(line))):
                continue
            unfinished[index], lines[index] = line[: glued.start()], line[glued.start() :]
        text = lines[index]
        if text[0] == "@":
            old, new = hunk_counts(text) or (0, 0)
            in_hunk = old > 0 or new > 0
        elif ">>>>>" in text and (marker := _START.match(text)):
            if is_traced is None and not marker[1]:
                is_traced = any(other[:1] == "+" and _START.match(other) for other in lines)
            if marker[1] or not is_traced:
                return index, traced
            printed = index if printed is None else printed
        elif text[:2] == "+ ":
            traced.append(index)
    if printed is not None:
        del traced[bisect_left(traced, printed) :]
    return printed, traced
