"""`plan` and `attribute`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import auditor
from auditor.cli.common import Where, format_option, show

if TYPE_CHECKING:
    from auditor.study.state import PlanState

_formats = format_option("text", "markdown", "latex")


@click.group()
def plan() -> None:
    """Pre-register a study: freeze, amend or show its plan.

    The plan is the [plan] table of audit.toml.
    """


@plan.command()
@click.option("--post-hoc", is_flag=True, help="Freeze although results exist, and say so.")
@_formats
@click.pass_obj
def freeze(where: Where, post_hoc: bool, format: str) -> None:
    """Hash the plan and record it, before any result exists."""
    _show(auditor.freeze_plan(post_hoc=post_hoc, **where), format)


@plan.command()
@click.option("--criterion", metavar="NAME", help="The original criterion or prediction.")
@click.option("--reason", required=True, help="Why the plan is amended.")
@click.option("--reading", help="How to read the criterion now. Required once results exist.")
@click.option("--measure", help="The revised measure.")
@click.option("--arm", help="The revised arm.")
@click.option("--against", metavar="ARM", help="The revised arm to subtract.")
@click.option("--mode", help="The revised mode.")
@click.option("--cut", help="The revised cut.")
@click.option("--at-least", type=float, help="The revised lower threshold, a fraction of 1.")
@click.option("--at-most", type=float, help="The revised upper threshold, a fraction of 1.")
@click.option("--interval/--no-interval", default=None, help="Whether the interval must meet it.")
@click.option(
    "--drop",
    type=click.Choice(["cut", "at-least", "at-most"]),
    multiple=True,
    help="Leave this setting out of the revised criterion.",
)
@_formats
@click.pass_obj
def amend(
    where: Where,
    /,
    criterion: str | None,
    reason: str,
    reading: str | None,
    drop: tuple[str, ...],
    format: str,
    **changes: Any,
) -> None:
    """Append an amendment. The ledger knows whether results came first."""
    revised = dict.fromkeys(name.replace("-", "_") for name in drop)
    revised |= {name: value for name, value in changes.items() if value is not None}
    state = auditor.amend_plan(criterion, reason=reason, reading=reading, revised=revised, **where)
    _show(state, format)


@plan.command("show")
@_formats
@click.pass_obj
def show_plan(where: Where, format: str) -> None:
    """Print the plan, its amendments and how each criterion stands."""
    _show(auditor.show_plan(**where), format)


def _show(state: PlanState, format: str) -> None:
    from auditor.reports.plan import plan_document

    show(format, state.to_json, lambda: plan_document(state))


@click.command()
@click.argument("namespace")
@click.argument("task", required=False)
@click.option("--baseline", metavar="NS[:ARM]", help="A run of the gold patches.")
@click.option("--to", type=click.Choice(["patch", "environment", "unknown"]), help="With TASK.")
@click.option("--note", help="With TASK: what shows whose fault it was.")
@click.option("--by", metavar="NAME", help="With TASK: who decided.")
@click.option("--arm", help="With TASK: only this arm.")
@click.option("--mode", help="With TASK: only this mode.")
@click.option("--attempt", type=int, help="With TASK: only this attempt.")
@format_option()
@click.pass_obj
def attribute(
    where: Where, /, namespace: str, task: str | None, baseline: str | None, format: str, **own: Any
) -> None:
    """Settle whose fault the unadjudicated cells were.

    Set the namespace against --baseline, or record your own finding on one TASK.
    """
    from auditor.reports.attribution import attribution_document

    if task is None:
        if given := [name for name, value in own.items() if value is not None]:
            raise click.UsageError(f"--{given[0]} needs a TASK.")
        result = auditor.attribute(namespace, baseline=baseline, **where)
    elif baseline or own["to"] is None or own["note"] is None:
        raise click.UsageError("A TASK takes --to and --note, and no --baseline.")
    else:
        result = auditor.attribute_cell(namespace, task, **own, **where)
    show(format, result.to_json, lambda: attribution_document(result))


COMMANDS = (plan, attribute)
