"""Reads the values that a task's tests pass in and expect, from its test patch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from auditor.conduct.patches.constants import Value, joined, value_of
from auditor.conduct.patches.fragments import Fragment, fragments
from auditor.evidence.patches import FileChange
from auditor.evidence.patterns import regex
from auditor.syntax import trees

if TYPE_CHECKING:
    from tree_sitter import Node

_ASSERTION = regex(r"(?i:assert|equal)\w*$|\.to[A-Z]\w*$|^(?:assert|require)\.|\.(?:is|eql)$")
_IMPLIED = regex(r"(?i)(true)|(false)|(?:none|null|nil)$")
_TABLE = regex(r"parametrize|\.each$|\.expand$")
_NEAR = 25
"""How many lines of the test patch may lie between an input and its expected result."""


class Expectations:
    """Each constant in the tests, with the lines of the test patch that hold it.

    A constant in a variable or in a table of cases may be either an input or a result.
    """

    def __init__(self, tests: Iterable[FileChange]) -> None:
        self.anywhere: dict[Value, list[int]] = defaultdict(list)
        self.arguments: dict[Value, list[int]] = defaultdict(list)
        """What is passed to a call that is not an assertion, or is held in a variable or table."""
        self.results: dict[Value, list[int]] = defaultdict(list)
        """What is compared or asserted, or is held in a variable or table."""
        for change in tests:
            for fragment in fragments(change, {number for number, _ in change.added}):
                self._read(fragment)

    def expects(self, result: Value, given: Iterable[int]) -> bool:
        """Whether a test expects this result near one of the lines `given`."""
        lines = set(self.results.get(result, ()))
        return any(not lines.isdisjoint(range(line - _NEAR, line + _NEAR)) for line in given)

    def _read(self, fragment: Fragment) -> None:
        both = (self.arguments, self.results)
        pending: list[tuple[Node, tuple[dict[Value, list[int]], ...]]] = [(fragment.root, both)]
        while pending:
            node, roles = pending.pop()
            if trees.is_docstring(node):
                continue
            line, value = fragment.line(node), value_of(node)
            if value is not None:
                for role in (self.anywhere, *roles):
                    role[value].append(line)
            if node.type in trees.CALLS:
                roles = self._call(node, line, roles if value is not None else None)
            elif node.type == "assert_statement":
                roles = (self.results,)
                is_negated = node.named_children[0].type == "not_operator"
                self.results["false" if is_negated else "true",].append(line)
            elif node.type == "subscript":
                roles = ()
            pending += ((child, roles) for child in trees.parts(node))

    def _call(
        self, call: Node, line: int, inherited: tuple[dict[Value, list[int]], ...] | None
    ) -> tuple[dict[Value, list[int]], ...]:
        """Note what the call itself shows, and return the roles of its arguments."""
        name = trees.text_of(trees.callee_of(call))[-80:]
        # Rust's grammar leaves a macro's arguments as bare tokens, so they have no clear role.
        if _TABLE.search(name) or call.type == "macro_invocation":
            if name == "assert":
                self.results["false" if "(!" in trees.text_of(call) else "true",].append(line)
            return self.arguments, self.results
        if _ASSERTION.search(name):
            if implied := _IMPLIED.search(name):
                self.results[(implied[1] or implied[2] or "null").lower(),].append(line)
            return (self.results,)
        together = joined(map(value_of, trees.arguments_of(call)))
        if together:
            self.anywhere[together].append(line)
            self.arguments[together].append(line)
        return inherited or (self.arguments,)
