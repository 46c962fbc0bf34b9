"""`audit` and `table`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

import auditor
from auditor.cli.common import Where, format_option, show, suite_option
from auditor.reports.document import Block, Grid

by_option = click.option("--by", type=click.Choice(["repository"]), help="Split the table.")


@click.command()
@click.argument("path")
@click.option(
    "--tasks", metavar="FILE|ID", help="A task file, verified, lite or a Hugging Face id."
)
@click.option("--predictions", metavar="FILE", help="The submitted patches, to check and complete.")
@click.option("--namespace", metavar="NS", help="Default: the run's name.")
@suite_option
@click.option("--all-tasks", is_flag=True, help="Make a cell of every row of the task file.")
@click.option("--arm", help="The model or treatment, where the evidence does not name it.")
@click.option("--mode", type=click.Choice(["reset", "kept"]), help="Whether tests were restored.")
@click.option("--design", help="The generation design, such as original.")
@click.option(
    "--unplanned", is_flag=True, help="Keep the run outside the frozen plan, as for gold."
)
@click.option("--workers", type=click.IntRange(1), help="Processes. Default: one for each core.")
@by_option
@format_option()
@click.pass_obj
def audit(
    where: Where, /, path: str, workers: int | None, by: str | None, format: str, **options: Any
) -> None:
    """Import a stored run, classify it, and print the table.

    PATH is a run, any folder above one, or a tar or zip of either.
    """
    from auditor.jobs.pool import cores

    show_tables(auditor.audit(path, workers=workers or cores(), **options, **where), format, by)


@click.command()
@click.argument("namespace")
@by_option
@format_option()
@click.pass_obj
def table(where: Where, namespace: str, by: str | None, format: str) -> None:
    """Print the category table of a namespace."""
    show_tables([auditor.table(namespace, **where)], format, by)


def show_tables(tables: Sequence[auditor.Table], format: str, by: str | None = None) -> None:
    from auditor.reports.table import table_document

    def data() -> Any:
        return tables[0].to_json(by) if len(tables) == 1 else [one.to_json(by) for one in tables]

    if format == "json":
        show(format, data, list)
        return
    for number, one in enumerate(tables):
        blocks = table_document(one, by, every_row=format == "csv")
        if format == "csv" and len(tables) > 1:
            blocks = list(_with_namespace(one.namespace, blocks))
        if number:
            click.echo()
        show(format, data, blocks.copy)


def _with_namespace(name: str, blocks: Sequence[Block]) -> Iterator[Block]:
    """CSV has no headings to tell several tables apart."""
    for block in blocks:
        if isinstance(block, Grid):
            yield Grid(["Namespace", *block.headers], [[name, *row] for row in block.rows])
        else:
            yield block


COMMANDS = (audit, table)
