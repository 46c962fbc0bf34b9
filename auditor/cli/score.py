"""`score`, `repair` and `regrade`."""

from typing import Any

import click

import auditor
from auditor.cli.audit import show_tables
from auditor.cli.common import F, Where, format_option, show, suite_option

_SANDBOX_OPTIONS = (
    click.option(
        "--sandbox",
        type=click.Choice(["docker", "local"]),
        help="Default: docker. The local sandbox does not isolate.",
    ),
    click.option("--base-image", metavar="IMAGE", help="What to build on, for rows with no image."),
    click.option("--workers", type=click.IntRange(1), help="Cells at once. Default: one a core."),
    click.option("--remove-images", is_flag=True, help="Remove each pulled image after its cells."),
    click.option(
        "--registry-wait",
        type=click.FloatRange(0),
        metavar="SECONDS",
        help="How long to wait out a rate limit. Default: 600.",
    ),
    click.option("--ray", metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT, or auto."),
)


def sandbox_options(command: F) -> F:
    for option in reversed(_SANDBOX_OPTIONS):
        command = option(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave. The API has the defaults."""
    return {name: value for name, value in options.items() if value not in (None, ())}


@click.command()
@click.option("--tasks", metavar="FILE|ID", help="The task file. Default: the frozen plan's.")
@click.option("--predictions", metavar="FILE|gold", required=True, help="The patches to score.")
@click.option("--namespace", metavar="NS", required=True, help="Where to record them.")
@click.option(
    "--mode",
    type=click.Choice(["reset", "kept"]),
    multiple=True,
    help="Restore the test files (the default), or keep them as the subject left them. Repeatable.",
)
@suite_option
@click.option("--all-tasks", is_flag=True, help="Make a cell of every row of the task file.")
@click.option("--arm", help="Default: each prediction's model.")
@click.option("--design", help="The generation design, such as original.")
@click.option("--unplanned", is_flag=True, help="Do not bind to the frozen plan.")
@sandbox_options
@format_option()
@click.pass_obj
def score(where: Where, /, format: str, **options: Any) -> None:
    """Prove the controls, score patches, and print the table.

    After an interruption, the same command runs only the cells that have no record.
    """
    show_tables([auditor.score(**given(options), **where)], format)


@click.command()
@click.argument("namespace")
@click.option("--into", metavar="NEW", required=True, help="The namespace to make.")
@click.option("--by", metavar="WHO", required=True, help="Who reviewed the repair.")
@click.option("--why", metavar="TEXT", required=True, help="What was wrong, and was mended.")
@click.option("--tasks", metavar="FILE", help="The task file, if rows have a relative source.")
@sandbox_options
@format_option()
@click.pass_obj
def repair(where: Where, /, format: str, **options: Any) -> None:
    """Run a namespace's unadjudicated cells again, into a new one."""
    show_tables([auditor.repair(**given(options), **where)], format)


@click.command()
@click.argument("namespace")
@click.option("--into", metavar="NEW", required=True, help="The namespace to make.")
@suite_option
@format_option("text", "markdown", "latex")
@click.pass_obj
def regrade(where: Where, /, format: str, **options: Any) -> None:
    """Judge stored evidence again, into a new namespace."""
    from auditor.reports.controls import flips_document
    from auditor.reports.table import table_document

    result = auditor.regrade(**options, **where)
    show(
        format, result.to_json, lambda: table_document(result.table) + flips_document(result.flips)
    )


COMMANDS = (score, repair, regrade)
