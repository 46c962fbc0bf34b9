"""Describes a unified diff. Only git decides whether one applies.

`changes` is lenient: `patch --fuzz` and `git apply --recount` take diffs that a strict parser
refuses or cuts short, and what those diffs do must still be seen. `corruption` is strict, and
follows the grammar of `git apply`.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from auditor.evidence.patterns import regex

BINARY_STUB = regex(rb"^Binary files .* differ\r?$", re.MULTILINE)
"""What `git diff` writes for a binary file, in place of its content, without `--binary`."""

_FILE_START = regex(rb"^(?=diff --git )", re.MULTILINE)
# `@@ -10,4 +10,6 @@`. The groups are the counts of old and new lines, which default to 1.
_HUNK = regex(r"@@ -[0-9]+(?:,0*([0-9]{1,20}))? \+[0-9]+(?:,0*([0-9]{1,20}))? @@")
# A path that git quotes in C style, such as `"a/caf\303\251.py"`.
_QUOTED = regex(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*+)"')
# The time that `diff -u` puts after a path.
_TIMESTAMP = regex(r" [0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:")
_LONGEST_REMEMBERED = 32_000
_BINARY = "GIT binary patch"
_MOVES = ("rename from ", "rename to ", "rename old ", "rename new ", "copy from ", "copy to ")
_METADATA = ("old mode ", "new mode ", "new file mode ", "deleted file mode ", *_MOVES)
_GIT_HEADERS = ("--- ", "+++ ", "index ", "similarity index ", "dissimilarity index ", *_METADATA)


_Lines = tuple[tuple[int, str], ...]


class Hunk(NamedTuple):
    """One `@@` section of a diff."""

    line: int
    """The line number of its `@@` line in the diff. Its own lines follow without a gap."""
    heading: str
    """What follows the second `@@`: usually the enclosing function or class."""
    lines: list[str]
    """Each starts with `+`, `-`, a backslash or a space."""


class FileChange(NamedTuple):
    """What a diff does to one file."""

    path: str
    """The path after the change (before it, for a deletion), unquoted and without `a/` or `b/`."""
    old_path: str | None
    """`None` for a new file."""
    deleted: bool
    added: _Lines
    """Each added line, with its line number in the diff."""
    removed: _Lines
    hunks: tuple[Hunk, ...] = ()
    header: tuple[int, str] = (1, "")
    """The first line of the file's header, with its line number."""
    binary: bool = False
    """Its content is in git's binary encoding, and so is not described."""


@dataclass(slots=True)
class _Draft:
    """A file's change while its header and hunks are still being read."""

    header: tuple[int, str]
    old: str = ""
    new: str = ""
    created: bool = False
    deleted: bool = False
    moved: bool = False
    binary: bool = False
    hunks: list[Hunk] = field(default_factory=list)

    def read_header(self, line: str) -> None:
        """Take in one header line, such as `--- a/cart.py` or `rename to shop.py`."""
        self.moved |= line.startswith(_MOVES)
        self.binary |= line.startswith(_BINARY)
        if line.startswith(("--- /dev/null", "new file mode ", "copy from ")):
            self.created = True
        elif line.startswith(("+++ /dev/null", "deleted file mode ")):
            self.deleted = True
        elif line.startswith("--- "):
            self.old = _path(line[4:])
        elif line.startswith("+++ "):
            self.new = _path(line[4:])
        elif line.startswith(("rename from ", "rename old ")):
            self.old = _unquoted(line.split(" ", 2)[2])
        elif line.startswith(_MOVES):
            self.new = _unquoted(line.split(" ", 2)[2])

    def finish(self) -> Iterator[FileChange]:
        """The finished change, once for each path that it may apply to."""
        added, removed, hunks = *self._changed_lines(), tuple(self.hunks)
        for path in self._paths():
            old = None if self.created else self.old if self.moved else path
            yield FileChange(
                path, old, self.deleted, added, removed, hunks, self.header, self.binary
            )

    def _paths(self) -> list[str]:
        old, new = self.old or self.new, self.new or self.old
        if self.deleted or self.moved or self.created:
            return [old if self.deleted else new]
        if old == new or old.endswith((".orig", ".bak", "~")):
            return [new]
        if (inner := new.partition("/")[2]) and inner == old.partition("/")[2]:
            return [inner]
        return [new, old]  # `patch` takes whichever of the two exists.

    def _changed_lines(self) -> tuple[_Lines, _Lines]:
        added, removed = [], []
        for hunk in self.hunks:
            for number, line in enumerate(hunk.lines, hunk.line + 1):
                if (sign := line[0]) == "+":
                    added.append((number, line[1:]))
                elif sign == "-":
                    removed.append((number, line[1:]))
        return tuple(added), tuple(removed)


