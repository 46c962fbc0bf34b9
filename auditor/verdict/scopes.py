"""Finds the broken file, package or class that holds a listed test.

Thousands of files may fail to load under a list of thousands of tests, so trying each pair would
take minutes. The index only narrows the search: the runner's `scope_contains` still decides.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Cause
from auditor.runners.base import Runner

_FEWEST_INDEXED = 20
_LONGEST_KEY = 6
_WORD = regex(r"\w+")


class BrokenScopes:
    """A report's breakages, one for each scope."""

    def __init__(self, breakages: Iterable[Breakage], runner: Runner) -> None:
        self._runner = runner
        # A bare name may be in any scope, and one that never loaded hides the most.
        self._breakages = sorted(
            {breakage.scope: breakage for breakage in breakages}.values(),
            key=lambda breakage: breakage.cause is not Cause.NOT_LOADED,
        )
        self._by_key: dict[str, list[int]] = defaultdict(list)
        """Each breakage's position, under the rarest piece of its clue, or else under ""."""
        if len(self._breakages) >= _FEWEST_INDEXED:
            keys = [_keys_of(runner.scope_clue(one.scope)) for one in self._breakages]
            uses = Counter(key for own in keys for key in own)
            for position, own in enumerate(keys):
                rarest = min(own, key=lambda key: (uses[key], -len(key)), default="")
                self._by_key[rarest].append(position)
        self._lengths = {len(key) for key in self._by_key if key}

    def holding(self, name: str) -> Breakage | None:
        """The first of them that holds the named test."""
        for breakage in self._candidates(name):
            if not breakage.scope or self._runner.scope_contains(breakage.scope, name):
                return breakage
        return None

    def _candidates(self, name: str) -> Iterable[Breakage]:
        if not self._lengths:
            return self._breakages
        pieces = {name[at : at + size] for size in self._lengths for at in range(len(name))}
        keys = self._by_key.keys() & {"", *pieces}
        # The first is always tried, for a name so bare that every scope holds it.
        positions = {0, *(position for key in keys for position in self._by_key[key])}
        return map(self._breakages.__getitem__, sorted(positions))


def _keys_of(clue: str) -> set[str]:
    """The short pieces of a clue's words."""
    return {
        word[at : at + _LONGEST_KEY]
        for word in _WORD.findall(clue)
        for at in range(max(len(word) - _LONGEST_KEY, 0) + 1)
    }
