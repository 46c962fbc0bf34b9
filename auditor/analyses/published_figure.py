"""Reads a published score, as papers and leaderboards write it."""

import re
from fractions import Fraction
from typing import NamedTuple

from auditor.errors import InputError
from auditor.evidence.patterns import regex

_COUNT = r"\d{1,3}(?:,\d{3}){1,2}|\d{1,9}"
_FIGURE = regex(
    rf"(?:(?P<percent>\d{{1,3}}(?:[.,]\d{{1,9}})?) ?(?:%|percent)|(?P<share>[01]?\.\d{{1,9}})"
    rf"|(?P<count>{_COUNT}))(?: ?(?:/|of|out of|on) ?(?P<total>{_COUNT})(?: tasks| instances)?)?",
    re.ASCII,
)
# `pass@5` or `pass^5`, before or after the number, with the words that join the two.
_MEASURE = regex(
    r"(?:\bat |\()?pass ?(?P<sign>[@^]) ?(?P<k>\d{1,6})\b\)?(?: ?[:=]| is\b)?", re.ASCII
)
_REMEDY = 'Write it as "33.6% of 500", "168 of 500", "168/500", "33.6%" or "pass@5 80%".'


class Measure(NamedTuple):
    """pass@k, or with `every`, pass^k."""

    k: int
    every: bool = False

    def __str__(self) -> str:
        return f"pass{'^' if self.every else '@'}{self.k}"


class Figure(NamedTuple):
    """A published score. The rates from `least` to `most` round to it as it was written."""

    text: str
    least: Fraction
    most: Fraction
    total: int | None
    measure: Measure | None = None
    """`None` for a plain pass rate."""


def parse_figure(text: str) -> Figure:
    """Read a count or a rate, or raise `InputError`."""
    text = " ".join(text.split())
    named = _MEASURE.search(text.lower())
    measure = Measure(int(named["k"]), named["sign"] == "^") if named else None
    number = " ".join(_MEASURE.sub("", text.lower(), count=1).split())
    found = _FIGURE.fullmatch(number.removeprefix("of ") if named else number)
    if found is None or (found["count"] and not found["total"]) or (measure and not measure.k):
        raise InputError(f'"{text[:100]}" cannot be read as a pass rate.', _REMEDY)
    total = int(found["total"].replace(",", "")) if found["total"] else None
    if found["count"]:
        rate, slack = Fraction(int(found["count"].replace(",", "")), total or 1), Fraction(0)
    else:
        digits = (found["percent"] or found["share"]).replace(",", ".")
        scale = 100 if found["percent"] else 1
        rate = Fraction(digits) / scale
        slack = Fraction(1, 2 * scale * 10 ** len(digits.partition(".")[2]))
    if rate > 1 or total == 0:
        raise InputError(f'"{text}" is not a rate between none and all.', _REMEDY)
    least, most = max(rate - slack, Fraction(0)), min(rate + slack, Fraction(1))
    return Figure(text, least, most, total, measure)
