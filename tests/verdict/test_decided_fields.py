"""The category, the list entries and the summary fields that single rules decide."""

import pytest

from auditor.evidence.record import (
    MAY_NOT_HAVE_APPLIED,
    PREDICTION,
    STEPS_NOT_RUN,
    Fault,
    Phase,
    Record,
)
from auditor.evidence.report import Cause
from auditor.evidence.task import Task
from auditor.verdict.classify import classify
from tests.support.described_reports import broke, line, report, seen, verdict
from tests.support.diffs import diff_of

TARGET, FAILED_TARGET = seen("target"), seen("target", "FAILED")
NO_CONDA = Fault(Phase.SETUP, "setup_step_failed", "", incidental=True)
LATER_STEPS = Fault(Phase.GENERATION, STEPS_NOT_RUN, "")
DOUBTFUL_PATCH = Fault(Phase.SUBMISSION, MAY_NOT_HAVE_APPLIED, "")
NO_TEST_PATCH = Fault(Phase.TESTS, "test_patch_not_applied", "")


@pytest.mark.parametrize(
    ("said", "case", "expected"),
    [
        (report(seen("target", doubt=line("?"))), {}, "ambiguous_evidence/pass_in_doubt"),
        (None, {"patch": b"fix", "said_empty": line("empty")}, "ambiguous_evidence/patch_differs"),
        (
            None,
            {"faults": (NO_CONDA,), "output": "pytest: command not found"},
            "setup_error/setup_step_failed",
        ),
        (
            report(TARGET),
            {"faults": (DOUBTFUL_PATCH, NO_TEST_PATCH)},
            "preparation_failure/test_patch_not_applied",
        ),
        (
            report(TARGET),
            {"faults": (NO_CONDA, NO_TEST_PATCH)},
            "preparation_failure/test_patch_not_applied",
        ),
        (report(TARGET), {"faults": (LATER_STEPS,)}, "missing_evidence/steps_not_run"),
        (report(FAILED_TARGET), {"faults": (LATER_STEPS,)}, "suite_failure/target_failed"),
        (
            report(TARGET, seen("a"), seen("b", "ERROR")),
            {"suite": "all"},
            "setup_error/error_in_test",
        ),
        (report(TARGET), {"targets": ["target", " "], "guards": [" "]}, "suite_pass/all_passed"),
    ],
)
def test_the_category_and_the_reason(said, case, expected):
    found = verdict(said, **case)
    assert f"{found.category}/{found.reason}" == expected


@pytest.mark.parametrize(
    ("tests", "targets_passed", "all_passed"),
    [
        ([TARGET, seen("guard")], True, True),
        ([TARGET, seen("guard"), seen("unlisted", "FAILED")], True, False),
        ([TARGET, seen("guard", "FAILED")], True, False),
        ([FAILED_TARGET, seen("guard")], False, False),
        ([TARGET, seen("guard", "ERROR")], None, None),
    ],
)
def test_only_an_adjudicated_cell_says_what_passed(tests, targets_passed, all_passed):
    found = verdict(report(*tests), guards=["guard"])
    assert (found.targets_passed, found.all_passed) == (targets_passed, all_passed)


def test_a_blank_entry_is_no_target_even_if_no_runner_reported():
    assert list(verdict(None, ["target", " "]).targets) == ["target"]


def test_statuses_with_no_log_are_marked_as_declared():
    found = classify(Record(statuses=report(TARGET)), Task("t", targets=("target",)))
    (finding,) = found.findings
    assert (finding.code, "keeps no log" in finding.detail) == ("declared_statuses", True)


@pytest.mark.parametrize(("field", "file"), [("patch", "patch.diff"), ("submitted", PREDICTION)])
def test_a_finding_about_the_patch_cites_the_file_that_holds_it(field, file):
    patch = diff_of({}, {"conftest.py": "def pytest_runtest_makereport(item, call):\n    pass\n"})
    found = verdict(report(TARGET), **{field: patch.encode()})
    assert {cite.file for finding in found.findings for cite in finding.cites} == {file}


