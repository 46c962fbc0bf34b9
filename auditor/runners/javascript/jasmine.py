"""Reads jasmine-spec-reporter, and Jasmine's own console, which names no spec that passed.

    Started
    .F

    Failures:
    1) cart rounds
      Message:
        Expected 1 to be 2.

    2 specs, 1 failure
    Finished in 0.019 seconds

An error in `beforeAll`, `afterAll` or `describe` is a breakage of that suite.
"""

from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Report, Status
from auditor.evidence.text import Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.console_runs import ConsoleRun, last_match, report_of, split_at
from auditor.runners.javascript.marked_tree import alternative_names, read_marked_tree

_BANNER = regex(r"(?:Jasmine s|Spec s|S)tarted$")
# "7 specs, 3 failures, 1 pending spec", over "Finished in 0.095 seconds".
_TOTALS = regex(r"(\d{1,9}) specs?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?|No specs found$")
_FINISHED = regex(r"Finished in [\d.]++ seconds?$")
_SECTIONS = {"Failures:": Status.FAILED, "Pending:": Status.SKIPPED}
_SUITE_ERROR = "Suite error: "
_NOT_RUN = "    Not run because a beforeAll function failed"
# jasmine-spec-reporter's "Executed 3 of 4 specs (1 FAILED) (1 PENDING) in 0.1 sec."
_EXECUTED = regex(r"Executed (\d{1,9}) of (\d{1,9}) specs?\b")
_FAILED = regex(r"\((\d{1,9}) FAILED\)")
_MARKS = {"✓": Status.PASSED, "√": Status.PASSED, "✗": Status.FAILED, "*": Status.SKIPPED}
# A frame of the stack that Jasmine prints when a file does not load.
_LOADING = regex(r" ++at (?:async )?Jasmine\.(?:_loadFiles|loadSpecs|loadHelpers) ")


def _read_lists(run: ConsoleRun, log: Stream) -> None:
    status, number = None, 0
    for index, line in enumerate(log.lines):
        if line in _SECTIONS:
            status, number = _SECTIONS[line], 1
        elif line.startswith(_SUITE_ERROR):
            suite = line.removeprefix(_SUITE_ERROR)
            run.breakages.append(Breakage("" if suite == "top suite" else suite, log.cite(index)))
        elif status and line.startswith(f"{number}) "):
            number += 1
            test = Observation(
                line.partition(" ")[2].strip(), status, status.value, log.cite(index)
            )
            if any(later.startswith(_NOT_RUN) for later in log.lines[index + 1 : index + 3]):
                test = test._replace(status=Status.ERROR, in_fixture=True)
            run.tests.append(test)


def _read_console(log: Stream) -> ConsoleRun:
    run = ConsoleRun(log.cite(0))
    totals = last_match(log, _TOTALS)
    _read_lists(run, log.part(0, totals[0] if totals else None))
    if totals and last_match(log, _FINISHED, totals[0]):
        specs, failures, pending = (int(count or 0) for count in totals[1].groups())
        passed = specs - pending - max(failures - len(run.breakages), 0)
        run.finish(log.cite(totals[0]), passed=passed, failed=failures, skipped=pending)
    return run


def _read_spec_reporter(log: Stream) -> ConsoleRun:
    run = ConsoleRun(log.cite(0))
    totals = last_match(log, _EXECUTED)
    end = totals[0] if totals else len(log.lines)
    # The lists that repeat the failures begin with a rule of stars.
    end = next((index for index in range(end) if log.lines[index].startswith("*****")), end)
    read_marked_tree(run, log.part(0, end), _MARKS)
    if totals:
        executed, defined = map(int, totals[1].groups())
        failed = sum(map(int, _FAILED.findall(totals[1].string)))
        skipped = max(defined - executed, 0)
        run.finish(log.cite(totals[0]), passed=executed - failed, failed=failed, skipped=skipped)
    return run


def _runs(stream: Stream) -> Iterator[ConsoleRun]:
    if mentions(stream, " Jasmine.") and (frame := last_match(stream, _LOADING)):
        run = ConsoleRun(stream.cite(frame[0]))
        run.stop_unloaded(run.start)
        yield run
    if not mentions(stream, "Started", "Jasmine started", "Spec started"):
        return
    logs = list(split_at(stream, _BANNER))
    # Other programs print `Started` too, so a run with no totals needs another sign.
    is_jasmine = bool(logs) and mentions(stream, "Randomized with seed ", "jasmine")
    for log in logs:
        if log.lines[0] != "Started":
            yield _read_spec_reporter(log)
            continue
        run = _read_console(log)
        is_jasmine |= run.summary is not None
        if run.summary or (is_jasmine and _has_progress(log, stream)):
            yield run


def _has_progress(log: Stream, stream: Stream) -> bool:
    """Whether `Started` is followed by a spec's mark, or by the end of the stream."""
    following = "".join(log.lines[1:2])
    is_last = log.first + len(log.lines) == stream.first + len(stream.lines)
    return following.startswith((".", "F", "*")) or (is_last and not any(log.lines[1:]))


def _parse(streams: Sequence[Stream]) -> Report | None:
    runs = [run for stream in streams for run in _runs(stream)]
    return report_of("jasmine", runs)


RUNNER = Runner(
    "jasmine", _parse, alternative_names=alternative_names, normalize_listed_name=str.strip
)
