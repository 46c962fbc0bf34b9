"""Reads Inspect's two file formats: a `.eval` zip and a `.json` document.

Each log is indexed once, and then each sample is read by itself. Memory use therefore depends on
the largest sample, not on the size of the log.
"""

import functools
import io
import mmap
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, int_at, list_at, object_at, value_at
from auditor.evidence.patterns import regex
from auditor.evidence.text import wellformed
from auditor.files import limits
from auditor.files.archives import read_member
from auditor.files.compression import DAMAGE

SampleId = tuple[str, int]
"""A sample's id, and its epoch."""
Place = str | tuple[int, int]
"""The name of a zip's member, or a range of bytes in a JSON log."""

# A sample in a zip: `samples/ID_epoch_1.json`, or `samples/ID_epoch_1/sample.json` if chunked.
_MEMBER = regex(r"samples/(.+)_epoch_([0-9]{1,9})(?:\.json|/sample\.json)", re.DOTALL)
_CHUNK = regex(r"([0-9]{1,12})\.json")
_CHUNKED = "/sample.json"
# Skips to the next bracket or brace that is outside a JSON string.
_NEXT_BRACKET = regex(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])', re.DOTALL)
_SAMPLES_KEY = regex(rb'[{,]\s*"samples"\s*:\s*\[\Z')
# The start of a sample, such as `{"id": "shop-1", "epoch": 1`.
_IDENTITY = regex(rb'\{\s*"id":\s*(?:\d+|"[^"\\]*"),\s*"epoch":\s*\d+(?=,)')
_BROKEN = (*DAMAGE, zipfile.BadZipFile, ValueError, OverflowError, NotImplementedError)
_COPY_AGAIN = "Copy it again. A log that Inspect is still writing can be read once it has stopped."


class LogContents(NamedTuple):
    """A log's header, where each sample is, and whether the file is cut short."""

    header: JsonObject
    samples: dict[SampleId, Place]
    cut_short: bool = False


def read_contents(path: Path) -> LogContents:
    """Index a log without loading its samples. Raises `InputError` if it is damaged."""
    with _damage_as_input_error(path):
        contents = _zip_contents(path) if path.suffix.lower() == ".eval" else _json_contents(path)
    if not object_at(contents.header, "eval"):
        raise InputError(f"{path.name} is not an Inspect log.", "Check that it is the right file.")
    return contents


def read_sample(path: Path, place: Place) -> JsonObject:
    """Load the sample that `read_contents` found at `place`."""
    with _damage_as_input_error(path):
        if not isinstance(place, str):
            return _json_sample(path, *place)
        archive = _archive(path)
        sample = object_at(_member(archive, place))
        return _join_chunks(archive, place, sample) if place.endswith(_CHUNKED) else sample


@contextmanager
def _damage_as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except _BROKEN as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"{path.name} is damaged or cut short: {cause}.", _COPY_AGAIN) from error


