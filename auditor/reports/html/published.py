"""A cell's files as they may be published. Each is redacted whole, before anything is cut."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from auditor.evidence.digest import digest_bytes
from auditor.evidence.text import Cite, Stream, decode
from auditor.reports.redaction import MARK, Redactor

_WORD = re.compile(r"[\w+/-]{8,}")


class File(NamedTuple):
    lines: Sequence[str]
    original: Sequence[str]
    digest: str | None
    """The digest after redaction, if that changed anything."""
    binary: bool = False


class Published:
    def __init__(self, files: Mapping[str, bytes], redactor: Redactor) -> None:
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

    def line(self, cite: Cite) -> str:
        """A stored quote may end in the middle of a secret, so it is taken afresh from the file."""
        file, index = self.files.get(cite.file), cite.line - 1
        held = file is not None and 0 <= index < min(len(file.lines), len(file.original))
        if file and held and file.original[index].startswith(cite.text):
            return file.lines[index]
        return self.sentence(cite.text)

    def sentence(self, text: str) -> str:
        """A verdict may quote too little of a secret for any pattern to know it.

        So a word also goes if only the original of a redacted line has it.
        """

        def vetted(match: re.Match[str]) -> str:
            word = match[0]
            quoted = word in self._before and word not in self._after
            return MARK if quoted and not self._still_public(word) else word

        return _WORD.sub(vetted, self._redactor.text(text))

    def _still_public(self, word: str) -> bool:
        return any(word in line for file in self.files.values() for line in file.lines)

    def _read(self, data: bytes) -> File:
        public = self._redactor.data(data)
        digest = None if public == data else digest_bytes(public)
        start = decode(data[:2000])
        if start.count("\ufffd") > max(10, len(start) / 5):
            return File((), (), digest, binary=True)
        original = Stream.of("", data).lines
        lines = Stream.of("", public).lines if digest else original
        if b"\x1b" in public:  # Taking the colours out can join the halves of a secret.
            lines = self._redactor.text("\n".join(lines)).split("\n")
        return File(lines, original, digest)
