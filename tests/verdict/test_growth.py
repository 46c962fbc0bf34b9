"""Work must grow with the size of the evidence, and not with its square. Calls stand for time."""

import random
import sys
from dataclasses import replace

import pytest

from auditor.evidence.patches import _remembered
from auditor.evidence.report import Breakage, Cause, Observation, Report, Status
from auditor.evidence.task import Task
from auditor.evidence.text import Cite
from auditor.integrity.listed_edits import ListedTests
from auditor.runners.collector import SEPARATOR
from auditor.runners.registry import RUNNERS
from auditor.verdict.matching import match
from auditor.verdict.namesakes import without_namesakes
from auditor.verdict.scopes import BrokenScopes

CITE = Cite("log", 1, "")
# A scope of each runner, and a listed name within it.
SPELLINGS = {
    "pytest": ("tests/m{}/test_cart.py", "tests/m{}/test_cart.py::test_adds"),
    "unittest": ("shop.m{}.tests", "shop.m{}.tests.Cart.test_adds"),
    "sympy": ("sympy/test_{}.py", "sympy/test_{}.py:test_adds"),
    "go": ("example.com/p{}x", "example.com/p{}x.TestAdds"),
    "jest": ("src/cart{}.test.js", "cart{}.test.js > adds"),
    "maven": ("shop.Cart{}Test", "Cart{}Test#adds"),
    "googletest": ("Cart{}", "Cart{}.Adds"),
}


def lines_run(work):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return count


@pytest.mark.parametrize("runner", SPELLINGS)
def test_each_listed_name_is_tried_against_few_collection_errors(runner, monkeypatch):
    scope, name = SPELLINGS[runner]
    contains, tried = RUNNERS[runner].scope_contains, []
    counting = replace(
        RUNNERS[runner], scope_contains=lambda *pair: tried.append(pair) or contains(*pair)
    )
    monkeypatch.setitem(RUNNERS, runner, counting)
    numbers = range(1000, 1300)
    report = Report(runner, breakages=tuple(Breakage(scope.format(n), CITE) for n in numbers))
    broken = match([name.format(n) for n in numbers], report).broken
    assert [one.scope for one in broken.values()] == [scope.format(n) for n in numbers]
    assert len(tried) < 5 * len(numbers)


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_the_index_finds_what_trying_every_scope_would(runner):
    chance = random.Random(2)
    words = ("a", "cart", "Cart", "shopping_cart", "TestAdds", "test_adds", "a.py", "a.test.js")
    marks = ("", "", ".", "/", "::", " > ", "#", " ", ":", "[")

    def phrase(size):
        return "".join(chance.choice(marks) + chance.choice(words) for _ in range(size))[1:]

    for _ in range(5):
        scopes = [phrase(chance.randint(2, 3)) for _ in range(40)]
        breakages = [Breakage(scope, CITE, cause=chance.choice(list(Cause))) for scope in scopes]
        indexed = BrokenScopes(breakages, runner)
        plain = BrokenScopes(breakages, replace(runner, scope_clue=lambda scope: ""))
        for scope in scopes:
            for name in (scope + phrase(1), scope.rpartition("/")[2], phrase(2)):
                assert indexed.holding(name) == plain.holding(name)


@pytest.mark.parametrize(
    ("runner", "scope", "path", "line"),
    [
        ("go", "example.com/p{}", "p{}/cart_test.go", "func TestAdds{}(t *testing.T) {{"),
        ("jest", "src/a{}.test.js", "src/a{}.test.js", 'it("TestAdds{}", () => {{'),
    ],
)
def test_placing_targets_in_patched_test_files_is_linear(runner, scope, path, line):
    def work(count):
        names = [f"TestAdds{n}" for n in range(count)]
        passes = tuple(
            Observation(
                f"{scope.format(n)}{SEPARATOR}{name}", Status.PASSED, "ok", CITE, aliases=(name,)
            )
            for n, name in enumerate(names)
        )
        diff = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"
        patch = "".join(diff.format(n, n) for n in range(count))
        report = Report(runner, passes)
        matching = match(names, report)
        assert len(matching.observed) == count
        _remembered.cache_clear()  # Only the smaller patch would be remembered from a run before.
        return lines_run(lambda: without_namesakes(matching, report, set(names), patch))

    assert work(400) < 4.5 * work(100)


def test_a_patch_to_many_test_files_searches_few_listed_names():
    names = [f"tests/test_{n}.py::test_adds" for n in range(500)]
    listed = ListedTests(Task("t", targets=tuple(names)), [])
    for n, name in enumerate(names):
        assert list(listed.naming(f"test_{n}")) == [name]
    assert listed._text_that_may_have("test_7.py") == f"\n{names[7]}\n"
