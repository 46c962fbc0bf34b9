"""Checks that nothing on record was altered."""

from auditor.jobs.look import workspace
from auditor.ledger.verification import Verification, verify_chain
from auditor.settings import PathLike


def verify(
    *, head: str | None = None, ledger: PathLike | None = None, config: PathLike | None = None
) -> Verification:
    """Check the ledger's chain and evidence. `head` is an earlier head hash that it must hold."""
    with workspace(ledger, config) as (store, _):
        return verify_chain(store, head)
