"""A test of the same name never stands in for one that did not build, load or run."""

import pytest

from tests.support.diffs import diff_of
from tests.support.other_runners import judged
from tests.support.runs import finding_codes, script_output, verdict_of

PASS, NOT_BUILT = "suite_pass/all_passed", "setup_error/collection_error"
DOUBTED, DIED = "targets_not_observed/possible_namesake", "aborted_runner/runner_crashed"


def go_package(path, *tests):
    results = "".join(f"=== RUN   {test}\n--- PASS: {test} (0.00s)\n" for test in tests)
    return f"{results}PASS\nok  \t{path}\t0.1s\n"


def cargo_binary(name, test, word):
    passed = int(word == "ok")
    failures = "" if passed else f"failures:\n    {test}\n\n"
    return (
        f"     Running tests/{name}.rs (target/debug/deps/{name}-1f)\n\nrunning 1 test\n"
        f"test {test} ... {word}\n\n{failures}"
        f"test result: {word}. {passed} passed; {1 - passed} failed; 0 ignored; 0 measured\n\n"
    )


@pytest.mark.parametrize(
    ("unbuilt", "defined_in", "expected"),
    [
        ("shop/tax", "tax/a_test.go", NOT_BUILT),
        ("shop", "a_test.go", NOT_BUILT),
        ("shop/tax", "cart/a_test.go", PASS),
        ("shop/old/cart", "cart/a_test.go", PASS),
        ("shop/tax", "README.md", DOUBTED),
    ],
)
def test_the_test_patch_says_which_go_package_is_meant(unbuilt, defined_in, expected):
    log = go_package("shop/cart", "TestA") + f"FAIL\t{unbuilt} [build failed]\n"
    test_patch = diff_of({}, {defined_in: "func TestA(t *testing.T) {}\n"})
    verdict = verdict_of(script_output(log), targets=["TestA"], guards=(), test_patch=test_patch)
    assert f"{verdict.category}/{verdict.reason}" == expected
    assert ("package_not_built" in finding_codes(verdict)) == (expected == PASS)


def test_a_qualified_name_or_a_whole_runs_lists_leave_no_doubt():
    tests = [f"Test{number}" for number in range(10)]
    log = go_package("shop/cart", *tests) + "FAIL\tshop/tax [build failed]\n"
    assert judged(log, "Test0") == DOUBTED
    assert judged(log, "shop/cart.Test0") == judged(log, *tests) == PASS


def test_a_go_test_that_was_running_when_its_package_died():
    log = go_package("shop/cart", "TestA") + "=== RUN   TestA\nFAIL\tshop/tax\t0.1s\n"
    assert judged(log, "TestA") == DIED


def test_a_go_package_that_was_killed_before_it_named_a_test():
    log = go_package("shop/cart", "TestA") + "signal: killed\nFAIL\tshop/tax\t0.1s\n"
    assert judged(log, "TestA") == DOUBTED


def test_a_go_test_that_its_own_package_did_not_run():
    log = go_package("shop/cart", "TestA") + go_package("shop/tax", "TestB")
    test_patch = diff_of({}, {"tax/a_test.go": "func TestA(t *testing.T) {}\n"})
    assert judged(log, "TestA", test_patch=test_patch) == DOUBTED


@pytest.mark.parametrize(("defined_in", "expected"), [("cart", PASS), ("tax", DIED)])
def test_cargo_stops_before_the_binary_that_defines_the_test(defined_in, expected):
    log = cargo_binary("cart", "adds", "ok") + cargo_binary("coupon", "expires", "FAILED")
    log += "error: test failed, to rerun pass `--test coupon`\n"
    test_patch = diff_of({}, {f"tests/{defined_in}.rs": "#[test]\nfn adds() {}\n"})
    assert judged(log, "adds", test_patch=test_patch) == expected


