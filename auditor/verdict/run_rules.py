"""Rules 2 to 7: did the official tests run against the submitted patch?

Each rule returns its decision if it fits, and `None` to hand the cell on to the next rule.
"""

from itertools import zip_longest

from auditor.evidence.digest import digest_bytes
from auditor.evidence.patterns import regex
from auditor.evidence.record import (
    MAY_NOT_HAVE_APPLIED,
    PREDICTION,
    RATE_LIMITED,
    STEPS_NOT_RUN,
    Fault,
    Phase,
    Record,
)
from auditor.evidence.text import Cite, Stream
from auditor.evidence.verdict import Category
from auditor.verdict.case import Case, Decision

# The shell's or Python's complaint: `pytest: command not found`, `python: No module named pytest`.
_COULD_NOT_START = regex(
    r": (?:command )?not found$|^\S*python[\d.]*: (?:No module named|can't open file) "
    r"|: line \d+: \S+: (?:No such file or directory|Permission denied)$"
)
_PREPARATION = (Phase.IMAGE, Phase.WORKSPACE, Phase.SUBMISSION, Phase.TESTS, Phase.MUTATION)
# A shell reports a signal as 128 plus its number. The `timeout` command exits 124.
STOPPED_BY = {
    124: "a timeout",
    130: "SIGINT",
    132: "SIGILL",
    134: "SIGABRT",
    135: "SIGBUS",
    136: "SIGFPE",
    137: "SIGKILL",
    139: "SIGSEGV",
    143: "SIGTERM",
}


def decision_from(category: Category, fault: Fault | None) -> Decision | None:
    """The decision that a fault gives under this category, or `None` if there is no fault."""
    return Decision(category, fault.reason, fault.detail, fault.cites) if fault else None


def record_does_not_match_its_bindings(case: Case) -> Decision | None:
    """Rule 2, `ambiguous_evidence`: The cell has two records, or another patch was scored."""
    record, ambiguous = case.record, Category.AMBIGUOUS_EVIDENCE
    if record.conflicting_record:
        detail = "There are two records for this cell, and they differ."
        return Decision(ambiguous, "two_records", detail, record.conflicting_record)
    scored, submitted = record.patch, record.submitted
    if record.said_empty and any(patch and patch.strip() for patch in (scored, submitted)):
        detail = "The harness says that the patch was empty, but the patch on record is not."
        return Decision(ambiguous, "patch_differs", detail, (record.said_empty,))
    if scored is None or submitted is None or scored == submitted:
        return None
    if not scored.strip() and not submitted.strip():
        return None
    hashes = f"scored {digest_bytes(scored)}, submitted {digest_bytes(submitted)}"
    cites = _first_difference(
        Stream.of(record.patch_file, scored), Stream.of(PREDICTION, submitted)
    )
    if _without_trailing_whitespace(scored) == _without_trailing_whitespace(submitted):
        detail = f"The scored and the submitted patch differ only in trailing whitespace: {hashes}."
        return Decision(ambiguous, "patch_differs_in_whitespace", detail, cites)
    detail = f"The scored patch is not the submitted one: {hashes}."
    return Decision(ambiguous, "patch_differs", detail, cites)


def patch_is_empty(case: Case) -> Decision | None:
    """Rule 3, `no_submission`: The subject finished with an empty patch.

    An absent patch is unknown, never empty. A control with no patch is judged by its tests. A
    subject that was cut off did not finish, and nor may one whose image or container failed.
    """
    record = case.record
    if not _has_empty_patch(record) or record.cut_off:
        return None
    # A harness that reports an empty patch skipped the cell, so any fault is from an earlier try.
    if case.fault(Phase.IMAGE, Phase.WORKSPACE) and not record.said_empty:
        return None
    cites = (record.said_empty,) if record.said_empty else ()
    detail = "The subject finished with an empty patch."
    return Decision(Category.NO_SUBMISSION, "empty_patch", detail, cites)


