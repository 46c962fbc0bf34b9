"""The outcome of the runs that test a scorer on one task."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

ControlStatus = Literal["proved", "failed", "rejected"]

CONTROL_NAMESPACES = "controls/"
"""How the names of the namespaces that hold the runs of controls begin."""


@dataclass(frozen=True, slots=True)
class ControlRun:
    name: str
    """`no-patch`, `gold`, `gold-again`, or `mutant:` and the mutant's name."""
    outcome: str
    category: str
    reason: str
    detail: str
    namespace: str
    """Where the run's evidence is kept. Its arm there is `name`."""


@dataclass(frozen=True, slots=True)
class Control:
    task: str
    repository: str
    status: ControlStatus
    reason: str
    detail: str
    scorer: str
    harness: str
    sample: str
    runs: tuple[ControlRun, ...] = ()
    findings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        runs = tuple(ControlRun(**run) for run in body["runs"])
        return cls(**{**body, "runs": runs, "findings": tuple(body["findings"])})
