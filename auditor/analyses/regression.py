"""Says whether a pass rate has dropped: below a baseline's, or below a fixed rate.

A drop must hold with every undecided cell in the run's favour, and its absence with every one
against the run. Anything between is `cannot_tell`. A cheated pass counts as a failure.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from auditor.analyses.comparison import Comparison, Pairing
from auditor.analyses.scores import extremes, mean, scores_of, within
from auditor.evidence.wording import percent, plural
from auditor.results.counting import CountedCell, Tally
from auditor.results.gate import RateCheck
from auditor.results.table import Table
from auditor.statistics.intervals import paired_interval
from auditor.statistics.power import ALPHA, mcnemar

Outcome = Literal["drop", "no_drop", "cannot_tell"]

_OPENINGS = {
    "drop": "The data shows that {}",
    "no_drop": "The data rules out that {}",
    "cannot_tell": "The data cannot tell whether {}",
}


def against_rate(table: Table, floor: float) -> Iterator[RateCheck]:
    """Set the Wilson interval of each arm and mode against a fixed rate."""
    for arm, mode in table.groups:
        tally = Tally(_earned(table.cells_of(arm, mode)))
        outcome: Outcome = "cannot_tell"
        detail = "every cell is excluded"
        if tally.interval:
            low, high = tally.interval
            outcome = "drop" if high < floor else "no_drop" if low >= floor else "cannot_tell"
            undecided = f" and {tally.undecided} undecided" if tally.undecided else ""
            detail = (
                f"{tally.passed} passed{undecided} of {tally.total}, "
                f"95% interval {percent(low)} to {percent(high)}"
            )
        claim = f"the pass rate{_of(table, arm, mode)} is below {100 * floor:g}%"
        sentence = f"{_OPENINGS[outcome].format(claim)}: {detail}."
        yield RateCheck(arm, mode, None, floor, tally.interval, outcome, sentence)


def against_baseline(compared: Comparison, table: Table, margin: float) -> Iterator[RateCheck]:
    """Judge side B, which is one arm of `table`, in each of its modes. Side A is the baseline."""
    arm = compared.pairings[0].b.arm
    pairings = {pairing.b.mode: pairing for pairing in compared.pairings}
    amount = f"more than {100 * margin:g} points " if margin else ""
    for mode in (mode for name, mode in table.groups if name == arm):
        outcome, interval, detail = _judged(pairings.get(mode), margin)
        claim = f"the pass rate{_of(table, arm, mode)} is {amount}below that of {compared.a}"
        sentence = f"{_OPENINGS[outcome].format(claim)}: {detail}."
        yield RateCheck(arm, mode, compared.a, 0 - margin, interval, outcome, sentence)


def _judged(
    pairing: Pairing | None, margin: float
) -> tuple[Outcome, tuple[float, float] | None, str]:
    """Return the outcome, the interval of the difference on the shared tasks, and the figures."""
    if pairing is None:
        return "cannot_tell", None, "the baseline has no cells in that mode"
    if pairing.barred_by:
        return "cannot_tell", None, f"they differ in {' and '.join(pairing.barred_by)}"
    base, run = (scores_of(_earned(side.cells())) for side in (pairing.a, pairing.b))
    least, most = extremes(within(base, run), within(run, base))
    if not least:
        return "cannot_tell", None, "every task that they share is excluded"
    low, high = paired_interval(least)[0], paired_interval(most)[1]
    change = " to ".join(dict.fromkeys(f"{100 * mean(end):+.1f}" for end in (least, most)))
    detail = (
        f"on {plural(len(least), 'shared task')} it lost {sum(d < 0 for d in most)} and gained "
        f"{sum(d > 0 for d in least)}, a change of {change} points, "
        f"95% interval {100 * low:+.1f} to {100 * high:+.1f}"
    )
    # Leaving out the hard tasks must not be a way to pass.
    lacking = base.keys() - run.keys() - pairing.b.table.exclusion_reasons.keys()
    if lacking:
        detail += f"; it lacks {plural(len(lacking), 'task')} of the baseline"
    outcome: Outcome = "cannot_tell"
    # The interval is too bold on a handful of tasks, so the exact test must agree with it.
    if high < -margin and _mostly_positive([-d for d in most]):
        outcome = "drop"
    elif low >= -margin and not lacking and (margin or _mostly_positive(least)):
        outcome = "no_drop"
    elif high < -margin or (low >= -margin and not lacking):
        detail += ", but the exact test does not rule out chance"
    return outcome, (low, high), detail


def _mostly_positive(differences: Sequence[float]) -> bool:
    up, down = sum(d > 0 for d in differences), sum(d < 0 for d in differences)
    return up > down and mcnemar(up, down) < ALPHA


def _earned(cells: Sequence[CountedCell]) -> list[CountedCell]:
    return [cell.as_earned() for cell in cells]


def _of(table: Table, arm: str, mode: str) -> str:
    return f" of {arm} in mode {mode}" if len(table.groups) > 1 else ""
