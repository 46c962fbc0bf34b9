"""Checks a published score against the evidence."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil, floor
from typing import Any, Literal

from auditor.analyses.arm_statistics import Range, repeats_at
from auditor.analyses.published_figure import Figure, Measure
from auditor.analyses.scores import Score, scores_of
from auditor.errors import InputError
from auditor.evidence.wording import percent, plural
from auditor.results.counting import Tally
from auditor.results.provenance import Group
from auditor.statistics.intervals import span

Standing = Literal["supported", "plausible_but_unproven", "refuted_as_stated"]
_Answer = tuple[Standing, str]

_LATE = "That total needs post-observation exclusions."
# A mean of floats can miss the edge of a figure's range by this much.
_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False)
class Claim:
    """A published score, and whether the evidence of one arm and mode bears it out."""

    figure: Figure
    group: Group
    standing: Standing
    why: str

    def __repr__(self) -> str:
        return f"<Claim {self.figure.text}: {self.standing}>"

    @property
    def tally(self) -> Tally:
        """The counts of the arm and mode that the score is about."""
        return self.group.table.groups[self.group.arm, self.group.mode]

    def to_json(self) -> dict[str, Any]:
        """Return what `claim --format json` prints."""
        table = self.group.table
        return {
            "namespace": table.namespace,
            "arm": self.group.arm,
            "mode": self.group.mode,
            "figure": self.figure.text,
            "verdict": self.standing,
            "why": self.why,
            "as_of": self.group.provenance.as_of,
            **{name: getattr(self.tally, name) for name in ("total", "passed", "undecided")},
            "bounds": span(self.tally.bounds),
            "rate": table.rate_of(self.tally),
            "interval": span(table.interval_of(self.tally)),
            "measure": str(self.figure.measure or "rate"),
            "earned": self.tally.earned._asdict(),
            "provisional": dict(self.tally.lacks),
            "waivers": list(table.policy.waive),
            "registration": table.registration and table.registration.to_json(),
        }


def weigh(figure: Figure, group: Group) -> Claim:
    """Check a figure. It is refuted only if no reasonable reading of it fits the evidence."""
    tally = group.table.groups[group.arm, group.mode]
    if not tally.total:
        raise InputError("Every cell is excluded.", "Remove exclusions from audit.toml.")
    scores = scores_of(group.cells()).values()
    attempts = {score.attempts for score in scores}
    if figure.measure and (figure.measure.k > 1 or attempts != {1}):
        return Claim(figure, group, *_over_tasks(figure, figure.measure, group))
    standing, why = _over_cells(figure, group, len(scores), min(attempts))
    if standing == "refuted_as_stated" and len(attempts) > 1:
        other, how = _over_tasks(figure, Measure(1), group)
        if other != "refuted_as_stated":
            standing = "plausible_but_unproven"
            why += f" But the tasks have unequal attempts, and it may be their mean. {how}"
    return Claim(figure, group, standing, why)


def _late(group: Group) -> bool:
    return any(one.post_observation for one in group.table.exclusions)


def _absent_tasks(group: Group, tasks: int) -> list[int]:
    """Count the benchmark's tasks outside the group's total: without the excluded, then with."""
    table = group.table
    absent = table.header.not_attempted + len({cell.row.task for cell in table.included}) - tasks
    return [count for count in dict.fromkeys((absent, absent + len(table.exclusions))) if count]


def _over_cells(figure: Figure, group: Group, tasks: int, attempts: int) -> _Answer:
    """Check a pass rate. One with no total may be over the namespace, or the whole benchmark."""
    table = group.table
    tally = table.groups[group.arm, group.mode]

    def out_of(total: int) -> _Answer:
        return _standing(figure, total, tally, table.rate_of(tally) is not None, _late(group))

    absent = _absent_tasks(group, tasks)
    if figure.total:
        # A percentage "of 500" is a mean over all the attempts at that many tasks.
        if figure.least < figure.most and figure.total - tasks in (0, *absent):
            return out_of(tally.total + (figure.total - tasks) * attempts)
        return out_of(figure.total)
    standing, why = out_of(tally.total)
    if standing != "refuted_as_stated":
        return standing, why
    for count in absent:
        other, how = out_of(tally.total + count * attempts)
        if other != "refuted_as_stated":
            return other, f"It gives no total, and fits all {tasks + count} tasks. {how}"
    if table.header.tasks is None and 0 < figure.least * tally.total < tally.passed:
        return "plausible_but_unproven", (
            f"The evidence shows {tally.passed} passes of {tally.total}. The figure is lower, but "
            "it gives no total, and may count tasks that have no logs. Give its total, or audit "
            "the run with --tasks."
        )
    return standing, why


def _over_tasks(figure: Figure, measure: Measure, group: Group) -> _Answer:
    """Check pass@k or pass^k. Attempts and tasks that the namespace lacks are undecided."""
    table, cells = group.table, group.cells()
    scores = scores_of(cells).values()
    tasks, short = len(scores), sum(score.attempts < measure.k for score in scores)
    low, high = _bounds(scores, measure, 0)
    ends = " to ".join(dict.fromkeys(map(percent, (low, high))))
    shown = f"The evidence gives {measure} {ends} over {plural(tasks, 'task')}."
    if short:
        shown += f" Tasks with fewer than {measure.k} attempts: {short}."
    if _fits(figure, (low, high)) and figure.total in (None, tasks):
        tally = table.groups[group.arm, group.mode]
        if short or not _fits(figure, (low, low)):
            return "plausible_but_unproven", shown
        if table.rate_of(tally) is None:
            return "plausible_but_unproven", f"{shown} The table has no single rate."
        if _late(group):
            return "plausible_but_unproven", f"{shown} {_LATE}"
        return "supported", shown
    if figure.total and figure.total < tasks and _fits(figure, (low, high)):
        return "plausible_but_unproven", f"{shown} Nothing shows which tasks it leaves out."
    for absent in [figure.total - tasks] if figure.total else _absent_tasks(group, tasks):
        if absent > 0 and _fits(figure, _bounds(scores, measure, absent)):
            outside = f"It may hold over {tasks + absent}, with {absent} outside this namespace."
            return "plausible_but_unproven", f"{shown} {outside}"
    first = scores_of(cell for cell in cells if cell.row.attempt <= measure.k).values()
    if measure.k > 1 and first and _fits(figure, _bounds(first, measure, 0)):
        return "plausible_but_unproven", f"{shown} It fits only the first {measure.k} attempts."
    return (
        "refuted_as_stated",
        f"{shown} The figure is too {'low' if figure.most < low else 'high'}.",
    )


def _bounds(scores: Collection[Score], measure: Measure, absent: int) -> Range:
    repeats = repeats_at(scores, measure.k)
    low, high = repeats.all_pass if measure.every else repeats.any_passes
    total = len(scores) + absent
    return low * len(scores) / total, (high * len(scores) + absent) / total


def _fits(figure: Figure, bounds: Range) -> bool:
    return figure.most >= bounds[0] - _ROUNDING and figure.least <= bounds[1] + _ROUNDING


def _standing(figure: Figure, total: int, tally: Tally, whole: bool, late: bool) -> _Answer:
    if total < tally.total:
        return _on_fewer(figure, tally, total)
    fewest, most = ceil(figure.least * total), floor(figure.most * total)
    if fewest > most:
        return "refuted_as_stated", f"No whole number of passes out of {total} gives that figure."
    absent = total - tally.total
    unknown = tally.undecided + absent
    claimed = f"It takes {fewest}{f' to {most}' * (most > fewest)} passes of {total}"
    shown = f"{claimed}, and the evidence shows {tally.passed}."
    gaps = [f"{tally.undecided} undecided"] * bool(tally.undecided)
    gaps += [f"{absent} outside this namespace's total"] * bool(absent)
    open_cells = f"Cells that could have gone either way: {' and '.join(gaps) or 'none'}."
    if most < tally.passed:
        return "refuted_as_stated", f"{shown} The figure is too low."
    if fewest > tally.passed + unknown:
        return "refuted_as_stated", f"{shown} {open_cells} The figure is too high."
    if fewest > tally.passed:
        return "plausible_but_unproven", f"{shown} {open_cells}"
    if absent or not whole:
        floor_only = f" It stands only as a lower bound. {open_cells}" * bool(unknown)
        uncounted = f" Of {tally.adjudicated} adjudicated cells, {tally.counted} count."
        return "plausible_but_unproven", shown + floor_only + uncounted * bool(tally.lacks)
    if late:
        return "plausible_but_unproven", f"{shown} {_LATE}"
    return "supported", shown + f" {open_cells} The policy allows that." * bool(unknown)


def _on_fewer(figure: Figure, tally: Tally, total: int) -> _Answer:
    """The figure leaves cells out, and does not say which."""
    most = tally.passed + tally.undecided
    said = (
        f"It is out of {total}, and the namespace has {tally.total} cells, of which "
        f"{tally.passed} to {most} passed."
    )
    if figure.most * tally.total < tally.passed or figure.least * tally.total > most:
        return "refuted_as_stated", f"{said} The rate does not hold over all of them."
    return "plausible_but_unproven", f"{said} Nothing shows which cells it leaves out."
