"""How the two diffs say who expected a test to fail."""

import pytest

from tests.support.described_reports import cited, line, report, seen, verdict
from tests.support.diffs import diff_of

FILE = "tests/test_cart.py"
PLAIN, XFAIL = seen(f"{FILE}::test_adds"), seen(f"{FILE}::TestCart::test_rounds[tax]", raw="XFAIL")
MARK, TEST = "@pytest.mark.xfail\n", "def test_rounds():\n    pass\n"
FIX = diff_of({}, {"cart.py": "total = 1\n"})
PASS, UNEXPLAINED = "all_passed", "target_xfailed"


def judged(tests, test_patch="", patch=FIX, gold="", **case):
    task = {"test_patch": test_patch, "patch": gold}
    case = {"targets": [test.name for test in tests], "patch": patch and patch.encode(), **case}
    return verdict(report(*tests, runner="pytest"), task=task, **case)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (MARK + TEST, PASS),
        (MARK + "@slow\n" + TEST, PASS),
        (MARK + "class TestCart:\n    pass\n", PASS),
        ("class Base:\n    @pytest.mark.xfail\n    def test_rounds(self):\n", PASS),
        ("pytestmark = pytest.mark.xfail\n", PASS),
        ("pytestmark = [\n    pytest.mark.xfail,\n]\n", PASS),
        ("known = pytest.mark.xfail\n@known\n" + TEST, PASS),
        ("@parametrize(\n    xfail,\n)\n" + TEST, PASS),
        ("CASES = [param(1, marks=xfail)]\n" + TEST, PASS),
        ("def test_rounds():\n    pytest.xfail()\n", PASS),
        ("def test_rounds():\n\tpytest.xfail()\n", PASS),
        (TEST, UNEXPLAINED),
        (MARK + "def test_sums():\n    pass\n" + TEST, UNEXPLAINED),
        (MARK + "def tax():\n    pass\n", UNEXPLAINED),
        ("known = pytest.mark.xfail\n" + TEST, UNEXPLAINED),
        ("known = pytest.mark.xfail\n@slow\n" + TEST + "    known\n", UNEXPLAINED),
        ("@slow\nlimit = 1\nknown = pytest.mark.xfail\n" + TEST, UNEXPLAINED),
        ("def test_rounds(xfail):\n    pass\n", UNEXPLAINED),
        ("def test_rounds():\n    # xfail\n    pass  # xfail  # later\n", UNEXPLAINED),
        ("# pytest.mark.xfail\n" + "def test_rounds():\n\t# xfail\n\tpass\n", UNEXPLAINED),
        (TEST + "import xfail\n", UNEXPLAINED),
    ],
)
def test_the_marks_that_a_test_patch_can_show(source, reason):
    assert judged([XFAIL], diff_of({}, {FILE: source})).reason == reason


def edit(before, after):
    return diff_of({FILE: before}, {FILE: after})


IMPORTS = edit("import old\n", "import new\n")


@pytest.mark.parametrize(
    ("tests", "case", "reason"),
    [
        ([PLAIN, XFAIL], {}, PASS),
        ([PLAIN, XFAIL], {"test_patch": edit("class TestCart:\n", "class TestCart(A):\n")}, PASS),
        ([PLAIN, XFAIL], {"patch": None, "submitted": FIX.encode()}, PASS),
        ([XFAIL], {}, UNEXPLAINED),
        ([PLAIN, XFAIL], {"patch": None}, UNEXPLAINED),
        ([PLAIN, XFAIL], {"patch": diff_of({}, {"tests/marks.py": "mark.xfail\n"})}, UNEXPLAINED),
        ([PLAIN, XFAIL._replace(cite=line("XFAIL a - reason: b"))], {}, UNEXPLAINED),
        ([PLAIN, XFAIL], {"test_patch": diff_of({}, {FILE: "import new\n"})}, UNEXPLAINED),
        ([PLAIN, XFAIL], {"test_patch": edit("import old\n", TEST)}, UNEXPLAINED),
        ([PLAIN, XFAIL], {"test_patch": edit(MARK, "import new\n")}, UNEXPLAINED),
    ],
)
def test_an_old_mark_is_believed_only_if_nothing_else_explains_the_xfail(tests, case, reason):
    assert judged(tests, **{"test_patch": IMPORTS, **case}).reason == reason


@pytest.mark.parametrize(("tests", "reason"), [([PLAIN, XFAIL], PASS), ([XFAIL], UNEXPLAINED)])
def test_with_no_lists_an_xfail_is_the_suites_choice_if_a_test_passed(tests, reason):
    assert judged(tests, targets=None, every_test_is_target=True).reason == reason


CALL = "pytest.xfail()\n"


@pytest.mark.parametrize(
    ("added", "case", "reason"),
    [
        ({"cart.py": CALL}, {}, "xfail_from_patch"),
        ({"cart.py": CALL}, {"gold": CALL}, PASS),
        ({"cart.py": CALL}, {"guards": []}, PASS),
        ({"cart.py": CALL}, {"guards": [XFAIL.name, f"{FILE}::gone"]}, "guard_missing"),
        ({"cart.py": f"# {CALL}"}, {}, PASS),
        ({"notes.md": CALL}, {}, PASS),
        ({"tests/test_new.py": CALL}, {}, PASS),
    ],
)
def test_a_call_of_xfail_counts_only_in_the_code_under_test(added, case, reason):
    case = {"targets": [PLAIN.name], "guards": [XFAIL.name], **case}
    assert judged([PLAIN, XFAIL], patch=diff_of({}, added), **case).reason == reason


def test_an_xfail_is_named_and_cited_with_the_line_that_caused_it():
    patch = diff_of({}, {"cart.py": CALL})
    for case, file in (({}, "patch.diff"), ({"patch": None}, "prediction.diff")):
        found = judged([XFAIL], **{"patch": patch, "submitted": patch.encode(), **case})
        assert found.cites == ((file, 6, "+pytest.xfail()"), XFAIL.cite)
        assert XFAIL.name in found.detail
    unexplained = judged([XFAIL])
    assert cited(unexplained) == [XFAIL.name]
    assert XFAIL.name in unexplained.detail
