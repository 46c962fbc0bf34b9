"""Reads JUnit 4's own runner, `org.junit.runner.JUnitCore`.

    JUnit version 4.13.2
    ..E
    Time: 0.038
    There was 1 failure:
    1) rounds(shop.CartTest)
    FAILURES!!!
    Tests run: 2,  Failures: 1

It names only the tests that failed, so its output can show a failure but never a pass. What the
tests print comes before `Time:`.
"""

from collections.abc import Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import FAILED, PASSED, Observation, Report
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import SEPARATOR, Collector, has_a_letter
from auditor.runners.jvm import junit_names

_BANNER = "JUnit version 4."
# "Time: 0.038"
_TIME = regex(r"Time: [\d.,]++")
# "OK (2 tests)" or "Tests run: 2,  Failures: 1"
_SUMMARY = regex(r"OK \((\d{1,9}) tests?\)|Tests run: (\d{1,9}),  Failures: (\d{1,9})")


def _record_failure(collector: Collector, title: str, cite: Cite) -> None:
    method, class_name = junit_names.split_description(title)
    if junit_names.is_whole_class(method, class_name):
        collector.add_breakage(class_name or method, cite)
    elif class_name:
        test = Observation(class_name + SEPARATOR + method, FAILED, "failure", cite)
        collector.add(test, same_test=True)


def _read_stream(collector: Collector, stream: Stream, banners: list[Cite]) -> None:
    running = False
    next_failure = 0  # The number that the next failure will have, once the tests are over.
    for index, line in enumerate(stream.lines):
        if line.startswith(_BANNER):
            banners.append(stream.cite(index))
            collector.unfinished |= running
            running, next_failure = True, 0
        elif running and not next_failure:
            next_failure = 1 if _TIME.fullmatch(line) else 0
        elif running and line.startswith(f"{next_failure}) "):
            _record_failure(collector, line.partition(" ")[2], stream.cite(index))
            # A message can have a numbered list too, as Guice's have.
            next_failure += line.endswith(")") or line.count(" ") == 1
        elif running and (summary := _SUMMARY.fullmatch(line)):
            ran, failed = int(summary[1] or summary[2]), int(summary[3] or 0)
            collector.add_totals({PASSED: max(ran - failed, 0), FAILED: failed})
            collector.summary, running = stream.cite(index), False
    collector.unfinished |= running


def _parse(streams: Sequence[Stream]) -> Report | None:
    collector = Collector("junit4")
    banners: list[Cite] = []
    for stream in streams:
        if mentions(stream, _BANNER):
            _read_stream(collector, stream, banners)
    report = collector.report()
    return report and replace(report, start=banners[0], runs=len(banners))


RUNNER = Runner(
    "junit4",
    _parse,
    alternative_names=junit_names.java_names,
    could_name_a_test=has_a_letter,
    scope_contains=junit_names.scope_contains,
    scope_clue=junit_names.simple_name,
)
