"""Builds one report from several runs of a test runner.

Different tests can have the same name, as when two JavaScript tests share a title. These are called
namesakes, and they are numbered so that each keeps its own status.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Cause, Contradiction, Observation, Report, Status
from auditor.evidence.text import Cite, wellformed

SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
"""Joins a package, file or suite to a test's name. Titles contain it far less often than ` > `."""

UNNAMED = "?"
"""The prefix for a test whose package the log does not name.

With no prefix, the test would match a listed name exactly, and hide its namesakes elsewhere.
"""

# The end of "adds (namesake 2)".
_NAMESAKE_SUFFIX = regex(r" \(namesake \d+\)\Z")


def plain_name(observation: Observation) -> str:
    """A test's name without the `(namesake N)` suffix."""
    return _NAMESAKE_SUFFIX.sub("", observation.name)


def name_parts(observation: Observation) -> list[str]:
    """A test's name, split into its package or file, its suites and its own title."""
    return plain_name(observation).split(SEPARATOR)


def scope_of(observation: Observation) -> str:
    """The package, test binary or file that starts a test's name, as a breakage would name it."""
    return name_parts(observation)[0].partition(" > ")[0]


def has_a_letter(listed: str) -> bool:
    """A `could_name_a_test` check for runners whose tests are named by identifiers."""
    return any(character.isalpha() for character in listed)


class Collector:
    """Accumulates what a parser finds. Call `report` at the end to get the result."""

    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.observations: list[Observation] = []
        self.breakages: list[Breakage] = []
        self.contradictions: list[Contradiction] = []
        self.totals: Counter[Status] | None = None
        self.start: Cite | None = None
        self.crash: Cite | None = None
        self.unfinished = False
        """Whether any run started and never finished. If so, the report has no summary."""
        self._identities: list[Hashable] = []
        self._location: Hashable = None
        self._seen: dict[str, int] = defaultdict(int)
        self._summary: Cite | None = None
        self._finished_runs = 0

    @property
    def summary(self) -> Cite | None:
        """The closing line of the last run that finished. Setting a new one counts a run."""
        return self._summary

    @summary.setter
    def summary(self, cite: Cite | None) -> None:
        self._finished_runs += cite != self._summary
        self._summary = cite

    def mark_start(self, cite: Cite | None) -> None:
        """Record a line at which a run started. Only the first is kept."""
        self.start = self.start or cite

    def start_run(self, location: Hashable = None) -> None:
        """Start a new run, such as one test binary or file.

        A name that was seen in an earlier run with the same `location` is the same test run again.
        At another location it is a namesake.
        """
        self._location = location
        self._seen = defaultdict(int)

    def add(self, observation: Observation, *, same_test: bool = False) -> None:
        """Record a status. A name repeated in a run is a namesake, unless `same_test` is set."""
        name = wellformed(observation.name)
        if not (same_test and self._seen[name]):
            self._seen[name] += 1
        self._identities.append((self._location, self._seen[name]))
        self.observations.append(observation._replace(name=name))

    def add_breakage(
        self, scope: str, cite: Cite, error: tuple[Cite, ...] = (), cause: Cause = Cause.NOT_LOADED
    ) -> None:
        """Record that a scope failed to build, load or finish. An empty scope means every test."""
        self.breakages.append(Breakage(wellformed(scope), cite, error, cause))

    def mark_crashed(self, cite: Cite) -> None:
        """Record that the runner crashed. Only the first crash is cited."""
        self.crash = self.crash or cite

    def add_contradiction(self, detail: str, cite: Cite) -> None:
        """Record that the runner's totals disagree with the statuses that it printed."""
        self.contradictions.append(Contradiction("totals_disagree", detail, (cite,)))

    def add_totals(self, totals: Mapping[Status, int]) -> None:
        """Add one run's counts to the totals, without checking them."""
        if self.totals is None:
            self.totals = Counter()
        self.totals.update(totals)

    def reconcile(
        self, totals: Mapping[Status, int], named: Mapping[Status, int], cite: Cite
    ) -> None:
        """Add one run's totals, and check them against the counts of its named tests.

        Fewer named passes than counted ones is normal, since many reporters name only failures.
        """
        self.add_totals(totals)
        passed, named_passed = totals.get(Status.PASSED, 0), named.get(Status.PASSED, 0)
        if named_passed > passed:
            self.add_contradiction(
                f"{named_passed} passes are named, but {passed} are counted", cite
            )
        else:
            self.compare_failures(_count_failures(totals), named, cite)

    def compare_failures(self, counted: int, named: Mapping[Status, int], cite: Cite) -> None:
        """Record a contradiction if the totals and names disagree on whether any test failed."""
        failures = _count_failures(named)
        if failures and not counted:
            self.add_contradiction(f"{failures} failures are named, but none is counted", cite)
        elif counted and not failures and named.get(Status.PASSED):
            self.add_contradiction(f"{counted} failures are counted, but none is named", cite)

    def report(self) -> Report | None:
        """The finished report, or `None` if no output of this runner was seen."""
        seen = self.observations or self.breakages or self.summary or self.crash
        if not (seen or self.unfinished):
            return None
        return Report(
            self.runner,
            self._number_namesakes(),
            tuple(self.breakages),
            None if self.totals is None else dict(self.totals),
            None if self.unfinished else self.summary,
            self.crash,
            tuple(self.contradictions),
            self.start,
            max(self._finished_runs + self.unfinished, 1),
        )

    def _number_namesakes(self) -> tuple[Observation, ...]:
        """Add `(namesake N)` to tests that share a name, and keep that name as an alias.

        The first is renamed too. Otherwise a listed name would match only the first, whose pass
        would hide a failure of the second.
        """
        numbers: dict[str, dict[Hashable, int]] = {}
        pairs = list(zip(self.observations, self._identities, strict=True))
        for observation, identity in pairs:
            known = numbers.setdefault(observation.name, {})
            known.setdefault(identity, len(known) + 1)
        numbered = []
        for observation, identity in pairs:
            namesakes = numbers[observation.name]
            if len(namesakes) == 1:
                numbered.append(observation)
            else:
                name = f"{observation.name} (namesake {namesakes[identity]})"
                aliases = (observation.name, *observation.aliases)
                numbered.append(observation._replace(name=name, aliases=aliases))
        return tuple(numbered)


def _count_failures(counts: Mapping[Status, int]) -> int:
    return counts.get(Status.FAILED, 0) + counts.get(Status.ERROR, 0)