@pytest.mark.parametrize(
    ("defined_in", "expected"),
    [("cart.test.js", PASS), ("tax.test.js", NOT_BUILT), ("README.md", DOUBTED)],
)
def test_a_jest_file_that_did_not_load(defined_in, expected):
    log = (
        "PASS ./cart.test.js\n  ✓ adds\n\nFAIL ./tax.test.js\n  ● Test suite failed to run\n\n"
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 passed, 1 total\n"
    )
    test_patch = diff_of({}, {defined_in: "it('adds', () => {});\n"})
    assert judged(log, "adds", test_patch=test_patch) == expected


def test_a_jest_name_with_its_file_is_not_doubted_for_a_namesake_in_the_test_patch():
    log = (
        "PASS cart.test.js\n  ✓ adds\n\nPASS tax.test.js\n  ✓ rounds\n\n"
        "Test Suites: 2 passed, 2 total\nTests:       2 passed, 2 total\n"
    )
    test_patch = diff_of({}, {"tax.test.js": "it('adds', () => {});\n"})
    assert judged(log, "adds", test_patch=test_patch) == DOUBTED
    assert judged(log, "cart.test.js > adds", test_patch=test_patch) == PASS


def test_a_skipped_test_earlier_in_the_lists_does_not_end_the_search_for_namesakes():
    log = "=== RUN   TestS\n--- SKIP: TestS (0.00s)\n" + go_package("shop/cart", "TestA", "TestB")
    log += "FAIL\tshop/tax [build failed]\n"
    test_patch = diff_of({}, {"tax/a_test.go": "func TestB(t *testing.T) {}\n"})
    assert judged(log, "shop/cart.TestA", "TestS", "TestB", test_patch=test_patch) == NOT_BUILT


@pytest.mark.parametrize(("title", "expected"), [("adds", PASS), ("rounds", DOUBTED)])
def test_a_test_in_a_suite_must_pass_in_the_file_that_defines_it(title, expected):
    log = (
        f"PASS cart.test.js\n  cart\n    ✓ adds\n\nPASS tax.test.js\n  tax\n    ✓ {title}\n\n"
        "Test Suites: 2 passed, 2 total\nTests:       2 passed, 2 total\n"
    )
    test_patch = diff_of({}, {"tax.test.js": "it('adds', () => {});\n"})
    verdict = verdict_of(script_output(log), targets=["adds"], guards=(), test_patch=test_patch)
    assert f"{verdict.category}/{verdict.reason}" == expected
    assert all(verdict.cites)


@pytest.mark.parametrize("first", ["TestS", "TestA"], ids=["skipped", "a namesake too"])
def test_every_listed_test_is_searched_for_whatever_came_of_the_one_before(first):
    log = "=== RUN   TestS\n--- SKIP: TestS (0.00s)\n" + go_package("shop/cart", "TestA", "TestB")
    log += "FAIL\tshop/tax [build failed]\n"
    defined = "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}\n"
    case = {"targets": [first], "guards": ["TestB"]}
    verdict = verdict_of(
        script_output(log), **case, test_patch=diff_of({}, {"tax/a_test.go": defined})
    )
    assert verdict.guards == {"TestB": "NOT_OBSERVED"}


def test_a_runner_with_whole_names_does_not_end_the_search_in_the_next():
    log = "Test project /shop\n    Start 1: adds\n1/1 Test #1: adds ...   Passed  0.01 sec\n"
    log += "100% tests passed, 0 tests failed out of 1\n"
    log += go_package("shop/cart", "TestA") + "FAIL\tshop/tax [build failed]\n"
    assert judged(log, "TestA") == DOUBTED


def test_a_skipped_namesake_does_not_excuse_a_guard_whose_package_was_not_built():
    log = "=== RUN   TestS\n--- SKIP: TestS (0.00s)\n" + go_package("shop/cart", "TestA")
    assert judged(log, "shop/cart.TestA", "TestS") == PASS
    log += "FAIL\tshop/tax [build failed]\n"
    assert judged(log, "shop/cart.TestA", "TestS") == DOUBTED
    assert judged(log, "shop/cart.TestA", "shop/cart.TestS") == PASS
