import pytest

from auditor.verdict.matching import match
from tests.support.python_runners import captured, credits, read, statuses

BAD = {"test_boasts": "FAILED", "test_raises": "ERROR"}


def bare(report):
    return {name.rpartition(":")[2]: status for name, status in statuses(report).items()}


def test_every_outcome():
    report = read(captured("sympy-verbose"))
    passed = ["test_adds", "test_chatters", "test_xfail", "test_xpass", "test_last"]
    skipped = dict.fromkeys(["test_skipped", "test_slow"], "SKIPPED")
    assert bare(report) == BAD | skipped | dict.fromkeys(passed, "PASSED")
    assert report.totals == {"PASSED": 5, "FAILED": 1, "ERROR": 1, "SKIPPED": 2}
    assert not report.breakages


def test_dots_name_only_failures():
    assert bare(read(captured("sympy-dots"))) == BAD


@pytest.mark.parametrize("log", ["sympy-unimportable", "sympy-unloadable"])
def test_a_module_that_cannot_load_is_broken(log):
    report = read(captured(log))
    assert statuses(report) == {}
    assert list(match(["test_a"], report).broken) == ["test_a"]


def test_one_function_name_in_two_files_takes_the_worse_status():
    log = captured("sympy-verbose")
    other = log.replace(b"test_shop", b"test_till").replace(b"test_adds", b"test_swap")
    other = other.replace(b"test_boasts", b"test_adds")
    matching = match(["test_adds"], read(log + other))
    assert (matching.observed["test_adds"].status, matching.conflicts) == ("FAILED", ())


@pytest.mark.parametrize("name", ["test_never", "test_boasts"])
@pytest.mark.parametrize("after", [b"test_adds ", b"test_boasts ", b"test_adds ok", b"COMMIT!"])
def test_printing_ok_earns_nothing(name, after):
    log = captured("sympy-verbose").replace(after, after + f"\n{name} ok\n".encode())
    assert not credits(read(log), name)


def test_an_interruption_is_a_crash():
    log = captured("sympy-verbose").replace(b"test_last ok", b"test_last  interrupted by user\n")
    assert "interrupted" in read(log).crash.text


def test_a_skip_whose_reason_wraps():
    log = captured("sympy-verbose").replace(b"not ok s", b"not ok \ns")
    assert bare(read(log))["test_skipped"] == "SKIPPED"
