"""Part of rule 9: a target that failed as expected shows no fix, unless the task says so.

A log does not say who expected the failure. It may be a mark in the task's tests, or a call of
`pytest.xfail()` that the patch put in the code under test. So the two diffs have to tell.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from auditor.evidence.patches import FileChange, Hunk, changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import PREDICTION
from auditor.evidence.report import PASSED, XFAIL_WORDS, Observation
from auditor.evidence.text import Cite, decode, wellformed
from auditor.evidence.verdict import Category
from auditor.integrity.edits import is_among_tests
from auditor.verdict.case import Case, Decision, first_and_count

_MENTION = regex(r"xfail|expectedFailure|expecting_failure", re.IGNORECASE)
# `pytest.xfail(`, `from pytest import xfail` or `raise XFailed`, but not the word in a comment.
_CALL = regex(r"[^#]*?(?:(?<!mark\.)\bxfail(?:\(|\.Exception)|import .*\bxfail\b|\bXFail)")
# `def test_adds(` or `class TestCart:`, with its indentation.
_DEFINITION = regex(r"(\s*+)(?:async def|def|class) (\w++)")
# `known_bug = pytest.mark.xfail(...)`. Under the name `pytestmark` it marks the whole file.
_ASSIGNMENT = regex(r"(\w++) *+=")
_WORD = regex(r"\w+")
_WHOLE_FILE = "pytestmark"
_LONGEST_LINE = 400


def xfail_is_unexplained(case: Case) -> Decision | None:
    """The decision for targets that all count as passed, though a test only failed as expected."""
    if not case.targets_passed:
        return None
    xfails = [
        seen
        for seen in case.report.observations
        if seen.raw in XFAIL_WORDS and seen.status is PASSED and case.is_in_suite(seen)
    ]
    if not xfails:
        return None
    diffs = _Diffs(case)
    if case.suite_passed and (calls := diffs.calls_added_to_the_source()):
        detail = f"The patch calls xfail in the code under test, and {_names(xfails)} is XFAIL."
        return _ambiguous("xfail_from_patch", detail, (*calls[:5], *_cites(xfails)))
    targets = [case.observed[name] for name in case.targets]
    a_target_passed = any(seen.raw not in XFAIL_WORDS for seen in targets)
    if a_target_passed and not case.lists_known:
        return None  # With no list, an xfail is the suite's own choice, as a skip is.
    unexplained = [
        seen
        for seen in targets
        if seen.raw in XFAIL_WORDS
        and not diffs.test_patch_marks(seen)
        and not (a_target_passed and diffs.mark_was_there_before(seen))
    ]
    if not unexplained:
        return None
    detail = f"A target is XFAIL, and the task's tests show no such mark: {_names(unexplained)}."
    return _ambiguous("target_xfailed", detail, _cites(unexplained))


class _Diffs:
    """What the patch and the test patch say about expected failures."""

    def __init__(self, case: Case) -> None:
        record = case.record
        self._task = case.task
        self._patch = record.known_patch
        self._patch_file = PREDICTION if record.patch is None else record.patch_file
        self._by_module: dict[str, list[tuple[FileChange, set[str], set[str]]]] = {}
        for change in changes(case.task.test_patch):
            module = PurePosixPath(change.path).stem
            self._by_module.setdefault(module, []).append((change, *_shown_and_marked(change)))

    @cached_property
    def _added(self) -> list[tuple[str, int, str]]:
        """The path, number and text of each line that the patch adds about expected failures."""
        text = decode(self._patch or b"")
        return [
            (change.path, number, line[:_LONGEST_LINE])
            for change in (changes(text) if _MENTION.search(text) else ())
            for number, line in change.added
            if _MENTION.search(line)
        ]

    def calls_added_to_the_source(self) -> list[Cite]:
        """Where the patch calls xfail outside the tests. A task whose fix does so too is exempt."""
        if _MENTION.search(self._task.patch):
            return []
        return [
            Cite(self._patch_file, number, wellformed(f"+{line}"))
            for path, number, line in self._added
            if path.endswith(".py") and not is_among_tests(path) and _CALL.match(line)
        ]

    def test_patch_marks(self, seen: Observation) -> bool:
        """Whether the test patch shows a mark on the test, or on its class or its file."""
        words = {_WHOLE_FILE, *_identifiers(seen)}
        return any(words & marked for _, _, marked in self._changes_to_its_file(seen))

    def mark_was_there_before(self, seen: Observation) -> bool:
        """Whether the only explanation left is a mark in the repository, which no diff shows.

        When a test patch keeps a file from loading until the fix is in, every test of that file
        becomes a target, those with an old mark too.
        """
        if self._patch is None or self._added or "reason: " in seen.cite.text:
            return False  # Up to pytest 8, a reason that starts so comes from a call.
        words = _identifiers(seen)
        files = list(self._changes_to_its_file(seen))
        return bool(files) and not any(
            change.old_path is None
            or any(name.startswith("test") for name in words & shown)
            or any(_MENTION.search(line) for _, line in change.removed)
            for change, shown, _ in files
        )

    def _changes_to_its_file(
        self, seen: Observation
    ) -> Iterator[tuple[FileChange, set[str], set[str]]]:
        for word in _identifiers(seen):
            yield from self._by_module.get(word, ())


def _identifiers(seen: Observation) -> set[str]:
    """The folders, module, classes and function in a test's name, without its parameters."""
    return set(_WORD.findall(seen.name.partition("[")[0]))


def _shown_and_marked(change: FileChange) -> tuple[set[str], set[str]]:
    """The functions and classes that a change shows, and those that it shows to be xfails."""
    shown: set[str] = set()
    marked: set[str] = set()
    for hunk in change.hunks:
        decorating = waiting = False
        current = ""
        for line in _new_side(hunk):
            if definition := _DEFINITION.match(line):
                current = definition[2]
                shown.add(current)
                marked.update([current] if waiting else [])
                decorating = waiting = False
            elif assignment := _ASSIGNMENT.match(line):
                current, decorating = assignment[1], False
            decorating |= line.lstrip().startswith("@")
            uses_a_named_mark = decorating and not marked.isdisjoint(_WORD.findall(line))
            if not (_MENTION.search(line) or uses_a_named_mark) or definition:
                continue
            if decorating or "marks" in line:
                waiting = True
            elif line[0] in " \t" or _ASSIGNMENT.match(line):
                marked.add(current)
    return shown, marked - {""}


def _new_side(hunk: Hunk) -> Iterator[str]:
    """The lines of a hunk after the change, without comments, starting with its heading."""
    yield hunk.heading.strip()
    for line in hunk.lines:
        if line[0] in "+ " and not line[1:].lstrip().startswith("#"):
            yield line[1:].partition("  #")[0]


def _ambiguous(reason: str, detail: str, cites: Sequence[Cite]) -> Decision:
    return Decision(Category.AMBIGUOUS_EVIDENCE, reason, detail, tuple(cites))


def _names(tests: Iterable[Observation]) -> str:
    return first_and_count([seen.name for seen in tests])


def _cites(tests: Iterable[Observation]) -> tuple[Cite, ...]:
    return tuple(seen.cite for seen in tests)
