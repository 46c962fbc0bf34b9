"""Reads JUnit XML, as a file of its own or printed into a log.

    <testsuite name="shop" tests="2" failures="1">
      <testcase classname="shop.CartTest" name="adds"/>
      <testcase classname="shop.CartTest" name="rounds"><failure/></testcase>
    </testsuite>

Each `testcase` directly inside a suite counts. It passed unless a child element, or its `status` or
`result` attribute, says otherwise. The root must start a line or follow another report.

Parsing starts at the root element. A document type is therefore never read, no entity can be
declared, and a reference to one is an error.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, Collector
from auditor.runners.documents import JoinedLines, error_of
from auditor.runners.javascript.common import is_script
from auditor.runners.jvm import gradle, junit_names, maven

# The position just before "<testsuite " or "<testsuites>", after any "<?xml ...?>".
_ROOT = r"(?:<\?xml [^<>]*+>\s*+)?(?=<testsuites?[\s>/])"
_ROOT_HERE = regex(r"\s*+" + _ROOT)
_ROOT_ON_A_LINE = regex("^" + _ROOT, re.MULTILINE)
# Characters such as ESC, which XML forbids but writers copy from a test's output. A bare CR is
# included because the parser would count it as a new line.
_NOT_XML = regex("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# The value in tests="12".
_NUMBER = regex(r"[0-9]{1,9}")
_WORST_FIRST = (Status.FAILED, Status.ERROR, Status.SKIPPED, Status.PASSED)
_ELEMENTS = {"failure": Status.FAILED, "error": Status.ERROR, "skipped": Status.SKIPPED}
_ATTRIBUTES = {
    **dict.fromkeys(("fail", "failed", "failure"), Status.FAILED),
    **dict.fromkeys(("notrun", "disabled", "skipped", "ignored", "suppressed"), Status.SKIPPED),
    "error": Status.ERROR,
}
# The test names under which a failure of the whole class is reported.
_WHOLE_CLASS = ("", "initializationError", "classMethod")
# Node's types of failure for a test whose hook failed, or that its suite never started.
_NOT_SET_UP = ("hookFailed", "cancelledByParent")


class _RootClosed(Exception):
    """Raised at the root's closing tag, so that the rest of the log is not parsed as XML."""


@dataclass(slots=True)
class _Element:
    """An XML element, with what has been learned from its children so far."""

    tag: str
    attributes: dict[str, str]
    cite: Cite
    children: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each tag among its children, the attributes of the first such child."""
    named: Counter[Status] = field(default_factory=Counter)
    has_suites: bool = False

    def number(self, key: str) -> int:
        """An attribute as a count, or 0 if it is missing or not a number."""
        value = self.attributes.get(key, "")
        return int(value) if _NUMBER.fullmatch(value) else 0


def _outcome(case: _Element) -> tuple[Status, str]:
    """The worst status that a test case's children and attributes give, and the word for it."""
    raw_words = {status: tag for tag, status in _ELEMENTS.items() if tag in case.children}
    for key in ("status", "result"):
        if (word := case.attributes.get(key, "").lower()) in _ATTRIBUTES:
            raw_words.setdefault(_ATTRIBUTES[word], word)
    raw_words[Status.PASSED] = "passed"
    status = min(raw_words, key=_WORST_FIRST.index)
    skip = case.children.get("skipped", {})
    if status is Status.SKIPPED and skip.get("type") == "pytest.xfail":
        return (status if "[NOTRUN]" in skip.get("message", "") else Status.PASSED), "xfail"
    return status, raw_words[status]


def _record_case(collector: Collector, case: _Element) -> Status:
    class_name, name = case.attributes.get("classname", ""), case.attributes.get("name", "")
    status, raw = _outcome(case)
    message = case.children.get("error", {}).get("message", "")
    failure = case.children.get("failure", {})
    went_wrong = status in BAD
    if (class_name, name) in (
        ("", ""),
        ("pytest", "internal"),
    ):  # pytest was interrupted, or broke.
        collector.mark_crashed(case.cite)
    elif message == "collection failure":
        collector.add_breakage(".".join(filter(None, (class_name, name))), case.cite)
    elif failure.get("message") == "test failed" and is_script(name):  # Node could not run it.
        collector.add_breakage(name, case.cite)
    elif went_wrong and (name in _WHOLE_CLASS or (name == class_name and " " not in name)):
        collector.add_breakage(class_name, case.cite)
        collector.add(Observation(class_name, Status.ERROR, raw, case.cite, in_fixture=True))
    else:
        in_fixture = status is Status.ERROR and message.startswith("failed on ")
        if failure.get("type") in _NOT_SET_UP:
            status, in_fixture = Status.ERROR, True
        name = SEPARATOR.join(filter(None, (class_name, name)))
        problem = case.children.get(raw, {})
        said = ": ".join(problem[key] for key in ("type", "message") if key in problem)
        test = Observation(name, status, raw, case.cite, in_fixture, (), error_of(case.cite, said))
        retried = not case.children.keys().isdisjoint(("flakyFailure", "flakyError"))
        if retried:
            collector.add(test._replace(status=Status.FAILED, raw="flakyFailure"))
        collector.add(test, same_test=retried)
    return status


