"""The whole report that a plain script's exit status gives."""

import pytest

from auditor.evidence.record import PREDICTION, Record
from auditor.evidence.report import Breakage, Observation, Report
from auditor.evidence.task import Task
from auditor.evidence.text import Cite
from auditor.runners.exit_code import WHOLE_SCRIPT, report_of
from tests.support.diffs import diff_of
from tests.support.other_runners import streams

STATUS = Cite("status", 1, "")
LISTED = Task("t", targets=("doubles",), guards=("keeps zero",))


def report(status, task=LISTED, output="", **fields):
    record = Record(output=tuple(streams(output)), exit_code=status, exit_cite=STATUS, **fields)
    return report_of(record, task)


@pytest.mark.parametrize(
    ("status", "task", "result", "names"),
    [
        (0, LISTED, "PASSED", ["doubles", "keeps zero"]),
        (3, LISTED, "FAILED", ["doubles"]),
        (0, Task("t"), "PASSED", [WHOLE_SCRIPT]),
    ],
)
def test_a_pass_covers_every_listed_test_and_a_failure_only_targets(status, task, result, names):
    tests = tuple(Observation(name, result, f"exit {status}", STATUS) for name in names)
    assert report(status, task) == Report("exit-code", tests, summary=STATUS)


@pytest.mark.parametrize(
    ("status", "output", "cite"),
    [(127, "", STATUS), (1, "ImportError: no", Cite("log0", 1, "ImportError: no"))],
)
def test_a_script_that_did_not_start_breaks_every_test(status, output, cite):
    expected = Report("exit-code", breakages=(Breakage("", cite),), summary=STATUS)
    assert report(status, output=output) == expected


def test_a_script_that_succeeds_may_have_printed_an_import_error():
    assert report(0, output="ImportError: caught") == report(0)


@pytest.mark.parametrize("record", [Record(exit_code=0), Record(exit_cite=STATUS)])
def test_a_status_needs_a_line_to_cite(record):
    assert report_of(record, LISTED) is None


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ("", "one = 1\n\nexit()\n", 8),
        ("", "def main():\n run()\n exit()\nexit(0)\n", 9),
        ("", "def main():\n\n    exit()\n", None),
        ("", "class Shop:\n    def main():\n        exit()\n    exit(0)\n", 9),
        ("def main():\n", "def add():\n    exit()\n", 7),
        ("exit()\n", "exit()\none = 1\n", None),
        ("", "# exit()\n// exit()\n", None),
    ],
)
def test_only_an_exit_that_the_patch_adds_outside_an_entry_point_is_doubted(before, after, line):
    patch = diff_of({"cart.py": before} if before else {}, {"cart.py": after}).encode()
    cited = [cite.line for doubt in report(0, patch=patch).contradictions for cite in doubt.cites]
    assert cited == ([line] if line else [])


def test_an_exit_is_cited_in_the_prediction_if_no_patch_was_kept():
    submitted = diff_of({}, {"cart.py": "exit()\n"}).encode()
    (doubt,) = report(0, submitted=submitted).contradictions
    assert doubt.reason == "script_may_have_stopped"
    assert "cart.py" in doubt.detail
    assert doubt.cites == (Cite(PREDICTION, 6, "+exit()"),)


def test_an_import_error_long_before_the_end_did_not_stop_the_script():
    assert report(1, output="ImportError: caught\n" + "working\n" * 40) == report(1)


def test_an_entry_point_that_the_patch_removes_excuses_no_exit():
    before, after = "def add():\n  def main():\n", "def add():\n    exit()\n"
    patch = diff_of({"cart.py": before}, {"cart.py": after}).encode()
    assert [doubt.reason for doubt in report(0, patch=patch).contradictions] == [
        "script_may_have_stopped"
    ]
