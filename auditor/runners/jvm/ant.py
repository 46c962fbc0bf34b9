"""Reads the console output of Ant's `junit` task.

        [junit] Running shop.CartTest
        [junit] [PASS] adds(shop.CartTest)
        [junit] [FAIL] rounds(shop.CartTest)
        [junit] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 sec
    BUILD SUCCESSFUL

The bracketed results come from Lombok's formatter. Ant's `plain` formatter names every test too,
and `brief` names those that did not pass. Each class gets the worst status in its totals. BUILD
SUCCESSFUL only shows that Ant finished: by default a failed test does not fail the build.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, ERROR, FAILED, PASSED, SKIPPED, Observation, Report
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, Collector, has_a_letter
from auditor.runners.jvm import junit_names

_PREFIX = "[junit] "
# "Running shop.CartTest" from `printsummary`, or "Testsuite: shop.CartTest" from a formatter.
_SUITE = regex(r"(Running|Testsuite:) ([\w.$]++)")
# "Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 sec"
_TOTALS = regex(
    r"Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), (?:Skipped: (\d{1,9}), )?Time "
)
_BRACKETED = {"[PASS]": PASSED, "[FAIL]": FAILED, "[ERR]": ERROR}
# "Testcase: adds took 0.003 sec". If the test did not pass, the next line says so.
_PLAIN = regex(r"Testcase: (.+) took [\d.,]++ sec")
# "Testcase: rounds(shop.CartTest):\tFAILED"
_BRIEF = regex(r"Testcase: (.+?):\t?(FAILED|Caused an ERROR|SKIPPED)")
_OUTCOMES = {"FAILED": FAILED, "Caused an ERROR": ERROR, "SKIPPED": SKIPPED}
_OUTPUT_BEGINS = ("------------- Standard Output ---", "------------- Standard Error ---")
_OUTPUT_ENDS = "------------- ---------------- ---------------"
# "Test shop.CartTest FAILED (crashed)", or the error that Ant gives the test that was running.
_CRASH = regex(
    r"Tests? (?:\S++ )?FAILED \((?:crashed|timeout)\)"
    r"|.{0,80}(?:Forked Java VM exited abnormally|Timeout occurred)\. Please note the time"
)
_COMPILE_FAILED = "Compile failed; see the compiler error output"


def _by_name(results: Sequence[Observation]) -> dict[str, Observation]:
    """One result for each test. Formatters can print a pass after a failure or a skip."""
    tests: dict[str, Observation] = {}
    for result in results:
        earlier = tests.get(result.name)
        if not earlier or (result.status is not PASSED and earlier.status is not FAILED):
            tests[result.name] = result
    return tests


def _count_bad(tests: dict[str, Observation]) -> int:
    return sum(test.status in BAD for test in tests.values())


class _Suite:
    """What the formatters printed for one test class or suite."""

    def __init__(self, name: str = "", heading: str = "") -> None:
        self.name = name
        self.headings = {heading}
        self.totals: tuple[list[int], Cite] | None = None
        self._results: list[Observation] = []
        self._broken: dict[str, Cite] = {}
        """The classes that could not be loaded, set up or torn down."""
        self._undecided: Observation | None = None
        """A `plain` result, until the next line shows whether it passed."""

    def read(self, text: str, cite: Cite) -> None:
        """Read one line of the `junit` task, without its prefix."""
        outcome = text[1:].partition(":")[0] if text[:1] == "\t" else ""
        if self._undecided and outcome in _OUTCOMES:
            self._undecided = self._undecided._replace(status=_OUTCOMES[outcome], raw=outcome)
        self._add_undecided()
        word, _, title = text.partition(" ")
        if word in _BRACKETED:
            self._add(Observation(title, _BRACKETED[word], word[1:-1], cite))
        elif plain := _PLAIN.fullmatch(text):
            self._undecided = Observation(plain[1], PASSED, "took", cite)
        elif brief := _BRIEF.match(text):
            self._add(Observation(brief[1], _OUTCOMES[brief[2]], brief[2], cite))
        elif totals := _TOTALS.match(text):
            self.totals = [int(count or 0) for count in totals.groups()], cite
            # With `threads`, the classes' lines are mixed, and the totals say whose they are.
            self.name = text.partition(", Class: ")[2] or self.name

    def _add_undecided(self) -> None:
        if self._undecided:
            self._add(self._undecided)
        self._undecided = None

    def _add(self, test: Observation) -> None:
        method, class_name = junit_names.split_description(test.name)
        if test.status in BAD and junit_names.is_whole_class(method, class_name):
            self._broken[class_name or (method if "." in method else self.name)] = test.cite
        else:
            name = SEPARATOR.join(filter(None, (class_name or self.name, method)))
            self._results.append(test._replace(name=name))

    def _tests(self) -> dict[str, Observation]:
        """The tests, without the echo of their output that Lombok's formatter puts after them."""
        if self.totals:
            ran, failed, errors, skipped = self.totals[0]
            counted = _by_name(self._results[:ran])
            whole = len(counted) == ran and not skipped
            if whole and _count_bad(counted) + len(self._broken) == failed + errors:
                return counted
        return _by_name(self._results)

    def record(self, collector: Collector) -> None:
        """Add this suite to the report."""
        self._add_undecided()
        tests = self._tests()
        collector.start_run()
        for class_name, cite in self._broken.items():
            collector.add_breakage(class_name, cite)
        for test in tests.values():
            collector.add(test)
        if not self.totals:
            return
        (ran, failed, errors, skipped), cite = self.totals
        # The names are the better guide. Ant counts a broken class as an error though no test ran,
        # and counts twice a test that fails and then errs in its tear-down.
        bad = _count_bad(tests) if tests or self._broken else failed + errors
        passed = max(ran - skipped - bad, 0)
        totals = {FAILED: failed, ERROR: errors, PASSED: passed, SKIPPED: skipped}
        named = Counter(test.status for test in tests.values())
        collector.reconcile(totals, named + Counter({ERROR: len(self._broken)}), cite)
        if bad > failed + errors > 0:
            detail = f"{bad} failures are named, but {failed + errors} are counted"
            collector.add_contradiction(detail, cite)
        worst = next((status for status, count in totals.items() if count), None)
        if self.name and worst:
            in_fixture = worst is ERROR and bool(self._broken)
            collector.add(Observation(self.name, worst, "Tests run", cite, in_fixture))


