"""A setup step's error counts when it is stored in another file than the runner's output."""

import pytest

from auditor.evidence.record import Record
from auditor.evidence.task import Task
from auditor.harnesses.untraced_output import faults_before_tests, streams
from auditor.verdict.classify import classify
from tests.support.runs import GUARD, TARGET, pytest_output

GREEN, RED = (pytest_output({GUARD: "PASSED", TARGET: word}) for word in ("PASSED", "FAILED"))
NO_PACKAGE = "ERROR: No matching distribution found for till\n"
REFUSED = "error: tests/test_cart.py: patch does not apply\n"
REJECTED = "Rejected hunk #1.\nApplied patch tests/test_tax.py cleanly.\n"
PATCHED = "patching file tests/test_cart.py\n"


def category(stdout, stderr=""):
    files = {"stdout": stdout.encode(), "stderr": stderr.encode()}
    output = streams(files, *files)
    record = Record(output=output, faults=tuple(faults_before_tests(output)))
    return classify(record, Task("shop", targets=(TARGET,), guards=(GUARD,))).category


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (NO_PACKAGE, "setup_error"),
        (REFUSED, "preparation_failure"),
        (REJECTED, "preparation_failure"),
        ("WARNING: Running pip as root\n", "suite_failure"),
        ("sh: 1: till: not found\n", "suite_failure"),
    ],
)
def test_a_failure_is_read_as_if_the_error_came_first(error, expected):
    assert category(error + RED) == category(RED, error) == category(error, RED) == expected


@pytest.mark.parametrize(
    ("error", "expected"),
    [(NO_PACKAGE, "suite_pass"), (REFUSED, "suite_pass"), (REJECTED, "preparation_failure")],
)
def test_a_pass_is_read_as_if_the_error_came_first(error, expected):
    assert category(error + GREEN) == category(GREEN, error) == category(error, GREEN) == expected


@pytest.mark.parametrize("error", [NO_PACKAGE, REFUSED, REJECTED])
def test_an_error_below_the_runners_first_line_is_a_tests_own(error):
    assert category(RED.replace("collected", f"{error}collected"), "noise\n") == "suite_failure"


def test_a_patch_that_git_refused_may_be_applied_by_another_program():
    assert category(PATCHED + RED, "noise\n" * 3 + REFUSED) == "suite_failure"
    assert category(REFUSED + PATCHED + RED) == "suite_failure"
    assert category(PATCHED + REFUSED + RED) == "preparation_failure"


def test_another_files_patch_does_not_make_up_for_a_refusal():
    other = "patching file vendor/tax.c\n"
    assert category(other, REFUSED + RED) == category(other + RED, REFUSED) == "preparation_failure"
