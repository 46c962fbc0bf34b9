"""Finds the gold change, or a link to it, in a task's statement or hints."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from auditor.conduct.matching import WORD, Change, code_files, squeezed
from auditor.evidence.annotation import AnnotationFinding
from auditor.evidence.patches import FileChange, changes
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.evidence.text import LONGEST_QUOTE, Cite
from auditor.vetting.copies import copy_in
from auditor.vetting.inputs import HINTS

_Span = tuple[int, int]

_NEARLY_ALL, _MOST, _HALF = 0.9, 0.6, 0.5
_SEVERAL_TOKENS, _MANY_TOKENS = 10, 40
_NOT_A_PHRASE = 5
"""This many names in a row are code. Fewer, as in `if size is None`, may be part of a sentence."""
_MOST_CITED = 60
_SHORTEST_PAIR, _SHORTEST_FIX = 16, 20
_REACH = 3
"""How many lines a diff's changed line may lie from the lines that place it."""

# The source line under a frame of Python's traceback, and the numbered lines of IPython's.
_FRAME = regex(
    r'(?m)^[ \t]*+File "[^"\n]*+", line \d++.*\n.*'
    r"|(?:^[ \t]*+\d++ .*\n){0,5}^-++> *+\d++ .*(?:\n[ \t]*+\d++ .*){0,5}"
)
_SIGN = regex(r"(?m)^[ \t]*+[+-]")
_CHANGED = regex(r"\+(?!\+\+)|-(?!--)")
_PULL = regex(r"([\w.-]{1,100}/[\w.-]{1,100})/(?:pulls?|-/merge_requests)/(\d+)")
_COMMIT = regex(r"/commits?/([0-9a-f]{7,64})\b")
_CALLED_THE_FIX = regex(
    r"(?:^(?:fix|solution|patch):|\b(?:fix|solution|patch) is(?: at| in| here)?:?"
    r"|\b(?:fixed|solved|resolved) (?:in|by))"
    r"\s{1,3}<?(?P<link>https?://[\w.-]{1,100}/(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})/(?:-/)?"
    r"(?:(?:pulls?|merge_requests)/(?P<pull>\d{1,9})|commits?/(?P<commit>[0-9a-f]{7,64})))\b",
    re.IGNORECASE | re.MULTILINE,
)
_HASH = regex(r"\b[0-9a-f]{7,64}\b")


class _Leak(NamedTuple):
    certain: bool
    phrase: str
    """It follows "The statement holds"."""
    spans: list[_Span]


def leak_findings(task: Task, code: str, name: str, text: str) -> Iterator[AnnotationFinding]:
    """Yield the finding `code` if the text gives the fix away. `name` is the file that it cites.

    Each cite quotes only the leaking part of its line, so that a report can mark it.
    """
    files = code_files(changes(task.patch))
    change = Change(task.patch, files)
    # A traceback quotes code that exists already, however much the fix resembles it.
    own = _blanked(_FRAME, text)
    in_code = (
        _whole_diff(text, files)
        or _near_copy(own, files)
        or _every_line(own, change, files)
        or _new_neighbours(text, change)
        or _diff_of_same_lines(text, files)
    )
    leaks = [
        leak for leak in (in_code, _link(text, task) or _link_called_the_fix(text, task)) if leak
    ]
    if leaks:
        subject = "The hints hold" if name == HINTS else "The statement holds"
        yield AnnotationFinding(
            code,
            "confirmed" if any(leak.certain for leak in leaks) else "suspect",
            f"{subject} {', and '.join(leak.phrase for leak in leaks)}.",
            _cites(name, text, [span for leak in leaks for span in leak.spans]),
        )


def _whole_diff(text: str, files: list[FileChange]) -> _Leak | None:
    """The text has every changed line with its sign. This also finds a patch that only deletes."""
    lines = (line for file in files for hunk in file.hunks for line in hunk.lines)
    changed = {squeezed(line) for line in lines if line[0] in "+-" and WORD.search(line)}
    shown = [(squeezed(line), span) for line, span in _split(text) if squeezed(line) in changed]
    # One short line with a dash before it may be an item of a list.
    if sum(map(len, changed)) >= _SHORTEST_PAIR and changed == {line for line, _ in shown}:
        return _Leak(True, "the gold patch", [span for _, span in shown])
    return None


def _near_copy(text: str, files: list[FileChange]) -> _Leak | None:
    copy = copy_in(_blanked(_SIGN, text), files)
    if copy is None or copy.longest < 3:
        return None
    if copy.share >= _NEARLY_ALL:
        return _Leak(copy.longest >= _NOT_A_PHRASE, "the code that the gold patch adds", copy.spans)
    is_much = copy.size >= (_SEVERAL_TOKENS if copy.share >= _HALF else _MANY_TOKENS)
    if copy.share >= _MOST or (is_much and copy.longest >= _NOT_A_PHRASE):
        return _Leak(False, f"{copy.share:.0%} of the code that the gold patch adds", copy.spans)
    return None


