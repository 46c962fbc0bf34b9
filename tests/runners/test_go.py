import pytest

from tests.support.diffs import diff_of
from tests.support.other_runners import assert_gives, capture, is_sound, matched, read
from tests.support.runs import finding_codes, script_output, verdict_of

PASSING = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n"
FAILING = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n"


@pytest.mark.parametrize("name", ["go-mixed.txt", "go-mixed-json.txt"])
def test_packages_merge_and_only_started_tests_count(name):
    assert_gives(
        read(capture(name)),
        {
            "example.com/shop/cart.TestTotal": "PASSED",
            "example.com/shop/tax.TestTotal": "FAILED",
            "TestTotal": "FAILED",
            "TestNoisy": "PASSED",
            "TestTable/one_item": "PASSED",
            "TestTable/two_(2)_items": "FAILED",
            "TestTable/later": "SKIPPED",
            "Example": "PASSED",
            "TestGhost": "broken",
            "TestRefund": "broken",
            "example.com/shop/tax.TestGone": "missing",
        },
    )


def test_without_v_only_failures_are_named():
    assert_gives(read(capture("go-quiet.txt")), {"TestTable": "FAILED", "TestGhost": "missing"})


@pytest.mark.parametrize("form", ["", "-json"])
@pytest.mark.parametrize("death", ["boom", "slow", "quit"])
def test_a_panic_a_timeout_or_an_exit_is_a_crash(death, form):
    assert read(capture(f"go-{death}{form}.txt")).crash


def test_a_panic_before_any_test_is_a_breakage():
    assert_gives(read("panic: no config\nFAIL\tshop\t0.1s\nFAIL\n"), {"TestA": "broken"})


def test_a_test_that_prints_its_own_pass_and_then_fails_is_a_conflict():
    report = read(FAILING.replace("--- FAIL", "--- PASS: TestA (0.00s)\n--- FAIL"))
    assert matched([], report).conflicts


def test_a_test_that_prints_the_end_of_its_package_does_not_end_it():
    report = read(FAILING.replace("--- FAIL", "PASS\nok  \tshop\t0.1s\n--- FAIL"))
    assert_gives(report, {"TestA": "FAILED"})


def test_a_second_run_cannot_undo_a_failure():
    assert matched([], read(FAILING + PASSING)).conflicts


def test_a_finished_package_does_not_finish_the_next():
    assert read(PASSING + "=== RUN   TestB\n").summary is None


@pytest.mark.parametrize(
    "log", [PASSING.replace("ok  ", "FAIL"), FAILING.replace("FAIL\t", "ok  \t")]
)
def test_a_package_line_that_disagrees_with_its_tests_is_a_contradiction(log):
    assert read(log).contradictions


def test_a_test_binary_run_by_itself_ends_with_its_last_word():
    assert_gives(read(PASSING.partition("ok  ")[0]), {"TestA": "PASSED"})
    assert not is_sound(read(PASSING.partition("PASS\n")[0]))


@pytest.mark.parametrize(
    ("unbuilt", "defined_in", "category"),
    [
        ("shop/tax", "tax/a_test.go", "setup_error"),
        ("shop", "a_test.go", "setup_error"),
        ("shop/tax", "cart/a_test.go", "suite_pass"),
        ("shop/old/cart", "cart/a_test.go", "suite_pass"),
        ("shop/tax", "README.md", "suite_pass"),
    ],
)
def test_a_namesake_does_not_pass_for_a_test_that_was_not_built(unbuilt, defined_in, category):
    log = PASSING.replace("shop", "shop/cart") + f"FAIL\t{unbuilt} [build failed]\n"
    test_patch = diff_of({}, {defined_in: "func TestA(t *testing.T) {}\n"})
    verdict = verdict_of(script_output(log), targets=["TestA"], guards=(), test_patch=test_patch)
    assert verdict.category == category
    assert ("package_not_built" in finding_codes(verdict)) == (category == "suite_pass")
