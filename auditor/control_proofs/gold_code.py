"""Finds the code that a gold patch wrote, in its whole files or else in the patch's own hunks.

A mutant must apply on top of gold, so this needs each line with its exact ending, and where each
hunk starts. `evidence/patches.py` keeps neither, which is why the patch is read with unidiff.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from auditor.control_proofs.diffs import lines_of
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.scoring.suite_files import SuiteFiles
from auditor.syntax.trees import language_of

# Code that the tests are not meant to run.
_NOT_THE_PRODUCT = regex(r"(?:docs?|examples?|benchmarks?|benches)/|setup\.py$")


class PlacedHunk(NamedTuple):
    """One hunk of gold, as the rows that it fills in the fixed code and the lines they replaced."""

    rows: range
    before: list[str]


@dataclass(frozen=True)
class GoldCode:
    """Lines of one file once gold is applied."""

    path: str
    language: str
    lines: list[str]
    added: frozenset[int]
    """The rows that gold wrote, counted from 0 within `lines`."""
    hunks: tuple[PlacedHunk, ...]
    first_line: int | None = None
    """Where `lines` start in the file, if they are one hunk's. `None` if they are all of it."""


def gold_code(task: Task, files: Mapping[str, bytes]) -> Iterator[GoldCode]:
    """The product code that gold changes. `files` has the fixed files that are at hand, by path."""
    try:
        patch = PatchSet(task.patch)
    except (UnidiffParseError, ValueError):
        return
    suite = SuiteFiles(task, task.test_patch)
    for file in patch:
        path, language = file.path, language_of(file.path)
        is_product = not (_NOT_THE_PRODUCT.match(path) or suite.among([path]))
        if language is None or file.is_removed_file or not (path.isprintable() and is_product):
            continue
        whole = _in_file(path, language, list(file), lines_of(files.get(path, b"")))
        if whole:
            yield whole
            continue
        for hunk in file:
            lines = _side(hunk, "+")
            added, placed = frozenset(_added(hunk, 0)), (_placed(hunk, 0),)
            yield GoldCode(path, language, lines, added, placed, hunk.target_start)


def _in_file(path: str, language: str, hunks: list[Hunk], lines: list[str]) -> GoldCode | None:
    """Place each hunk where git did, which is the match nearest to its stated line."""
    starts = []
    for hunk in hunks:
        wanted = _side(hunk, "+")
        rows = (row for row, line in enumerate(lines) if wanted and line == wanted[0])
        matches = [row for row in rows if lines[row : row + len(wanted)] == wanted]
        if not matches:
            return None
        starts.append(min((abs(row + 1 - hunk.target_start), row) for row in matches)[1])
    pairs = list(zip(hunks, starts, strict=True))
    added = frozenset(row for hunk, start in pairs for row in _added(hunk, start))
    return GoldCode(path, language, lines, added, tuple(_placed(*pair) for pair in pairs))


def _side(hunk: Hunk, sign: str) -> list[str]:
    """The lines before a hunk (`-`) or after it (`+`)."""
    lines: list[str] = []
    is_kept = False
    for line in hunk:
        if line.line_type == "\\" and is_kept:  # `\ No newline at end of file`
            lines[-1] = lines[-1].removesuffix("\n")
        is_kept = line.line_type in (" ", sign)
        if is_kept:
            lines.append(line.value)
    return lines


def _added(hunk: Hunk, start: int) -> Iterator[int]:
    return (row for row, line in enumerate(hunk.target_lines(), start) if line.is_added)


def _placed(hunk: Hunk, start: int) -> PlacedHunk:
    return PlacedHunk(range(start, start + len(_side(hunk, "+"))), _side(hunk, "-"))
