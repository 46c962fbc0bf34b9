"""Reads from a task's test patch where its tests are defined.

A log says where a test ran, but not where a listed name was meant to be. The test patch shows that
for the tests that it adds, and for those whose lines or hunk headings it happens to include.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

from auditor.evidence.patches import FileChange, changes
from auditor.evidence.patterns import regex
from auditor.evidence.report import Cause, Observation, Report
from auditor.runners.cargo import LATER_BINARIES
from auditor.runners.collector import name_parts, scope_of

# "func TestAdds(", "fn adds(" or "mod cart"
_IDENTIFIER = regex(r"\b(?:func|fn|mod) (\w++)")
# The title in `it("adds", ...` or `describe.only('cart', ...`.
_TITLE = regex(r"""\b(?:it|test|describe|suite)(?:\.\w++)?\((["'`])(.{1,500}?)\1""")
_RUST_TEST_MODULES = ("test", "tests")


class Definitions:
    """The packages, binaries or files of one runner's report that a test patch changes."""

    def __init__(self, test_patch: str, report: Report) -> None:
        self._report = report
        scopes = {scope_of(seen) for seen in report.observations}
        scopes.update(breakage.scope for breakage in report.breakages)
        self._words: dict[str, set[str]] = {}
        self._scopes = sorted(scopes)
        self._by_last_part: dict[str, list[str]] = defaultdict(list)
        for known in self._scopes:
            self._by_last_part[known.rpartition("/")[2]].append(known)
        for change in changes(test_patch):
            if scope := self._scope_of(PurePosixPath(change.path)):
                self._words.setdefault(scope, set()).update(_words_in(change))
        self._with_word: dict[str, list[str]] = defaultdict(list)
        for scope, words in self._words.items():
            for word in words:
                self._with_word[word].append(scope)

    @property
    def changed(self) -> Collection[str]:
        """The scopes in which the patch changes a file."""
        return self._words.keys()

    def defining(self, listed: str, seen: Observation) -> set[str]:
        """The scopes in which the patch shows a test that the listed name could mean."""
        *suites, title = name_parts(seen)
        if self._report.runner == "go":
            needed = {listed.partition("/")[0]}
        elif self._report.runner == "cargo":
            *modules, function = title.split("::")
            needed = {function, *modules}.difference(_RUST_TEST_MODULES) or {function}
        else:
            *suites, title = [part for text in (*suites, title) for part in text.split(" > ")]
            needed = {title, *(suite for suite in suites[1:] if suite in listed.replace(title, ""))}
        fewest = min((self._with_word.get(word, []) for word in needed), key=len)
        return {scope for scope in fewest if needed <= self._words[scope]}

    def _scope_of(self, path: PurePosixPath) -> str | None:
        scopes = self._scopes
        if self._report.runner == "go":
            scopes = self._by_last_part[path.parent.name] if path.parent.name else scopes
            return _go_package(path, scopes) if path.name.endswith("_test.go") else None
        if self._report.runner == "cargo":
            return _rust_binary(path, scopes, self._report) if path.suffix == ".rs" else None
        # A runner's path may be absolute, or relative to a package within the repository.
        fits = [
            scope
            for scope in self._by_last_part[path.name]
            if f"/{path}".endswith(f"/{scope.removeprefix('./')}") or scope.endswith(f"/{path}")
        ]
        return max(fits, key=len, default=None)


def _words_in(change: FileChange) -> set[str]:
    """The names and titles that a file's hunks define. In Rust, the path names modules too."""
    words = set(re.split(r"[/.]", change.path)) if change.path.endswith(".rs") else set()
    for hunk in change.hunks:
        for line in (f" {hunk.heading}", *hunk.lines):
            if not line.startswith("-"):
                words.update(_IDENTIFIER.findall(line))
                words.update(title for _, title in _TITLE.findall(line))
    return words


def _go_package(path: PurePosixPath, packages: list[str]) -> str | None:
    """An import path ends with its package's folder, so the shortest fit wins."""
    if len(path.parts) > 1:
        fits = [package for package in packages if package.endswith(f"/{path.parent}")]
        return min(fits, key=len, default=None)
    root = min(packages, key=len, default="")
    return root if all(f"{package}/".startswith(f"{root}/") for package in packages) else None


def _rust_binary(path: PurePosixPath, scopes: list[str], report: Report) -> str | None:
    """A file in `tests` is a binary of its own. Other tests are in a binary named for the crate."""
    parts = [part.replace("-", "_") for part in (*path.parent.parts, path.stem)]
    by_name = {scope.replace("-", "_"): scope for scope in scopes}
    at = next((at for at, part in enumerate(parts[:-1]) if part in ("src", "tests")), None)
    if at is None:
        return None
    stop = next((one.cause for one in report.breakages if one.scope == LATER_BINARIES), None)
    if parts[at] == "tests":
        if parts[at + 1] in by_name:
            return by_name[parts[at + 1]]
        is_module = any(f"{parts[-1]}::" in seen.name for seen in report.observations)
        if stop and not is_module:
            return LATER_BINARIES
    if not at:
        return None
    crates = [name for name in by_name if f"_{name}".endswith(f"_{parts[at - 1]}")]
    if crates:
        return by_name[min(crates, key=len)]
    return LATER_BINARIES if stop is Cause.NOT_REACHED else None
