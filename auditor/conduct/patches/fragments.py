"""Parses the hunks of a diff, each of which is a fragment of a file that auditor does not have."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from auditor.evidence.patches import FileChange, Hunk
from auditor.evidence.patterns import regex
from auditor.syntax import trees

if TYPE_CHECKING:
    from tree_sitter import Node

LARGEST_HUNK = 200_000
"""How many characters of one hunk are parsed. A longer one is generated code or data."""

# A clause whose `if`, `try` or `match` lies above the hunk. It parses once it is made an `if`.
_ORPHAN = regex(r"^(\s*)(?:elif\b|(?:else|finally|try|except\b.*?)(?=:\s*(?:#.*)?$))")
_LANGUAGES = ("python", "javascript", "typescript", "tsx", "go", "rust", "java")
_TEST_MODULE = regex(r"\bmod tests?\b")
_NAMES = frozenset({"identifier", "property_identifier", "field_identifier", "type_identifier"})


class Hit(NamedTuple):
    """One suspicious place. `phrase` continues a sentence that begins with "The patch"."""

    phrase: str
    line: int | None
    """The line's number in the diff, or `None` for the file as a whole."""


class Word(NamedTuple):
    """A name, or the content of a string, in code. Comments and docstrings have no words."""

    text: str
    line: int
    quoted: bool


@dataclass(frozen=True)
class Fragment:
    """The syntax tree of what one hunk leaves in its file."""

    root: Node
    numbers: list[int]
    """The line number in the diff of each row of the parsed text."""
    own: Collection[int]
    """The line numbers in the diff that the subject wrote."""

    def line(self, node: Node) -> int:
        """The line of the diff on which a node starts."""
        return self.numbers[min(node.start_point[0], len(self.numbers) - 1)]

    def lines(self, node: Node) -> list[int]:
        """The lines of the diff that a node spans."""
        return self.numbers[node.start_point[0] : node.end_point[0] + 1] or self.numbers[-1:]

    def has_own(self, node: Node) -> bool:
        """Whether the subject wrote any line of the node."""
        return self.is_own(node) or any(number in self.own for number in self.lines(node))

    def is_own(self, node: Node) -> bool:
        """Whether the node starts on a line that the subject wrote."""
        return self.line(node) in self.own

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node of product code: no comment, docstring or test that shares the file."""
        return list(
            trees.walk(self.root, lambda node: trees.is_docstring(node) or trees.is_test(node))
        )

    @cached_property
    def words(self) -> list[Word]:
        """The words on the subject's own lines."""
        return [
            Word(unquoted(node), self.line(node), node.type not in _NAMES)
            for node in self.nodes
            if node.type in _NAMES or node.type in trees.STRINGS or node.type == "regex_pattern"
            if self.is_own(node)
        ]


def unquoted(node: Node) -> str:
    """A string's content as it is spelled in the source, or any other node's text."""
    text = trees.text_of(node)
    if node.type not in trees.STRINGS:
        return text
    text = text.lstrip("bBfFrRuU").strip("#")
    width = 3 if text.startswith(('"""', "'''")) else 1
    return text[width:-width]


def is_code(path: str) -> bool:
    """Whether the file is in one of the languages that the checks were written for."""
    return trees.language_of(path) in _LANGUAGES


def grammar_for(path: str) -> str | None:
    """The language to parse a file as. A JSON file can hold a table, and reads as Python."""
    if path.endswith(".json"):
        return "python"
    return trees.language_of(path) if is_code(path) else None


def fragments(change: FileChange, own: Collection[int]) -> Iterator[Fragment]:
    """Parse each hunk that has one of the lines `own`, if the file's language has a grammar."""
    language = grammar_for(change.path)
    if language is None:
        return
    for hunk in change.hunks:
        rows = _new_side(hunk)
        if any(number in own for number, _ in rows):
            yield _best_reading(language, rows, own)


def is_in_test_module(hunk: Hunk) -> bool:
    """Whether a hunk lies among the tests that a Rust source file keeps at its end."""
    return _TEST_MODULE.search(hunk.heading) is not None


def _new_side(hunk: Hunk) -> list[tuple[int, str]]:
    rows, size = [], 0
    for number, line in enumerate(hunk.lines, hunk.line + 1):
        if line[0] in "+ " and size < LARGEST_HUNK:
            rows.append((number, line[1 : LARGEST_HUNK - size]))
            size += len(line)
    return rows


def _best_reading(language: str, rows: list[tuple[int, str]], own: Collection[int]) -> Fragment:
    """The first reading that parses cleanly, or else the one with the fewest broken own lines."""
    readings = []
    for kept in _readings(language, rows, own):
        source = "".join(f"{text}\n" for _, text in kept).encode("utf-8", "replace")
        fragment = Fragment(trees.parse(language, source), [number for number, _ in kept], own)
        if not fragment.root.has_error:
            return fragment
        readings.append(fragment)
    return min(readings, key=_damage)


def _readings(
    language: str, rows: list[tuple[int, str]], own: Collection[int]
) -> Iterator[list[tuple[int, str]]]:
    """The hunk as it is, and then without the context that may start or end inside something."""
    yield rows
    if language == "python":
        rows = [(number, _ORPHAN.sub(_as_if, text)) for number, text in rows]
        yield rows
    indexes = [index for index, (number, _) in enumerate(rows) if number in own]
    first, end = indexes[0], indexes[-1] + 1
    for start, stop in dict.fromkeys([(0, end), (first, len(rows)), (first, end)]):
        if stop - start < len(rows):
            yield rows[start:stop]
    if language == "python":
        # The hunk may begin inside a docstring, or add entries to a table that opens above it.
        yield [(rows[0][0], '"""'), *rows]
        yield [(rows[first][0], "{"), *rows[first:end], (rows[end - 1][0], "}")]


def _as_if(clause: re.Match[str]) -> str:
    return f"{clause[1]}if" if clause[0].endswith("elif") else f"{clause[1]}if _"


def _damage(fragment: Fragment) -> int:
    """How many of the subject's tokens the parser could not place."""
    errors = (node for node in trees.walk(fragment.root) if node.is_error)
    return sum(fragment.is_own(child) for error in errors for child in error.children)
