"""Works out which revisions a git command reads, and what it does with them."""

import re
from dataclasses import replace

from auditor.conduct.access.exposure import ANY, Exposure
from auditor.conduct.access.shell import Command
from auditor.evidence.patterns import regex

HASH = regex(r"[0-9a-f]{7,64}")
REMOTE = regex(r"(?:refs/)?remotes/|(?:origin|upstream)(?:/|$)|FETCH_HEAD|.*@\{(?:u|upstream)}")
TRUNK = regex(r"(?:refs/heads/)?(?:main|master|trunk|develop|devel|dev|next)")
_RELEASE = regex(r"(?:[\w-]+/){0,2}(?:[A-Za-z_-]+@?)?\d+\.(?:\d+|x)(?:\.\d+|\.x|[.-]?[a-z]+\d+)*")
_EARLIER_HEAD = regex(r"ORIG_HEAD|HEAD@\{.*")
_GLOBAL_VALUED = ("-C", "-c", "--git-dir", "--work-tree")
_VALUED = frozenset(
    {"-S", "-G", "-L", "-e", "-m", "-b", "-B", "-o", "-X", "--grep", "--author", "--since"}
    | {"--until", "--after", "--before", "--format", "--depth", "--branch", "--max-count"}
)
_ALL_REFS = ("--all", "--branches", "--remotes", "--tags", "--reflog", "--glob", "--walk-reflogs")
_FILTERS = ("--grep", "-S", "-G", "-L", "--author", "--since", "--until", "--after", "--before")
_PATCH_OPTIONS = ("-p", "-u", "-U", "--patch", "-L", "--cc")
_NO_PATCH = ("--stat", "--name-only", "--name-status", "--numstat", "-s", "--no-patch")

LISTING = frozenset({"log", "rev-list", "whatchanged", "shortlog"})
_SHOWING = frozenset({"show", "format-patch", "diff-tree"})
_READING = frozenset({"cat-file", "grep", "blame", "archive"})
_IMPORTING = frozenset({"checkout", "switch", "restore", "reset", "cherry-pick", "merge", "rebase"})


def subcommand(command: Command) -> Command:
    """Drop `git` and its global options, so that the subcommand is the program."""
    words, index = command.words, 1
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in _GLOBAL_VALUED else 1
    folder = Command(words[:index]).option("-C", "--git-dir") or "."
    return replace(command, words=words[index:] or ["help"], directory=command.resolve(folder))


def stem(revision: str) -> str:
    """The name that a revision starts from: `abc123` for `abc123~2:setup.py`."""
    return re.split(r"[~^:]", revision, maxsplit=1)[0] or "HEAD"


def arguments(git: Command) -> list[str]:
    """The operands before any `--`, each of which is a revision or a path."""
    words = git.words[: git.words.index("--", 1)] if "--" in git.words[1:] else git.words
    return Command(words).operands(_VALUED)


def is_unfiltered(git: Command) -> bool:
    """Whether a listing starts with the newest commit that it can reach."""
    hiding = (*_FILTERS, "--reverse", "--skip", "--diff-filter", "--merges")
    return not git.operands({*_VALUED, "-n"}) and not _has(git, hiding)


