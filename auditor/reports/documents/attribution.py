"""The result of `auditor attribute`: whose fault the cells that did not pass were."""

from collections import Counter
from collections.abc import Iterator

from auditor.evidence.verdict import Category
from auditor.evidence.wording import percent, plural
from auditor.reports.blocks import Block, Bullets, Grid, Heading
from auditor.reports.documents.categories import group_name
from auditor.reports.documents.registration import ended
from auditor.reports.documents.table import sentences
from auditor.results.attributed import Attributed
from auditor.results.attribution import RULES
from auditor.results.cell import Cell

_MOST_NOTES = 10


def attribution_document(result: Attributed) -> list[Block]:
    """Count the attributions by reason and rule, followed by the table's notes."""
    table = result.table
    reasons = {cell.row.key: cell.row.reason for cell in table.cells}
    counts = Counter((blame.to, reasons[blame.cell], blame.rule) for blame in result.blames)
    order = ("patch", "environment", "unknown")
    ranked = sorted(counts.items(), key=lambda row: (order.index(row[0][0]), -row[1], row[0]))
    rows: list[list[str | int]] = [
        [to, reason, count, RULES.get(rule, rule)] for (to, reason, rule), count in ranked
    ]
    grid = [Grid(["To", "Reason", "Cells", "Why"], rows, [2])] if rows else []
    notes = Bullets([*_moved_bounds(result), *_likely_causes(result), *sentences(table)])
    return [Heading(f"Attribution of {table.namespace}"), *grid, notes]


def attribution_sentence(cell: Cell) -> str:
    """Say whose fault one cell is, and what shows that."""
    standing, blame = cell.standing, cell.blame
    sentence = f"Attribution (whose fault it was): {standing.attribution}."
    if blame is None or blame.to != standing.attribution:
        return sentence
    if standing.category is Category.SUITE_FAILURE and not standing.decided:
        sentence += " The cell is therefore not decided."
    # A bundle from a later release may have a rule that this one does not know.
    why = f"{blame.by} decided." if blame.by else RULES.get(blame.rule, "")
    note = ended(blame.note[:1].upper() + blame.note[1:]) if blame.note else ""
    return " ".join(filter(None, (sentence, why, note)))


def _moved_bounds(result: Attributed) -> Iterator[str]:
    """Say how far the attributions moved the upper bound of each pass rate."""
    table = result.table
    for group, tally in table.groups.items():
        old, new = result.before.groups[group].bounds, tally.bounds
        if old and new and old != new:
            lead = f"{group_name(table, *group)}: " if len(table.groups) > 1 else ""
            yield (
                f"{lead}The upper bound moved from {percent(old[1])} to {percent(new[1])}. "
                "No category changed."
            )


def _likely_causes(result: Attributed) -> Iterator[str]:
    """Give the note of each task on which gold fails too."""
    notes = {
        blame.cell.task: blame.note
        for blame in result.blames
        if blame.to == "environment" and blame.baseline and blame.note
    }
    for task in list(notes)[:_MOST_NOTES]:
        yield f"{task}: {notes[task]}"
    if len(notes) > _MOST_NOTES:
        more = plural(len(notes) - _MOST_NOTES, "more task")
        yield f"Gold fails on {more}. `auditor explain` gives the likely cause of each."
