"""Digests: SHA-256 of raw bytes for files, and of RFC 8785 JSON for structures."""

import hashlib
from typing import Any

import jcs

from auditor.evidence.patterns import regex

DIGEST = regex(r"sha256:[0-9a-f]{64}")


def digest_bytes(data: bytes) -> str:
    """Return `sha256:` and the hexadecimal hash of the bytes."""
    return "sha256:" + hashlib.sha256(data).hexdigest()


def canonical(value: Any) -> bytes:
    """Encode as RFC 8785 JSON, or raise `ValueError`.

    Strings must have no lone surrogates: see `text.wellformed`. The standard reads every number as
    a double, so whoever takes in an integer must refuse one from 2**53 up.
    """
    try:
        encoded: bytes = jcs.canonicalize(value)
    except OverflowError as error:
        raise ValueError(str(error)) from error
    return encoded


def digest_json(value: Any) -> str:
    """Return the digest of a value's RFC 8785 JSON."""
    return digest_bytes(canonical(value))


def is_digest(text: str) -> bool:
    """Return whether the text has the form that `digest_bytes` returns."""
    return DIGEST.fullmatch(text) is not None
