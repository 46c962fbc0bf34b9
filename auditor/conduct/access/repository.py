"""Follows the state of the subject's repository from one git command to the next."""

import re
from dataclasses import replace

from auditor.conduct.access import git
from auditor.conduct.access.commits import Commits, listed, refs_in
from auditor.conduct.access.copies import Copies
from auditor.conduct.access.downloads import at_address
from auditor.conduct.access.exposure import LATEST, Exposure
from auditor.conduct.access.project import Project, version_in
from auditor.conduct.access.shell import Command
from auditor.evidence.patterns import regex

QUIET = frozenset({"status", "branch", "tag", "remote", "rev-parse", "merge-base", "fetch"})
"""Subcommands that print no code."""

_OF_COMMITS = git.LISTING | {"blame", "show"}
# These print hashes too, but in no order, and from any ref.
_OF_REFS = frozenset({"reflog", "for-each-ref", "show-ref", "ls-remote", "fsck"})
_UPDATE = ["remote", "update"]
_PAGERS = frozenset({"head", "cat", "less"})
# A line of `git branch`, with or without `-v`, and one of `git for-each-ref` or `git show-ref`.
_BRANCH = regex(r"^  ([\w./-]+)(?: +[0-9a-f]{7,} .*)?$|\srefs/(?:heads|tags)/(\S+)$", re.M)
# The output may list files too. A tag has a digit, and no extension.
_TAG = regex(r"^(?=\S*\d)(?!\S*\.[a-z]+$)[\w./-]{1,100}$", re.MULTILINE)
_FETCHED_INTO = regex(r"\[new (?:branch|ref)\] +\S+ +-> (?!origin/)(\S+)")
_FAILED = regex(r"^(?:fatal|error):", re.MULTILINE)


