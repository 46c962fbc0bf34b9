"""Reads pytest 3 to 9, with or without xdist, reruns, subtests, sugar and pretty.

    ============= test session starts =============
    test_cart.py::test_adds PASSED           [ 50%]
    test_cart.py::test_rounds FAILED         [100%]
    =========== short test summary info ===========
    FAILED test_cart.py::test_rounds - assert 1 == 2
    ========= 1 failed, 1 passed in 0.05s =========

The short summary decides each kind of outcome that it lists, and the `-v` lines supply the other
kinds. Captured output and sessions that a test started do not count. The totals line ends the
session, and is checked against the named tests.

`sessions.py` sorts the lines into sessions and sections, `lines.py` and `reporters.py` read the
statuses, `results.py` chooses among them, and `failures.py` reads the tracebacks.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from auditor.evidence.report import (
    ERROR,
    FAILED,
    PASSED,
    SKIPPED,
    Breakage,
    Contradiction,
    Observation,
    Report,
    Status,
    failures_among,
)
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, combine, mentions, totals_disagree
from auditor.runners.pytest import failures
from auditor.runners.pytest.lines import count_outcomes, outcome_of
from auditor.runners.pytest.reporters import pretty_failures, sugar_results
from auditor.runners.pytest.results import named_results, with_subtests_applied
from auditor.runners.pytest.sessions import BEFORE_A_SESSION, Session, find_sessions
from auditor.runners.pytest.totals import total_outcomes

# A stream that contains none of these cannot be pytest's output.
_OUTPUT_HINTS = (
    *("test session starts", " passed", " failed", "%]", " error", " skipped", "no tests ran"),
    *(" deselected", " xfailed", " xpassed", "conftest", "INTERNALERROR>", "ERROR: "),
    "Test session starts",
)
_NOT_FOUND = ("ERROR: not found: ", "ERROR: file or directory not found", "ERROR: file not found")


def parse(streams: Sequence[Stream]) -> Report | None:
    """One report for all top-level sessions, or for the error that kept pytest from starting."""
    reports: list[Report] = []
    first: dict[str, Report] = {}  # The first stop of each kind, in their order.
    for stream in streams:
        if not mentions(stream, *_OUTPUT_HINTS):
            continue
        sessions, outside = find_sessions(stream)
        reports += (_report(stream, session) for session in sessions)
        for index in chain(outside, *(one.progress for one in sessions if not one.counts)):
            kind = _kind_of_stop(stream.lines[index])
            if kind and kind not in first:
                first[kind] = _stop(kind, stream.cite(index))
    if not reports:
        return next((stop for kind, stop in first.items() if kind != "not found"), None)
    stops = [first[kind] for kind in ("error", "not found") if kind in first][:1]
    # An empty session is followed by the reason why it found nothing, which is no second run.
    if stops and not all(report.observations or report.breakages for report in reports):
        stops = [replace(stops[0], runs=0)]
    return combine(reports + stops)


def _kind_of_stop(line: str) -> str | None:
    """Whether a line says that pytest crashed, could not start, or did not find a file."""
    if not line.startswith(BEFORE_A_SESSION):
        return None
    if line.startswith("INTERNALERROR>"):
        return "crash"
    if _is_startup_error(line):
        return "error"
    return "not found" if line.startswith(_NOT_FOUND) else None


def _stop(kind: str, cite: Cite) -> Report:
    if kind == "crash":
        return Report("pytest", crash=cite, start=cite)
    return Report("pytest", (), (Breakage("", cite),), summary=cite, start=cite)


def _is_startup_error(line: str) -> bool:
    if line.startswith(("ERROR: usage: ", "usage: ")):
        return "[file_or_dir]" in line
    if line.startswith("ERROR: "):
        signs = ("conftest.py", "requires pytest-", "Missing required plugins", "while parsing the")
        return any(sign in line for sign in signs)
    return line.startswith("ImportError while loading conftest")


def _report(stream: Stream, session: Session) -> Report:
    if session.reporter == "sugar":
        named, started = sugar_results(stream, session), Counter[str]()
    else:
        named, started = named_results(stream, session)
    if session.reporter == "pretty":
        named += pretty_failures(stream, session, named)
    named_counts = count_outcomes(named)
    if max(failures.unnamed(session, named_counts)) > 0:
        named += failures.from_tracebacks(stream, session, named, named_counts)
        restarted = {name for name, lines in started.items() if lines > 1}
        named = failures.with_hidden_failures(stream, session, named, restarted)
        named_counts = count_outcomes(named)
    footer = None if session.footer is None else stream.cite(session.footer)
    contradictions = tuple(_contradictions(stream, session, named, named_counts, set(started)))
    if named_counts["failed"] or named_counts["error"]:
        named = failures.with_errors(stream, session, named)
    tests = [item for item in named if item.status is not ERROR or "::" in item.name]
    return Report(
        runner="pytest",
        observations=tuple(with_subtests_applied(stream, session, tests)),
        breakages=tuple(_breakages(stream, session, named)),
        totals=_totals(session.counts) if footer else None,
        summary=footer,
        crash=None if session.crash is None else stream.cite(session.crash),
        contradictions=contradictions,
        start=stream.cite(session.start),
    )


def _breakages(stream: Stream, session: Session, named: list[Observation]) -> Iterator[Breakage]:
    """The files, folders and classes that pytest failed to collect."""
    # sugar leaves collection errors out of its totals.
    if session.footer is not None and "error" not in session.counts and session.reporter != "sugar":
        return
    scopes = {
        title.removeprefix("ERROR collecting").strip(): (
            stream.cite(index),
            failures.error_in(stream, body),
        )
        for (section, title, index), body in failures.failure_sections(stream, session)
        if section == "ERRORS" and title.startswith("ERROR collecting")
    }
    for item in named:
        if item.status is ERROR:
            if "::" not in item.name:
                scopes.setdefault(item.name, (item.cite, item.error))
            elif session.stopped and not session.counts.get("passed"):
                yield Breakage(item.name, item.cite, item.error)  # It may be a class.
    for scope, (cite, error) in scopes.items():
        yield Breakage("" if scope in (".", "test session") else scope, cite, error)


def _totals(counts: dict[str, int]) -> dict[Status, int]:
    return {
        PASSED: sum(counts.get(word, 0) for word in ("passed", "xfailed", "xpassed")),
        FAILED: counts.get("failed", 0) + counts.get("subtests failed", 0),
        ERROR: counts.get("error", 0),
        SKIPPED: counts.get("skipped", 0),
    }


def _contradictions(
    stream: Stream,
    session: Session,
    named: list[Observation],
    named_counts: Counter[str],
    started: set[str],
) -> Iterator[Contradiction]:
    """Where the totals line of a finished session disagrees with the named tests."""
    if session.footer is None or session.crash is not None:
        return
    footer, counts = stream.cite(session.footer), session.counts
    bad = failures_among(named)
    if session.reporter == "sugar":  # It does not count collection errors.
        bad = [item for item in bad if "::" in item.name]
    failed = {item.name for item in bad if item.status is FAILED}
    for kind in ("passed", "xfailed", "xpassed"):
        if named_counts[kind] <= counts.get(kind, 0):
            continue
        items = [item for item in named if outcome_of(item) == kind]
        if session.reporter == "sugar":  # It does not count an xfail that never ran.
            items = [item for item in items if item.status is PASSED]
        distinct = len({item.name for item in items} - failed)
        if distinct > counts.get(kind, 0):
            detail = (
                f"{distinct} tests are named as {kind}, but pytest counts {counts.get(kind, 0)}"
            )
            yield totals_disagree(detail, footer, items)
            return
    counted = sum(counts.get(word, 0) for word in ("failed", "subtests failed", "error"))
    passes = (item.name for item in named if item.status is PASSED)
    if bad and not counted:
        yield totals_disagree("a test is named as failing, but pytest counts none", footer, bad)
    elif counted and not bad and 0 < len(set(passes)) == session.collected:
        detail = f"every test is named as passing, but pytest counts {counted} that did not"
        yield totals_disagree(detail, footer, named)
    elif len(started) > total_outcomes(counts) and started - {item.name for item in named}:
        detail = f"{len(started)} tests are named, but pytest counts {total_outcomes(counts)}"
        yield totals_disagree(detail, footer, named)


def alternative_names(observation: Observation) -> Iterator[str]:
    """The ways in which the parsers behind the public lists are known to have damaged an id.

    Most cut it at the first space, so `test_add[1 2]` is listed as `test_add[1`.
    """
    name = observation.name
    if "::" not in name or ("[" not in name and " " not in name):
        return
    words = name.split() or [name]
    yield words[0]
    yield " ".join(words)
    if "MouseButton." in name:  # The enum's text depends on the version of Python.
        yield words[0].replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3")
    test, _, rest = words[0].partition("[")
    parameter, closed, _ = rest.rpartition("]")
    if closed:
        yield f"{test}[{parameter}]"
        if parameter.startswith("/") and not parameter.startswith("//") and "*" not in parameter:
            yield f"{test}[/{parameter.rpartition('/')[2]}]"


def could_name_a_test(listed: str) -> bool:
    """Reject progress marks such as `[100%]`, and other entries with no `::` and no letters."""
    return "::" in listed or (not listed.startswith("[") and any(map(str.isalpha, listed)))


def scope_contains(scope: str, listed: str) -> bool:
    """Whether a test id is the scope itself or lies within that folder, file, class or function."""
    return (
        not scope or listed == scope or listed.startswith((f"{scope}::", f"{scope}/", f"{scope}["))
    )


RUNNER = Runner(
    "pytest",
    parse,
    alternative_names=alternative_names,
    could_name_a_test=could_name_a_test,
    scope_contains=scope_contains,
    scope_clue=str,
    output_marker="= test session starts =",
)
