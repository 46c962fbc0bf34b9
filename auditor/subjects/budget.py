"""The sum of tokens or of money at which a run starts no more rounds."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.evidence.rounds import total

_SPELLING = regex(
    r"(\$|usd)? ?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d[\d_]*(?:\.\d+)?(?:e\d)?|\.\d+) ?([km])? ?"
    r"(\$|usd|dollars?|tokens?)?"
)
_FACTORS = {None: 1, "k": 1e3, "m": 1e6}


class Budget(NamedTuple):
    """A limit on what all the rounds of a namespace spend."""

    measure: str
    """`tokens` or `cost`, as in a subject's reply."""
    limit: float

    def spent(self, usages: Iterable[Mapping[str, Any]]) -> float:
        """Add up what these rounds reported."""
        return total(usage.get(self.measure, 0) for usage in usages) or 0

    def spell(self, amount: float) -> str:
        """Write an amount with its unit."""
        return f"${amount:,.6g}" if self.measure == "cost" else f"{amount:,.0f} tokens"


Sums = str | float | Sequence[str | float] | None
"""The value of `budget`: one sum, several, or none."""


def read_budgets(given: Sums) -> list[Budget]:
    """Read each sum that was given."""
    sums = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return [read_budget(one) for one in sums if one is not None]


def read_budget(given: str | float) -> Budget:
    """Read `500000`, `2M` or `500k tokens` as tokens, and `$25` or `25usd` as money."""
    found = _SPELLING.fullmatch(str(given).strip().lower())
    if found:
        before, number, factor, after = found.groups()
        amount = round(float(re.sub("[,_]", "", number)) * _FACTORS[factor], 9)
        in_tokens = (after or "").startswith("token")
        if (before or after) and not in_tokens:
            return Budget("cost", amount)
        # "25.00" is more likely money than tokens, so it must say which.
        if not before and amount.is_integer() and (factor or after or not _has_cents(given)):
            return Budget("tokens", amount)
    raise InputError(
        f"The budget {given!r} is neither a whole number of tokens nor a sum of dollars.",
        "Write tokens as 500000 or 2M, and dollars as 25usd or '$25'.",
    )


def _has_cents(given: str | float) -> bool:
    return isinstance(given, str) and "." in given and "e" not in given.lower()
