"""Gives a record its one category.

Invariants:
- The first rule that fits decides. What the original scorer claimed is never consulted.
- A pass needs a named PASSED for every target, in a report that the runner finished.
- The same record, task and suite always give the same verdict.

Rule 1, exclusion, is applied when a table is made, so an excluded cell's own category stays on
record. The first sentence of each rule's docstring is its row in docs/reference/codes.md.
"""

from auditor.evidence.record import Record
from auditor.evidence.report import PASSED, failures_among
from auditor.evidence.task import Task
from auditor.evidence.verdict import ADJUDICATED, Category, Suite, Verdict
from auditor.verdict import aborted, contradictions, outcome_rules, run_rules, setup_rule
from auditor.verdict.case import Case
from auditor.verdict.findings import findings

RULES = (
    run_rules.record_does_not_match_its_bindings,  # 2
    run_rules.patch_is_empty,  # 3
    run_rules.pull_was_rate_limited,  # 4
    run_rules.something_was_not_put_in_place,  # 5
    run_rules.setup_failed_and_no_test_ran,  # 6
    run_rules.there_is_no_test_output,  # 7
    aborted.run_was_cut_short,  # 8
    contradictions.evidence_contradicts_itself,  # 9
    outcome_rules.suite_passed,  # 10
    setup_rule.setup_failed,  # 11
    outcome_rules.target_failed,  # 12
    outcome_rules.target_is_error,  # 13
    outcome_rules.target_was_not_observed,  # 14
    outcome_rules.another_test_failed,  # 15
    outcome_rules.another_test_is_error,  # 16
    outcome_rules.another_test_was_not_observed,  # 17, which takes whatever is left
)

_MOST_CITES = 20
_USUAL_PASSES = frozenset({"PASSED", "ok"})
_UNUSUAL_PASSES = ("xfail", "xpass", "expected")


def classify(record: Record, task: Task, suite: Suite | None = None) -> Verdict:
    """Apply the rules in order, and describe the cell by the first that fits.

    With no `suite`, a task that has a guard list is judged by `listed`, and any other by `all`.
    """
    case = Case(record, task, suite)
    decision = next(filter(None, (rule(case) for rule in RULES)))
    adjudicated = decision.category in ADJUDICATED
    all_passed = decision.category is Category.SUITE_PASS and not case.report.went_wrong
    unusual_passes = {
        name: seen.raw
        for name, seen in case.observed.items()
        if seen.raw not in _USUAL_PASSES
        and seen.status is PASSED
        and any(word in seen.raw.lower() for word in _UNUSUAL_PASSES)
    }
    # If no test ran, listing thousands of guards as not observed would say nothing new.
    guards = case.guards if case.a_test_ran else []
    not_passed = {*case.not_passed, *case.missing_guards} if guards else set()
    notable = not_passed.union(unusual_passes)
    notable_guards = dict.fromkeys(filter(notable.__contains__, guards) if notable else ())
    return Verdict(
        category=decision.category,
        reason=decision.reason,
        detail=decision.detail,
        cites=tuple(dict.fromkeys(decision.cites))[:_MOST_CITES],
        findings=findings(case, decision),
        runner=case.report.runner or None,
        targets={name: case.status(name) for name in case.targets},
        guards={name: case.status(name) for name in notable_guards},
        guards_passed=len(guards) - len(not_passed.intersection(notable_guards)),
        others={seen.name: seen.status.value for seen in failures_among(case.unlisted)},
        raw=unusual_passes,
        targets_passed=case.targets_passed if adjudicated else None,
        all_passed=all_passed if adjudicated else None,
    )
