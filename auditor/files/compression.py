"""Recognises a compressed stream by its first bytes, and decompresses it."""

import bz2
import gzip
import lzma
import zlib
from typing import IO, cast

from auditor.evidence.patterns import regex

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)
"""The exceptions that reading a damaged or truncated stream can raise."""

# The signature, the block size and the first block's magic number. "BZh" alone could be text.
_BZIP2 = regex(rb"BZh[1-9]1AY&SY")
_ZSTD = regex(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # A frame, or a skippable one.


def peek(stream: IO[bytes], size: int) -> bytes:
    """Return the first bytes of a seekable stream, and rewind it."""
    head = stream.read(size)
    stream.seek(0)
    return head


def is_zstd(head: bytes) -> bool:
    """Return whether these first bytes of a file start a zstd frame."""
    return _ZSTD.match(head) is not None


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """Return a stream that decompresses gzip, bzip2 or xz, or `file` itself for other content.

    The caller closes `file`.
    """
    head = peek(file, 10)
    if head.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
    if _BZIP2.match(head):
        return bz2.BZ2File(file)
    if head.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    return file


class ZstdReader:
    """Decompresses a zstd stream of one or more frames.

    A truncated source ends without an error, so callers must check that they got everything.
    """

    def __init__(self, source: IO[bytes]) -> None:
        import zstandard

        self._error = zstandard.ZstdError
        self._reader = zstandard.ZstdDecompressor().stream_reader(
            source, read_across_frames=True, closefd=False
        )

    def read(self, size: int, /) -> bytes:
        """Return up to `size` decompressed bytes. Damaged data raises OSError, as with gzip."""
        try:
            return self._reader.read(size)
        except self._error as error:
            raise OSError(str(error)) from error
