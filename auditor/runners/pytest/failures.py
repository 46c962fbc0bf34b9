"""Ties pytest's tracebacks to its tests, and finds the passes that an unnamed failure may undo."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import zip_longest

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, ERROR, FAILED, PASSED, Observation, failures_among
from auditor.evidence.text import Cite, Stream
from auditor.runners.pytest.lines import count_outcomes, observe, title_of
from auditor.runners.pytest.sessions import SectionHeading, Session, progress_letters
from auditor.runners.pytest.totals import total_outcomes
from auditor.runners.tracebacks import exceptions

# Where a subtest's description may start in the title `TestCart.test_adds [empty] (size=1)`.
_DESCRIPTION = regex(r" [\[(]")
_MOST_DESCRIPTIONS = 20
_FIXTURE_ERROR = regex(r"ERROR at (?:setup|teardown) of ")
# What ends a traceback, other than the next one: a banner, or the test's captured output.
_END_OF_TRACEBACK = regex(r"={3,}+ |-++ [Cc]aptured |\r")
# What xdist prints in place of a traceback. The heading above it names only the file.
_WORKER_CRASHED = regex(r"[Ww]orker '\w+' crashed while running (['\"])(.+)\1")
# What pytest-forked prints when a child dies, and what pytest prints for a subtest's parent.
_NO_TRACEBACK = regex(r"\S*: running the test [A-Z]|contains \d+ failed subtest")
_WORKER_DOWN = regex(r"\[gw\d+\] node down: ")
# Under `--tb=line`: `/shop/test_cart.py:7: OSError: ...`.
_ONE_LINE_TRACEBACK = regex(r"(?:/|\w:\\|<)[^:]*+:-?\d+: ")


def _tests_by_title(named: Sequence[Observation]) -> dict[str, list[str]]:
    tests: dict[str, list[str]] = {}
    for name in dict.fromkeys(item.name for item in named):
        tests.setdefault(title_of(name), []).append(name)
    return tests


def _without_description(title: str, titles: Container[str]) -> str:
    """The title of the test that a subtest's title begins with. Other titles are unchanged."""
    if title in titles:
        return title
    starts = [match.start() for match in _DESCRIPTION.finditer(title)][:_MOST_DESCRIPTIONS]
    return next((title[:start] for start in starts if title[:start] in titles), title)


def from_tracebacks(
    stream: Stream, session: Session, named: Sequence[Observation], counts: Counter[str]
) -> list[Observation]:
    """Failures that only a traceback's heading names, as under `-rp`, for tests named elsewhere.

    `counts` has the outcomes of `named`.
    """
    failures, errors = unnamed(session, counts)
    tests = _tests_by_title(named)
    # A heading has no path, so it could be about a test of the same name in another file. It
    # undoes a plain pass only if more passes are named than pytest counted.
    too_many_passes = counts["passed"] > session.counts.get("passed", 0)
    known = {(item.name, item.status) for item in named}
    found = []
    for section, heading, index in session.headings:
        title = _without_description(heading.removeprefix("ERROR at teardown of "), tests)
        if section == "ERRORS" and errors > 0:
            word, status = "ERROR", ERROR
        elif section == "FAILURES" and failures > 0 and (title != heading or too_many_passes):
            word, status = "FAILED" if title == heading else "SUBFAILED", FAILED
        else:
            continue
        candidates = tests.get(title, [])
        if len(candidates) == 1 and (candidates[0], status) not in known:
            found.append(observe(candidates[0], word, "", stream.cite(index)))
    return found


def unnamed(session: Session, counts: Counter[str]) -> tuple[int, int]:
    """How many more failures, and how many more errors, the totals count than are named."""
    counted = session.counts
    failures = counted.get("failed", 0) + counted.get("subtests failed", 0)
    return failures - counts["failed"], counted.get("error", 0) - counts["error"]


def with_hidden_failures(
    stream: Stream, session: Session, named: list[Observation], restarted: Container[str]
) -> list[Observation]:
    """Mark the passes that a failure which is counted, but not named, may belong to.

    pytest prints PASSED for a test whose teardown then fails, and for a unittest method with a
    failed subtest. `restarted` has the tests whose `-v` line was broken off, as a subtest does.
    """
    failures, errors = unnamed(session, count_outcomes(named))
    if session.footer is None or (failures <= 0 and errors <= 0):
        return named
    collected = None if session.stopped else session.collected
    if collected is not None and total_outcomes(session.counts) <= collected:
        return named  # Each test has one outcome, so what failed is not among the passes.
    names = {item.name for item in named}
    suspects: set[str] = set()
    if failures > 0:
        suspects = _may_have_failed_subtests(stream, session, names, restarted)
        if len(suspects) == 1 and len(names) == collected and not session.headings:
            # Every test is accounted for, so the failure can only be a subtest of this one.
            return [*named, observe(min(suspects), "SUBFAILED", "", stream.cite(session.footer))]
    if errors > 0:
        suspects |= _may_have_failed_teardowns(session, names, errors)
    doubt = stream.cite(session.footer)
    return [
        item._replace(doubt=doubt) if item.status is PASSED and item.name in suspects else item
        for item in named
    ]


