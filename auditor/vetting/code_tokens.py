"""Splits the hunks of a diff into words and operators, so that layout does not matter.

A hunk is a fragment in any language, and it is compared with prose in which code stands unmarked.
Neither can be parsed, so this only tells code, strings and comments apart.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from auditor.evidence.patches import FileChange, Hunk
from auditor.evidence.patterns import regex

TOKEN = regex(r"\w+|[=!<>]=+|&&|\|\||[-+*/%<>&|^~!]")
"""Brackets, dots, commas, quotes and `=` are left out, since near copies differ most in those."""

_LARGEST_HUNK, _LONGEST_LINE = 200_000, 1000
"""How many characters are read. Anything longer is generated code or data."""
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_HASH_STYLE = regex(
    r"(?P<comment>#[^\n]*)|(?:\b[bBfFrRuU]{1,2})?"
    rf"""(?P<string>(?P<fence>\"\"\"|''')(?s:.*?)(?:(?P=fence)|\Z)|{_STRING})"""
)
_SLASH_STYLE = regex(
    r"(?P<comment>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|(?m:^[ \t]*+\*(?:[ /][^\n]*)?$))"
    rf"|(?P<string>`[^`]*+`|{_STRING})"
)
_HASH_SUFFIXES = (".py", ".pyi", ".pyx", ".rb", ".sh", ".toml", ".cfg", ".ini", ".yml", ".yaml")
_FENCE = regex(r"\"\"\"|'''")
# A line of a docstring whose quotes lie outside the hunk: an example, a field, or a sentence.
_KEYWORD = (
    r"(?:and|as|async|await|else|for|from|if|import|in|is|not|or|return|yield|unless|then|do)\b"
)
_PROSE = regex(
    rf"(?m)^[ \t]*+(?:>>> |\.\.\.? |:\w|\w++ : |.*?\b(?:(?!{_KEYWORD})[a-z]++ ){{2}}[a-z]++ ).*"
)
_ESCAPE = regex(r"\\[\\nrt]")


class Token(NamedTuple):
    """A word or an operator."""

    text: str
    line: int
    """Its line number in the diff."""
    changed: bool
    """Whether the diff adds or removes its line."""
    string: str | None
    """The content of the string that it is in, if any."""


class HunkSide(NamedTuple):
    """The code of one hunk, either before or after the change, with no comment or docstring."""

    tokens: list[Token]
    code: list[tuple[int, str]]
    """Each changed line's number in the diff, and its code with the strings blanked."""


def sides_of(files: Iterable[FileChange], sign: str) -> list[HunkSide]:
    """Return each hunk as it is after the change if `sign` is `+`, or before it if `-`."""
    return [_side(file.path, hunk, sign) for file in files for hunk in file.hunks]


def _side(path: str, hunk: Hunk, sign: str) -> HunkSide:
    numbered = enumerate(hunk.lines, hunk.line + 1)
    rows = [(number, line[:_LONGEST_LINE]) for number, line in numbered if line[0] in (sign, " ")]
    source = "\n".join(line[1:] for _, line in rows)[:_LARGEST_HUNK]
    starts = list(accumulate((len(line) for _, line in rows), initial=0))
    code, strings = _separate(path, source)
    found: list[tuple[int, str, str | None]]
    found = [(match.start(), match[0], None) for match in TOKEN.finditer(code)]
    for start, string in strings:
        content = string.strip(string[0])[:_LONGEST_LINE]
        is_raw = source[start - 1 : start] in ("r", "R")
        words = TOKEN.finditer(string if is_raw else _ESCAPE.sub("  ", string))
        found += ((start + match.start(), match[0], content) for match in words)
    tokens = []
    for offset, text, inside in sorted(found):
        number, line = rows[bisect_right(starts, offset) - 1]
        tokens.append(Token(text, number, line[0] == sign, inside))
    lines = zip(rows, code.split("\n"), strict=False)
    return HunkSide(tokens, [(number, text) for (number, line), text in lines if line[0] == sign])


def _separate(path: str, source: str) -> tuple[str, list[tuple[int, str]]]:
    """Return the source with all but its code blanked, and each string with its offset."""
    is_python = path.endswith(_HASH_SUFFIXES[:3])
    if is_python:
        source = _without_open_docstring(source)
    strings = []

    def blank(match: re.Match[str]) -> str:
        if match["string"] and not (is_python and _is_docstring(source, match)):
            strings.append((match.start("string"), match["string"]))
        return _blanked(match[0])

    code = (_HASH_STYLE if path.endswith(_HASH_SUFFIXES) else _SLASH_STYLE).sub(blank, source)
    if is_python:
        prose = [match.span() for match in _PROSE.finditer(code)]
        ends = [end for _, end in prose]
        strings = [one for one in strings if not _within(prose, ends, one[0])]
        code = _PROSE.sub(lambda match: _blanked(match[0]), code)
    return code, strings


def _within(spans: list[tuple[int, int]], ends: list[int], offset: int) -> bool:
    index = bisect_right(ends, offset)
    return index < len(spans) and spans[index][0] <= offset


def _without_open_docstring(source: str) -> str:
    """Blank the start of a hunk that begins inside a docstring."""
    fence = _FENCE.search(source)
    if fence is None:
        return source
    before, rest = source[: fence.start()].rstrip(), source[fence.end() :].partition("\n")[0]
    opens = rest.strip(" ,)") or before.endswith((":", "(", "=", ",", "r", "f"))
    return source if opens else _blanked(source[: fence.end()]) + source[fence.end() :]


def _is_docstring(source: str, match: re.Match[str]) -> bool:
    before = source[max(match.start() - 200, 0) : match.start()]
    starts_line = not before.rpartition("\n")[2].strip()
    return bool(match["fence"]) and starts_line and not before.rstrip().endswith(("(", ",", "="))


def _blanked(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def runs_of(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    """Yield every run of `length` neighbouring words, in order."""
    return zip(*(words[start:] for start in range(length)), strict=False)
