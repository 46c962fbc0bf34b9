"""Turns untrusted bytes into numbered lines that a verdict can cite."""

import codecs
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, count, islice
from typing import NamedTuple, Self

from auditor.evidence.paged_lines import PAGE_SIZE, LinePage, Lines, PagedLines, page_bytes
from auditor.evidence.patterns import regex

# Terminal escapes: colours and cursor moves, window titles and links, and character set changes.
_ESCAPES = regex(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")
_ESCAPES_IN_BYTES = regex(_ESCAPES.pattern.encode())
_LINES_SAMPLED = 50
# A file with more bytes or more lines is held in pages, which are smaller and slower than a list.
_MOST_LISTED_BYTES, _MOST_LISTED_LINES = 4 << 20, 200_000
LONGEST_QUOTE = 400
"""The most characters of a line that a cite holds."""
MOST_CITED = 10_000
"""The most lines that `Stream.cite_each` cites."""


class Cite(NamedTuple):
    """One line of one evidence file. Lines count from 1, as `grep -n` counts them."""

    file: str
    line: int
    text: str


def decode(data: bytes) -> str:
    """Decode a whole file at once. This never fails: bytes that make no sense become U+FFFD."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")


def as_utf8(data: bytes) -> bytes | bytearray:
    """Return a file in UTF-8 with no byte order mark, so that it can be decoded in pieces."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _recoded(memoryview(data), "utf-16")
    return data.removeprefix(codecs.BOM_UTF8)


def _recoded(data: memoryview, encoding: str) -> bytearray:
    """Decode text and encode it as a page is, without holding all of it as a string."""
    recoded = bytearray()
    pieces = (bytes(data[at : at + PAGE_SIZE]) for at in range(0, len(data), PAGE_SIZE))
    for text in codecs.iterdecode(pieces, encoding, "replace"):
        recoded += page_bytes(text)
    return recoded


def encode(text: str) -> bytes:
    """Turn a caller's text into bytes. This never fails.

    Python holds the bytes of a file that is not UTF-8 as lone surrogates, and those are restored.
    """
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def wellformed(text: str) -> str:
    """Write lone surrogates and NULs as escapes, since JSON and PostgreSQL refuse them."""
    if not text.isascii():
        text = text.encode("utf-8", "backslashreplace").decode()
    return text.replace("\0", "\\x00")


def _split(text: str) -> list[str]:
    """Split text into lines, without terminal escapes or the carriage returns at their ends."""
    if "\x1b" in text:
        text = _ESCAPES.sub("", text)
    lines = text.split("\n")
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def _cleaned_line(line: memoryview) -> bytearray:
    """Clean one line as `_split` does, without holding it as a string. A progress bar is long."""
    # Invalid bytes are replaced first, so that those around an escape cannot join into a character.
    whole, cleaned, start = memoryview(_recoded(line, "utf-8")), bytearray(), 0
    for escape in _ESCAPES_IN_BYTES.finditer(whole):
        cleaned += whole[start : escape.start()]
        start = escape.end()
    cleaned += whole[start:]
    while cleaned.endswith(b"\r"):
        cleaned.pop()
    return cleaned


def _pages(data: bytes | bytearray) -> Iterator[LinePage]:
    """Cut UTF-8 into pages. A page that needs no cleaning is a view of the file's own bytes."""
    start = 0
    while start <= len(data):
        newline = data.rfind(b"\n", start, start + PAGE_SIZE)
        newline = data.find(b"\n", start) if newline < 0 else newline
        stop = len(data) if newline < 0 else newline
        view = memoryview(data)[start:stop]
        page = LinePage(view, data.count(b"\n", start, stop) + 1)
        if data.find(b"\x1b", start, stop) == data.find(b"\r", start, stop) == -1:
            yield page
        elif page.size == 1:
            yield LinePage(_cleaned_line(view), 1)
        else:
            yield LinePage.of(_split(page.text))
        start = stop + 1


def _is_long(data: bytes) -> bool:
    size = len(data)
    return size > _MOST_LISTED_BYTES or (
        size > _MOST_LISTED_LINES and data.count(b"\n") > _MOST_LISTED_LINES
    )


def _is_padded(sample: Sequence[str]) -> bool:
    """Whether most lines end in a blank, as they do in a log that was copied from a terminal.

    In any other log such a blank is the program's own, and may be part of a test's name.
    """
    padded = len([line for line in sample if line and line[-1] in " \t"])
    # A runner that dies in its first test leaves one line, which ends in a blank of its own.
    return padded > 1 and 2 * padded > len(sample)


@dataclass(slots=True)
class Stream:
    """Consecutive lines of one file, without line ends or terminal colours.

    Treat a stream as immutable. It is not frozen only because a log makes so many streams that
    freezing them would slow an audit.
    """

    file: str
    lines: Sequence[str]
    first: int = 1
    """The line number, in the file, of `lines[0]`."""
    _text: str | None = field(default=None, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, file: str, data: bytes) -> Self:
        """Decode a whole file, drop its terminal escapes and padding, and split it into lines."""
        lines: Lines
        if _is_long(data):
            lines = PagedLines.of_pages(_pages(as_utf8(data)))
            lines = lines if lines[-1] else lines[:-1]
        elif not (lines := _split(decode(data)))[-1]:
            lines.pop()
        stream = cls(file, lines)
        if _is_padded(stream.sample()):
            return stream.with_lines(line.rstrip(" \t\r") for line in lines)
        return stream

    def with_lines(self, lines: Iterable[str]) -> Self:
        """A stream that starts where this one does, with other lines. A long log stays in pages."""
        gather = PagedLines.of if type(self.lines) is PagedLines else list
        return type(self)(self.file, gather(lines), self.first)

    @property
    def text(self) -> str:
        """The lines as one string. On a very long log, `texts` and `mentions` take less memory."""
        if self._text is None:
            self._text = "\n".join(self.lines)
        return self._text

    def texts(self) -> Iterable[str]:
        """The text in one or more pieces of whole lines, which are far quicker to search."""
        return self.lines.texts() if type(self.lines) is PagedLines else (self.text,)

    def mentions(self, phrases: Collection[str]) -> bool:
        """Whether the text contains any of the phrases."""
        if type(self.lines) is PagedLines:
            return self.lines.mention(phrases)
        text = self._text or self.text
        for phrase in phrases:  # noqa: SIM110 (Every runner asks this, and `any` is half as fast.)
            if phrase in text:
                return True
        return False

    def sample(self) -> Sequence[str]:
        """A few evenly spaced lines, to tell what most lines are like."""
        return self.lines[:: len(self.lines) // _LINES_SAMPLED + 1]

    def where(
        self, test: Callable[[str], object], start: int = 0, stop: int | None = None
    ) -> Iterator[int]:
        """The index of each line from `start` up to `stop` that passes the test."""
        return compress(count(start), map(test, self.lines[start:stop]))

    def is_only_trace(self) -> bool:
        """Whether nothing was printed, apart from a shell's trace of the commands."""
        return all(line.startswith("+ ") or not line.strip() for line in self.lines)

    def part(self, start: int, stop: int | None = None) -> Self:
        """The lines from index `start` up to `stop`, which keep their numbers."""
        return type(self)(self.file, self.lines[start:stop], self.first + start)

    def cite(self, index: int) -> Cite:
        """Cite `lines[index]` by its line number in the file. A long line is cut short."""
        # Every test gets a cite, and this is twice as quick as calling the class.
        return tuple.__new__(
            Cite, (self.file, self.first + index, self.lines[index][:LONGEST_QUOTE])
        )

    def cite_each(self, indexes: Iterable[int]) -> tuple[Cite, ...]:
        """Cite these lines. Of more than `MOST_CITED`, those in the middle are left out."""
        indexes = iter(indexes)
        first = list(islice(indexes, MOST_CITED // 2))
        return tuple(map(self.cite, (*first, *deque(indexes, MOST_CITED // 2)))) if first else ()

    def cite_end(self, count: int = 1) -> tuple[Cite, ...]:
        """Cite the last `count` lines that are not blank."""
        found: list[Cite] = []
        for index in reversed(range(len(self.lines))):
            if len(found) == count:
                break
            if self.lines[index].strip():
                found.append(self.cite(index))
        return tuple(reversed(found))
