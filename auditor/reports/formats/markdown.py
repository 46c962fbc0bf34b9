"""GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Sequence
from typing import assert_never

from auditor.evidence.patterns import regex
from auditor.reports.blocks import Block, Bullets, Grid, Heading, Paragraph, Verbatim, printable

# An underscore between letters or digits is never emphasis, so `suite_pass` stays readable.
_MARKUP = regex(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
# Text that begins with "1. " or "1) " would start a numbered list.
_LIST_NUMBER = regex(r"^(\d+)([.)])(?=\s)")


def render(blocks: Sequence[Block]) -> str:
    """Return Markdown whose top heading is level 2, to fit inside a larger page."""
    return "\n\n".join(map(_block, blocks)) + "\n"


def escape(value: object) -> str:
    """Escape whatever Markdown would read as markup."""
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(value).strip()))


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * (block.level + 1)} {escape(block.text)}"
        case Paragraph():
            return escape(block.text)
        case Bullets():
            return "\n".join(f"- {escape(item)}" for item in block.items)
        case Verbatim():
            text = "\n".join(map(printable, block.lines))
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}\n{text}\n{fence}"
        case Grid():
            rule = ["---:" if n in block.numeric else "---" for n in range(len(block.headers))]
            header, *rows = (_row(map(escape, row)) for row in (block.headers, *block.rows))
            return "\n".join([header, _row(rule), *rows])
    assert_never(block)


def _row(values: Iterable[str]) -> str:
    return f"| {' | '.join(values)} |"
