"""Gives a new namespace its plan, and decides whether an existing one is the same pass."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from auditor.errors import InputError
from auditor.evidence.cell import Namespace
from auditor.evidence.digest import digest_bytes
from auditor.evidence.verdict import Suite
from auditor.scoring.identity import scorer_digest
from auditor.settings import Settings
from auditor.sources.tasks import TaskSet
from auditor.study.plan import Plan
from auditor.study.roster import Seat, encode_roster

if TYPE_CHECKING:
    from auditor.ledger.store import Ledger


@dataclass(frozen=True)
class Planned:
    namespace: Namespace
    plan: Plan
    roster: bytes

    def begin(self, ledger: Ledger) -> None:
        self.require_same(ledger.begin(self.namespace, self.plan, self.roster), ledger)

    def require_same(self, present: Namespace, ledger: Ledger) -> None:
        """Refuse a name that another pass has taken.

        A finished pass is only shown again, so its scorer and exclusions may differ from today's.
        One that is to be completed must match in full, or its cells would mix two scorers.
        """
        mine, plan = self.namespace, ledger.plan(present.plan)
        compared = {
            "cells or task revisions": (mine.roster, present.roster),
            "harness": (mine.harness, present.harness),
            "suite": (mine.suite, present.suite),
            "design": (mine.design, present.design),
            "limits": (self.plan.limits, plan.limits),
            "parent": (mine.parent, present.parent),
        }
        if not ledger.is_finished(present.name):
            compared["scorer"] = (mine.scorer, present.scorer)
            if all(ours == theirs for ours, theirs in compared.values()):
                compared["plan"] = (mine.plan, present.plan)
        if differing := [name for name, (ours, theirs) in compared.items() if ours != theirs]:
            raise InputError(
                f"The namespace {mine.name} exists, and differs in its {', '.join(differing)}.",
                "A namespace never changes. Record this pass in a new one, with --namespace.",
            )


def plan_for(
    settings: Settings,
    seats: Iterable[Seat],
    *,
    name: str,
    harness: str,
    suite: Suite | None,
    tasks: TaskSet | None,
    **header: Any,
) -> Planned:
    """Reconstruct a plan from the cells of a pass. It is marked as not pre-registered."""
    exclusions, size = {}, 0

    def noted(seat: Seat) -> Seat:
        nonlocal size
        size += 1
        if seat.key.task in settings.exclusions:
            exclusions[seat.key.task] = settings.exclusions[seat.key.task]
        return seat

    roster = encode_roster(map(noted, seats))
    if suite is None and tasks is not None and tasks.all_have_guard_lists:
        suite = "listed"
    limits = None
    if runs_cells(harness):
        limits = {**asdict(settings.limits), "repairs": list(settings.limits.repairs)}
    plan = Plan(digest_bytes(roster), suite, exclusions, limits)
    origin = tasks and (f"{tasks.origin}@{tasks.revision}" if tasks.revision else tasks.origin)
    scorer = scorer_digest(runs_cells(harness))
    namespace = Namespace(
        name, plan.digest, scorer, harness, plan.roster, size, suite, tasks=origin or None, **header
    )
    return Planned(namespace, plan, roster)


def runs_cells(harness: str) -> bool:
    """Whether auditor ran the cells itself."""
    return harness.startswith("auditor/")
