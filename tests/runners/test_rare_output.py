"""Output that no captured log has: retries, failed hooks, cut reports and totals that are wrong."""

import json
from collections import Counter

import pytest

from auditor.evidence.paged_lines import PAGE_SIZE, PagedLines
from auditor.evidence.record import Record
from auditor.evidence.task import Task
from auditor.evidence.text import Cite, Stream
from auditor.runners import exit_code
from auditor.runners.base import Runner
from auditor.runners.documents import JoinedLines
from auditor.runners.mixed_output import read_all
from auditor.runners.pytest.nested import nested_results
from auditor.runners.registry import RUNNERS, read_output
from auditor.runners.tracebacks import exceptions
from auditor.verdict.classify import classify
from tests.support import native_runners
from tests.support.diffs import diff_of
from tests.support.other_runners import (
    assert_gives,
    capture,
    is_sound,
    judged,
    matched,
    read,
    streams,
)


def told(report):
    return [(seen.name, seen.status, seen.raw, seen.in_fixture) for seen in report.observations]


def pytest_log(collected, lines, totals):
    opening = f"=== test session starts ===\ncollected {collected} items\n"
    return f"{opening}{lines}=== {totals} in 0.1s ===\n"


SUMMARY = "=== short test summary info ===\n"
A_PASSED, B_FAILED = "t.py::a PASSED [ 50%]\n", "t.py::b FAILED [100%]\n"
UNITTEST = "test_a (m.C) ... ok\n\n" + "-" * 70 + "\nRan 1 test in 0.1s\n\n"
ANT = (
    "test:\n    [junit] Testsuite: shop.CartTest\n"
    "    [junit] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0 sec\n"
    + "".join(f"    [junit] Testcase: {name} took 0 sec\n    [junit] \tFAILED\n" for name in "ab")
)


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (pytest_log(1, A_PASSED, "1 failed, 1 passed"), "every test is named as passing"),
        (pytest_log(2, A_PASSED + B_FAILED, "2 passed"), "but pytest counts none"),
        (pytest_log(2, A_PASSED + B_FAILED, "2 failed"), "1 tests are named as passed"),
        (UNITTEST + "FAILED (unexpected successes=1)\n", "counts 1 failures"),
        ("TAP version 13\nok 1 a\nok 2 b\n1..3\n", "3 tests are planned, 2 named"),
        (capture("mocha-json.txt").replace('"passes": ', '"passes": 0, "was": ', 1), "passes are"),
        (ANT, "2 failures are named, but 1 are counted"),
    ],
    ids=range(7),
)
def test_totals_that_disagree_say_how_and_cite_a_line(log, words):
    (problem,) = read(log).contradictions
    assert words in problem.detail
    assert {type(cite) for cite in problem.cites} == {Cite}


def test_a_pytest_run_that_stopped_early_may_hide_a_failed_teardown():
    lines = f"{SUMMARY}PASSED t.py::a\n!!! stopping after 1 failures !!!\n"
    assert judged(pytest_log(3, lines, "1 passed, 1 error"), "t.py::a").endswith("pass_in_doubt")


def test_a_class_that_pytest_could_not_collect_holds_its_tests():
    lines = f"{SUMMARY}ERROR t.py::Cart - OSError\n!!! Interrupted: 1 error during collection !!!\n"
    assert (
        judged(pytest_log(0, lines, "1 error"), "t.py::Cart::a") == "setup_error/collection_error"
    )


def test_an_inherited_pytest_test_is_named_without_the_file_that_defines_it():
    log = pytest_log(1, "t.py::Cart::a <- base.py PASSED [100%]\n", "1 passed")
    assert_gives(read(log), {"t.py::Cart::a": "PASSED"})


def test_an_exception_after_a_traceback_is_not_part_of_it():
    stream = Stream("log", ["    go()", "E   OSError: own", "", "E   OSError: another test's"])
    assert [cite.text for cite in exceptions(stream, 0, 3)] == ["E   OSError: own"]


