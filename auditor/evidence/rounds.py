"""Rounds are the steps of one cell: the subject tries, is graded, and may try again.

A cell's capture has its last round's files under their usual names, so the last round gives the
category. Each earlier round is a whole capture of its own, under `round-1/`, `round-2/` and so on.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Annotated, Literal, Self

from pydantic import Field

from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture
from auditor.evidence.stored import OMITTED_IF_NONE, Count, Stored
from auditor.evidence.verdict import Category

ROUND = "round.json"
"""The file that makes a capture a round. It contains a `RoundNote`."""
MOST_ROUNDS = 100
CALLED_AGAIN = "called_again"
"""The key, in a repair's derivation, of the number of cells for which it calls the subject."""

Feedback = Literal["none", "verdict", "failures", "output"]
"""What a subject is told of its previous round, from least to most."""
Ending = Literal["finished", "out_of_time", "own_limit", "crashed", "not_started"]

_EARLIER = regex(r"round-(\d{1,3})/(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class RoundNote(Stored):
    """What is known of a round besides its patch, its usage and its tests."""

    round: int
    format: str
    """That of the round's capture. A repair can give the last round another."""
    ended: Annotated[Ending | None, OMITTED_IF_NONE] = None
    """How the subject's command ended, if auditor ran it."""
    cause: Annotated[str | None, OMITTED_IF_NONE] = None
    """Why it did not finish."""
    unread: Annotated[tuple[str, ...] | None, OMITTED_IF_NONE] = None
    """A sentence for each part of the subject's reply that could not be used."""
    blamed: Annotated[bool | None, OMITTED_IF_NONE] = None
    """True for an earlier round that was shown to be the patch's failure."""

    def as_files(self) -> dict[str, bytes]:
        """Return the note as a file of a capture, with one field to a line so each can be cited."""
        return {ROUND: json.dumps(self.to_json(), indent=1).encode() + b"\n"}

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> Self:
        """Read the note among a round's files."""
        return cls.from_json(json.loads(files[ROUND]))


@dataclass(frozen=True, slots=True)
class Round(Stored):
    """One round's verdict, and what the subject spent in it."""

    category: Category
    reason: str
    tokens: Count | None = None
    cost: Annotated[float, Field(ge=0, lt=2**53)] | None = None
    blamed: Annotated[bool | None, OMITTED_IF_NONE] = None
    """As in `RoundNote`. The last round has the cell's attribution instead."""


@dataclass(frozen=True, slots=True)
class Subject(Stored):
    """How `run` called the subject of a namespace. A run must resume in the same way."""

    command: str
    """The digest of the command, which may hold paths and keys."""
    feedback: Feedback
    seconds: int
    seed: int


def with_earlier(rounds: Sequence[Capture]) -> Capture:
    """Make one cell's capture of its rounds, which are given in order."""
    *earlier, last = rounds
    files = {
        f"round-{number}/{name}": data
        for number, capture in enumerate(earlier, 1)
        for name, data in capture.files.items()
    }
    return Capture(last.format, {**files, **last.files})


def earlier_rounds(capture: Capture) -> list[Capture]:
    """Return the captures of the rounds before a cell's last, in order."""
    by_number: dict[int, dict[str, bytes]] = defaultdict(dict)
    for name, data in capture.files.items():
        if found := _EARLIER.fullmatch(name):
            by_number[int(found[1])][found[2]] = data
    return [Capture(RoundNote.of(files).format, files) for _, files in sorted(by_number.items())]


def is_of_rounds(name: str) -> bool:
    """Whether a file of a capture says which round it is, or belongs to an earlier round."""
    return name == ROUND or _EARLIER.fullmatch(name) is not None


def total(amounts: Iterable[float | None]) -> float | None:
    """Add up what rounds spent. If one of them is unknown, so is the sum."""
    listed = list(amounts)
    return None if None in listed else round(fsum(amount or 0 for amount in listed), 12)
