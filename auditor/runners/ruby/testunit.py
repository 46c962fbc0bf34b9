"""Reads the console of Ruby's test-unit.

    Loaded suite cart_test
    Started
    CartTest:
      test_adds:\t.: (0.000465)
      test_rounds:\tF: (0.012562)

    Finished in 0.016628546 seconds.
    2 tests, 1 assertions, 1 failures, 0 errors, 0 pendings, 0 omissions, 0 notifications

With `-v` a test's name is printed before it runs and its time afterwards. Its own output comes
between the two, and so do its faults, each between two rules of `=`. Without `-v`, only those
faults name a test.
"""

import re
from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, Breakage, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.console_runs import ConsoleRun, last_match, report_of, split_at
from auditor.runners.javascript.common import Outline
from auditor.runners.ruby.minitest import IN_FIXTURE

_BANNER = regex(r"Loaded suite ")
_FINISHED = regex(r".*Finished in \d[\d.e-]*+ seconds\.$")
_TOTALS = regex(
    r"(\d{1,9}) tests, \d++ assertions, (\d{1,9}) failures, (\d{1,9}) errors, "
    r"(\d{1,9}) pendings, (\d{1,9}) omissions"
)
# By the mark, which is also the first letter of the fault's word. The worst comes first.
_FAULTS = {"F": Status.FAILED, "E": Status.ERROR, "O": Status.SKIPPED, "P": Status.SKIPPED}
_FAULT_WORDS = ("Failure:", "Error:", "Omission:", "Pending:", "Notification:")
# "Failure: test_rounds(CartTest): Flunked." or "Omission: not today [test_later(CartTest)]"
_FAULTY_TEST = regex(
    r"(?:Omission: .{0,400}?\[|\w++: )(test.{0,400}?)\(([A-Z].{0,400}?)\)(?:[:\]]|$)"
)
# "Error: CartTest: RuntimeError: no shop", from `startup` or `shutdown`.
_FAULTY_CLASS = regex(r"(?:Error|Failure): ([A-Z].*?):(?: |$)")
_RULE = regex(r"={20,}+$")
# How a test ends: ".: (0.000465)"
_END = regex(r"(.?): \(\d++\.\d{6}\)$")
# A test that never ended, in a log that lost the blanks at the ends of its lines.
_UNFINISHED = regex(r" ++test(?:_\w++|: .+):")
_TAB = 8
_FIRST_COLUMN_WITH_NO_TAB = 48


def _title(line: str) -> str | None:
    """The test that starts on a line. A long name that ends at a tab stop has no tab after it."""
    title, tab, _ = line.partition(":\t")
    if tab:
        return title.strip()
    if _UNFINISHED.fullmatch(line):
        return line.strip().removesuffix(":")
    if not line.lstrip().startswith("test") or line.endswith(": "):
        return None
    end = _END.search(line)
    before_mark = line[: end.start()] if end else line.rstrip("FEOPN")
    stops = range(_FIRST_COLUMN_WITH_NO_TAB, len(before_mark) + 1, _TAB)
    colons = [stop - 1 for stop in stops if before_mark[stop - 1] == ":"]
    if not colons:
        return None
    return line[: colons[-1] if before_mark.endswith(":") else colons[0]].strip()


def _observation(title: str, suite: str, mark: str, cite: Cite) -> Observation:
    aliases = (title, title.removeprefix("test: "), f"{suite}#{title}")
    return Observation(
        f"{title}({suite})", _FAULTS.get(mark, Status.PASSED), mark, cite, False, aliases
    )


class _TestLines:
    """Reads the lines between `Started` and `Finished in`."""

    def __init__(self, run: ConsoleRun) -> None:
        self.run = run
        self.running: tuple[str, Cite] | None = None
        """The title and line of the test that has started and not yet ended."""
        self._outline = Outline()
        self._suite = ""
        self._faults: set[str] = set()
        self._in_fixture = False
        self._broken_suites: set[str] = set()

    def read_line(self, line: str, cite: Cite) -> None:
        """Read a line that is not part of a fault's report."""
        if not self.running:
            depth, text = self._outline.split(f"  {line}")
            if depth > 1 and (title := _title(line)):
                self.running, self._faults, self._in_fixture = (title, cite), set(), False
                self._suite = "::".join(self._outline.above(depth))
            elif depth and text.endswith((": ", ":")):
                self._outline.enter(depth, text.rstrip().removesuffix(":"))
        if self.running and (end := _END.search(line)):
            mark = next((mark for mark in _FAULTS if mark in self._faults), end[1])
            test = _observation(self.running[0], self._suite, mark, self.running[1])
            # test-unit goes on to run the tests of a class whose `startup` failed.
            if test.status in BAD and self._suite in self._broken_suites:
                test, self._in_fixture = test._replace(status=Status.ERROR), True
            in_fixture = self._in_fixture and test.status is Status.ERROR
            self.run.tests.append(test._replace(in_fixture=in_fixture))
            self.running = None

    def read_fault(self, fault: Stream) -> None:
        """Read the report of one fault, without its rules."""
        heading = fault.lines[0]
        if heading[0] not in _FAULTS:
            return
        if self.running:
            self._faults.add(heading[0])
            self._in_fixture = any(map(IN_FIXTURE.search, fault.lines))
        elif test := _FAULTY_TEST.match(heading):
            self.run.tests.append(_observation(test[1], test[2], heading[0], fault.cite(0)))
        elif suite := _FAULTY_CLASS.match(heading):
            self._broken_suites.add(suite[1])
            self.run.breakages.append(Breakage(suite[1], fault.cite(0)))


def _read_tests(reader: _TestLines, log: Stream) -> None:
    opened = None
    for index, line in enumerate(log.lines):
        if opened is not None:
            if line == log.lines[opened]:
                reader.read_fault(log.part(opened + 1, index))
                opened = None
        elif _RULE.match(line) and "".join(log.lines[index + 1 : index + 2]).startswith(
            _FAULT_WORDS
        ):
            opened = index
        else:
            reader.read_line(line, log.cite(index))


def _read_run(log: Stream) -> ConsoleRun:
    run = ConsoleRun(log.cite(0))
    totals = last_match(log, _TOTALS)
    finished = totals and last_match(log, _FINISHED, stop=totals[0])
    reader = _TestLines(run)
    _read_tests(reader, log.part(0, finished[0] if finished else None))
    if totals and finished:
        tests, failed, errors, pending, omitted = map(int, totals[1].groups())
        # The other totals count faults. A test can have several, and a class can have its own.
        passed = tests - len({test.name for test in run.tests if test.status is not Status.PASSED})
        skipped = pending + omitted
        run.finish(
            log.cite(totals[0]), passed=passed, failed=failed, errors=errors, skipped=skipped
        )
        if reader.running:  # test-unit prints its totals even after `exit` or an interrupt.
            run.crash = reader.running[1]
    return run


def _runs(stream: Stream) -> Iterator[ConsoleRun]:
    if mentions(stream, "Loaded suite "):
        for log in split_at(stream, _BANNER):
            if "Started" in log.lines:
                yield _read_run(log)


def _parse(streams: Sequence[Stream]) -> Report | None:
    return report_of("test-unit", (run for stream in streams for run in _runs(stream)))


def _scope_contains(scope: str, listed: str) -> bool:
    """A listed name with no class could be in any."""
    return f"({scope}" in listed or listed.startswith(scope) or not re.search(r"#|\)\Z", listed)


RUNNER = Runner("test-unit", _parse, scope_contains=_scope_contains)
