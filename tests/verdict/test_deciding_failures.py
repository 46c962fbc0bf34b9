"""Which failure decides a cell, when a process died or the machine failed some of its tests."""

import pytest

from auditor.evidence.record import MAY_NOT_HAVE_APPLIED, Fault, Phase, Record
from auditor.evidence.report import Cause
from auditor.evidence.task import Task
from auditor.verdict.classify import classify
from tests.support.described_reports import broke, cited, line, report, seen, verdict

FULL, DIED, REAL = "OSError: [Errno 28]", "worker 'gw0' crashed", "AssertionError: wrong total"
DEAD, STOPPED = broke("tax", Cause.DIED), broke("tax", Cause.CUT_SHORT)


@pytest.mark.parametrize(
    ("items", "guards", "reason"),
    [
        ([seen("cart|a"), DEAD], [], "all_passed"),
        ([seen("cart|a"), DEAD], None, "runner_crashed"),
        ([seen("cart|a"), DEAD], ["tax|b"], "runner_crashed"),
        ([seen("cart|a"), seen("tax|b"), DEAD], ["tax|b"], "runner_crashed"),
        ([seen("cart|a"), seen("tax|b"), STOPPED], ["tax|b"], "runner_crashed"),
        ([seen("cart|a"), seen("tax|b", "FAILED"), DEAD], ["tax|b"], "runner_crashed"),
        ([seen("cart|a"), seen("tax|b", "FAILED"), STOPPED], ["tax|b"], "targets_passed"),
        ([seen("cart|a"), seen("cart|b", "FAILED"), DEAD], ["cart|b", "tax|b"], "targets_passed"),
        ([seen("cart|a", "FAILED"), DEAD], ["tax|b"], "target_failed"),
        ([seen("cart|a", "FAILED"), broke("cart", Cause.DIED)], [], "runner_crashed"),
        ([seen("cart|b", "FAILED"), DEAD], ["cart|b", "tax|b"], "runner_crashed"),
        ([broke("cart"), DEAD], ["tax|b"], "collection_error"),
    ],
)
def test_a_crash_decides_only_if_the_verdict_depends_on_its_tests(items, guards, reason):
    assert verdict(report(*items), ["cart|a"], guards).reason == reason


def failed(name, error, **fields):
    return seen(name, "FAILED", error, **fields)


def errored(name, error):
    return seen(name, "ERROR", error)


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ([failed("target", FULL), errored("guard", REAL)], "disk_full"),
        ([failed("target", FULL), failed("guard", REAL)], "target_failed"),
        ([failed("target", FULL), failed("unlisted", REAL)], "disk_full"),
        ([errored("target", FULL), errored("guard", REAL)], "disk_full"),
        ([errored("target", REAL), failed("guard", FULL)], "error_in_test"),
        ([broke("tar", error=FULL), errored("guard", REAL)], "disk_full"),
        ([broke("tar", error=REAL), failed("guard", FULL)], "collection_error"),
        ([broke("elsewhere", error=FULL)], "disk_full"),
        ([seen("guard"), failed("unlisted", DIED)], "worker_died"),
        ([seen("guard"), failed("unlisted", FULL)], "target_missing"),
        ([seen("target"), failed("unlisted", DIED)], "worker_died"),
        ([seen("target"), seen("guard"), failed("unlisted", DIED)], "all_passed"),
        ([seen("target"), errored("guard", FULL)], "disk_full"),
        ([seen("target"), seen("guard"), broke("elsewhere", error=FULL)], "all_passed"),
    ],
)
def test_the_machine_is_blamed_only_for_the_failure_that_would_decide(items, reason):
    assert verdict(report(*items), guards=["guard"]).reason == reason


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ([failed("t", None), failed("t/a", FULL)], "disk_full"),
        ([failed("t", None), failed("t|a", None), failed("t|a/b", FULL)], "disk_full"),
        ([failed("t", None), failed("t", FULL, raw="SUBFAILED")], "disk_full"),
        ([failed("t", REAL), failed("t/a", FULL)], "target_failed"),
        ([failed("t", None), failed("t/a", FULL), failed("t/b", REAL)], "target_failed"),
        ([failed("t", None), failed("t/a", REAL), failed("t/b", FULL)], "target_failed"),
        ([failed("t", None), failed("to", FULL)], "target_failed"),
        ([failed("t", FULL), failed("t/a", None), failed("t/a/b", FULL)], "disk_full"),
        ([failed("t", None), failed("t/a", None), failed("t/a/b", FULL)], "disk_full"),
        ([failed("t", None), failed("t|a", None), failed("t|a|b", FULL)], "disk_full"),
    ],
)
def test_a_parent_fails_for_the_machine_only_if_all_its_failed_subtests_do(items, reason):
    assert verdict(report(*items), ["t"]).reason == reason


