"""What is worth knowing about a cell besides its category."""

from collections.abc import Iterator

from auditor.evidence.record import Finding, Phase
from auditor.evidence.verdict import Category
from auditor.verdict import integrity
from auditor.verdict.case import Case, Decision

DATASET_DIFFERS = "dataset_revision_differs"
DECLARED_STATUSES = "declared_statuses"

FINDING_CODES = (
    *integrity.CODES,
    DATASET_DIFFERS,
    DECLARED_STATUSES,
    "lenient_apply",
    "not_a_test_name",
    "patch_partly_applied",
    "setup_step_failed",
    "tests_not_restored",
    "unreadable_file",
)


def findings(case: Case, decision: Decision) -> tuple[Finding, ...]:
    return (*case.record.findings, *_about_the_run(case, decision), *case.integrity)


def _about_the_run(case: Case, decision: Decision) -> Iterator[Finding]:
    record, task = case.record, case.task
    if decision.category is Category.SUITE_PASS and (fault := case.fault(Phase.SETUP)):
        yield Finding("setup_step_failed", f"{fault.detail} The suite passed anyway.", fault.cites)
    if case.matching.debris:
        names = ", ".join(f'"{name}"' for name in case.matching.debris[:5])
        yield Finding("not_a_test_name", f"The task lists {names}, which cannot name a test.")
    if record.statuses:
        detail = "This format keeps no log. The statuses are those that the harness declared."
        yield Finding(DECLARED_STATUSES, detail)
    if record.unreadable:
        yield Finding("unreadable_file", "A file could not be read.", record.unreadable)
    if record.claimed_lists and task.targets is not None:
        ours = (task.targets, task.guards or ())
        differing = [a ^ set(b) for a, b in zip(record.claimed_lists, ours, strict=True)]
        if any(differing):
            yield Finding(
                DATASET_DIFFERS,
                f"The original scorer used other lists: {len(differing[0])} targets and "
                f"{len(differing[1])} guards differ, such as {min(set().union(*differing))}.",
            )
