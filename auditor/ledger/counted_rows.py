"""Reads the rows that tables count, and refuses those that the chain does not bear out.

This is the part of `verify` that is quick enough to run for every table. It reads no stored file,
since each is checked against its digest whenever it is read.
"""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from auditor.evidence.cell import CellRow
from auditor.ledger.database import Database
from auditor.ledger.entries import ANNOTATION, CELL, altered, is_intact
from auditor.ledger.schema import cells, entries

_PAGE = 2000
_ENTRY_WIDTH = len(entries.c)
COLUMNS = ("seq", "namespace", *CellRow._fields)
"""The columns of the `cells` table, in the order of `cell_values`."""


def cell_values(seq: int, namespace: str, row: CellRow) -> tuple[Any, ...]:
    """Return a cell's row as the `cells` table stores it."""
    task, arm, mode, attempt, repository, category, reason, claimed, unbound, findings, *rest = row
    lists = (" ".join(unbound), " ".join(findings))
    place = (seq, namespace, task, arm, mode, attempt, repository)
    return (*place, category.value, reason, claimed, *lists, *rest)


class CountedRows:
    """Remembers what it has checked, so that a command that makes many tables checks it once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._linked_up_to = 0
        self._latest: tuple[str, int, list[CellRow]] = ("", 0, [])
        """The namespace that was read last, the end of the chain at that time, and its rows."""

    def of(self, namespace: str) -> list[CellRow]:
        """Return a namespace's recorded cells in the order of their keys."""
        name, read_up_to, rows = self._latest
        if name != namespace:
            read_up_to, rows = 0, []
        with self._database.reading() as connection:
            end = connection.scalar(sa.select(sa.func.max(entries.c.seq))) or 0
            _check_links(connection, self._linked_up_to, end)
            self._linked_up_to = end
            rows = sorted([*rows, *_checked_rows(connection, namespace, read_up_to, end)])
        self._latest = namespace, end, rows
        return list(rows)


def _check_links(connection: sa.Connection, after: int, end: int) -> None:
    """Check that no entry was removed, hashed again, or hidden under another kind or name.

    A table also rests on what is absent, such as a failed control or a finding of cheating.
    """
    new = sa.and_(entries.c.seq > after, entries.c.seq <= end)
    before = entries.alias()
    follows = sa.and_(before.c.seq == entries.c.seq - 1, before.c.hash == entries.c.previous)
    query = sa.select(entries.c.seq).outerjoin(before, follows)
    broken = connection.scalar(query.where(new, entries.c.seq > 1, before.c.seq.is_(None)).limit(1))
    if broken is not None:
        raise altered(f"entry {broken - 1}")
    # Cells and annotations are many, so those are hashed only when they are read.
    others = entries.select().where(new, entries.c.kind.not_in((CELL, ANNOTATION)))
    for entry in connection.execute(others).all():
        if not is_intact(entry):
            raise altered(f"entry {entry.seq}")


def _checked_rows(
    connection: sa.Connection, namespace: str, after: int, end: int
) -> Iterator[CellRow]:
    ours = sa.and_(entries.c.kind == CELL, entries.c.namespace == namespace)
    query = sa.select(entries, *(cells.c[name] for name in COLUMNS))
    query = query.outerjoin(cells, cells.c.seq == entries.c.seq)
    query = query.where(ours, entries.c.seq > after, entries.c.seq <= end)
    read = 0
    for page in connection.execute(query).partitions(_PAGE):
        read += len(page)
        for found in page:
            entry = found[:_ENTRY_WIDTH]
            seq, _, _, key, _, body, _, _ = entry
            row = CellRow.of(json.loads(body)) if is_intact(entry) else None
            if row is None or cell_values(seq, namespace, row) != found[_ENTRY_WIDTH:]:
                raise altered(f"the cell {key} of {namespace}")
            yield row
    listed = sa.select(sa.func.count()).where(cells.c.namespace == namespace, cells.c.seq > after)
    if connection.scalar(listed.where(cells.c.seq <= end)) != read:
        raise altered(f"the entry of a cell of {namespace}")
