"""Keeps a repair from retrying a failure into a pass.

A test can have FAILED in a cell that is unadjudicated for another reason, such as a later hang.
And a cell can have failed in another repair or regrade of the same run. Such a cell may be run
again, but a pass then contradicts the record, and does not replace it.
"""

from collections.abc import Callable, Collection

from auditor.evidence.cell import Namespace
from auditor.evidence.record import CONFLICT, USAGE, Capture, CellKey
from auditor.evidence.verdict import Category, Verdict
from auditor.ledger.store import Ledger
from auditor.scoring.job import Job
from auditor.sources.judging import judge

# What failed was not this patch against the official tests, on a machine that worked.
_VOIDS_A_FAILURE = (
    "patch_differs",
    "setup_step_failed",
    "setup_timeout",
    "out_of_memory",
    "disk_full",
)


def inheritance(
    ledger: Ledger, parent: Namespace, keys: Collection[CellKey]
) -> Callable[[Job, Capture], dict[str, bytes]]:
    """The files that a cell which is run again takes over from its earlier records."""
    usage = {cell.key: cell.files.get(USAGE) for cell in ledger.cells(parent.name, keys)}
    failures = _failures_on_record(ledger, parent.name, keys)

    def files(job: Job, capture: Capture) -> dict[str, bytes]:
        found = {USAGE: ledger.blob(digest)} if (digest := usage[job.key]) else {}
        # The laxer suite, so that no regrade makes a pass of it either.
        if (
            job.key in failures
            and judge(capture, job.task, "listed")[1].category is Category.SUITE_PASS
        ):
            found[CONFLICT] = failures[job.key].encode()
        return found

    return files


def _failures_on_record(ledger: Ledger, name: str, keys: Collection[CellKey]) -> dict[CellKey, str]:
    """Where each of these cells has failed, in any namespace of the same descent as `name`."""
    return {
        cell.key: f"In {relative}, {test} FAILED. This run of the same patch passed."
        for relative in _relatives(ledger, name)
        for cell in ledger.cells(relative, keys)
        if (test := _failed_test(ledger.verdict(cell)))
    }


def _relatives(ledger: Ledger, name: str) -> list[str]:
    parents = {header.name: header.parent for header in ledger.namespaces()}

    def root(name: str) -> str:
        seen = {name}
        while (parent := parents.get(name)) and parent not in seen:
            seen.add(name := parent)
        return name

    return [other for other in parents if root(other) == root(name)]


def _failed_test(verdict: Verdict) -> str | None:
    if verdict.category is Category.PREPARATION_FAILURE or verdict.reason in _VOIDS_A_FAILURE:
        return None
    statuses = (*verdict.targets.items(), *verdict.guards.items())
    if verdict.category is Category.SUITE_FAILURE:
        statuses += tuple(verdict.others.items())
    return next((test for test, status in statuses if status == "FAILED"), None)
