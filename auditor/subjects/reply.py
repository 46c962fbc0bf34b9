"""Reads the JSON object that a subject may print. What cannot be used is named, never guessed."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.evidence.record import plausible_amount
from auditor.evidence.text import encode, wellformed
from auditor.files.limits import read_bounded
from auditor.transcripts.reading import read_transcript

_FIELDS = frozenset({"tokens", "cost", "claimed_done", "transcript"})
_OBJECT_START = regex(r"^\{", re.MULTILINE)
_MOST_TRIED = 100


@dataclass
class Reply:
    """What a subject said about its round."""

    usage: dict[str, Any] = field(default_factory=dict)
    """Those of `tokens`, `cost` and `claimed_done` that are known."""
    transcript: bytes | None = None
    transcript_file: Path | None = None
    unread: list[str] = field(default_factory=list)


def read_reply(stdout: str, folder: Path) -> Reply:
    """Read the last reply among a subject's output. A relative path starts from `folder`."""
    body, reply = _last_object(stdout), Reply()
    if body.get("transcript"):
        try:
            _add_transcript(reply, body["transcript"], folder)
        except InputError as error:
            reply.unread.append(wellformed(f"`transcript` was left out: {error.problem}"))
    for name, read, wanted in (
        ("tokens", _count, "a whole number, at least 0"),
        ("cost", _amount, "a number of dollars, at least 0"),
        ("claimed_done", _flag, "true or false"),
    ):
        value = read(body.get(name))
        if value is not None:
            reply.usage[name] = value
        elif body.get(name) is not None:
            reply.unread.append(f"`{name}` was left out, because it is not {wanted}.")
    return reply


def _last_object(stdout: str) -> dict[str, Any]:
    """Agents print much else, so a reply is an object that starts a line and has a known field."""
    text = stdout.lstrip("\ufeff \t")
    for start in reversed([found.start() for found in _OBJECT_START.finditer(text)][-_MOST_TRIED:]):
        with suppress(ValueError, RecursionError):
            body: dict[str, Any] = json.JSONDecoder().raw_decode(text, start)[0]
            if not _FIELDS.isdisjoint(body):
                return body
    return {}


def _add_transcript(reply: Reply, given: Any, folder: Path) -> None:
    """Take a transcript that is given as JSON, as the text of JSON, or as a path."""
    file = None
    if not isinstance(given, str):
        data = json.dumps(given).encode()
    elif given.lstrip().startswith(("{", "[")):
        data = encode(given)
    else:
        file = folder / wellformed(given)
        if not os.path.isfile(file):  # It may be a whole conversation, so it is not quoted.
            raise InputError("It is neither JSON nor the path of a file.", "Give one of those.")
        data = read_bounded(file)
    transcript = read_transcript(data)
    reply.transcript, reply.transcript_file = data, file
    found = {
        "tokens": _count(transcript.tokens.total) if transcript.tokens else None,
        "cost": _amount(transcript.cost),
    }
    reply.usage = {name: value for name, value in found.items() if value is not None}


def _amount(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return plausible_amount(value) if is_number else None


def _count(value: Any) -> int | None:
    amount = _amount(value)
    return int(amount) if amount is not None and amount.is_integer() else None


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None