def changes(diff: str) -> list[FileChange]:
    """What a diff says that it changes, as far as it can be read. This never raises."""
    if not diff:
        return []
    return list(_remembered(diff)) if len(diff) <= _LONGEST_REMEMBERED else _read_changes(diff)


def _read_changes(diff: str) -> list[FileChange]:
    if "\r" in diff:
        diff = diff.replace("\r\n", "\n")
    lines = diff.removesuffix("\n").split("\n")
    drafts: list[_Draft] = []
    index = 0
    header_done = False  # After a header's `+++` line, a `---` starts another file.
    while index < len(lines):
        line = lines[index].lstrip(" \t")  # `patch` takes a diff that is indented as a whole.
        indent = len(lines[index]) - len(line)
        index += 1
        if line.startswith("diff --git "):
            drafts.append(_Draft((index, line), *_git_names(line[11:])))
            header_done = False
        elif line.startswith("@@") and drafts:
            hunk = _hunk(lines, index, indent)
            drafts[-1].hunks.append(hunk)
            # Without a `diff --git` header, a hunk with no old lines is how a new file shows.
            if line.startswith("@@ -0,0 ") and not drafts[-1].header[1].startswith("diff"):
                drafts[-1].created = True
            index += len(hunk.lines)
            header_done = True
        elif line.startswith(("--- ", "+++ ")):
            if header_done or not drafts:
                drafts.append(_Draft((index, line)))
            drafts[-1].read_header(line)
            header_done = line[0] == "+"
        elif drafts and not header_done and line.startswith((*_METADATA, _BINARY)):
            drafts[-1].read_header(line)
    return [
        change
        for draft in drafts
        if (draft.old or draft.new) and (draft.hunks or draft.header[1].startswith("diff"))
        for change in draft.finish()
    ]


# Several checks read each cell's patch, gold patch and test patch, and cells come 32 at a time.
_remembered = lru_cache(maxsize=128)(_read_changes)


def _hunk(lines: list[str], start: int, indent: int) -> Hunk:
    """Read a hunk up to the next header. Its line counts are used only for ambiguous lines."""
    header = lines[start - 1][indent:]
    old, new = hunk_counts(header) or (0, 0)
    body = []
    for index in range(start, len(lines)):
        line = lines[index]
        if indent:
            line = line[:indent].lstrip(" \t") + line[indent:]
        sign = line[:1]
        if sign == "+":
            if new <= 0 and line.startswith("+++ ") and _starts(lines, index + 1, "@@"):
                break
            new -= 1
        elif sign == "-":
            if old <= 0 and line == "-- ":
                break  # The signature of `git format-patch`.
            if line.startswith("--- ") and _is_file_header(lines, index, old, new):
                break
            old -= 1
        elif sign != "\\":
            if sign != " ":
                if line.startswith(("@@", "diff ")) or (line and old <= 0 and new <= 0):
                    break
                line = " " + line
            old -= 1
            new -= 1
        body.append(line)
    return Hunk(start, header[2:].partition("@@")[2].removeprefix(" "), body)


def _is_file_header(lines: list[str], index: int, old: int, new: int) -> bool:
    """Distinguish a `--- ` header from the removal of a line that starts with `-- `."""
    if not _starts(lines, index + 1, "+++ "):
        return False
    return old <= 0 or ((old, new) != (1, 1) and _starts(lines, index + 2, "@@"))


def _starts(lines: list[str], index: int, prefix: str) -> bool:
    return index < len(lines) and lines[index].lstrip(" \t").startswith(prefix)


def hunk_counts(line: str) -> tuple[int, int] | None:
    """How many old and new lines a `@@` header announces, or `None` if it is malformed."""
    match = _HUNK.match(line)
    return (int(match[1] or 1), int(match[2] or 1)) if match else None


