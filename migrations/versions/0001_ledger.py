"""Create the ledger, and have the database refuse to change it."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

REFUSAL = "the ledger is append-only"


def upgrade() -> None:
    def text(*names: str) -> list[sa.Column[str]]:
        return [sa.Column(name, sa.Text, nullable=False) for name in names]

    op.create_table(
        "entries",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        *text("kind", "namespace", "key", "time", "body", "previous", "hash"),
        sa.UniqueConstraint("kind", "namespace", "key", name="entries_once"),
    )
    op.create_table(
        "blobs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "cells",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        *text("namespace", "task", "arm", "mode"),
        sa.Column("attempt", sa.BigInteger, nullable=False),
        *text("repository", "category", "reason"),
        sa.Column("claimed", sa.Boolean),
        *text("unbound", "findings", "image_tag"),
        sa.Column("all_passed", sa.Boolean),
        sa.Column("carried", sa.Boolean, nullable=False),
        sa.Column("tokens", sa.BigInteger),
        sa.Column("cost", sa.Double),
    )
    op.create_index("ix_blobs_digest", "blobs", [sa.text("substr(digest, 8, 12)")])
    op.create_index("ix_cells_namespace", "cells", ["namespace"])

    tables = ("entries", "blobs", "cells")
    if op.get_bind().dialect.name == "sqlite":
        for table in tables:
            for verb in ("update", "delete"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
                )
        # REPLACE deletes rows without firing those.
        same_key = "(kind, namespace, key) = (NEW.kind, NEW.namespace, NEW.key)"
        for table, taken in (
            ("entries", f"seq = NEW.seq OR {same_key}"),
            ("cells", "seq = NEW.seq"),
            ("blobs", "id = NEW.id"),
        ):
            op.execute(
                f"CREATE TRIGGER {table}_no_replace BEFORE INSERT ON {table} "
                f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {taken}) "
                f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
            )
        return
    op.execute(
        "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{REFUSAL}'; END $$"
    )
    for table in tables:
        op.execute(
            f"CREATE TRIGGER {table}_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
        )
    # The evidence is compressed already.
    op.execute("ALTER TABLE blobs ALTER COLUMN data SET STORAGE EXTERNAL")
