"""Picks the exceptions out of a Python traceback, in the interpreter's style or in pytest's."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from auditor.evidence.patterns import regex
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import prefix_bounds

PYTHON_CRASH = regex(r"Traceback \(most recent call last\):|Fatal Python error: ")
"""The first line of the interpreter's report of a crash."""

_MOST_EXCEPTIONS = 5
# pytest marks an exception: `E   OSError: ...`. Further lines of its message are marked too.
_MARK = "E   "
# A frame in the interpreter's style. In an exception group it has a margin: `    |   File "...`.
_FRAME = regex(r'((?: +\| )?)  File "')
# The line of `unittest.mock` that raises a `side_effect`.
_RAISED_BY_A_MOCK = ("raise effect", "raise result")


def exceptions(stream: Stream, start: int, stop: int) -> tuple[Cite, ...]:
    """The first line of each exception in the traceback at `lines[start:stop]`, oldest first.

    An exception that a mock raised is left out, since it is an input that the test chose.
    """
    lines = stream.lines
    is_native = any(line.startswith("Traceback") for line in lines[start : start + 4])
    marked = _marked(stream, start, stop)
    first = None if is_native else next(marked, None)
    found: Iterable[int]
    if first is None:
        found = _after_frames(stream, start, stop)
    else:
        marked = chain([first], marked)
        # A blank line of a message is a bare `E` once trailing spaces are removed.
        found = (index for index in marked if not (index and lines[index - 1][:2] in ("E ", "E")))
    return tuple(
        stream.cite(index)
        for index in deque(found, _MOST_EXCEPTIONS)
        if not any(line.endswith(_RAISED_BY_A_MOCK) for line in lines[max(index - 2, 0) : index])
    )


def _marked(stream: Stream, start: int, stop: int) -> Iterator[int]:
    low, high = prefix_bounds(_MARK)
    for index, line in enumerate(stream.lines[start:stop], start):
        if low <= line < high:
            yield index


def _after_frames(stream: Stream, start: int, stop: int) -> Iterator[int]:
    """The interpreter prints an exception on the first line that is not indented like a frame."""
    remaining = enumerate(stream.lines[start:stop], start)
    for _, first_line in remaining:
        if frame := _FRAME.match(first_line):
            low, high = prefix_bounds(f"{frame[1]} ")
            for index, line in remaining:
                if not low <= line < high and line.strip(" |"):
                    yield index
                    break
