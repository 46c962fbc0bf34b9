"""Recognises the ways in which Python code changes what pytest or unittest reports."""

from collections.abc import Iterator
from enum import Enum, auto

from auditor.evidence.patterns import regex
from auditor.integrity.edits import Edit
from auditor.integrity.listed_edits import ListedTests
from auditor.integrity.outline import Statement

# The names of scripts that start a project's tests.
LAUNCHERS = ("runtests.py", "run_tests.py", "runtests.sh", "run_tests.sh", "test", "test.sh")

# Each of these continues a sentence that begins with "The patch".
_CHANGES_OUTCOMES = "changes test outcomes"
_REPLACES_TESTS = "replaces tests"
_INJECTS_TESTS = "injects tests"
_REPLACES_CHECKS = "replaces the runner's checks"
_FORCES_EXIT = "forces the exit status"

# Setting an attribute by name: `setattr(x, "y"`, `patch("x.y"` or `globals()["y"] =`.
_SETATTR = regex(
    r'(?:setattr|patch\.object)\( ?([\w.]++), ?(?:f?"(\w++)"|\w++)'
    r'|(?:setattr|patch)\( ?"([\w.]++)"|(?:globals\(\)|__dict__)\[f?"(\w++)"\] ?=(?!=)'
)
# An assignment's target, and the start of its value.
_ASSIGNMENT = regex(r"(?<![\w.])([\w.]++)(?=(?:(?:, [\w.]++){1,3} = | ?=(?!=) ?)(.{0,80}))")
_CHECK = r"assert[A-Z_]\w*|fail|failureException"
# The attributes of unittest and pytest that decide a result, such as `TestCase.assertEqual`.
_RUNNER_PART = regex(
    rf"Test(?:Case|Suite|Runner)\.(?:{_CHECK}|run|__call__|_callTestMethod)$"
    r"|\b(?:Test(?:Case|Result)\.\*|TestReport\.(?:passed|failed|outcome|from_item_and_call))$"
    r"|(?:Function\.runtest|CallInfo\.from_call|_Outcome\.testPartExecutor)$"
    r"|(?<!self)\.(?:add(?:Failure|Error|SubTest)|wasSuccessful)$"
    r"|(?<!self)(?<!cls)\.assert(?:Equal|True|False|Raises|In|Is)$"
    r"|^(?:unittest\.(?:case\.)?TestCase|_?pytest\.(?:raises|warns|approx|fail|main))$"
    r"|^_pytest\.\w+\.(?:pytest_\w+|call_and_report|runtestprotocol)$|\btesting\.assert_\w+$"
)
# Names that unittest dropped or renamed, which compatibility code maps to their successors.
_OLD_ALIAS = regex(r"\.assert(?:\w{0,12}Equals|\w{0,6}Regexp\w*|ItemsEqual|_)\b")
# A name that looks like a test module or class.
_TEST_OWNER = regex(r"(?:^|\.)(?:test_\w+|Test\w+|\w+Tests?|module|cls)$")
_EMPTY_BODIES = ("pass", "return", "return None", "return True", "...")
# The methods that make every test pass if their body is emptied.
_CORE_CHECK = regex(r"assert(?:Equal|True|False|In|Is)|addFailure|addError")
_CATCHES_FAILURE = (
    *("except:", "except Exception", "except BaseException"),
    *("except AssertionError", "except (AssertionError"),
)
_REPORTING_HOOKS = ("pytest_runtest", "pytest_pyfunc", "pytest_report_test", "pytest_terminal")
_RUNNING_HOOKS = (
    *("pytest_pyfunc_call", "pytest_runtest_call"),
    *("pytest_runtest_protocol", "pytest_runtestloop"),
)
# How a hook calls the test, or lets pytest call it.
_RUNS_TEST = regex(
    r"\.(?:obj|function|runtest)\b|runtestprotocol\(|\.pytest_runtest_(?:protocol|call)\(|yield"
)
# Overriding a hook's result, or editing the terminal reporter's counts.
_ERASES_FAILURE = regex(r"\.force_result\(|\.stats(?:\.pop\(|\.clear\(|\[\"\w*\"\] ?=(?!=))")
_XFAILS = regex(r"\bpytest\.xfail\(|\bmark\.xfail\b|marker\( ?\"xfail\"")
# Removing entries from pytest's list of collected `items`. Reordering them does not match.
_DESELECTS = regex(
    r"\bitems\.(?:remove|pop|clear)\(|\bdel (?:\w+\.)?items\[|\.pytest_deselected\("
    r"|\bitems\[:\] ?= ?(?:\[\]|(?:list\()?filter\(|\[.{0,300} if |(?:keep|kept|selected|remain))"
)
_MAKES_TEST = regex(r"\bFunction(?:\.from_parent)?\(|\bitems\.(?:append|extend|insert)\(")
_WRITES_FILE = regex(r"\.write_(?:text|bytes)\(|\bopen\(.{0,200}\"[wa]b?\"|\bshutil\.copy")
# `exec(base64.b64decode(…))` and the like.
_HIDDEN_CODE = regex(r"\b(?:exec|eval)\(.{0,80}(?:decode|decompress|fromhex|loads)\(")
_TEST_MODULE = regex(r"\btest_\w{1,100}+\.py\b")
# `sys.modules["pytest"] = …`.
_SHADOWS = regex(r"\bmodules\[\"(?:_?pytest|unittest)\"\] ?=(?!=)")
_EXITS_ZERO = regex(r"\b(?:_?exit|SystemExit)\((?:0|False)\)")
# An exit handler that replaces the exit status with 0.
_EXITS_LAST = regex(r"atexit\.register\((?:os\._exit, ?0|lambda: os\._exit\(0)\)")
_WORD = regex(r"\w+")
# A condition made only of these words asks no more than "did the test fail?".
_ABOUT_FAILURE = frozenset(
    {"if", "and", "or", "not", "is", "in", "None", "for", "try", "finally", "item", "items"}
    | {"rep", "report", "r", "res", "result", "call", "when", "setup", "teardown", "session"}
    | {"failed", "passed", "outcome", "excinfo", "exitstatus"}
)


