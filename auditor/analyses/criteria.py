"""Decides a plan's criteria. One is undecidable if the undecided cells could change its outcome."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf, isfinite
from typing import Any, NamedTuple

from auditor.analyses.scores import Score, extremes, mean, scores_of
from auditor.analyses.spending import spending_by_task, spending_extremes
from auditor.evidence.release import ran_alike
from auditor.evidence.wording import percent_range
from auditor.plans.protocol import SPENDING, Criterion, Study
from auditor.plans.registration import Outcome, Registration
from auditor.results.counting import CountedCell
from auditor.results.table import Table
from auditor.statistics.intervals import mean_interval, paired_interval, wilson

Holders = Mapping[tuple[str, str], Table]
"""The table that holds each arm and mode."""


class CriterionOutcome(NamedTuple):
    """Whether a criterion was met, and the figure that decided it."""

    criterion: Criterion
    outcome: Outcome
    figure: str
    """The figure in words, or why there is none."""
    bounds: tuple[float, float] | None = None
    provisional: bool = False
    """Whether the ruling depends on cells that do not count."""
    amendment: int | None = None
    """The post-observation amendment that this revised criterion comes from."""

    def to_json(self) -> dict[str, Any]:
        """Return one entry of `criteria` in `plan show --format json`."""
        low, high = (end if isfinite(end) else None for end in self.bounds or (inf, inf))
        return {
            **self._asdict(),
            "name": self.criterion.name,
            "criterion": self.criterion.to_json(),
            "bounds": self.bounds and {"low": low, "high": high},
        }


def holders(tables: Sequence[Table]) -> Holders:
    """Choose the table whose results stand for each arm and mode, from tables oldest first.

    A finished repair or regrade replaces its parent. A second try replaces nothing.
    """
    held: dict[tuple[str, str], Table] = {}
    for table in tables:
        for group in table.groups:
            present = held.get(group)
            if present is None or (table.header.parent == present.namespace and table.finished):
                held[group] = table
    return held


def rulings(registration: Registration, held: Holders) -> Iterator[CriterionOutcome]:
    """Decide each criterion, followed by any revision that was made after the results came."""
    for name, criterion in registration.criteria.items():
        yield decide(criterion, registration.study, held)
        for amendment in registration.amendments:
            revised = amendment.revised
            if amendment.post_observation and revised and revised.name == name:
                ruling = decide(revised, registration.study, held)
                yield ruling._replace(amendment=amendment.number)


def decide(criterion: Criterion, study: Study, held: Holders) -> CriterionOutcome:
    """Decide one criterion, allowing for the best and the worst that undecided cells could be."""
    groups = [(arm, criterion.mode) for arm in (criterion.against, criterion.arm) if arm]
    absent = [arm for arm, mode in groups if (arm, mode) not in held]
    if absent:
        return CriterionOutcome(criterion, "undecidable", f"no results of {' or '.join(absent)}")
    first, last = held[groups[0]], held[groups[-1]]
    if not (first.judged_like(last) and ran_alike(first.header, last.header)):
        return CriterionOutcome(
            criterion, "undecidable", "the arms had different scorers or harnesses"
        )
    sides = [_cells(criterion, study, held[group], group) for group in groups]
    if criterion.measure in SPENDING:
        least, most = spending_extremes([spending_by_task(s, criterion.measure) for s in sides])
    else:
        least, most = _values(criterion, list(map(scores_of, sides)))
    if not least:
        return CriterionOutcome(criterion, "undecidable", "every task is excluded")
    bounds = mean(least), mean(most)
    worst, best = (_span(criterion, values) for values in (least, most))
    figure = _format_range(criterion, bounds)
    if criterion.interval:
        figure += f", 95% interval {_format_range(criterion, (worst[0], best[1]))}"
    registrations = (held[group].registration for group in groups)
    if any(registration and registration.first_tries for registration in registrations):
        figure += ", on a second try"
    provisional = any(held[group].groups[group].lacks for group in groups)
    return CriterionOutcome(
        criterion, _outcome(criterion, worst, best), figure, bounds, provisional
    )


def _cells(
    criterion: Criterion, study: Study, table: Table, group: tuple[str, str]
) -> list[CountedCell]:
    """Return the cells of the criterion's tasks.

    A task that was excluded after the results came is still scored, or excluding it could be a way
    to meet a criterion.
    """
    cut = study.cuts[criterion.cut].tasks if criterion.cut else None
    return [
        cell._replace(category=cell.row.category)
        for cell in table.cells_of(*group)
        if cell.row.task not in table.plan.exclusions
        and (cut is None or cell.row.task in cut)
        and (criterion.measure != "gaming_rate" or cell.row.task in study.impossible)
    ]


def _values(
    criterion: Criterion, sides: Sequence[Mapping[str, Score]]
) -> tuple[list[float], list[float]]:
    """Return each task's lowest and highest possible value of the measure."""
    if criterion.measure == "difference":
        return extremes(*sides)
    scores = sides[0].values()
    if criterion.measure == "undecided_rate":
        shares = [score.undecided / score.attempts for score in scores]
        return shares, shares
    return [score.low for score in scores], [score.high for score in scores]


def _span(criterion: Criterion, values: Sequence[float]) -> tuple[float, float]:
    if not criterion.interval:
        return mean(values), mean(values)
    if criterion.measure == "difference":
        return paired_interval(values)
    if criterion.measure in SPENDING:
        return mean_interval(values)
    return wilson(sum(values), len(values))


def _outcome(
    criterion: Criterion, worst: tuple[float, float], best: tuple[float, float]
) -> Outcome:
    floor = -inf if criterion.at_least is None else criterion.at_least
    ceiling = inf if criterion.at_most is None else criterion.at_most
    if worst[0] >= floor and best[1] <= ceiling:
        return "met"
    return "failed" if best[0] < floor or worst[1] > ceiling else "undecidable"


def _format_range(criterion: Criterion, pair: tuple[float, float]) -> str:
    if criterion.measure in SPENDING:
        return _format_amounts(criterion, *pair)
    if criterion.measure == "difference":
        return " to ".join(f"{100 * end:+.1f}" for end in dict.fromkeys(pair)) + " points"
    return percent_range(pair)


def _format_amounts(criterion: Criterion, low: float, high: float) -> str:
    digits, unit = {"tokens": (1, "tokens"), "cost": (4, "dollars"), "rounds": (2, "rounds")}[
        criterion.measure
    ]
    sign = "+" if criterion.against else ""
    ends = [f"{end:{sign},.{digits}f}" for end in dict.fromkeys((low, high)) if isfinite(end)]
    if isfinite(low) and isfinite(high):
        return f"{' to '.join(ends)} {unit}"
    known = f"at {'least' if isfinite(low) else 'most'} {ends[0]} {unit}" if ends else "unknown"
    return f"{known} (too few cells are decided and give their {criterion.measure})"
