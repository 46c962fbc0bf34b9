"""Reads what pytest-sugar and pytest-pretty print in place of pytest's own report.

Both end with a block of totals, which `sessions.py` reads. Both name a test by its file and the
title of its traceback, as in `test_cart.py:7 TestCart.test_adds`.

pytest-sugar also changes the short summary. It lists a test once for each of its three phases that
passed, even if the test itself failed, and calls an error in a fixture FAILED.
"""

import re
from collections import Counter
from collections.abc import Iterator

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, FAILED, Observation
from auditor.evidence.text import Stream
from auditor.runners.pytest.lines import observe, short_summary, title_of
from auditor.runners.pytest.sessions import Session

_PHASES = 3
# "test_cart.py:7 TestCart.test_adds", with "- " before it in sugar's totals.
_LOCATION = regex(r"(?: {9}- )?([^\s:]++):(?:\d++|\?) (\w.*)")
# What pretty may put after a location: " - OSError: no room…", and then the progress.
_PRETTY_PROGRESS = regex(r"\[[ \d]{3}%\]$")
# Under `-v`, sugar draws " test_cart.py::TestCart.test_adds ✓   50% ██", again after each test.
_SUGAR_VERBOSE = regex(r" ([^\s:]++)::(\w.{0,1000}?) ([✓⨯sxXR]++) *+\d{1,3}%")  # noqa: RUF001
_SUGAR_WORDS = {"✓": "PASSED", "s": "SKIPPED", "x": "XFAIL", "X": "XPASS"}
_SUGAR_FAILED = "\N{VECTOR OR CROSS PRODUCT}"


def _test_id(path: str, title: str) -> str:
    """The inverse of `title_of`."""
    name, bracket, parameters = title.partition("[")
    return f"{path}::{name.replace('.', '::')}{bracket}{parameters}"


def sugar_results(stream: Stream, session: Session) -> list[Observation]:
    """The results of a session that pytest-sugar reported."""
    summary = list(short_summary(stream, session))
    failures = [
        observe(_test_id(match[1], match[2]), "FAILED", "", stream.cite(index))
        for index in session.results
        if (match := _LOCATION.fullmatch(stream.lines[index]))
    ]
    in_body = {title_of(item.name) for item in failures}
    in_body.update(title for section, title, _ in session.headings if section == "FAILURES")
    uncollected = {title.removeprefix("ERROR collecting ") for _, title, _ in session.headings}

    def is_an_error(item: Observation) -> bool:
        in_fixture = "error" in session.counts and title_of(item.name) not in in_body
        return item.raw == "FAILED" and (in_fixture or item.name in uncollected)

    others = [
        observe(item.name, "ERROR", "", item.cite)._replace(error=item.error)
        if is_an_error(item)
        else item
        for item in summary
        if item.raw != "PASSED"
    ]
    if not any(item.status is FAILED for item in others):
        others += failures
    settled = {item.name for item in others if item.raw != "SUBXFAIL"}
    phases = Counter(item.name for item in summary if item.raw == "PASSED")
    passes = {item.name: item for item in summary if item.raw == "PASSED"}
    found = {name: item for name, item in passes.items() if phases[name] >= _PHASES}
    for item in _sugar_verbose(stream, session):
        # Where the short summary lists passes, it knows more: a teardown may have failed.
        if item.raw != "PASSED" or not passes:
            found[item.name] = item
    return [item for name, item in found.items() if name not in settled] + others


def _sugar_verbose(stream: Stream, session: Session) -> Iterator[Observation]:
    for index in session.progress:
        # Each drawing starts with a carriage return, which tells it from a test's output.
        for drawing in stream.lines[index].split("\r")[1:]:
            match = _SUGAR_VERBOSE.match(drawing)
            if not match:
                continue
            word = "FAILED" if _SUGAR_FAILED in match[3] else _SUGAR_WORDS.get(match[3][-1])
            if word:
                yield observe(_test_id(match[1], match[2]), word, "", stream.cite(index))


def pretty_failures(
    stream: Stream, session: Session, named: list[Observation]
) -> Iterator[Observation]:
    """The failures that pytest-pretty names as they happen, unless `-v` has named them."""
    if any(item.status in BAD for item in named):
        return
    sections = {title: section for section, title, _ in session.headings if section != "PASSES"}
    failed, errors = session.counts.get("failed"), session.counts.get("error")
    for index in session.progress:
        match = _LOCATION.fullmatch(stream.lines[index])
        if not match:
            continue
        text = _PRETTY_PROGRESS.sub("", match[2]).rstrip()
        ends = [end.start() for end in re.finditer(" - ", text[:1000])] + [len(text)]
        for title in (text[:end] for end in ends):
            name, cite = _test_id(match[1], title), stream.cite(index)
            in_fixture = (f"ERROR at {phase} of {title}" for phase in ("setup", "teardown"))
            whole = "[" not in title or title.endswith("]")
            if sections.get(title) == "FAILURES" or (whole and not (sections or errors)):
                word = "FAILED"
            elif any(map(sections.__contains__, in_fixture)) or (
                whole and not (sections or failed)
            ):
                word = "ERROR"
            else:
                continue
            if failed or errors:
                message = cite._replace(text=text[len(title) + len(" - ") :][: len(cite.text)])
                yield observe(name, word, "", cite)._replace(error=(message,))
            break
