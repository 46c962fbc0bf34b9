"""Draws each entry's pass rate beside the ranks that the data cannot rule out."""

from typing import NamedTuple

from auditor.analyses.board.board import Board
from auditor.analyses.board.ranking import EntryResult, Ranking
from auditor.evidence.wording import percent_range
from auditor.reports.documents.board import labels
from auditor.reports.documents.board_grids import rank_range, rate_title
from auditor.reports.figures.canvas import Canvas, Clean, text_width

_ROW, _NAME_LINE, _TOP = 22, 15, 42
_NARROW = 500
"""Below this width, each name gets a line of its own."""


class _Columns(NamedTuple):
    """Where the parts of a row begin and end."""

    names: float
    bar: tuple[float, float]
    rate_end: float
    ranks: tuple[float, float]
    entries: int

    def edge(self, rank: float) -> float:
        """Each rank has a slot of equal width, and this is where it begins."""
        start, end = self.ranks
        return start + (end - start) * (rank - 1) / self.entries


def ranks_figure(board: Board, width: int, clean: Clean, most: int | None = None) -> str:
    """Return an SVG with a row for each entry, or for the first `most`."""
    canvas, ranking = Canvas(width, clean), board.ranking
    results = ranking.results[:most]
    # A figure of the first entries needs only the ranks that they could have.
    other = board.before or board.earned
    worst = max(one.rank(r.entry)[1] for one in filter(None, (ranking, other)) for r in results)
    columns = _columns(results, width, worst)
    pitch = _ROW + (_NAME_LINE if width < _NARROW else 0)
    bottom = _TOP + pitch * len(results)
    _headings(canvas, board, columns, bottom)
    for number, result in enumerate(results):
        y = _TOP + pitch * (number + 1) - _ROW / 2
        first = ranking.rank(result.entry)[0] == 1
        name_y, room = (y - 12, width) if width < _NARROW else (y + 4, columns.names)
        canvas.text(0, name_y, result.entry.name, size=12, room=room)
        _rate(canvas, columns, result, y)
        _ranks(canvas, columns, result, ranking, y, "passed" if first else "edge")
        if other:
            low, high = other.rank(result.entry)
            canvas.line(
                f"M{columns.edge(low):.1f} {y + 8}H{columns.edge(high + 1):.1f}", weight=1.5
            )
    key = [("passed", "Could be first")]
    if any(ranking.rank(result.entry)[0] > 1 for result in results):
        key.append(("edge", "Ruled out as first"))
    if any(result.tally.undecided for result in results):
        key.append(("open", "Undecided"))
    notes = ["A dot is the place by the rate alone."]
    if other:
        notes.append(
            f"A thin line is the ranks {'before' if board.before else 'by earned passes'}."
        )
    y = canvas.key(bottom + 14, key)
    return canvas.svg(canvas.caption(y, " ".join([*notes, labels(board)])), board.sentence)


def _columns(results: list[EntryResult], width: int, entries: int) -> _Columns:
    longest = max(text_width(result.entry.name, 12) for result in results)
    names = 0 if width < _NARROW else min(max(longest, 60), 0.38 * width)
    rate = 1.15 * max(text_width(percent_range(result.bounds), 12) for result in results) + 8
    label = text_width(f"{entries} to {entries}", 12) + 12
    start = names + 12 if names else 0
    room = width - start - rate - label - 20
    bar_end = start + 0.36 * room
    return _Columns(
        names, (start, bar_end), bar_end + rate, (bar_end + rate + 20, width - label), entries
    )


def _headings(canvas: Canvas, board: Board, columns: _Columns, bottom: float) -> None:
    start, end = columns.bar
    canvas.text(start, 13, rate_title(board), size=12, bold=True)
    canvas.text(columns.ranks[0], 13, "Possible ranks, at 95%", size=12, bold=True)
    canvas.text(start, 33, "0%", "muted", size=11)
    canvas.text(end, 33, "100%", "muted", anchor="end", size=11)
    slot = columns.edge(2) - columns.edge(1)
    step = next(n * 10**e for e in range(9) for n in (1, 2, 5) if n * 10**e * slot >= 34)
    ticks = range(1 if step < 5 else step, columns.entries + 1, step)
    for rank in dict.fromkeys([1, *ticks]):
        x = columns.edge(rank + 0.5)
        canvas.text(x, 33, str(rank), "muted", anchor="middle", size=11)
        if canvas.width >= _NARROW:  # Otherwise the lines would cross the names.
            canvas.line(f"M{x:.1f} 38V{bottom}", "rule")


def _rate(canvas: Canvas, columns: _Columns, result: EntryResult, y: float) -> None:
    start, end = columns.bar
    low, high = (start + (end - start) * bound for bound in result.bounds)
    canvas.rect(start, y - 5, end - start, 10, "sunken")
    canvas.rect(start, y - 5, low - start, 10, "muted")
    if high > low:
        canvas.hatched(low, y - 5, high - low, 10)
    canvas.text(columns.rate_end, y + 4, percent_range(result.bounds), anchor="end", size=12)


def _ranks(
    canvas: Canvas, columns: _Columns, result: EntryResult, ranking: Ranking, y: float, colour: str
) -> None:
    low, high = ranking.rank(result.entry)
    start, end = columns.edge(low), columns.edge(high + 1)
    canvas.rect(start, y - 5, max(end - start, 1.5), 10, colour)
    canvas.dot(columns.edge(min(ranking.place(result.entry), high) + 0.5), y, 3.5, "ink")
    canvas.text(canvas.width, y + 4, rank_range((low, high)), anchor="end", size=12)
