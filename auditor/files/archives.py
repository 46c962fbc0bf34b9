"""Reads tar and zip archives, which are recognised by content and unpacked within size limits."""

import copy
import os
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.files import limits
from auditor.files.compression import DAMAGE, ZstdReader, decompressed, is_zstd, peek
from auditor.files.scratch import scratch_folder
from auditor.files.unpacking import CHUNK, Destination, is_kept

_SUFFIX = regex(r"\.(?:tar(?:\.(?:gz|bz2|xz|zstd?))?|tgz|tbz2?|txz|tzst|zip)$", re.IGNORECASE)
_ZIP_ZSTD = 93
_ZIP_ENCRYPTED = 0x1
_LARGEST_TAR_HEADER = 4 * CHUNK
# Besides their own errors, tarfile and zipfile let these through from a malformed header.
_MALFORMED_HEADER_ERRORS = (
    ValueError,
    IndexError,
    OverflowError,
    struct.error,
    RuntimeError,
    MemoryError,
)
_ARCHIVE_ERRORS = (*DAMAGE, *_MALFORMED_HEADER_ERRORS, tarfile.TarError, zipfile.BadZipFile)
_COPY_AGAIN = "Copy or download it again."


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """Yield a temporary folder with the archive's content, or `path` if it is not an archive.

    The folder is named after the archive, because a run takes its default name from its folder.
    """
    unpack = _unpacker(path)
    if unpack is None:
        yield path
        return
    stem = _SUFFIX.sub("", path.name)
    with scratch_folder() as temporary:
        root = temporary / "content" / (stem if stem.strip(".") else "archive")
        root.mkdir(parents=True)
        with limits.open_regular(path) as file, _damage_as_input_error(path.name):
            unpack(file, Destination(path.name, root, temporary / "repeated"))
        yield root


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return the bytes of one zip member, which may be stored, deflated or compressed with zstd."""
    where = f"{name} in {os.path.basename(archive.filename or 'the archive')}"
    try:
        member = archive.getinfo(name)
    except KeyError:
        raise InputError(f"There is no {where}.", "Check that it is the right file.") from None
    if member.file_size > limits.LARGEST_FILE:
        raise limits.too_large(where)
    with _damage_as_input_error(where):
        return b"".join(_zip_chunks(archive, member, where))


@contextmanager
def _damage_as_input_error(where: str) -> Iterator[None]:
    """Turn the errors that a damaged archive raises into an InputError that names it."""
    try:
        yield
    except _ARCHIVE_ERRORS as error:
        cause = str(error) or "it ends too soon"
        raise InputError(f"{where} is damaged or cut short: {cause}.", _COPY_AGAIN) from error


def _unpacker(path: Path) -> Callable[[IO[bytes], Destination], None] | None:
    """Return the function that unpacks this file, or None if it should not be unpacked.

    An Inspect log (`.eval`) is a zip, but its harness reads it in place.
    """
    if path.suffix.lower() == ".eval" or not os.path.isfile(path):
        return None
    with limits.open_regular(path) as file, _damage_as_input_error(path.name):
        if peek(file, 4) in (b"PK\x03\x04", b"PK\x05\x06"):
            return _unzip
        head = _TarStream(file).read(tarfile.BLOCKSIZE)
    try:
        tarfile.TarInfo.frombuf(head, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        if _SUFFIX.search(path.name):
            fault = (
                "is damaged, or is not a tar or zip archive" if head.strip(b"\0") else "is empty"
            )
            raise InputError(f"{path.name} {fault}.", _COPY_AGAIN) from None
        return None
    return _untar


class _TarStream:
    """A decompressed stream for tarfile that only moves forwards and refuses oversized reads."""

    def __init__(self, file: IO[bytes], destination: Destination | None = None) -> None:
        self._source = ZstdReader(file) if is_zstd(peek(file, 4)) else decompressed(file)
        self._destination = destination
        self._position = 0
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_TAR_HEADER:
            raise tarfile.ReadError(f"a header claims to be {size:,} bytes long")
        data = self._source.read(size)
        while len(data) < size and (more := self._source.read(size - len(data))):
            data += more
        self._position += len(data)
        if self._destination:
            self._destination.check_totals(size=self._position)
        self.last_read = data
        return data

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("a header points backwards")
        if self._destination:
            self._destination.check_totals(size=position)
        while self._position < position:
            if not self.read(min(CHUNK, position - self._position)):
                raise EOFError


def _untar(file: IO[bytes], destination: Destination) -> None:
    stream = _TarStream(file, destination)
    with tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8") as archive:
        while (member := archive.next()) is not None:
            if member.size < 0:
                raise tarfile.ReadError("a member has a negative size")
            if member.isreg():
                destination.add_file(member.name, member.size, _tar_chunks(archive, member))
            elif member.isdir():
                destination.add_folder(member.name)
            elif member.islnk():
                destination.add_copy(member.name, member.linkname)
            else:
                destination.count()
            vars(archive)["members"].clear()  # It would otherwise keep every header in memory.
    # tarfile takes a missing or damaged header for the end, which would silently lose cells.
    if stream.last_read != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("it stops before its end marker")
    while padding := stream.read(CHUNK):  # Reading on also checks the compressor's checksum.
        if padding.strip(b"\0"):
            raise tarfile.ReadError("there is more after its end marker")


def _tar_chunks(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
    with cast(IO[bytes], archive.extractfile(member)) as content:
        while chunk := content.read(CHUNK):
            yield chunk


def _unzip(file: IO[bytes], destination: Destination) -> None:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        size = sum(item.file_size for item in members if is_kept(item.filename, item.file_size))
        destination.check_totals(len(members), size)
        for member in members:
            name = member.filename
            if name.endswith(("/", "\\")):
                destination.add_folder(name)
            elif not stat.S_ISLNK(member.external_attr >> 16):
                where = f"{name[:200]!r} in {destination.archive}"
                destination.add_file(name, member.file_size, _zip_chunks(archive, member, where))


def _zip_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo, where: str) -> Iterator[bytes]:
    """Yield a member's bytes, never more than its declared size, then verify its checksum."""
    if member.flag_bits & _ZIP_ENCRYPTED:
        raise InputError(f"{where} is encrypted.", "Unpack it yourself and give the folder.")
    # zipfile would expand bzip2 and LZMA members with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZIP_ZSTD):
        raise InputError(
            f"{where} uses zip method {member.compress_type}, not deflate or zstd.",
            "Unpack it yourself and give the folder.",
        )
    zstd = member.compress_type == _ZIP_ZSTD
    size = checksum = 0
    with archive.open(_as_stored(member) if zstd else member) as raw:
        content = ZstdReader(raw) if zstd else raw
        while chunk := content.read(CHUNK):
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
            if size > member.file_size:
                break
            yield chunk
    if (size, checksum) != (member.file_size, member.CRC):
        raise zipfile.BadZipFile(f"{member.filename[:200]!r} has the wrong size or checksum")


def _as_stored(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """Describe a member as uncompressed, so that zipfile returns its raw bytes.

    zipfile cannot decompress zstd before Python 3.14.
    """
    stored = copy.copy(member)
    stored.compress_type = zipfile.ZIP_STORED
    stored.file_size = member.compress_size
    del stored.CRC  # It covers the uncompressed bytes, and zipfile checks it only when it is set.
    return stored
