"""Reads `cargo nextest run`.

        Starting 2 tests across 1 binary
            PASS [   0.016s] (1/2) shop cart::adds
            FAIL [   0.020s] (2/2) shop cart::rounds
         Summary [   0.063s] 2 tests run: 1 passed, 1 failed, 0 skipped

nextest's own lines end their first word at column 12, which sets them apart from a test's indented
output. Each test has its own process, so a test that aborts or hangs fails alone. The `cargo`
runner reads a build that fails, since nextest prints nothing of its own then.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import ERROR, FAILED, PASSED, SKIPPED, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, Collector, has_a_letter, name_parts

_WORD_WIDTH = 12
# "    Starting 2 tests across 1 binary"
_START = regex(r"    Starting (\d{1,9}) tests? across \d++ binar")
# What follows the word: " [   0.016s] (1/2) shop cart::adds". Older versions have no counter.
_RESULT = regex(r" \[ *+(?:[\d.]++s)?\] (?:\([^()]{1,30}\) )?+ *+(\S++) ++(\S.*)")
# "2 tests run: 1 passed, 1 failed, 0 skipped", or "2/4 tests run: ..." if the run stopped early.
_SUMMARY = regex(r"     Summary \[[^\]]*+\] (?:\d++/)?(\d{1,9}) tests? run: (.*)")
_COUNT = regex(r"(?:^|, )(\d{1,9}) (passed|failed|exec failed|timed out|skipped)")
_COUNTED_AS = {"passed": PASSED, "skipped": SKIPPED, "exec failed": ERROR}
# "  Cancelling due to signal: 1 test still running"
_INTERRUPTED = regex(r" {2,3}Cancell?ing due to (?:signal|interrupt|global timeout)")
_ATTEMPT = regex(r"\ATRY \d++ ")
# The counter in a listed name such as "(1/2) shop cart::adds", which changes from run to run.
_COUNTER = regex(r"\A\( *+\d++/\d++\) ")
_PASSES = ("PASS", "LEAK", "SLOW", "SLOW + LEAK", "SLOW+TMPASS", "TMPASS", "TIMEOUT-PASS", "FLAKY")
_FAILURES = ("FAIL", "FAIL + LEAK", "FL+LK", "LEAK-FAIL", "LKFAIL", "TIMEOUT", "TMT", "FLKY-FL")
_CRASHES = ("ABORT", "ABRT", "SEGV", "BUS", "ILL", "FPE", "TRAP", "PIPE")
# XFAIL means that the test could not be executed. The signals come from outside the test, as when
# the machine runs out of memory.
_NOT_THE_TESTS_DOING = ("XFAIL", "KILL", "TERM", "INT", "HUP", "QUIT")
_STATUSES = {
    **dict.fromkeys(_PASSES, PASSED),
    **dict.fromkeys(_FAILURES + _CRASHES, FAILED),
    **dict.fromkeys(_NOT_THE_TESTS_DOING, ERROR),
    "SKIP": SKIPPED,
}


def _status_of(word: str) -> Status | None:
    """The status for `FAIL`, `TRY 2 FAIL`, `SIGSEGV` or `FLAKY 2/3`, or `None` for progress."""
    word = _ATTEMPT.sub("", word).rstrip("0123456789/ ").removesuffix(" SIG")
    return _STATUSES.get(word.removeprefix("SIG"))


class _NextestRun:
    """One run of nextest."""

    def __init__(self, collector: Collector, expected: int, start: Cite) -> None:
        self.start = start
        self._collector, self._expected = collector, expected
        self._tests: dict[str, dict[Status, Observation]] = {}
        """For each test, the first line with each status. Lines are repeated after the summary."""
        self._summary: Cite | None = None
        self._totals: Counter[Status] = Counter()

    def read(self, line: str, cite: Cite) -> None:
        """Read one line of the run."""
        word = line[:_WORD_WIDTH].lstrip()
        if summary := _SUMMARY.match(line):
            if int(summary[1]) == self._expected:
                self._summary, self._totals = cite, Counter()
                for count, kind in _COUNT.findall(summary[2]):
                    self._totals[_COUNTED_AS.get(kind, FAILED)] += int(count)
        elif _INTERRUPTED.match(line):
            self._collector.mark_crashed(cite)
        elif word.startswith("SETUP ") and _status_of(word[6:]) in (FAILED, ERROR):
            self._collector.add_breakage("", cite)
        elif (result := _RESULT.match(line, _WORD_WIDTH)) and (status := _status_of(word)):
            name = result[1] + SEPARATOR + result[2].rstrip()
            statuses = self._tests.setdefault(name, {})
            if word.startswith("FLAKY") and not statuses:  # The failed attempts were not shown.
                statuses[FAILED] = Observation(name, FAILED, word, cite)
            error = (cite,) if status is ERROR else ()
            statuses.setdefault(status, Observation(name, status, word, cite, error=error))

    def record(self) -> None:
        """Add this run to the report. A test that passed on a retry keeps both statuses."""
        for statuses in self._tests.values():
            for test in statuses.values():
                self._collector.add(test, same_test=True)
        if self._summary:
            last_attempts = Counter(list(statuses)[-1] for statuses in self._tests.values())
            self._collector.reconcile(self._totals, last_attempts, self._summary)
        self._collector.summary = self._summary
        self._collector.unfinished |= self._summary is None


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "    Starting "):
        return None
    collector = Collector("nextest")
    runs = []
    for stream in streams:
        run = None
        for index, line in enumerate(stream.lines):
            if start := _START.match(line):
                run = _NextestRun(collector, int(start[1]), stream.cite(index))
                runs.append(run)
            elif run:
                run.read(line, stream.cite(index))
    for run in runs:
        run.record()
    report = collector.report()
    return report and replace(report, start=runs[0].start, runs=len(runs))


def _alternative_names(observation: Observation) -> Iterable[str]:
    binary, *_, test = name_parts(observation)
    return (test, f"{binary} {test}", f"{binary}::{test}", f"{binary}${test}")


def _without_counter(listed: str) -> str:
    return " ".join(_COUNTER.sub("", listed).split())


RUNNER = Runner(
    "nextest",
    _parse,
    alternative_names=_alternative_names,
    could_name_a_test=has_a_letter,
    normalize_listed_name=_without_counter,
)
