"""Decides from its name and its two ends whether a file may be a transcript, and opens it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.files.compression import DAMAGE, decompressed
from auditor.files.json_files import read_both_ends
from auditor.files.limits import open_regular
from auditor.transcripts.model import TranscriptError
from auditor.transcripts.reading import LARGEST_TRANSCRIPT, too_large
from auditor.transcripts.registry import formats

_COMPRESSED = (".gz", ".bz2", ".xz")
_JSON = (".json", ".jsonl", ".ndjson", ".traj")
_TEXT = (".txt", ".log", ".out", ".md", ".yaml", ".yml")
_CAPTURED_OUTPUT = regex(r"claude|codex|agent|traj|transcript|stream")
_TRANSCRIPT_NAME = regex(r"\.traj(?:\.json)?$|(?:\A|[._-])(?:trajectory|transcript)\.jsonl?$")
_TRANSCRIPT_FOLDERS = frozenset({"trajs", "trajectories", "transcripts"})
_BESIDE_TRANSCRIPTS = regex(
    r"readme|licen[cs]e|pred|result|report|summary|config|label|metadata|status|source|index"
    r"|manifest|\.log$|\.yaml$"
)
_HEAD = 16384


def is_named_as_one(folder: str, name: str) -> bool:
    """Whether a file's name, or its folder's, says that it is a transcript."""
    name = plain_name(name)
    if _TRANSCRIPT_NAME.search(name):
        return True
    in_their_folder = folder.lower() in _TRANSCRIPT_FOLDERS and name.endswith(_JSON + _TEXT)
    return in_their_folder and not _BESIDE_TRANSCRIPTS.search(name)


def may_be_one(folder: Path, name: str) -> bool:
    """Whether a file is worth parsing. Most are ruled out without being opened."""
    if name.startswith("."):
        return False
    plain = plain_name(name)
    if is_named_as_one(folder.name, name):
        return True
    if plain.endswith(_JSON) or (plain.endswith(_TEXT[:3]) and _CAPTURED_OUTPUT.search(plain)):
        ends = _head(folder / name) if plain != name.lower() else read_both_ends(folder / name)
        return any(signature.search(ends) for signature in _signatures())
    return False


def plain_name(name: str) -> str:
    """Return a file's name in lower case, without the suffix of its compression."""
    name = name.lower()
    return name.rpartition(".")[0] if name.endswith(_COMPRESSED) else name


@contextmanager
def content_of(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that may be compressed. Any failure to read it is a `TranscriptError`."""
    try:
        with open_regular(path) as file:
            yield decompressed(file)
    except TranscriptError:
        raise
    except InputError as error:
        raise TranscriptError(error.problem, error.remedy) from error
    except DAMAGE as error:
        raise TranscriptError(f"It is damaged or cut short: {error}.", "Copy it again.") from error


def whole(path: Path) -> bytes:
    """Read a file that holds one transcript, or a part of one."""
    chunks: list[bytes] = []
    size = 0
    with content_of(path) as content:
        if path.stat().st_size > LARGEST_TRANSCRIPT:
            raise too_large()
        while chunk := content.read(2**22):
            chunks.append(chunk)
            size += len(chunk)
            if size > LARGEST_TRANSCRIPT:
                raise too_large()
    return b"".join(chunks)


def _head(path: Path) -> bytes:
    try:
        with content_of(path) as content:
            return content.read(_HEAD)
    except TranscriptError:
        return b""


@cache
def _signatures() -> list[re.Pattern[bytes]]:
    return [re.compile(format.signature) for format in formats().values()]
