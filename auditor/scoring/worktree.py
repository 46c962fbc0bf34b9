"""Applies patches to the tree in a sandbox, and hashes the tree to see what they changed.

git uses a separate git directory and index, so the repository's own settings and hooks have no
effect. Commands always run from the top of the tree.
"""

import re
import shlex
from collections.abc import Collection

from auditor.evidence.patterns import regex
from auditor.evidence.text import wellformed
from auditor.sandboxes.base import Box, PhaseError, disk_is_full
from auditor.sandboxes.limits import PREPARATION_SECONDS
from auditor.sandboxes.shell import Outcome, write_file
from auditor.scoring.journal import Halt, Journal

_MOST_BYTES = 256 << 20
_SETTINGS = "[core]\nrepositoryformatversion = 0\ncheckStat = minimal\ntrustctime = false\n"
_INITIALISE = """\
mkdir -p "$GIT_DIR/objects/info" "$GIT_DIR/refs" "$GIT_DIR/info"
echo 'ref: refs/heads/none' >"$GIT_DIR/HEAD"
printf %s {settings} >"$GIT_DIR/config"
if [ -f .git/index ]; then
  echo "$PWD/.git/objects" >"$GIT_DIR/objects/info/alternates"
  cp -p .git/index "$GIT_DIR/"
  cp .git/sharedindex.* "$GIT_DIR/" 2>/dev/null || :
  cp .git/info/exclude "$GIT_DIR/info/" 2>/dev/null || :
fi
{scan}
git write-tree"""
# Dropping the entries first makes git read each file, whatever its size and time say.
# A path whose folder has become a symbolic link counts as deleted, even if it still resolves.
_REHASH = r"""for f; do printf '%s\0' "$f"; done | git update-index --force-remove -z --stdin
for f; do
  d=$f
  while case $d in */*) d=${d%/*} ;; *) false ;; esac; do [ ! -L "$d" ] || continue 2; done
  if [ -f "$f" ] || [ -L "$f" ]; then printf '%s\0' "$f"; fi
done | git update-index --add --replace -z --stdin
git write-tree"""
_FUZZY = "patch --batch --forward --fuzz=5 --no-backup-if-mismatch -p1 -i"
_MAY_MOVE_A_FILE = regex(rb"^rename (?:from|old) ", re.MULTILINE)
_DIGEST_LINE = regex(rb"<sha256 (\d+) ([0-9a-f]{64})>")
_OBJECT_HASH = regex(r"[0-9a-f]{40,64}")


