"""What the page shows of one cell. Files are redacted whole, before anything is cut from them."""

import codecs
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from auditor.evidence.digest import digest_bytes
from auditor.evidence.text import Cite, Stream
from auditor.evidence.verdict import Category
from auditor.reports.cells import explanation
from auditor.reports.document import Bullets, printable
from auditor.reports.figures_canvas import Clean
from auditor.reports.html import excerpts
from auditor.reports.redaction import Redactor
from auditor.study.cell import Cell

_MOST_TESTS = 200
_PAGE_ROOM, _LEAST_ROOM, _MOST_ROOM = 16_000_000, 3_000, 400_000
"""Characters of evidence before compression: for a page, and the range for one cell."""


class _File(NamedTuple):
    lines: Sequence[str]
    original: Sequence[str]
    published: str | None
    """The digest after redaction, if that changed anything."""
    binary: bool


class Evidence:
    """Describes cells for the page's script, and counts what it had to leave out."""

    def __init__(
        self, blob: Callable[[str], bytes], redactor: Redactor, clean: Clean, cells: int
    ) -> None:
        self._blob, self._redactor, self._clean = blob, redactor, clean
        self._room = min(max(_PAGE_ROOM // max(cells, 1), _LEAST_ROOM), _MOST_ROOM)
        self.files: Counter[str] = Counter()
        """How many are `shown`, `redacted` and `excerpted`."""

    def describe(self, cell: Cell) -> dict[str, Any]:
        if cell.standing.category is Category.EXCLUDED:
            return {"excluded": self.text(cell.reason)}
        verdict = cell.verdict
        files = {name: self._read(digest) for name, digest in cell.files.items()}
        facts = (block.items for block in explanation(cell) if isinstance(block, Bullets))
        return {
            "facts": [self.text(fact) for items in facts for fact in items],
            "cites": [self._cite(cite, files) for cite in verdict.cites],
            "findings": [
                [code, self.text(detail), [self._cite(cite, files) for cite in cites]]
                for code, detail, cites in verdict.findings
            ],
            "tests": list(self._tests(cell)),
            "bindings": [
                [name, basis, digest and self.text(digest), self.text(label)]
                for name, (digest, basis, label) in cell.bindings.items()
            ],
            "files": list(self._files(cell, files)),
        }

    def text(self, text: str) -> str:
        return printable(self._clean(text))

    def _read(self, digest: str) -> _File:
        data = self._blob(digest)
        public = self._redactor.data(data)
        published = None if public == data else digest_bytes(public)
        if b"\0" in data[:100] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return _File((), (), published, binary=True)
        lines = Stream.of("", public).lines
        original = Stream.of("", data).lines if published else lines
        if b"\x1b" in public:  # Taking the colours out can join the halves of a secret.
            lines = self._redactor.text("\n".join(lines)).split("\n")
        return _File(lines, original, published, binary=False)

    def _cite(self, cite: Cite, files: Mapping[str, _File]) -> list[Any]:
        """A stored quote may end in the middle of a secret, so it is taken afresh from the file."""
        file, index = files.get(cite.file), cite.line - 1
        held = file and 0 <= index < min(len(file.lines), len(file.original))
        if file and held and file.original[index].startswith(cite.text):
            quote = excerpts.shown(file.lines[index])
        else:
            quote = self.text(cite.text)
        return [self.text(cite.file), cite.line, quote]

    def _tests(self, cell: Cell) -> Iterator[dict[str, Any]]:
        verdict = cell.verdict
        unusual = {n: s for n, s in verdict.guards.items() if s != "PASSED" or n in verdict.raw}
        for title, tests in (
            ("Targets", verdict.targets),
            ("Guards that did not simply pass", unusual),
            ("Unlisted tests that did not pass", verdict.others),
        ):
            ranked = sorted(tests.items(), key=lambda test: test[1] == "PASSED")
            rows = [
                [status, self.text(verdict.raw.get(name, "")), self.text(name)]
                for name, status in ranked[:_MOST_TESTS]
            ]
            if rows:
                yield {"title": title, "rows": rows, "total": len(tests)}

    def _files(self, cell: Cell, files: Mapping[str, _File]) -> Iterator[dict[str, Any]]:
        verdict = cell.verdict
        cites = [*verdict.cites, *(cite for one in verdict.findings for cite in one.cites)]
        patch = cell.bindings["patch"].digest if "patch" in cell.bindings else None
        patches = {
            n for n, d in cell.files.items() if d == patch or n.endswith((".diff", ".patch"))
        }
        deciding = {cite.file for cite in verdict.cites}
        weights = {name: 8 if name in deciding else 5 if name in patches else 1 for name in files}
        needs = {name: sum(map(excerpts.cost, file.lines)) for name, file in files.items()}
        rooms = excerpts.shares(needs, weights, self._room)
        for name in sorted(files, key=lambda name: -weights[name]):
            file = files[name]
            cited = sorted({cite.line for cite in cites if cite.file == name})
            runs = excerpts.excerpt(file.lines, cited, rooms[name], with_end=name not in patches)
            kept = [file.lines[first - 1 + n] for first, run in runs for n in range(len(run))]
            cut = sum(len(line) > excerpts.LONGEST_LINE for line in kept)
            self.files["shown"] += 1
            self.files["redacted"] += file.published is not None
            self.files["excerpted"] += bool(cut) or len(kept) < len(file.lines)
            yield {
                "name": self.text(name),
                "digest": cell.files[name],
                "published": file.published,
                "patch": name in patches,
                "binary": file.binary,
                "length": len(file.lines),
                "cut": cut,
                "cited": cited,
                "runs": runs,
            }
