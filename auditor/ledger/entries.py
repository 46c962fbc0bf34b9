"""What goes into the chain. Worker processes build these, so nothing here imports SQLAlchemy."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import zstandard

from auditor.evidence.cell import BoundCell, CellRow
from auditor.evidence.digest import digest_bytes, is_digest
from auditor.evidence.record import CellKey

GENESIS = "sha256:" + "0" * 64

PLAN, NAMESPACE, CELL, FINISHED, CONTROL = "plan", "namespace", "cell", "finished", "control"

_SMALLEST_DICTIONARY = 2000

_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, allow_nan=False).encode
_local = threading.local()


def dumps(value: Any) -> str:
    """Compact ASCII JSON, which any database stores unchanged."""
    return _encode(value)


def cell_key(key: CellKey) -> str:
    return _encode(key)


def link(seq: int, kind: str, namespace: str, key: str, time: str, body: str, previous: str) -> str:
    """An entry's hash, which covers every other column and so the whole chain before it."""
    return digest_bytes((_encode([seq, kind, namespace, key, time, previous]) + body).encode())


def pack(data: bytes) -> bytes:
    if not hasattr(_local, "compressor"):
        _local.compressor = zstandard.ZstdCompressor(level=1)
    packed: bytes = _local.compressor.compress(data)
    return packed


def _pack_cell(blobs: Mapping[str, bytes], task: str) -> dict[str, bytes]:
    """Logs and reports repeat their task's test names, so it is their compression dictionary.

    Such a blob begins with the task's digest. One that could be a task itself never has one.
    """
    if len(blobs.get(task, b"")) < _SMALLEST_DICTIONARY:
        return {digest: pack(data) for digest, data in blobs.items()}
    compress = zstandard.ZstdCompressor(level=3, dict_data=_dictionary(blobs[task])).compress
    return {
        digest: pack(data) if data.startswith(b'{"') else task.encode() + compress(data)
        for digest, data in blobs.items()
    }


def _dictionary(data: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(data, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


def unpack(
    digest: str, packed: bytes | None, fetch: Callable[[str], bytes | None] | None = None
) -> bytes | None:
    """The original bytes, or `None` if what is stored does not have this digest.

    `fetch` gives the packed bytes of another blob.
    """
    if not isinstance(packed, bytes):  # SQLite lets a column hold a value of any type.
        return None
    dictionary = None
    if fetch and packed.startswith(b"sha256:"):
        task, packed = packed[: len(GENESIS)].decode("latin-1"), packed[len(GENESIS) :]
        if not is_digest(task) or (text := unpack(task, fetch(task))) is None:
            return None
        dictionary = _dictionary(text)
    try:
        data = zstandard.ZstdDecompressor(dictionary).decompressobj().decompress(packed)
    except zstandard.ZstdError:
        return None
    return data if digest_bytes(data) == digest else None


class Item(NamedTuple):
    """An entry that is not yet in the chain. (kind, namespace, key) is recorded at most once."""

    kind: str
    namespace: str
    key: str
    body: str
    blobs: Mapping[str, bytes]
    """Packed bytes by digest, stored in the same transaction."""
    row: CellRow | None = None


def item(kind: str, namespace: str, key: str, body: Any, blobs: Iterable[bytes] = ()) -> Item:
    """The body must mention the digest of each blob, or `verify` finds the blob unaccounted for."""
    return Item(kind, namespace, key, dumps(body), {digest_bytes(b): pack(b) for b in blobs})


def cell_item(namespace: str, cell: BoundCell, blobs: Mapping[str, bytes]) -> Item:
    packed = _pack_cell(blobs, cell.task)
    return Item(CELL, namespace, cell_key(cell.key), dumps(cell.to_json()), packed, cell.row)


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Groups that are worth a transaction each, and small enough to hold in memory."""
    batch: list[Item] = []
    size = 0
    for one in items:
        batch.append(one)
        size += len(one.body) + sum(map(len, one.blobs.values()))
        if len(batch) >= 1000 or size >= 8 << 20:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass(frozen=True, slots=True)
class Entry:
    seq: int
    kind: str
    namespace: str
    key: str
    time: str
    body: Any
