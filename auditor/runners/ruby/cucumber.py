"""Reads Cucumber for Ruby: its `pretty` format, and `progress` with or without Jekyll's headings.

    features/cart.feature:5  Scenario: Adds .. (0.001s)
    features/cart.feature:8  Scenario: Rounds .F- (0.001s)

    Failing Scenarios:
    cucumber features/cart.feature:8 # Scenario: Rounds

    2 scenarios (1 failed, 1 passed)
    5 steps (1 failed, 1 skipped, 3 passed)
    0m0.048s

A test is a scenario. `pretty` gives a status only as a colour, so there a scenario passes if no
closing list names it and the totals then add up exactly.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.console_runs import ConsoleRun, report_of

_PLACE = r"(\S+?\.feature:\d++)(?::\d++)?"
# Jekyll's "features/cart.feature:5  Scenario: Adds .. (0.001s)", and how it ends.
_HEADING = regex(rf"{_PLACE}  Scenario: (.*)")
_MARKS = regex(r" ([.FUPA-]++) ++\([\d.e-]++s\)$")
# "  Scenario: Adds  # features/cart.feature:5", and a step under it that Ruby defines.
_PRETTY = regex(r"  (Scenario(?: Outline| Template)?|Example): ")
_PRETTY_PLACE = regex(rf"{_PLACE}$")
_RUBY_STEP = regex(r"    .* # \S++(?<=\d)$")
_LISTS = {
    "Failing Scenarios:": Status.FAILED,
    "Flaky Scenarios:": Status.FAILED,
    "Undefined Scenarios:": Status.SKIPPED,
    "Pending Scenarios:": Status.SKIPPED,
}
# "cucumber -p ci features/cart.feature:8 # Scenario: Rounds"
_RERUN = regex(rf"cucumber (?:-p \S++ )*+{_PLACE} # [^:]++: (.*)")
_TOTALS = regex(r"(\d{1,9}) scenarios?(?: \((.*)\))?$")
_COUNT = regex(r"\b(\d{1,9}) (\w++)")
_DURATION = regex(r"\d++m[\d.]++s$")
# "off by one (RuntimeError)". Cucumber's own classes mark a step that is pending or undefined.
_EXCEPTION = regex(r" \((?!Cucumber::)[A-Z][\w:]++\)$")


def _scenario(place: str, title: str, status: Status, raw: str, cite: Cite) -> Observation:
    """A scenario, with its place as its first alias and its title as its second."""
    aliases = (place, title.strip(), f"Scenario: {title.strip()}")
    return Observation(f"{place}  Scenario: {title.strip()}", status, raw, cite, False, aliases)


def _read_heading(run: ConsoleRun, place: str, rest: str, cite: Cite) -> None:
    if marks := _MARKS.search(rest):
        status = Status.SKIPPED if marks[1].strip(".") else Status.PASSED
        status = Status.FAILED if "F" in marks[1] else status
        run.tests.append(_scenario(place, rest[: marks.start()], status, marks[1], cite))
    else:  # A step printed something among the marks.
        title = rest.partition(" .")[0]
        run.likely_passes.append(_scenario(place, title, Status.PASSED, "passed", cite))


def _read_scenarios(log: Stream) -> ConsoleRun:
    run = ConsoleRun(log.cite(len(log.lines) - 1))
    outline, rows = None, None
    for index, line in enumerate(log.lines):
        text, _, comment = line.rpartition(" # ")
        if heading := _HEADING.match(line):
            _read_heading(run, heading[1], heading[2], log.cite(index))
        elif (pretty := _PRETTY.search(text)) and (place := _PRETTY_PLACE.match(comment)):
            test = _scenario(
                place[1], text[pretty.end() :], Status.PASSED, "passed", log.cite(index)
            )
            outline, rows = (test if " " in pretty[1] else None), None
            run.likely_passes += [] if outline else [test]
        elif outline and line.lstrip().startswith(("Examples:", "Scenarios:")):
            rows = 0
        elif outline and rows is not None and line.lstrip().startswith("| "):
            # Each row under the table's header is a scenario.
            run.likely_passes += [outline] if rows else []
            rows += 1
    cites = [test.cite for test in (*run.tests[:1], *run.likely_passes[:1])]
    run.start = min([run.start, *cites])
    return run


def _read_lists(run: ConsoleRun, log: Stream) -> None:
    """Add the scenarios that the closing lists name, and take them out of the likely passes."""
    marked = {test.aliases[0] for test in run.tests if test.status is not Status.PASSED}
    places = {test.aliases[0] for test in run.likely_passes}
    outlines = {test.aliases[1]: test for test in run.likely_passes}
    not_passed: Counter[str] = Counter()
    status = None
    for index, line in enumerate(log.lines):
        rerun = _RERUN.match(line) if status else None
        if not (status and rerun):
            status = _LISTS.get(line)
        elif rerun[1] not in marked:
            title = rerun[2].partition(", Examples (#")[0]
            test = _scenario(rerun[1], title, status, status.value, log.cite(index))
            # An outline's row is listed by the row's own line, which `pretty` does not print.
            if rerun[1] not in places and (outline := outlines.get(test.aliases[1])):
                test = test._replace(name=outline.name, aliases=(*outline.aliases, rerun[1]))
            not_passed[test.aliases[0]] += 1
            run.tests.append(test)
    likely, run.likely_passes = run.likely_passes, []
    for test in likely:
        not_passed[test.aliases[0]] -= 1
        if not_passed[test.aliases[0]] < 0:
            run.likely_passes.append(test)


def _add_errors(run: ConsoleRun, log: Stream) -> None:
    """Exceptions come in the order of the failures, so they pair up if there is one for each."""
    failed = [at for at, test in enumerate(run.tests) if test.status is Status.FAILED]
    raised = [log.cite(index) for index, line in enumerate(log.lines) if _EXCEPTION.search(line)]
    if len(failed) == len(raised):
        for at, cite in zip(failed, raised, strict=True):
            run.tests[at] = run.tests[at]._replace(error=(cite,))


def _runs(stream: Stream) -> Iterator[ConsoleRun]:
    start = 0
    for index, line in enumerate(stream.lines[:-2]):
        if (totals := _TOTALS.match(line)) and _DURATION.match(stream.lines[index + 2]):
            log = stream.part(start, index + 1)
            run = _read_scenarios(log)
            _read_lists(run, log)
            _add_errors(run, log)
            counts = Counter({word: int(count) for count, word in _COUNT.findall(totals[2] or "")})
            passed, failed = counts["passed"] + counts["flaky"], counts["failed"]
            skipped = max(int(totals[1]) - passed - failed, 0)
            run.finish(stream.cite(index), passed=passed, failed=failed, skipped=skipped)
            yield run
            start = index + 1
    # Other tools print Gherkin too, so a run with no totals needs a sign that it is Ruby's.
    rest = stream.part(start)
    if any(
        _HEADING.match(line) or (".rb:" in line and _RUBY_STEP.match(line)) for line in rest.lines
    ):
        run = _read_scenarios(rest)
        if run.tests or run.likely_passes:
            yield run


def _parse(streams: Sequence[Stream]) -> Report | None:
    return report_of(
        "cucumber",
        (
            run
            for stream in streams
            if mentions(stream, " scenario", ".feature:")
            for run in _runs(stream)
        ),
    )


RUNNER = Runner("cucumber", _parse)
