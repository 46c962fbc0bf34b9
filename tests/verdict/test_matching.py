import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.evidence.report import Breakage, Observation, Report, Status
from auditor.evidence.text import Cite
from auditor.verdict.matching import match, near_matches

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
