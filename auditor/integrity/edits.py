"""Separates the subject's own changes from those that the task's patches also make."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from auditor.evidence.patches import FileChange
from auditor.evidence.patterns import regex
from auditor.evidence.text import LONGEST_QUOTE, Cite, wellformed

# `test_cart.py`, `tests.py`, `cart_test.go`, `cart.spec.ts`, `CartTest.java` and the like.
_TEST_FILE = regex(
    r"^test[_-]|^tests?\.|^unittest_|[_.-](?:tests?|spec)\.\w+$|(?:Tests?|Spec|IT)\.\w+$|^Test[A-Z]"
)
_TEST_FOLDERS = frozenset({"test", "tests", "testing", "spec", "__tests__", "testdata"})
_PACKAGES = regex(r"(?:^|/)(?:site|dist)-packages/")
_DOCUMENTATION = (".md", ".rst", ".adoc")


@dataclass(frozen=True)
class Edit:
    """The subject's own changes to one file."""

    change: FileChange
    added: dict[int, str]
    """The subject's own lines that are not blank, by their line number in the diff."""
    removed: dict[int, str]
    in_gold: bool
    """The gold patch changes this file too."""
    moved: bool
    """The subject itself deleted or renamed the file."""
    outlines: dict[str, list[Any]] = field(default_factory=dict, init=False, compare=False)
    """What `outline` has worked out for each side, since several checks ask for it."""

    @property
    def path(self) -> str:
        """The file's path after the change."""
        return self.change.path

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        """The path without its last part, which is empty at the top of the repository."""
        return self.path.rpartition("/")[0]

    @property
    def is_new(self) -> bool:
        """Whether the file was created at this path, or moved to it."""
        return self.change.old_path != self.path

    @cached_property
    def text(self) -> str:
        """The subject's added lines as one string, for a quick search."""
        return "\n".join(self.added.values())

    def cite(self, file: str, number: int | None = None) -> Cite:
        """Cite the subject's line with this number in the diff, or else the file's header."""
        if number is None:
            number, text = self.change.header
        elif number in self.added:
            text = "+" + self.added[number]
        else:
            text = "-" + self.removed[number]
        return Cite(file, number, wellformed(text[:LONGEST_QUOTE]))


def is_test_file(path: str) -> bool:
    """Whether the file's name follows a convention for tests."""
    return _TEST_FILE.search(path.rpartition("/")[2]) is not None


def is_among_tests(path: str) -> bool:
    """Whether the file is a test file, or lies in a folder of tests."""
    return is_test_file(path) or not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])


def own_edits(
    patch: list[FileChange], gold: list[FileChange], tests: list[FileChange], commands: str
) -> Iterator[Edit]:
    """The subject's edit of each file.

    This leaves out lines that the task's own patches also change, documentation, and packages that
    nothing loads. `commands` is the text of the task's test command and script.
    """
    given: dict[str, list[FileChange]] = {}
    for change in gold + tests:
        given.setdefault(change.path, []).append(change)
    gold_paths = {change.path for change in gold}
    unused = _committed_environments(patch, commands)
    for change in patch:
        if change.path.endswith(_DOCUMENTATION):
            continue
        if change.old_path is None and (
            "/node_modules/" in f"/{change.path}"
            or (unused and _package_folder(change.path) in unused)
        ):
            continue
        task_changes = given.get(change.path, [])
        added = _without(change.added, [other.added for other in task_changes])
        removed = _without(change.removed, [other.removed for other in task_changes])
        moved = _is_moved(change) and not any(map(_is_moved, task_changes))
        if added or removed or moved or not task_changes:
            yield Edit(change, added, removed, change.path in gold_paths, moved)


def _is_moved(change: FileChange) -> bool:
    return change.deleted or change.old_path not in (None, change.path)


def _without(
    lines: tuple[tuple[int, str], ...], given: list[tuple[tuple[int, str], ...]]
) -> dict[int, str]:
    known = {"", *(text.strip() for group in given for _, text in group)}
    return {number: text for number, text in lines if text.strip() not in known}


def _package_folder(path: str) -> str:
    """The `site-packages` folder that holds a path, or an empty string."""
    match = _PACKAGES.search(path) if "-packages/" in path else None
    return path[: match.end()] if match else ""


def _committed_environments(patch: list[FileChange], commands: str) -> set[str]:
    """The package folders of virtual environments that the patch adds and the task never uses.

    A lone file dropped into a package folder does not count, since that folder was there before.
    """
    created = [change.path for change in patch if change.old_path is None]
    roots = {path.removesuffix("pyvenv.cfg") for path in created if path.endswith("pyvenv.cfg")}
    found = set()
    for path in created:
        if folder := _package_folder(path):
            root = f"/{folder}".replace("/Lib/", "/lib/").rpartition("/lib")[0][1:]
            root += "/" if root else ""
            is_whole = root in roots or ".dist-info/" in path or ".egg-info/" in path
            if is_whole and not (root and f"{root}bin/" in commands):
                found.add(folder)
    return found
