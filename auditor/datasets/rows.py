"""Streams the rows of a task or prediction file, recognising its format from its content."""

import io
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from auditor.datasets.delimited import NumberedLine, delimited_rows
from auditor.datasets.fields import ID_FIELDS, RepeatedKeys, Row, folded, pairs_of
from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.files import limits
from auditor.files.compression import DAMAGE, decompressed, is_zstd, peek

_SUPPORTED_FORMATS_REMEDY = "Save it as JSON, JSON Lines, CSV, TSV or Parquet, plain or gzipped."
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet workbook",
    b"\xd0\xcf\x11\xe0": "a spreadsheet workbook",
    b"ARROW1": "an Arrow file",
    b"\xff\xff\xff\xff": "an Arrow file",
    b"version https://git-lfs": "a Git LFS pointer, not the data that `git lfs pull` fetches",
}
_UNDECODED = regex("[\udc80-\udcff]")  # What `surrogateescape` makes of an invalid byte.
_NOT_SPACE = regex(r"[^\s\ufeff]")
_ID_NAMES = frozenset(map(folded, ID_FIELDS))

Part = Iterable[Row]
"""A small group of rows. Parsing may wait until it is iterated, possibly in another process."""


def read_rows(path: Path, name: str | None = None) -> Iterator[Row]:
    """Yield every row of a file. Errors call the file `name`, which defaults to its base name."""
    for part in read_parts(path, name):
        yield from part


def read_parts(path: Path, name: str | None = None) -> Iterator[Part]:
    """Yield a file's rows in small groups, so that other processes can share the parsing."""
    name = name or path.name
    if not path.exists():
        raise InputError(f"{path}: no such file.", "Check the path.")
    with limits.open_regular(path) as file:
        try:
            stream = decompressed(file)
            head = peek(stream, 512)
            if head.startswith(b"PAR1"):
                yield from _one_row_parts(_parquet_rows(stream, name, seekable=stream is file))
            else:
                _refuse_other_formats(head, name)
                yield from _text_parts(stream, limits.encoding_of(head), name)
        except DAMAGE as error:
            raise _damaged(name, error) from error


def _one_row_parts(rows: Iterable[Row]) -> Iterator[Part]:
    return ((row,) for row in rows)


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name} is damaged or cut short: {error}", "Copy or download it again.")


def _too_long(name: str) -> InputError:
    limit = limits.spelled(limits.LARGEST_ARCHIVE)
    return InputError(f"{name} holds more than {limit}.", "Keep only the rows that you need.")


def _refuse_other_formats(head: bytes, name: str) -> None:
    for magic, kind in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise InputError(f"{name} is {kind}.", _SUPPORTED_FORMATS_REMEDY)
    if is_zstd(head):
        raise InputError(f"{name} is compressed with zstd.", _SUPPORTED_FORMATS_REMEDY)
    if head[257:262] == b"ustar" and b"\0" in head:
        raise InputError(f"{name} is a tar archive.", _SUPPORTED_FORMATS_REMEDY)


def _text_parts(stream: IO[bytes], encoding: str, name: str) -> Iterator[Part]:
    errors = "surrogateescape" if encoding == "utf-8-sig" else "strict"
    # newline="" keeps every line end as it is: a carriage return in a patch is content.
    with io.TextIOWrapper(stream, encoding, errors, newline="") as text:
        lines = itertools.dropwhile(lambda line: not line.text.strip(), _lines(text, name))
        first = next(lines, None)
        if first is None:
            raise InputError(f"{name} is empty.", "Check that it is the right file.")
        if first.text.startswith("```"):
            raise InputError(f"{name} is in a Markdown code fence.", "Delete the ``` lines.")
        if first.text.lstrip().startswith(("{", "[")):
            yield from _json_parts(itertools.chain([first], lines), name)
        else:
            yield from _one_row_parts(delimited_rows(lambda: _lines(text, name), name))


def _lines(text: IO[str], name: str) -> Iterator[NumberedLine]:
    """Yield every line from the start of the file, numbered as an editor would number it."""
    text.seek(0)
    number, total, seen_newline = 1, 0, False
    remedy = "Save it as UTF-8. Guessing at another encoding could change a patch."
    try:
        while line := text.readline(limits.LARGEST_FILE + 1):
            if len(line) > limits.LARGEST_FILE:
                raise limits.too_large(f"{name} line {number}")
            total += len(line)
            if total > limits.LARGEST_ARCHIVE:
                raise _too_long(name)
            if not line.isascii() and _UNDECODED.search(line):
                raise InputError(f"{name} line {number} is not UTF-8 or UTF-16 text.", remedy)
            yield NumberedLine(number, line)
            seen_newline = seen_newline or line.endswith("\n")
            # A lone carriage return counts as a line break only until the first newline.
            if line.endswith("\n") or not seen_newline:
                number += 1
    except UnicodeError as error:
        raise InputError(f"{name} starts as UTF-16 or UTF-32, and breaks off.", remedy) from error


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    return plain if len(plain) == len(pairs) else RepeatedKeys(pairs)


