"""Reads a git repository through a shell, which may be a sandbox's, and never changes it.

Only plumbing commands are used, with hooks and fetching turned off, so the repository's own
settings start no program. A minimal image needs nothing but git, grep, cat, mkdir and base64.
"""

import re
import shlex
from collections.abc import Callable, Iterable
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.text import decode, wellformed
from auditor.sandboxes.shell import Outcome, write_file

# Naming the git folder keeps git from using a parent's, and from refusing another user's.
_OPENING = """\
set -e
cd {folder}
export GIT_DIR=.git GIT_NO_REPLACE_OBJECTS=1 GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none LC_ALL=C
scratch={scratch}
mkdir -p "$scratch/objects"
git() {{
  command git -c core.fsmonitor= -c core.hooksPath=/dev/null -c core.splitIndex=false "$@"
}}
"""
_COMMITS = """\
git cat-file --batch-all-objects --batch-check='%(objecttype) %(objectname)' >"$scratch/all"
grep '^commit ' "$scratch/all" >"$scratch/commits" || exit 0
while read -r kind id; do echo "$id"; done <"$scratch/commits" |
  git rev-list --no-walk=unsorted --stdin --format='%T%x00%P%x00%ct%x00%ce%x00%s'"""
_APPLY = """\
objects=$(cd "$(git rev-parse --git-path objects)" && pwd)
export GIT_INDEX_FILE="$scratch/index" GIT_OBJECT_DIRECTORY="$scratch/objects"
export GIT_ALTERNATE_OBJECT_DIRECTORIES="$objects"
git read-tree {commit}
git apply --cached --whitespace=nowarn "$scratch/input" || exit 0
git diff-index --cached --diff-filter=AM {commit}"""
_COMMIT = regex(
    rb"^commit (\w+)\n(\w+)\0([\w ]*)\0(\d{0,18})[^\0\n]*\0([^\0\n]*)\0(.*)$", re.MULTILINE
)
_ID = regex(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")


class UnreadableError(Exception):
    """git failed. The argument is its last words."""


class Commit(NamedTuple):
    """What is needed to place a commit in time."""

    tree: str
    parents: list[str]
    time: int
    committer: str
    subject: str


class Repository:
    """The repository whose work tree is `folder`. Its temporary files go in `scratch`."""

    def __init__(self, run: Callable[[str], Outcome], folder: str, scratch: str) -> None:
        self._run, self._input = run, f"{scratch}/input"
        self._opening = _OPENING.format(folder=shlex.quote(folder), scratch=shlex.quote(scratch))

    def exists(self) -> bool:
        """Whether the folder has a repository of its own."""
        return bool(self._output("[ ! -e .git ] || echo yes"))

    def commits(self) -> dict[str, Commit]:
        """Return every commit that is stored, loose or packed, whether or not a ref reaches it."""
        rows = (map(decode, row) for row in _COMMIT.findall(self._output(_COMMITS)))
        return {
            name: Commit(tree, parents.split(), int(time or 0), committer, subject)
            for name, tree, parents, time, committer, subject in rows
        }

    def resolve(self, name: str) -> str | None:
        """Return the id of the commit with this name, or `None` if there is none."""
        found = self._words("git cat-file --batch-check", [f"{' '.join(name.split())}^{{commit}}"])
        return found[0] if found[1:2] == ["commit"] else None

    def refs(self) -> dict[str, str]:
        """Return the object that each ref names, looking through annotated tags."""
        listing = self._output(
            "git for-each-ref --format='%(refname) %(objectname) %(*objectname)'"
        )
        rows = (wellformed(decode(line)).split(" ") for line in listing.splitlines())
        return {row[0]: row[2] or row[1] for row in rows}

    def reflog(self) -> list[str]:
        """Return the commits that any reflog names, which includes the older stashes."""
        return self._words("git rev-list --no-walk=unsorted --reflog --ignore-missing --stdin", [])

    def named_in(self, file: str) -> list[str]:
        """Return the ids in a file such as `FETCH_HEAD`."""
        script = f'cat "$(git rev-parse --git-path {file})" 2>/dev/null || :'
        return _ID.findall(decode(self._output(script)))

    def loose(self) -> set[str]:
        """Return the ids of the objects that are in no pack."""
        script = 'cd "$(git rev-parse --git-path objects)"\nfor f in ??/*; do echo "$f"; done'
        return {path.replace("/", "") for path in self._words(script)}

    def blobs(self, names: list[str]) -> list[str | None]:
        """Return the id of the file that each name, such as `COMMIT:PATH`, stands for."""
        lines = self._output("git cat-file --batch-check='%(objectname) %(objecttype)'", names)
        rows = (decode(line).rsplit(" ", 1) for line in lines.split(b"\n")[: len(names)])
        return [row[0] if row[-1] == "blob" else None for row in rows]

    def read(self, blobs: list[str]) -> dict[str, bytes]:
        """Return the content of each of these files."""
        data, start, contents = self._output("git cat-file --batch", blobs), 0, {}
        for blob in blobs:
            body = data.index(b"\n", start) + 1
            end = body + int(data[start:body].split()[2])
            contents[blob], start = data[body:end], end + 1
        return contents

    def blobs_after(self, commit: str, diff: str) -> list[str]:
        """Return the ids that the changed files would have if this diff were applied."""
        listing = self._output(_APPLY.format(commit=commit), [diff.removesuffix("\n")])
        return [decode(line.split()[3]) for line in listing.splitlines()]

    def reached_from(self, commits: list[str], wanted: list[str]) -> set[str]:
        """Return those of the `wanted` objects that are in these commits or in their past."""
        listing = f'git rev-list --objects {shlex.join(commits)} -- >"$scratch/all"'
        return set(
            self._words(f'{listing}\ngrep -F -f "$scratch/input" "$scratch/all" || :', wanted)
        )

    def _words(self, script: str, lines: Iterable[str] = ()) -> list[str]:
        return decode(self._output(script, lines)).split()

    def _output(self, script: str, lines: Iterable[str] = ()) -> bytes:
        """Run a script with these lines as its input."""
        given = write_file(self._input, "".join(f"{line}\n" for line in lines).encode())
        done = self._run(f'{self._opening}{given}{{\n{script}\n}} <"$scratch/input"')
        if done.exit != 0:
            last = decode(done.stderr).strip().rpartition("\n")[2][:200]
            raise UnreadableError(wellformed(last) or "git did not finish")
        return done.stdout
