"""Reads MicroPython's `run-tests.py`.

    pass  basics/adds.py
    FAIL  basics/rounds.py
    skip  basics/later.py
    2 tests performed (9 individual testcases)
    1 tests passed

Each file is one test, and runs in a process of its own. What it prints never reaches the log.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import FAILED, PASSED, SKIPPED, Observation, Report, Status
from auditor.evidence.text import Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import Collector, has_a_letter, plain_name

# `lrge` is a test that is too large for the device's memory.
_STATUSES = {"pass": PASSED, "FAIL": FAILED, "skip": SKIPPED, "lrge": SKIPPED}
# "pass  basics/adds.py" or "pass  extmod/cart.py (unittest: 3 ran)"
_RESULT = regex(r"(pass|FAIL|skip|lrge)  (\S+\.py)(?: |$)")
# "2 tests performed (9 individual testcases)"
_PERFORMED = regex(r"(\d{1,9}) tests performed \(\d++ individual testcases\)")
# "1 tests passed", on the next line.
_PASSED = regex(r"(\d{1,9}) tests passed")


def _read_stream(collector: Collector, stream: Stream) -> None:
    named: Counter[Status] = Counter()
    performed = None
    for index, line in enumerate(stream.lines):
        if result := _RESULT.match(line):
            status = _STATUSES[result[1]]
            test = Observation(result[2], status, result[1], stream.cite(index))
            collector.add(test, same_test=True)
            named[status] += 1
        elif performed and (passed := _PASSED.fullmatch(line)):
            failed = max(int(performed[1]) - int(passed[1]), 0)
            collector.summary = stream.cite(index)
            totals = {PASSED: int(passed[1]), FAILED: failed, SKIPPED: named[SKIPPED]}
            collector.reconcile(totals, named, collector.summary)
            named = Counter()
        performed = _PERFORMED.fullmatch(line)
    collector.unfinished |= bool(named)


def _parse(streams: Sequence[Stream]) -> Report | None:
    collector = Collector("micropython")
    for stream in streams:
        # There is no banner, so a log that is cut short is known only by its results.
        opens_with_pass = stream.lines and stream.lines[0].startswith("pass  ")
        if opens_with_pass or mentions(stream, " individual testcases)", "\npass  "):
            _read_stream(collector, stream)
    return collector.report()


def _alternative_names(observation: Observation) -> Iterable[str]:
    """SWE-bench's parser keeps a note that follows the file's name."""
    return (observation.cite.text[6:].strip(), f"tests/{plain_name(observation)}")


RUNNER = Runner(
    "micropython",
    _parse,
    alternative_names=_alternative_names,
    could_name_a_test=has_a_letter,
)
