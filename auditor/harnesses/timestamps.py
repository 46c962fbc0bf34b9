"""Removes the time that a log collector puts in front of every line of a program's output."""

from itertools import filterfalse

from auditor.evidence.patterns import regex
from auditor.evidence.text import Stream
from auditor.runners.registry import read_output

TIMESTAMP = r"\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)\]?"
"""An RFC 3339 time, as from `docker logs --timestamps` or GitHub Actions. Jenkins adds brackets."""

_PREFIX = regex(rf"^{TIMESTAMP}(?: |$)")


def without_timestamps(log: Stream) -> Stream:
    """Drop the time from the start of each line, if most lines have one.

    A collector adds some lines of its own with no time. But if a runner reports in such lines, it
    was the tests that logged the times, and they stay.
    """
    sample = [line for line in log.sample() if line]
    if 2 * len(list(filter(_PREFIX.match, sample))) <= len(sample):
        return log
    if read_output([log.with_lines(filterfalse(_PREFIX.match, log.lines))]):
        return log
    return log.with_lines(_PREFIX.sub("", line) for line in log.lines)
