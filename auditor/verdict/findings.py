"""Collects a cell's findings: what is worth knowing besides its category."""

from collections.abc import Iterator

from auditor.evidence.codes import DATASET_DIFFERS, DECLARED_STATUSES
from auditor.evidence.record import Finding, Phase
from auditor.evidence.report import Status
from auditor.evidence.verdict import Category
from auditor.verdict.case import Case, Decision
from auditor.verdict.machine import describe
from auditor.verdict.machine_signs import failed_lookups, is_failed_lookup
from auditor.verdict.namesakes import unbuilt_packages


def findings(case: Case, decision: Decision) -> tuple[Finding, ...]:
    """The reader's findings, then those about the run, then those about the patch."""
    about_the_run = (*_about_the_run(case, decision), *_about_the_machine(case, decision))
    return (*case.record.findings, *about_the_run, *case.integrity)


def _about_the_machine(case: Case, decision: Decision) -> Iterator[Finding]:
    """What the machine or the network did to the tests of the suite that did not pass."""
    errors = {failure: error for failure, error in case.errors.items() if case.is_in_suite(failure)}
    signs = {failure: sign for failure, sign in case.machine_signs.items() if failure in errors}
    if signs and decision.category is not Category.ABORTED_RUNNER:
        detail = describe(list(signs), next(iter(signs.values())))
        yield Finding("machine_failed_a_test", detail, tuple(s.cite for s in signs.values())[:5])
    lookups = [cite for error in errors.values() for cite in error if is_failed_lookup(cite.text)]
    if errors and not any(case.errors.values()):
        # Where the log does not tie an error to its test, any line of it may be that error.
        lookups = failed_lookups(case.record.output)
    if lookups:
        detail = "A test could not resolve a host's name, so the network may have been down."
        yield Finding("name_lookup_failed", detail, tuple(dict.fromkeys(lookups))[:5])


def _about_the_run(case: Case, decision: Decision) -> Iterator[Finding]:
    record, task = case.record, case.task
    fault = case.fault(Phase.SETUP)
    if fault and decision.category is Category.SUITE_PASS:
        yield Finding("setup_step_failed", f"{fault.detail} The suite passed anyway.", fault.cites)
    elif fault and case.known_runner and decision.reason != fault.reason:
        yield Finding("setup_step_failed", fault.detail, fault.cites)
    if decision.category is Category.SUITE_PASS and (unbuilt := unbuilt_packages(case.report)):
        detail = f"{unbuilt[0].scope} did not build. It may hold a test with a listed test's name."
        yield Finding("package_not_built", detail, tuple(package.cite for package in unbuilt[:5]))
    if case.matching.debris:
        names = ", ".join(f'"{name}"' for name in case.matching.debris[:5])
        yield Finding("not_a_test_name", f"The task lists {names}, which cannot name a test.")
    nested = case.nested_guards
    if nested:
        detail = (
            f"The task lists {min(nested)} as a guard, and only a session that another test "
            "started has it. It was left out."
        )
        yield Finding("nested_guard", detail, tuple(nested.values())[:5])
    if record.statuses and not record.output:
        detail = "This format keeps no log. The statuses are those that the harness declared."
        yield Finding(DECLARED_STATUSES, detail)
    if record.unreadable:
        yield Finding("unreadable_file", "A file could not be read.", record.unreadable)
    if record.claimed_lists and task.targets is not None:
        task_lists = (task.targets, task.guards or ())
        # A report leaves out the listed tests that were skipped.
        differing = [
            {
                name
                for name in claimed.symmetric_difference(listed)
                if case.status(name) != Status.SKIPPED
            }
            for claimed, listed in zip(record.claimed_lists, task_lists, strict=True)
        ]
        if any(differing):
            yield Finding(
                DATASET_DIFFERS,
                f"The original scorer used other lists: {len(differing[0])} targets and "
                f"{len(differing[1])} guards differ, such as {min(set().union(*differing))}.",
            )
