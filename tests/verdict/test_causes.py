"""A verdict about broken tests cites the exception or compiler error, and never another test's."""

import pytest

from auditor.evidence.record import Record
from auditor.evidence.task import Task
from auditor.evidence.text import Stream
from auditor.verdict.causes import with_causes
from auditor.verdict.classify import classify
from tests.support.python_runners import run

MISSING = "ModuleNotFoundError: No module named 'absent'"
FIXTURES = """
    import pytest

    @pytest.fixture
    def till():
        raise OSError("not this one")

    @pytest.fixture
    def cart():
        print("E   Printed: nor this one")
        try:
            {}["key"]
        except KeyError:
            import absent

    def test_pay(till): pass

    class TestCart:
        def test_add(self, cart): pass
"""
IN_THE_BODY = """
    import unittest

    class Cart(unittest.TestCase):
        def test_add(self):
            import absent

        def test_pay(self):
            raise OSError("not this one")
"""
PYTEST_NAME, UNITTEST_NAME = "test_shop.py::TestCart::test_add", "test_add (test_shop.Cart)"


@pytest.mark.parametrize(
    ("source", "command", "target", "reason"),
    [
        ("import absent", "pytest -rA", PYTEST_NAME, "collection_error"),
        (FIXTURES, "pytest -rA", PYTEST_NAME, "error_in_setup"),
        (FIXTURES, "pytest -v --tb=native", PYTEST_NAME, "error_in_setup"),
        ("import absent", "unittest discover -v", UNITTEST_NAME, "collection_error"),
        (IN_THE_BODY, "unittest -v", UNITTEST_NAME, "error_in_test"),
        ("import absent", "test_shop", UNITTEST_NAME, "collection_error"),
    ],
    ids=range(6),
)
def test_a_missing_module_is_cited(tmp_path, source, command, target, reason):
    (output,) = run(tmp_path, source, command)
    record = Record(output=(Stream.of("log", output),))
    verdict = classify(record, Task("shop", targets=(target,), guards=()))

    assert verdict.reason == reason
    assert MISSING in [cite.text.removeprefix("E").strip() for cite in verdict.cites[:2]]
    assert not any("this one" in cite.text for cite in verdict.cites)


def cause(log):
    """The cause that is found for the line which `log` marks with `>>`."""
    index = next(n for n, line in enumerate(log.split("\n")) if line.startswith(">>"))
    stream = Stream("log", log.replace(">>", "").split("\n"), first=40)
    return [cite.text.strip() for cite in with_causes([stream.cite(index)], [stream])[1:]]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            "# x/ab\nab.go:1:1: no\n# x/a [x/a.test]\na.go:3:1: yes\n>>FAIL\tx/a [build failed]",
            ["a.go:3:1: yes"],
        ),
        ("panic: nil map\n\ngoroutine 7:\n>>FAIL\tx/a\t0.1s", ["panic: nil map"]),
        ("panic: of another package\nFAIL\tx/b\t0.1s\n>>FAIL\tx/a\t0.1s", []),
        (">>  ● Test suite failed to run\n\n    Cannot find 'x'", ["Cannot find 'x'"]),
        ("error[E0425]: no `x`\n>>error: could not compile `shop`", ["error[E0425]: no `x`"]),
        (
            '>>test_add E\n___ a/a.py:test_add ___\n  File "a.py", line 1\n    x\nNameError: x',
            ["NameError: x"],
        ),
        (">>  ● Test suite failed to run\n", []),
        ("panic: nil map\n>>FAIL\tx/a\t0.1s", ["panic: nil map"]),
        ("fatal error: deadlock\n>>FAIL\tx/a\t0.1s", ["fatal error: deadlock"]),
        ("panic: another's\nok  \tx/b\t0.1s\n>>FAIL\tx/a\t0.1s", []),
        ("panic: another's\n?   \tx/b\t[no test files]\n>>FAIL\tx/a\t0.1s", []),
        (">>ERROR b.py::test_a[x]\n ERROR at setup of test_a[x] \nE   OSError", ["E   OSError"]),
        (
            ">>b.py::test_a ERROR [ 50%]\n___ ERROR at setup of test_a ___\nE   OSError",
            ["E   OSError"],
        ),
        (">>FAIL\tx/a [build failed]\n# x/a\na.go:3:1: yes", ["a.go:3:1: yes"]),
        (
            '>>a/a.py[?]   Failed to import\n___ a/a.py ___\n  File "a.py", line 1\nNameError: x',
            ["NameError: x"],
        ),
        (
            '>>INTERNALERROR> Traceback (most recent call last):\nINTERNALERROR>   File "a.py"\n'
            "INTERNALERROR>     go()\nINTERNALERROR> KeyError: 1",
            ["INTERNALERROR> KeyError: 1"],
        ),
        (
            "ok, ERROR at setup of test_a\n___ ERROR at setup of test_a ___\nE   OSError\n"
            ">>ERROR b.py::test_a",
            ["E   OSError"],
        ),
        ("___ ERROR at setup of test_a ___\nE   OSError\n" * 2 + ">>ERROR b.py::test_a", []),
        (">>___ ERROR collecting a.py ___\n___ ERROR collecting b.py ___\nE   OSError", []),
    ],
)
def test_only_the_cause_that_belongs_to_the_line_is_cited(log, expected):
    assert cause(log) == expected


def test_only_the_first_five_lines_get_a_cause_and_none_is_lost():
    stream = Stream("log", ["  ● Test suite failed to run", "cause"] * 7)
    cites = with_causes(map(stream.cite, range(0, 14, 2)), [stream])
    assert [cite.line for cite in cites] == [*range(1, 11), 11, 13]


def test_a_failed_build_with_no_compilers_error_has_no_cause():
    assert cause(">>error: could not compile `shop`") == []


def test_a_test_whose_setup_and_teardown_both_broke_gets_the_first_cause():
    log = "".join(
        f"___ ERROR at {at} of test_a ___\nE   {at}: no\n" for at in ("setup", "teardown")
    )
    assert cause(log + ">>ERROR b.py::test_a") == ["E   setup: no"]
