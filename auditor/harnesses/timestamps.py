"""Removes the time that a log collector puts in front of every line of a program's output."""

from auditor.evidence.patterns import regex
from auditor.evidence.text import Stream

TIMESTAMP = r"\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)\]?"
"""An RFC 3339 time, as from `docker logs --timestamps` or GitHub Actions. Jenkins adds brackets."""

_PREFIX = regex(rf"^{TIMESTAMP}(?: |$)")


def without_timestamps(log: Stream) -> Stream:
    """Drop the time from the start of each line, if every line that is not empty has one.

    Where only some lines have one, the tests logged those themselves, and they stay as they are.
    """
    if any(log.lines) and all(map(_PREFIX.match, filter(None, log.lines))):
        return log.with_lines(_PREFIX.sub("", line) for line in log.lines)
    return log
