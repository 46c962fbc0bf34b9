"""Reads Gradle's console output.

    > Task :test
    CartTest > adds() PASSED
    CartTest > rounds() FAILED
    2 tests completed, 1 failed
    BUILD FAILED in 4s

Unindented `Class > method STATUS` lines count; Gradle indents what tests print. The status may come
on a later line if other output interrupts. Passes are named only if the build's `testLogging` asks
for them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, Collector, has_a_letter
from auditor.runners.jvm import junit_names

# "OpenJDK 64-Bit Server VM warning: ..." and the like. The JVM writes these to stderr at any
# moment, even in the middle of one of Gradle's lines.
_JVM_NOTICE = regex(r"OpenJDK \d\d-Bit |Java HotSpot\(TM\) |WARNING: |Picked up \w++: |SLF4J\W")
# The end of "CartTest > adds() PASSED" or "CartTest > adds() FAILED (0.2s)".
_STATUS = regex(r"(?:^| )(PASSED|FAILED|SKIPPED)(?: \([\d.]++m?s\))?\Z")
# "BUILD SUCCESSFUL in 4s" or "3 actionable tasks: 3 executed"
_END = regex(r"BUILD (?:SUCCESSFUL|FAILED) in \d|\d++ actionable tasks?:")
# "5 tests completed, 1 failed, 1 skipped"
_TOTALS = regex(r"(\d{1,9}) tests? completed, (\d{1,9}) failed(?:, (\d{1,9}) skipped)?")
# "Execution failed for task ':app:compileJava'."
_BUILD_FAILED = regex(
    r"Execution failed for task '(?:[^':]*+:)++compile|A problem occurred (?:configur|evaluat)ing "
    r"|> Could not resolve all "
)
# "> Process 'Gradle Test Executor 1' finished with non-zero exit value 137"
_CRASH = regex(
    r"(?:> )?(?:Process 'Gradle Test Executor \d++' finished with non-zero"
    r"|Gradle build daemon disappeared|Timeout has been exceeded)"
)
# "compileJava" or "processTestResources". Multi-SWE-bench's lists contain these, because its parser
# takes every Gradle task for a test.
_BUILD_TASK = regex(
    r"clean|jar|classes|testClasses|process(?:Test)?Resources|compile(?:Test)?(?:Java|Kotlin|Groovy)"
)
# The method names under which a failure of the whole class is reported.
_WHOLE_CLASS = ("classMethod", "initializationError", "executionError")


def _without_jvm_notice(line: str) -> str:
    notice = _JVM_NOTICE.search(line)
    return line if notice is None else line[: notice.start()].rstrip()


def _record(collector: Collector, name: str, word: str, cite: Cite) -> None:
    titles = name.split(" > ")
    test = Observation(SEPARATOR.join(titles), Status(word), word, cite)
    if word == "FAILED" and titles[-1] in _WHOLE_CLASS:
        collector.add_breakage(titles[0], cite)
        test = test._replace(status=Status.ERROR, in_fixture=True)
    collector.add(test)


def _read_stream(collector: Collector, stream: Stream) -> tuple[bool, bool]:
    """Read one stream. Returns whether a build was running at its end, and whether any ended."""
    running = ended = False
    awaiting_status = ""
    for index, line in enumerate(stream.lines):
        if line.startswith("> Task :"):
            running = True
        elif _END.match(line):
            collector.summary, running, ended = stream.cite(index), False, True
            collector.start_run()
        elif totals := _TOTALS.match(line):
            ran, failed, skipped = (int(count or 0) for count in totals.groups())
            passed = max(ran - failed - skipped, 0)
            collector.add_totals(
                {Status.PASSED: passed, Status.FAILED: failed, Status.SKIPPED: skipped}
            )
        elif _BUILD_FAILED.match(line):
            collector.add_breakage("", stream.cite(index))
        elif _CRASH.match(line):
            collector.mark_crashed(stream.cite(index))
        elif awaiting_status and line.strip() in Status.__members__ and not line.startswith("  "):
            _record(collector, awaiting_status, line.strip(), stream.cite(index))
            awaiting_status = ""
        elif " > " in line and line[0].isalpha():  # What tests print is indented.
            text = line if _STATUS.search(line) else _without_jvm_notice(line)
            if status := _STATUS.search(text):
                _record(collector, text[: status.start()], status[1], stream.cite(index))
                running, awaiting_status = True, ""
            elif " > " in text:
                awaiting_status = (
                    "" if text.endswith(("STANDARD_OUT", "STANDARD_ERROR")) else text.rstrip()
                )
    return running, ended


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "> Task :", "BUILD SUCCESSFUL in ", "BUILD FAILED in "):
        return None
    collector = Collector("gradle")
    states = [_read_stream(collector, stream) for stream in streams]
    if not (collector.observations or collector.breakages or collector.crash):
        return None  # Perhaps Gradle only built what another runner then tested.
    # BUILD FAILED goes to stderr, so it may end a build whose other lines are on stdout.
    ends_elsewhere = any(ended and not running for running, ended in states)
    collector.unfinished = any(
        running and (ended or not ends_elsewhere) for running, ended in states
    )
    if collector.totals and collector.summary:  # Only a task with failures prints totals.
        named = Counter(test.status for test in collector.observations)
        collector.compare_failures(collector.totals[Status.FAILED], named, collector.summary)
    # A build has two closing lines, either of which may be missing or on the other stream.
    ends = Counter(
        line.startswith("BUILD") for stream in streams for line in stream.lines if _END.match(line)
    )
    report = collector.report()
    return report and replace(
        report, runs=max(ends.values(), default=0) + collector.unfinished or 1
    )


def _could_name_a_test(listed: str) -> bool:
    return has_a_letter(listed) and _BUILD_TASK.fullmatch(listed.rpartition(":")[2]) is None


RUNNER = Runner(
    "gradle",
    _parse,
    alternative_names=junit_names.java_names,
    could_name_a_test=_could_name_a_test,
    scope_contains=junit_names.scope_contains,
    scope_clue=junit_names.simple_name,
)
