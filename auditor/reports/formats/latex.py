r"""A LaTeX fragment. It needs `\usepackage{booktabs}` and compiles with pdfLaTeX."""

import re
from collections.abc import Sequence
from typing import assert_never

from auditor.evidence.patterns import regex
from auditor.reports.blocks import Block, Bullets, Grid, Heading, Paragraph, Verbatim, printable

_SPECIAL = {
    **{sign: "\\" + sign for sign in "&%$#{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},  # `\\` and `\item` would read these as options.
    "_": r"\_",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{HORIZONTAL ELLIPSIS}": r"\dots{}",
}
# Letters that LaTeX's default font encoding has. Any other character would stop the compile.
_TYPESET = regex("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ý]")
# 16 characters of a word that has at least 8 more, so that no short tail is broken off. Or a
# character that is printed as its code, and is followed by another.
_LONG_WORD = regex(r"[!-\xff]{16}(?=\S{8})|[^\s -\xff](?=[^\s -\xff])")
_BETWEEN_HYPHENS = regex("(?<=-)(?=-)")  # LaTeX would join them into a dash.
_NOT_IN_A_LABEL = regex("[^A-Za-z0-9.]+")  # A label cannot be escaped.
_BREAK = "\0"  # Marks where a word may break. `printable` leaves no NUL of its own.
_IN_A_CELL = regex(r"[^\s_/:.]{8}(?=[^\s_/:.]{4})|[_/:.](?=\S\S)|[^\s -\xff]")
"""The places after which a name may break, in a column that can be far narrower than a page."""

PAGE_WIDTH = 342
"""A little under the width of the text in LaTeX's `article`. All widths are in points."""
_PADDING, _NARROWEST = 12, 60
_WIDTHS = {
    **dict.fromkeys(" !'(),-.:;[]fijlt", 3.9),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw&<>", 7.8),
    **dict.fromkeys("MWm%#@\N{EM DASH}\N{HORIZONTAL ELLIPSIS}", 10.3),
}
_USUAL_WIDTH, _WIDTH_OF_A_CODE = 5.3, 50


def render(blocks: Sequence[Block]) -> str:
    """Return LaTeX to include in a document's body."""
    return "\n\n".join(map(_block, blocks)) + "\n"


def escape(value: object, breakable: bool = False) -> str:
    """Make any text safe to typeset. With `breakable`, long words may break across lines."""
    return _escaped(value, _LONG_WORD if breakable else None)


def _escaped(value: object, breaks: re.Pattern[str] | None) -> str:
    text = printable(value)
    if breaks:  # Digests and test names have nowhere to break.
        text = breaks.sub(lambda found: found[0] + _BREAK, text)
    return "{}".join("".join(map(_character, part)) for part in _BETWEEN_HYPHENS.split(text))


def column_widths(grid: Grid) -> list[float]:
    """Estimate the width of each column with nothing wrapped, erring on the wide side."""
    columns = zip(grid.headers, *grid.rows, strict=True)
    return [_PADDING + max(_text_width(printable(v)) for v in column) for column in columns]


def _text_width(text: str) -> float:
    return sum(map(_width, text))


def _widest_word(value: object) -> float:
    return max(map(_text_width, printable(value).split()), default=0)


def _width(character: str) -> float:
    is_known = character in _SPECIAL or _TYPESET.match(character)
    return _WIDTHS.get(character, _USUAL_WIDTH if is_known else _WIDTH_OF_A_CODE)


def _character(character: str) -> str:
    if character == _BREAK:
        return r"\allowbreak{}"
    if character in _SPECIAL:
        return _SPECIAL[character]
    return character if _TYPESET.match(character) else f"{{[}}U+{ord(character):04X}{{]}}"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return rf"\{'sub' * min(block.level, 2)}section*{{{escape(block.text)}}}"
        case Paragraph():
            return _prose(block.text)
        case Bullets():
            items = (rf"\item {_prose(item)}" for item in block.items)
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Verbatim():
            lines = map(_verbatim_line, block.lines)
            return "\n".join([r"\begin{flushleft}\ttfamily\small", *lines, r"\end{flushleft}"])
        case Grid():
            return _numbered_table(block) if block.caption else _grid(block)
    assert_never(block)


def _prose(text: str) -> str:
    """Lines with a long name in them seldom justify, and TeX would run them into the margin."""
    if _widest_word(text) < PAGE_WIDTH / 3:
        return escape(text)
    return rf"{{\raggedright {_escaped(text, _LONG_WORD)}\par}}"


def _verbatim_line(line: str) -> str:
    """Keep double quotes straight, as the typewriter font can, so that code may be copied."""
    text = r"\symbol{34}".join(escape(part, breakable=True) for part in line.split('"'))
    return rf"\mbox{{}}{text}\par"


def _numbered_table(grid: Grid) -> str:
    key = _NOT_IN_A_LABEL.sub("-", grid.label).strip("-")
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{escape(grid.caption, breakable=True)}}}",
            rf"\label{{tab:{key}}}",
            _grid(grid),
            r"\end{table}",
        ]
    )


def _grid(grid: Grid) -> str:
    """Return a tabular. If it would be wider than the page, its widest columns of text wrap."""
    widths = column_widths(grid)
    texts = sorted(set(range(len(widths))).difference(grid.numeric), key=lambda n: widths[n])
    room = PAGE_WIDTH - sum(widths[n] for n in grid.numeric)
    while texts and widths[texts[0]] <= max(room - _NARROWEST * (len(texts) - 1), _NARROWEST):
        room -= widths[texts.pop(0)]
    share = (max(room / len(texts), _NARROWEST) - _PADDING) / PAGE_WIDTH if texts else 0

    wrapped = rf"p{{{share:.3f}\linewidth}}"
    columns = "".join(
        wrapped if n in texts else "r" if n in grid.numeric else "l" for n in range(len(widths))
    )

    def cell(column: int, value: object) -> str:
        if column not in texts or _widest_word(value) < 0.7 * share * PAGE_WIDTH:
            return escape(value)
        return rf"\parbox[t]{{\linewidth}}{{\raggedright {_escaped(value, _IN_A_CELL)}\strut}}"

    header, *rows = (
        " & ".join(map(cell, range(len(row)), row)) + r" \\" for row in (grid.headers, *grid.rows)
    )
    opening = rf"\noindent\begin{{tabular}}{{{columns}}}"
    return "\n".join(
        [opening, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    )
