"""CTest's console. A status counts only for a test that CTest said it had started."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector

_BANNER = "Test project "
_START = re.compile(r" ++Start ++(\d{1,9}): (.+)")
_RESULT = re.compile(r" *+(?:\d++/\d++ ++)?Test ++#(\d{1,9}): (.+)")
_TOTALS = re.compile(r"\d++% tests passed(?:, (\d{1,9}) tests failed)? out of (\d{1,9})")
_NOT_BUILT = re.compile(r"g?make(?:\[\d++\])?: \*\*\* |ninja: build stopped")
_DISABLED = "Not Run (Disabled)"
# The first that fits is taken. `Not Run` is a program that was not built, or a failed fixture.
_WORDS = {
    "Passed": Status.PASSED,
    "Skipped": Status.SKIPPED,
    _DISABLED: Status.SKIPPED,
    "Not Run": Status.ERROR,
    "Failed": Status.FAILED,
    "Exception": Status.FAILED,
    "Timeout": Status.FAILED,
}


def _result(name: str, text: str, cite: Cite) -> Observation | None:
    if text.startswith(name + " "):
        said = text[len(name) :].lstrip(" .*")
        for word, status in _WORDS.items():
            if said.startswith(word):
                return Observation(name, status, word, cite, in_fixture=status is Status.ERROR)
    return None


def _close(found: Collector, tests: list[Observation], failed: int, total: int, cite: Cite) -> None:
    # CTest counts a skipped test as passed, and leaves a disabled one out.
    skipped = sum(test.raw == "Skipped" for test in tests)
    passed = max(total - failed - skipped, 0)
    totals = {Status.PASSED: passed, Status.FAILED: failed, Status.SKIPPED: skipped}
    found.reconcile(totals, Counter(test.status for test in tests), cite)
    found.summary = cite


def _read(found: Collector, stream: Stream, banners: list[Cite]) -> None:
    started: dict[str, str] = {}
    tests: dict[str, Observation] = {}
    running = False
    not_built = None
    for index, line in enumerate(stream.lines):
        if line.startswith(_BANNER):
            banners.append(stream.cite(index))
            found.unfinished |= bool(running and started)
            found.begin(line)
            if not_built:
                found.broke("", not_built)
            started, tests, running, not_built = {}, {}, True, None
        elif not running:
            # After the tests, make reports their failure in the same words.
            if not tests and not not_built and _NOT_BUILT.match(line):
                not_built = stream.cite(index)
        elif start := _START.fullmatch(line):
            started[start[1]] = start[2]
        elif (result := _RESULT.fullmatch(line)) and result[1] in started:
            if test := _result(started[result[1]], result[2], stream.cite(index)):
                found.add(test, again=result[1] in tests)
                tests[result[1]] = test
        elif totals := _TOTALS.fullmatch(line):
            failed, total = int(totals[1] or 0), int(totals[2])
            _close(found, list(tests.values()), failed, total, stream.cite(index))
            running = False
    found.unfinished |= bool(running and started)


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, _BANNER):
        return None
    found = Collector("ctest")
    banners: list[Cite] = []
    for stream in streams:
        _read(found, stream, banners)
    report = found.report()
    return report and replace(report, start=banners[0])


RUNNER = Runner("ctest", _parse)