def _record_suite(collector: Collector, suite: _Element) -> None:
    if "error" in suite.children or "failure" in suite.children:
        collector.add_breakage(suite.attributes.get("name", ""), suite.cite)
        suite.named[Status.ERROR] += 1
    if suite.has_suites or suite.attributes.keys().isdisjoint(("failures", "errors")):
        return
    failed, errors, skipped = (suite.number(key) for key in ("failures", "errors", "skipped"))
    # Writers disagree on what `tests` counts, so only failures are checked against the names.
    passed = max(suite.number("tests") - failed - errors - skipped, 0)
    collector.add_totals(dict(zip(_WORST_FIRST, (failed, errors, skipped, passed), strict=True)))
    collector.compare_failures(failed + errors, suite.named, suite.cite)


class _XmlReportParser:
    """Parses one XML document that starts at an offset in a log."""

    def __init__(self, collector: Collector, text: JoinedLines, start: int) -> None:
        from xml.parsers import expat

        self._found, self._text, self._start = collector, text, start
        self._open: list[_Element] = []
        self._end = start
        self._line, self._line_start = 1, start
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._enter
        self._parser.EndElementHandler = self._leave

    def read(self) -> int | None:
        """Record the tests. Returns the offset after the document, or `None` if it is malformed."""
        from xml.parsers import expat

        string, offset, size = self._text.string, self._start, 1024
        try:
            # Start with a small piece and double it, since a log may have many small documents.
            while offset < len(string):
                self._parser.Parse(_NOT_XML.sub(" ", string[offset : offset + size]), False)
                offset, size = offset + size, size * 2
            self._parser.Parse("", True)
        except _RootClosed:
            closing_tag = string.startswith("</", self._end)
            return string.index(">", self._end) + 1 if closing_tag else self._end
        except expat.ExpatError:
            self._found.mark_crashed(self._text.cite(self._offset()))
        return None

    def _offset(self) -> int:
        """The parser's position in the log. It never goes back to an earlier line."""
        while self._line < self._parser.CurrentLineNumber:
            self._line_start = self._text.string.index("\n", self._line_start) + 1
            self._line += 1
        return self._line_start + self._parser.CurrentColumnNumber

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        if self._open:
            self._open[-1].children.setdefault(tag, attributes)
        self._open.append(_Element(tag, attributes, self._text.cite(self._offset())))

    def _leave(self, tag: str) -> None:
        element = self._open.pop()
        parent = self._open[-1] if self._open else None
        if tag == "testcase" and parent and parent.tag in ("testsuite", "testsuites"):
            parent.named[_record_case(self._found, element)] += 1
        elif tag == "testsuite":
            _record_suite(self._found, element)
            if parent:
                parent.has_suites = True
        if parent is None:
            self._found.summary = element.cite
            self._end = max(self._offset(), self._start + 1)
            raise _RootClosed


def _read_stream(collector: Collector, stream: Stream) -> None:
    text, offset = JoinedLines(stream), 0
    while root := _ROOT_HERE.match(text.string, offset) or _ROOT_ON_A_LINE.search(
        text.string, offset
    ):
        collector.start_run()
        end = _XmlReportParser(collector, text, root.end()).read()
        if end is None:
            collector.unfinished = True
            return
        offset = end


def _may_be_stale(streams: Sequence[Stream]) -> bool:
    """After a build that did not compile or died, the XML may be left from an earlier one."""
    builds = filter(None, (tool.RUNNER.parse(streams) for tool in (gradle, maven)))
    return any(
        build.crash or not build.summary or any(not broken.scope for broken in build.breakages)
        for build in builds
    )


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "<testsuite") or _may_be_stale(streams):
        return None
    collector = Collector("junit")
    for stream in streams:
        _read_stream(collector, stream)
    return collector.report()


RUNNER = Runner(
    "junit",
    _parse,
    alternative_names=junit_names.any_names,
    could_name_a_test=junit_names.could_name_a_test,
    scope_contains=junit_names.scope_contains,
    scope_clue=junit_names.simple_name,
)
