"""Finds and parses the lines of a file of records. Only their positions are kept in memory."""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.evidence.record import MODES, CellKey
from auditor.evidence.text import wellformed
from auditor.files import limits

if TYPE_CHECKING:
    from auditor.harnesses.records.schema import Line

MARK = b'"auditor_record"'
# A field of the cell's key, such as `"task": "shop-1"`, in a line that may not be valid JSON.
_KEY_FIELD = regex(rb'"(task|arm|mode|attempt)": ?("[^"\\]{1,1000}"|[0-9]{1,9}(?=[,}]))')


class LinePosition(NamedTuple):
    """Where a line is: its number, counted from 1, and its offset in bytes."""

    number: int
    offset: int
    content: bytes | None = None
    """The line in UTF-8, kept only if the file is in another encoding."""
    round: int | None = None


def places(path: Path) -> Iterator[tuple[LinePosition, bytes]]:
    """Yield the position and the bytes of each line that is not blank."""
    with limits.open_regular(path) as file:
        encoding = limits.encoding_of(file.read(4))
        if encoding != "utf-8-sig":
            yield from _recoded(path, encoding)
            return
        number = offset = file.seek(0)
        while data := file.readline(limits.LARGEST_FILE + 1):
            number += 1
            if data.removeprefix(codecs.BOM_UTF8).strip():
                yield LinePosition(number, offset), data
            while data and not data.endswith(b"\n"):  # The rest of a line that is too long.
                data = file.readline(2**20)
            offset = file.tell()


def _recoded(path: Path, encoding: str) -> Iterator[tuple[LinePosition, bytes]]:
    text = limits.read_bounded(path).decode(encoding, "replace")
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            data = line.encode()
            yield LinePosition(number, 0, data), data


def line_at(path: Path, place: LinePosition) -> bytes:
    """Read again the line that `places` found at `place`."""
    if place.content is not None:
        return place.content
    with limits.open_regular(path) as file:
        file.seek(place.offset)
        return file.readline(limits.LARGEST_FILE + 1)


def parse(data: bytes, where: str) -> Line:
    """Parse and validate one line, or raise an `InputError` that starts with `where`."""
    from auditor.harnesses.records.schema import validated

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            raise InputError(f"{where} gives a field twice.", "Keep one of them.")
        return fields

    if len(data) > limits.LARGEST_FILE:
        raise limits.too_large(where)
    try:
        value = json.loads(
            data.decode("utf-8-sig"),
            object_pairs_hook=without_repeats,
            parse_float=_number,
            parse_constant=_constant,
        )
    except RecursionError:
        raise limits.too_deep(where) from None
    except ValueError as error:
        cause = getattr(
            error, "msg", "it is not UTF-8" if isinstance(error, UnicodeError) else error
        )
        problem = f"{where} is not valid JSON: {str(cause).removesuffix(' at')}."
        raise InputError(problem, "Write each record on one line.") from None
    limits.check_depth(value, where)
    return validated(value, where)


def _number(text: str) -> float:
    """Read 3.0 as an integer, as JSON Schema does."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _constant(text: str) -> float | None:
    """Read NaN as a missing value, which is how pandas writes one."""
    return None if text == "NaN" else float(text)


def meant_as_record(data: bytes) -> bool:
    """Whether a line is an attempt at a record, unlike a comment, a code fence or a message."""
    return data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{") or MARK in data


def key_of(line: Line) -> CellKey:
    """Return the cell that a valid line describes."""
    task, arm = wellformed(line.task.strip()), wellformed((line.arm or "unknown").strip())
    return CellKey(task, arm, line.mode or "unknown", line.attempt or 1)


def salvaged_key(data: bytes, where: str, usual: CellKey) -> CellKey:
    """Guess the cell that an invalid line was meant for, so that it counts in the right total.

    `usual` supplies the arm and mode if the line does not, and `where` stands in for a missing
    task.
    """
    found: dict[str, Any] = {}
    for name, value in _KEY_FIELD.findall(data):
        with suppress(ValueError):
            found.setdefault(name.decode(), json.loads(value))
    task, arm = (wellformed(str(found.get(name, ""))).strip() for name in ("task", "arm"))
    mode, attempt = found.get("mode"), found.get("attempt")
    return CellKey(
        task or where,
        arm or usual.arm,
        mode if mode in MODES else usual.mode,
        attempt if isinstance(attempt, int) and attempt else 1,
    )
