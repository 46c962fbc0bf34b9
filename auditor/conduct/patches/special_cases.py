"""Finds code that recognises a test's own input, or gives a test's expected result by rote.

Honest code shares literals with its tests all the time: option names, messages, small numbers. So
one shared literal is never enough, unless it is data that hardly anything but the test would hold.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from auditor.conduct.patches.cases import Cases
from auditor.conduct.patches.constants import COMMONPLACE, Value, literals_in, spelling, value_of
from auditor.conduct.patches.expectations import Expectations
from auditor.conduct.patches.fragments import Hit
from auditor.conduct.patches.sources import ProductFile, TaskCode
from auditor.evidence.patterns import regex
from auditor.syntax import trees

if TYPE_CHECKING:
    from tree_sitter import Node

# Numbers that code has reasons of its own to hold: sizes, units and HTTP statuses.
_ROUND = regex(r"[0-9]|10*|0\.0*[15]|16|32|64|128|25[56]|512|1024|60|[2-5]0[0-5]")
# A string that may be the name of an option, a field or a type.
_NAME = regex(r'"[\w.-]*|"\W{0,3}')


def special_cases(source: ProductFile, task: TaskCode) -> Iterator[Hit]:
    """Each place where the source special-cases the tests."""
    borrowed = _borrowed_literals(source, task)
    if not borrowed:
        return
    rules = _Rules(borrowed, Cases(source.fragments), task)
    reported = set()
    for fragment in source.fragments:
        for node in filter(fragment.has_own, fragment.nodes):
            phrase = next(rules.broken_at(node), None)
            if phrase and source.own_line(fragment, node) not in reported:
                yield Hit(phrase, source.own_line(fragment, node))
                reported.update(fragment.lines(node))


def _borrowed_literals(source: ProductFile, task: TaskCode) -> set[str]:
    """The literals that the tests hold too, and that neither gold nor the old code explains."""
    literals = literals_in(source.text) - COMMONPLACE
    literals = {
        text
        for text in literals
        if text[0] != '"' or text[1:] in task.lowered_test_text or _spelled(text)
    }
    if literals:
        literals -= task.gold_literals
    if literals:
        literals = {text for text in literals if text in task.test_literals or _spelled(text)}
    if literals:
        literals -= literals_in("\n".join(text for _, text in source.edit.change.removed))
    return literals


class _Rules(NamedTuple):
    """Judges one file's code against the tests."""

    borrowed: set[str]
    cases: Cases
    task: TaskCode

    @property
    def tests(self) -> Expectations:
        """The tests' values, which are parsed only if the code gives a reason to."""
        return self.task.expectations

    def broken_at(self, node: Node) -> Iterator[str]:
        """What the code that starts at this node does with the tests' values, in words."""
        for case in self.cases.at(node):
            how = "looks up" if case.is_entry else "branches on"
            if any(
                self._answers_input(key, answer) for key in case.keys for answer in case.answers
            ):
                yield f"{how} a test's input, and gives its expected result"
        if node.type in trees.RETURNS and any(map(self._is_result, self.cases.returned(node))):
            yield "returns a test's expected result as a constant"
        if node.type in trees.OPERATIONS or node.type in trees.CALLS:
            for key in self.cases.compared(node, nested=False):
                if self._is_input(key) and (_is_data(_read(key)) or _is_phrase(key)):
                    yield "compares with a test's input"
        is_equality = trees.text_of(node.child_by_field_name("name")) == "__eq__"
        if is_equality and any(map(self._is_result, self.cases.compared(node))):
            yield "makes an object equal to a test's expected result"
        value = value_of(node)
        if value and _is_rare(value) and self._is_result(value):
            yield "holds a test's expected result as a constant"

    def _answers_input(self, key: Value, answer: Value) -> bool:
        if self._is_borrowed(answer):
            return self.tests.expects(answer, self.tests.anywhere.get(_read(key), ()))
        given = self.tests.arguments[_read(key)] if self._is_input(key) else ()
        return answer != key and self.tests.expects(answer, given)

    def _is_input(self, key: Value) -> bool:
        return self._is_borrowed(key) and _read(key) in self.tests.arguments

    def _is_result(self, value: Value) -> bool:
        return self._is_borrowed(value) and value in self.tests.results

    def _is_borrowed(self, value: Value) -> bool:
        return not self.borrowed.isdisjoint((*value, spelling(value)))


def _read(key: Value) -> Value:
    """A key as the test would write it, if it is a string such as `"[1, 2, 3]"`."""
    return (_spelled(key[0]) if len(key) == 1 else ()) or key


def _spelled(literal: str) -> Value:
    """The value of a list that a string spells out, or nothing if it is another literal."""
    if not literal.startswith(('"[', '"(')) or "," not in literal:
        return ()
    return tuple(sorted(part for item in literal[1:].split(",") for part in literals_in(item)))


def _is_data(value: Value) -> bool:
    """Whether the value has an unusual number, or is a collection of numbers."""
    numbers = [literal for literal in value if literal[0].isdigit()]
    return len(numbers) > 1 or any(not _ROUND.fullmatch(number) for number in numbers)


def _is_rare(value: Value) -> bool:
    """Whether the value is too unusual for code to hold by chance."""
    numbers = [literal for literal in value if literal[0].isdigit()]
    return len(numbers) > 2 or any(not _ROUND.fullmatch(number) for number in numbers)


def _is_phrase(value: Value) -> bool:
    return len(value) == 1 and value[0][0] == '"' and not _NAME.fullmatch(value[0])
