"""Counts, percentages and lists of names, as notes and reports word them."""

from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 cell" or "2 patches"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}es" if noun.endswith(("s", "ch")) else f"{count} {noun}s"


def some(names: Sequence[str], most: int = 3) -> str:
    """List the first few names, as in "a, b, c and 4 more"."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def percent(fraction: float) -> str:
    """Format a fraction, adding digits as needed so that only 0 is 0.0% and only 1 is 100.0%."""
    digits = 1
    while 0 < fraction < 1 and digits < 6 and round(100 * fraction, digits) in (0, 100):
        digits += 1
    return f"{100 * fraction:.{digits}f}%"


def percent_range(ends: tuple[float, float]) -> str:
    """Return "20.0% to 60.0%", or one percentage when both ends are equal."""
    low, high = ends
    return percent(low) if low == high else f"{percent(low)} to {percent(high)}"
