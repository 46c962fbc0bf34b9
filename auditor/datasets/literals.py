"""Parses lists and objects that were saved as text: JSON, or what Python and NumPy print.

Nothing here evaluates code.
"""

import ast
import json
import warnings
from typing import Any

from auditor.evidence.patterns import regex
from auditor.files import limits

# One quoted Python string (group 1), and the comma after it if there is one (group 2).
_STRING = regex(
    r"""\s*u?('[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*")\s*(,?)""",
)


def parse_literal(text: str) -> Any:
    """Parse text as JSON, a Python literal or a printed NumPy array of strings.

    Otherwise raise ValueError, with a message that completes the sentence "The field ...".
    """
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of an unknown escape, and keeps it.
        try:
            strings = _flat_string_list(text)
            return _python_literal(text) if strings is None else strings
        except (SyntaxError, TypeError, MemoryError, RecursionError):
            raise ValueError("is neither JSON nor a Python literal") from None


def _flat_string_list(text: str) -> list[str] | None:
    """Parse a flat list of strings of any length. Return None if the text is something else.

    NumPy prints `['a' 'b']`, and pandas saves that in CSV. Python would read it as one name, `ab`.
    """
    if text[:1] + text[-1:] not in ("[]", "()"):
        return None
    found, commas, position = [], [], 1
    while match := _STRING.match(text, position):
        found.append(_python_literal(match[1]) if "\\" in match[1] else match[1][1:-1])
        commas.append(match[2])
        position = match.end()
    rest = text[position:-1].strip()
    if rest.startswith("..."):
        raise ValueError("was shortened with '...' when it was saved")
    if len(set(commas[:-1])) > 1:
        raise ValueError("lacks a comma between two items")
    if found and rest:
        raise ValueError("holds an item that is not quoted text")
    return None if rest else found


def _python_literal(text: str) -> Any:
    if len(text) > limits.LARGEST_LITERAL:
        raise ValueError(f"is not JSON, and is over {limits.spelled(limits.LARGEST_LITERAL)}")
    try:
        return ast.literal_eval(text)
    except ValueError as error:
        raise SyntaxError from error
