"""Reads test programs, such as googletest's, whether they ran directly or under CTest.

`ctest -V` prefixes each line of a program's output with the test's number, and mixes the lines of
programs that run at once. `--output-on-failure` prints a failed program's output after its result.
A task may list CTest's names or the program's own, so both are reported.
"""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, PASSED, Breakage, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners import ctest
from auditor.runners.collector import Collector, plain_name

Lines = Sequence[tuple[str, Cite]]
"""The lines of one program's output, without CTest's prefix."""

# "    Start 1: cart-test"
_START = regex(r" ++Start ++(\d{1,9}): ")
# The number in "1/2 Test #1: cart-test ....   Passed    0.01 sec".
_NUMBER = regex(r"Test ++#(\d{1,9}): ")


class ProgramRun:
    """What one run of a test program reported."""

    def __init__(self, start: Cite) -> None:
        self.start = start
        self.tests: list[Observation] = []
        self.breakages: list[Breakage] = []
        self.totals: dict[Status, int] = {}
        self.named: Counter[Status] = Counter()
        """How many tests are named with each status, counted as `totals` counts them."""
        self.summary: Cite | None = None
        self.crash: Cite | None = None


class _ChosenLines(Lines):
    """Some of a stream's lines. Only their places are kept, as a program may print millions."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._positions = range(0)
        # Where each group of adjacent lines starts: among the chosen lines, and in the stream.
        self._starts, self._indexes = array("I"), array("I")
        self._prefixed = False

    def add(self, index: int, *, prefixed: bool = False) -> None:
        """Choose a further line. Either all of them have CTest's prefix, or none has."""
        size = len(self)
        if not size or self._indexes[-1] + size - self._starts[-1] != index:
            self._starts.append(size)
            self._indexes.append(index)
        self._positions, self._prefixed = range(size + 1), prefixed

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            part = copy(self)
            part._positions = self._positions[at]
            return part
        position = self._positions[at]
        group = bisect_right(self._starts, position) - 1
        index = self._indexes[group] + position - self._starts[group]
        line = self._stream.lines[index]
        return line.partition(": ")[2] if self._prefixed else line, self._stream.cite(index)


def _split_by_program(stream: Stream) -> Iterator[tuple[Lines, Observation | None]]:
    """Each program's output with CTest's result for it, and then all the other lines."""
    report = ctest.RUNNER.parse([stream])
    results = {test.cite.line: test for test in report.observations} if report else {}
    running: dict[str, _ChosenLines] = {}
    finished: list[tuple[Lines, Observation]] = []
    others = _ChosenLines(stream)
    unprefixed = others
    for index, line in enumerate(stream.lines):
        number = line.partition(": ")[0] if running else ""
        if number in running:
            running[number].add(index, prefixed=True)
        elif report and (start := _START.match(line)):
            running[start[1]], unprefixed = _ChosenLines(stream), others
        elif stream.first + index in results and (found := _NUMBER.search(line)):
            lines = running.pop(found[1], _ChosenLines(stream))
            finished.append((lines, results[stream.first + index]))
            # With both options, a failed program's output is printed twice.
            unprefixed = _ChosenLines(stream) if lines else lines
        elif "% tests passed" in line:
            unprefixed = others
        else:
            unprefixed.add(index)
    yield from finished
    yield others, None


def _record(collector: Collector, run: ProgramRun, location: Hashable) -> None:
    collector.start_run(location)
    for test in run.tests:
        collector.add(test)
    for breakage in run.breakages:
        collector.add_breakage(*breakage)
    if run.crash:
        collector.mark_crashed(run.crash)
    if run.summary:
        collector.reconcile(run.totals, run.named, run.summary)
        collector.summary = run.summary
    collector.unfinished |= run.summary is None


def read_programs(
    runner: str, streams: Sequence[Stream], find_runs: Callable[[Lines], Iterable[ProgramRun]]
) -> Report | None:
    """One report for all the runs that `find_runs` finds in each program's output."""
    collector = Collector(runner)
    starts = []
    for stream in streams:
        first = None
        for lines, result in _split_by_program(stream):
            for run in find_runs(lines):
                first = min(first or run.start, run.start)
                went_wrong = run.breakages or any(run.totals.get(status) for status in BAD)
                if result and result.status is not PASSED and (run.crash or not run.summary):
                    # CTest saw this program die, and went on to the others.
                    collector.add_breakage("", result.cite)
                    collector.summary = collector.summary or result.cite
                elif not (
                    result and result.status is PASSED and went_wrong
                ):  # It is meant to fail.
                    # With no name from CTest, a program is known by the tests that it has.
                    names = frozenset(test.name for test in run.tests)
                    _record(collector, run, plain_name(result) if result else names)
        starts.append(first)
    report = collector.report()
    return report and replace(report, start=next(filter(None, starts)))