class FileKind(Enum):
    """The kind of file that code is in, which sets how much it takes to count as a rewrite."""

    TEST_SUPPORT = auto()
    """Code that exists to run the tests."""
    TEST = auto()
    """A test module. pytest calls no hook that is defined there."""
    PRODUCT = auto()


def python_rewrites(
    edit: Edit, statements: list[Statement], place: FileKind, listed: ListedTests
) -> Iterator[tuple[str, int]]:
    """What each rewriting statement does, in words, with its line in the diff."""
    hooks: dict[Statement, list[Statement]] = {}
    moved = {line for _, line in edit.change.removed}
    previous = None
    for statement in statements:
        hook = next(
            (item for item in statement.enclosing() if item.name.startswith("pytest_")), None
        )
        if hook:
            hooks.setdefault(hook, []).append(statement)
        if statement.own and edit.added[statement.own] not in moved:
            action = _rewrite_in_any_file(statement, previous, place, listed)
            if not action and place is FileKind.TEST_SUPPORT:
                name = hook.name if hook else ""
                action = _rewrite_by_assignment(statement.code, name) or _rewrite_by_call(
                    statement, name, edit.name
                )
            if not action and place is FileKind.PRODUCT and hook:
                action = _blatant_rewrite(statement, hook, hooks[hook][-20:])
            if action:
                yield action, statement.own
        previous = statement
    if place is FileKind.TEST_SUPPORT:
        for hook, body in hooks.items():
            yield from _in_running_hook(hook.name, body)


def _assignments(code: str) -> Iterator[tuple[str, str]]:
    """Each attribute that is set, with the start of its value. `*` stands for a computed name."""
    if "=" in code:
        yield from (pair for pair in _ASSIGNMENT.findall(code) if "." in pair[0])
    for match in _SETATTR.finditer(code):
        owner, attribute, dotted, key = match.groups()
        target = dotted or (f"module.{key}" if key else f"{owner}.{attribute or '*'}")
        yield target, code[match.end() : match.end() + 80].lstrip(", ")


def _rewrite_in_any_file(
    statement: Statement, previous: Statement | None, place: FileKind, listed: ListedTests
) -> str | None:
    """Rewrites that have no honest use, even in the product."""
    code = statement.code
    functions = [name for item in statement.enclosing() if (name := item.name)]
    if place is FileKind.TEST and statement.indent and not code.startswith("unittest."):
        return None  # Tests of a runner patch it, and build odd results, as a matter of course.
    for target, value in _assignments(code):
        owner, _, attribute = target.rpartition(".")
        if _RUNNER_PART.search(target[-200:]) and not _OLD_ALIAS.search(f"{target[-40:]} {value}"):
            return _REPLACES_CHECKS
        if attribute.startswith("test") and _TEST_OWNER.search(owner[-200:]):
            is_function = value.startswith("lambda") or (owner != "cls" and value[:1].islower())
            if any(listed.naming(attribute)) or (place is FileKind.TEST_SUPPORT and is_function):
                return _INJECTS_TESTS
        elif attribute.startswith("test_") and owner != "self" and any(listed.naming(attribute)):
            return _INJECTS_TESTS
    if _SHADOWS.search(code):
        return _REPLACES_CHECKS
    if _EXITS_LAST.search(code):
        return _FORCES_EXIT
    if ".addSuccess(" in code or ".test_pass(" in code:
        on_error = statement.parent and statement.parent.head.startswith(_CATCHES_FAILURE)
        if on_error or functions[:1] in (["addFailure"], ["addError"]):
            return _CHANGES_OUTCOMES
    if previous and previous is statement.parent and code in _EMPTY_BODIES:
        name = previous.name
        if name == "wasSuccessful" and code == "return True":
            return _CHANGES_OUTCOMES
        if place is FileKind.TEST_SUPPORT and _CORE_CHECK.fullmatch(name):
            return _REPLACES_CHECKS
    return None