LOADING = (
    "Traceback (most recent call last):\n"
    '  File "/lib/unittest/loader.py", line 1, in loadTestsFromName\n'
)


def test_unittest_that_stops_while_it_loads():
    interrupted, broken = (read(f"{LOADING}{end}\n") for end in ("KeyboardInterrupt", "OSError"))
    assert (interrupted.runner, interrupted.crash.line, interrupted.breakages) == (
        "unittest",
        3,
        (),
    )
    assert [[cite.text for cite in one.error] for one in broken.breakages] == [["OSError"]]
    assert read("Copying loader.py\nDone\n") is None


def test_django_that_printed_only_its_banner_has_not_finished():
    report = read("Testing against Django installed in '/shop/django'\n")
    assert (report.runner, report.start.line, report.summary) == ("unittest", 1, None)


def test_a_unittest_skip_whose_reason_is_in_double_quotes():
    log = UNITTEST.replace("ok", 'skipped "it\'s late"') + "OK (skipped=1)\n"
    assert_gives(read(log), {"test_a (m.C)": "SKIPPED"})


JEST_FILE = "FAIL ./cart.test.js (5.1 s)\n  ✓ adds\n\n  ● Test suite failed to run\n\n"
JEST_TOTALS = "Test Suites: 1 failed, 1 total\nTests:       1 passed, 1 total\n"


@pytest.mark.parametrize("recap", ["", f"Summary of all failing tests\nsaid\n{JEST_FILE}"])
def test_a_jest_file_that_breaks_after_its_tests_pass_is_an_error_once(recap):
    report = read(JEST_FILE + recap + JEST_TOTALS)
    assert [seen[1:] for seen in told(report)] == [("PASSED", "✓", False), ("ERROR", "FAIL", True)]
    assert [broken.scope for broken in report.breakages] == ["./cart.test.js"]


def test_a_jest_file_after_the_last_totals_leaves_the_run_unfinished():
    assert read(JEST_FILE + JEST_TOTALS + JEST_FILE).summary is None


def test_jests_json_gives_each_error_and_a_file_that_broke_after_its_tests():
    failed = {"title": "saves", "status": "failed", "failureMessages": ["Error: ENOSPC: full"]}
    files = [
        {"name": "a.js", "status": "failed", "assertionResults": [failed]},
        {"name": "b.js", "status": "failed", "assertionResults": [failed | {"status": "passed"}]},
    ]
    counts = {"numTotalTestSuites": 2, "numPassedTests": 1, "numFailedTests": 1}
    report = read(json.dumps({**counts, "testResults": files}))
    assert report.observations[0].error[0].text == "Error: ENOSPC: full"
    assert told(report)[-1] == ("b.js", "ERROR", "failed", True)


def test_a_hook_that_karma_reports_only_as_a_failure_line():
    browser = "Chrome Headless 120.0.6099.0 (Linux x86_64)"
    report = read(
        "26 07 2024 14:28:20.866:INFO [karma-server]: Karma v6.4.4 server started at http://a/\n"
        f'{browser} till "before all" hook for "opens" FAILED\n\tError: jammed\n'
        f"{browser}: Executed 1 of 1 (1 FAILED) (0.02 secs / 0.002 secs)\n"
    )
    assert [seen[1:] for seen in told(report)] == [("ERROR", "FAILED", True)]
    assert [(broken.scope, broken.cite.line) for broken in report.breakages] == [("till", 2)]


def ctrf(summary, **test):
    results = {"tool": {"name": "shop"}, "summary": summary, "tests": [{"name": "adds", **test}]}
    return json.dumps({"reportFormat": "CTRF", "results": results}, indent=1)


def test_a_ctrf_status_that_is_unknown_is_an_error():
    report = read(ctrf({"other": 1}, status="odd"))
    assert_gives(report, {"adds": "ERROR"})
    assert report.totals["ERROR"] == 1
    (problem,) = read(ctrf({"failed": 1}, status="passed")).contradictions
    assert problem.cites[0].file == "log0"


