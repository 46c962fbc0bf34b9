"""Finds JSON documents in a stream, and turns places in a document back into lines."""

import bisect
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from auditor.evidence.text import Cite, Stream

_LONGEST_QUOTE = 400
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[{}]')

JsonObject = dict[str, Any]


class Text:
    """A stream as one string."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.string = "\n".join(stream.lines)
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in stream.lines)]

    def index(self, offset: int) -> int:
        return min(bisect.bisect_right(self._starts, offset), len(self.stream.lines)) - 1

    def offset(self, index: int) -> int:
        return self._starts[index]

    def cite(self, offset: int) -> Cite:
        """Quotes from `offset` on, because a whole report may be a single line."""
        index = self.index(offset)
        column = offset - self._starts[index]
        quote = self.stream.lines[index][column : column + _LONGEST_QUOTE]
        return Cite(self.stream.file, self.stream.first + index, quote)


@dataclass(frozen=True, slots=True)
class Document:
    root: JsonObject | None
    """`None` for one that is cut short or malformed."""
    text: Text
    places: dict[int, int]

    def cite(self, value: object) -> Cite:
        """The line that names an object of this document, or else the one that opens it."""
        return self.text.cite(self.places.get(id(value), 0))


def json_documents(stream: Stream, signature: re.Pattern[str], name_key: str) -> Iterator[Document]:
    """Each object that holds `signature` and opens at the start of a line, or of the stream."""
    first = next((index for index, line in enumerate(stream.lines) if line.strip()), 0)
    starts = [
        index
        for index, line in enumerate(stream.lines)
        if (line.lstrip() if index == first else line).startswith("{")
    ]
    for start, stop in itertools.pairwise([*starts, len(stream.lines)]):
        text = Text(stream.part(start, stop))
        if signature.search(text.string):
            yield _decode(text, f'"{name_key}"')


def _decode(text: Text, name_key: str) -> Document:
    closed: list[JsonObject] = []

    def note(value: JsonObject) -> JsonObject:
        closed.append(value)
        return value

    try:
        root, end = json.JSONDecoder(object_hook=note).raw_decode(
            text.string, text.string.index("{")
        )
    except (ValueError, RecursionError):
        return Document(None, text, {})
    # The decoder gives no positions, but it finishes objects in the order that they close.
    opened: list[int] = []
    offsets: list[int] = []
    for token in _TOKEN.finditer(text.string, 0, end):
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}":
            offsets.append(opened.pop())
        elif token[2] and token[1] == name_key:
            opened[-1] = token.start()
    return Document(root, text, dict(zip(map(id, closed), offsets, strict=True)))


def object_at(parent: JsonObject, key: str) -> JsonObject:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def objects_at(parent: JsonObject, key: str) -> list[JsonObject]:
    value = parent.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string_at(parent: JsonObject, key: str) -> str:
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def strings_at(parent: JsonObject, key: str) -> list[str]:
    value = parent.get(key)
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]


def count_at(parent: JsonObject, *keys: str) -> int:
    return sum(value for key in keys if type(value := parent.get(key)) is int and value > 0)
