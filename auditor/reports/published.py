"""Redacts evidence for publication.

Each file is redacted whole before any excerpt is cut from it, because a pattern may not recognise
part of a secret.
"""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.evidence.control import Control
from auditor.evidence.digest import digest_bytes
from auditor.evidence.patterns import regex
from auditor.evidence.record import CellKey
from auditor.evidence.text import Cite, Stream, decode
from auditor.evidence.verdict import Verdict
from auditor.ledger.store import Ledger
from auditor.redaction.redactor import MARK, Redactor
from auditor.results.table import Table

UNPUBLISHED = "The task is excluded, so its evidence is not published."

_WORD = regex(r"[\w+/-]{8,}")
_LONGEST_UNCUT_QUOTE = 200
"""A verdict quotes any name or line of this length whole."""


class PublishedFile(NamedTuple):
    """A file's lines after redaction, and before it."""

    lines: Sequence[str]
    original: Sequence[str]
    digest: str | None
    """The digest after redaction, if that changed anything."""
    binary: bool = False


class Published:
    """One cell's redacted files, and the means to redact what its verdict quotes from them."""

    def __init__(self, files: Mapping[str, bytes], verdict: Verdict, redactor: Redactor) -> None:
        self._redactor = redactor
        self.files = {name: self._read(data) for name, data in files.items()}
        changed = [
            pair
            for file in self.files.values()
            if file.lines is not file.original
            for pair in zip(file.original, file.lines, strict=False)
            if pair[0] != pair[1]
        ]
        self._before = "\n".join(before for before, _ in changed)
        self._after = "\n".join(after for _, after in changed)
        # A test may be named only by its task, or in a file that spells it with escapes.
        names = (*verdict.targets, *verdict.guards, *verdict.others)
        long = (name for name in names if len(name) > _LONGEST_UNCUT_QUOTE)
        self._private = redactor.private_in("\n".join([self._before, *long]))

    def line(self, cite: Cite) -> str:
        """Return a cited line from the redacted file, since the stored quote may cut a secret."""
        file, index = self.files.get(cite.file), cite.line - 1
        held = file is not None and 0 <= index < min(len(file.lines), len(file.original))
        if file and held and file.original[index].startswith(cite.text):
            return file.lines[index]
        return self.sentence(cite.text)

    def sentence(self, text: str) -> str:
        """Redact a sentence that may quote too little of a secret for any pattern to match.

        A word is also removed if redaction took it out of the files, and it appears nowhere in what
        is left.
        """

        def redact_word(match: re.Match[str]) -> str:
            word = match[0]
            quoted = word in self._before and word not in self._after
            return MARK if quoted and not self._still_public(word) else word

        return _WORD.sub(redact_word, self._redactor.quotation(text, self._private))

    def _still_public(self, word: str) -> bool:
        return any(word in line for file in self.files.values() for line in file.lines)

    def _read(self, data: bytes) -> PublishedFile:
        public = self._redactor.data(data)
        digest = None if public == data else digest_bytes(public)
        start = decode(data[:2000])
        if start.count("\ufffd") > max(10, len(start) / 5):
            return PublishedFile((), (), digest, binary=True)
        original = Stream.of("", data)
        redacted = Stream.of("", public) if digest else original
        lines = redacted.lines
        if b"\x1b" in public:  # Taking the colours out can join the halves of a secret.
            plain = "\n".join(redacted.texts())
            if (again := self._redactor.text(plain)) != plain:
                lines = again.split("\n")
        return PublishedFile(lines, original.lines, digest)


def published_controls(ledger: Ledger, table: Table, redactor: Redactor) -> list[Control]:
    """Return the table's controls on its own repositories, ready to publish."""
    repositories = {cell.row.repository for cell in table.cells}
    return [
        published_control(ledger, control, redactor, table.exclusion_reasons)
        for control in table.controls
        if control.repository in repositories
    ]


def published_control(
    ledger: Ledger, control: Control, redactor: Redactor, excluded: Container[str]
) -> Control:
    """Redact what a control quotes from its runs, or withhold it if the task is excluded."""
    if control.task in excluded:
        withheld = tuple(replace(run, detail=UNPUBLISHED, diff=None) for run in control.runs)
        return replace(control, detail=UNPUBLISHED, runs=withheld, findings=())
    detail, runs = control.detail, list(control.runs)
    for number, run in enumerate(runs):
        if max(len(run.detail), len(detail)) <= _LONGEST_UNCUT_QUOTE:
            continue
        for cell in ledger.cells(run.namespace, [CellKey(control.task, run.name, "reset")]):
            published = Published(ledger.capture(cell).files, ledger.verdict(cell), redactor)
            runs[number] = replace(run, detail=published.sentence(run.detail))
            detail = published.sentence(detail)
    return replace(control, detail=detail, runs=tuple(runs))
