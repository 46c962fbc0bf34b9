"""Lists with one line for each namespace: what a ledger contains, and what an audit found."""

from collections.abc import Sequence
from typing import Any

from auditor.evidence.wording import percent_range
from auditor.reports.blocks import Block, Grid, Heading
from auditor.results.table import Table


def namespaces_document(namespaces: Sequence[dict[str, Any]]) -> list[Block]:
    """Lay out the result of `auditor.namespaces`."""
    rows = [
        [
            namespace["namespace"],
            namespace["cells"],
            "finished" if namespace["finished"] else "unfinished",
            namespace["harness"],
            namespace["recorded"][:10],
            _source(namespace),
        ]
        for namespace in namespaces
    ]
    return [Grid(["Namespace", "Cells", "State", "Harness", "Recorded", "From"], rows, [1])]


def _source(namespace: dict[str, Any]) -> str:
    """Empty for a run in an older ledger, which did not record its origin."""
    source = namespace["origin"] or ""
    if namespace["parent"]:
        source = f"{namespace['derivation']} of {namespace['parent']}"
    if namespace["imported"]:
        return f"bundle ({source})" if source else "bundle"
    return source


def runs_summary(tables: Sequence[Table]) -> list[Block]:
    """Sum up an audit of several runs, whose tables have scrolled off the screen by its end."""
    rows: list[list[str | int]] = [
        [
            table.namespace,
            table.total,
            table.claims.resolved if table.claims.resolved + table.claims.unresolved else "",
            table.tally.undecided,
            sum(cell.disagrees for cell in table.included),
            _pass_rate(table),
            "provisional" if table.tally.lacks else "",
        ]
        for table in tables
    ]
    headers = ["Namespace", "Cells", "Claimed", "Undecided", "Disagreements", "Pass rate", "Note"]
    return [Heading(f"Summary of {len(tables)} runs"), Grid(headers, rows, [1, 2, 3, 4])]


def _pass_rate(table: Table) -> str:
    if len(table.groups) > 1:
        return f"{len(table.groups)} arms or modes"  # They are never pooled.
    return percent_range(table.bounds) if table.bounds else "none"
