"""What a worker is asked to run, and what it returns. Neither holds anything of the ledger."""

from collections.abc import Mapping
from typing import NamedTuple

from auditor.evidence.record import Capture, CellKey
from auditor.evidence.task import Mutant, Task


class Job(NamedTuple):
    key: CellKey
    task: Task
    patch: bytes | None
    """`None` when no submission is known."""
    control: bool = False
    mutant: Mutant | None = None
    pin: str | None = None
    """The digest to run for the task's image tag."""
    seconds: int | None = None
    """A shorter deadline for the tests than the plan's."""
    wants_sources: bool = False
    """Also return the files that hold the targets, to make mutants from."""

    @property
    def needs_a_sandbox(self) -> bool:
        return self.control or bool(self.patch and self.patch.strip())


class Result(NamedTuple):
    capture: Capture
    image: str | None = None
    sources: Mapping[str, bytes] = {}
