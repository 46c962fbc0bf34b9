"""What auditor needs to know about a test runner."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from auditor.evidence.report import Contradiction, Observation, Report, Status
from auditor.evidence.text import Cite, Stream


def _no_other_names(observation: Observation) -> Iterable[str]:
    return ()


def _any_name(listed: str) -> bool:
    return bool(listed.strip())


def _as_it_is(listed: str) -> str:
    return listed


def _by_prefix(scope: str, listed: str) -> bool:
    return listed.startswith(scope)


@dataclass(frozen=True, slots=True)
class Runner:
    name: str
    parse: Callable[[Sequence[Stream]], Report | None]
    """Returns `None`, and quickly, for output that is not this runner's. It never raises."""
    lossy_names: Callable[[Observation], Iterable[str]] = _no_other_names
    """What the parsers that made the public lists would have called a test."""
    could_name_a_test: Callable[[str], bool] = _any_name
    """False for debris in a list, such as `[100%]`."""
    covers: Callable[[str, str], bool] = _by_prefix
    """Whether a breakage's scope holds a listed name."""
    tidied: Callable[[str], str] = _as_it_is
    """A listed name without what differs from run to run, such as a duration."""
    hallmark: str | None = None
    """Text that its output nearly always has. The first runner whose hallmark shows is tried as
    the only one, so a runner whose tests often start others must be listed before them.
    One that has a hallmark gives the true number of its `runs`."""


def mentions(stream: Stream, *phrases: str) -> bool:
    """A quick test, before any line is parsed, of whether a stream could be a runner's."""
    return any(map(stream.text.__contains__, phrases))


def any_mentions(streams: Sequence[Stream], *phrases: str) -> bool:
    return any(mentions(stream, *phrases) for stream in streams)


def combine(reports: Sequence[Report]) -> Report | None:
    """One report for several runs. It has a summary only if each of them has."""
    if len(reports) < 2:
        return reports[0] if reports else None
    totals: Counter[Status] = Counter()
    for report in reports:
        totals.update(report.totals or {})
    finished = all(report.summary for report in reports)
    return Report(
        runner=reports[0].runner,
        observations=tuple(item for report in reports for item in report.observations),
        breakages=tuple(item for report in reports for item in report.breakages),
        totals=dict(totals) if finished and totals else None,
        summary=reports[-1].summary if finished else None,
        crash=next((report.crash for report in reports if report.crash), None),
        contradictions=tuple(item for report in reports for item in report.contradictions),
        start=reports[0].start,
        runs=sum(report.runs for report in reports),
    )


def totals_disagree(detail: str, summary: Cite, named: Sequence[Observation]) -> Contradiction:
    return Contradiction("totals_disagree", detail, (*(item.cite for item in named[:3]), summary))
