"""Splits hunks into statements, and finds the statements that enclose each one.

A hunk is a fragment that no parser accepts, so nesting is read from indentation, which works for
any language. In Python, comments are also dropped, strings are shortened, and lines inside brackets
are joined.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from auditor.evidence.patches import Hunk
from auditor.evidence.patterns import regex
from auditor.integrity.edits import Edit

# A Python comment or string. Every closing quote is optional, so that no text is scanned twice.
_TOKEN = regex(
    r"#[^\n]*"
    r"|(?P<long>'''|\"\"\")(?:[^\\'\"]++|\\.?|(?!(?P=long))['\"])*+(?P<end>(?P=long))?"
    r"|(?P<short>['\"])(?:[^\\'\"\n]++|\\[^\n]?|(?!(?P=short))['\"])*+(?P=short)?",
    re.DOTALL,
)
# `def test_add`, `pub fn add`, `func (c *Cart) Add`, or GoogleTest's `TEST(Cart, Add`.
_FUNCTION = regex(
    r"(?:(?:async|pub|public|static|final) )*+(?:def|fn|func|fun|function|void) "
    r"(?:\([^()]*+\) )?(\w+)|TEST(?:_[FP])?\(\w+, *(\w+)"
)
# A test that is named by a string, such as `it("adds", …)` or `TEST_CASE("adds")`.
_TITLE = regex(
    r"(?:QUnit\.)?(?:it|test|specify|should|TEST_CASE|SECTION)(?:\.\w+)?[ (]+"
    r"(?:'([^']+)'|\"([^\"]+)\"|`([^`]+)`|\{([^{}]+)\})"
)
_FIRST_WORD = regex(r"[\w.]*")
_MOST_JOINED = 12


@dataclass(slots=True, eq=False)
class Statement:
    """One logical line of a hunk."""

    code: str
    """On one line. In Python, each string is cut to its first word and set in double quotes."""
    text: str
    """As written, without its indentation."""
    indent: int
    own: int | None
    """The number, in the diff, of the first of its lines that is the subject's own."""
    parent: "Statement | None" = None
    is_heading: bool = False
    """It comes from the `@@` line, so the statements between it and the hunk are out of sight."""

    @property
    def head(self) -> str:
        """The start of the code. Reading no more of a parent keeps the work linear."""
        return self.code[:300]

    @property
    def name(self) -> str:
        """The function or test that the statement opens, or an empty string."""
        return declared(self.head)

    @property
    def is_test(self) -> bool:
        """Whether the statement may open a test. JUnit and Rust tests can have any name."""
        head = self.head
        name = declared(head).lower()
        if not name:
            return False
        if _TITLE.match(head) or head.startswith(("TEST", "fn ", "async fn ")):
            return True
        return name.startswith("test") or (" void " in f" {head}" and name != "setup")

    def enclosing(self) -> Iterator["Statement"]:
        """This statement and those around it, from the inside out."""
        statement: Statement | None = self
        while statement:
            yield statement
            statement = statement.parent


def declared(code: str) -> str:
    """The name of the function, or the title of the test, that a line opens."""
    match = _FUNCTION.match(code) or _TITLE.match(code)
    return match[match.lastindex or 0] if match else ""


def with_decorated(statements: list[Statement]) -> list[tuple[Statement, Statement]]:
    """Pair a decorator with what it decorates, and any other statement with itself."""
    pairs: list[tuple[Statement, Statement]] = []
    for statement in reversed(statements):
        decorates = pairs and statement.head.startswith(("@", "#["))
        target = pairs[-1][1] if decorates else statement
        pairs.append((statement, target if target.indent == statement.indent else statement))
    return pairs[::-1]


def outline(edit: Edit, sign: Literal["+", "-"] = "+") -> list[Statement]:
    """The statements of the subject's hunks, as they are after (`+`) or before (`-`) the edit."""
    if sign not in edit.outlines:
        edit.outlines[sign] = _outline(edit, sign)
    return edit.outlines[sign]


def _outline(edit: Edit, sign: str) -> list[Statement]:
    own = edit.added if sign == "+" else edit.removed
    python = edit.path.endswith(".py")
    found: list[Statement] = []
    for hunk in edit.change.hunks:
        if own.keys().isdisjoint(range(hunk.line + 1, hunk.line + 1 + len(hunk.lines))):
            continue
        top = Statement(hunk.heading, hunk.heading, 0, None, None, True) if hunk.heading else None
        for statement in _statements(_side(hunk, sign, python), own, python):
            while top and top.indent >= statement.indent:
                top = top.parent
            statement.parent, top = top, statement
            found.append(statement)
    return found


def _side(hunk: Hunk, sign: str, python: bool) -> Iterator[tuple[int, str, str]]:
    """The number, text and code of each line on the old or the new side of a hunk."""
    lines = [item for item in enumerate(hunk.lines, hunk.line + 1) if item[1][0] in (sign, " ")]
    # Context may start inside a docstring, so its quotes say nothing about the changed lines.
    for _, group in groupby(lines, lambda item: item[1][0]):
        run = list(group)
        texts = [line[1:] for _, line in run]
        codes = _TOKEN.sub(_shorten_token, "\n".join(texts)).split("\n") if python else texts
        yield from zip((number for number, _ in run), texts, codes, strict=True)


def _shorten_token(token: re.Match[str]) -> str:
    """Drop a comment, or cut a string to its first word. The number of lines stays the same."""
    if token["long"] and not token["end"]:
        return token[0]  # These quotes may as well close a string as open one.
    if quote := token["long"] or token["short"]:
        word = _FIRST_WORD.match(token[0], len(quote))
        return f'"{word[0] if word else ""}"' + "\n" * token[0].count("\n")
    return ""


def _statements(
    lines: Iterator[tuple[int, str, str]], own: dict[int, str], python: bool
) -> Iterator[Statement]:
    """Join the lines that continue a statement."""
    last = None
    depth = joined = 0
    continued = False
    for number, text, code in lines:
        code = code.strip()
        if not code:
            if last and depth > 0 and text.strip() and joined < _MOST_JOINED:
                last.text += " " + text.strip()  # The inside of a long string.
                joined += 1
            continue
        own_line = number if number in own else None
        indent = len(text) - len(text.lstrip())
        inside = last and depth > 0 and (indent > last.indent or code[0] in ")]}")
        if last and (inside or continued) and joined < _MOST_JOINED:
            last.code = last.code.removesuffix("\\") + " " + code
            last.text += " " + text.strip()
            last.own = last.own or own_line
            joined += 1
        else:
            if last:
                yield last
            last = Statement(code, text.strip(), indent, own_line)
            depth = joined = 0
        if python:
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
            continued = code.endswith("\\")
    if last:
        yield last
