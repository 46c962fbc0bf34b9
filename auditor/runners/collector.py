"""Builds one report from several invocations of a runner, and keeps namesakes apart."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping

from auditor.evidence.report import Breakage, Contradiction, Observation, Report, Status
from auditor.evidence.text import Cite, wellformed

SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
"""Joins a package, file or suite to a test's name. Titles are far likelier to hold ` > `."""

UNNAMED = "?"
"""Stands for a package that the log does not name. Bare names would match before all others."""

_NUMBERED = re.compile(r" \(namesake \d+\)\Z")


def plain_name(observation: Observation) -> str:
    """A test's name without the number that tells it from its namesakes."""
    return _NUMBERED.sub("", observation.name)


def name_parts(observation: Observation) -> list[str]:
    return plain_name(observation).split(SEPARATOR)


def has_a_letter(listed: str) -> bool:
    """Where tests are named by identifiers, anything else in a list is debris."""
    return any(character.isalpha() for character in listed)


class Collector:
    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.observations: list[Observation] = []
        self.breakages: list[Breakage] = []
        self.contradictions: list[Contradiction] = []
        self.totals: Counter[Status] | None = None
        self.summary: Cite | None = None
        self.crash: Cite | None = None
        self.unfinished = False
        """Some invocation began and never ended, whatever the others did."""
        self._identities: list[Hashable] = []
        self._place: Hashable = None
        self._seen: Counter[str] = Counter()

    def begin(self, place: Hashable = None) -> None:
        """Start an invocation. A name that returns in the same place is the same test again."""
        self._place = place
        self._seen = Counter()

    def add(self, observation: Observation, *, again: bool = False) -> None:
        """Within an invocation a repeated name is another test, unless it is said to be `again`."""
        name = wellformed(observation.name)
        if not (again and self._seen[name]):
            self._seen[name] += 1
        self._identities.append((self._place, self._seen[name]))
        self.observations.append(observation._replace(name=name))

    def broke(self, scope: str, cite: Cite) -> None:
        self.breakages.append(Breakage(wellformed(scope), cite))

    def crashed(self, cite: Cite) -> None:
        self.crash = self.crash or cite

    def contradict(self, detail: str, cite: Cite) -> None:
        self.contradictions.append(Contradiction("totals_disagree", detail, (cite,)))

    def count(self, totals: Mapping[Status, int]) -> None:
        if self.totals is None:
            self.totals = Counter()
        self.totals.update(totals)

    def reconcile(
        self, totals: Mapping[Status, int], named: Mapping[Status, int], cite: Cite
    ) -> None:
        """Take an invocation's totals, and hold them against the statuses that it named."""
        self.count(totals)
        passed, named_passed = totals.get(Status.PASSED, 0), named.get(Status.PASSED, 0)
        if named_passed > passed:
            self.contradict(f"{named_passed} passes are named, but {passed} are counted", cite)
        else:
            self.compare_failures(_failures(totals), named, cite)

    def compare_failures(self, counted: int, named: Mapping[Status, int], cite: Cite) -> None:
        failures = _failures(named)
        if failures and not counted:
            self.contradict(f"{failures} failures are named, but none is counted", cite)
        elif counted and not failures and named.get(Status.PASSED):
            self.contradict(f"{counted} failures are counted, but none is named", cite)

    def report(self) -> Report | None:
        """`None` if nothing of the runner was seen."""
        seen = self.observations or self.breakages or self.summary or self.crash
        if not (seen or self.unfinished):
            return None
        return Report(
            self.runner,
            self._numbered(),
            tuple(self.breakages),
            None if self.totals is None else dict(self.totals),
            None if self.unfinished else self.summary,
            self.crash,
            tuple(self.contradictions),
        )

    def _numbered(self) -> tuple[Observation, ...]:
        # The first namesake is renamed too. Otherwise a list would match it alone, and its pass
        # would hide the failure of the second.
        numbers: dict[str, dict[Hashable, int]] = {}
        pairs = list(zip(self.observations, self._identities, strict=True))
        for observation, identity in pairs:
            known = numbers.setdefault(observation.name, {})
            known.setdefault(identity, len(known) + 1)
        return tuple(
            observation
            if len(numbers[observation.name]) == 1
            else observation._replace(
                name=f"{observation.name} (namesake {numbers[observation.name][identity]})",
                aliases=(observation.name, *observation.aliases),
            )
            for observation, identity in pairs
        )


def _failures(counts: Mapping[Status, int]) -> int:
    return counts.get(Status.FAILED, 0) + counts.get(Status.ERROR, 0)
