import pytest

from auditor.runners.collector import name_parts
from tests.support.native_runners import capture
from tests.support.other_runners import assert_gives, is_sound, read

REPORTERS = pytest.mark.parametrize("reporter", ["xml", "console"])
FAILURES = dict.fromkeys(
    (
        "cart",
        "cart > prices",
        "cart > rounds",
        "cart > prices > rounds",
        "cart > gives up",
        "throws > inside",
        "requires > stops",
        "checks afterwards > wrong",
        "should fail",
        "twin",
        "opens",
    ),
    "FAILED",
)


@REPORTERS
def test_each_subcase_has_its_own_status(reporter):
    passes = ["cart > sums", "cart > truncates", "cart > warns", "throws > before", "may fail"]
    never_ran = {"throws > after": "missing", "requires > never": "missing"}
    expected = FAILURES | dict.fromkeys(passes, "PASSED") | never_ran
    assert_gives(read(capture(f"doctest-{reporter}-mixed")), expected)


@pytest.mark.parametrize(
    ("name", "status"),
    [("xml-quiet", "PASSED"), ("console-durations", "PASSED"), ("console-quiet", "missing")],
)
def test_whether_passes_are_named_without_the_success_option(name, status):
    assert_gives(read(capture(f"doctest-{name}")), FAILURES | {"adds": status})


@REPORTERS
def test_names_with_markup(reporter):
    names = ["basket > get<int> & more", "basket/when full/get<int> & more", "adds"]
    assert_gives(read(capture(f"doctest-{reporter}-good")), dict.fromkeys(names, "PASSED"))


@REPORTERS
def test_what_tests_print_changes_nothing(reporter):
    expected = {"prints": "PASSED", "boasts": "FAILED"}
    assert_gives(read(capture(f"doctest-{reporter}-noisy")), expected)


@pytest.mark.parametrize("name", ["xml-crash", "console-crash", "xml-exit"])
def test_a_crash_or_an_exit_voids_the_run(name):
    assert not is_sound(read(capture(f"doctest-{name}")))


def test_a_failure_between_two_subcases_leaves_both_in_doubt():
    head, case, tail = capture("doctest-xml-mixed").partition('name="checks afterwards"')
    tail = tail.replace('success="false"', 'success="true"', 1)
    tail = tail.replace('success="true"', 'success="false"', 1)
    expected = {"checks afterwards": "FAILED", "later": "SKIPPED"}
    expected |= {"checks afterwards > right": "missing", "checks afterwards > wrong": "missing"}
    assert_gives(read(head + case + tail), expected)


@REPORTERS
def test_under_ctest(reporter):
    lines = "".join(f"1: {line}\n" for line in capture(f"doctest-{reporter}-good").splitlines())
    log = (
        f"Test project /shop\n    Start 1: shop\n{lines}1/1 Test #1: shop ...   Passed    0.1 sec\n"
        "100% tests passed, 0 tests failed out of 1\n"
    )
    assert_gives(read(log), {"shop": "PASSED", "basket > when empty": "PASSED"})


def test_a_case_or_a_subcase_with_an_empty_name_has_no_such_attribute():
    report = read(
        '<doctest binary="cart">\n<TestCase filename="cart.cc" line="5">\n'
        '<SubCase filename="cart.cc" line="6">\n</SubCase>\n</TestCase>\n'
        '<OverallResultsTestCases successes="1" failures="0"/>\n'
    )
    assert is_sound(report)
    assert [name_parts(seen) for seen in report.observations] == [[""], ["", ""]]
