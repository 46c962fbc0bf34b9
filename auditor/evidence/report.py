"""What a test runner said, before any list of expected tests is consulted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from auditor.evidence.text import Cite


class Status(StrEnum):
    """The four results that every runner's own words are reduced to."""

    PASSED = "PASSED"
    FAILED = "FAILED"
    ERROR = "ERROR"
    SKIPPED = "SKIPPED"


# For loops over every test: Python 3.11 takes ten times as long to find an enum's member.
PASSED, FAILED, ERROR, SKIPPED = Status.PASSED, Status.FAILED, Status.ERROR, Status.SKIPPED
BAD = (FAILED, ERROR)

XFAIL_WORDS = frozenset({"XFAIL", "SUBXFAIL", "xfail", "xfailed", "expected failure", "f"})
"""What pytest, its report files, unittest and sympy call a test that failed as was expected."""


class Observation(NamedTuple):
    """One status that a runner gave one test."""

    name: str
    """The runner's full name for the test."""
    status: Status
    """An XFAIL that ran and a non-strict XPASS are PASSED; an xfail that never ran is SKIPPED."""
    raw: str
    """The runner's own word, such as `XPASS` or `ok`."""
    cite: Cite
    in_fixture: bool = False
    """An ERROR in set-up or tear-down, not in the test's body."""
    aliases: tuple[str, ...] = ()
    """Other names that a list may know the test by, such as its docstring."""
    error: tuple[Cite, ...] = ()
    """The lines of a failure's own error, without its traceback or what the test printed.

    A parser may leave it empty, and `verdict/own_errors.py` then looks for the error in the log.
    """
    doubt: Cite | None = None
    """For a pass, the line that counts an unnamed failure which may be this test's."""


def plain_observation(
    name: str, status: Status, raw: str, cite: Cite, aliases: tuple[str, ...] = ()
) -> Observation:
    """An observation with no error and no doubt, made in half the time that the class takes."""
    return tuple.__new__(Observation, (name, status, raw, cite, False, aliases, (), None))


class Cause(StrEnum):
    """Why the tests of a file, package or class did not all get a status."""

    NOT_LOADED = "not_loaded"
    """It could not be built, collected or set up."""
    DIED = "died"
    """Its own process was killed, exited or crashed, so none of its results count."""
    CUT_SHORT = "cut_short"
    """A test failed in a way that stopped the rest. Its failures count, but not its passes."""
    NOT_REACHED = "not_reached"
    """It is known to exist, and the runner stopped at a failure before it got there."""


class Breakage(NamedTuple):
    """Tests that could not be built, set up or finished, while the runner itself carried on."""

    scope: str
    """The file, module, package or class, as the runner names it. Empty means every test."""
    cite: Cite
    error: tuple[Cite, ...] = ()
    """As `Observation.error`."""
    cause: Cause = Cause.NOT_LOADED


class Contradiction(NamedTuple):
    """A place where a runner's report disagrees with itself."""

    reason: str
    detail: str
    cites: tuple[Cite, ...]


@dataclass(frozen=True, slots=True)
class Report:
    """Everything that one runner's parser read from the test output."""

    runner: str
    observations: tuple[Observation, ...] = ()
    """In the order printed. A runner may report one test more than once."""
    breakages: tuple[Breakage, ...] = ()
    totals: Mapping[Status, int] | None = None
    """The runner's own counts, where it printed them."""
    summary: Cite | None = None
    """The runner's closing line, or that of an orderly stop. `None` means it never got there."""
    crash: Cite | None = None
    """The runner broke or was interrupted, even if it went on to print a summary."""
    contradictions: tuple[Contradiction, ...] = ()
    """Where the report disagrees with itself, by this runner's rules."""
    start: Cite | None = None
    """The runner's first line, used to recognise a runner that one of the tests started."""
    runs: int = 1
    """How many times the runner was started."""

    @property
    def went_wrong(self) -> bool:
        """Whether the runner reports a failure or an error anywhere, named or not."""
        totals = self.totals or {}
        return bool(
            self.breakages
            or any(totals.get(status) for status in BAD)
            or failures_among(self.observations)
        )


def failures_among(observations: Iterable[Observation]) -> list[Observation]:
    """The observations that are FAILED or ERROR."""
    # Most tests pass, and the first check is the quicker one.
    return [seen for seen in observations if seen.status is not PASSED and seen.status in BAD]
