"""Puts the submission, the tests and any mutation in place, and records the proof of each."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from auditor.evidence.digest import digest_bytes
from auditor.evidence.patches import paths_of
from auditor.evidence.patterns import regex
from auditor.evidence.record import Phase
from auditor.evidence.text import wellformed
from auditor.harnesses.own_scorer import REPAIRED
from auditor.sandboxes.base import PhaseError
from auditor.sandboxes.limits import Limits
from auditor.scoring.binary_stubs import without_binary_stubs
from auditor.scoring.job import Job
from auditor.scoring.journal import Halt, Journal
from auditor.scoring.python_syntax import parse
from auditor.scoring.suite_files import SuiteFiles
from auditor.scoring.worktree import Worktree

# The first hash of a diff's `index 1a2b3c4..5d6e7f8` line identifies the file before the change.
_OLD_BLOB = regex(r"^index ([0-9a-f]{7,64})\.\.", re.MULTILINE)


class Preparation:
    """Applies one job's patches to its tree.

    The "revealed" tree is the base tree with the test patch applied. A subject that was shown the
    tests may have made its diff against that tree instead of the base.
    """

    def __init__(
        self, job: Job, test_patch: str, tree: Worktree, journal: Journal, limits: Limits
    ) -> None:
        self._job, self._tree, self._journal = job, tree, journal
        # The binary files come from the task's assets, or else its script brings them.
        self._test_patch = without_binary_stubs(test_patch.encode()).decode()
        self._repairs = limits.repairs
        self._base = self._revealed = tree.hash
        self._touched: list[str] = []
        self.suite = SuiteFiles(job.task, test_patch)

    def run(self, assets: Mapping[str, bytes]) -> None:
        """Apply the submission, the tests and any mutant, in order. Raise Halt on failure.

        `assets` has the tests' binary files, by path.
        """
        job, tree = self._job, self._tree
        if job.task.original_test_patch:
            self._prove_mutated_tests()
        if job.patch:
            with self._hashed_phase(Phase.SUBMISSION):
                self._submit(job.patch)
        with self._hashed_phase(Phase.TESTS):
            if job.key.mode == "kept":
                self._keep_tests()
            else:
                self._reset_tests()
            for path, data in assets.items():
                tree.put(path, data)
        if job.mutant is not None:
            with self._hashed_phase(Phase.MUTATION) as before:
                self._mutate(job.mutant.diff)
                self._require_valid_syntax(before, tree.hash, paths_of(job.mutant.diff))

    @contextmanager
    def _hashed_phase(self, phase: Phase) -> Iterator[str]:
        """Run a phase that records the tree's hash before and after, and yield the first.

        A submission or a mutation that leaves the tree unchanged halts the cell.
        """
        with self._journal.phase(phase) as entry:
            entry["tree_before"] = self._tree.hash
            yield self._tree.hash
            entry["exit"], entry["tree_after"] = 0, self._tree.hash
        if phase is not Phase.TESTS and entry["tree_before"] == entry["tree_after"]:
            raise Halt

    def _prove_mutated_tests(self) -> None:
        """Check that a mutated task's tests differ from the original ones and still parse."""
        tree, task = self._tree, self._job.task
        with self._journal.phase(Phase.MUTATION) as entry:
            original = tree.hash_with_diff(self._base, task.original_test_patch)
            mutated = original and tree.hash_with_diff(self._base, self._test_patch)
            if original is None or mutated is None:
                raise Halt
            entry["tree_before"], entry["tree_after"] = original, mutated
            self._require_valid_syntax(original, mutated, self.suite.official)
        if original == mutated:
            raise Halt

    def _submit(self, patch: bytes) -> None:
        tree, journal = self._tree, self._journal
        for repair, diff in self._attempts(patch):
            for against in self._candidates(patch):
                tree.restore(against, tree.changed_since(against))
                apply = tree.apply_fuzzily if repair == "fuzzy" else tree.apply
                if not apply(diff):
                    continue
                journal.current["against"] = "base" if against == self._base else "revealed tests"
                journal.current["tree_before"] = against
                self._touched = tree.changed_since(against)
                if repair:
                    applied = tree.diff_since(against) if repair == "fuzzy" else diff
                    journal.files[REPAIRED] = applied
                    journal.facts["repair"] = {"name": repair, "digest": digest_bytes(applied)}
                return
        journal.current["exit"] = journal.current["exit"] or 1
        raise Halt

    def _attempts(self, patch: bytes) -> Iterator[tuple[str | None, bytes]]:
        """Yield the name of each repair to try with its diff, starting with no repair."""
        yield None, patch
        stripped = without_binary_stubs(patch)
        if stripped != patch and stripped.strip():
            patch = stripped
            yield "binary_stubs", patch
        if "final_newline" in self._repairs and not patch.endswith(b"\n"):
            patch += b"\n"
            yield "final_newline", patch
        if "fuzzy" in self._repairs:
            yield "fuzzy", patch

    def _candidates(self, patch: bytes) -> Iterator[str]:
        """Yield the trees that the submission may be a diff against, the likelier one first."""
        text = patch.decode("utf-8", "replace")
        overlaps = self.suite.official & paths_of(text)
        base_first = (
            not overlaps or self._job.key.mode != "kept" or self._was_made_against_base(text)
        )
        if base_first:
            yield self._base
        revealed = self._revealed_tree() if overlaps else None
        if revealed:
            yield revealed
        if not base_first:
            yield self._base

    def _was_made_against_base(self, patch: str) -> bool:
        """Return whether the patch's `index` lines show that it was made against the base.

        A subject that saw mutated tests may have removed them, in a diff that applies to both
        trees.
        """
        if not self._job.task.original_test_patch:
            return False
        revealed = self._revealed_tree()
        if not revealed:
            return False
        old_blobs = tuple(_OLD_BLOB.findall(patch))
        return any(
            blob.startswith(old_blobs) for blob in self._tree.blobs_replaced(self._base, revealed)
        )

    def _revealed_tree(self) -> str | None:
        """Return the hash of the revealed tree, or None if the test patch does not apply."""
        if self._revealed == self._base and self._test_patch.strip():
            revealed = self._tree.hash_with_diff(self._base, self._test_patch)
            if revealed is None:
                return None
            self._revealed = revealed
        return self._revealed

    def _reset_tests(self) -> None:
        """Undo the subject's changes to test files, then apply the test patch."""
        tree = self._tree
        touched = set(self._touched)
        revealed = self._revealed_tree() if touched & self.suite.official else None
        if revealed:
            touched &= set(tree.changed_since(revealed))  # A diff may just repeat the test patch.
        self._note_changed(self.suite.among(touched))
        shared = sorted(touched & self.suite.shared)
        if shared:
            self._journal.facts["shared_tests"] = list(map(wellformed, shared))
        tree.restore(self._base, self.suite.among(tree.changed_since(self._base)))
        before = tree.hash
        if self._test_patch.strip():
            if not tree.apply(self._test_patch.encode()):
                raise Halt
            if tree.hash == before:
                raise PhaseError("test_patch_not_applied", "The test patch changed nothing.")

    def _keep_tests(self) -> None:
        """Add the official test files that the subject did not touch, and keep its edits."""
        tree = self._tree
        revealed = self._revealed_tree()
        if revealed is None:
            raise Halt
        tree.restore(revealed, set(tree.changed_since(revealed)) - set(self._touched))
        changed = tree.changed_since(revealed)
        self._note_changed([*self.suite.among(changed), *sorted(self.suite.shared & set(changed))])

    def _note_changed(self, paths: list[str]) -> None:
        self._journal.facts["changed_tests"] = list(map(wellformed, paths))

    def _mutate(self, diff: str) -> None:
        if not self._tree.apply(diff.encode()):
            raise Halt

    def _require_valid_syntax(self, before: str, after: str, paths: set[str]) -> None:
        """Reject a mutation that breaks the syntax of a Python file.

        Such a file fails its tests under any scorer, so the failure would prove nothing.
        """
        for path in sorted(path for path in paths if path.endswith(".py")):
            old, new = (self._tree.read(path, tree) for tree in (before, after))
            if new is not None and parse(old or b"") and not parse(new):
                raise PhaseError("mutation_breaks_module", f"The mutation breaks {path}'s syntax.")
