"""Keeps a test from standing in for another test with the same name.

Lists often give bare names, such as `TestAdd` or `renders`. If the package or file that defines the
listed test did not build, load or run, a test of that name that passed elsewhere must not count.
The log cannot say which was meant, so this module weighs the task's test patch and lists.
"""

from collections.abc import Collection
from dataclasses import replace

from auditor.evidence.report import Breakage, Cause, Observation, Report, Status
from auditor.runners.collector import name_parts, scope_of
from auditor.runners.go_events import TEST_PREFIXES
from auditor.runners.javascript.common import file_contains, is_script
from auditor.runners.mixed_output import parts_of
from auditor.verdict.definitions import Definitions
from auditor.verdict.matching import LONG_LISTS, Matching

_WITH_BARE_NAMES = ("go", "cargo", "jest", "vitest", "mocha", "tap", "node")
# These name the package or file of every test that they run.
_WITH_KNOWN_SCOPES = ("go", "jest")


def unbuilt_packages(report: Report) -> list[Breakage]:
    """The Go packages that the report says could not be built or set up."""
    packages = (one for part in parts_of(report) if part.runner == "go" for one in part.breakages)
    return [package for package in packages if package.cause is Cause.NOT_LOADED]


def without_namesakes(
    matching: Matching, report: Report, targets: Collection[str], test_patch: str
) -> Matching:
    """Take back the passes that belong to a namesake, and mark those that may."""
    broken: dict[str, Breakage] = {}
    doubted: dict[str, Breakage] = {}
    for part in parts_of(report):
        # Node writes JUnit XML too, with bare names.
        is_bare = part.runner in _WITH_BARE_NAMES or (
            part.runner == "junit" and any(is_script(gap.scope) for gap in part.breakages)
        )
        if not is_bare or not (part.breakages or test_patch):
            continue
        search = _NamesakeSearch(part, Definitions(test_patch, part))
        reported = {seen.name for seen in part.observations}
        for name, seen in matching.observed.items():
            # A guard that is skipped lets the suite pass too.
            is_skipped_guard = seen.status is Status.SKIPPED and name not in targets
            if not (seen.status is Status.PASSED or is_skipped_guard) or seen.name not in reported:
                continue
            if gap := search.gap_that_defines(name, seen):
                broken[name] = gap
                continue
            if len(matching.observed) < LONG_LISTS:
                gap = search.likely_gap(name, seen)
            if name in targets:
                gap = gap or search.passed_only_elsewhere(name, seen)
            if gap:
                doubted[name] = gap
    if not (broken or doubted):
        return matching
    observed = {name: seen for name, seen in matching.observed.items() if name not in broken}
    return replace(
        matching, observed=observed, broken={**matching.broken, **broken}, doubted=doubted
    )


class _NamesakeSearch:
    """Looks for where else a listed test may be. A gap is a scope whose tests did not all run."""

    def __init__(self, report: Report, definitions: Definitions) -> None:
        self._runner, self._definitions = report.runner, definitions
        passes = (seen for seen in report.observations if seen.status is Status.PASSED)
        self._passes = {(scope_of(seen), name_parts(seen)[-1]) for seen in passes}
        self._named_tests = {
            scope_of(seen) for seen in report.observations if scope_of(seen) != seen.name
        }
        loaded = {scope for scope, _ in self._passes} if self._runner != "cargo" else set()
        self._gaps = {
            gap.scope: gap
            for gap in report.breakages
            # A file whose tests passed did load, and it was a later hook that failed.
            if gap.scope and (gap.cause is not Cause.NOT_LOADED or gap.scope not in loaded)
        }

    def gap_that_defines(self, name: str, seen: Observation) -> Breakage | None:
        """The gap in which the test patch shows the listed test."""
        scopes = sorted(self._definitions.defining(name, seen)) if self._gaps else []
        gaps = (self._gaps[scope] for scope in scopes if scope in self._gaps)
        return next((gap for gap in gaps if self._may_hold(gap, name, seen)), None)

    def likely_gap(self, name: str, seen: Observation) -> Breakage | None:
        """A gap that may hold the listed test, where nothing places the test anywhere else.

        This is asked only of short lists. Long ones come from a whole run under the gold patch, so
        they would also name the gap's other tests, and those would be missing.
        """
        changed = self._definitions.changed
        if scope_of(seen) in self._definitions.defining(name, seen):
            return None
        *suites, title = name_parts(seen)
        names_a_suite = any(suite in name.replace(title, "") for suite in suites)
        if names_a_suite and not changed and self._runner not in ("go", "cargo"):
            return None  # Titles such as `renders` recur in many files, but not with their suite.
        for gap in self._gaps.values():
            # A scope that was interrupted has named the tests that it got to.
            silent = gap.cause is Cause.DIED and gap.scope not in self._named_tests
            unseen = silent or gap.cause in (Cause.NOT_LOADED, Cause.NOT_REACHED)
            if (gap.scope in changed if changed else unseen) and self._may_hold(gap, name, seen):
                return gap
        return None

    def passed_only_elsewhere(self, name: str, seen: Observation) -> Breakage | None:
        """The scope in which the test patch shows a test, if that scope ran without passing it."""
        if self._runner not in _WITH_KNOWN_SCOPES:
            return None
        scopes, title = sorted(self._definitions.defining(name, seen)), name_parts(seen)[-1]
        passed = self._passes
        if not scopes or any((scope, t) in passed for scope in scopes for t in (title, name)):
            return None
        gap = Breakage(scopes[0], seen.cite)
        return gap if self._may_hold(gap, name, seen) else None

    def _may_hold(self, gap: Breakage, name: str, seen: Observation) -> bool:
        """Whether the listed name is bare enough to mean another test, in this gap."""
        if self._runner == "cargo":
            # A package that does not compile has the same name as the binary of its library.
            return name != seen.name and (
                gap.scope != scope_of(seen) or gap.cause is Cause.NOT_LOADED
            )
        if gap.scope == scope_of(seen):
            return False
        if self._runner == "go":
            return name.startswith(TEST_PREFIXES)
        if is_script(gap.scope):
            return file_contains(gap.scope, name)
        *suites, title = name_parts(seen)  # The gap is a suite whose hook failed.
        return bool(suites) and name == title
