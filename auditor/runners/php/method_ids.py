r"""Reads the PHPUnit output that names a test by its class and method, `Shop\CartTest::testAdds`.

The default output names only the tests that did not pass. `--debug` names them all.
"""

from collections import Counter

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Status
from auditor.evidence.text import Stream
from auditor.runners.console_runs import ConsoleRun

# A data set is `with data set #0 (1)` or `with data set "dear" (9)`. From version 10 it may also
# be `#0`, `#dear` or `@dear`, with or without `with data (9)`.
_ID = regex(r"([\w\\]++::\w++)(.*)")
_OLD_DATA_SET = regex(r' with data set (?:#\d++|".*?"(?= \(|\Z))')
# "There was 1 error:" or "There were 3 failures:"
_SECTION = regex(r"There (?:was|were) \d++ (.+?)s?:$")
_SECTIONS = {
    "error": Status.ERROR,
    "failure": Status.FAILED,
    "skipped test": Status.SKIPPED,
    "incomplete test": Status.SKIPPED,
}
_ENDED = regex(r"Test '([\w\\]++::.*)' ended$")
_EVENTS = {
    "Passed": Status.PASSED,
    "Failed": Status.FAILED,
    "Errored": Status.ERROR,
    "Skipped": Status.SKIPPED,
    "Marked Incomplete": Status.SKIPPED,
}
_EVENT = regex(rf"Test ({'|'.join(_EVENTS)}|Preparation Started) \((.+)\)$")
_HOOK_EVENT = regex(r"(?:Before First|After Last) Test Method (?:Errored|Failed) \(([\w\\]++)")
_FINISHED = "PHPUnit Finished (Shell Exit Code: "


def _name(text: str) -> str:
    """A test's id, with its data set spelled in the same way for every version."""
    found = _ID.match(text)
    if not found:
        return text
    method, rest = found.groups()
    if rest.startswith(("#", "@")):
        label = rest[1:].partition(" with data (")[0]
        return f"{method} with data set " + (f"#{label}" if label.isdecimal() else f'"{label}"')
    data_set = _OLD_DATA_SET.match(rest)
    return method + data_set[0] if data_set else method


def read_defects(run: ConsoleRun, during: Stream, after: Stream, counts: Counter[str]) -> None:
    """Read the numbered lists that follow the tests, and version 9's `--debug` lines."""
    status, number = None, 0
    for index, line in enumerate(after.lines):
        if section := _SECTION.match(line):
            status, number = _SECTIONS.get(section[1]), 1
        elif status and line.startswith(f"{number}) "):
            number += 1
            name = _name(line.partition(" ")[2])
            if "::" in name:
                run.tests.append(Observation(name, status, status.value, after.cite(index)))
    # A test that ended passed, unless it is listed or may be one of the skips that are not.
    unnamed_skips = counts["Skipped"] + counts["Incomplete"] > run.count(Status.SKIPPED)
    listed = {test.name for test in run.tests}
    for index, line in enumerate(() if unnamed_skips or counts["Warnings"] else during.lines):
        if (ended := _ENDED.match(line)) and (name := _name(ended[1])) not in listed:
            run.likely_passes.append(Observation(name, Status.PASSED, "ended", during.cite(index)))


def read_events(run: ConsoleRun, log: Stream) -> None:
    """Read the events that `--debug` prints from version 10, which come with no totals."""
    running = None
    for index, line in enumerate(log.lines):
        if event := _EVENT.match(line):
            if event[1] not in _EVENTS:
                running = event[2]
            elif event[2] == running or event[1] != "Passed":
                test = Observation(_name(event[2]), _EVENTS[event[1]], event[1], log.cite(index))
                run.tests.append(test)
        elif hook := _HOOK_EVENT.match(line):
            run.breakages.append(Breakage(hook[1], log.cite(index)))
        elif line.startswith(_FINISHED):
            run.summary = log.cite(index)
