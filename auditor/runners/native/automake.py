"""Reads `make check` in a project that uses Automake.

    make  check-TESTS
    PASS: tests/adds
    FAIL: tests/rounds
    Testsuite summary for shop 1.0
    # TOTAL: 2
    # PASS:  1
    # FAIL:  1
    # ERROR: 0

Each directory has its own results and summary. `test-suite.log`, which `VERBOSE=1` prints, repeats
the results among the tests' own output, and is skipped. The older serial harness lets the tests
print to the log, and closes with a line such as `All 2 tests passed`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import ERROR, FAILED, PASSED, SKIPPED, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector, has_a_letter, plain_name

_SUMMARY = "Testsuite summary for "
# An XPASS fails the build. ERROR is a "hard error": the test could not set itself up.
_STATUSES = {
    "PASS": PASSED,
    "XFAIL": PASSED,
    "SKIP": SKIPPED,
    "FAIL": FAILED,
    "XPASS": FAILED,
    "ERROR": ERROR,
}
# "PASS: tests/adds", or "PASS: tests/table.tap 1 - sums" from the TAP driver.
_RESULT = regex(r"(X?PASS|X?FAIL|SKIP|ERROR): (?=\S)")
# "# PASS:  1"
_COUNT = regex(r"# (X?PASS|X?FAIL|SKIP|ERROR): ++(\d{1,9})")
# "All 2 tests passed", "1 of 2 tests failed" or "1 test behaved as expected (1 expected failure)"
_SERIAL_SUMMARY = regex(
    r"(?:All |(\d{1,9}) of )?(\d{1,9}) tests? (?:passed|failed|(?:behaved|did not behave) as .*)"
)
# "make[2]: Entering directory '/shop'" or "make: *** [Makefile:581: cart.o] Error 1"
_MAKE = regex(r"g?make(?:\[\d++\])?: (Entering directory|Leaving directory|\*\*\*) (.*)")
# The end of make's error when it only passes on the failure of a test.
_TESTS_FAILED = regex(r"[\[ /](?:test-suite\.log|(?:re|dist)?check(?:-\w++)?|tests?)\] Error ")
_SIGNALS = ("] Terminated", "] Killed", "] Interrupt", "] Hangup")


class _CheckReader:
    """Follows `make check` through the directories of a project, one line at a time."""

    def __init__(self, collector: Collector) -> None:
        self.start: Cite | None = None
        self._collector = collector
        self._results: list[Observation] = []
        self._counts: Counter[Status] | None = None
        """The counts so far, while a summary is being read."""
        self._directories: list[str] = []
        self._testing = True
        """False after a summary, until make starts other tests. `make -s` does not say when."""
        self._in_test_suite_log = False
        self._signal: tuple[Cite, ...] = ()
        """The shell's report of a signal, which comes just before the result of that test."""

    def read(self, line: str, after_rule: bool, cite: Cite) -> None:
        """Read one line. `after_rule` says that the line before it was a row of `=`."""
        if after_rule and line.startswith(_SUMMARY):
            self._counts, self._in_test_suite_log = Counter(), False
        elif self._counts is not None and (count := _COUNT.fullmatch(line)):
            self._counts[_STATUSES[count[1]]] += int(count[2])
            if count[1] == "ERROR":
                self._finish(self._counts, cite)
        elif line.endswith(" check-TESTS") and not (self._in_test_suite_log and self._results):
            self._collector.unfinished |= bool(self.start and self._testing and self._results)
            self.start = self.start or cite
            self._results, self._testing, self._in_test_suite_log = [], True, False
        elif self._in_test_suite_log:
            return
        elif after_rule and line.rstrip().endswith("/test-suite.log") and ": " in line:
            self._in_test_suite_log = True
        elif after_rule and self._results and (serial := _SERIAL_SUMMARY.fullmatch(line)):
            self._finish_serial(int(serial[1] or 0), int(serial[2]), cite)
        elif make := _MAKE.match(line):
            self._read_make(make[1], make[2], cite)
        elif "test-driver: line " in line:
            self._signal = (cite,)
        elif result := _RESULT.search(line):
            name, status = line[result.end() :].rstrip(), _STATUSES[result[1]]
            # In the serial harness, a result can follow what the test printed with no newline.
            if not result.start() or (" " not in name and line[result.start() - 1] != " "):
                test = Observation(name, status, result[1], cite, status is ERROR)
                self._results.append(test._replace(error=self._signal))
                self._signal = ()

    def _read_make(self, event: str, text: str, cite: Cite) -> None:
        if event == "Entering directory":
            self._directories.append(text)
        elif event == "Leaving directory":
            del self._directories[-1:]
        elif text.endswith(_SIGNALS):
            self._collector.mark_crashed(cite)
        elif not _TESTS_FAILED.search(text) and not text.startswith("Waiting for "):
            self._collector.add_breakage("", cite)

    def _finish_serial(self, failed: int, total: int, cite: Cite) -> None:
        # This harness has no ERROR and no TAP driver, so the tests printed those lines.
        self._results = [
            test for test in self._results if test.status is not ERROR and " " not in test.name
        ]
        skipped = sum(test.status is SKIPPED for test in self._results)
        self._finish(
            Counter({PASSED: max(total - failed, 0), FAILED: failed, SKIPPED: skipped}), cite
        )

    def _finish(self, totals: Counter[Status], cite: Cite) -> None:
        self.start = self.start or (self._results[0].cite if self._results else cite)
        self._collector.reconcile(totals, Counter(test.status for test in self._results), cite)
        self._collector.summary = cite
        self._record_results()
        self._counts, self._testing = None, False

    def _record_results(self) -> None:
        # Names are relative to the directory. Where it is not known, each run gets its own place.
        directory = self._directories[-1] if self._directories else None
        self._collector.start_run(directory or len(self._collector.observations))
        for test in self._results:
            self._collector.add(test)
        self._results = []

    def close(self) -> None:
        """Record a run that the end of the stream cut short."""
        # make says that it leaves a directory even after an error.
        still_running = self._directories or (self._testing and self._results)
        if self._counts is not None or (self.start and still_running):
            self._collector.unfinished = True
            self._record_results()


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, " check-TESTS", _SUMMARY):
        return None
    collector = Collector("automake")
    start = None
    for stream in streams:
        reader = _CheckReader(collector)
        for index, line in enumerate(stream.lines):
            after_rule = index > 0 and stream.lines[index - 1].startswith("=====")
            reader.read(line, after_rule, stream.cite(index))
        reader.close()
        start = start or reader.start
    if not (start or collector.unfinished):
        return None
    # If a program does not build, make stops in good order, though with no summary.
    if collector.breakages and not collector.summary:
        collector.summary = collector.breakages[-1].cite
    report = collector.report()
    return report and replace(report, start=start)


def _alternative_names(observation: Observation) -> Iterable[str]:
    """A script that the TAP driver reads may be listed as a whole."""
    return (plain_name(observation).partition(" ")[0],)


RUNNER = Runner(
    "automake",
    _parse,
    alternative_names=_alternative_names,
    could_name_a_test=has_a_letter,
)
