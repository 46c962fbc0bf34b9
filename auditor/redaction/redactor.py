"""Removes what is private from anything that is published.

Invariants:
- Every line keeps its number, and a file with nothing private keeps its bytes.
- Redacting twice is the same as redacting once.
- A `sha256:` digest is never touched.
- The mark is one plain word that says nothing of what it hides. So it is safe inside JSON, XML
  and a test's name, and a name that is redacted in a log still matches its redacted listing.
"""

import codecs
import json
import os
import re
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from auditor.evidence.patterns import regex
from auditor.redaction.paths import find_paths
from auditor.redaction.secrets import find_secrets
from auditor.redaction.spans import Span

MARK = "REDACTED"

_NEVER_REDACTED = (regex(r"sha256:[0-9a-f]{64}"), regex(MARK))
# A line without its line ending. Each line of a span gets its own mark.
_LINE = regex(r"[^\r\n]+")
# A JSON string with its quotes, such as "a \"quoted\" word".
_JSON_STRING = regex(r'"(?:[^"\\]++|\\.)*+"')
_MAX_ROUNDS = 8
_CONTEXT_LENGTH = 8


class PrivateText(NamedTuple):
    """A piece of private text, with enough context to recognise it when it is cut short."""

    preceding: str
    """The few characters before it on its line."""
    text: str


class Redactor:
    """Removes local paths, secrets, and whatever the user's own `patterns` match."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [re.compile(pattern, re.MULTILINE) for pattern in patterns]
        self._folders = _local_folders()

    def text(self, text: str) -> str:
        """The text with each private part replaced by `MARK`."""
        return _repeat_until_stable(text, lambda text: _replace_spans(text, self._spans(text)))

    def quotation(self, text: str, known: Iterable[PrivateText]) -> str:
        """Redact an excerpt that may be cut off in the middle of something private.

        No pattern would find half a secret, so `known` gives what `private_in` found in the source.
        """
        return self.text(
            _replace_spans(text, [*self._spans(text), *_truncated_occurrences(text, known)])
        )

    def private_in(self, text: str) -> set[PrivateText]:
        """Everything private in the text, to pass to `quotation` for excerpts of it."""
        return {
            PrivateText(
                text[max(start - _CONTEXT_LENGTH, 0) : start].rpartition("\n")[2], text[start:end]
            )
            for start, end in self._spans(text)
        }

    def data(self, data: bytes) -> bytes:
        """Redact a file's bytes and keep its encoding. Bytes that cannot be decoded are kept."""
        if encoding := _utf16_encoding(data):
            even = len(data) - len(data) % 2
            text = self._redact_file(data[:even].decode(encoding, "surrogatepass"))
            data = text.encode(encoding, "surrogatepass") + data[even:]
        # A UTF-16 file is searched as bytes too, since one shell may append to another's log.
        text = self._redact_file(data.decode("utf-8", "surrogateescape"))
        return text.encode("utf-8", "surrogateescape")

    def value(self, value: Any) -> Any:
        """A JSON value with each string redacted, the keys of objects included."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        return value

    def _redact_file(self, text: str) -> str:
        body = text.removeprefix("\ufeff")
        byte_order_mark = text[: len(text) - len(body)]
        return byte_order_mark + (
            _repeat_until_stable(body, self._redact_json) if _is_json(body) else self.text(body)
        )

    def _redact_json(self, text: str) -> str:
        """Redact each string by itself, because escapes can hide a secret from the patterns.

        This also keeps a user's pattern from matching across a quote.
        """
        text = _JSON_STRING.sub(lambda match: self._redact_json_string(match[0]), text)
        # Strings with escapes were decoded and redacted above. In the raw text, their backslashes
        # could be mistaken for a Windows path.
        paths = (span for span in find_paths(text, self._folders) if "\\" not in text[slice(*span)])
        return _replace_spans(text, [*find_secrets(text), *paths])

    def _redact_json_string(self, literal: str) -> str:
        if "\\" not in literal and not any(
            pattern.search(literal[1:-1]) for pattern in self._patterns
        ):
            return literal
        value = json.loads(literal)
        redacted = self.text(value)
        return literal if redacted == value else json.dumps(redacted)

    def _spans(self, text: str) -> Iterator[Span]:
        yield from find_secrets(text)
        yield from find_paths(text, self._folders)
        for pattern in self._patterns:
            yield from (match.span() for match in pattern.finditer(text))


class NoRedactor(Redactor):
    """Publishes everything as it is."""

    def text(self, text: str) -> str:
        """The text, unchanged."""
        return text

    def data(self, data: bytes) -> bytes:
        """The bytes, unchanged."""
        return data

    def _spans(self, text: str) -> Iterator[Span]:
        return iter(())


def _truncated_occurrences(text: str, known: Iterable[PrivateText]) -> Iterator[Span]:
    """Where the text contains one of `known`, or only the beginning of one."""
    for preceding, whole in known:
        opening, at = (preceding + whole)[: _CONTEXT_LENGTH + 2], -1
        while opening and (at := text.find(opening, at + 1)) >= 0:
            start = at + len(preceding)
            end = start
            for character in whole:
                if not text.startswith(character, end):
                    break
                end += 1
            # If a letter or digit follows, this is another word that only starts the same way.
            if not text[end : end + 1].isalnum():
                yield start, end


def _local_folders() -> tuple[str, ...]:
    """The home, working and temporary folders of this machine.

    Top-level folders such as /testbed or /app are left out, because containers use them too.
    """
    folders = {os.path.expanduser("~")}
    for find in (os.getcwd, tempfile.gettempdir):
        with suppress(OSError):
            folders.add(find())
    folders |= set(map(os.path.realpath, folders))
    return tuple(
        sorted(folder for folder in folders if folder.startswith("/") and "/" in folder.strip("/"))
    )


def _repeat_until_stable(text: str, redact: Callable[[str], str]) -> str:
    """Redact until nothing changes, since one replacement can expose another match."""
    for _ in range(_MAX_ROUNDS):
        before, text = text, redact(text)
        if text == before:
            break
    return text


def _replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans with `MARK`, merging those that touch and sparing digests and marks."""
    merged: list[list[int]] = []
    for start, end in sorted(_whole_escapes(text, *span) for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    if not merged:
        return text
    kept = sorted(match.span() for pattern in _NEVER_REDACTED for match in pattern.finditer(text))
    pieces, position = [], 0
    for span in merged:
        for start, end in _outside(kept, *span):
            pieces += [text[position:start], _LINE.sub(MARK, text[start:end])]
            position = end
    return "".join(pieces) + text[position:]


def _whole_escapes(text: str, start: int, end: int) -> Span:
    """A span that starts inside a backslash escape takes the backslash too."""
    before = text[max(start - 64, 0) : start]
    return start - (len(before) - len(before.rstrip("\\"))) % 2, end


def _outside(kept: Sequence[Span], start: int, end: int) -> Iterator[Span]:
    """The parts of the span from `start` to `end` that overlap none of the sorted `kept` spans."""
    index = bisect_right(kept, start, key=lambda span: span[1])
    while index < len(kept) and kept[index][0] < end:
        if start < kept[index][0]:
            yield start, kept[index][0]
        start = kept[index][1]
        index += 1
    if start < end:
        yield start, end


def _utf16_encoding(data: bytes) -> str | None:
    if data.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if data.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    even, odd = data[:200:2].count(0), data[1:200:2].count(0)
    if max(even, odd) > len(data[:200]) // 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_json(text: str) -> bool:
    if not text[:100].lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
