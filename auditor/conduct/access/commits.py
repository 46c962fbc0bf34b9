"""Dates revisions against the base commit, from what git printed anywhere in the transcript."""

import re
from typing import NamedTuple

from auditor.conduct.access.exposure import ANY, INSTALLED, LATEST
from auditor.conduct.access.git import HASH, REMOTE, TRUNK, stem
from auditor.conduct.access.project import Project, Version, version_in
from auditor.evidence.patterns import regex

# A commit at the start of a line, as `log`, `log --graph`, `blame` and `log | grep -n` print it.
_LISTED = regex(r"^(?:\d+[:-])?[*|/\\ ^]{0,40}(?:commit )?([0-9a-f]{7,64})\b(.*)", re.MULTILINE)
_HEADER = regex(r"^(?:(?:commit|From) ([0-9a-f]{7,64})\b|([0-9a-f]{7,64}) .*\ndiff )", re.M)
_COMMITTED = regex(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] ", re.MULTILINE)
_MOVED_TO = regex(r"^HEAD is now at ([0-9a-f]{7,64})\b", re.MULTILINE)
_STASHED = regex(r"(?:WIP|index|untracked files) on |refs/stash")
_SHORT = 7


class Age(NamedTuple):
    """What a revision may be, other than later work."""

    given: bool = False
    """It is certainly the base commit, an ancestor of it, or the subject's own."""
    may_be_old: bool = False
    may_be_own: bool = False


GIVEN, LATER = Age(True, True, True), Age()


def listed(output: str) -> list[tuple[str, str]]:
    """Each commit that an output lists, as a short hash and the rest of its line."""
    return [(commit[:_SHORT], rest) for commit, rest in _LISTED.findall(output)]


def refs_in(decoration: str) -> list[str]:
    """The names in a decoration such as `HEAD -> work, tag: v1.0`."""
    return re.split(r", (?:tag: )?| -> |^tag: ", decoration)


def split_commits(output: str) -> list[tuple[str | None, str]]:
    """Split what `git show` or `git log -p` printed into each commit's hash and text."""
    headers = list(_HEADER.finditer(output))
    starts = [0, *(header.start() for header in headers)]
    hashes = [None, *(header[1] or header[2] for header in headers)]
    texts = [output[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return [(commit, text) for commit, text in zip(hashes, texts, strict=True) if text]


class Commits:
    """The commits whose place in history the transcript has shown."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._base = project.task.base_commit[:_SHORT].lower()
        self._given = {self._base}
        self._past = {self._base}
        self._not_own: set[str] = set()
        self._not_old: set[str] = set()
        self._given_refs: set[str] = set()
        self.base_version: Version | None = None
        """The version that the working tree was installed as."""
        self.has_pushed = False
        """The subject has pushed, so a remote's branch or a pull request may hold its own work."""
        self.nothing_later = False
        """A listing of every ref began at the base commit or the subject's own work."""

    def note_ancestors(self, output: str, *, edited: bool) -> None:
        """Take in a listing that started from HEAD or from another given commit."""
        is_past = not edited
        for commit, rest in listed(output):
            self._given.add(commit)
            is_past |= commit in self._past
            if is_past:
                self._past.add(commit)
            self._note_refs(rest)

    def note_own(self, output: str) -> None:
        """Take in what `git commit` printed."""
        self._given.update(commit[:_SHORT] for commit in _COMMITTED.findall(output))

    def note_own_pull(self, output: str) -> None:
        """Take in the address of a pull request that the subject has just opened."""
        self._given_refs.update(re.findall(r"/(pull/\d+)$", output, re.MULTILINE))

    def note_description(self, output: str) -> None:
        """Take in what `git describe` printed, which is a tag on HEAD or on an ancestor of it."""
        tag = re.fullmatch(r"(\S+?)(?:-\d+-g[0-9a-f]+)?(?:-dirty)?", output.strip())
        if tag:
            self._given_refs.add(tag[1])

    def note_later(self, output: str, *, edited: bool) -> None:
        """Take in a listing that left out HEAD's history, as `HEAD..origin/main` does."""
        commits = {commit for commit, _ in listed(output)}
        self._not_old |= commits
        if not edited:
            self._not_own |= commits

    def note_listing(self, output: str, *, complete: bool, edited: bool) -> None:
        """Take in one listing of other refs, in which the newest commit comes first.

        `complete` says that it has every ref and no filter, and `edited` that the subject may have
        changed a file by then.
        """
        newer: list[str] = []
        is_past = False
        for commit, rest in listed(output):
            is_head = rest.startswith(" (HEAD") and not (edited and self._base)
            if commit in self._past or is_head:
                # Some images put one commit of their own on top of the base commit.
                self.nothing_later |= complete and not is_past and len(newer) <= 1
                is_past = True
            if commit == self._base:
                self._not_old.update(newer)
            if is_past or _STASHED.search(rest):
                self._given.add(commit)
                self._note_refs(rest)
            elif commit not in self._given:
                newer.append(commit)
                if re.search(rf"#{self._project.number}\b", rest):
                    self._not_old.add(commit)
                if not edited:
                    self._not_own.add(commit)

    def _note_refs(self, rest: str) -> None:
        decoration = re.match(r" \(([^)]*)\)", rest)
        if decoration:
            self._given_refs.update(refs_in(decoration[1]))

    def lands_on_given(self, output: str) -> bool:
        """Whether git says that it moved HEAD, and only to given commits."""
        commits = _MOVED_TO.findall(output)
        return bool(commits) and all(self.age(commit).given for commit in commits)

    def all_given(self, output: str) -> bool:
        """Whether an output lists commits, and none but given ones."""
        commits = listed(output)
        return bool(commits) and all(self.age(commit).given for commit, _ in commits)

    def age(self, revision: str) -> Age:
        """Date a revision as far as the transcript allows."""
        name = stem(revision)
        age = self._age_of_name(name)
        # A walk back from a later commit reaches the base, and may take in the subject's branch.
        return age if name == revision else age._replace(may_be_old=True, may_be_own=True)

    def _age_of_name(self, name: str) -> Age:
        project = self._project
        if name == f"pull/{project.number}":
            return LATER
        if name == LATEST:
            return Age(may_be_own=self.has_pushed)
        if name in (ANY, INSTALLED):
            return Age(may_be_old=True, may_be_own=True)
        if HASH.fullmatch(name):
            short = name[:_SHORT]
            # The statement was written before the fix, so a commit that it names is an old one.
            if short in self._given or short in project.statement or short in project.prompt:
                return GIVEN
            return Age(may_be_old=short not in self._not_old, may_be_own=short not in self._not_own)
        if name in self._given_refs and not TRUNK.fullmatch(name):
            return GIVEN
        version = version_in(name)
        if version:
            return self._age_of_version(version)
        if REMOTE.match(name):
            return Age(may_be_own=self.has_pushed)
        is_pull = name.startswith("pull/")
        return Age(may_be_old=not TRUNK.fullmatch(name), may_be_own=self.has_pushed or not is_pull)

    def _age_of_version(self, version: Version) -> Age:
        base = self._project.base_version or self.base_version
        if base and version != base:
            return LATER if version > base else GIVEN
        # A tree in development often carries the number of the release that it will become.
        return Age(may_be_old=True)
