"""Which lines of a log are a failed test's own error."""

import json

import pytest

from auditor.evidence.text import Stream
from auditor.verdict.own_errors import own_errors
from tests.support.described_reports import report, seen


def errors(log, *names, runner="other"):
    """The error of each test. A test's status is on the first line that has its title."""
    stream = Stream.of("log", log.encode())
    tests = []
    for name in names:
        title = name.rpartition("|")[2]
        taken = {test.cite.line - 1 for test in tests}
        index = next(n for n, text in enumerate(stream.lines) if title in text and n not in taken)
        tests.append(seen(name, "FAILED", cite=stream.cite(index)))
    found = own_errors(report(*tests, runner=runner), [stream])
    return [[cite.text.strip() for cite in found[test]] for test in tests]


@pytest.mark.parametrize(
    "failure",
    [
        "  ● cart > adds\n\n    own\n\n      at cart.js:1\nlater",
        "✖ adds (1.5ms)\n  own\n  at cart.js:1",
        "not ok 1 - adds\n  own\n  ...\nlater",
        "  1) cart\n       adds:\n     own\n  at cart.js:1",
        "  1) cart adds:\n     own\n  at cart.js:1\nlater:",
        "  1) Failure:\nCart#adds:\nown",
        "  1) Error:\nCart#adds:\nown",
        "  1) cart adds\n     Failure/Error: go\n     own\n  # ./cart.rb:1",
        "  1) cart adds\n\n     own\n  at cart.js:1\nlater:",
        "thread 'adds' panicked at src/lib.rs:1:1:\nown\nnote: run with",
        "[ERROR] adds(shop.Cart)  Time elapsed: 0 s  <<< FAILURE!\nown\n\tat shop.Cart",
        "Cart > adds FAILED\n    own\n        at shop.Cart",
        " FAIL  a.js > adds\n FAIL  a.js > sums\nown\n ❯ a.js:1",  # noqa: RUF001
    ],
)
def test_an_error_runs_from_its_heading_to_its_stack(failure):
    assert errors(f"x adds\n{failure}\n", "cart|adds") == [["own"]]


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ("thread 'adds' panicked at 'own', a.rs:1", ["thread 'adds' panicked at 'own', a.rs:1"]),
        ("---- adds stdout ----\nError: said\nError: own\nfailures:\nError: later", ["Error: own"]),
        ("---- adds stdout ----\nError: own\nfailures:", ["Error: own"]),
        ("---- adds stdout ----\nsaid\nfailures:", []),
        ("Error: another's\n---- adds stdout ----\nsaid\nfailures:", []),
        ("1) cart adds\n  Message:\n    own", ["Message:", "own"]),
        ("● adds\n● sums\nanother's", []),
        ("● adds\n\n● adds\nown", ["own"]),
        ("● cart adds\nown\n● till adds\nanother's", ["own"]),
        ("● adds\n" + "own\n" * 30, ["own"] * 12),
    ],
)
def test_what_is_left_out_of_an_error(failure, expected):
    assert errors(f"x adds\n{failure}\n", "cart|adds") == [expected]


def test_namesakes_take_their_errors_in_order_or_not_at_all():
    statuses, names = "x adds\nx adds\n", ("a|adds", "b|adds")
    assert errors(statuses + "● adds\none\n● adds\ntwo\n", *names) == [["one"], ["two"]]
    assert errors(statuses + "● adds\none\n", *names) == [[], []]


def test_a_heading_that_has_only_the_end_of_a_title_is_another_tests():
    assert errors("x never adds\n● adds\nanother's\n", "cart|never adds") == [[]]


def test_a_runner_that_parses_its_errors_is_not_second_guessed():
    assert errors("x adds\n● adds\nprinted\n", "adds", runner="pytest") == [[]]


FAIL, OWN, SAID = "--- FAIL: TestA (0s)\n", "    a_test.go:9: own\n", "    a_test.go:1: said\n"


def go_error(log):
    stream = Stream.of("log", log.encode())
    index = next(n for n, text in enumerate(stream.lines) if "--- FAIL: TestA" in text)
    test = seen("shop|TestA", "FAILED", cite=stream.cite(index))
    return [cite.text.strip() for cite in own_errors(report(test, runner="go"), [stream])[test]]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (f"=== RUN   TestA\n{SAID}{OWN}{FAIL}", ["a_test.go:9: own"]),
        (f"{FAIL}{OWN}        more\n    printed\n", ["a_test.go:9: own", "more"]),
        (f'{FAIL}    a_test.go:9: no "Output"\n', ['a_test.go:9: no "Output"']),
        (f"{FAIL}panic: own\n    frame\n", ["panic: own"]),
        (f"=== RUN   TestA\n{OWN}=== RUN   TestB\n{SAID}{FAIL}     x\n", ["a_test.go:9: own"]),
        (f"=== RUN   TestA\n{OWN}=== CONT  TestA\n{FAIL}", ["a_test.go:9: own"]),
        (f"=== RUN   TestA\n{SAID}=== RUN   TestA\n{FAIL}", []),
        (f"=== RUN   TestA\n{SAID}ok  \tshop/old\t0s\n{FAIL}", []),
        (f"{FAIL}FAIL\tshop\t0s\n{SAID}", []),
    ],
)
def test_a_go_tests_error_is_its_last_message(log, expected):
    assert go_error(log) == expected


def test_go_events_of_several_packages_may_be_mixed():
    events = [("TestA", OWN), ("TestB", SAID), ("", "ok  \tshop/old\t0s\n"), ("TestA", FAIL)]
    lines = [json.dumps({"Test": test, "Output": text}) for test, text in events]
    assert go_error("\n".join(['{"Output": cut', *lines])) == ["a_test.go:9: own"]


def test_a_go_subtests_error_may_follow_its_status():
    stream = Stream.of(
        "log", f"--- FAIL: TestA (0s)\n    --- FAIL: TestA/b (0s)\n    {OWN}".encode()
    )
    test = seen("shop|TestA|TestA/b", "FAILED", cite=stream.cite(1))
    (error,) = own_errors(report(test, runner="go"), [stream])[test]
    assert error.line == 3


def test_a_status_that_is_itself_a_heading_has_the_error_under_it():
    log = "not ok 1 - adds\n  own\nnot ok 2 - adds\n  ...\n"
    assert errors(log, "a|adds", "b|adds") == [["own"], []]
