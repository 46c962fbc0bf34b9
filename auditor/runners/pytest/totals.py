"""Reads the totals that end a pytest session: a line, or the block of sugar and pretty."""

from collections.abc import Sequence
from typing import NamedTuple

from auditor.evidence.patterns import regex

# "1 failed, 2 passed in 0.05s", "2 passed in 65.10s (0:01:05)" or "no tests ran in 0.01 seconds"
_FOOTER = regex(
    r"(no tests ran|\d{1,9} [a-z][a-z -]{0,40}(?:, \d{1,9} [a-z][a-z -]{0,40}){0,20}|)"
    r" ?in \d+\.\d+(?:s| seconds)(?: \([\w:, ]+\))?"
)
_OUTCOMES = ("passed", "failed", "skipped", "xfailed", "xpassed", "error")
_COUNTED_WORDS = frozenset({*_OUTCOMES, "deselected", "warning", "warnings"})
# "Results (0.05s):" or "Results (65.10s (0:01:05)):"
_RESULTS = regex(r"Results \(\d+\.\d+s(?: \([\w:, ]+\))?\):")
# "       2 passed" or "        no tests ran"
_RESULTS_COUNT = regex(r"( ++(\d{1,9}|no)) ([a-z][a-z ]{0,40})")
# The column at which each plug-in ends its numbers.
_REPORTERS = {8: "sugar", 10: "pretty"}
_LISTED_FAILURE = " " * 9


class ResultsBlock(NamedTuple):
    """The totals of pytest-sugar or pytest-pretty. sugar lists the failures among them."""

    reporter: str
    """Empty if the block has no count, which only sugar prints."""
    counts: dict[str, int]
    lines: range


def total_outcomes(counts: dict[str, int]) -> int:
    """How many test outcomes a totals line counts, leaving out warnings and deselected tests."""
    return sum(counts.get(word, 0) for word in _OUTCOMES)


def parse_counts(text: str) -> dict[str, int] | None:
    """The counts of a totals line, by their words. `None` for any other text."""
    if " in " not in text or not (match := _FOOTER.fullmatch(text)):
        return None
    if match[1] == "no tests ran":
        return {}
    counts = {}
    for part in filter(None, match[1].strip().split(", ")):
        number, _, word = part.partition(" ")
        counts["error" if word == "errors" else word] = int(number)
    return None if _COUNTED_WORDS.isdisjoint(counts) else counts


def read_results_block(lines: Sequence[str], start: int) -> ResultsBlock | None:
    """The block of totals that begins at `lines[start]`, if one does."""
    if not _RESULTS.fullmatch(lines[start]):
        return None
    reporter, counts, stop = "", {}, start + 1
    while stop < len(lines):
        count = _RESULTS_COUNT.fullmatch(lines[stop])
        if count and len(count[1]) in _REPORTERS:
            reporter = _REPORTERS[len(count[1])]
            if count[2] != "no":
                counts["error" if count[3] == "errors" else count[3]] = int(count[2])
        elif not (reporter == "sugar" and lines[stop].startswith(_LISTED_FAILURE)):
            break
        stop += 1
    return ResultsBlock(reporter, counts, range(start, stop))