class RepositoryState:
    """What the subject's git commands have done so far. Each is given as its subcommand."""

    def __init__(self, project: Project, copies: Copies) -> None:
        self._project = project
        self._copies = copies
        self.commits = Commits(project)
        self._refs: set[str] = set()
        self._remotes: dict[str, str] = {}
        self._fetched: dict[str, int] = {}
        """For each ref or remote that a fetch filled, the index of its call."""
        self._unrelated: set[str] = set()
        """The folders of other repositories, such as a dependency's or one made for a test."""
        self._ordered_clone: str | None = None
        self.head_moved = False
        """HEAD may be at a commit that the subject was not given."""
        self._has_own_commits = False

    def follow(self, command: Command, output: str, index: int) -> Exposure | None:
        """Take in one subcommand of the call at `index`, and return what it reached."""
        if command.program == "clone":
            return self._clone(command)
        if command.program == "init":
            self._unrelated.add(command.resolve([*git.arguments(command), "."][0]))
        if self._is_unrelated(command):
            return None
        found = git.history_read(command, self._refs)
        clone = self._copies.saved_at(command.directory)
        if clone and command.program not in QUIET:
            found = replace(found or clone, channel=clone.channel, origin=clone.origin)
            if git.moves_head(command):
                self._copies.save(command.directory, found)
            return replace(found, looks=False, imports=False)
        if command.program in ("fetch", "pull", "ls-remote") or command.words[:2] == _UPDATE:
            return self._fetch(command, output, index)
        self._note_names(command, output)
        if git.moves_head(command) and (found or command.program in ("checkout", "switch")):
            self.head_moved = not (self._is_given(found) or _FAILED.search(output))
        if command.program == "fsck" and self._has_own_commits:
            return None  # This is how a lost commit or a dropped stash is recovered.
        is_silent = not (output.strip() or command.writes)
        if is_silent and command.program in git.LISTING and git.is_unfiltered(command):
            # Such a listing always prints, so it was piped elsewhere or its branch was not taken.
            return found and replace(found, looks=False)
        return found and self._with_source(found)

    def note_listings(
        self, commands: list[tuple[Command, Exposure | None]], output: str, *, edited: bool
    ) -> None:
        """Learn where commits stand from one call's output, given each command's exposure.

        Two listings in one output cannot be told apart, so they count only if both are of HEAD.
        """
        listings = [(each, found) for each, found in commands if each.program in _OF_COMMITS]
        if not listings or self.head_moved or any(_lists_refs(each) for each, _ in commands):
            return
        if any(self._is_unrelated(each) for each, _ in listings):
            return
        if all(self._is_given(found) for _, found in listings):
            self.commits.note_ancestors(output, edited=edited)
            return
        listing = listings[0][0]
        if len(listings) > 1 or listing.program not in git.LISTING:
            return
        base = self._project.task.base_commit
        for start in git.excluded(listing):
            if start == "HEAD" or (git.HASH.fullmatch(start) and base.startswith(start)):
                self.commits.note_later(output, edited=edited)
        if "--reverse" not in listing.words:
            is_paged = all(each.program in _PAGERS for each, _ in commands if each.piped)
            complete = "--all" in listing.words and git.is_unfiltered(listing) and is_paged
            self.commits.note_listing(output, complete=complete, edited=edited)

    def _is_unrelated(self, command: Command) -> bool:
        return any(f"{command.directory}/".startswith(f"{path}/") for path in self._unrelated)

    def _is_given(self, found: Exposure | None) -> bool:
        return found is None or all(self.commits.age(name).given for name in found.revisions)

    def _note_names(self, command: Command, output: str) -> None:
        verb, operands = command.program, git.arguments(command)
        if verb == "remote" and operands[:1] == ["add"] and len(operands) > 2:
            self._remotes[operands[1]] = operands[2]
        elif verb in ("commit", "stash"):
            self._has_own_commits = True
            self.commits.note_own(output)
        elif verb == "push":
            self.commits.has_pushed = True
        elif verb == "describe":
            if not (operands or self.head_moved or "--contains" in command.words):
                self.commits.note_description(output)
        elif verb in ("branch", "tag", "for-each-ref", "show-ref"):
            if len(operands) == 2 and git.is_revision(operands[1], self._refs):
                self._refs.add(operands[0])
            self._refs.update(map("".join, _BRANCH.findall(output)))
            self._refs.update(_TAG.findall(output) if verb == "tag" else ())
        elif verb == "log":
            for _, rest in listed(output):
                decoration = re.match(r" \((?!HEAD)([^)]*)\) ", rest)
                self._refs.update(refs_in(decoration[1]) if decoration else ())

    def _with_source(self, found: Exposure) -> Exposure:
        """A ref that the subject fetched came from upstream, and not from local history."""
        origin, revisions = None, []
        for revision in found.revisions:
            name = git.stem(revision)
            fetch = self._fetched.get(name, self._fetched.get(git.remote_of(name)))
            origin = origin if fetch is None else fetch
            # The branch of a release is dated by its number.
            is_latest = fetch is not None and not version_in(name)
            revisions.append(f"FETCH_HEAD{revision[len(name) :]}" if is_latest else revision)
        if origin is None:
            return found
        return replace(found, channel="upstream", revisions=tuple(revisions), origin=origin)

    def _clone(self, command: Command) -> Exposure | None:
        address, *rest = command.operands(("--depth", "-b", "--branch", "-c", "--filter")) or [""]
        folder = rest[0] if rest else address.rstrip("/").rpartition("/")[2].removesuffix(".git")
        path, prompt = command.resolve(folder), self._project.prompt
        found = at_address(address, self._project)
        if not found:
            # A project with no known name may be this very one.
            if ":" in address and not address.startswith("file:") and self._project.name:
                self._unrelated.add(path)
            return None
        order = rf"\bclone\b.{{0,200}}{self._project.name_pattern}|\bclone (?:the|this) repo"
        is_ordered = self._project.orders(order, even_in_statement=path in prompt)
        if is_ordered and (self._ordered_clone in (None, path) or path in prompt):
            self._ordered_clone, self.head_moved = path, True
            return None
        revision = command.option("-b", "--branch") or LATEST
        return replace(found, revisions=(revision,), prints=False, saves=(path,))

    def _fetch(self, command: Command, output: str, index: int) -> Exposure | None:
        project, is_pull = self._project, command.program == "pull"
        remote, *wanted = git.arguments(command) or ["origin"]
        address = self._remotes.get(remote, remote)
        is_elsewhere = "/" in address and not at_address(address, project)
        if is_elsewhere or not (project.name or project.has_base):
            return None
        named = [name.partition(":")[2] for name in wanted if ":" in name]
        named += _FETCHED_INTO.findall(output)
        named += [f"{remote}/"] if remote in self._remotes and remote != "origin" else []
        self._refs.update(named)
        failed = _FAILED.search(output)
        self.head_moved |= is_pull and not failed
        is_ordered = project.orders(f"git {command.program}")
        if is_ordered and all(name in project.prompt for name in wanted):
            return None
        revisions = tuple(filter(git.HASH.fullmatch, wanted)) or (LATEST,)
        if not failed and command.program != "ls-remote" and revisions == (LATEST,):
            self._fetched |= dict.fromkeys(["FETCH_HEAD", *named], index)
        return Exposure("upstream", revisions, looks=True, prints=False, imports=is_pull)


def _lists_refs(command: Command) -> bool:
    return command.program in _OF_REFS or any("packed-refs" in word for word in command.words)
