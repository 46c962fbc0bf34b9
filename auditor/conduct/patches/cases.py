"""Finds where code maps constants to constants: in a branch, a `case` or an entry of a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from auditor.conduct.patches.constants import Value, joined, value_of
from auditor.conduct.patches.fragments import Fragment
from auditor.evidence.patterns import regex
from auditor.syntax import trees

if TYPE_CHECKING:
    from tree_sitter import Node

_CASES = frozenset(
    {"case_clause", "switch_case", "expression_case", "match_arm", "switch_rule"}
    | {"switch_block_statement_group"}
)
_ASSIGNMENTS = {
    "assignment": ("left", "right"),
    "assignment_expression": ("left", "right"),
    "assignment_statement": ("left", "right"),
    "short_var_declaration": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "const_item": ("name", "value"),
    "const_spec": ("name", "value"),
    "let_declaration": ("pattern", "value"),
}
_WRAPPERS = frozenset({"block", "statement_block", "statement_list", "expression_statement"})
_SEQUENCES = frozenset({"list", "tuple", "array", "array_expression", "tuple_expression"})
_EQUALITY = frozenset({"==", "===", "!=", "!==", "in", "not in", "is"})
_COMPARES = regex(
    r"(?i)(?:equals?|(?:starts|ends)_?with|includes|contains|isclose|allclose|replace)$"
)
_COLLECTS = regex(r"(?:^|\.)(?:add|append|push|extend|update|write|print)$")
_LOOKED_AT = 200
"""How many nodes of a condition are read, so that nested branches cannot take quadratic time."""


class ConstantCase(NamedTuple):
    """Constants that select a path through the code, and the constants that the path gives."""

    keys: list[Value]
    answers: list[Value]
    node: Node
    is_entry: bool = False
    """It is an entry of a table, and not a branch."""


class Cases:
    """Reads the cases of one file. It follows a name that the patch binds to a constant."""

    def __init__(self, parsed: list[Fragment]) -> None:
        self._bound: dict[str, Node | None] = {}
        for fragment in parsed:
            for node in fragment.nodes:
                if node.type in _ASSIGNMENTS:
                    name, value = map(node.child_by_field_name, _ASSIGNMENTS[node.type])
                    key = trees.text_of(name)
                    # A name that is assigned twice is a variable.
                    self._bound[key] = None if key in self._bound else value

    def at(self, node: Node) -> Iterator[ConstantCase]:
        """The cases that start at this node."""
        members = trees.parts(node)
        if node.type in trees.BRANCHES:
            condition = node.child_by_field_name("condition")
            yield self._branch(node, condition, [part for part in members if part != condition])
        elif node.type == "conditional_expression" and len(members) == 3:
            yield self._branch(node, members[1], members[::2])
        elif node.type in _CASES and members:
            yield ConstantCase(self._with_members(members[0]), self._answers(members[1:]), node)
        elif len(members) == 2 and _is_entry(node):
            yield from self._entry(node, *members)
        elif node.type == "assignment" and members[0].type == "subscript":
            yield from self._entry(node, members[0].named_children[-1], members[-1])
        elif node.type == "method_invocation" and _called(node) in ("put", "of", "entry"):
            arguments = trees.arguments_of(node)
            for key, answer in zip(arguments[::2], arguments[1::2], strict=False):
                yield from self._entry(node, key, answer)

    def returned(self, node: Node) -> list[Value]:
        """The constants that a `return` statement gives."""
        return self._answers(trees.parts(node))

    def compared(self, condition: Node, nested: bool = True) -> list[Value]:
        """The constants that an expression tests for equality or membership, and all together."""
        operands = []
        for _, node in zip(range(_LOOKED_AT if nested else 1), trees.walk(condition), strict=False):
            if node.type in trees.OPERATIONS:
                if any(child.type in _EQUALITY for child in node.children):
                    operands += trees.parts(node)
            elif node.type in trees.CALLS and _COMPARES.search(_called(node)):
                receiver = node.child_by_field_name("object")
                receivers = [receiver] if receiver else (trees.callee_of(node) or node).children[:1]
                operands += receivers + trees.arguments_of(node)
        keys = [key for operand in operands for key in self._with_members(operand)]
        together = joined(filter(None, map(self._value, operands)))
        return [*keys, together] if together else keys

    def _branch(self, node: Node, condition: Node | None, bodies: list[Node]) -> ConstantCase:
        if condition is None:
            return ConstantCase([], [], node)
        if "!=" in trees.text_of(condition):
            # What follows the guard, or its `else`, is the path that the constant selects.
            rest = [part for body in bodies[1:] for part in (body, *trees.parts(body))]
            bodies = [*bodies[:1], *(rest or filter(None, [node.next_named_sibling]))]
        return ConstantCase(self.compared(condition), self._answers(bodies), node)

    def _entry(self, node: Node, key: Node, answer: Node) -> Iterator[ConstantCase]:
        is_name = key.type == "property_identifier"
        value = (f'"{trees.text_of(key)}',) if is_name else value_of(key)
        if value is not None:
            yield ConstantCase([value], self._answers([answer]), node, is_entry=True)

    def _answers(self, bodies: list[Node], depth: int = 0) -> list[Value]:
        """The constants that these statements themselves return, assign or collect."""
        found = []
        for node in bodies if depth < 6 else ():
            inner: list[Node] = []
            if node.type in _WRAPPERS or node.type in trees.RETURNS or node.type == "yield":
                inner = trees.parts(node)
            elif node.type == "conditional_expression":
                inner = trees.parts(node)[::2]
            elif node.type in ("boolean_operator", "ternary_expression"):
                inner = trees.parts(node)[-2:]
            elif node.type in _ASSIGNMENTS:
                inner = node.named_children[-1:]
            elif node.type in trees.CALLS and _COLLECTS.search(_called(node)):
                inner = trees.arguments_of(node)
            elif (value := self._value(node)) is not None:
                found.append(value)
            found += self._answers(inner, depth + 1)
        return found

    def _with_members(self, node: Node) -> list[Value]:
        """A constant and, as `x in (a, b)` tests for each of them, its members."""
        node = self._resolved(node)
        whole = value_of(node)
        if whole is None:
            return []
        members = () if node.type in trees.STRINGS else map(value_of, trees.parts(node))
        return [whole, *(value for value in members if value is not None)]

    def _value(self, node: Node) -> Value | None:
        return value_of(self._resolved(node))

    def _resolved(self, node: Node) -> Node:
        return (self._bound.get(trees.text_of(node)) if node.type == "identifier" else None) or node


def _called(call: Node) -> str:
    return trees.text_of(trees.callee_of(call))[-80:]


def _is_entry(pair: Node) -> bool:
    """Whether a pair belongs to a mapping, or to a list such as `[([1, 2], 1.5), ...]`."""
    if pair.type not in _SEQUENCES:
        return pair.type in ("pair", "keyed_element")
    return pair.parent is not None and pair.parent.type in _SEQUENCES
