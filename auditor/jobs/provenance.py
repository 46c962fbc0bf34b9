"""Reads every cell of a namespace once, for what the analyses need beyond its table."""

import hashlib

from auditor.evidence.cell import BoundCell
from auditor.evidence.digest import digest_bytes
from auditor.evidence.record import Binding
from auditor.ledger.entries import CONTROL, FINISHED, NAMESPACE, dumps
from auditor.ledger.store import Ledger
from auditor.settings import Settings
from auditor.study.subject import Subject
from auditor.study.table import Table

_NO_PATCH = (None, digest_bytes(b""))


def subject_of(ledger: Ledger, settings: Settings, table: Table) -> Subject:
    study = table.plan.protocol
    images, days, patches, evidence = {}, set(), 0, hashlib.sha256()
    impossible = set(study.impossible if study else ())
    for cell in ledger.cells(table.namespace, (cell.row.key for cell in table.cells)):
        task = cell.key.task
        evidence.update(dumps(cell.to_json()).encode() + b"\n")
        if task in table.exclusion_reasons:
            continue
        images[cell.key] = image_of(cell, settings)
        patches += cell.bindings["patch"].digest not in _NO_PATCH
        if cell.started:
            days.add(cell.started[:10])
        mutated = not study and "mutation" in cell.bindings
        if mutated and task not in impossible and ledger.task(cell).impossible_type:
            impossible.add(task)
    return Subject(
        table,
        {seat.key.task: seat.revision for seat in ledger.roster(table.header.roster)},
        images,
        frozenset(impossible),
        patches,
        f"sha256:{evidence.hexdigest()}",
        _as_of(ledger, table),
        (min(days), max(days)) if days else None,
    )


def image_of(cell: BoundCell, settings: Settings) -> Binding:
    image = cell.bindings["image"]
    declared = settings.images.get(cell.key.task) or settings.images.get(cell.image_tag)
    return Binding(declared, "declared") if declared and image.digest is None else image


def _as_of(ledger: Ledger, table: Table) -> str:
    header, repositories = table.header, {cell.row.repository for cell in table.cells}
    entries = [*ledger.entries(NAMESPACE, header.name), *ledger.entries(FINISHED, header.name)]
    entries += (
        entry
        for entry in ledger.entries(CONTROL)
        if (entry.body["scorer"], entry.body["harness"]) == (header.scorer, header.harness)
        and entry.body["repository"] in repositories
    )
    times = [entry.time for entry in entries] + [amendment.at for amendment in table.amendments]
    return max(*times, table.attributions.at or "")