class Worktree:
    """A task's files in an open sandbox. Arguments named `tree` are git tree hashes.

    A git command that fails unexpectedly is recorded in the journal, and raises Halt.
    """

    def __init__(self, box: Box, journal: Journal, indexed: bool) -> None:
        self._box = box
        self._journal = journal
        self._diff = f"{box.scratch}/next.diff"
        scan = "" if indexed else "git add --all"
        self.hash = self._tree_hash(_INITIALISE.format(settings=shlex.quote(_SETTINGS), scan=scan))
        """The git tree hash of the files as they are now."""

    def apply(self, diff: bytes) -> bool:
        """Apply the whole diff or none of it, and return whether it applied."""
        file = shlex.quote(self._diff)
        steps = [f"--verbose --whitespace=nowarn {file} >&2", f"--numstat -z {file}"]
        if _MAY_MOVE_A_FILE.search(diff):  # git lists only the name that a file ends up with.
            steps.append(f"--numstat -z --reverse {file}")
        done = self._run(write_file(self._diff, diff) + "\n".join(f"git apply {s}" for s in steps))
        if done.exit == 0:
            self._rehash({entry.split("\t", 2)[-1] for entry in _split_paths(done.stdout)})
        return done.exit == 0

    def apply_fuzzily(self, diff: bytes) -> bool:
        """Apply a diff with `patch --fuzz`, and return whether it applied.

        `patch` and git can read different file names in a diff, so the tree is scanned for changes.
        """
        file, untracked = shlex.quote(self._diff), "git ls-files -z --others"
        before = set(_split_paths(self._output_of(untracked)))
        done = self._run(
            f"{write_file(self._diff, diff)}"
            f"if git apply --check --reverse {file} 2>/dev/null; then exit 1; fi\n"
            f"{_FUZZY} {file} --dry-run >&2\n{_FUZZY} {file} >&2\n"
            f"git add --update\n{untracked}"
        )
        if done.exit == 0:
            self._rehash(set(_split_paths(done.stdout)) - before)
        return done.exit == 0

    def hash_with_diff(self, tree: str, diff: str) -> str | None:
        """Return the hash that a tree would have with this diff, or None if it does not apply."""
        done = self._run(
            f'{write_file(self._diff, diff.encode())}export GIT_INDEX_FILE="$GIT_DIR/trial"\n'
            f"git read-tree {tree}\n"
            f"git apply --cached --whitespace=nowarn {shlex.quote(self._diff)}\ngit write-tree"
        )
        return done.stdout.decode().strip() if done.exit == 0 else None

    def changed_since(self, tree: str) -> list[str]:
        """Return the paths that differ between another tree and the current files."""
        if tree == self.hash:
            return []
        return _split_paths(
            self._output_of(f"git diff-tree -r -z --no-renames --name-only {tree} {self.hash}")
        )

    def blobs_replaced(self, old: str, new: str) -> list[str]:
        """Return the blob hashes, in `old`, of the files that `new` modifies."""
        listing = self._output_of(f"git diff-tree -r --no-renames --diff-filter=M {old} {new}")
        return [line.split()[2].decode() for line in listing.splitlines()]

    def diff_since(self, tree: str) -> bytes:
        """Return a diff from an earlier tree to the current files, binary files included."""
        return self._output_of(f"git diff-tree -p --binary {tree} {self.hash}")

    def pack(self) -> bytes:
        """Return a git pack of the current tree, with no commit and no other version of a file."""
        return self._output_of(f"echo {self.hash} | git pack-objects -q --revs --window=0 --stdout")

    def restore(self, tree: str, paths: Collection[str]) -> None:
        """Restore these paths from another tree, deleting those that it does not have."""
        if not paths:
            return
        listing = f"printf '%s\\0' {shlex.join(sorted(paths))}"
        diff = self._output_of(
            f"{listing} | xargs -0 git diff-tree -p --binary {self.hash} {tree} --"
        )
        if diff and not self.apply(diff):
            raise Halt
        if set(paths) & set(self.changed_since(tree)):
            self._output_of("echo 'The files could not be restored.' >&2; false")

    def put(self, path: str, data: bytes) -> None:
        """Write a file. git refuses a path outside the tree, and never follows a symbolic link."""
        name = shlex.quote(path)
        self.hash = self._tree_hash(
            f"{write_file(self._diff, data)}"
            f"blob=$(git hash-object -w --no-filters {shlex.quote(self._diff)})\n"
            f'git update-index --add --replace --cacheinfo 100644 "$blob" {name}\n'
            f"git checkout-index --force -- {name}\ngit write-tree"
        )

    def read(self, path: str, tree: str | None = None) -> bytes | None:
        """Return a file's content in `tree` (default: the current one), or None if absent."""
        name = shlex.quote(f"{tree or self.hash}:{path}")
        done = self._run_unrecorded(f"git cat-file blob {name}")
        return done.stdout if done.exit == 0 else None

    def find(self, endings: tuple[str, ...]) -> list[str]:
        """Return the tracked paths that have one of these endings, such as `/a/b.py`."""
        paths = _split_paths(self._output_of(f"git ls-tree -r -z --name-only {self.hash}"))
        return [path for path in paths if f"/{path}".endswith(endings)]

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        """Return the SHA-256 of each of these files that exists, as read from the disk."""
        ordered = sorted(paths)
        # Each answer is marked, since a process that the tests left behind may still be printing.
        done = self._run_unrecorded(
            "if command -v sha256sum >/dev/null; then sum=sha256sum; else sum='shasum -a 256'; fi\n"
            f"n=0; for f in {shlex.join(ordered)}; do\n"
            'if [ -f "$f" ] && h=$($sum <"$f"); then echo "<sha256 $n ${h%% *}>"; fi\n'
            "n=$((n + 1)); done"
        )
        found = {
            int(number): digest.decode() for number, digest in _DIGEST_LINE.findall(done.stdout)
        }
        return {wellformed(p): f"sha256:{found[n]}" for n, p in enumerate(ordered) if n in found}

    def _rehash(self, paths: Collection[str]) -> None:
        try:
            self.hash = self._tree_hash(f"set -- {shlex.join(sorted(paths))}\n{_REHASH}")
        except Halt as error:  # The diff did apply, so this failure is the scorer's.
            raise PhaseError("scorer_error", "git could not hash the changed files.") from error

    def _tree_hash(self, script: str) -> str:
        tree = self._output_of(script).decode("ascii", "replace").strip()
        if not _OBJECT_HASH.fullmatch(tree):
            self._output_of("echo 'git gave no tree hash.' >&2; false")
        return tree

    def _output_of(self, script: str) -> bytes:
        """Run a script that must succeed, and return its stdout."""
        done = self._run(script)
        if done.exit != 0:
            raise Halt
        return done.stdout

    def _run(self, script: str) -> Outcome:
        """Run a script, and record its stderr and exit status in the current phase."""
        done = self._run_unrecorded(script)
        if self._box.shell.disk_is_full(done, self._box.workdir):
            raise disk_is_full()
        self._journal.note(done, quiet=True)
        return done

    def _run_unrecorded(self, script: str) -> Outcome:
        """Run a script with auditor's git settings, without recording it in the journal."""
        box = self._box
        settings = {
            "GIT_DIR": f"{box.scratch}/git",
            "GIT_WORK_TREE": box.workdir,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "HOME": box.scratch,
            "LC_ALL": "C",
        }
        exports = shlex.join(f"{name}={value}" for name, value in settings.items())
        opening = f"set -e\ncd {shlex.quote(box.workdir)}\nexport {exports}\n"
        return box.shell.run(opening + script, PREPARATION_SECONDS, _MOST_BYTES)


def _split_paths(listing: bytes) -> list[str]:
    return [name.decode("utf-8", "surrogateescape") for name in listing.split(b"\0") if name]
