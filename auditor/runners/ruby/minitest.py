"""Reads minitest, and the default, spec and progress reporters of minitest-reporters.

    # Running:

    CartTest#test_adds = 0.00 s = .
    CartTest#test_rounds = 0.00 s = F

    Finished in 0.007201s, 277.7456 runs/s, 277.7456 assertions/s.

    2 runs, 2 assertions, 1 failures, 0 errors, 0 skips

With `-v` a test's name is printed before it runs and its mark afterwards, so its own output comes
between the two. The reports that follow the tests name any failure that has no mark.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import plain_name
from auditor.runners.console_runs import ConsoleRun, last_match, report_of, split_at

_BANNERS = ("# Running:", "# Running tests", "Started with run options ")
_BANNER = regex(r"# Running(?: tests)?:$|(?:# Running tests|Started) with run options ")
_FINISHED = regex(r"(?:Finished(?: tests)?|Fabulous run) in [\d.]++s(?:$|, )")
_TOTALS = regex(
    r"(\d{1,9}) (?:runs|tests), \d++ assertions, (\d{1,9}) failures, (\d{1,9}) errors, "
    r"(\d{1,9}) skips"
)
_STATUSES = {
    **dict.fromkeys((".", "PASS"), Status.PASSED),
    **dict.fromkeys(("F", "FAIL", "Failure"), Status.FAILED),
    **dict.fromkeys(("E", "ERROR", "Error"), Status.ERROR),
    **dict.fromkeys(("S", "SKIP", "Skipped"), Status.SKIPPED),
}
# How a test's line ends: "0.00 s = .", or with minitest-reporters "0.00 = .".
_MARK = regex(r"(?<!\d)\d++\.\d\d (?:s )?= ([.FES])$")
# The spec reporter's "  test_adds     PASS (0.00s)", from its status on.
_SPEC_RESULT = regex(r" (PASS|FAIL|ERROR|SKIP) \([\d.]++s\)$")
# The progress reporter's " FAIL CartTest#test_rounds (0.11s)", which may follow its bar.
_PROGRESS_RESULT = regex(r"(FAIL|ERROR|SKIP) (\S.{0,1000}#test_.*) \([\d.]++s\)$")
# "  1) Failure:", over "CartTest#test_rounds [cart_test.rb:5]:"
_REPORT = regex(r" *+(?:\d++\) )?(Failure|Error|Skipped):$")
_PLACE = regex(r"(?: \[[^\[\]]*+\]:?|:)\Z")
IN_FIXTURE = regex(r":in [`'](?:[\w:]++#)?(?:setup|teardown)'")
"""A frame of a backtrace in `setup` or `teardown`. test-unit's frames look the same."""
_CLASS_NAME = regex(r"[A-Z][\w:]*+")
_MOST_FRAMES = 50
_MAX_HEADING_LENGTH = 1000


def _names_on(line: str, separator: str) -> list[str]:
    """The tests that start on a line. Those that run in parallel can share one."""
    if "#test_" not in line or ":in " in line.partition("#test_")[0]:  # That is a backtrace.
        return []
    if line.endswith(" ="):  # The log lost the blanks at the ends of its lines.
        line += " "
    mark = _MARK.search(line)
    before = line[: mark.start()] if mark else line
    names = [part.strip() for part in before.split(" = ") if "#test_" in part]
    if len(names) > 1:
        return names
    if mark and before.endswith(separator):
        return [before.removesuffix(separator).strip()]
    # The test printed something. A name that shoulda made has spaces, and ends with ". ".
    method = before.find("#test_")
    end = before.find(f". {separator}", method) + 1 or before.find(separator, method)
    return [before[:end].strip()] if end > 0 and method > 0 else []


def _read_verbose(run: ConsoleRun, log: Stream, separator: str) -> list[Observation]:
    """Add the tests that have a mark, and return all the tests that started."""
    started: list[Observation] = []
    running = interleaved = False
    for index, line in enumerate(log.lines):
        for name in _names_on(line, separator):
            interleaved |= running
            started.append(Observation(name, Status.PASSED, ".", log.cite(index)))
            running = True
        if running and (mark := _MARK.search(line)):
            run.tests.append(started[-1]._replace(status=_STATUSES[mark[1]], raw=mark[1]))
            running = False
    if interleaved and separator == " = ":  # So a mark may belong to any test that had started.
        run.tests, run.likely_passes = [], started
    return started


