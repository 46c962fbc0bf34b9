"""The small changes that make a source mutant, each a replacement of one node of a syntax tree.

A surviving mutant is reported as a weakness of the tests. So code whose changes no test could be
expected to notice is left alone: logging, imports, annotations, decorators and tuning arguments.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import TYPE_CHECKING, NamedTuple

from auditor.evidence.patterns import regex
from auditor.syntax import trees

if TYPE_CHECKING:
    from tree_sitter import Node


class Operator(IntEnum):
    """A kind of change. Mutants are drawn from the kinds in turn, in this order."""

    TEXT = auto()
    HUNK = auto()
    BOUNDARY = auto()
    OPERAND = auto()
    CONSTANT = auto()
    MEMBER = auto()
    STATEMENT = auto()
    ARITHMETIC = auto()
    CONDITION = auto()
    RETURN = auto()
    ASSIGNMENT = auto()


BLUNT = (Operator.CONDITION, Operator.RETURN, Operator.ASSIGNMENT, Operator.STATEMENT)
"""The kinds that tests catch most readily."""


class Replacement(NamedTuple):
    """A replacement of the bytes from `start` to `end`."""

    operator: Operator
    start: int
    end: int
    text: str


_OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is"}
_OPPOSITES |= {"in": "not in", "not in": "in"}
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "+=": "-=", "-=": "+="}
_TRUTH = {"True": "False", "False": "True", "true": "false", "false": "true"}
_NOTHING = {"python": "None", "ruby": "nil", "javascript": "null", "php": "null"}
_CONCATENATES = ("python", "javascript", "typescript", "tsx", "go", "java")

_BINARY = trees.OPERATIONS | {"binary", "augmented_assignment", "augmented_assignment_expression"}
_STRINGS = trees.STRINGS | {"encapsed_string"}
_CONDITIONAL = trees.BRANCHES | {"conditional_expression", "conditional", "else_if_clause"}
_CONDITIONAL |= {"if", "elsif", "unless", "if_modifier", "unless_modifier", "if_clause"}
_RAISES = {"raise_statement", "throw_statement", "throw_expression"}
_JUMPS = {"break_statement", "continue_statement"}
_UNCHANGED = regex(
    r"import_\w+|future_import_statement|use_declaration|preproc_include|package_\w+|decorator"
    r"|type|type_(?:annotation|arguments|parameters|alias\w*)|(?:marker_)?annotation"
    r"|attribute_item|assert_statement|format_specifier|(?:raw_)?string_tag"
)
_UNCHANGED_TEXT = regex(
    rb"(?:[\w.]*\.)?_?(?i:log|logger|logging|warnings|console)(?:\.|::|->)\w+!?\("
    rb"|(?:debug|trace|info|warn|debug_assert\w*)!\(|if (?:\w+\.)?TYPE_CHECKING|__\w+__ ?[+:]?="
    rb"|(?:stacklevel|maxsize|timeout|buffering|chunk_?size|help)=|require(?:_relative)?[ (]"
)
_MAKES_ERROR = regex(rb"(?:new )?[\w.:]*(?:Error|Errorf|Exception|Warning|errors\.New|panic!?)\(")
_OPENING = regex(r"(?P<prefix>[a-zA-Z]{0,2}#*)(?:\"\"\"|'''|[\"'`])")
_TEXT_METHOD = regex(r"\.(?:format|join|Sprintf)$")


def is_left_alone(node: Node) -> bool:
    """Whether nothing in this subtree is worth changing."""
    return (
        trees.is_docstring(node)
        or trees.is_test(node)
        or _UNCHANGED.fullmatch(node.type) is not None
        or (_is_small(node) and _UNCHANGED_TEXT.match(node.text or b"") is not None)
    )


def changes_of(node: Node, language: str, tests: str) -> Iterator[tuple[Node, Replacement]]:
    """Each change that starts from this node, with the node that gold must have written part of.

    `tests` is the text of the task's tests, which shows whether they care about a message.
    """
    kind, text = node.type, trees.text_of(node) if _is_small(node) else ""
    if kind in _CONDITIONAL:
        yield from _conditions(node, language)
    if kind in _BINARY:
        yield from ((node, change) for change in _operations(node))
    elif kind in trees.RETURNS or kind == "return":
        yield from ((node, change) for change in _returns(node, language))
    elif kind in _STRINGS and text:
        yield from ((node, change) for change in _texts(node, text, tests))
    elif text in _TRUTH and node.named_child_count == 0:
        yield node, _replace(Operator.CONSTANT, node, _TRUTH[text])
    elif kind in trees.NUMBERS and re.fullmatch(r"[0-9]{1,18}(?:\.[0-9]+)?", text):
        whole, dot, fraction = text.partition(".")
        yield node, _replace(Operator.CONSTANT, node, f"{int(whole) + 1}{dot}{fraction}")
    elif kind in ("tuple", "list", "set", "array", "argument_list"):
        yield from _members(node)
    elif kind == "assignment" and language in _NOTHING:
        value = node.child_by_field_name("right")
        if value is not None and _is_something(value):
            yield value, _replace(Operator.ASSIGNMENT, value, _NOTHING[language])
    if _is_removable(node):
        yield node, _replace(Operator.STATEMENT, node, "pass" if language == "python" else "")


def _is_small(node: Node) -> bool:
    """Whether the node is no block, and short enough to read as text at each visit."""
    is_block = node.type.endswith(
        ("block", "module", "program", "statement_list", "body_statement")
    )
    return not is_block and node.end_byte - node.start_byte < 2000


def _replace(operator: Operator, node: Node, text: str) -> Replacement:
    return Replacement(operator, node.start_byte, node.end_byte, text)


def _conditions(branch: Node, language: str) -> Iterator[tuple[Node, Replacement]]:
    condition = branch.child_by_field_name("condition")
    if language == "python" and condition is None:
        condition = trees.parts(branch)[0 if branch.type == "if_clause" else 1]
    if condition is None or condition.type.startswith("let_"):
        return
    negated = f"{'not ' if language == 'python' else '!'}({trees.text_of(condition)})"
    if condition.type in ("parenthesized_expression", "condition_clause"):
        negated = f"({negated})"
    yield condition, _replace(Operator.CONDITION, condition, negated)


def _operations(node: Node) -> Iterator[Replacement]:
    signs = [child for child in node.children if not child.is_named]
    operands = trees.parts(node)
    for sign in signs:
        if sign.type in _BOUNDARIES:
            yield _replace(Operator.BOUNDARY, sign, _BOUNDARIES[sign.type])
        elif sign.type in _OPPOSITES and not _is_whole_condition(node):
            yield _replace(Operator.CONDITION, sign, _OPPOSITES[sign.type])
        elif sign.type in _ARITHMETIC and not _is_text(node):
            yield _replace(Operator.ARITHMETIC, sign, _ARITHMETIC[sign.type])
        if sign.type in ("and", "or", "&&", "||", "+", "-", "*") and len(operands) == 2:
            for kept in reversed(operands):
                yield _replace(Operator.OPERAND, node, trees.text_of(kept))


def _is_whole_condition(node: Node) -> bool:
    """Its opposite would repeat the mutant that negates the condition."""
    parent = node.parent
    if parent is not None and parent.type in ("parenthesized_expression", "condition_clause"):
        parent = parent.parent
    return parent is not None and parent.type in _CONDITIONAL


def _returns(statement: Node, language: str) -> Iterator[Replacement]:
    for value in trees.parts(statement)[:1]:
        text = trees.text_of(value)
        if language in _CONCATENATES and _is_text(value):
            # A test that checks only one end of a string misses one of these.
            yield _replace(Operator.TEXT, value, f'"XX" + ({text})')
            yield _replace(Operator.TEXT, value, f'({text}) + "XX"')
        if language in _NOTHING and _is_something(value):
            yield _replace(Operator.RETURN, value, _NOTHING[language])


def _is_something(value: Node) -> bool:
    """Most code cannot tell nothing from another false value, so those are not replaced by it."""
    return trees.text_of(value) not in (*_NOTHING.values(), "False", "false", "0", "''", '""')


def _is_text(node: Node) -> bool:
    """Whether an expression plainly gives a string."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in _STRINGS:
            return not trees.text_of(node).startswith(("b", "B", "rb"))
        if node.type in trees.CALLS:
            callee = trees.text_of(trees.callee_of(node))
            if _TEXT_METHOD.search(callee) and callee.startswith(('"', "'", "fmt.", "os.path.")):
                return True
        elif node.type in _BINARY and any(sign.type in ("+", "+=", "%") for sign in node.children):
            pending += trees.parts(node)
        elif node.type in ("parenthesized_expression", "concatenated_string") or (
            node.type == "expression_list" and node.named_child_count == 1
        ):
            pending += trees.parts(node)[:1]
    return False


