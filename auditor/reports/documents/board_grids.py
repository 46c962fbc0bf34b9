"""The grids of a board."""

from collections.abc import Callable

from auditor.analyses.board.board import Board
from auditor.analyses.board.ranking import EntryResult, Neighbours
from auditor.evidence.wording import percent_range
from auditor.reports.blocks import Grid, dollars
from auditor.reports.documents.rates import pass_count

Column = Callable[[EntryResult], str | int]


def rank_range(ends: tuple[int, int]) -> str:
    """Return "1 to 7", or one rank when both ends are equal."""
    return " to ".join(map(str, dict.fromkeys(ends)))


def rate_title(board: Board) -> str:
    """Name the board's rates, so that a claim is never called a pass."""
    return "Claimed rate" if board.basis == "claims" else "Pass rate"


def entry_grid(board: Board) -> Grid:
    """Return a row for each entry, without the columns that nothing is known for."""
    ranking, before, earned = board.ranking, board.before, board.earned
    columns: dict[str, Column] = {
        "Place": lambda r: ranking.place(r.entry),
        "Entry": lambda r: r.entry.name,
        "Ranks": lambda r: rank_range(ranking.rank(r.entry)),
        rate_title(board): lambda r: percent_range(r.bounds),
        "Claimed" if board.basis == "claims" else "Passed": lambda r: pass_count(r.tally),
    }
    if before:
        columns["Place before"] = lambda r: before.place(r.entry)
        columns["Ranks before"] = lambda r: rank_range(before.rank(r.entry))
        columns["Rate before"] = lambda r: percent_range(before.result(r.entry).bounds)
    if any(_examined(result) for result in ranking.results):
        columns["Earned rate"] = _earned_rate
    if earned:
        columns["Earned ranks"] = lambda r: rank_range(earned.rank(r.entry))
    if ranking.frontier:
        columns["Cost"] = lambda r: dollars(r.cost.total if r.cost else None)
    rows = [[column(result) for column in columns.values()] for result in ranking.results]
    return Grid(list(columns), rows, [0, *range(2, len(columns))])


def _examined(result: EntryResult) -> bool:
    return result.tally.earned.not_examined < result.tally.passed


def _earned_rate(result: EntryResult) -> str:
    if not _examined(result):
        return "not examined" if result.tally.passed else ""
    return percent_range(result.tally.earned_bounds or result.bounds)


def spreadsheet_grid(board: Board) -> Grid:
    """Return each entry's JSON as plain numbers, with a column for each end of a range.

    The columns are always the same, so that files line up.
    """
    rows = []
    for entry in board.to_json()["entries"]:
        before, spread = entry["before"] or {}, entry["spread"] or {}
        repeats = entry["attempts"][-1] if entry["attempts"] else {}
        row = {name: entry[name] for name in ("name", "namespace", "place")}
        row |= {"basis": board.basis}
        row |= {name: entry[name] for name in ("passed", "undecided", "total")}
        row |= {name: entry["earned"][name] for name in ("cheated", "suspect", "not_examined")}
        row |= {name: entry[name] for name in ("cost", "cost_per_cell", "runs")}
        row |= {"k": repeats.get("k"), "run_deviation": spread.get("standard_deviation")}
        ranges = {name: entry[name] for name in ("rank", "bounds", "earned_rank", "earned_bounds")}
        ranges |= {f"{name}_before": before.get(name) for name in ("rank", "bounds")}
        ranges |= {name: repeats.get(name) for name in ("pass_at_k", "pass_all_k")}
        for name, ends in ranges.items():
            row |= {f"{name}_{end}": ends and ends[end] for end in ("low", "high")}
        rows.append(row)
    return Grid(list(rows[0]), [list(map(_plain, row.values())) for row in rows])


def _plain(value: str | float | None) -> str | int:
    if isinstance(value, float):
        return f"{value:.6f}".rstrip("0").rstrip(".")
    return "" if value is None else value


def attempt_grid(board: Board) -> Grid:
    """Return a row for each entry with several attempts, at the largest k that all tasks allow."""
    rows: list[list[str | int]] = []
    for result in (result for result in board.ranking.results if result.repeats):
        first, last, spread = result.repeats[0], result.repeats[-1], result.spread
        deviation = spread.standard_deviation if spread else None
        rows.append(
            [
                result.entry.name,
                last.k,
                *map(percent_range, (first.any_passes, last.any_passes, last.all_pass)),
                percent_range((spread.low, spread.high)) if spread else "",
                "" if deviation is None else f"{100 * deviation:.1f}",
            ]
        )
    headers = ["Entry", "k", "pass@1", "pass@k", "pass^k", "Single runs", "SD, points"]
    return Grid(headers, rows, range(1, len(headers)))


def neighbour_grid(board: Board, most: int | None) -> Grid:
    """Return a row for each of the first entries, set against the next."""
    rows: list[list[str | int]] = [
        [pair.higher.entry.name, pair.only_higher, pair.only_lower, _to_separate(pair)]
        for pair in board.ranking.neighbours[:most]
    ]
    return Grid(["Entry", "Ahead on", "Behind on", "To tell it from the next"], rows, [1, 2])


def _to_separate(pair: Neighbours) -> str:
    if pair.separated:
        return "already apart"
    if pair.tasks_needed is None:
        undecided = pair.higher.tally.undecided or pair.lower.tally.undecided
        return "decide the undecided cells" if undecided else "no gap to find"
    tasks = f"about {_roughly(pair.tasks_needed):,} tasks"
    return f"{tasks}, or {pair.attempts_needed} attempts" if pair.attempts_needed else tasks


def _roughly(count: int) -> int:
    """Round up to two significant digits."""
    unit: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // unit) * unit


def frontier_grid(board: Board) -> Grid:
    """Return a row for each entry that passes more often than every cheaper one."""
    rows = [
        [result.entry.name, dollars(result.cost_per_cell), percent_range(result.bounds)]
        for result in board.ranking.frontier
    ]
    return Grid(["Entry", "Cost for a cell", rate_title(board)], rows, [1, 2])
