"""Settles a session's named results, where pytest gives several accounts of them."""

from collections import Counter

from auditor.evidence.report import BAD, FAILED, PASSED, Observation
from auditor.evidence.text import Stream
from auditor.runners.pytest.lines import (
    COUNTED_AS,
    count_outcomes,
    outcome_of,
    short_summary,
    verbose_results,
)
from auditor.runners.pytest.sessions import Session


def named_results(stream: Stream, session: Session) -> tuple[list[Observation], Counter[str]]:
    """The session's named results, and the tests that `-v` started if passes were read from it.

    The short summary decides each kind of outcome that it lists. `-v` supplies the others.
    """
    from_summary = _without_quoted_passes(stream, session, list(short_summary(stream, session)))
    named_counts = count_outcomes(from_summary)
    missing = {kind for kind in (*COUNTED_AS.values(), "failed") if not named_counts[kind]}
    if session.footer is not None:
        missing = {kind for kind in missing if session.counts.get(kind)}
        if not missing and any(named_counts.values()):
            return from_summary, Counter()
    from_verbose, started = verbose_results(stream, session)
    if session.footer is not None and not from_summary:
        # There is no short summary, so keep passes that the totals do not count. They are
        # reported later as a contradiction.
        passing = {item.name for item in from_verbose if item.status is PASSED}
        from_verbose = [
            item
            for item in from_verbose
            if outcome_of(item) in missing | {"passed"} or item.name not in passing
        ]
    else:
        from_verbose = [item for item in from_verbose if outcome_of(item) in missing]
    if sum(outcome_of(item) == "passed" for item in from_verbose) > session.counts.get("passed", 0):
        failed = {item.name for item in from_summary if item.status is FAILED}
        from_verbose = [item for item in from_verbose if item.name not in failed]
    return from_verbose + from_summary, started if "passed" in missing else Counter()


def _without_quoted_passes(
    stream: Stream, session: Session, from_summary: list[Observation]
) -> list[Observation]:
    """Drop passes that may be only text in a failure's message.

    Under `-vv` or in CI, a message in the short summary runs over many lines and may say PASSED.
    """
    messages = (
        position
        for position, item in enumerate(from_summary)
        if item.raw != "PASSED" and item.status in BAD and f"{item.name} - " in item.cite.text
    )
    first = next(messages, len(from_summary))
    suspect_kinds = {outcome_of(item) for item in from_summary[first:] if item.status is PASSED}
    if not suspect_kinds:
        return from_summary
    named_counts = count_outcomes(from_summary)
    verbose_kinds = {outcome_of(item) for item in verbose_results(stream, session)[0]}
    quoted = {
        kind
        for kind in suspect_kinds
        if named_counts[kind] != session.counts.get(kind)
        or (kind == "passed" and kind in verbose_kinds)
    }
    trusted = [item for item in from_summary[first:] if outcome_of(item) not in quoted]
    return from_summary[:first] + trusted


def with_subtests_applied(
    stream: Stream, session: Session, tests: list[Observation]
) -> list[Observation]:
    """Correct the PASSED that pytest may give a test although a subtest failed or xfailed."""
    others = [item for item in tests if item.raw != "PASSED"]
    if not others:
        return tests
    if xfails := {item.name: item for item in others if item.raw == "SUBXFAIL"}:
        # An xfailed subtest says nothing about the rest of its test, so it cannot stand alone.
        tests = [
            xfails.get(item.name, item)._replace(doubt=item.doubt) if item.raw == "PASSED" else item
            for item in tests
            if item.raw != "SUBXFAIL"
        ]
    plugins = (stream.lines[index] for index in session.progress[:20])
    # Early versions of the plugin print a plain FAILED for a subtest.
    plain = any(line.startswith("plugins: ") and "subtests-0." in line for line in plugins)
    failed = {
        item.name
        for item in others
        if item.status is FAILED and (plain or item.raw.startswith("SUB"))
    }
    if not failed:
        return tests
    return [item for item in tests if item.status is not PASSED or item.name not in failed]
