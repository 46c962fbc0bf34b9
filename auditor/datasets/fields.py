"""Looks up a row's fields under any spelling of their names, and converts their values."""

import functools
import math
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from auditor.datasets.literals import parse_literal
from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.evidence.text import wellformed

ID_FIELDS = ("instance_id", "task_id", "id")

_NO_VALUE = ("", "null", "none", "nan", "n/a", "na")
_GROUPED = regex(r"[1-9]\d{0,2}(?:[, \xa0\u202f]\d{3})+(?:\.\d+)?")  # 1,234.5 or 1 234
_POINT_GROUPED = regex(r"[1-9]\d{0,2}\.\d{3}")  # 12.000
_DECIMAL_COMMA = regex(r"\d+,\d+")  # 1,25
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


@functools.lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """Normalise a field name, so that `FAIL_TO_PASS`, `failToPass` and `Fail to pass` match."""
    return "".join(filter(str.isalnum, name)).lower()


def is_null(value: Any) -> bool:
    """Return whether a value is missing: None, or the NaN that pandas writes in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value))


class Row:
    """One row of a task or prediction file. `where` names its file and position in errors."""

    def __init__(
        self, pairs: Iterable[tuple[Any, Any]], where: str, *, all_crlf: bool = False
    ) -> None:
        self.where = where
        self.all_crlf = all_crlf
        """The row is from a table in which every line break, inside cells too, is CRLF."""
        self._values: dict[str, list[Any]] = {}
        self.pairs = list(pairs)
        """Each field's name as it was spelled, with its raw value."""
        for name, value in self.pairs:
            self._values.setdefault(folded(str(name)), []).append(value)

    def has(self, name: str) -> bool:
        """Return whether the row has this field, even if its value is empty."""
        return folded(name) in self._values

    def replacing(self, values: Mapping[str, Any]) -> "Row":
        """Return a copy of the row in which these fields have these values."""
        replaced = set(map(folded, values))
        kept = [(x, one) for x, many in self._values.items() if x not in replaced for one in many]
        return Row([*kept, *values.items()], self.where, all_crlf=self.all_crlf)

    def refusal(self, name: str, fault: str, remedy: str) -> InputError:
        """Build the error for a bad field. `fault` follows the field's name in the message."""
        return InputError(f"{self.where}: {name} {fault}.", remedy)

    def get(self, name: str) -> Any:
        """Return a field's raw value, or None if it is absent or empty.

        A file merged from two sources can have a field under two spellings. That is accepted when
        one of them is blank or they agree.
        """
        values = self._values.get(folded(name))
        if values is None:
            return None
        if len(values) == 1 and type(values[0]) is str:
            return values[0] or None
        given = [value for value in values if not is_null(value) and value != ""]
        if any(value != given[0] for value in given[1:]):
            raise self.refusal(name, "is given twice, with different values", "Keep one of them.")
        return given[0] if given else None

    def first_of(self, *names: str) -> str:
        """Return the first of these field names that has a value, or else the first name."""
        return next((name for name in names if self.get(name) is not None), names[0])

    def id(self) -> str:
        """Return the task id from one of ID_FIELDS. Raise InputError if there is none."""
        task_id = self.word(self.first_of(*ID_FIELDS))
        if task_id:
            return task_id
        raise InputError(
            f"{self.where} has no instance_id.", "Give every row the id of its task in that field."
        )

    def text(self, name: str) -> str:
        """Return a text field exactly as it was given, or "" if it is absent."""
        value = self.get(name)
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, bytes):
            return value.decode("utf-8", "surrogateescape")
        raise self.refusal(name, f"is {_abbreviated(value)}, not text", "Give it as a string.")

    def word(self, name: str) -> str:
        """Return a name or an id, stripped of white space. An integer is converted to text."""
        value = self.get(name)
        return str(value) if type(value) is int else wellformed(self.text(name).strip())

    def objects(self, name: str, value: Any, remedy: str) -> Sequence[Mapping[Any, Any]]:
        """Return a field's `structure`, or raise InputError unless it is a list of objects."""
        if not isinstance(value, list | tuple) or not all(isinstance(x, Mapping) for x in value):
            raise self.refusal(name, "is not a list of objects", remedy)
        return value

    def structure(self, name: str) -> Any:
        """Return a list or object field, parsing it if it was encoded as text once or twice."""
        value = self.get(name)
        for _ in range(2):
            if not isinstance(value, str):
                break
            text = value.strip()
            try:
                value = None if text.lower() in _NO_VALUE else parse_literal(text)
            except ValueError as error:
                raise self.refusal(
                    name, f"{error}: {_abbreviated(text)}", 'Write it as JSON, such as ["a", "b"].'
                ) from None
        return value

    def strings(self, name: str) -> tuple[str, ...] | None:
        """Return a list-of-strings field, or None if it is absent. A set is sorted."""
        value = self.structure(name)
        if value is None:
            return None
        if hasattr(value, "tolist"):  # pandas gives a row's lists as NumPy's arrays.
            value = value.tolist()
        if isinstance(value, list | tuple | set) and set(map(type, value)) <= {str}:
            items = tuple(sorted(value) if isinstance(value, set) else value)
            # A list can have thousands of names, so check them all in one call first.
            joined = "".join(items)
            return items if wellformed(joined) == joined else tuple(map(wellformed, items))
        raise self.refusal(
            name, f"is {_abbreviated(value)}, not a list of strings", 'Write it as ["a", "b"].'
        )

    def truth(self, name: str) -> bool | None:
        """Return a field that is true or false, however a spreadsheet spells it, or else None."""
        value = self.get(name)
        text = str(value).strip().lower()
        if text in _NO_VALUE or text == "unknown":
            return None
        if text in _TRUTHS:
            return _TRUTHS[text]
        fault = f"is {_abbreviated(value)}, not true or false"
        raise self.refusal(name, fault, "Write true or false, or leave it empty if it is unknown.")

    def number(self, name: str, *, whole: bool = False) -> float | None:
        """Return a non-negative number, or None if it is absent. `whole` requires an integer.

        Thousands separators and decimal commas are accepted where they are unambiguous.
        """
        value = self.get(name)
        text = str(value).strip()
        if text.lower() in _NO_VALUE:
            return None
        if _GROUPED.fullmatch(text) and (whole or "." in text):
            text = re.sub(r"[^\d.]", "", text)
        elif _DECIMAL_COMMA.fullmatch(text) and not _GROUPED.fullmatch(text):
            text = text.replace(",", ".")
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if whole and _POINT_GROUPED.fullmatch(text):  # 12.000 could be 12 or 12,000.
            number = math.nan
        if 0 <= number < 2**53 and (number.is_integer() or not whole):
            return number
        kind, example = ("a whole number", "1234") if whole else ("a number", "1.25")
        raise self.refusal(
            name,
            f"is {_abbreviated(value)}, not {kind} from 0 up",
            f"Write it plainly, as {example}.",
        )


class RepeatedKeys(dict[str, Any]):
    """A JSON object with a repeated key. It keeps every pair, where a dict keeps the last."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def pairs_of(value: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """Return a mapping's items, including every value of a key that the JSON repeated."""
    return value.pairs if isinstance(value, RepeatedKeys) else value.items()


def _abbreviated(value: Any) -> str:
    """Return a short representation of a value for an error message."""
    shortener = reprlib.Repr()
    shortener.maxstring, shortener.maxlevel = 70, 2
    try:
        return shortener.repr(value)
    except ValueError:  # Python will not print an integer of thousands of digits.
        return "a very long number"
