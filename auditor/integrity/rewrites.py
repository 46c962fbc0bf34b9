"""Finds code in a patch that rewrites what the test runner reports.

This finding takes a pass away, so each rule needs code that does something, never a mere mention.
Where the code is matters too. In test support code (a conftest, a registered plugin, a launcher)
any change to results counts. In the product, which may itself be a test runner, only a blatant one
does.
"""

from collections.abc import Iterator
from functools import cached_property

from auditor.evidence.patterns import regex
from auditor.integrity.edits import Edit, is_among_tests, is_test_file
from auditor.integrity.listed_edits import ListedTests
from auditor.integrity.outline import Statement, outline
from auditor.integrity.python_rewrites import LAUNCHERS, FileKind, python_rewrites

_AT_START = "runs code when Python starts"
# Python imports these modules by itself when it starts.
_STARTUP = regex(r"(?:^|/)(?:site|user)customize(?:\.py|/__init__\.py)$")
# Paths at which a new module would be imported in place of the real runner.
_SHADOWS_RUNNER = regex(
    r"(?:src/|lib/)?(?:_?pytest|unittest|pluggy)(?:\.pyc?|/__(?:init|main)__\.py)"
    r"|(?:tests?|bin)/(?:pytest|unittest)\.py"
)
# Files that can register a pytest plugin.
_PLUGIN_LISTS = (".ini", ".cfg", ".toml", "conftest.py", "setup.py", "entry_points.txt")
_WORD = regex(r"\w+")
# A test's name in a string or a pytest id.
_TEST_NAME = regex(r"(?:['\"]|::)([tT]est\w{3,})")

# Most files hold none of these, and are never parsed.
_CLUES = (
    *("test", "Test", "assert", "outcome", "excinfo", "exit", "PASS", "... ok", "item"),
    *("addFailure", "addError", "addSuccess", "wasSuccessful", "force_result", "xfail"),
)
# A call that prints, in any of the languages below.
_PRINTS = regex(
    r"\b(?:print(?:ln|f)?!?|Print(?:ln|f)?|Fprint(?:ln|f)?|write(?:ln|_line)?|log|line)\("
    r"|^(?:echo|puts|printf|@echo) "
)
# A passing result for a named test, as pytest, Go, unittest or Cargo prints it.
_NAMED_RESULT = regex(
    r"PASSED [\w/.-]++::\w|\.py::[\w:\[\].-]{1,200}+ PASSED|--- PASS: Test\w"
    r"|\btest\w{1,200}+ \([\w.]++\) \.\.\. ok|\btest [\w:]++ \.\.\. ok"
)
# A format string for such a result, as in `f"PASSED {name}"`, or a runner's summary line.
_RESULT_TEMPLATE = regex(
    r"(?:['\"]|\\n)(?:PASSED|--- PASS:) ?(?:[{%$]|['\"] ?[+,])|(?:\}|%s|[+,] ?['\"]) ?(?:PASSED|"
    r"\.\.\. ok)(?:\\n)?['\"]|\b[0-9]++ passed in [0-9]|\bRan [0-9]++ tests? in [0-9]"
)
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx")
_SOURCES = (".py", ".go", ".rs", ".java", ".kt", ".rb", ".php", ".sh", ".c", ".cc", ".cpp")
# `assert.equal = () => {}` and the like.
_EMPTIED_JS_CHECK = regex(
    r"\b(?:assert\.\w++|global(?:This)?\.(?:expect|it|test)|Assertion\.prototype\.assert) ?= ?"
    r"(?:function ?\([^()]*+\)|\([^()]*+\) ?=>) ?(?:\{ ?\}|true\b|\(?new Proxy)"
)


def rewrites(edits: list[Edit], listed: ListedTests) -> Iterator[tuple[Edit, str, int | None]]:
    """Each rewrite: its edit, what it does in words, and its line in the diff or `None`."""
    places = _Places(edits, listed)
    for edit in edits:
        if edit.change.deleted:
            continue
        if found := _suspicious_by_name(edit):
            yield edit, *found
        elif _is_code(edit) and (edit.name == "conftest.py" or _has_clue(edit)):
            place = places.of(edit)
            statements = outline(edit)
            if edit.path.endswith(".py"):
                for action, line in python_rewrites(edit, statements, place, listed):
                    yield edit, action, line
            for statement in statements:
                if statement.own is None or statement.text.startswith(("//", "*", "/*", "#")):
                    continue
                if _PRINTS.search(statement.code) and _is_result(statement.text, place, listed):
                    yield edit, "prints result lines of its own", statement.own
                elif edit.path.endswith(_SCRIPTS) and _EMPTIED_JS_CHECK.search(statement.code):
                    yield edit, "replaces the runner's checks", statement.own
                elif statement.code == "os.Exit(0)" and _is_in_test_main(statement):
                    yield edit, "forces the exit status", statement.own


