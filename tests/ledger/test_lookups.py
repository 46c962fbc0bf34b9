"""What reads one cell must not slow down as the ledger grows."""

import sqlite3
from contextlib import closing

import sqlalchemy as sa

from tests.support.runs import mixed_run


def test_no_command_scans_a_table_to_find_a_row(cli, home):
    run, asked = mixed_run(home), {}

    def note(connection, cursor, statement, parameters, context, many):
        if statement.startswith("SELECT") and "WHERE" in statement and "sqlite_" not in statement:
            asked[statement] = parameters

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        for command in (
            ("audit", run.root, "--tasks", run.tasks, "--namespace", "n"),
            ("explain", "n", "acme__shop-2"),
            ("report", "n", "--out", "n.html"),
            ("export", "n", "--out", "n.zip"),
            ("verify",),
        ):
            cli("--ledger", "ledger", *command)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)

    with closing(sqlite3.connect(home / "ledger")) as database:
        plans = {
            statement: database.execute(f"EXPLAIN QUERY PLAN {statement}", values).fetchall()
            for statement, values in asked.items()
        }
    assert any("FROM blobs" in statement for statement in plans)
    assert [statement for statement, plan in plans.items() if "SCAN" in str(plan)] == []