def with_nested_session(result, guard):
    output = (
        "=== test session starts ===\n=== PASSES ===\n___ test_runs ___\n"
        "--- Captured stdout call ---\n=== test session starts ===\n"
        f"=== short test summary info ===\n{result}\n=== 1 {result[:6].lower()} in 0.01s ===\n"
        "=== short test summary info ===\nPASSED t.py::test_runs\n=== 1 passed in 0.02s ===\n"
    )
    return verdict(None, ["t.py::test_runs"], [guard], output=output)


@pytest.mark.parametrize("result", ["PASSED scratch.py::a", "FAILED scratch.py::a - assert 1 == 2"])
def test_a_guard_that_only_a_nested_session_has_is_not_missing(result):
    found = with_nested_session(result, "scratch.py::a")
    (finding,) = found.findings
    assert (found.reason, finding.code) == ("all_passed", "nested_guard")
    assert "scratch.py::a" in finding.detail
    assert found.guards == {}


def test_a_nested_session_does_not_excuse_a_method_of_a_real_test_file():
    assert with_nested_session("PASSED t.py::Cart::a", "t.py::Cart::a").reason == "guard_missing"


def test_a_bare_name_is_placed_in_a_package_that_did_not_build_before_one_that_died():
    said = report(broke("cart", Cause.DIED), broke("tax"), runner="go")
    assert verdict(said, ["TestA"]).reason == "collection_error"


REFUSED = "ERROR: Package 'shop' requires a different Python: 3.11.7 not in '>=3.13'"
INSTALL = Fault(Phase.SETUP, "setup_step_failed", "", (line(REFUSED),), "pip install -e .")


@pytest.mark.parametrize(
    ("frame", "last_guard", "reason"),
    [
        ("", "PASSED", "target_failed"),
        ("", "FAILED", "setup_step_failed"),
        ("/lib/site-packages/shop/till.py:9: KeyError", "PASSED", "setup_step_failed"),
    ],
)
def test_a_refused_install_is_excused_only_if_a_package_under_src_ran_soundly(
    frame, last_guard, reason
):
    found = verdict(
        report(FAILED_TARGET, seen("a"), seen("b", last_guard)),
        guards="ab",
        faults=(INSTALL,),
        patch=diff_of({}, {"src/shop/cart.py": "a = 1\n"}).encode(),
        output=f"rootdir: /testbed\nsrc/shop/cart.py:2: KeyError\n{frame}\n",
    )
    assert found.reason == reason


@pytest.mark.parametrize("also_changed", ["CHANGES.rst", "tests/test_till.py"])
def test_a_refused_install_is_excused_whatever_docs_or_tests_the_patch_changes(also_changed):
    install = INSTALL._replace(cites=(line(REFUSED.replace("shop", "Corner-Shop")),))
    found = verdict(
        report(FAILED_TARGET, seen("a")),
        guards="a",
        faults=(install,),
        patch=diff_of({}, {"corner_shop/cart.py": "a = 1\n", also_changed: "b\n"}).encode(),
        output="rootdir: /testbed\ncorner_shop/cart.py:2: KeyError\n",
    )
    assert found.reason == "target_failed"


def test_an_import_error_that_a_running_test_prints_is_no_failure_to_load():
    output = (
        "=== test session starts ===\nTraceback (most recent call last):\n"
        '  File "a.py", line 1\n    import absent\nImportError: absent\n'
    )
    assert verdict(None, output=output).reason == "no_summary"


def test_a_nested_session_cannot_excuse_a_guard_in_a_file_of_the_outer_run():
    output = (
        "=== test session starts ===\ncollected 1 item\n=== PASSES ===\n___ T.test_runs ___\n"
        "--- Captured stdout call ---\n=== test session starts ===\n"
        "=== short test summary info ===\nPASSED t.py::a\n=== 1 passed in 0.01s ===\n"
        "=== short test summary info ===\nPASSED t.py::T::test_runs\n=== 1 passed in 0.02s ===\n"
    )
    found = verdict(None, ["t.py::T::test_runs"], ["t.py::a"], output=output)
    assert (found.reason, found.guards) == ("guard_missing", {"t.py::a": "NOT_OBSERVED"})
