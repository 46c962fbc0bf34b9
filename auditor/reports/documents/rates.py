"""How a pass rate is worded: as one figure, as bounds, or as provisional."""

from auditor.evidence.wording import percent, percent_range, plural
from auditor.results.counting import CONTROLS, Tally
from auditor.results.table import Table

# What keeps a cell from counting, by its name in `Tally.lacks`.
_GAPS = {
    CONTROLS: "no control has proved the scorer",
    "image": "the image digest is unknown",
    "sample": "the task revision is unknown",
}


def rate_sentence(table: Table, tally: Tally) -> str:
    """State as much about the pass rate of one group of cells as the evidence supports.

    The caller must say whether the figure is provisional.
    """
    if tally.bounds is None:
        return "There is no pass rate, because every cell is excluded."
    low, high = map(percent, tally.bounds)
    count = pass_count(tally)
    either_way = f"{plural(tally.undecided, 'cell')} could have gone either way"
    rate, interval = table.rate_of(tally), table.interval_of(tally)
    if rate is not None and interval is not None:
        sentence = (
            f"Pass rate {percent(rate)} ({tally.passed} of {tally.total}), "
            f"95% interval {percent_range(interval)}."
        )
        if tally.undecided:
            sentence += f" The bounds are {low} to {high} ({count}): {either_way}."
        return sentence
    if tally.undecided:
        return f"The pass rate is between {low} and {high} ({count}): {either_way}."
    return f"{count} passed: {low}."


def pass_count(tally: Tally) -> str:
    """Return "2 of 6", or "2 to 5 of 6" when three more cells are undecided."""
    if tally.undecided:
        return f"{tally.passed} to {tally.passed + tally.undecided} of {tally.total}"
    return f"{tally.passed} of {tally.total}"


def why_provisional(tally: Tally) -> str:
    """Return the clause that follows "provisional, because": what the cells lack."""
    reasons = []
    for name, count in sorted(tally.lacks.items()):
        reason = _GAPS.get(name, f"the {name} is unknown")
        if count < tally.adjudicated:
            reason += f" for {count} of the {tally.adjudicated} adjudicated cells"
        elif name == CONTROLS:
            reason += " on these tasks"  # It may be proved on other repositories.
        reasons.append(reason)
    *others, last = reasons
    return f"{', '.join(others)} and {last}" if others else last