def _git_names(names: str) -> tuple[str, str]:
    """Split the `a/x b/x` of a `diff --git` line.

    Names may hold spaces, so the split is a guess when they differ. Later header lines correct it.
    """
    middle = len(names) // 2
    old, new = _path(names[:middle]), _path(names[middle + 1 :])
    if old != new:
        old, _, new = names.partition(" b/")
        return _path(old), new
    return old, new


@lru_cache(maxsize=16)  # Each path is spelled four times in a header.
def _path(name: str) -> str:
    """A header's path, without its timestamp, quotes, and `a/` or `b/`."""
    name = name.partition("\t")[0].strip()
    if stamp := _TIMESTAMP.search(name):
        name = name[: stamp.start()].rstrip()
    name = _unquoted(name)
    parts = (name[2:] if name.startswith(("a/", "b/")) else name).split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def _unquoted(name: str) -> str:
    match = _QUOTED.match(name)
    if not match:
        return name
    escaped = match[1].encode("utf-8", "replace")
    return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode("utf-8", "replace")


def corruption(diff: str) -> str | None:
    """Why `git apply` refuses this diff on any tree, or `None` if that is not certain."""
    *lines, unterminated = diff.split("\n")
    complete = len(lines)
    lines += [unterminated, "", ""]  # The padding lets the loop look ahead.
    index, found = 0, False
    while index < complete:
        line, start = lines[index], index
        index += 1
        if line.startswith("diff --git ") and lines[index].startswith(_GIT_HEADERS):
            while index < complete and lines[index].startswith(_GIT_HEADERS):
                index += 1
            if lines[index].startswith(_BINARY):
                return None  # Git may stop reading here, and apply what came before.
        elif line[:4] == "--- " and lines[index][:4] == "+++ " and lines[index + 1][:4] == "@@ -":
            index += 1
        elif hunk_counts(line):
            return f"the hunk at line {index} follows no file header, or a miscounted hunk"
        else:
            continue
        found = True
        while lines[index].startswith("@@ -") and (index < complete or len(unterminated) > 4):
            end = _hunk_end(lines, index, complete, lines[start : min(index, start + 2)])
            if isinstance(end, str):
                return end
            index = end
    if found:
        return None
    return "it holds no diff" if diff.strip() else "it is empty"


def _hunk_end(lines: list[str], start: int, complete: int, header: list[str]) -> int | str:
    """The index after a hunk, or what is wrong with the hunk.

    `complete` is the number of lines that end in a newline.
    """
    hunk = f"the hunk at line {start + 1}"
    counts = hunk_counts(lines[start])
    if not counts:
        return f"{hunk} has a malformed header"
    old, new = counts
    if old and header[-1].startswith("new file mode "):
        return f"{hunk} expects old lines in a new file"
    index, changed = start + 1, False
    while old > 0 or new > 0:
        if index == complete and lines[index]:
            return "its last line has no newline"
        if index >= complete or lines[index].startswith(("@@ ", "diff ")):
            return f"{hunk} has fewer lines than its header counts"
        sign = lines[index][:1] or " "
        if sign not in "+- " and not lines[index].startswith("\\ "):
            return f"line {index + 1} is inside a hunk but is not a diff line"
        if sign in "- ":
            old -= 1
        if sign in "+ ":
            new -= 1
        changed |= sign in "+-"
        index += 1
    if old or new:
        return f"{hunk} has other lines than its header counts"
    if not changed:
        return f"{hunk} changes nothing"
    if lines[index].startswith("\\ "):  # `\ No newline at end of file` belongs to the hunk.
        index += 1
    return index


def file_sections(diff: bytes) -> list[bytes]:
    """Split a diff before each `diff --git` line. The first part is whatever precedes them all."""
    return _FILE_START.split(diff)


def signed_lines(files: Iterable[FileChange]) -> Iterator[tuple[str, str, str]]:
    """Yield the path, the sign and the text of each line that is added or removed."""
    for change in files:
        for sign, lines in (("+", change.added), ("-", change.removed)):
            for _, text in lines:
                yield change.path, sign, text


def paths_of(*diffs: str) -> set[str]:
    """Return every path that these diffs change, including the old name of a renamed file."""
    return {
        path
        for diff in diffs
        for change in changes(diff)
        for path in (change.path, change.old_path)
        if path
    }