def _texts(node: Node, text: str, tests: str) -> Iterator[Replacement]:
    opening = _OPENING.match(text)
    if opening is None or node.type.startswith(("char", "rune")):
        return
    content = text[opening.end() :].rstrip("\"'`#")
    if _is_message(node):
        # Most tests rightly ignore a message. One that quotes its end claims to check it.
        ending = " ".join(content.split()[-2:]).rstrip(".")
        if len(ending) < 6 or ending not in tests:
            return
    # The first letter is replaced, since text put before it would pass a search for the whole.
    start = node.start_byte + opening.end()
    replaces = content[:1].isascii() and content[:1].isalnum()
    operator = Operator.TEXT if " " in content or "{" in content else Operator.CONSTANT
    yield Replacement(operator, start, start + replaces, "Y" if content[:1] in ("x", "X") else "X")


def _is_message(node: Node) -> bool:
    above = node.parent
    for _ in range(6):
        if above is None or above.type.endswith("block"):
            break
        if above.type in _RAISES or (_is_small(above) and _MAKES_ERROR.match(above.text or b"")):
            return True
        above = above.parent
    return False


def _members(node: Node) -> Iterator[tuple[Node, Replacement]]:
    """Drop one member of a collection, or one keyword argument."""
    members = trees.parts(node)
    if len(members) < 2 or not _is_small(node) or _is_message(node):
        return
    if node.parent is not None and node.parent.type in (*trees.RETURNS, "binary_operator"):
        return  # A shorter result or format only crashes.
    for index, member in enumerate(members):
        is_optional = node.type != "argument_list" or member.type == "keyword_argument"
        if is_optional and not is_left_alone(member):
            if index + 1 < len(members):
                end = members[index + 1].start_byte
            else:
                end = node.children[-1].start_byte
            # A pair must stay a tuple: `(b)` would be its member.
            if node.type == "tuple" and len(members) == 2:
                yield (
                    member,
                    _replace(Operator.MEMBER, node, f"({trees.text_of(members[1 - index])},)"),
                )
            else:
                yield member, Replacement(Operator.MEMBER, member.start_byte, end, "")


def _is_removable(node: Node) -> bool:
    """A statement that has an effect. Removing one that declares a name would only crash."""
    if node.type in _RAISES | _JUMPS or node.type == "assignment_statement":
        return True
    if node.type != "expression_statement" or node.named_child_count == 0:
        return False
    inner = node.named_children[0]
    if inner.type == "assignment":
        target = inner.child_by_field_name("left")
        if target is not None and target.type in ("attribute", "subscript"):
            return True
        # `x = f(x)` rebinds a name that stays defined without it.
        value = trees.text_of(inner.child_by_field_name("right"))
        return trees.text_of(target) in re.findall(r"\w+", value)
    has_effect = inner.type in trees.CALLS or "assignment" in inner.type or "call" in inner.type
    return has_effect and not is_left_alone(inner)
