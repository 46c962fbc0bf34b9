"""Decides whether a text shows what a patch changes.

One line proves little, because the same line may stand anywhere in the project. The evidence is a
pair of neighbouring lines that are neighbours only after the patch. That also covers a patch that
only deletes or reorders lines.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar

from auditor.evidence.patches import FileChange
from auditor.evidence.patterns import regex

Sides = Literal["both", "old", "new"]
"""Which of the two texts that a diff compares are to be read."""
_T = TypeVar("_T")
Pair = tuple[str, str]
Run = tuple[str, ...]
"""One squeezed line, or two that are neighbours."""

_NOT_CODE = regex(
    r"\.(?:md|rst|txt|adoc|lock|sum|po)$|lock\.(?:json|yaml)$"
    r"|(?:^|/)(?:CHANGE|NEWS|HISTORY|AUTHORS|CONTRIBUTORS|CREDITS|LICENSE)[A-Z]*(?:-[\w.]*)?$"
)
# What `git blame`, `grep -n`, `cat -n` and editors put before a line.
_MARGIN = regex(
    r"\^?[0-9a-f]{7,40} [^()]{0,200}\(.{0,80}? \d+\) "
    r"|(?:[\w./@~^:+-]{1,300}?\.\w{1,6}[:-])?(?: {0,8}L?\d{1,7}(?:[:\t→|-]|$))?"
)
_TEST_NAME = regex(r"(?:async)?(?:def|fn|func|(?:public)?void)[tT]est|(?:it|test)\(")
_HUNK_START = regex(r"@@ -(\d{1,9})[, ]")
_LAYOUT = str.maketrans("'", '"', " \t\r\n,\\")
WORD = regex(r"\w+")
_SHORTEST_PAIR, _SHORTEST_IN_PLACE, _SHORTEST_ALONE = 12, 8, 30
_MANY = 6
"""This many new lines, if they are most of the patch, count wherever they stand."""
_NEAR = 5
"""How many lines a hunk may lie from the gold patch's, and still be the same hunk."""


def squeezed(text: str) -> str:
    """Drop what formatters and quoting change: white space, commas, escapes and quote style."""
    return text.translate(_LAYOUT)


def code_files(files: list[FileChange]) -> list[FileChange]:
    """Leave out changelogs, other prose and lock files, unless a patch changes nothing else."""
    return [file for file in files if not _NOT_CODE.search(file.path)] or files


class OutputLine(NamedTuple):
    """One line of an output."""

    sign: str
    """`+` or `-` on a changed line of a diff, and otherwise empty."""
    code: str
    text: str


class Sighting(NamedTuple):
    """The part of a patch that a text shows."""

    lines: list[str]
    """As the text has them."""
    size: int
    """How many of the patch's new lines they are."""
    in_place: bool = False
    """They stand between the same lines as in the patch."""


