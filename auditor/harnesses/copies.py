"""Recognises the names that file managers and people give to a copy of a task's folder."""

import re

from auditor.evidence.patterns import regex

# `NAME copy 2` and `NAME 2` on macOS, `NAME - Copy` on Windows and `NAME (1)` from a browser. Each
# is translated, but a task's id has no space, so whatever follows one is taken as the mark.
_COPY = regex(
    r"Copy (?:\(\d+\) )?of (.+)|(\S+) .+"
    r"|(.+?)(?:[-_.](?:copy|bak|backup|old|orig)[-_.]?\d*|~|\(\d+\))",
    re.IGNORECASE | re.DOTALL,
)


def original_name(name: str) -> str | None:
    """Return the name of which this one would be a copy's, or `None`.

    It is a copy only if a task's folder of that name lies beside it.
    """
    found = _COPY.fullmatch(name)
    return found[found.lastindex or 0] if found else None