class _ReopeningFile(io.RawIOBase):
    """A file that is open only during each read, so that forked workers share no offset."""

    def __init__(self, path: Path, size: int) -> None:
        self.name = path.name
        self._path, self._size, self._position = path, size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("it points before its own start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        with limits.open_regular(self._path) as file:
            file.seek(self._position)
            data = file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data


def _archive(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    return _directory(path, status.st_size, status.st_mtime_ns)


@functools.lru_cache(maxsize=4)
def _directory(path: Path, size: int, changed: int) -> zipfile.ZipFile:
    """Read a zip's directory. `size` and `changed` keep the cache from serving an old one."""
    return zipfile.ZipFile(_ReopeningFile(path, size))


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    return limits.parse_json(read_member(archive, name), f"{name} in {archive.filename}")


def _zip_contents(path: Path) -> LogContents:
    archive = _archive(path)
    names = archive.namelist()
    samples: dict[SampleId, Place] = {
        (wellformed(found[1]), int(found[2])): name
        for name in names
        if (found := _MEMBER.fullmatch(name))
    }
    # The header is written last. The journal's first entry has the same plan, and no results.
    with suppress(InputError):
        return LogContents(object_at(_member(archive, "header.json")), samples)
    return LogContents(object_at(_member(archive, "_journal/start.json")), samples)


def _join_chunks(archive: zipfile.ZipFile, place: str, sample: JsonObject) -> JsonObject:
    """Assemble a sample that is stored as a folder of chunks into the usual single object."""
    folder = place.removesuffix(_CHUNKED) + "/"
    own = {name.removeprefix(folder) for name in archive.namelist() if name.startswith(folder)}
    if sum(archive.getinfo(folder + name).file_size for name in own) > limits.LARGEST_FILE:
        raise limits.too_large(f"{folder} in {archive.filename}")

    def sequence(kind: str) -> list[Any]:
        chunks = sorted(
            (int(found[1]), name)
            for name in own
            if name.startswith(kind) and (found := _CHUNK.fullmatch(name, len(kind)))
        )
        return [item for _, name in chunks for item in list_at(_member(archive, folder + name))]

    if "metadata.json" in own:
        sample["metadata"] = _member(archive, folder + "metadata.json")
    attachments = {str(index): item for index, item in enumerate(sequence("attachments/"))}
    return {**sample, "events": sequence("events/"), "attachments": attachments}


def _json_contents(path: Path) -> LogContents:
    with (
        limits.open_regular(path) as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        spans, start, end = _find_samples(data)
        if start + len(data) - (end or len(data)) > limits.LARGEST_FILE:
            raise limits.too_large(f"The header of {path.name}")
        header = limits.parse_json(data[:start] + (data[end:] if end else b"]}"), path.name)
    samples: dict[SampleId, Place] = {}
    for span in spans:
        with suppress(InputError):  # The plan still gives this sample a cell.
            sample = _json_identity(path, *span)
            if type(name := value_at(sample, "id")) in (str, int):
                samples[wellformed(str(name)), int_at(sample, "epoch") or 1] = span
    return LogContents(object_at(header), samples, cut_short=not end)


def _find_samples(data: mmap.mmap) -> tuple[list[tuple[int, int]], int, int | None]:
    """Return the byte range of each complete sample, and the start and end of their array.

    The end is `None` if the file is cut short.
    """
    spans: list[tuple[int, int]] = []
    start = None
    depth = position = opened = 0
    while found := _NEXT_BRACKET.match(data, position):
        position = found.end()
        depth += 1 if found[1] in b"[{" else -1
        if start is None:
            if depth == 2 and _SAMPLES_KEY.search(data[max(position - 99, 0) : position]):
                start = position
        elif depth == 1:
            return spans, start, position - 1
        elif depth == 3 and found[1] in b"[{":
            opened = position - 1
        elif depth == 2:
            spans.append((opened, position))
            if sys.platform != "win32":  # Pages that were scanned would otherwise stay resident.
                data.madvise(mmap.MADV_DONTNEED)
    return ([], len(data), len(data)) if start is None else (spans, start, None)


def _json_identity(path: Path, start: int, stop: int) -> JsonObject:
    """Read a sample's id and epoch. Inspect writes them first, so the rest need not be parsed."""
    with limits.open_regular(path) as file:
        file.seek(start)
        found = _IDENTITY.match(file.read(1000))
    if found is None:
        return _json_sample(path, start, stop)
    return object_at(limits.parse_json(found[0] + b"}", path.name))


def _json_sample(path: Path, start: int, stop: int) -> JsonObject:
    where = f"The sample at byte {start} of {path.name}"
    if stop - start > limits.LARGEST_FILE:
        raise limits.too_large(where)
    with limits.open_regular(path) as file:
        file.seek(start)
        return object_at(limits.parse_json(file.read(stop - start), where))
