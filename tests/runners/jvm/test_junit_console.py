import pytest

from tests.support.native_runners import capture
from tests.support.other_runners import assert_gives, is_sound, read

MODES = pytest.mark.parametrize("mode", ["tree", "tree-ascii", "flat", "verbose", "verbose-ascii"])
TREE = capture("junit-console-tree-ascii")
PASSING = capture("junit-console-passing")
FAILURES = {
    "shop.OrderTest#rounds": "FAILED",
    "OrderTest > raises()": "FAILED",
    "shop.OrderTest#repeats": "FAILED",
    "OrderTest > repetition 2 of 2": "FAILED",
    "shop.OrderTest": "FAILED",
    "rounds(shop.CartTest)": "FAILED",
    "shop.DepotTest": "ERROR",
    "shop.DepotTest#counts": "broken",
}


@MODES
def test_every_mode_gives_the_same_statuses(mode):
    passes = (
        "shop.OrderTest#adds",
        "shop.OrderTest.adds()",
        "OrderTest > repetition 1 of 2",
        "OrderTest > ships [X] abroad ✘ too",
        "shop.OrderTest$WhenEmpty#adds",
        "OrderTest > WhenEmpty > adds()",
        "shop.TillTest#prints",
        "shop.TillTest",
        "adds(shop.CartTest)",
    )
    others = {"shop.OrderTest#off": "SKIPPED", "shop.OrderTest#assumes": "SKIPPED"}
    others |= {"shop.OrderTest#ghost": "missing", "ghost()": "missing"}
    expected = FAILURES | dict.fromkeys(passes, "PASSED") | others
    assert_gives(read(capture(f"junit-console-{mode}")), expected)


def test_the_summary_mode_names_only_failures():
    expected = FAILURES | {"shop.OrderTest#adds": "missing"}
    assert_gives(read(capture("junit-console-summary")), expected)


@pytest.mark.parametrize("mode", ["flat", "verbose"])
def test_a_class_of_another_package_does_not_match_where_packages_are_shown(mode):
    assert_gives(read(capture(f"junit-console-{mode}")), {"bank.OrderTest#adds": "missing"})


def test_namesakes_in_a_tree():
    log = TREE.replace("+-- TillTest", "+-- CartTest").replace("prints()", "rounds()")
    expected = {"shop.CartTest#rounds": "FAILED", "bank.CartTest#rounds": "PASSED"}
    assert_gives(read(log), expected | {"CartTest#rounds": "FAILED"})
    log = TREE.replace("+-- TillTest", "+-- DepotTest")
    assert_gives(read(log), {"shop.DepotTest#adds": "broken"})


def test_a_slow_test_has_its_time_before_its_mark():
    log = PASSING.replace("adds() ✔", "adds() 10250 ms ✔")
    assert_gives(read(log), {"shop.TillTest#adds": "PASSED"})


def test_a_failure_that_is_counted_and_not_named_is_a_contradiction():
    assert read(PASSING.replace("0 tests failed", "1 tests failed")).contradictions


def test_several_runs():
    assert_gives(read(TREE + PASSING), FAILURES | {"shop.TillTest#adds": "PASSED"})
    assert not is_sound(read(TREE.partition("Failures")[0] + TREE))


def test_junit_4_names_only_failures():
    expected = {"rounds(shop.CartTest)": "FAILED", "shop.NoisyTest#boasts": "FAILED"}
    expected |= {"adds(shop.CartTest)": "missing", "counts(shop.StockTest)": "broken"}
    assert_gives(read(capture("junit4-mixed")), expected)
    assert read(capture("junit4-passing")).totals["PASSED"] == 2


def test_junit_4_that_exits_midway_is_not_finished_by_the_next_run():
    assert not is_sound(read(capture("junit4-exit") + "\n" + capture("junit4-passing")))


def test_a_failure_with_an_ipv6_address_in_its_title_and_an_arrow_in_its_message():
    title = "[1] 2001:db8:0:0:0:0:0:1"
    report = read(
        ".\n'-- JUnit Jupiter [OK]\n  '-- CartTest [OK]\n    '-- ships(String) [OK]\n"
        f"      '-- {title} [X] differs\n"
        f"Failures (1):\n  JUnit Jupiter:CartTest:ships(String):{title}\n"
        "    MethodSource [className = 'shop.CartTest', methodName = 'ships']\n"
        "    => org.opentest4j.AssertionFailedError: differs\n   tax\n    => 3\n"
        "Test run finished after 30 ms\n[ 1 tests failed ]\n"
    )
    assert_gives(report, {f"CartTest > ships > {title}": "FAILED"})
