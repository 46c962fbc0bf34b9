"""Reads the tree of classes and tests that `phpunit --testdox` prints.

Up to version 9 the tree is streamed while the tests run, so their output is mixed into it. Later
versions print it afterwards. Both may then repeat the tests that did not pass.
"""

from collections import Counter

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Status
from auditor.evidence.text import Stream
from auditor.runners.collector import SEPARATOR

# `☢` is a risky test, such as one with no assertion, and `⚠` one that raised a warning or a
# deprecation. Neither has failed. `∅` is an incomplete test.
_MARKS = {
    "✔": Status.PASSED,
    "☢": Status.PASSED,
    "⚠": Status.PASSED,
    "✘": Status.FAILED,
    "↩": Status.SKIPPED,
    "∅": Status.SKIPPED,
}
_RESULT = regex(f" ([{''.join(_MARKS)}]) ")
_DETAIL = ("   │", "   ├", "   ┐", "   ┊", "   ╵", "   ┴")
_END_OF_TREE = ("Summary of ", "There was ", "There were ", "These before-", "These after-")
# The end of "Adds [0.52 ms]", or in colour "Adds  1 ms".
_TIMING = regex(r" (?:\[[\d.]++ ms\]| \d++ ms)\Z")
# The end of "Cart Line (Shop\CartLine)".
_CLASS = regex(r" \(\w++(?:\\\w++)++\)\Z")
_WORDS = regex(r"\w[\w -]*+")
# The start of "RuntimeException: no stock".
_EXCEPTION = regex(r"[A-Z][\w\\]*+:(?: |\Z)")
_BEFORE_A_LABEL = regex(r' with data set [#"]')
# The end of 'Adds with data set #0' or 'Adds with data set "two items"'.
_DATA_SET = regex(r' with data set (?:#(\d++)|"(.*)")\Z')
_PLACEHOLDERS = ("(PHPUnit\\Framework\\ErrorTestCase)", "(PHPUnit\\Framework\\WarningTestCase)")
_MAX_HEADING_LENGTH = 1000


def read_tree(tree: Stream, counts: Counter[str], *, streamed: bool) -> list[Observation]:
    """The tests in a tree. `counts` has the run's totals, by PHPUnit's words for them."""
    tests: list[Observation] = []
    glued: set[int] = set()
    heading = candidate = ""
    for index, line in enumerate(tree.lines):
        if line.startswith(_DETAIL):
            continue
        if not streamed and line.startswith(_END_OF_TREE):
            break
        result = _RESULT.search(line) if streamed else _RESULT.match(line)
        if not result:
            after_blank = index > 0 and not tree.lines[index - 1]
            if _CLASS.search(line) or (
                after_blank and line and (not streamed or not heading or _WORDS.fullmatch(line))
            ):
                candidate = line[:_MAX_HEADING_LENGTH]
            elif not line:
                candidate = ""
            continue
        if result.start() and not heading:
            continue
        heading, candidate = candidate or heading, ""
        if heading.endswith(_PLACEHOLDERS):  # It stands for a data provider that failed.
            continue
        if result.start():
            glued.add(len(tests))
        title = _TIMING.sub("", line[result.end() :]).strip()
        status = _status(result[1], _message(tree, index), counts, streamed)
        tests.append(Observation(heading + SEPARATOR + title, status, result[1], tree.cite(index)))
    if len(tests) > counts["Tests"]:  # So marks in the middle of a line were the tests' output.
        tests = [test for number, test in enumerate(tests) if number not in glued]
    return tests if streamed else _without_hidden_skips(tests, counts)


def _message(tree: Stream, index: int) -> list[str]:
    """The lines of the message under the test at `index`."""
    lines = []
    for at in range(index + 1, len(tree.lines)):
        if not tree.lines[at].startswith(_DETAIL):
            break
        if text := tree.lines[at][4:].strip():
            lines.append(text)
    return lines


def _status(mark: str, message: list[str], counts: Counter[str], streamed: bool) -> Status:
    if mark == "✘" and counts["Errors"]:
        # Errors and failures have the same mark. Only an error starts with its exception's class.
        raised = bool(message and _EXCEPTION.match(message[0]))
        asserted = any(line.startswith("Failed asserting ") for line in message)
        if not counts["Failures"] or (raised and not asserted):
            return Status.ERROR
    if mark == "⚠" and streamed and not any("deprecated" in line for line in message):
        return Status.SKIPPED  # Up to version 9, other warnings stop the test.
    return _MARKS[mark]


def _without_hidden_skips(tests: list[Observation], counts: Counter[str]) -> list[Observation]:
    """Leave out the `⚠` tests if one may have been skipped, since that mark replaces a skip's."""
    named = sum(test.status is Status.SKIPPED for test in tests)
    if counts["Skipped"] + counts["Incomplete"] - named > max(counts["Tests"] - len(tests), 0):
        return [test for test in tests if test.raw != "⚠"]
    return tests


def without_class(heading: str) -> str:
    r"""`Cart Line`, from the heading `Cart Line (Shop\CartLine)`."""
    return _CLASS.sub("", heading)


def as_in_colour(listed: str) -> str:
    """A name as PHPUnit prints it with colours on, which spells data sets in another way."""
    listed = _TIMING.sub("", listed).strip()
    opening = _BEFORE_A_LABEL.search(listed)  # The test's own title may have these words too.
    data_set = _DATA_SET.match(listed, opening.start()) if opening else None
    if not data_set:
        return listed
    label = f"data set {data_set[1]}" if data_set[1] else data_set[2].replace(" ", "·")
    return f"{listed[: data_set.start()]} with {label}"
