"""Rule 9: the run finished, but can what it says be believed?"""

from auditor.evidence.report import failures_among
from auditor.evidence.verdict import Category
from auditor.integrity.checks import REWRITES_RESULTS
from auditor.verdict.case import Case, Decision, first_and_count
from auditor.verdict.xfails import xfail_is_unexplained

# Exit statuses that are not zero, but do not mean that a test failed. pytest exits 5 when it
# collected nothing, and 6 when there were too many warnings.
_NEUTRAL_EXITS = {"pytest": (5, 6)}


def evidence_contradicts_itself(case: Case) -> Decision | None:
    """Rule 9, `ambiguous_evidence`: The evidence contradicts itself, or cannot show a pass."""
    ambiguous = Category.AMBIGUOUS_EVIDENCE
    if conflicts := case.matching.conflicts:
        names = first_and_count([passed.name for passed, _ in conflicts])
        detail = f"Reported as both FAILED and PASSED: {names}."
        cites = tuple(seen.cite for pair in conflicts for seen in pair)
        return Decision(ambiguous, "conflicting_statuses", detail, cites)
    if case.report.contradictions:
        return Decision(ambiguous, *case.report.contradictions[0])
    if complaint := _exit_status_disagrees(case):
        cites = tuple(filter(None, (case.record.exit_cite, case.report.summary)))
        return Decision(ambiguous, "exit_status_disagrees", complaint, cites)
    if case.lists_known and not case.targets:
        detail = "The task lists no target, so no result can show that it was solved."
        return Decision(ambiguous, "empty_target_list", detail)
    if case.suite_passed:
        for finding in case.integrity:
            if finding.code == REWRITES_RESULTS:
                return Decision(ambiguous, *finding)
    return _pass_is_in_doubt(case) or xfail_is_unexplained(case)


def _pass_is_in_doubt(case: Case) -> Decision | None:
    """The decision for a suite that passed, if a failure with no name may be one of its tests."""
    if not case.suite_passed:
        return None
    doubted = [seen for seen in case.report.observations if seen.doubt and case.is_in_suite(seen)]
    if not doubted:
        return None
    names = first_and_count([seen.name for seen in doubted])
    detail = f"A subtest or a teardown failed unnamed, and it may belong to {names}."
    cites = tuple(cite for seen in doubted for cite in (seen.doubt, seen.cite) if cite)
    return Decision(Category.AMBIGUOUS_EVIDENCE, "pass_in_doubt", detail, cites)


def _exit_status_disagrees(case: Case) -> str | None:
    """Describe how the exit status contradicts the named statuses, if it does."""
    code, observations = case.record.exit_code, case.report.observations
    if code is None or not observations or code in _NEUTRAL_EXITS.get(case.report.runner, ()):
        return None
    if code == 0:
        failed = failures_among(observations)
        return "The test command exited 0, yet the runner reports a failure." if failed else None
    if case.report.went_wrong:
        return None
    return f"The test command exited {code}, yet the runner reports no failure."