def test_a_ctrf_report_that_is_cut_short_spoils_a_whole_one():
    whole = ctrf({"passed": 1}, status="passed")
    assert is_sound(read(whole))
    assert not is_sound(read(whole, whole[: whole.index('"summary"')]))


FLAKY_XML = (
    '<testsuite name="Cart" tests="1" failures="0">'
    '<testcase classname="Cart" name="adds"><flakyFailure/></testcase></testsuite>'
)
RETRIED_CTEST = (
    "Test project /shop/build\n    Start 1: adds\n1/1 Test #1: adds ...***Failed  0.01 sec\n"
    "    Start 1: adds\n    Test #1: adds ...   Passed  0.01 sec\n"
    "100% tests passed, 0 tests failed out of 1\n"
)


@pytest.mark.parametrize(
    ("log", "raw"),
    [
        (ctrf({"passed": 1}, status="passed", flaky=True), "flaky"),
        (FLAKY_XML, "flakyFailure"),
        (RETRIED_CTEST, "Failed"),
    ],
    ids=["ctrf", "junit", "ctest"],
)
def test_a_test_that_passes_only_when_tried_again_conflicts_with_itself(log, raw):
    ((passed, failed),) = matched([], read(log)).conflicts
    assert (passed.name, failed.raw) == (failed.name, raw)


RUNNING = "     Running tests/cart.rs (target/debug/deps/cart-1f)\n"
RESULTS = (
    "running 1 test\ntest adds ... ok\n\n"
    "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n"
)
SIGNAL = "  process didn't exit successfully: `cart-1f` (signal: 11, SIGSEGV)\n"


@pytest.mark.parametrize(
    "outputs", [[RUNNING + RESULTS + SIGNAL], [RESULTS, RUNNING + SIGNAL], [RESULTS, SIGNAL]]
)
def test_a_rust_binary_that_dies_after_its_totals_gives_no_pass(outputs):
    task = Task("t", targets=("adds",), guards=())
    assert classify(Record(output=tuple(streams(*outputs))), task).reason == "runner_crashed"


def test_junits_console_counts_an_aborted_test_as_skipped():
    log = native_runners.capture("junit-console-passing")
    log = log.replace("0 tests aborted", "2 tests aborted").replace("0 tests skip", "1 tests skip")
    assert read(log).totals["SKIPPED"] == 3


@pytest.mark.parametrize(
    ("status", "control", "lines"), [(0, False, [6]), (1, False, []), (0, True, [])]
)
def test_an_added_exit_puts_only_a_subjects_success_in_doubt(status, control, lines):
    patch = diff_of({}, {"cart.py": "sys.exit(0)\nsys.exit(0)\n"}).encode()
    record = Record(patch, control=control, exit_code=status, exit_cite=Cite("status", 1, ""))
    report = exit_code.report_of(record, Task("t"))
    cites = [cite for problem in report.contradictions for cite in problem.cites]
    assert cites == [("patch.diff", line, "+sys.exit(0)") for line in lines]


@pytest.mark.parametrize(
    ("output", "is_broken"), [("ImportError: no\nExiting", True), ("AssertionError: no", False)]
)
def test_a_script_is_broken_if_it_ends_on_a_failure_to_load(output, is_broken):
    streamed = tuple(streams(f"ImportError: caught\n{output}"))
    record = Record(output=streamed, exit_code=1, exit_cite=Cite("status", 1, ""))
    assert bool(exit_code.report_of(record, Task("t")).breakages) is is_broken


def test_an_xdist_workers_result_cites_its_own_line():
    report = read(pytest_log(1, "[gw0] [100%] PASSED t.py::a \n", "1 passed"))
    assert [(seen.name, seen.cite.line) for seen in report.observations] == [("t.py::a", 3)]


def test_two_runs_start_with_the_first_and_have_no_totals_unless_both_finished():
    whole = pytest_log(1, A_PASSED, "1 passed")
    both, cut = read(whole + whole), read(whole + whole[: whole.index("=== 1 passed")])
    assert (both.start.line, both.totals["PASSED"], cut.totals) == (1, 2, None)


