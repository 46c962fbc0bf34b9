import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.evidence.report import Breakage, Observation, Report, Status
from auditor.evidence.text import Cite
from auditor.verdict.matching import match, near_matches
from tests.support.other_runners import read

CITE = Cite("log", 1, "")


def report(*said, runner="pytest", breakages=()):
    observations = (Observation(name, Status(word), word, CITE) for name, word in said)
    return Report(runner, tuple(observations), tuple(Breakage(scope, CITE) for scope in breakages))


def test_an_id_cut_at_a_space_takes_the_worst_status_and_is_no_conflict():
    matching = match(["t.py::a[x"], report(("t.py::a[x 1]", "FAILED"), ("t.py::a[x 2]", "PASSED")))
    assert matching.observed["t.py::a[x"].name == "t.py::a[x 1]"
    assert matching.conflicts == matching.unlisted == ()


def test_a_skip_does_not_hide_a_test_that_ran():
    said = report(("t.py::a[x 1]", "SKIPPED"), ("t.py::a[x 2]", "PASSED"))
    assert match(["t.py::a[x"], said).observed["t.py::a[x"].status == "PASSED"


@pytest.mark.parametrize(
    ("runner", "listed", "reported"),
    [
        ("pytest", "t.py::a[/r.txt]", "t.py::a[/tmp/q/r.txt]"),
        ("pytest", "t.py::a[x y]", "t.py::a[x   y]"),
        ("pytest", "t.py::a[[1]", "t.py::a[[1]-x y]"),
        ("pytest", "t.py::a[1-x]", "t.py::a[MouseButton.LEFT-x]"),
        ("unittest", "test_a (m.C)", "test_a (m.C.test_a)"),
        ("unittest", "test_a (m.C.test_a)", "test_a (m.C)"),
        ("unittest", "m.C.test_a", "test_a (m.C)"),
    ],
)
def test_lossy_names(runner, listed, reported):
    said = report((reported, "PASSED"), runner=runner)
    assert match([listed], said).observed[listed].name == reported


def test_a_full_name_is_never_shared():
    said = report(("t.py::a[/b]", "PASSED"), ("t.py::a[/x/b]", "FAILED"))
    matching = match(["t.py::a[/b]"], said)
    assert matching.observed["t.py::a[/b]"].status == "PASSED"
    assert [item.name for item in matching.unlisted] == ["t.py::a[/x/b]"]


def test_an_unknown_runner_gets_exact_names_only():
    matching = match(["a[x", "b"], report(("a[x 1]", "PASSED"), ("b", "PASSED"), runner="other"))
    assert list(matching.observed) == ["b"]


def test_debris_is_told_from_a_name_that_never_ran():
    matching = match(["[100%]", "[", "t.py::gone", "test_a (m.C)"], report(breakages=["t.py"]))
    assert matching.debris == ("[100%]", "[")
    assert list(matching.broken) == ["t.py::gone"]


def test_a_status_wins_over_a_breakage():
    matching = match(["t.py::a", "t.py::b"], report(("t.py::a", "PASSED"), breakages=[""]))
    assert (list(matching.observed), list(matching.broken)) == (["t.py::a"], ["t.py::b"])


@given(st.lists(st.sampled_from(Status), min_size=1))
def test_repeats_give_the_worst_status_in_any_order(words):
    matching = match(["a"], report(*(("a", word) for word in words)))
    worst = next(word for word in ("FAILED", "ERROR", "PASSED", "SKIPPED") if word in words)
    assert matching.observed["a"].status == worst
    pairs = [(one.status, other.status) for one, other in matching.conflicts]
    assert pairs == ([("PASSED", "FAILED")] if {"PASSED", "FAILED"} <= set(words) else [])


def test_a_near_match_is_shown_and_not_matched():
    said = report(("x ", "PASSED"), ("t.py::test_adds[1]", "PASSED"), ("u.py::other", "PASSED"))
    assert not match(["x"], said).observed
    assert near_matches("x", said) == ["x "]
    assert near_matches("t.py::test_adds", said) == ["t.py::test_adds[1]"]
    assert near_matches("nothing alike", said) == []


def test_two_runners_in_one_log_give_a_name_the_worse_status():
    go = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n"
    go += "FAIL\ttax [build failed]\n"
    tap = "TAP version 13\nnot ok 1 - TestA\nok 2 - sums\nok 3 - unlisted\n1..3\n"
    for log in (go + tap, tap + go):
        matching = match(["TestA", "sums", "tax.TestB", "", "42"], read(log))
        statuses = {name: seen.status for name, seen in matching.observed.items()}
        assert statuses == {"TestA": "FAILED", "sums": "PASSED"}
        assert (list(matching.broken), matching.debris) == (["tax.TestB"], ("",))
        assert [seen.name for seen in matching.unlisted] == ["unlisted"]


def test_near_matches_of_a_very_long_name_are_found_by_its_ends():
    name, other = (f"{'a' * 100}{middle * 500}{'z' * 100}" for middle in "mn")
    assert near_matches(name, report((other, "PASSED"), ("a" * 700, "PASSED"))) == [other]


@pytest.mark.parametrize(
    ("others", "matched"),
    [
        ([f"Test{number}" for number in range(9)], True),
        ([*(f"Test{number}" for number in range(8)), "TestA/get"], True),
        ([f"Test{number}" for number in range(8)], False),
        ([*(f"Test{number}" for number in range(8)), "TestA/get/old"], False),
    ],
)
def test_only_a_long_list_with_no_innermost_subtest_has_go_names_that_were_cut(others, matched):
    tests = ("TestA", "TestA/get", "TestA/get/old", "TestA/put/cart")
    log = "".join(f"=== RUN   {test}\n" for test in tests)
    log += "".join(f"--- PASS: {test} (0.00s)\n" for test in tests) + "PASS\nok  \tshop\t0.1s\n"
    assert ("TestA/put" in match(["TestA/put", *others], read(log)).observed) == matched


def test_a_near_match_is_found_among_many_names_that_sort_before_it():
    others = [(f"a.py::test_other{number}", "PASSED") for number in range(20)]
    said = report(*others, ("t.py::test_adds[1]", "PASSED"))
    assert near_matches("t.py::test_adds", said) == ["t.py::test_adds[1]"]


def test_a_conflict_is_kept_when_a_log_has_two_runners():
    go = "=== RUN   TestA\n--- PASS: TestA (0s)\n--- FAIL: TestA (0s)\nFAIL\nFAIL\tshop\t0.1s\n"
    (conflict,) = match([], read(go + "TAP version 13\nok 1 - sums\n1..1\n")).conflicts
    assert [seen.status for seen in conflict] == ["PASSED", "FAILED"]
