"""After a failed build, a program from an earlier build gives no score."""

import pytest

from auditor.evidence.record import Record
from auditor.evidence.task import Task
from auditor.evidence.text import Stream
from auditor.verdict.classify import classify
from tests.support.other_runners import judged
from tests.support.runs import outcome

NOT_COMPILED = "cart.cc:6:1: error: no type\nmake[2]: *** [CMakeFiles/adds.dir/cart.cc.o] Error 1\n"


def ctest(word="Passed"):
    failed = int(word != "Passed")
    return (
        f"Test project /shop/build\n    Start 1: adds\n1/1 Test #1: adds ...   {word}  0.01 sec\n"
        f"{100 - 100 * failed}% tests passed, {failed} tests failed out of 1\n"
    )


@pytest.mark.parametrize("word", ["Passed", "***Failed"])
def test_neither_a_pass_nor_a_failure_counts(word):
    assert judged(NOT_COMPILED + ctest(word), "adds") == "setup_error/collection_error"


@pytest.mark.parametrize(
    "build",
    [
        f"-- The CXX compiler identification is GNU 12.2.0\n{NOT_COMPILED}",
        f"[ 50%] Built target adds\n{NOT_COMPILED.replace('adds', 'tax')}",
        "make: *** [Makefile:9: manual] Error 1\n",
    ],
)
def test_a_program_that_is_known_to_be_new_counts(build):
    assert judged(build + ctest(), "adds") == "suite_pass/all_passed"


def test_the_build_may_be_a_setup_step():
    log = (
        f"+ cmake --build build\n{NOT_COMPILED}+ : '>>>>> Start Test Output'\n+ ctest\n{ctest()}"
        "+ : '>>>>> End Test Output'\n"
    )
    assert outcome(log, targets=["adds"], guards=()) == "setup_error/setup_step_failed"


def test_a_compilers_error_after_the_tests_began_does_not_make_them_stale():
    assert judged(ctest() + NOT_COMPILED, "adds") == "suite_pass/all_passed"


@pytest.mark.parametrize("targets", [("adds",), None], ids=["listed", "no lists"])
@pytest.mark.parametrize(
    ("stdout", "stderr", "reason"),
    [
        (ctest(), NOT_COMPILED, "collection_error"),
        (ctest("***Failed"), NOT_COMPILED, "collection_error"),
        (NOT_COMPILED + ctest(), "", "collection_error"),
        (ctest(), "cart.cc:6:1: warning: unused\n", "all_passed"),
        (f"[ 50%] Built target adds\n{ctest()}", NOT_COMPILED, "all_passed"),
    ],
)
def test_with_the_streams_apart_or_with_no_lists(targets, stdout, stderr, reason):
    output = (Stream.of("stdout", stdout.encode()), Stream.of("stderr", stderr.encode()))
    record = Record(output=output, every_test_is_target=True)
    assert classify(record, Task("t", targets=targets)).reason == reason


def test_a_compilers_error_that_a_test_prints_at_once_does_not_make_it_stale():
    log = ctest().replace("    Start 1", f"{NOT_COMPILED}    Start 1")
    assert judged(log, "adds") == "suite_pass/all_passed"


def test_a_build_that_stops_between_two_runs():
    first = ctest().replace("adds", "tax")
    assert judged(first + NOT_COMPILED + ctest(), "adds") == "setup_error/collection_error"
    assert judged(first + ctest() + NOT_COMPILED, "adds") == "suite_pass/all_passed"
    printed = "input.c:1:1: error: no type\n"
    assert judged(first + printed + ctest(), "adds") == "suite_pass/all_passed"
