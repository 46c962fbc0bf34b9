"""Holds the lines of a very long log as bytes, and decodes them a page at a time.

A list of strings takes about 60 bytes for each line, and four bytes for each character of a line
with an emoji. `PagedLines` acts as such a list, so parsers need not know which one they have.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple, overload

PAGE_SIZE = 1 << 15
_MOST_OPEN = 4
_LONG_LINE_BYTES = 1 << 20
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}".encode()


def page_bytes(text: str) -> bytes:
    """Encode text for a page."""
    # 0xFF decodes to the replacement character again, so binary output does not triple in size.
    return text.encode().replace(_REPLACEMENT, b"\xff")


class LinePage(NamedTuple):
    """Some lines in UTF-8, with a newline between each and the next. A long line is alone."""

    data: bytes | bytearray | memoryview
    size: int
    """The number of lines."""

    @classmethod
    def of(cls, lines: Sequence[str]) -> LinePage:
        """Encode at least one line."""
        return cls(page_bytes("\n".join(lines)), len(lines))

    @property
    def text(self) -> str:
        """The lines as one string."""
        return str(self.data, "utf-8", "replace")


class _LongLine:
    """The long line that was used last. Copies of a log share it, so that it is in memory once."""

    def __init__(self) -> None:
        self._page: LinePage | None = None
        self._text = ""

    def text_of(self, page: LinePage) -> str:
        if page is not self._page:
            self._page, self._text = None, ""  # Free the last one before the next is decoded.
            self._page, self._text = page, page.text
        return self._text


class _Book:
    """The pages of one log, of which the last few to be used are kept as lists."""

    def __init__(self, pages: list[LinePage], long_line: _LongLine) -> None:
        self.pages, self.long_line = pages, long_line
        self.starts = [0, *accumulate(page.size for page in pages)]
        """The index of each page's first line, and then the number of lines."""
        self._open: dict[int, list[str]] = {}
        self._edited: set[int] = set()
        self._latest: tuple[int, list[str]] = (0, [])
        """The page that was read last, which is one of the open ones, and its first index."""

    def number_of(self, index: int) -> int:
        return bisect_right(self.starts, index) - 1

    def lines(self, number: int) -> list[str]:
        lines = self._open.get(number)
        if lines is None:
            page = self.pages[number]
            if page.size == 1 and len(page.data) > _LONG_LINE_BYTES:
                return [self.long_line.text_of(page)]
            if len(self._open) == _MOST_OPEN:
                self.save()
                del self._open[next(iter(self._open))]
            lines = self._open[number] = page.text.split("\n")
        self._latest = self.starts[number], lines
        return lines

    def line(self, index: int) -> str:
        first, lines = self._latest
        if 0 <= index - first < len(lines):
            return lines[index - first]
        number = self.number_of(index)
        return self.lines(number)[index - self.starts[number]]

    def between(self, span: range) -> Iterator[str]:
        first, lines = self._latest
        if first <= span.start <= span.stop <= first + len(lines):
            return iter(lines[span.start - first : span.stop - first])
        return chain.from_iterable(self.on_page(n, span) for n in self.numbers(span))

    def numbers(self, span: range) -> range:
        return range(self.number_of(span[0]), self.number_of(span[-1]) + 1) if span else range(0)

    def on_page(self, number: int, span: range) -> list[str]:
        first = self.starts[number]
        return self.lines(number)[max(span.start - first, 0) : span.stop - first]

    def edit(self, index: int, line: str) -> None:
        number = self.number_of(index)
        self.lines(number)[index - self.starts[number]] = line
        if number in self._open:
            self._edited.add(number)
        else:
            self.pages[number] = LinePage.of([line])

    def save(self) -> None:
        """Encode the pages that were edited."""
        while self._edited:
            number = self._edited.pop()
            self.pages[number] = LinePage.of(self._open[number])


class PagedLines(Sequence[str]):
    """Consecutive lines of a log. A slice shares its pages, so `copy` it before an edit."""

    __slots__ = ("_book", "_span")

    def __init__(self, book: _Book, span: range) -> None:
        self._book, self._span = book, span

    @classmethod
    def of_pages(cls, pages: Iterable[LinePage]) -> PagedLines:
        """Put pages one after another."""
        book = _Book(list(pages), _LongLine())
        return cls(book, range(book.starts[-1]))

    @classmethod
    def of(cls, lines: Iterable[str]) -> PagedLines:
        """Gather lines into pages as they come."""
        return cls.of_pages(_pages(lines))

    def copy(self) -> PagedLines:
        """Return the same lines, to be edited apart from these."""
        self._book.save()
        numbers = self._book.numbers(self._span)
        skipped = self._span.start - self._book.starts[numbers.start] if numbers else 0
        book = _Book(self._book.pages[numbers.start : numbers.stop], self._book.long_line)
        return PagedLines(book, range(skipped, skipped + len(self)))

    def __len__(self) -> int:
        return len(self._span)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> Lines: ...

    def __getitem__(self, index: int | slice) -> str | Lines:
        book = self._book
        if not isinstance(index, slice):
            return book.line(self._span[index])
        if index.step in (None, 1):
            return PagedLines(book, self._span[index])
        return [self[at] for at in range(len(self))[index]]

    def __setitem__(self, index: int, line: str) -> None:
        self._book.edit(self._span[index], line)

    def __iter__(self) -> Iterator[str]:
        return self._book.between(self._span)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | PagedLines):
            return NotImplemented
        return self is other or (len(self) == len(other) and all(map(str.__eq__, self, other)))

    def texts(self) -> Iterator[str]:
        """Yield the lines a page at a time. Joined by newlines, these are the whole text."""
        book, span = self._book, self._span
        book.save()
        for number in book.numbers(span):
            is_whole = span.start <= book.starts[number] and book.starts[number + 1] <= span.stop
            page = book.pages[number]
            yield page.text if is_whole and page.size > 1 else "\n".join(book.on_page(number, span))

    def mention(self, phrases: Collection[str]) -> bool:
        """Whether the whole text contains any of the phrases, which may span lines."""
        reach = max(map(len, phrases), default=0) + 1
        tail = ""
        for text in self.texts():
            seam = tail + text[:reach]
            if any(phrase in text or phrase in seam for phrase in phrases):
                return True
            tail = f"{tail}{text[-reach:]}\n"[-reach:]
        return False


Lines = list[str] | PagedLines
"""Lines that can be edited one at a time."""


def _pages(lines: Iterable[str]) -> Iterator[LinePage]:
    page: list[str] = []
    size = 0
    for line in lines:
        size += len(line) + 1
        if size > PAGE_SIZE and page:
            yield LinePage.of(page)
            page, size = [], len(line) + 1
        page.append(line)
    if page:
        yield LinePage.of(page)


def editable(lines: Sequence[str]) -> Lines:
    """Copy lines. Unlike `list`, this keeps those of a long log in pages."""
    return lines.copy() if type(lines) is PagedLines else list(lines)


def blank_out(lines: Lines, start: int, stop: int) -> None:
    """Make the lines from `start` up to `stop` empty, so that the others keep their numbers."""
    for index in range(start, stop):
        lines[index] = ""
