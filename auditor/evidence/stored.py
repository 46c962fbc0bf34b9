"""How values become the JSON that ledgers and bundles store, and how they are read back.

Stored bytes are hashed, so they are part of the released format, and `tests/compatibility` pins
them. A field that is added after a release must be optional and marked `OMITTED_IF_NONE`. An older
value then keeps its bytes when it is read and written again.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, PlainSerializer, TypeAdapter

AS_OBJECT = PlainSerializer(lambda value: value._asdict())
"""Stores a named tuple as a JSON object. Without this mark it is stored as an array."""
OMITTED_IF_NONE = Field(exclude_if=lambda value: value is None)
Count = Annotated[int, Field(ge=0, lt=2**53)]
"""A whole number from 0 up. Canonical JSON cannot hold a larger one exactly."""

_ENCODER = json.JSONEncoder(separators=(",", ":"), sort_keys=True, allow_nan=False)


def encode_json(value: Any) -> str:
    """Write compact ASCII JSON with sorted keys, which any database stores unchanged.

    Entries and verdicts are stored this way. Tasks and plans are identified by a hash that other
    programs must be able to compute, so they use `digest.canonical` instead.
    """
    return _ENCODER.encode(value)


class Stored:
    """The base of a dataclass that is kept as JSON. Pydantic converts it by its annotations."""

    __slots__ = ()
    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(extra="forbid")

    def to_json(self) -> dict[str, Any]:
        """Return the value as it is stored."""
        body: dict[str, Any] = adapter(type(self)).dump_python(self, by_alias=True)
        return body

    @classmethod
    def from_json(cls, body: Any) -> Self:
        """Read what `to_json` returned. Anything of another shape raises a `ValueError`."""
        value: Self = adapter(cls).validate_python(body)
        return value


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
"""Returns pydantic's converter for a type. It is cached, since each takes milliseconds to build."""
