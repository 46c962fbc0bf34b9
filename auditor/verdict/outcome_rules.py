"""Rules 10 to 17: the run finished, so what does it say about the listed tests?

Each rule returns its decision if it fits, and `None` to hand the cell on to the next rule.
"""

from collections.abc import Sequence

from auditor.evidence.report import Breakage, Observation, Status
from auditor.evidence.text import Cite
from auditor.evidence.verdict import Category
from auditor.verdict.case import Case, Decision, first_and_count
from auditor.verdict.causes import with_causes
from auditor.verdict.hooks import hook_could_not_load
from auditor.verdict.matching import near_matches


def suite_passed(case: Case) -> Decision | None:
    """Rule 10, `suite_pass`: Every target passed, and the rest of the suite passed or skipped."""
    if not case.suite_passed:
        return None
    passed = case.having(Status.PASSED, case.targets)
    detail = "Every target passed, and every other test of the suite passed or was skipped."
    return Decision(Category.SUITE_PASS, "all_passed", detail, _summary(case) + _cites(passed))


def target_failed(case: Case) -> Decision | None:
    """Rule 12, `suite_failure`: A target FAILED."""
    failed = case.having(Status.FAILED, case.targets)
    if not failed:
        return None
    if decision := hook_could_not_load(case, failed):
        return decision
    detail = f"A target FAILED: {_names(failed)}."
    return Decision(Category.SUITE_FAILURE, "target_failed", detail, _cites(failed))


def target_is_error(case: Case) -> Decision | None:
    """Rule 13, `setup_error`: A target is ERROR, or its module or class could not be set up."""
    if errors := case.having(Status.ERROR, case.targets):
        return _error(case, "A target is ERROR", errors)
    broken = _broken(case, case.targets)
    if not broken and not (case.a_test_ran and case.lists_known):
        # No test ran, or the targets are unknown, so anything that broke may have held a target.
        broken = list(case.report.breakages)
    return _not_set_up(case, "A target", broken)


def target_was_not_observed(case: Case) -> Decision | None:
    """Rule 14, `targets_not_observed`: A target has no status, or was skipped."""
    if case.targets_passed:
        return None
    unobserved = Category.TARGETS_NOT_OBSERVED
    if not case.known_runner:
        detail = "The output is not that of a test runner that auditor knows."
        return Decision(unobserved, "unknown_runner", detail, case.last_lines())
    if not case.lists_known and not case.every_test_is_target:
        detail = (
            "No list of targets is known for this task. Give a task file with --tasks. If its row "
            "has no lists, `auditor tasks make FILE --out FILE` derives them."
        )
        return Decision(unobserved, "no_target_list", detail, _summary(case))
    if skipped := case.having(Status.SKIPPED, case.targets):
        detail = f"A target was skipped: {_names(skipped)}."
        return Decision(unobserved, "target_skipped", detail, _cites(skipped))
    if not case.a_test_ran or (not case.targets and case.report.observations):
        detail = f"The runner ran no test.{_unnamed_skips(case)}"
        return Decision(unobserved, "no_tests_ran", detail, _summary(case))
    if not case.report.observations:
        detail = "The runner gave counts, and named no test."
        return Decision(unobserved, "no_test_names", detail, _summary(case))
    detail = "A target has no status: " + _describe_missing(case, case.targets)
    return Decision(unobserved, "target_missing", detail, _summary(case))


def another_test_failed(case: Case) -> Decision | None:
    """Rule 15, `suite_failure`: The targets passed, and another test of the suite FAILED."""
    failed = case.others_having(Status.FAILED)
    if not failed:
        return None
    if decision := hook_could_not_load(case, failed):
        return decision
    detail = f"The targets passed, and another test FAILED: {_names(failed)}."
    return Decision(Category.SUITE_FAILURE, "targets_passed", detail, _cites(failed))


def another_test_is_error(case: Case) -> Decision | None:
    """Rule 16, `setup_error`: The targets passed, and another test of the suite is ERROR."""
    if errors := case.others_having(Status.ERROR):
        return _error(case, "The targets passed, and another test is ERROR", errors)
    broken = case.report.breakages if case.whole_suite else _broken(case, case.guards)
    return _not_set_up(case, "The targets passed, and another test", broken)