class _AntReader:
    """Follows the Ant builds in a log, one line at a time."""

    def __init__(self) -> None:
        self.collector = Collector("ant")
        self.start: Cite | None = None
        self.unfinished_builds = 0
        self._suite = _Suite()
        self._in_captured_output = self._tested = self._compile_failed = False

    def read(self, line: str, cite: Cite) -> None:
        """Read one line of Ant's output."""
        text = line.lstrip(" ")
        if text.startswith(_PREFIX):
            # With failonerror="false", the classes of an earlier build are tested.
            if not self._compile_failed:
                self._read_junit(text.removeprefix(_PREFIX), cite)
        elif line.startswith("Buildfile: "):
            self.end_suite()
            self.unfinished_builds += 1
            self._tested = self._compile_failed = False
        elif _COMPILE_FAILED in line:
            self.collector.add_breakage("", cite)
            self._compile_failed = True
        elif line in ("BUILD SUCCESSFUL", "BUILD FAILED"):
            self.end_suite()
            self.collector.summary = cite
            self.unfinished_builds = max(self.unfinished_builds - 1, 0)
            if line == "BUILD FAILED" and not self._tested:
                self.collector.add_breakage("", cite)

    def _read_junit(self, text: str, cite: Cite) -> None:
        self.start, self._tested = self.start or cite, True
        self.unfinished_builds = max(self.unfinished_builds, 1)  # -quiet prints no "Buildfile".
        suite = self._suite
        if self._in_captured_output:
            self._in_captured_output = not text.endswith(_OUTPUT_ENDS)
        elif text.startswith(_OUTPUT_BEGINS):
            self._in_captured_output = True
        elif _CRASH.match(text):
            self.collector.mark_crashed(cite)
        elif not (heading := _SUITE.fullmatch(text)):
            suite.read(text, cite)
        elif heading[2] == suite.name and heading[1] not in suite.headings:
            suite.headings.add(heading[1])
        # Before the totals, a line such as "Running migrations" was printed by a test.
        elif suite.totals or not suite.name or heading[1] == "Testsuite:":
            self.end_suite()
            self._suite = _Suite(heading[2], heading[1])

    def end_suite(self) -> None:
        """Record the suite that is being read."""
        self._suite.record(self.collector)
        self._suite, self._in_captured_output = _Suite(), False


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, _PREFIX, "Buildfile: "):
        return None
    reader = _AntReader()
    for stream in streams:  # BUILD FAILED goes to stderr, so it may end a build that stdout began.
        for index, line in enumerate(stream.lines):
            reader.read(line, stream.cite(index))
    reader.end_suite()
    collector = reader.collector
    if not (reader.start or collector.breakages):
        return None  # Perhaps Ant only built what another runner then tested.
    collector.unfinished = reader.unfinished_builds > 0
    report = collector.report()
    return report and replace(report, start=reader.start)


RUNNER = Runner(
    "ant",
    _parse,
    alternative_names=junit_names.java_names,
    could_name_a_test=has_a_letter,
    scope_contains=junit_names.scope_contains,
    scope_clue=junit_names.simple_name,
)