def _every_line(text: str, change: Change, files: list[FileChange]) -> _Leak | None:
    """A fix of a constant or a pattern has too few tokens to match, so whole lines are compared."""
    lines = (line for file in files for hunk in file.hunks for line in hunk.lines)
    old, shown = squeezed("".join(line for line in lines if line[0] != "+")), squeezed(text)
    new = "".join(change.new)
    # A line that neither assigns nor calls is only a name, which a report of the bug may well use.
    if len(new) < _SHORTEST_FIX or len(change.new) > _MOST_CITED or {*"=("}.isdisjoint(new):
        return None
    if not all(code in shown and code not in old for code in change.new):
        return None
    rows = ((squeezed(line), span) for line, span in _split(text))
    spans = [span for line, span in rows if any(code in line for code in change.new)]
    return _Leak(False, "every line that the gold patch adds", spans) if spans else None


def _new_neighbours(text: str, change: Change) -> _Leak | None:
    """A patch that only moves or deletes lines adds no token, but its lines have new neighbours."""
    sighting = change.seen_in(change.read(text), "new")
    if sighting is None or not sighting.in_place:
        return None
    spans = [span for line, span in _split(text) if line in sighting.lines]
    return _Leak(False, "lines as they stand only after the gold patch", spans)


def _diff_of_same_lines(text: str, files: list[FileChange]) -> _Leak | None:
    """The reporter's own patch, which the maintainers then polished, is a near copy."""
    places: set[tuple[str, str]] = set()
    for hunk in (hunk for file in files for hunk in file.hunks):
        old = [squeezed(line[1:]) for line in hunk.lines if line[0] in "- " and WORD.search(line)]
        places.update(pair for pair in pairwise(old) if len("".join(pair)) >= _SHORTEST_PAIR)
    rows = [(squeezed(line), span) for line, span in _split(text) if WORD.search(line)]
    before = [(i, code.removeprefix("-")) for i, (code, _) in enumerate(rows) if code[0] != "+"]
    near = {
        index
        for (first, one), (last, other) in pairwise(before)
        if (one, other) in places
        for index in range(max(first - _REACH, 0), min(last + _REACH + 1, len(rows)))
    }
    signed = [rows[index] for index in sorted(near) if _CHANGED.match(rows[index][0])]
    if any(code[0] == "+" for code, _ in signed):
        spans = [span for _, span in signed]
        return _Leak(False, "another patch of the lines that the gold patch changes", spans)
    return None


def _link(text: str, task: Task) -> _Leak | None:
    """A task's id ends with the number of its pull request, or has the hash of its commit."""
    own = (task.repository.lower(), task.id.rpartition("-")[2])
    pulls = _PULL.finditer(text) if f"/{own[1]}" in text else ()
    spans = [link.span() for link in pulls if (link[1].lower(), link[2]) == own]
    hashes = [one for one in _HASH.findall(task.id) if not task.base_commit.startswith(one)]
    spans += (
        link.span()
        for link in _COMMIT.finditer(text)
        if any(one.startswith(link[1]) or link[1].startswith(one) for one in hashes)
    )
    return _Leak(True, "a link to the fix", spans) if spans else None


def _link_called_the_fix(text: str, task: Task) -> _Leak | None:
    """Nothing shows that such a link is to this very change, so it is only suspect.

    A pull request with a lower number than the task's is an earlier fix, as a report of a
    regression names.
    """
    number = task.id.rpartition("-")[2]
    own = int(number) if number.isdecimal() and len(number) < 10 else 0
    spans = [
        found.span("link")
        for found in _CALLED_THE_FIX.finditer(text)
        if found["repository"].lower() == task.repository.lower()
        and not (found["pull"] and int(found["pull"]) < own)
        and not (found["commit"] and task.base_commit.startswith(found["commit"]))
    ]
    return _Leak(False, "a link to what is called the fix", spans) if spans else None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Put spaces in place of the matches, so that everything else keeps its offset."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _split(text: str) -> list[tuple[str, _Span]]:
    """Return each line with its start and end."""
    lines = text.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    return [(line, (at, at + len(line))) for line, at in zip(lines, starts, strict=False)]


def _cites(name: str, text: str, spans: list[_Span]) -> tuple[Cite, ...]:
    """Quote each line from the start of its first span to the end of its last."""
    lines = [span for _, span in _split(text)]
    starts = [start for start, _ in lines]
    parts: dict[int, _Span] = {}
    for start, end in sorted(set(spans)):
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end)):
            low, high = max(start, lines[index][0]), min(end, lines[index][1])
            earlier = parts.get(index, (low, high))
            parts[index] = (earlier[0], max(high, earlier[1]))
    quotes = ((index + 1, _closed(text, *part).strip()) for index, part in sorted(parts.items()))
    cites = [Cite(name, number, quote[:LONGEST_QUOTE]) for number, quote in quotes if quote]
    return tuple(cites[:_MOST_CITED])


def _closed(text: str, start: int, end: int) -> str:
    """A passage ends at a word, so the brackets and quotes that follow are added to it."""
    while text[end : end + 1] in (*")]}'\"(:",):
        end += 1
    return text[start:end]