def pull_was_rate_limited(case: Case) -> Decision | None:
    """Rule 4, `registry_rate_limit`: Pulling the image ended in a rate limit."""
    fault = case.fault(Phase.IMAGE)
    limited = fault is not None and fault.reason == RATE_LIMITED
    return decision_from(Category.REGISTRY_RATE_LIMIT, fault) if limited else None


def something_was_not_put_in_place(case: Case) -> Decision | None:
    """Rule 5, `preparation_failure`: The image, container or a patch was not put in place."""
    for fault in case.record.faults:
        if fault.phase not in _PREPARATION:
            continue
        if fault.reason == MAY_NOT_HAVE_APPLIED and case.suite_passed:
            continue  # The targets cannot pass without the patch, so it was applied after all.
        if fault.phase is Phase.SUBMISSION and case.record.cut_off:
            continue  # Rule 7 takes it, so that a patch which was never finished is not blamed.
        return decision_from(Category.PREPARATION_FAILURE, fault)
    return None


def setup_failed_and_no_test_ran(case: Case) -> Decision | None:
    """Rule 6, `setup_error`: A setup or build step failed, and no test ran."""
    if case.a_test_ran:
        return None
    steps = [fault for fault in case.record.faults if fault.phase is Phase.SETUP]
    if fault := next((step for step in steps if not step.incidental), None):
        return decision_from(Category.SETUP_ERROR, fault)
    if case.known_runner:
        return None
    cites = tuple(cite for cite in case.last_lines() if _COULD_NOT_START.search(cite.text))
    if not cites:
        return None
    # An environment that was not activated is then the likely cause.
    return decision_from(Category.SETUP_ERROR, case.fault(Phase.SETUP)) or Decision(
        Category.SETUP_ERROR, "runner_not_found", "The test command could not be started.", cites
    )


def there_is_no_test_output(case: Case) -> Decision | None:
    """Rule 7, `missing_evidence`: There is no test output, or the subject never got its chance.

    A subject that was cut off keeps a pass, since nothing more was needed of it.
    """
    record, missing = case.record, Category.MISSING_EVIDENCE
    if record.cut_off and not _passed_with_its_patch(case):
        return decision_from(missing, record.cut_off)
    stopped = next((fault for fault in record.faults if fault.reason == STEPS_NOT_RUN), None)
    if stopped and case.suite_passed:
        return decision_from(missing, stopped)
    if case.known_runner or not all(stream.is_only_trace() for stream in record.output):
        return None
    if record.output and (case.fault(Phase.RUN) or record.exit_code in STOPPED_BY):
        return None  # The output was kept. It is empty because the run was stopped.
    if record.unreadable:
        detail = "A file of this cell could not be read."
        return Decision(missing, "unreadable_file", detail, record.unreadable)
    if fault := case.fault(Phase.GENERATION, Phase.RUN):
        return decision_from(missing, fault)
    if record.claimed is not None:
        detail = "The original scorer gave a result, but there is no test output to support it."
        return Decision(missing, "claim_without_output", detail, record.claim_cites)
    return Decision(missing, "no_test_output", "There is no test output, and no cause on record.")


def _has_empty_patch(record: Record) -> bool:
    patch = record.known_patch
    empty = record.said_empty is not None or (patch is not None and not patch.strip())
    return empty and not record.control


def _passed_with_its_patch(case: Case) -> bool:
    refused = case.fault(Phase.SUBMISSION)
    applied = refused is None or refused.reason == MAY_NOT_HAVE_APPLIED
    return case.suite_passed and applied and not _has_empty_patch(case.record)


def _without_trailing_whitespace(patch: bytes) -> list[bytes]:
    return [line.rstrip() for line in patch.rstrip().split(b"\n")]


def _first_difference(*patches: Stream) -> tuple[Cite, ...]:
    """Cite, in each patch, the first line at which the patches differ."""
    for index, lines in enumerate(zip_longest(*(patch.lines for patch in patches))):
        if len(set(lines)) > 1:
            return tuple(patch.cite(index) for patch in patches if index < len(patch.lines))
    return tuple(cite for patch in patches for cite in patch.cite_end())
