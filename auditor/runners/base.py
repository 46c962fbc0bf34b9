"""What auditor needs to know about a test runner."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from auditor.evidence.report import Observation, Report
from auditor.evidence.text import Stream


def _no_other_names(observation: Observation) -> Iterable[str]:
    return ()


def _any_name(listed: str) -> bool:
    return bool(listed.strip())


def _by_prefix(scope: str, listed: str) -> bool:
    return listed.startswith(scope)


@dataclass(frozen=True, slots=True)
class Runner:
    name: str
    parse: Callable[[Sequence[Stream]], Report | None]
    """Returns `None`, and quickly, for output that is not this runner's. It never raises."""
    lossy_names: Callable[[Observation], Iterable[str]] = _no_other_names
    """What the parsers that made the public lists would have called a test."""
    could_name_a_test: Callable[[str], bool] = _any_name
    """False for debris in a list, such as `[100%]`."""
    covers: Callable[[str, str], bool] = _by_prefix
    """Whether a breakage's scope holds a listed name."""
