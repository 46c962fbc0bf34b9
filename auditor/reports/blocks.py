"""The building blocks of a document, and small helpers for wording.

A block says what to show, and a module in `formats` decides how it looks. Every string in a block
is plain, untrusted text, which the format must escape.
"""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple, assert_never

from auditor.evidence.patterns import regex
from auditor.evidence.wording import percent

FORMATS = ("text", "markdown", "latex", "csv")

# Control characters, line separators, text-direction overrides, surrogates and non-characters.
_UNPRINTABLE = regex(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub Actions and Azure Pipelines obey these in a job's log, whoever printed them.
_CI_COMMAND = regex(r"^[^\S\n]*::|##(?:vso)?\[", re.MULTILINE)


class Heading(NamedTuple):
    """A title. Level 1 is the document's own, and higher levels are its sections."""

    text: str
    level: int = 1


class Paragraph(NamedTuple):
    """Prose that a format may wrap."""

    text: str


class Bullets(NamedTuple):
    """An unordered list. An empty one is not shown."""

    items: Sequence[str]


class Verbatim(NamedTuple):
    """Lines to read or paste exactly as they are."""

    lines: Sequence[str]


class Grid(NamedTuple):
    """Rows and columns. It is not called a table, because `Table` is the result of an audit."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    numeric: Sequence[int] = ()
    """The columns to align to the right."""
    caption: str = ""
    """With a caption, LaTeX sets the grid as a numbered table. Other formats ignore it."""
    label: str = ""
    """A name from which LaTeX makes the key for `\\ref`."""


Block = Heading | Paragraph | Bullets | Verbatim | Grid


def render(blocks: Sequence[Block], format: str) -> str:
    """Return the blocks as text in one of `FORMATS`."""
    shown = [block for block in blocks if not isinstance(block, Bullets) or block.items]
    text: str = import_module(f"auditor.reports.formats.{format}").render(shown)
    return text


def map_text(block: Block, change: Callable[[str], str]) -> Block:
    """Apply `change` to all the text of a block.

    Text must be redacted before it is escaped, or an escape could hide a secret from its pattern.
    """
    match block:
        case Heading() | Paragraph():
            return block._replace(text=change(block.text))
        case Bullets():
            return Bullets([change(item) for item in block.items])
        case Verbatim():
            return Verbatim([change(line) for line in block.lines])
        case Grid():
            rows = [[change(v) if isinstance(v, str) else v for v in row] for row in block.rows]
            headers = [change(header) for header in block.headers]
            return block._replace(headers=headers, rows=rows, caption=change(block.caption))
    assert_never(block)


def printable(value: object) -> str:
    """Return one line of text with control characters escaped, so that they have no effect."""
    text = str(value).replace("\t", "    ")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def without_ci_commands(text: str) -> str:
    """Put a backslash into whatever a CI service would run as a command."""
    return _CI_COMMAND.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def points(*fractions: float) -> str:
    """Format signed percentage points. Only zero rounds to zero, because the sign matters."""
    shown = []
    for fraction in fractions:
        sign = "+" if fraction > 0 else "-" if fraction < 0 else ""
        shown.append(sign + percent(abs(fraction)).removesuffix("%"))
    return " to ".join(shown)


def dollars(amount: float | None) -> str:
    """Format a cost, with more digits for a small one. An unknown cost is empty."""
    return "" if amount is None else f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


def p_value(p: float) -> str:
    """Format a p-value to three significant digits."""
    return f"p = {p:.3g}" if p >= 1e-4 else "p < 0.0001"
