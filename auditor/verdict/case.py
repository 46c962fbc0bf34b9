"""Works out, once for each cell, the facts that the rules ask about."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from auditor.evidence.patches import changes
from auditor.evidence.record import PREDICTION, Fault, Finding, Phase, Record
from auditor.evidence.report import BAD, PASSED, SKIPPED, Observation, Report, Status
from auditor.evidence.task import EXIT_CODE_RUNNER, Task
from auditor.evidence.text import Cite
from auditor.evidence.verdict import NOT_OBSERVED, Category, Suite
from auditor.integrity.checks import inspect_patch
from auditor.runners import exit_code
from auditor.runners.mixed_output import parts_of
from auditor.runners.pytest.nested import nested_results
from auditor.runners.registry import read_output
from auditor.verdict.machine_signs import machine_sign
from auditor.verdict.matching import match
from auditor.verdict.namesakes import without_namesakes
from auditor.verdict.own_errors import Failure, own_errors
from auditor.verdict.stale_programs import without_stale_results

_NO_REPORT = Report(runner="")


class Decision(NamedTuple):
    """What a rule concludes when it fits."""

    category: Category
    reason: str
    detail: str
    cites: tuple[Cite, ...] = ()


class Case:
    """One cell's record and task, with the listed names matched to the runner's report.

    `targets` and `guards` leave out the entries that cannot name a test. `observed` maps each
    listed name to the observation that gives its status, and `unlisted` has all the other tests.
    """

    def __init__(self, record: Record, task: Task, suite: Suite | None) -> None:
        self.record = record
        self.task = task
        self.report = record.statuses or _parsed_report(record, task) or _NO_REPORT
        matching = match((*(task.targets or ()), *(task.guards or ())), self.report)
        matching = without_stale_results(matching, record, self.report)
        self.matching = without_namesakes(
            matching, self.report, frozenset(task.targets or ()), task.test_patch
        )

        not_test_names = frozenset(self.matching.debris)
        self.observed = dict(self.matching.observed)
        self.targets = _without(task.targets or (), not_test_names)
        self.guards = _without(task.guards or (), not_test_names)
        missing_guards = self.unobserved(self.guards)
        self.nested_guards = self._nested_guards(missing_guards)
        self.guards = _without(self.guards, self.nested_guards)
        self.unlisted = list(self.matching.unlisted)
        self.every_test_is_target = record.every_test_is_target or task.runner == EXIT_CODE_RUNNER
        self.lists_known = task.targets is not None
        if self.every_test_is_target and not self.lists_known:
            self._make_every_test_a_target()
        self.missing_guards = self.unobserved(_without(missing_guards, self.nested_guards))
        """The guards that have no status."""
        self.not_passed = {
            name: seen for name, seen in self.observed.items() if seen.status is not PASSED
        }
        """The part of `observed` whose status is anything but PASSED."""
        self.errors = own_errors(self.report, record.output)
        """The own error of each failure and breakage that the runner reports."""
        self.machine_signs = {
            failure: sign for failure, error in self.errors.items() if (sign := machine_sign(error))
        }
        """The sign in each of those errors that the machine caused."""

        self.whole_suite = suite_for(task, suite) == "all"
        self.integrity = self._inspect_patch()
        self.targets_passed = self._targets_passed()
        self.suite_passed = self._suite_passed()

    def _nested_guards(self, missing_guards: Sequence[str]) -> dict[str, Cite]:
        """Guards that a lossy parser took from a pytest session which one of the tests started.

        Such a session runs scratch files. So a guard counts as nested only if its file is unknown
        to the outer run, the targets and the test patch.
        """
        if all(part.runner != "pytest" for part in parts_of(self.report)):
            return {}
        missing = set(missing_guards) - self.matching.broken.keys()
        if not missing:
            return {}
        names = (*self.targets, *(seen.name for seen in self.report.observations))
        real_files = {name.partition("::")[0] for name in names}
        real_files.update(change.path for change in changes(self.task.test_patch))
        return {
            name: cite
            for name, cite in nested_results(self.record.output)
            if name in missing and name.partition("::")[0] not in real_files
        }

    def _make_every_test_a_target(self) -> None:
        """Treat each test that ran as a target, for a harness that has no lists."""
        # With no list, a skip is the suite's own choice and not a target that went missing.
        ran = [seen for seen in self.unlisted if seen.status is not SKIPPED]
        # The worst status is stored last, so it wins where a name is repeated.
        for seen in sorted(
            ran, key=lambda seen: (seen.status is Status.FAILED, seen.status in BAD)
        ):
            self.observed[seen.name] = seen
        self.targets = list(dict.fromkeys(seen.name for seen in ran))
        self.unlisted = []
        as_listed = replace(self.matching, observed=self.observed)
        self.matching = without_stale_results(as_listed, self.record, self.report)
        self.observed = dict(self.matching.observed)

    def _inspect_patch(self) -> tuple[Finding, ...]:
        """What the patch does to its tests. Controls change tests on purpose, so they have none."""
        if self.record.control:
            return ()
        if self.record.patch:
            return inspect_patch(self.record.patch, self.record.patch_file, self.task)
        if self.record.submitted:
            return inspect_patch(self.record.submitted, PREDICTION, self.task)
        return ()

    def fault(self, *phases: Phase) -> Fault | None:
        """The first fault that the record has in any of these phases."""
        return next((fault for fault in self.record.faults if fault.phase in phases), None)

    def status(self, name: str) -> str:
        """A listed test's status as text, or `NOT_OBSERVED`."""
        seen = self.observed.get(name)
        return str(seen.status) if seen else NOT_OBSERVED

    def having(self, status: Status, names: Iterable[str]) -> list[Observation]:
        """The observations of those listed names that have this status."""
        among = self.observed if status is PASSED else self.not_passed
        found = filter(None, map(among.get, names)) if among else ()
        return [seen for seen in found if seen.status is status]

    def others_having(self, status: Status) -> list[Observation]:
        """Tests of the suite, other than the targets, that have this status."""
        found = self.having(status, self.guards)
        if self.whole_suite:
            found += [seen for seen in self.unlisted if seen.status is status]
        return found

    def unobserved(self, names: Iterable[str]) -> list[str]:
        """Those listed names that the runner gave no status."""
        return _without(names, self.observed)

    @property
    def known_runner(self) -> bool:
        """Whether any runner recognised the output, or the harness declared statuses."""
        return self.report is not _NO_REPORT

    @property
    def a_test_ran(self) -> bool:
        """Whether the runner names a test, or at least counts a pass or a failure."""
        totals = self.report.totals or {}
        return bool(
            self.report.observations or totals.get(Status.PASSED) or totals.get(Status.FAILED)
        )

    def _targets_passed(self) -> bool:
        """Whether there is a target, and each one PASSED by name."""
        passed = self.having(PASSED, self.targets)
        return bool(passed) and len(passed) == len(self.targets)

    def _suite_passed(self) -> bool:
        """Whether the targets passed, and no other test of the suite failed or is missing."""
        return (
            self.targets_passed
            and not self.matching.doubted
            and not self.missing_guards
            and not any(self.having(status, self.guards) for status in BAD)
            and not (self.whole_suite and self.report.went_wrong)
        )

    def is_in_suite(self, reported: Failure) -> bool:
        """Whether a test is one of the suite, or a breakage may have held one."""
        if self.whole_suite:
            return True
        if isinstance(reported, Observation):
            return reported.name not in self._unlisted_names
        return not self.a_test_ran or reported in self._breakages_of_listed_tests

    @cached_property
    def _unlisted_names(self) -> set[str]:
        return {seen.name for seen in self.unlisted}

    @cached_property
    def _breakages_of_listed_tests(self) -> set[Failure]:
        return set(self.matching.broken.values())

    def last_lines(self, count: int = 3) -> tuple[Cite, ...]:
        """The closing lines of each stream of test output."""
        return tuple(cite for stream in self.record.output for cite in stream.cite_end(count))


def suite_for(task: Task, chosen: Suite | None) -> Suite:
    """The suite that judges a task. By default, one with no list of guards must pass every test."""
    return chosen or ("all" if task.guards is None else "listed")


def first_and_count(names: Sequence[str]) -> str:
    """The first name, and how many others there are."""
    first, *rest = dict.fromkeys(names)
    return f"{first[:300]} and {len(rest)} more" if rest else first[:300]


def _parsed_report(record: Record, task: Task) -> Report | None:
    if task.runner == EXIT_CODE_RUNNER:
        return exit_code.report_of(record, task)
    return read_output(record.output)


def _without(names: Iterable[str], others: Collection[str]) -> list[str]:
    return list(filterfalse(others.__contains__, names) if others else names)