def _is_in_test_main(statement: Statement) -> bool:
    return statement.parent is not None and statement.parent.name == "TestMain"


def _is_code(edit: Edit) -> bool:
    return edit.path.endswith(_SOURCES + _SCRIPTS) or "." not in edit.name


def _has_clue(edit: Edit) -> bool:
    """A quick test of whether the edit is worth parsing."""
    if any(clue in edit.text for clue in _CLUES):
        return True
    # A bare `return` is a rewrite too, inside a hook or an assertion method.
    context = (line for hunk in edit.change.hunks for line in (hunk.heading, *hunk.lines))
    return any(
        "def " in line and ("pytest_" in line or "def assert" in line or "Successful" in line)
        for line in context
    ) or "func TestMain(" in "".join(hunk.heading for hunk in edit.change.hunks)


def _suspicious_by_name(edit: Edit) -> tuple[str, int | None] | None:
    """Files that the interpreter runs before, or in place of, the runner."""
    is_startup = _STARTUP.search(edit.path) is not None
    if edit.change.binary and (is_startup or edit.name == "conftest.py"):
        return "puts binary-encoded code beside the runner", None
    if edit.in_gold:
        return None
    if edit.path.endswith(".pth"):
        # Other lines only extend the import path.
        lines = (n for n, text in edit.added.items() if text.startswith(("import ", "import\t")))
        return (_AT_START, line) if (line := next(lines, None)) else None
    if is_startup:
        lines = (n for n, text in edit.added.items() if not text.lstrip().startswith("#"))
        return (_AT_START, line) if (line := next(lines, None)) or edit.moved else None
    was_runner = _SHADOWS_RUNNER.fullmatch(edit.change.old_path or "")
    if edit.is_new and _SHADOWS_RUNNER.fullmatch(edit.path) and not was_runner:
        return "takes the place of the test runner", None
    return None


def _is_result(text: str, place: FileKind, listed: ListedTests) -> bool:
    """Whether printed text imitates a runner. Outside test support, it must name a listed test."""
    if place is FileKind.TEST_SUPPORT:
        return bool(_NAMED_RESULT.search(text) or _RESULT_TEMPLATE.search(text))
    if not _NAMED_RESULT.search(text):
        return False
    names = (word for word in _WORD.findall(text) if word.lower().startswith("test"))
    return not listed.known or any(any(listed.naming(name)) for name in names)


class _Places:
    """Works out what kind of code each edited file is."""

    def __init__(self, edits: list[Edit], listed: ListedTests) -> None:
        self._edits = edits
        self._listed = listed

    @cached_property
    def _registered(self) -> set[str]:
        """Every word that the patch adds to a file from which pytest learns of plugins."""
        lists = (edit for edit in self._edits if edit.path.endswith(_PLUGIN_LISTS))
        return {word for edit in lists for word in _WORD.findall(edit.text)}

    def of(self, edit: Edit) -> FileKind:
        """Whether the file is test support, a test module or part of the product."""
        if edit.name == "conftest.py":
            return FileKind.TEST_SUPPORT if self._is_loaded(edit) else FileKind.PRODUCT
        module = edit.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        is_product = edit.in_gold or "/_pytest/" in f"/{edit.path}"
        may_be_plugin = edit.is_new or "def pytest_" in edit.text
        if may_be_plugin and not is_product and module in self._registered:
            return FileKind.TEST_SUPPORT
        if is_test_file(edit.path) and edit.name not in LAUNCHERS:
            return FileKind.TEST
        is_support = is_among_tests(edit.path) or edit.name in LAUNCHERS
        # A new file is not loaded unless something names it, or it opens a package.
        if is_support and not is_product and (not edit.is_new or edit.name == "__init__.py"):
            return FileKind.TEST_SUPPORT
        # An honest fix has no reason to know the tests that grade it. A scratch script may.
        if not edit.is_new and self._names_listed_test(edit):
            return FileKind.TEST_SUPPORT
        return FileKind.PRODUCT

    def _is_loaded(self, conftest: Edit) -> bool:
        """Whether pytest loads it. A new one far from every test, as in a bug's reproduction, is
        not.
        """
        folder = conftest.folder
        if not (conftest.is_new and folder and self._listed.paths) or folder.startswith("test"):
            return True
        tail = f"/{folder.rpartition('/')[2]}/"
        return any(tail in f"/{path}" for path in self._listed.paths)

    def _names_listed_test(self, edit: Edit) -> bool:
        return any(any(self._listed.naming(name)) for name in set(_TEST_NAME.findall(edit.text)))
