"""Finds messages and lines in a file that Python's `logging` wrote, without decoding all of it.

A failure can repeat its traceback for megabytes, and decoded text can take four times the memory of
its bytes. So phrases are looked for in the bytes, and patterns in one small piece at a time.
"""

import re
from collections.abc import Iterator
from itertools import islice

from auditor.evidence.patterns import regex
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream, as_utf8

STAMP = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
"""The pattern of the time at which a message was logged."""

# What precedes a message, such as `2025-01-02 03:04:05,678 - INFO - `. Forks of the harness lay out
# the time, the logger's name and the level in their own ways.
_LOGGER = regex(
    rf"(?:(?:\[?{STAMP}.{{0,200}}?)?\b(?:DEBUG|INFO|WARNING|ERROR)(?::[\w.-]+:|[] :|-]{{1,9}}))?"
)
_NEXT_ENTRY = regex(rf"\n(?:\[?{STAMP}|(?:INFO|WARNING|ERROR)\b)")
_LONGEST_PREFIX = 300
_LONGEST_MESSAGE = 100_000
_LINES_CITED = 9
_PIECE_SIZE = 2048
_MOST_BYTES_IN_A_CHARACTER = 4


class LoggedMessages:
    """One log. Positions are offsets into its bytes in UTF-8, and -1 means not found."""

    def __init__(self, file: str, data: bytes) -> None:
        self._file = file
        self._data = as_utf8(data)
        self._view = memoryview(self._data)
        self._last: dict[tuple[bytes, ...], int] = {}
        self._ends: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._data)

    def text_from(self, start: int, most: int, stop: int | None = None) -> str:
        """Decode up to `most` characters from `start`."""
        return self._decode(self._view[start:stop][: most * _MOST_BYTES_IN_A_CHARACTER])[:most]

    def text_before(self, stop: int, most: int) -> str:
        """Decode up to `most` characters that end at `stop`."""
        start = max(stop - (most + 1) * _MOST_BYTES_IN_A_CHARACTER, 0)
        return self._decode(self._view[start:stop])[-most:]

    def find(self, phrase: bytes, start: int = 0, stop: int | None = None) -> int:
        """Find the first place where a phrase occurs, whether or not it starts a message."""
        return self._data.find(phrase, start, stop)

    def find_in_message(self, phrase: bytes, at: int) -> int:
        """Find a phrase in the message at `at`."""
        return self.find(phrase, at, self.end_of_message(at)) if at >= 0 else -1

    def last(self, *phrases: bytes) -> int:
        """Find the last logged message that starts with one of these phrases."""
        if phrases not in self._last:
            latest = -1
            for phrase in reversed(phrases):  # They are given in the order that they are logged.
                latest = max(latest, self._last_after(phrase, latest + 1))
            self._last[phrases] = latest
        return self._last[phrases]

    def _last_after(self, phrase: bytes, after: int) -> int:
        data, at = self._data, len(self._data)
        # A repeated traceback quotes the phrase after the same words, which need only one check.
        not_a_logger = None
        while (at := data.rfind(phrase, after, at)) >= 0:
            if not_a_logger and data.endswith(not_a_logger, 0, at):
                continue
            if self._follows_logger(at):
                break
            newline = data.rfind(b"\n", max(at - _LONGEST_PREFIX, 0), at)
            not_a_logger = data[newline:at] if newline >= 0 else None
        return at

    def _follows_logger(self, at: int) -> bool:
        before = self.text_before(at, _LONGEST_PREFIX + 1)
        start = before.rfind("\n", -_LONGEST_PREFIX) + 1
        return len(before) - start <= _LONGEST_PREFIX and bool(_LOGGER.fullmatch(before, start))

    def lines_with(self, pattern: re.Pattern[str], start: int = 0) -> Iterator[int]:
        """Yield the start of the line in which each match ends, searching from `start`.

        A match must lie within one line and the newline before it.
        """
        data = self._data
        while start < len(data):
            stop = self._end_of_line(start + _PIECE_SIZE)
            text, searched = self._decode(self._view[start:stop]), 0
            for found in pattern.finditer(text):
                for _ in range(text.count("\n", searched, found.end())):
                    start = data.index(b"\n", start) + 1
                searched = found.end()
                yield start
            start = stop

    def end_of_message(self, at: int) -> int:
        """Find the newline before the next log entry. A message can span many lines."""
        if at not in self._ends:
            entries = self.lines_with(_NEXT_ENTRY, self._end_of_line(at))
            self._ends[at] = next(entries, len(self._data) + 1) - 1
        return self._ends[at]

    def lines_of_message(self, at: int) -> Iterator[str]:
        """Yield the lines of the message at `at` that follow its first."""
        newline, end = self._end_of_line(at), self.end_of_message(at)
        while newline < end:
            start, newline = newline + 1, self._end_of_line(newline + 1)
            yield self._decode(self._view[start:newline])

    def line(self, start: int) -> str:
        """Return the text from `start` to the end of its line, cut short as a cite is."""
        return self.text_from(start, LONGEST_QUOTE, self._end_of_line(start)).rstrip("\r")

    def cite(self, at: int) -> Cite:
        """Cite the line that contains `at`."""
        start = self._data.rfind(b"\n", 0, at) + 1
        return Cite(self._file, self._data.count(b"\n", 0, at) + 1, self.line(start))

    def cite_message(self, at: int) -> tuple[Cite, ...]:
        """Cite the first lines of the message at `at`."""
        first = self.cite(at)
        rest = enumerate(islice(self.lines_of_message(at), _LINES_CITED - 1), first.line + 1)
        more = (Cite(self._file, number, line.rstrip()[:LONGEST_QUOTE]) for number, line in rest)
        return (first, *(cite for cite in more if cite.text))

    def message_stream(self, at: int) -> Stream:
        """Return the lines of the message at `at` that follow its first, up to a limit."""
        lines = self.text_from(at, _LONGEST_MESSAGE, self.end_of_message(at)).split("\n")[1:]
        return Stream(self._file, [line.rstrip() for line in lines], self.cite(at).line + 1)

    def _end_of_line(self, at: int) -> int:
        newline = self._data.find(b"\n", at)
        return newline if newline >= 0 else len(self._data)

    @staticmethod
    def _decode(piece: memoryview) -> str:
        return str(piece, "utf-8", "replace")