def test_the_machines_failure_names_its_tests_and_cites_the_sign_first():
    found = verdict(report(failed("a", FULL), failed("b", DIED)), "ab")
    assert found.detail.startswith("A full disk or a quota failed a and 1 more. No other")
    assert (found.category, cited(found)) == ("aborted_runner", [FULL, "a", DIED, "b"])
    assert "failed the suite." in verdict(report(broke("", error=FULL))).detail


@pytest.mark.parametrize("order", [1, -1])
def test_with_no_lists_every_test_that_ran_is_a_target_at_its_worst_in_any_runner(order):
    tap = "TAP version 13\nnot ok 1 - adds\nok 2 - later # SKIP\n1..2\n"
    ctest = (
        "Test project /shop\n    Start 1: adds\n1/1 Test #1: adds ...   Passed  0.01 sec\n"
        "100% tests passed, 0 tests failed out of 1\n"
    )
    output = "".join([tap, ctest][::order])
    found = verdict(None, None, None, output=output, every_test_is_target=True)
    assert (found.runner.count("+"), found.targets, found.others) == (1, {"adds": "FAILED"}, {})


def test_a_run_that_timed_out_and_kept_no_output_is_missing_evidence_with_its_cause():
    found = classify(Record(faults=(Fault(Phase.RUN, "timeout", ""),)), Task("t"))
    assert (found.category, found.reason) == ("missing_evidence", "timeout")


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ([seen("target"), seen("unlisted", doubt=line("?"))], "all_passed"),
        ([failed("target", REAL), seen("guard", doubt=line("?"))], "target_failed"),
    ],
)
def test_a_doubt_matters_only_for_a_pass_that_depends_on_it(items, reason):
    guards = [item.name for item in items if item.name == "guard"]
    assert verdict(report(*items), guards=guards).reason == reason


@pytest.mark.parametrize("code", [5, 6])
def test_pytests_exit_for_no_tests_or_for_warnings_contradicts_nothing(code):
    said = report(seen("t.py::a"), runner="pytest")
    assert verdict(said, ["t.py::a"], exit_code=code).reason == "all_passed"


@pytest.mark.parametrize(
    ("statuses", "reason"),
    [
        ("FAILED", "setup_step_failed"),
        ("FAILED PASSED", "target_failed"),
        ("FAILED PASSED FAILED", "target_failed"),
        ("FAILED PASSED FAILED ERROR", "setup_step_failed"),
        ("PASSED FAILED", "targets_passed"),
        ("SKIPPED FAILED", "setup_step_failed"),
        ("ERROR", "error_in_test"),
    ],
)
def test_an_incidental_step_explains_a_failure_until_tests_show_a_sound_setup(statuses, reason):
    tests = [seen(str(number), status) for number, status in enumerate(statuses.split())]
    target, *guards = (test.name for test in tests)
    conda = Fault(Phase.SETUP, "setup_step_failed", "", incidental=True)
    assert verdict(report(*tests), [target], guards, faults=(conda,)).reason == reason


def test_under_the_whole_suite_an_unlisted_test_can_be_the_machines_failure():
    said = report(seen("target"), failed("unlisted", FULL))
    assert verdict(said, suite="all").reason == "disk_full"


@pytest.mark.parametrize("phase", [Phase.IMAGE, Phase.WORKSPACE])
def test_an_empty_patch_is_no_submission_only_if_the_subject_had_its_container(phase):
    case = {"patch": b"", "faults": (Fault(phase, "container_failed", ""),)}
    assert verdict(None, **case).category == "preparation_failure"
    assert verdict(None, **case, said_empty=line("empty")).category == "no_submission"


OUTAGE = Fault(Phase.GENERATION, "generation_failed", "")


@pytest.mark.parametrize(
    ("status", "patch", "refusal", "category"),
    [
        ("PASSED", b"fix", None, "suite_pass"),
        ("PASSED", b"fix", MAY_NOT_HAVE_APPLIED, "suite_pass"),
        ("PASSED", b"fix", "patch_not_applied", "missing_evidence"),
        ("PASSED", b"", None, "missing_evidence"),
        ("FAILED", b"fix", None, "missing_evidence"),
    ],
)
def test_a_subject_that_was_cut_off_keeps_only_its_patchs_pass(status, patch, refusal, category):
    faults = (OUTAGE, Fault(Phase.SUBMISSION, refusal, "")) if refusal else (OUTAGE,)
    assert verdict(report(seen("target", status)), patch=patch, faults=faults).category == category


def test_a_real_error_in_one_target_does_not_hide_that_the_machine_failed_another():
    assert verdict(report(failed("a", FULL), errored("b", REAL)), "ab").reason == "disk_full"


def test_a_fault_after_an_unfinished_patch_is_still_a_failure_to_prepare():
    refused = Fault(Phase.SUBMISSION, "patch_not_applied", "")
    faults = (OUTAGE, refused, Fault(Phase.TESTS, "test_patch_not_applied", ""))
    found = verdict(report(seen("target")), patch=b"fix", faults=faults)
    assert found.reason == "test_patch_not_applied"