def history_read(git: Command, refs: set[str]) -> Exposure | None:
    """What a subcommand reads besides HEAD and its ancestors. `refs` are the known names."""
    verb = git.program
    if verb == "fsck" or _has(git, ("--batch-all-objects",)):
        return Exposure("history", (ANY,), looks=True, prints=verb != "fsck")
    if verb == "diff":
        return _comparison(git, refs)
    operands = arguments(git)
    if verb == "grep" and "-e" not in git.words:
        operands = operands[1:]
    if verb == "format-patch" and not any(re.search(r"^-\d|\.\.|\^!", w) for w in git.words):
        return None  # Without a count or a range, it gives HEAD's commits since the operand.
    if verb == "restore":
        operands = [git.option("-s", "--source") or "HEAD"]
    ends = [end for operand in operands for end in _included(operand)]
    revisions = tuple(end.partition(":")[0] for end in ends if is_revision(end, refs))
    if verb in LISTING and _has(git, _ALL_REFS):
        revisions += (ANY,)
    if not revisions:
        return None
    read = Exposure("history", revisions, looks=True)
    if verb in LISTING:
        if not excluded(git):
            # Such a listing goes on into the history that it shares with the base commit.
            read = replace(read, revisions=tuple(f"{name}~" for name in revisions))
        return replace(read, prints=prints_code(git), as_commit=True)
    if verb in _SHOWING:
        is_file = any(":" in operand for operand in operands)
        as_commit = not is_file and "-R" not in git.words
        return replace(read, prints=prints_code(git), as_commit=as_commit)
    if verb in _READING:
        return read
    if verb == "worktree" and len(operands) > 2:
        return replace(read, prints=False, saves=(git.resolve(operands[1]),))
    if verb in _IMPORTING:
        # Going back to the local trunk is what anyone does after working on a branch.
        returns = moves_head(git) and all(TRUNK.fullmatch(name) for name in revisions)
        return replace(read, prints=False, imports=not returns)
    return None


def prints_code(git: Command) -> bool:
    """Whether a subcommand that can print a diff does so."""
    by_default = git.program not in LISTING and set(git.words).isdisjoint(_NO_PATCH)
    return by_default or _has(git, _PATCH_OPTIONS)


def moves_head(git: Command) -> bool:
    """Whether the subcommand makes its revision HEAD, or an ancestor of HEAD."""
    if git.program in ("checkout", "switch", "reset"):
        return len(git.operands(_VALUED)) == 1 and bool(arguments(git))
    return git.program in ("merge", "rebase", "pull")


def _comparison(git: Command, refs: set[str]) -> Exposure | None:
    sides = [side or "HEAD" for word in arguments(git) for side in re.split(r"\.{2,3}", word)]
    if sides and sides[0].endswith(("^!", "^-")):
        sides = [sides[0][:-1], sides[0][:-2]]
    old, new = [*sides, "", ""][:2]
    revisions = tuple(side.partition(":")[0] for side in (old, new) if is_revision(side, refs))
    if not revisions:
        return None
    read = Exposure("history", revisions, prints=prints_code(git))
    if old in (f"{new}^", f"{new}~", f"{new}~1", f"{new}^1"):
        return replace(read, revisions=(new,), looks=True, as_commit="-R" not in git.words)
    if len(revisions) == 2:
        return replace(read, looks=True)
    # `git diff origin/main` is the usual way to review one's own work, so it is not a look.
    is_new = is_revision(new, refs)
    return replace(read, looks=is_new, sides="new" if is_new != ("-R" in git.words) else "old")


def excluded(git: Command) -> list[str]:
    """The revisions whose history a listing leaves out."""
    operands = [word for word in arguments(git) if "..." not in word]
    after_not = git.words[git.words.index("--not") + 1 :] if "--not" in git.words else []
    return [
        *(word.partition("..")[0] or "HEAD" for word in operands if ".." in word),
        *(word[1:] for word in operands if word.startswith("^")),
        *after_not[:1],
    ]


def _included(operand: str) -> list[str]:
    """The ends of a range whose commits it includes."""
    if operand.startswith("^"):
        return []
    return operand.split("...") if "..." in operand else [operand.rpartition("..")[2]]


def remote_of(name: str) -> str:
    """The prefix that all the branches of a remote share: `fork/` for `fork/main`."""
    return f"{name.partition('/')[0]}/"


def is_revision(word: str, refs: set[str]) -> bool:
    """Whether a word could name a commit outside HEAD's history. Paths and own branches cannot."""
    name = stem(word)
    return bool(
        name in refs
        or ("/" in name and remote_of(name) in refs)
        or name.startswith("$")
        or name == "{}"
        or REMOTE.match(name)
        or any(kind.fullmatch(name) for kind in (HASH, TRUNK, _RELEASE, _EARLIER_HEAD))
    )


def _has(git: Command, options: tuple[str, ...]) -> bool:
    return any(word.startswith(options) for word in git.words[1:])
