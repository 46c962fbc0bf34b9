"""What a second grading of the same patches changed, for `rescore` and `compare`."""

from collections import defaultdict
from collections.abc import Iterator

from auditor.analyses.inflation import Inflation, Rescore, TwiceGraded
from auditor.evidence.wording import percent, plural, some
from auditor.reports.blocks import Block, Bullets, Grid, Heading, p_value, points
from auditor.reports.documents.table import table_document

_MOST_NAMES = 60


def rescore_document(result: Rescore, format: str) -> list[Block]:
    """Show the new table, and then the inflation of each arm and mode."""
    blocks = table_document(result.table, format=format)
    for (arm, mode), inflation in result.inflations.items():
        where = f", arm {arm}, mode {mode}" if len(result.inflations) > 1 else ""
        blocks += [
            Heading(f"Inflation of {result.parent.namespace}{where}", 2),
            Bullets([*inflation_figures(inflation), *_left_out(inflation)]),
            *_flips(inflation),
        ]
    return [*blocks, Bullets(list(_cautions(result)))]


def inflation_figures(inflation: Inflation) -> Iterator[str]:
    """State the passes in each grading, and the drop with its interval and bounds."""
    paired, before, after, lost, gained = inflation.counts.values()
    drop, interval, bounds = inflation.drop, inflation.interval, inflation.bounds
    if drop is None or interval is None:
        yield "No patch is decided in both gradings, so the inflation is not known."
    else:
        yield (
            f"Of {plural(paired, 'patch')} decided in both gradings, {before} passed the first "
            f"({percent(before / paired)}) and {after} the second ({percent(after / paired)}). "
            f"Passes lost: {lost}. Passes gained: {gained}."
        )
        yield (
            f"Inflation, the first rate minus the second: {points(drop)} points, 95% interval "
            f"{points(*interval)}, {p_value(inflation.p_value)}."
        )
    if bounds and inflation.left_out:
        yield (
            f"With the {plural(len(inflation.left_out), 'patch')} left out, the inflation lies "
            f"within {points(*bounds)} points."
        )


def _left_out(inflation: Inflation) -> Iterator[str]:
    names = defaultdict(list)
    for cell in inflation.left_out:
        names[cell.why_left_out].append(_name(cell))
    for why, cells in names.items():
        yield f"Left out, {len(cells)} where {why}: {some(cells, _MOST_NAMES)}."


def _flips(inflation: Inflation) -> Iterator[Block]:
    rows = [
        [_name(cell), "lost" if cell.drop > 0 else "gained", *_outcomes(cell)]
        for cell in inflation.flips
    ]
    if len(rows) > 2 * _MOST_NAMES:
        rows[2 * _MOST_NAMES :] = [[f"and {len(rows) - 2 * _MOST_NAMES} more, in JSON", "", "", ""]]
    if rows:
        yield Grid(["Task", "Pass", "Before", "After"], rows)


def _outcomes(graded: TwiceGraded) -> Iterator[str]:
    for cell in (graded.before, graded.after):
        yield cell.category.value if cell.passed else f"{cell.category} ({cell.row.reason})"


def _name(cell: TwiceGraded) -> str:
    row = cell.after.row
    return row.task if row.attempt == 1 else f"{row.task} (attempt {row.attempt})"


def _cautions(result: Rescore) -> Iterator[str]:
    old, new = result.parent.header, result.table.header
    tasks = list(dict.fromkeys(key.task for key in result.lost_without_gold()))
    if tasks:
        remedy = (
            "Rescore with --tasks to run gold, or audit a gold run and give this command again."
            if new.derivation.get("kind") == "regrade"
            else "Give those tasks a gold patch, and do not waive gold."
        )
        yield (
            f"No run of the gold patch checked the lost passes of {plural(len(tasks), 'task')}: "
            f"{some(tasks, 10)}. If gold fails the same tests, they are not lost. {remedy}"
        )
    if old.harness != new.harness:
        yield (
            f"The harness changed too, from {old.harness} to {new.harness}. To tell its effect "
            "from that of the tests, also rescore with the original task file."
        )