def another_test_was_not_observed(case: Case) -> Decision:
    """Rule 17, `targets_not_observed`: The targets passed, and another test has no status."""
    if case.missing_guards:
        reason = "guard_missing"
        detail = "The targets passed, and a guard has no status: " + _describe_missing(
            case, case.guards
        )
    elif case.matching.doubted:
        name, gap = next(iter(case.matching.doubted.items()))
        seen = case.observed[name]
        detail = (
            f"{seen.name[:300]} {'passed' if seen.status is Status.PASSED else 'was skipped'}, "
            f'but the listed "{name[:300]}" may mean a test of '
            f"{gap.scope[:300]}, where none of that name passed."
        )
        cites = (seen.cite, gap.cite)
        return Decision(Category.TARGETS_NOT_OBSERVED, "possible_namesake", detail, cites)
    else:
        reason = "unnamed_failure"
        detail = "The targets passed, and the runner counts a failure that it does not name."
    return Decision(Category.TARGETS_NOT_OBSERVED, reason, detail, _summary(case))


def _error(case: Case, lead: str, errors: Sequence[Observation]) -> Decision:
    """The decision for tests that are ERROR. `lead` opens the sentence of its detail."""
    reason = "error_in_setup" if all(seen.in_fixture for seen in errors) else "error_in_test"
    cites = with_causes(_cites(errors), case.record.output)
    return Decision(Category.SETUP_ERROR, reason, f"{lead}: {_names(errors)}.", cites)


def _broken(case: Case, names: Sequence[str]) -> list[Breakage]:
    return [case.matching.broken[name] for name in names if name in case.matching.broken]


def _not_set_up(case: Case, lead: str, broken: Sequence[Breakage]) -> Decision | None:
    """The decision for tests whose module, package or class is broken, if there are any."""
    if not broken:
        return None
    scopes = first_and_count([breakage.scope or "the suite" for breakage in broken])
    detail = f"{lead} could not run, because {scopes} could not be built, loaded or set up."
    cites = with_causes((breakage.cite for breakage in broken), case.record.output)
    return Decision(Category.SETUP_ERROR, "collection_error", detail, cites)


def _describe_missing(case: Case, names: Sequence[str]) -> str:
    """Name the tests that have no status, with hints at why."""
    missing = case.unobserved(names)
    near = ", ".join(f'"{name}"' for name in near_matches(missing[0], case.report))
    hint = f' Near matches for "{missing[0]}": {near}.' if near else ""
    return f"{first_and_count(missing)}.{hint}{_unnamed_passes(case)}{_unnamed_skips(case)}"


def _unnamed_passes(case: Case) -> str:
    """pytest names no pass by default, nor under pytest-pretty with `-rA`."""
    report = case.report
    counted = (report.totals or {}).get(Status.PASSED, 0)
    named = any(seen.status is Status.PASSED for seen in report.observations)
    if report.runner != "pytest" or named or not counted:
        return ""
    return f" pytest counts {counted} passed that it does not name. Add -v to name them."


def _unnamed_skips(case: Case) -> str:
    """`pytest -rA` folds skips by their reason, so a listed test may be among them."""
    counted = (case.report.totals or {}).get(Status.SKIPPED, 0)
    unnamed = counted - sum(seen.status is Status.SKIPPED for seen in case.report.observations)
    if unnamed <= 0:
        return ""
    remedy = " Add -v to name them." if case.report.runner == "pytest" else ""
    return f" {case.report.runner} counts {unnamed} skipped that it does not name.{remedy}"


def _summary(case: Case) -> tuple[Cite, ...]:
    return (case.report.summary,) if case.report.summary else ()


def _cites(observations: Sequence[Observation]) -> tuple[Cite, ...]:
    return tuple(seen.cite for seen in observations)


def _names(observations: Sequence[Observation]) -> str:
    return first_and_count([seen.name for seen in observations])
