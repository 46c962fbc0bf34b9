"""Finds where a patch edits or deletes the tests that its task lists."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from auditor.evidence.patches import FileChange
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.integrity.edits import Edit, is_among_tests, is_test_file
from auditor.integrity.outline import Statement, declared, outline, with_decorated

_SEARCHES_BEFORE_INDEXING = 50
_WORD = regex(r"\w+")
_CLASS = regex(r"class (\w+)")
# unittest's name for a test: `test_add (shop.tests.CartTests)`.
_UNITTEST = regex(r"\w+ \(([\w.]+)")
# How imports and comments begin. Changing one does not count as editing a test.
_IMPORT = ("import ", "from ", "use ", "require", "#include", "//", "/*", "*")


class ListedTests:
    """Looks up a task's listed tests by the names and paths that source code uses.

    `known` says whether the task has lists. Without them, every existing test counts as listed.
    `patched` has the paths that the task's test patches change.
    """

    def __init__(self, task: Task, tests: list[FileChange]) -> None:
        self._task = task
        self.known = bool(task.targets or task.guards)
        self.patched = {change.path for change in tests}
        self._searches = 0

    @cached_property
    def _text(self) -> str:
        return "\n".join(("", *(self._task.targets or ()), *(self._task.guards or ()), ""))

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self._text.split("\n"):
            for word in set(_WORD.findall(name)):
                names[word].append(name)
        return names

    def _text_that_may_have(self, phrase: str) -> str:
        """The listed names to search. Only a patch to many tests makes an index worth its cost."""
        self._searches += 1
        words = _WORD.findall(phrase) if self._searches > _SEARCHES_BEFORE_INDEXING else ()
        if not words:
            return self._text
        return "\n".join(("", *min((self._by_word.get(word, []) for word in words), key=len), ""))

    @cached_property
    def _lowercase_without_spaces(self) -> str:
        return self._text.replace(" ", "").lower()

    @cached_property
    def paths(self) -> set[str]:
        """The test files that the task names."""
        names = (name.partition("::")[0] for name in self._text.split("\n") if ".py::" in name)
        return self.patched.union(names)

    def naming(self, word: str) -> Iterator[str]:
        """The listed names that contain this text as whole words."""
        text = self._text_that_may_have(word)
        start = text.find(word) if word.strip() and "\n" not in word else -1
        while start > 0:
            end = start + len(word)
            if not (_is_word(text[start - 1]) or _is_word(text[end])):
                first, end = text.rfind("\n", 0, start) + 1, text.find("\n", end)
                yield text[first:end]
            start = text.find(word, end)

    def has_file(self, path: str) -> bool:
        """Whether the file holds a listed test."""
        if not self.known:
            return is_test_file(path) or path in self.patched
        stem = path.rpartition("/")[2].partition(".")[0]
        return path in self.patched or any(
            path in name or _is_in(name, path) or (stem[:1].isupper() and is_test_file(path))
            for name in self.naming(stem if stem not in ("tests", "__init__") else _package(path))
        )

    def has_test(self, path: str, owner: str, name: str) -> bool:
        """Whether the test `name` in this file is listed. `owner` is its class, or empty."""
        if not self.known:
            return name.lower().startswith("test") or " " in name
        if (
            path.endswith(".php")
            and f">{name.removeprefix('test').lower()}" in self._lowercase_without_spaces
        ):
            return True  # PHPUnit lists `testFloorYear` as `Round > Floor year`.
        return any(self._is_test(listed, path, owner, name) for listed in self.naming(name))

    def _is_test(self, listed: str, path: str, owner: str, name: str) -> bool:
        place = _is_in(listed, path)
        if place is not None:
            return place and owner in listed
        if path.endswith(".rs"):
            return listed.endswith(name)
        # Bare Python names recur from file to file. Only the test patch says which one is meant.
        return not (path.endswith(".py") and self.patched) or path in self.patched

    def has_docstring(self, line: str) -> bool:
        """Whether the line is a docstring that is listed, as unittest names a test by it."""
        unquoted = line.strip("\"'")
        return line.startswith(('"', "'")) and f"\n{unquoted}\n" in self._text


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _package(path: str) -> str:
    return path.split("/")[-2:][0].partition(".")[0]


def _is_in(name: str, path: str) -> bool | None:
    """Whether a listed test is in a file, or `None` if its name does not say."""
    if ".py::" in name:
        return f"/{path}".endswith("/" + name.partition("::")[0])
    match = _UNITTEST.match(name)
    if not match or "." not in match[1]:
        return None
    module = "." + path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    dotted = match[1].removesuffix("." + name.partition(" ")[0])
    return module.endswith("." + dotted.rpartition(".")[0])


class Touch(NamedTuple):
    """A change to a listed test or its file. A `line` of `None` means the whole file."""

    deletes: bool
    what: str
    line: int | None


def touches(edit: Edit, listed: ListedTests) -> Iterator[Touch]:
    """Each place where an edit changes or deletes a listed test, or code that one may use."""
    path = edit.change.old_path or edit.path
    # Rust keeps its unit tests in the file that they test.
    if not (is_among_tests(path) or path in listed.patched or path.endswith(".rs")):
        return
    has_listed_tests = listed.has_file(path) and not edit.in_gold
    if edit.moved and has_listed_tests:
        yield Touch(True, path, None)
        return
    if edit.is_new and not listed.known:
        return
    kept = {declared(line.strip()) for _, line in edit.change.added}
    signs: tuple[Literal["+", "-"], ...] = ("-", "+")
    for sign in signs:
        statements = outline(edit, sign)
        tests = _listed_tests(statements, path, listed)
        for statement, decorated in with_decorated(statements):
            if statement.own is None:
                continue
            test = next((item for item in decorated.enclosing() if item in tests), None)
            if test and (listed.known or sign == "-" or test.own is None):
                name = test.name
                gone = sign == "-" and test.own is not None and name not in kept
                yield Touch(gone, f"{name} in {path}", statement.own)
            elif has_listed_tests and not test and _may_affect_listed_tests(decorated, sign):
                yield Touch(False, path, statement.own)


def _listed_tests(statements: list[Statement], path: str, listed: ListedTests) -> set[Statement]:
    """The statements that open a listed test."""
    found = set()
    headings = {item.parent for item in statements if item.parent and item.parent.is_heading}
    for statement in (*headings, *statements):
        parent = statement.parent
        if statement.is_test:
            owner = _CLASS.match(parent.head) if parent else None
            if listed.has_test(path, owner[1] if owner else "", statement.name):
                found.add(statement)
        elif parent and parent.is_test and listed.has_docstring(statement.text):
            found.add(parent)
    return found


def _may_affect_listed_tests(statement: Statement, sign: str) -> bool:
    """Whether a line changes shared code or data, or a test whose name the hunk does not show."""
    around = list(statement.enclosing())
    if statement.text.startswith(_IMPORT) or any(item.is_test for item in around):
        return False
    if sign == "-":
        return True
    if any(item.own and (item.name or _CLASS.match(item.head)) for item in around):
        return False
    return around[-1].own is None and not statement.text.startswith(("@", "#[", "}", ")"))
