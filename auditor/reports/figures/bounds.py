"""Draws the claimed pass rate against the bounds that the evidence sets."""

from collections.abc import Sequence

from auditor.evidence.wording import percent
from auditor.reports.documents.rates import rate_sentence
from auditor.reports.figures.canvas import Canvas, Clean, text_width
from auditor.reports.figures.panel import Panel

_BAR = 38
_KEY = {"passed": "Passed", "open": "Could have gone either way", "failed": "Did not pass"}


def bounds_figure(panels: Sequence[Panel], width: int, clean: Clean) -> str:
    """Return an SVG with a bar for each panel, split into passed, undecided and not passed."""
    canvas, y = Canvas(width, clean), 0.0
    for panel in panels:
        y = _panel(canvas, panel, y) + 18
    y = _key(canvas, _axis(canvas, y - 8) + 18)
    descriptions = (
        f"{panel.label} {rate_sentence(panel.table, panel.tally)}".strip() for panel in panels
    )
    return canvas.svg(y, " ".join(descriptions))


def _panel(canvas: Canvas, panel: Panel, y: float) -> float:
    """Draw one bar from height `y` down. Like the helpers below, return the next free height."""
    tally, width = panel.tally, canvas.width
    if panel.label:
        canvas.text(0, y + 15, panel.label, size=15, bold=True)
        y += 24
    bounds = tally.bounds
    if bounds is None:
        canvas.text(0, y + 15, rate_sentence(panel.table, tally), "muted")
        return y + 24
    claimed = panel.claimed
    top = y + (4 if claimed is None else 32)
    low, high = (width * bound for bound in bounds)
    most = tally.passed + tally.undecided
    _segment(canvas, "passed", 0, low, top, tally.passed, "passed")
    _segment(canvas, "open", low, high, top, tally.undecided, "undecided")
    _segment(canvas, "failed", high, width, top, tally.total - most, "did not pass")
    if claimed is not None:
        x = width * claimed / tally.total
        label = f"Claimed {percent(claimed / tally.total)} ({claimed} of {tally.total})"
        canvas.text(x, y + 14, label, anchor="middle", size=14, bold=True)
        canvas.shape(f"M{x:.1f} {top - 1}l-6-10h12z")
    y = top + _BAR + 5
    if not tally.undecided and panel.table.rate_of(tally) is not None:
        return _rate(canvas, panel, y - 3)
    canvas.line(f"M{low:.1f} {y}v7H{high:.1f}v-7", weight=1.5)
    label = f"Bounds {percent(bounds[0])} to {percent(bounds[1])} ({tally.passed} to {most})"
    if not tally.undecided:
        label = f"Passed {percent(bounds[0])} ({tally.passed} of {tally.total})"
    canvas.text((low + high) / 2, y + 25, label, anchor="middle", size=14, bold=True)
    return _rate(canvas, panel, y + 30)


def _segment(
    canvas: Canvas, colour: str, start: float, end: float, y: float, count: int, word: str
) -> None:
    if not count:
        return
    _swatch(canvas, colour, start, y, end - start, _BAR)
    if start:
        canvas.line(f"M{start:.1f} {y}v{_BAR}", "paper", 1.5)
    middle = (start + end) / 2
    for label in (f"{count} {word}", str(count)):
        needed = text_width(label, bold=True) + 10
        if needed < end - start:
            if colour == "open":
                canvas.rect(middle - needed / 2, y + 9, needed, _BAR - 18, "open")
            ink = "ink" if colour == "open" else "paper"
            canvas.text(middle, y + _BAR / 2 + 4.5, label, ink, anchor="middle", bold=True)
            return


def _swatch(canvas: Canvas, colour: str, x: float, y: float, width: float, height: float) -> None:
    if colour == "open":
        canvas.hatched(x, y, width, height)
    else:
        canvas.rect(x, y, width, height, colour)


def _rate(canvas: Canvas, panel: Panel, y: float) -> float:
    rate, interval = panel.table.rate_of(panel.tally), panel.table.interval_of(panel.tally)
    if rate is None or interval is None:
        return y
    x, low, high = (canvas.width * value for value in (rate, *interval))
    canvas.line(f"M{low:.1f} {y + 7}v10m0-5H{high:.1f}m0-5v10", weight=1.5)
    canvas.shape(f"M{x:.1f} {y + 6}l6 6-6 6-6-6z")
    label = f"Rate {percent(rate)}, 95% interval {percent(interval[0])} to {percent(interval[1])}"
    canvas.text(x, y + 36, label, anchor="middle", size=14, bold=True)
    return y + 41


def _axis(canvas: Canvas, y: float) -> float:
    canvas.line(f"M0 {y}H{canvas.width}", "rule")
    for share in range(0, 101, 25):
        x = canvas.width * share / 100
        canvas.line(f"M{x:.1f} {y}v5", "rule")
        canvas.text(x, y + 19, f"{share}%", "muted", anchor="middle", size=12)
    return y + 19


def _key(canvas: Canvas, y: float) -> float:
    """Draw the legend in the order of the bar, so that it can be read without colour."""
    x = 0.0
    for colour, label in _KEY.items():
        _swatch(canvas, colour, x, y, 12, 12)
        canvas.text(x + 17, y + 10.5, label, "muted", size=12)
        x += 17 + text_width(label, 12) + (18 if canvas.width > 500 else 6)
    return y + 16