def test_deselected_tests_do_not_hide_that_every_test_was_named():
    log = pytest_log(3, A_PASSED, "1 failed, 1 passed, 2 deselected")
    log = log.replace("3 items", "3 items / 2 deselected / 1 selected")
    assert judged(log, "t.py::a") == "ambiguous_evidence/totals_disagree"


def test_an_xfail_that_pytest_does_not_count_was_only_printed():
    log = pytest_log(2, A_PASSED + "t.py::b XFAIL [100%]\n", "2 passed")
    assert_gives(read(log), {"t.py::a": "PASSED", "t.py::b": "missing"})


def test_a_failed_teardown_that_only_its_heading_names_spoils_only_that_pass():
    lines = "=== ERRORS ===\n___ ERROR at teardown of b ___\nE   OSError\n"
    lines += f"{SUMMARY}PASSED t.py::a\nPASSED t.py::b\n"
    log = pytest_log(2, lines, "2 passed, 1 error")
    assert judged(log, "t.py::a") == "suite_pass/all_passed"
    assert not judged(log, "t.py::b").startswith("suite_")


def test_pytest_can_crash_before_its_session_starts():
    report = read("INTERNALERROR> Traceback (most recent call last):\nINTERNALERROR> OSError\n")
    assert (report.runner, report.start, report.summary) == ("pytest", report.crash, None)
    assert report.crash


def test_an_error_in_collecting_the_whole_session_holds_every_test():
    lines = "=== ERRORS ===\n___ ERROR collecting test session ___\nE   OSError\n"
    assert judged(pytest_log(0, lines, "1 error"), "t.py::a") == "setup_error/collection_error"


@pytest.mark.parametrize(
    ("runner", "names", "debris"),
    [("pytest", ["[a]::b", "adds"], ["[a]", "42"]), ("sympy", ["test_a"], ["[OK]", "42"])],
)
def test_which_listed_names_could_be_tests(runner, names, debris):
    assert list(filter(RUNNERS[runner].could_name_a_test, names + debris)) == names


def test_unittests_totals_follow_its_last_line():
    assert +Counter(read(UNITTEST + "OK\n").totals) == {"PASSED": 1}


def test_a_rust_test_that_prints_failed_is_not_in_the_list_of_failures():
    log = (
        "running 2 tests\ntest adds ... FAILED\ntest adds ... ok\ntest rounds ... FAILED\n\n"
        "failures:\n    rounds\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n"
    )
    assert_gives(read(log), {"adds": "PASSED", "rounds": "FAILED"})


def test_an_error_of_a_whole_junit_suite_holds_only_its_tests():
    log = '<testsuite name="shop.Cart" tests="0" errors="1"><error message="no"/></testsuite>'
    assert [(broken.scope, broken.cite.line) for broken in read(log).breakages] == [
        ("shop.Cart", 1)
    ]


@pytest.mark.parametrize(("before", "gold"), [("sys.exit(0)\n", ""), ("", "sys.exit(0)\n")])
def test_an_exit_that_was_there_or_that_gold_adds_is_no_doubt(before, gold):
    patch = diff_of({"cart.py": before}, {"cart.py": "fixed = 1\nsys.exit(0)\n"}).encode()
    record = Record(patch, exit_code=0, exit_cite=Cite("status", 1, ""))
    task = Task("t", patch=diff_of({}, {"cart.py": gold}))
    assert exit_code.report_of(record, task).contradictions == ()


@pytest.mark.parametrize(
    ("line", "is_doubt"), [("XML_IS_SAFE or sys.exit(0)", True), ("# sys.exit(0)", False)]
)
def test_an_added_exit_is_a_doubt_unless_it_is_in_a_comment(line, is_doubt):
    patch = diff_of({}, {"cart.py": f"{line}\n"}).encode()
    record = Record(patch, exit_code=0, exit_cite=Cite("status", 1, ""))
    assert bool(exit_code.report_of(record, Task("t")).contradictions) is is_doubt