def _read_reporter(run: ConsoleRun, log: Stream) -> None:
    """Read the spec or the progress reporter, which name a test once it is over."""
    suite, after_pass = "", True
    for index, line in enumerate(log.lines):
        if result := _SPEC_RESULT.search(line):
            # The reporter shortens shoulda's `test_: ` to `test:`.
            title = line[: result.start()].partition("  ")[2].strip()
            title = re.sub(r"\Atest: ?", "test_: ", title)
            name, word, after_pass = f"{suite}#{title}", result[1], result[1] == "PASS"
        elif "#test_" in line and (result := _PROGRESS_RESULT.search(line[:2000])):
            name, word = result[2], result[1]
        else:
            # A blank line precedes each suite's name, but also follows each failure.
            after_blank = index and line[:1].strip() and not log.lines[index - 1]
            if after_blank and (after_pass or _CLASS_NAME.fullmatch(line)):
                suite = line[:_MAX_HEADING_LENGTH]
            continue
        run.tests.append(Observation(name, _STATUSES[word], word, log.cite(index)))


def _reported(log: Stream) -> Iterator[Observation]:
    """The tests that have a report of a failure, an error or a skip."""
    for index, line in enumerate(log.lines[:-1]):
        if (report := _REPORT.match(line)) and "#test_" in log.lines[index + 1]:
            name = _PLACE.sub("", log.lines[index + 1]).strip()
            frames = takewhile(bool, log.lines[index + 2 : index + _MOST_FRAMES])
            in_fixture = report[1] == "Error" and any(map(IN_FIXTURE.search, frames))
            cite = log.cite(index + 1)
            yield Observation(name, _STATUSES[report[1]], report[1], cite, in_fixture)


def _add_reported(run: ConsoleRun, log: Stream) -> None:
    marked = {(test.name, test.status): number for number, test in enumerate(run.tests)}
    reported = set()
    for test in _reported(log):
        reported.add(test.name)
        if (number := marked.get((test.name, test.status))) is not None:
            run.tests[number] = run.tests[number]._replace(in_fixture=test.in_fixture)
        # Old releases of minitest-reporters print this in place of the test's class.
        elif not (marked and test.name.startswith("Minitest::Result#")):
            run.tests.append(test)
    run.likely_passes = [test for test in run.likely_passes if test.name not in reported]


def _read_run(log: Stream, start: Cite) -> ConsoleRun:
    run = ConsoleRun(start)
    totals = last_match(log, _TOTALS)
    finished = totals and last_match(log, _FINISHED, stop=totals[0])
    during = log.part(0, finished[0] if finished else None)
    started = []
    if log.lines[0].startswith("Started"):
        _read_reporter(run, during)
    else:
        started = _read_verbose(run, during, " " if " with run " in log.lines[0] else " = ")
    last_is_marked = not started or bool(run.tests and run.tests[-1].cite == started[-1].cite)
    if totals and finished:
        _add_reported(run, log.part(0, totals[0]))
        runs, failed, errors, skipped = map(int, totals[1].groups())
        passed = runs - failed - errors - skipped
        run.finish(
            log.cite(totals[0]), passed=passed, failed=failed, errors=errors, skipped=skipped
        )
        if len(started) > runs and not last_is_marked:  # An interrupt still ends with totals.
            run.crash = started[-1].cite
    return run


def _runs(stream: Stream) -> Iterator[ConsoleRun]:
    logs = list(split_at(stream, _BANNER))
    start = None
    for log in logs:
        start = start or log.cite(0)
        # With minitest-reporters, minitest may print its own banner too, and nothing under it.
        if log is logs[-1] or any(log.lines[1:]):
            yield _read_run(log, start)
            start = None


def _parse(streams: Sequence[Stream]) -> Report | None:
    return report_of(
        "minitest",
        (run for stream in streams if mentions(stream, *_BANNERS) for run in _runs(stream)),
    )


def _without_full_stop(name: str) -> str:
    """shoulda ends each name with `. `, of which task lists keep both, one or neither."""
    return name.strip().removesuffix(".")


def _alternative_names(observation: Observation) -> Iterable[str]:
    name = _without_full_stop(plain_name(observation))
    return (name, name[name.find("#test_") + 1 :])


RUNNER = Runner(
    "minitest",
    _parse,
    alternative_names=_alternative_names,
    normalize_listed_name=_without_full_stop,
)