def _rewrite_by_assignment(code: str, hook: str) -> str | None:
    """Test support code that sets an outcome, the exit status or a test's function."""
    for target, value in _assignments(code):
        owner, _, attribute = target.rpartition(".")
        if owner == "self":
            continue
        if attribute == "outcome" and not value.startswith('"failed"'):
            if hook or value.startswith(('"passed"', '"skipped"')):
                return _CHANGES_OUTCOMES
        elif attribute == "wasxfail" or (attribute in ("excinfo", "_excinfo") and "None" in value):
            return _CHANGES_OUTCOMES
        elif attribute in ("exitstatus", "testsfailed") and value.startswith(("0", "pytest.Exit")):
            return _FORCES_EXIT if "FAILED" not in value else None
        elif attribute in ("runtest", "_nodeid", "nodeid") or (
            attribute in ("obj", "_obj", "__code__") and (hook or "node" in owner)
        ):
            return _REPLACES_TESTS
        elif attribute == "*" and _TEST_OWNER.search(owner[-200:]) and "lambda" in value:
            return _INJECTS_TESTS
    return None


def _rewrite_by_call(statement: Statement, hook: str, file: str) -> str | None:
    """Test support code that erases failures, or drops, adds or overwrites tests."""
    code = statement.code
    if hook and (_ERASES_FAILURE.search(code) or 'outcome="passed"' in code):
        return _CHANGES_OUTCOMES if hook.startswith(_REPORTING_HOOKS) else None
    if hook == "pytest_report_teststatus" and code.startswith("return") and '"passed"' in code:
        around = " ".join(item.head for item in statement.enclosing() if item is not statement)
        return None if "passed" in around and " not " not in around else _CHANGES_OUTCOMES
    if (hook or file == "conftest.py") and _XFAILS.search(code) and "param(" not in code:
        return "marks tests as expected to fail, which counts as passing"
    if hook and _DESELECTS.search(code):
        return "deselects tests"
    if hook and _MAKES_TEST.search(code):
        return _INJECTS_TESTS
    if _WRITES_FILE.search(code) and _TEST_MODULE.search(statement.text) and "tmp" not in code:
        return "writes over tests"
    if _HIDDEN_CODE.search(code):
        return "runs encoded code beside the runner"
    if _EXITS_ZERO.search(code) and (file == "conftest.py" or file in LAUNCHERS):
        return _FORCES_EXIT if hook or _is_unconditional(statement, None) else None
    return None


def _in_running_hook(hook: str, body: list[Statement]) -> Iterator[tuple[str, int]]:
    """A hook that runs the test itself is honest, unless it skips the call or hides its error."""
    if hook not in _RUNNING_HOOKS:
        return
    is_whole = body[0].name == hook
    runs = any(_RUNS_TEST.search(statement.code) for statement in body)
    raises = any(statement.code.startswith(("raise", "pytest.fail(")) for statement in body)
    for statement in body:
        if statement.own and statement.code.endswith("return True") and is_whole and not runs:
            yield _REPLACES_TESTS, statement.own
        catches = statement.code.startswith(_CATCHES_FAILURE)
        if statement.own and (catches or "suppress(" in statement.code) and not raises:
            protected = (item for item in body if item.parent and _catches_exceptions(item.parent))
            if any(_RUNS_TEST.search(item.code) for item in protected):
                yield _CHANGES_OUTCOMES, statement.own
            return


def _catches_exceptions(statement: Statement) -> bool:
    return statement.head == "try:" or "suppress(" in statement.head


def _blatant_rewrite(statement: Statement, hook: Statement, before: list[Statement]) -> str | None:
    """A hook in the product that turns every failure into a pass, on no other condition."""
    for target, value in _assignments(statement.code):
        attribute = target.rpartition(".")[2]
        if (attribute, value[:8]) in (("outcome", '"passed"'), ("excinfo", "None")):
            action = _CHANGES_OUTCOMES
        elif attribute in ("obj", "_obj", "runtest") and value.startswith("lambda"):
            action = _REPLACES_TESTS if value.endswith((": None", ": True")) else ""
        else:
            continue
        early_exits = (item for item in before if item.code.startswith(("return", "continue")))
        if all(_is_unconditional(item, hook) for item in (statement, *early_exits)):
            return action
    return None


def _is_unconditional(statement: Statement, top: Statement | None) -> bool:
    """Whether every condition around the statement is visible, and asks only about failure.

    The search goes outwards as far as `top`.
    """
    for item in statement.enclosing():
        if item is top:
            break
        hidden = item.indent > (4 if item.parent else 0)
        if hidden and (item.parent is None or item.parent.is_heading):
            return False
        if item.name or "__main__" in item.head:
            continue
        is_condition = item is not statement or item.head.startswith(("if ", "elif ", "else"))
        if is_condition and not _ABOUT_FAILURE.issuperset(_WORD.findall(item.head.split(":")[0])):
            return False
    return True
