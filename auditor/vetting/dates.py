"""Reads a date as people and tools spell it, and refuses one that could be either of two days."""

from datetime import UTC, date, datetime

from auditor.evidence.patterns import regex

# Seconds or milliseconds since 1970. pandas writes dates to JSON that way.
_EPOCH = regex(r"(\d{9,10})(?:\d{3})?(?:\.0+)?")
_YEAR_FIRST = regex(r"\d{4}")
_LONGEST = 80
# The parser fills what is missing from a default, so a part that follows the default is missing.
_DEFAULTS = (datetime(2001, 1, 1), datetime(2002, 3, 2))


class DateError(ValueError):
    """A text is not one certain day. The message completes a sentence that starts with the text."""


def read_date(text: str) -> date:
    """Return the day that a text names. A time with a zone counts as its day in UTC."""
    text = text.strip()
    epoch = _EPOCH.fullmatch(text)
    if epoch:
        return datetime.fromtimestamp(int(epoch[1]), UTC).date()
    try:
        return _day_of(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        return _read_freely(text)


def _read_freely(text: str) -> date:
    year_first = bool(_YEAR_FIRST.match(text))
    first, second = (_parse(text, default, day_first=False) for default in _DEFAULTS)
    if first.year != second.year or f"{first.year:04}" not in text:
        raise DateError("has no year of four digits")
    if first.date() != second.date():
        raise DateError("names no single day")
    # Nobody writes the year, then the day, then the month.
    swapped = first if year_first else _parse(text, _DEFAULTS[0], day_first=True)
    if swapped != first:
        raise DateError(f"could be {first.date()} or {swapped.date()}")
    return _day_of(first)


def _parse(text: str, default: datetime, day_first: bool) -> datetime:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int:
        return offset or 0  # An abbreviation such as CST has several meanings, so it is ignored.

    try:
        if len(text) > _LONGEST:
            raise ValueError(text)
        parsed: datetime = parser.parse(text, default=default, dayfirst=day_first, tzinfos=zone)
        _day_of(parsed)  # An impossible zone fails only when it is used.
    except (ValueError, ArithmeticError):
        raise DateError("is not a date") from None
    return parsed


def _day_of(moment: datetime) -> date:
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
