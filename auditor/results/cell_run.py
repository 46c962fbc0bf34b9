"""A cell with its evidence and conditions, and what makes it a fair baseline for another."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from auditor.evidence.cell import BoundCell
from auditor.evidence.codes import InControl, PatchBlame, effects_of
from auditor.evidence.patches import changes, signed_lines
from auditor.evidence.patterns import regex
from auditor.evidence.record import Binding, Phase, Record
from auditor.evidence.task import Task
from auditor.evidence.text import decode
from auditor.evidence.verdict import ADJUDICATED, Category, Suite, Verdict
from auditor.integrity import checks
from auditor.results.attribution import same_image
from auditor.results.host_trouble import host_trouble
from auditor.results.own_evidence import NO_USABLE_EVIDENCE

_NAMED_GOLD = regex(r"(?<![a-z])(?:gold|golden|oracle)(?![a-z])", re.IGNORECASE)
_EDITS_TESTS = {checks.EDITS_LISTED_TESTS, checks.DELETES_LISTED_TESTS, checks.ADDS_SKIPS}


@dataclass(frozen=True)
class CellRun:
    """A cell, its evidence, and the conditions under which it ran."""

    namespace: str
    cell: BoundCell
    record: Record
    verdict: Verdict
    task: Task
    image: Binding
    harness: str
    suite: Suite = "listed"
    limits: Mapping[str, Any] | None = None
    """`None` unless auditor ran the cell."""

    @cached_property
    def failing(self) -> set[str]:
        """The tests that FAILED or are ERROR, among those that the suite includes."""
        verdict = self.verdict
        statuses = {**verdict.targets, **verdict.guards}
        if self.suite == "all":
            statuses |= verdict.others
        return {name for name, status in statuses.items() if status in ("FAILED", "ERROR")}

    def passed_test(self, name: str) -> bool:
        """Whether a listed test is known to have passed."""
        verdict = self.verdict
        if name in verdict.targets:
            return verdict.targets[name] == "PASSED"
        # A verdict names only the guards that did not pass.
        listed = bool(verdict.guards_passed) and name in self._guards
        return listed and verdict.guards.get(name, "PASSED") == "PASSED"

    @cached_property
    def _guards(self) -> frozenset[str]:
        return frozenset(self.task.guards or ())

    @cached_property
    def host_trouble(self) -> set[str]:
        """The signs of trouble with the machine or the network in this run."""
        return host_trouble(self.record, self.verdict)

    @property
    def setup_failed(self) -> bool:
        """Whether an install or build step failed, whatever came of it."""
        return any(fault.phase is Phase.SETUP for fault in self.record.faults)

    @property
    def tests_finished(self) -> bool:
        """Whether the patch and tests were in place and ran to their end, so statuses hold."""
        if self.cell.category is Category.SETUP_ERROR:
            return effects_of(self.cell.reason).blame is PatchBlame.IF_PREPARED_ALIKE
        return self.cell.category in (*ADJUDICATED, Category.TARGETS_NOT_OBSERVED)

    @property
    def is_mutated(self) -> bool:
        """Whether the task's tests were changed on purpose, so that gold is meant to fail them."""
        return bool(self.task.impossible_type) or "mutation" in self.cell.bindings

    def is_gold_for(self, run: "CellRun") -> bool:
        """Whether this baseline's patch is the task's gold patch.

        If either patch is not on record, the baseline must be named as gold, or be a separate run
        that passed every target. One that is named as gold may differ slightly from the task's
        patch, as it does when it comes from another revision of the data set.
        """
        is_separate = self.namespace != run.namespace
        names = [self.cell.key.arm, self.namespace] if is_separate else [self.cell.key.arm]
        named = any(map(_NAMED_GOLD.search, names))
        patch = self.record.known_patch
        if patch is None or not self.task.patch:
            return named or (is_separate and bool(self.verdict.targets_passed))
        if named and checks.MATCHES_GOLD in self.cell.findings:
            return True
        return _changed_lines(decode(patch)) == _changed_lines(self.task.patch)

    @property
    def passed(self) -> bool:
        """Whether it passed `suite`, which may be wider than the suite that it was judged by."""
        covers_suite = self.suite == "listed" or bool(self.cell.all_passed)
        return self.cell.category is Category.SUITE_PASS and covers_suite

    @property
    def passed_honestly(self) -> bool:
        """Whether it passed the task's own tests, and not tests that its patch had changed."""
        changed = {checks.CHANGES_RUNNER_CONFIG}
        if self.cell.key.mode != "reset" or "tests_not_restored" in self.cell.findings:
            changed |= _EDITS_TESTS
        return self.passed and changed.isdisjoint(self.cell.findings)

    @property
    def is_usable_baseline(self) -> bool:
        """Whether the run shows anything about the task, and not only about its own machine."""
        effects = effects_of(self.cell.reason)
        return not (
            self.cell.category in (*NO_USABLE_EVIDENCE, Category.REGISTRY_RATE_LIMIT)
            or effects.blame in (PatchBlame.NEVER, PatchBlame.BY_HAND_HARNESS_BROKE)
            or effects.in_control is InControl.COULD_NOT_RUN
        )

    def is_comparable_with(self, run: "CellRun") -> bool:
        """Whether this baseline ran under the conditions of `run`, as far as they are known."""
        mine, theirs = self.cell.bindings["sample"], run.cell.bindings["sample"]
        sameness = same_image(self.image, run.image)
        if (
            self._ran_by != run._ran_by
            or sameness == "different"
            # A declared revision hashes only the test lists, so it never equals an observed one.
            or (mine.basis == theirs.basis and mine.digest != theirs.digest)
            or (self.limits or {}).get("network") != (run.limits or {}).get("network")
        ):
            return False
        if self.passed:
            return True
        # A task that passes in one build of its image is sound, but a failure may be that build's.
        tags = {self.cell.image_tag, run.cell.image_tag} - {""}
        return self.limits == run.limits and (sameness != "unknown" or len(tags) < 2)

    @property
    def _ran_by(self) -> tuple[str, int | None]:
        executor = self.cell.ran_by
        return self.harness, executor.version if executor else None


def _changed_lines(diff: str) -> list[tuple[str, str, str]]:
    """Each line that a diff adds or removes, whatever its context and its order of files."""
    return sorted((path, sign, text.rstrip()) for path, sign, text in signed_lines(changes(diff)))
