"""Reduces constant expressions to values that can be compared between code and its tests.

A value is the sorted literals of the expression. So `[3, 1, 2]`, `(1, 2, 3)` and `vec![1, 2, 3]`
are one value, and so are `Path(".")` and `{Path('.')}`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from auditor.conduct.patches.fragments import unquoted
from auditor.evidence.patterns import regex
from auditor.syntax import trees

if TYPE_CHECKING:
    from tree_sitter import Node

Value = tuple[str, ...]
"""Each literal is `"` and a string in lower case, a number, or `true`, `false` or `null`."""

COMMONPLACE = frozenset({"true", "false", "null", "0", "1", '"'})
"""Literals that any code may share with any test."""

_DEEPEST = 8
_COLLECTIONS = frozenset(
    {"list", "tuple", "set", "dictionary", "pair", "array", "object", "expression_list"}
    | {"parenthesized_expression", "concatenated_string", "array_initializer", "literal_value"}
    | {"literal_element", "keyed_element", "array_expression", "tuple_expression", "token_tree"}
    | {"unary_operator", "unary_expression", "reference_expression", "case_pattern"}
    | {"list_pattern", "tuple_pattern", "slice_pattern", "match_pattern", "switch_label"}
)
# Only the last child of these holds data. The others are a type or a parameter's name.
_LABELLED = frozenset({"composite_literal", "array_creation_expression", "keyword_argument"})
# Calls that only build a value from their arguments: a class, or one of the usual functions.
_BUILDER = regex(
    r"(?:^|[.:])(?:[A-Z]\w*|set|frozenset|tuple|list|dict|sorted|float|int|str|bytes|array|approx"
    r"|date|datetime|timedelta|vec|asList|of|valueOf|from|new|to_string|to_owned|into)$"
)
_LITERAL = regex(
    r"\"([^\"\\\n]*+(?:\\.[^\"\\\n]*+)*+)\"|'([^'\\\n]*+(?:\\.[^'\\\n]*+)*+)'|`([^`\n]*+)`"
    r"|([0-9](?<![\w.][0-9])[\w.]*+)"
)
_NUMBER_LIST = regex(r"[(\[{]([0-9][0-9.]*+(?:, ?[0-9][0-9.]*+)++)[)\]}]")
_NUMBER = regex(r"[0-9_]*\.?[0-9_]*(?:e[+-]?[0-9]+)?")


def value_of(node: Node, depth: int = 0) -> Value | None:
    """The value of an expression, or `None` if it depends on anything but literals."""
    kind = node.type
    if kind in trees.STRINGS:
        inner = {child.type for child in node.named_children}
        return None if inner & {"interpolation", "template_substitution"} else (_string(node),)
    if kind in trees.NUMBERS:
        return (_number(trees.text_of(node)),)
    if kind in trees.BOOLEANS:
        return (trees.text_of(node).lower(),)
    if kind in trees.NULLS:
        return ("null",)
    members = _members(node) if depth < _DEEPEST else None
    return None if members is None else joined(value_of(part, depth + 1) for part in members)


def joined(values: Iterable[Value | None]) -> Value | None:
    """The value of several expressions side by side, or `None` if one is not constant."""
    literals: list[str] = []
    for value in values:
        if value is None:
            return None
        literals += value
    return tuple(sorted(literals))


def literals_in(code: str) -> set[str]:
    """The strings and numbers in some lines, found without parsing. It is for quick tests.

    A list of numbers counts as one more literal, spelled as `spelling` spells its value.
    """
    found = {
        _number(number) if number else f'"{double}{single}{template}'.lower()
        for double, single, template, number in set(_LITERAL.findall(code))
    }
    for numbers in _NUMBER_LIST.findall(code):
        found.add(spelling(tuple(sorted(_number(item.strip()) for item in numbers.split(",")))))
    return found


def spelling(value: Value) -> str:
    """A whole value as one literal."""
    return ",".join(value)


def _members(node: Node) -> list[Node] | None:
    if node.type == "pair" and node.named_children[0].type == "property_identifier":
        return node.named_children[-1:]
    if node.type in _COLLECTIONS:
        return trees.parts(node)
    if node.type in _LABELLED:
        return node.named_children[-1:]
    if node.type not in trees.CALLS:
        return None
    callee = trees.callee_of(node)
    if callee is None or not _BUILDER.search(trees.text_of(callee)[-80:]):
        return None
    receiver = callee.child_by_field_name("value")  # As in Rust's `"a".to_string()`.
    return [receiver] if receiver else trees.arguments_of(node)


def _string(node: Node) -> str:
    return f'"{unquoted(node).lower()}'


def _number(text: str) -> str:
    """One spelling for `2.50`, `2.5f` and `2.5_f64`."""
    digits = _NUMBER.match(text.lower())
    try:
        number = float(digits[0].replace("_", "") if digits and "x" not in text else "")
    except ValueError:
        return text
    return f"{number:.15g}"