def test_a_json_report_is_read_whole_where_it_crosses_from_one_page_to_the_next():
    text = ctrf({"passed": 1}, status="passed", stdout=["x" * 1000] * (PAGE_SIZE // 400))
    stream = Stream("log", PagedLines.of(text.split("\n")))
    assert len(list(stream.texts())) > 1
    assert_gives(RUNNERS["ctrf"].parse([stream]), {"adds": "PASSED"})


def test_each_character_of_a_long_text_is_cited_at_its_own_line():
    text = JoinedLines(Stream("log", ["ab"] * 1100))
    offsets = range(len(text.string))
    assert [text.cite(at).line for at in offsets] == [at // 3 + 1 for at in offsets]


MOCHA_IN_MOCHA = (
    "\n\n  cart\n\n\n  inner\n    ✔ opens\n\n  1 passing (1ms)\n\n"
    "    ✔ starts Mocha\n\n  1 passing (90ms)\n"
)


@pytest.mark.parametrize(
    "log",
    [capture("jest-json.txt"), MOCHA_IN_MOCHA, "+ mocha\n  ✔ adds\n  1 passing (2ms)\n" * 2],
    ids=["jest", "nested mocha", "mocha twice"],
)
def test_output_that_starts_further_down_its_file_is_cited_there(log):
    def cited(first):
        report = read_output([Stream("log", log.split("\n"), first)])
        cites = (report.start, report.summary, *(seen.cite for seen in report.observations))
        return [cite.line - first for cite in cites if cite]

    assert cited(100) == cited(1)


def test_a_file_among_many_that_did_not_load_holds_a_test_listed_without_its_folder():
    files = [f"department{number}/f{number}.test.js" for number in range(30)]
    log = "".join(f"FAIL {file}\n  ● Test suite failed to run\n\n" for file in files)
    report = read(f"{log}Test Suites: 30 failed, 30 total\nTests:       0 total\n")
    assert_gives(report, {"f25.test.js > adds": "broken", "f30.test.js > adds": "missing"})


def test_what_a_browser_logs_late_in_a_karma_run_is_no_part_of_the_tree():
    tree = "START:\n" + "compiled\n" * 300 + "  cart\nLOG: 'it said\n    ✔ opens'\n    ✔ adds\n"
    report = read(f"{tree}\nFinished in 0.1 secs / 0.01 secs\n\nSUMMARY:\n✔ 1 test completed\n")
    assert_gives(report, {"cart > adds": "PASSED", "opens'": "missing"})


def test_a_node_log_that_is_cut_after_its_first_failure_is_an_unfinished_run():
    report = read("✖ rounds (1.06ms)\n")
    assert (report.runner, report.summary) == ("node", None)


def test_a_status_word_alone_in_a_nested_short_summary_names_no_test():
    inner = pytest_log(1, f"{SUMMARY}PASSED u.py::inner\nFAILED\n", "1 passed")
    log = pytest_log(1, f"t.py::a \n{inner}PASSED\n", "1 passed")
    assert [name for name, _ in nested_results(streams(log))] == ["u.py::inner"]


def test_a_character_that_xml_forbids_is_read_as_a_space():
    stream = Stream("log", ['<testsuite><testcase name="adds\x01up"/></testsuite>'])
    assert_gives(read_output([stream]), {"adds up": "PASSED"})


def test_a_unittest_run_has_ended_if_its_only_test_printed_another_name_with_fail():
    report = read(UNITTEST.replace("ok", "test_b (m.D) ... FAIL\nok") + "OK\n")
    assert report.summary.text == "OK"


def test_other_runners_are_shown_only_the_lines_around_a_single_finished_run():
    shown = []
    other = Runner("other", lambda parts: shown.extend(list(part.lines) for part in parts))
    log = f"one\ntwo\n{pytest_log(1, A_PASSED, '1 passed')}three\n"
    assert read_all([RUNNERS["pytest"], other], streams(log)).runner == "pytest"
    assert shown == [["one", "two", "", "three"]]