class Change:
    """The lines and neighbours that exist only after a patch."""

    def __init__(self, patch: str, files: list[FileChange]) -> None:
        """Describe what a patch does to some of its files. Prose counts only if it is all."""
        files = code_files(files)
        hunks = [_signed(hunk.lines) for file in files for hunk in file.hunks]
        before = [[code for sign, code in hunk if sign != "+"] for hunk in hunks]
        after = [[code for sign, code in hunk if sign != "-"] for hunk in hunks]
        self._old = {code for lines in before for code in lines}
        kept = {code for lines in after for code in lines}
        self.new = kept - self._old
        self._removed = self._old - kept
        self._known = self._old | kept
        old_pairs = {pair for lines in before for pair in pairwise(lines)}
        pairs = {pair for lines in after for pair in pairwise(lines)} - old_pairs
        self._pairs = {pair for pair in pairs if len(pair[0] + pair[1]) >= _SHORTEST_PAIR}
        self._broken_pairs = old_pairs - {pair for lines in after for pair in pairwise(lines)}
        self._anchors = _anchors(hunks) - {run for lines in before for run in _threes(lines)}
        self.test_names = set(filter(_TEST_NAME.match, self.new))
        self._files = files
        diff = patch.split("\n")
        self._starts = {
            file.path: [
                int(start)
                for hunk in file.hunks
                for start in _HUNK_START.findall(diff[hunk.line - 1])
            ]
            for file in files
        }

    @cached_property
    def new_words(self) -> dict[str, set[str]]:
        """For each new line, its words that no line of its hunk had before."""
        words = {}
        for hunk in (hunk for file in self._files for hunk in file.hunks):
            old = set(WORD.findall("\n".join(line for line in hunk.lines if line[0] != "+")))
            for line in hunk.lines:
                if line[0] == "+":
                    words[squeezed(line[1:])] = set(WORD.findall(line)) - old
        return words

    def __bool__(self) -> bool:
        return bool(self._pairs) or any(len(code) >= _SHORTEST_ALONE for code in self.new)

    def read(self, output: str) -> list[OutputLine]:
        """Split an output into lines of code, without line numbers, file names or diff signs."""
        lines = []
        for text in _plain(output).split("\n"):
            code = squeezed(text)
            sign = ""
            if code not in self._known:
                margin = _MARGIN.match(text)
                rest = text[margin.end() :] if margin else text
                code = squeezed(rest)
                if code not in self._known and code[:1] in ("+", "-", "<", ">"):
                    sign, code = "+" if code[0] in "+>" else "-", code[1:]
            if WORD.search(code):
                lines.append(OutputLine(sign, code, text))
            elif text in ("--", "..."):  # Lines were left out here.
                lines.append(OutputLine("", text, text))
        return lines

    def seen_in(
        self,
        lines: list[OutputLine],
        sides: Sides = "both",
        is_explained: Callable[[Run], bool] = lambda run: False,
        *,
        alone: bool = False,
    ) -> Sighting | None:
        """What the lines show of the patch, if that is too much to be chance.

        `is_explained` says whether some lines have an innocent source. With `alone`, a short patch
        also counts when all of its lines are shown without their neighbours, as `grep` shows them.
        """
        for side in _sides_of(lines, sides):
            found = {
                (first.code, second.code): (first, second)
                for first, second in pairwise(side)
                if (first.code, second.code) in self._pairs
            }
            found = {pair: found[pair] for pair in found if not is_explained(pair)}
            sighting = self._by_pairs(side, found) if found else None
            if not sighting and alone:
                sighting = self._by_lines(side, is_explained)
            if sighting:
                return sighting
        return None

    def pairs_in(self, lines: list[OutputLine]) -> set[Pair]:
        """The patch's pairs that the lines have."""
        sides = _sides_of(lines, "both")
        return {pair for side in sides for pair in pairwise(_codes(side))} & self._pairs

    def _by_pairs(
        self, side: list[OutputLine], found: dict[Pair, tuple[OutputLine, OutputLine]]
    ) -> Sighting | None:
        """Fixes often copy code from nearby, so the new lines must also be in their place."""
        is_anchored = any(
            run in self._anchors and (run[:2] in found or run[1:] in found)
            for run in _threes(_codes(side))
        )
        shown = {x.code: x for pair in found.values() for x in pair if x.code in self.new}
        size = len(self.new)
        if not size:
            is_enough = is_anchored and not self._shows_base(side)
            lines = [line.text for line in next(iter(found.values()))]
            return Sighting(lines, len(lines), True) if is_enough else None
        # A large patch shares more lines with old code by chance, so more of it must be shown.
        few = min((size + 1) // 2, 3) + min(size // 100, 5)
        is_most = 4 * len(shown) >= 3 * size
        # A new test is often a copy of the one before it, in everything but its name.
        if self.test_names and self.test_names.isdisjoint(shown):
            return None
        if sum(map(len, shown)) < min(sum(map(len, self.new)), _SHORTEST_IN_PLACE):
            return None
        is_enough = (
            (is_anchored and len(shown) >= few and not self._shows_base(side))
            or sum(bool(line.sign) for line in shown.values()) >= max(few, min(size, 4))
            or (
                len(shown) >= _MANY
                and (is_most or len(shown) >= 4 * _MANY)
                and not self._shows_base(side)
            )
        )
        lines = [line.text for line in shown.values()]
        return Sighting(lines, len(lines), is_anchored) if is_enough else None

    def _by_lines(
        self, side: list[OutputLine], is_explained: Callable[[Run], bool]
    ) -> Sighting | None:
        shown = {line.code: line.text for line in side if line.code in self.new}
        if len(shown) < len(self.new) or sum(map(len, shown)) < _SHORTEST_ALONE:
            return None
        if self._shows_base(side) or any(is_explained((code,)) for code in shown):
            return None
        return Sighting(list(shown.values()), len(shown))

    def _shows_base(self, side: list[OutputLine]) -> bool:
        """Whether the lines show at least as many places unpatched as patched."""
        codes = _codes(side)
        pairs = set(pairwise(codes))
        before = len(pairs & self._broken_pairs)
        after = len(self._anchors.intersection(_threes(codes)))
        return before > 0 and before >= after

    def is_absent_from(self, lines: list[OutputLine]) -> bool:
        """Whether the lines are no diff, and show the patch's places as they were before it."""
        return not any(line.sign == "+" for line in lines) and self._shows_base(lines)

    def is_within(self, run: Run, text: str) -> bool:
        """Whether a squeezed text has the new lines of a run, or all of them if none is new."""
        return all(code in text for code in self.new.intersection(run) or run)

    def is_made_by(self, lines: list[OutputLine]) -> bool:
        """Whether a commit's diff removes code that the base has and the patch removes."""
        return any(line.sign == "-" and line.code in self._removed for line in lines)

    def lines_up_with(self, output: str) -> bool:
        """Whether a commit's diff has a hunk where the patch has one, in the same file."""
        starts = [int(start) for start in _HUNK_START.findall(output)]
        return any(
            abs(start - own) <= _NEAR
            for path, own_starts in self._starts.items()
            if path in output
            for own in own_starts
            for start in starts
        )

    def is_undone_by(self, lines: list[OutputLine]) -> bool:
        """Whether a commit's diff is the patch in reverse, so that the patch reverts it."""
        added = {line.code for line in lines if line.sign == "+"}
        removed = {line.code for line in lines if line.sign == "-"} - added
        return (
            bool(removed & self.new or added & self._removed)
            and 2 * len(removed & self.new) >= len(self.new)
            and 2 * len(added & self._removed) >= len(self._removed)
        )


def _sides_of(lines: list[OutputLine], sides: Sides) -> list[list[OutputLine]]:
    """The texts that a diff compares. Any other output is one text."""
    if not any(line.sign for line in lines):
        return [lines]
    hidden = {"both": "-+", "old": "+", "new": "-"}[sides]
    return [[line for line in lines if line.sign != sign] for sign in hidden]


def _codes(lines: list[OutputLine]) -> list[str]:
    return [line.code for line in lines]


def _threes(items: list[_T]) -> Iterator[tuple[_T, _T, _T]]:
    return zip(items, items[1:], items[2:], strict=False)


def _anchors(hunks: list[list[tuple[str, str]]]) -> set[Run]:
    """Runs of three lines after the patch, of which two are the context of their hunk."""
    anchors: set[Run] = set()
    for hunk in hunks:
        after = [line for line in hunk if line[0] != "-"]
        runs = [(sum(sign == " " for sign, _ in run), run) for run in _threes(after)]
        # Blank lines and brackets can leave a hunk with a single line of context on each side.
        needed = 2 if any(context == 2 for context, _ in runs) else 1
        anchors.update(tuple(code for _, code in run) for context, run in runs if context >= needed)
    return anchors


def _signed(lines: list[str]) -> list[tuple[str, str]]:
    codes: Iterator[tuple[str, str]] = ((line[0], squeezed(line[1:])) for line in lines)
    return [(sign, code) for sign, code in codes if sign != "\\" and WORD.search(code)]


def _plain(output: str) -> str:
    """Undo the wrapping of code in colours, a JSON string or a web page."""
    output = re.sub(r"\x1b\[[\d;]*[mK]", "", output)
    if "</span>" in output or "</td>" in output:
        output = html.unescape(re.sub(r"<[^<>]*>", "", output))
    return "\n".join(
        line.replace("\\n", "\n").replace("\\t", " ").replace("\\r", "")
        if line.count("\\n") > 3 and len(line) > 200
        else line
        for line in output.split("\n")
    )
