"""Reads CTest's console output.

    Test project /shop/build
        Start 1: adds
    1/1 Test #1: adds .............   Passed    0.01 sec
    100% tests passed, 0 tests failed out of 1

A result counts only between the banner and the totals, and only if a `Start` line announced the
same number and name. A make or ninja error before the banner is a breakage of every test.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector

_BANNER = "Test project "
# "    Start 1: adds"
_START = regex(r" ++Start ++(\d{1,9}): (.+)")
# "1/2 Test #1: adds ........   Passed    0.01 sec"
_RESULT = regex(r" *+(?:\d++/\d++ ++)?Test ++#(\d{1,9}): (.+)")
# "50% tests passed, 1 tests failed out of 2"
_TOTALS = regex(r"\d++% tests passed(?:, (\d{1,9}) tests failed)? out of (\d{1,9})")
# "make[2]: *** [Makefile:91: all] Error 2" or "ninja: build stopped: subcommand failed."
_BUILD_FAILED = regex(r"g?make(?:\[\d++\])?: \*\*\* |ninja: build stopped")
_DISABLED = "Not Run (Disabled)"
# The first prefix that matches is used. `Not Run` means that the test's program was not built, or
# that its fixture failed.
_STATUSES = {
    "Passed": Status.PASSED,
    "Skipped": Status.SKIPPED,
    _DISABLED: Status.SKIPPED,
    "Not Run": Status.ERROR,
    "Failed": Status.FAILED,
    "Exception": Status.FAILED,
    "Timeout": Status.FAILED,
}


def _parse_result(name: str, text: str, cite: Cite) -> Observation | None:
    if text.startswith(name + " "):
        # Most signals are named before the stars, as in `Subprocess aborted***Exception:`.
        outcome = text[len(name) :].rpartition("***")[2].lstrip(" .")
        for word, status in _STATUSES.items():
            if outcome.startswith(word):
                return Observation(name, status, word, cite, in_fixture=status is Status.ERROR)
    return None


def _error(stream: Stream, result: int) -> tuple[Cite, ...]:
    """A failure's line, and the last line that the test printed if `--output-on-failure` is on."""
    stop = result + 1
    while stop < len(stream.lines) and not any(
        pattern.fullmatch(stream.lines[stop]) for pattern in (_START, _RESULT, _TOTALS)
    ):
        stop += 1
    return (stream.cite(result), *stream.part(result + 1, stop).cite_end())


def _finish_run(
    collector: Collector, tests: list[Observation], failed: int, total: int, cite: Cite
) -> None:
    # CTest counts a skipped test as passed, and leaves a disabled one out.
    skipped = sum(test.raw == "Skipped" for test in tests)
    passed = max(total - failed - skipped, 0)
    totals = {Status.PASSED: passed, Status.FAILED: failed, Status.SKIPPED: skipped}
    collector.reconcile(totals, Counter(test.status for test in tests), cite)
    collector.summary = cite


def _read_stream(collector: Collector, stream: Stream, banners: list[Cite]) -> None:
    started: dict[str, str] = {}
    tests: dict[str, Observation] = {}
    running = False
    build_failure = None
    for index, line in enumerate(stream.lines):
        if line.startswith(_BANNER):
            banners.append(stream.cite(index))
            collector.unfinished |= bool(running and started)
            collector.start_run(line)
            if build_failure:
                collector.add_breakage("", build_failure)
            started, tests, running, build_failure = {}, {}, True, None
        elif not running:
            # After the tests, make reports their failure in the same words.
            if not tests and not build_failure and _BUILD_FAILED.match(line):
                build_failure = stream.cite(index)
        elif start := _START.fullmatch(line):
            started[start[1]] = start[2]
        elif (result := _RESULT.fullmatch(line)) and result[1] in started:
            if test := _parse_result(started[result[1]], result[2], stream.cite(index)):
                if test.status is Status.FAILED:
                    test = test._replace(error=_error(stream, index))
                collector.add(test, same_test=result[1] in tests)
                tests[result[1]] = test
        elif totals := _TOTALS.fullmatch(line):
            failed, total = int(totals[1] or 0), int(totals[2])
            _finish_run(collector, list(tests.values()), failed, total, stream.cite(index))
            running = False
    collector.unfinished |= bool(running and started)


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, _BANNER):
        return None
    collector = Collector("ctest")
    banners: list[Cite] = []
    for stream in streams:
        _read_stream(collector, stream, banners)
    report = collector.report()
    return report and replace(report, start=banners[0])


RUNNER = Runner("ctest", _parse)