def _may_have_failed_subtests(
    stream: Stream, session: Session, names: set[str], restarted: Container[str]
) -> set[str]:
    if titles := [title for section, title, _ in session.headings if section == "FAILURES"]:
        known = set(map(title_of, names))
        parents = {_without_description(title, known) for title in titles if title not in known}
        return {name for name in names if title_of(name) in parents}
    if suspects := {name for name in names if name in restarted}:
        return suspects
    progress = map(stream.lines.__getitem__, session.progress)
    if any(line.startswith("plugins: ") and "subtests-0." in line for line in progress):
        return names
    # pytest 9 fails any other test that has a failed subtest.
    methods = {name for name in names if name.partition("[")[0].count("::") > 1}
    progress = map(stream.lines.__getitem__, session.progress)
    counted = sum(session.counts.get(kind, 0) for kind in ("passed", "failed", "subtests failed"))
    plain_run = counted == sum(
        letters.count(".") + letters.count("F") for letters in map(progress_letters, progress)
    )
    return set() if plain_run else methods


def _may_have_failed_teardowns(session: Session, names: set[str], errors: int) -> set[str]:
    titles = [title for section, title, _ in session.headings if section == "ERRORS"]
    if len(titles) < errors:
        return names
    failed = set(titles)
    return {name for name in names if f"ERROR at teardown of {title_of(name)}" in failed}


def with_errors(stream: Stream, session: Session, named: list[Observation]) -> list[Observation]:
    """Give each failure its own error, from its traceback or else from the short summary."""
    bad = failures_among(named)
    groups: dict[tuple[bool, str], list[Observation]] = {}
    for item in bad:
        groups.setdefault((item.status is ERROR, title_of(item.name)), []).append(item)
    titles = {title for _, title in groups}
    tracebacks: dict[tuple[bool, str], list[tuple[Cite, ...]]] = {}
    for (section, heading, _), body in failure_sections(stream, session):
        error = error_in(stream, body)
        crash = _WORKER_CRASHED.match(stream.lines[error[0].line - stream.first]) if error else None
        title = title_of(crash[2]) if crash else _FIXTURE_ERROR.sub("", heading, 1)
        key = section == "ERRORS", _without_description(title, titles)
        tracebacks.setdefault(key, []).append(error)
    headed = any(not is_error for is_error, _ in tracebacks)
    errors = {} if headed else _errors_without_headings(stream, session, bad)
    for key, items in groups.items():
        # Tests that share a title are listed in the same order as their tracebacks.
        if len(tracebacks.get(key, ())) == len(items):
            errors.update(zip(items, tracebacks[key], strict=True))
    return [
        item._replace(error=errors[item]) if item.status in BAD and item in errors else item
        for item in named
    ]


def failure_sections(stream: Stream, session: Session) -> Iterator[tuple[SectionHeading, range]]:
    """The heading of each failure or error, and the lines up to the next heading."""
    end = session.footer or len(stream.lines)
    for heading, following in zip_longest(session.headings, session.headings[1:]):
        if heading.section in ("FAILURES", "ERRORS"):
            yield heading, range(heading.line + 1, following.line if following else end)


def error_in(stream: Stream, body: range) -> tuple[Cite, ...]:
    """The error of the traceback that these lines begin with."""
    end = body.stop
    for index, line in enumerate(stream.lines[body.start : body.stop], body.start):
        if line and line[0] != " " and _END_OF_TRACEBACK.match(line):
            end = index
            break
    message = _message(stream, body.start, min(body.start + 2, end))
    return message or exceptions(stream, body.start, end)


def _message(stream: Stream, start: int, stop: int) -> tuple[Cite, ...]:
    """The single line that pytest or a plug-in prints where there is no traceback."""
    for index in range(start, stop):
        line = stream.lines[index]
        if _WORKER_CRASHED.match(line) or _NO_TRACEBACK.match(line):
            return (stream.cite(index),)
    return ()


def _errors_without_headings(
    stream: Stream, session: Session, bad: list[Observation]
) -> dict[Observation, tuple[Cite, ...]]:
    """Under `--tb=line` and `--tb=no`, errors can be tied to tests only by their order."""
    lines = stream.lines
    failed = [item for item in bad if item.status is FAILED]
    if len(failed) != session.counts.get("failed"):
        return {}
    details = range(session.progress[-1] if session.progress else 0, session.footer or 0)
    banner = next((index for index in details if "= FAILURES =" in lines[index]), details.start)
    details = range(banner, details.stop)
    # pytest 9 prints pytest-forked's message whole, and then again cut short.
    one_line = [
        index
        for index in details
        if _ONE_LINE_TRACEBACK.match(lines[index])
        and not (lines[index - 1] != lines[index] and lines[index - 1].startswith(lines[index]))
    ]
    downs = [index for index in session.progress if _WORKER_DOWN.search(lines[index])]
    # A report that came from another process may have lost its path.
    marked = [index for index in details if lines[index].startswith("E   ")]
    for indexes in (one_line, marked, downs):
        if len(indexes) == len(failed):
            return {item: (stream.cite(at),) for item, at in zip(failed, indexes, strict=True)}
    # Under `-v`, xdist reports the test that a worker held just after the worker's death.
    by_line = {item.cite.line - stream.first: item for item in failed}
    by_name = {item.name: item for item in failed}
    held = (
        (by_line.get(at + 1) or by_name.get(lines[at + 1].partition(" FAILED ")[2].strip()), at)
        for at in downs
    )
    return {item: (stream.cite(at),) for item, at in held if item}