def _json_parts(lines: Iterator[NumberedLine], name: str) -> Iterator[Part]:
    """Read JSON Lines if the first line is complete JSON, or else multi-line documents."""
    first = next(lines)
    try:
        values = list(_json_values(first, name))
    except InputError:
        whole = NumberedLine(first.number, _joined(itertools.chain([first], lines), name))
        values = list(_json_values(whole, name))
    yield from _one_row_parts(_rows_of(values, name))
    yield from (_Unparsed(line, name) for line in lines)


@dataclass(slots=True)
class _Unparsed:
    """A line of JSON Lines that is parsed into rows only when it is iterated."""

    line: NumberedLine
    name: str

    def __iter__(self) -> Iterator[Row]:
        return _rows_of(_json_values(self.line, self.name), self.name)


def _rows_of(values: Iterable[tuple[int, Any]], name: str) -> Iterator[Row]:
    for number, value in values:
        yield from rows_in(value, f"{name} line {number}", name if number == 1 else None)


def _joined(lines: Iterable[NumberedLine], name: str) -> str:
    whole = io.StringIO(newline="")
    for line in lines:
        whole.write(line.text)
        if whole.tell() > limits.LARGEST_FILE:
            raise limits.too_large(name)
    return whole.getvalue()


def _json_values(source: NumberedLine, name: str) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in the text, with the number of the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_json_object)
    number, text, start, end = source.number, source.text, 0, 0
    while found := _NOT_SPACE.search(text, end):
        number += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise limits.too_deep(f"{name} line {number}") from None
        except ValueError as error:
            cause = "a number is too long"
            if isinstance(error, json.JSONDecodeError):
                number = source.number + text.count("\n", 0, min(error.pos, len(text) - 1))
                cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise InputError(
                f"{name} line {number} is not valid JSON: {cause}.",
                "Fix that line, or copy the file again if it was cut short.",
            ) from None
        limits.check_depth(value, f"{name} line {number}")
        yield number, value


def rows_in(value: Any, where: str, document: str | None) -> Iterator[Row]:
    """Yield the rows in a JSON value.

    It may be one row, a list of rows, rows keyed by id, or an object that wraps one list of rows.
    """
    if isinstance(value, list):
        for index, item in enumerate(value, 1):
            yield _row(item, f"{document or where} item {index}")
    elif not isinstance(value, dict) or has_id(value):
        yield _row(value, where)
    elif all(isinstance(item, dict) for _, item in pairs_of(value)):
        for index, (key, item) in enumerate(pairs_of(value), 1):
            row = Row(pairs_of(item), f"{document or where} entry {index}")
            # SWE-bench's harness ignores the key when the row has an id of its own.
            named = row.get("instance_id") is not None
            yield row if named else Row([*pairs_of(item), ("instance_id", key)], row.where)
    else:
        lists = [
            item
            for _, item in pairs_of(value)
            if isinstance(item, list) and item and isinstance(item[0], dict) and has_id(item[0])
        ]
        if len(lists) == 1:
            yield from rows_in(lists[0], where, document)
        else:
            yield _row(value, where)


def has_id(names: Iterable[str]) -> bool:
    """Return whether any of a row's field names is a spelling of the task's id."""
    return any(folded(name) in _ID_NAMES for name in names)


def _row(value: Any, where: str) -> Row:
    if not isinstance(value, dict):
        raise InputError(
            f"{where} is not a JSON object.", 'Write each row as {"instance_id": "...", ...}.'
        )
    return Row(pairs_of(value), where)


def _parquet_rows(stream: IO[bytes], name: str, *, seekable: bool) -> Iterator[Row]:
    """Yield a Parquet file's rows, decoding 64 at a time so that memory stays bounded."""
    if not seekable:
        # Parquet needs random access, which is very slow on a compressed stream.
        with tempfile.TemporaryFile() as plain:
            while chunk := stream.read(2**20):
                plain.write(chunk)
                if plain.tell() > limits.LARGEST_ARCHIVE:
                    raise _too_long(name)
            yield from _parquet_rows(plain, name, seekable=True)
        return

    import pyarrow
    import pyarrow.parquet

    number = total = 0
    try:
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        for batch in table.iter_batches(batch_size=64, use_threads=False):
            total += batch.nbytes
            if total > limits.LARGEST_ARCHIVE:
                raise _too_long(name)
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                number += 1
                yield Row(zip(batch.schema.names, values, strict=True), f"{name} row {number}")
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise _damaged(name, error) from error
