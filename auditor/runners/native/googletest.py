"""Reads the output of a googletest program.

    [==========] Running 2 tests from 1 test suite.
    [ RUN      ] Cart.Adds
    [       OK ] Cart.Adds (0 ms)
    [ RUN      ] Cart.Rounds
    [  FAILED  ] Cart.Rounds (0 ms)
    [==========] 2 tests from 1 test suite ran. (0 ms total)
    [  PASSED  ] 1 test.
    [  FAILED  ] 1 test, listed below:
    [  FAILED  ] Cart.Rounds

Tests print among these lines, so the closing lists decide which tests failed or were skipped. Any
other test passed if it has a `RUN` and an `OK` line.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import ERROR, FAILED, PASSED, SKIPPED, Breakage, Observation, Report
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import has_a_letter
from auditor.runners.native.programs import Lines, ProgramRun, read_programs

_RULE = "[==========] "
# The text after that rule. Up to version 1.8, a suite is called a case.
_START = regex(r"Running (\d{1,9}) tests? from \d++ test (?:suite|case)s?\.")
_END = regex(r"(\d{1,9}) tests? from \d++ test (?:suite|case)s? ran\.")
# "[       OK ] Cart.Adds (0 ms)" or "[  FAILED  ] Sum/1.IsWide, where TypeParam = char". It can
# follow what the test printed with no newline.
_EVENT = regex(r"\[ {1,7}(RUN|OK|PASSED|FAILED|SKIPPED|DISABLED) {1,6}\] ([^\s,]++)")
# "[----------] 4 tests from Cart", which has a time at the end of the suite but not at its start.
_SUITE_START = regex(r"\[-{10}\] \d++ tests? from ([^\s,]++)(?:, where .*)?")
_SUITE_FAILED = ": SetUpTestSuite or TearDownTestSuite"
# The end of the message for an exception. A failed assertion does not say where it was.
_FIXTURE_THREW = (" thrown in SetUp().", " thrown in the test fixture's constructor.")
_EVERY_SUITE = ""
_MOST_ERROR_LINES = 12


class _GoogletestRun:
    """One run of a program, or one iteration under `--gtest_repeat`."""

    def __init__(self, start: Cite, expected: int | None) -> None:
        self.start = start
        self.expected = expected
        """How many tests the banner announced. `--gtest_brief` prints no banner."""
        self.current = ""
        """The test that has started and has no result yet."""
        self.ran: int | None = None
        self._started: dict[str, None] = {}
        self._results: dict[str, dict[str, Cite]] = {
            word: {} for word in ("OK", "FAILED", "SKIPPED", "DISABLED")
        }
        self._counts: dict[str, int] = {}
        self._lists: dict[str, dict[str, Cite]] = {"FAILED": {}, "SKIPPED": {}}
        self._summary: Cite | None = None
        self._setting_up: str | None = _EVERY_SUITE if expected else None
        self._not_set_up: dict[str, Cite] = {}
        self._fixture_errors: dict[str, Cite] = {}
        self._errors: dict[str, list[Cite]] = {}
        """For each test, the lines from its first `Failure` on."""
        self._broken: dict[str, Cite] = {}
        """The suites whose set-up or tear-down failed."""

    def read(self, line: str, cite: Cite) -> None:
        """Read a line that was printed while the tests were running."""
        if event := _EVENT.search(line):
            word, name = event.groups()
            if word == "RUN":
                self._started[name], self.current, self._setting_up = None, name, None
            elif word in self._results:
                self._results[word][name] = cite
                self.current = "" if name == self.current else self.current
        elif suite := _SUITE_START.fullmatch(line):
            self._setting_up = suite[1]
        elif self.current and line.endswith(_FIXTURE_THREW):
            self._fixture_errors[self.current] = cite
        elif self._setting_up is not None and line.endswith(": Failure"):
            self._not_set_up.setdefault(self._setting_up, cite)
        elif self.current and (line.endswith(": Failure") or self.current in self._errors):
            error = self._errors.setdefault(self.current, [])
            if len(error) < _MOST_ERROR_LINES:
                error.append(cite)

    def read_closing(self, line: str, cite: Cite) -> bool:
        """Read a line after the tests. Returns false for a result that belongs to another run."""
        event = _EVENT.match(line)
        if not event:
            return True
        word, name = event.groups()
        if line.endswith(_SUITE_FAILED):
            self._broken[name.removesuffix(":")] = cite
        elif name.isdecimal() and len(name) < 10 and word not in self._counts:
            self._counts[word] = int(name)
        elif word in self._lists and len(self._lists[word]) < self._counts.get(word, 0):
            self._lists[word][name] = cite
        else:
            return False
        self._summary = cite
        return True

    def finish(self) -> ProgramRun:
        """What the run reported."""
        run = ProgramRun(self.start)
        passed, skipped = self._counts.get("PASSED", 0), self._counts.get("SKIPPED", 0)
        failed = max((self.ran or 0) - passed - skipped, 0)
        failures = self._lists["FAILED"]
        if "FAILED" not in self._counts and (failed or self.ran is None):  # There is no list.
            failures = self._results["FAILED"]
        if "PASSED" in self._counts and len(failures) >= failed:
            run.summary, run.totals = (
                self._summary,
                {PASSED: passed, FAILED: failed, SKIPPED: skipped},
            )
        broken = self._broken | self._not_set_up
        # "0 tests, listed below" means that something failed outside the tests.
        if self._counts.get("FAILED") == 0 and not broken and self._summary:
            broken[_EVERY_SUITE] = self._summary
        run.breakages = [Breakage(*item) for item in broken.items()]
        tests = list(self._tests(failures))
        run.named = Counter(test.status for test in tests)
        run.tests = [self._with_fixture_error(test, broken) for test in tests]
        return run

    def _with_fixture_error(self, test: Observation, broken: dict[str, Cite]) -> Observation:
        """googletest fails, skips or even passes the tests that it could not set up."""
        causes = self._not_set_up if test.status is FAILED else broken
        cause = causes.get(test.name.partition(".")[0]) or causes.get(_EVERY_SUITE)
        if test.status is FAILED:
            cause = cause or self._fixture_errors.get(test.name)
        if not cause or test.raw == "DISABLED":
            return test
        return test._replace(status=ERROR, cite=cause, in_fixture=True)

    def _tests(self, failures: dict[str, Cite]) -> Iterator[Observation]:
        skips = self._lists["SKIPPED"]
        for name in self._started | failures | skips:
            if name in failures:
                error = tuple(self._errors.get(name, ()))
                yield Observation(name, FAILED, "FAILED", failures[name], error=error)
            elif name in skips:
                yield Observation(name, SKIPPED, "SKIPPED", skips[name])
            elif name in self._results["OK"]:
                yield Observation(name, PASSED, "OK", self._results["OK"][name])
        for name, cite in self._results["DISABLED"].items():
            if name not in self._started:
                yield Observation(name, SKIPPED, "DISABLED", cite)


def _find_runs(lines: Lines) -> Iterator[ProgramRun]:
    run: _GoogletestRun | None = None
    nested = False  # Whether the current test has started a googletest program of its own.
    for line, cite in lines:
        after_rule = line.partition(_RULE)[2]
        if run and nested:
            event = _EVENT.search(line)
            if not event or event[2] != run.current:
                continue
            nested = False
            if event[1] == "RUN":  # The program died in this test, and was started again.
                yield run.finish()
                return
        start, end = _START.match(after_rule), _END.match(after_rule)
        if run and start and run.current and run.ran is None:
            nested = True
            continue
        if run and (start or (run.ran is not None and (end or not run.read_closing(line, cite)))):
            if run.expected is not None or run.ran is not None:
                yield run.finish()
            run = None
        if not run and (start or end or "[  FAILED  ] " in line):
            run = _GoogletestRun(cite, int(start[1]) if start else None)
        if run and run.ran is None:
            if end and run.expected in (None, int(end[1])):
                run.ran = int(end[1])
            else:
                run.read(line, cite)
    if run and (run.expected is not None or run.ran is not None):
        yield run.finish()


def _parse(streams: Sequence[Stream]) -> Report | None:
    ours = [stream for stream in streams if mentions(stream, _RULE)]
    return read_programs("googletest", ours, _find_runs) if ours else None


def _in_suite(suite: str, listed: str) -> bool:
    return listed.startswith(f"{suite}.")


RUNNER = Runner(
    "googletest",
    _parse,
    could_name_a_test=has_a_letter,
    scope_contains=_in_suite,
    scope_clue=str,
    launchers=("ctest",),
)
