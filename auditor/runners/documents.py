"""Finds JSON reports in a log, and maps their objects back to lines that can be cited."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from auditor.evidence.json_access import JsonObject
from auditor.evidence.paged_lines import editable
from auditor.evidence.patterns import regex
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream, wellformed
from auditor.runners.tracebacks import exceptions

_MOST_ERROR_LINES = 12
_BLOCK = 1024
"""Lines are counted once for each block of this many characters."""
# A brace, or a JSON string with the colon that makes it a key: `{`, `"adds"`, `"title":`.
_TOKEN = regex(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[{}]')


class JoinedLines:
    """A stream as one string, in which a character offset can be cited by its line."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.string = "\n".join(stream.texts())
        blocks = range(0, len(self.string), _BLOCK)
        newlines = (self.string.count("\n", start, start + _BLOCK) for start in blocks)
        self._lines_before = [0, *itertools.accumulate(newlines)]

    def index(self, offset: int) -> int:
        """The index of the line that contains a character offset."""
        block = min(offset, len(self.string)) // _BLOCK
        return self._lines_before[block] + self.string.count("\n", block * _BLOCK, offset)

    def cite(self, offset: int) -> Cite:
        """Quote the line from `offset` onwards, because a whole report may be on a single line."""
        quote = self.string[offset : offset + LONGEST_QUOTE].partition("\n")[0]
        return Cite(self.stream.file, self.stream.first + self.index(offset), quote)


@dataclass(frozen=True, slots=True)
class Document:
    """A JSON document that was found in a stream."""

    root: JsonObject | None
    """`None` if the document is truncated or malformed."""
    text: JoinedLines
    offsets_by_id: dict[int, int]
    """Where to cite each decoded object, by the object's `id()`."""

    def cite(self, value: object) -> Cite:
        """Cite an object of this document at its name, or at its opening brace if it has none."""
        return self.text.cite(self.offsets_by_id.get(id(value), 0))


def json_documents(stream: Stream, signature: re.Pattern[str], name_key: str) -> Iterator[Document]:
    """Each JSON object that starts at the beginning of a line and contains `signature`.

    Only the stream's first non-blank line may be indented. `name_key` is the key that gives a
    test's name, and is where `Document.cite` points.
    """
    first = next((index for index, line in enumerate(stream.lines) if line.strip()), 0)
    starts = (
        index
        for index, line in enumerate(stream.lines)
        if (line.lstrip() if index == first else line).startswith("{")
    )
    for start, stop in itertools.pairwise(itertools.chain(starts, [len(stream.lines)])):
        text = JoinedLines(stream.part(start, stop))
        if signature.search(text.string):
            yield _decode(text, f'"{name_key}"')


def without_output_before(stream: Stream, opening: re.Pattern[str]) -> Stream:
    """The stream without the text that a test left unfinished on the line where a report opens.

    An indented line is left alone, because that is how runners quote what a test printed.
    """
    lines = editable(stream.lines)
    for index, line in enumerate(stream.lines):
        if (found := opening.search(line)) and not line.startswith((" ", "\t", "+ ")):
            lines[index] = line[found.start() :]
    return Stream(stream.file, lines, stream.first)


def _decode(text: JoinedLines, name_key: str) -> Document:
    closed: list[JsonObject] = []

    def remember(value: JsonObject) -> JsonObject:
        closed.append(value)
        return value

    try:
        root, end = json.JSONDecoder(object_hook=remember).raw_decode(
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


def error_of(cite: Cite, message: str) -> tuple[Cite, ...]:
    """A report's error message as `Observation.error`. Each line is cited at the test's entry.

    Of a Python traceback only the exceptions are kept, and of any other message its start.
    """
    if not message:
        return ()
    text = Stream("", wellformed(message).strip("\n").split("\n"))
    lines = [raised.text for raised in exceptions(text, 0, len(text.lines))] or [
        line[:LONGEST_QUOTE]
        for line in itertools.takewhile(_is_no_frame, text.lines[:_MOST_ERROR_LINES])
    ]
    return tuple(cite._replace(text=line) for line in lines if line.strip())


def _is_no_frame(line: str) -> bool:
    return not line.lstrip().startswith(("at ", ">", "def "))


def one_or_more_strings(parent: JsonObject, key: str) -> list[str]:
    """The strings under `key`, whose value may be a list or a single string."""
    value = parent.get(key)
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]


def count_at(parent: JsonObject, *keys: str) -> int:
    """The sum of the values under `keys` that are positive integers. Booleans are ignored."""
    values = (parent.get(key) for key in keys)
    return sum(value for value in values if type(value) is int and value > 0)
