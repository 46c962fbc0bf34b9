import pytest

from auditor.evidence.report import Status
from auditor.runners.php.testdox import as_in_colour
from tests.support.other_runners import assert_gives, is_sound, read
from tests.support.scripting_runners import captured, every, report


@every("phpunit*-cart", "phpunit*-colour")
def test_every_status_under_the_names_that_lists_use(log):
    expected = {
        "Cart > Adds": "PASSED",
        "Cart > Totals with data set #0": "PASSED",
        'Cart > Totals with data set "two (2) items"': "PASSED",
        'Cart > Totals with data set "dear"': "FAILED",
        "Cart > Rounds": "FAILED",
        "Cart > Raises": "ERROR",
        "Cart > Later": "SKIPPED",
        "Cart > Unfinished": "SKIPPED",
        "Cart > Asserts nothing": "PASSED",
        "Cart > Twin": "FAILED",
        "Cart > Ghost": "missing",
        "Till > Adds": "missing",
    }
    assert_gives(read(log), expected)


@every("phpunit*-noisy")
def test_output_with_no_newline_and_a_deprecation_hide_no_pass(log):
    passes = (f"Noisy > {title}" for title in ("Talks", "Mumbles", "Leaks", "Deprecated"))
    assert_gives(read(log), dict.fromkeys(passes, "PASSED") | {"Noisy > Rounds": "FAILED"})


def test_a_printed_pass_is_ignored_after_version_9_and_contradicts_the_totals_before():
    expected = {"Boasting > Boasts": "FAILED", "Boasting > Ghost": "missing"}
    assert_gives(report("phpunit11-boasting"), expected)
    assert report("phpunit9-boasting").contradictions


def test_a_printed_failure_is_not_charged_to_a_test_that_passed():
    forged = captured("phpunit9-failing").replace(" ✔ Adds\n", " ✔ Adds\n ✘ Adds\n")
    assert read(forged).contradictions


@pytest.mark.parametrize(
    "noise", ["\nDeprecated: old in /shop/Cart.php on line 3\n", "all ✔ well\n", "sum (total)\n"]
)
def test_output_between_streamed_results_is_neither_a_class_nor_a_test(noise):
    found = read(captured("phpunit9-passing").replace(" ✔ Rounds", noise + " ✔ Rounds"))
    assert_gives(found, {"Passing > Rounds": "PASSED"})
    assert len(found.observations) == 2


@every("phpunit*-before", "phpunit9-before-class")
def test_a_set_up_that_raises_is_an_error(log):
    assert_gives(read(log), {"Hooks > Adds": "ERROR"})


@every("phpunit1*-before-class")
def test_a_class_that_cannot_be_set_up_is_broken(log):
    expected = {"Hooks > Adds": "broken", "Shop\\HooksTest::testAdds": "broken"}
    assert_gives(read(log), expected | {"Cart > Adds": "missing"})


@every("phpunit*-after-class")
def test_a_class_that_cannot_be_torn_down_keeps_its_passes(log):
    assert_gives(read(log), {"Hooks > Adds": "PASSED"})
    assert read(log).went_wrong


@every("phpunit*-provider")
def test_a_data_provider_that_raises_breaks_its_tests(log):
    assert_gives(read(log), {"Hooks > Adds": "PASSED", "Hooks > Totals with data set #0": "broken"})


@every("phpunit*-load")
def test_a_file_that_does_not_load_breaks_every_test(log):
    assert_gives(read(log), {"Cart > Adds": "broken"})


@every("phpunit*-exit")
def test_a_test_that_exits_leaves_no_summary(log):
    assert read(log).summary is None


@every("phpunit*-dots", "phpunit9-debug")
def test_failures_are_named_by_method_and_no_pass_is_guessed(log):
    expected = {
        'Shop\\CartTest::testTotals with data set "dear"': "FAILED",
        "Shop\\CartTest::testTotals": "FAILED",
        "Shop\\CartTest::testRaises": "ERROR",
        "Shop\\CartTest::testLater": "missing",
        "Shop\\CartTest::testAdds": "missing",
    }
    assert_gives(read(log), expected)


def test_version_9_debug_names_the_passes_when_no_skip_is_unnamed():
    skips = ("testLater", "testUnfinished", "testNeedsRounding")
    lines = captured("phpunit9-debug").splitlines(keepends=True)
    log = "".join(line for line in lines if not any(skip in line for skip in skips))
    log = log.replace("Tests: 12", "Tests: 9").replace(" Skipped: 2, Incomplete: 1,", "")
    expected = {
        "Shop\\CartTest::testAdds": "PASSED",
        'Shop\\CartTest::testTotals with data set "two (2) items"': "PASSED",
        "Shop\\CartTest::testRounds": "FAILED",
    }
    assert_gives(read(log), expected)


@every("phpunit1*-debug")
def test_debug_events_name_every_test(log):
    expected = {
        "Shop\\CartTest::testTotals with data set #0": "PASSED",
        'Shop\\CartTest::testTotals with data set "dear"': "FAILED",
        "Shop\\CartTest::testRaises": "ERROR",
        "Shop\\CartTest::testLater": "SKIPPED",
    }
    assert_gives(read(log), expected)


def test_a_warning_mark_is_no_pass_where_it_may_hide_a_skip():
    log = captured("phpunit11-noisy").replace("Deprecations: 1", "Deprecations: 1, Skipped: 1")
    assert_gives(read(log), {"Noisy > Deprecated": "missing", "Noisy > Talks": "PASSED"})


@pytest.mark.parametrize(
    ("warning", "status"), [("assertRegExp() is deprecated", "PASSED"), ("No such mock", "SKIPPED")]
)
def test_in_version_9_only_a_deprecation_warning_lets_the_test_finish(warning, status):
    log = captured("phpunit9-passing").replace(" ✔ Rounds", f" ⚠ Rounds\n   │\n   │ {warning}")
    log = log.replace("OK (2 tests, 2 assertions)", "Tests: 2, Assertions: 2, Warnings: 1.")
    assert_gives(read(log), {"Passing > Rounds": status})


def test_other_banners_and_verbose_timings():
    log = captured("phpunit9-passing").replace("Adds", "Adds [0.52 ms]")
    log = log.replace("by Sebastian Bergmann and contributors.", "#StandWithUkraine")
    assert_gives(read(log), {"Passing > Adds": "PASSED", "Passing > Adds [7.10 ms]": "PASSED"})


def test_a_filter_that_selects_nothing_is_a_finished_run_of_no_tests():
    found = read("PHPUnit 10.5.3 by Sebastian Bergmann and contributors.\n\nNo tests executed!\n")
    assert is_sound(found)
    assert found.totals[Status.PASSED] == 0


def test_a_title_or_a_label_may_have_the_words_that_introduce_a_data_set():
    assert (
        as_in_colour("Works with data set with data set #0")
        == "Works with data set with data set 0"
    )
    assert as_in_colour('Works with data set "a with data set b"') == "Works with a·with·data·set·b"
