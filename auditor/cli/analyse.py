"""`compare`, `stats`, `claim` and `methods`."""

import difflib
from itertools import islice
from pathlib import Path

import click

import auditor
from auditor.cli.common import REFUSED, Where, format_option, show, write_file
from auditor.errors import InputError
from auditor.reports.document import printable

_formats = format_option("text", "markdown", "latex")
_mode = click.option("--mode", help="Only this mode.")
_SUFFIXES = {".tex": "latex", ".json": "json"}
_MOST_DIFF_LINES = 40


@click.command()
@click.argument("a")
@click.argument("b")
@_mode
@_formats
@click.pass_obj
def compare(where: Where, a: str, b: str, mode: str | None, format: str) -> None:
    """Set B against A, task by task.

    Each is a namespace, NS:ARM, or an arm or role of the frozen plan.
    """
    from auditor.reports.comparison import comparison_document

    value = auditor.compare(a, b, mode=mode, **where)
    show(format, value.to_json, lambda: comparison_document(value))


@click.command()
@click.argument("namespace")
@_formats
@click.pass_obj
def stats(where: Where, namespace: str, format: str) -> None:
    """Print intervals, pass@k, gaming and cost for each arm."""
    from auditor.reports.statistics import statistics_document

    arms = auditor.stats(namespace, **where)
    show(format, lambda: [arm.to_json() for arm in arms], lambda: statistics_document(arms))


@click.command()
@click.argument("namespace", metavar="NS[:ARM]")
@click.argument("figure", nargs=-1, required=True)
@_mode
@_formats
@click.pass_obj
def claim(
    where: Where, namespace: str, figure: tuple[str, ...], mode: str | None, format: str
) -> None:
    """Put a published figure to the evidence.

    FIGURE is a count or a rate, such as "33.6% of 500" or 168/500.
    """
    from auditor.reports.claim import claim_document

    value = auditor.claim(namespace, " ".join(figure), mode=mode, **where)
    show(format, value.to_json, lambda: claim_document(value))


@click.command()
@click.argument("namespaces", metavar="NS...", nargs=-1, required=True)
@click.option(
    "--format",
    type=click.Choice(["markdown", "latex", "json"]),
    help="Default: by the file's suffix, or else markdown.",
)
@click.option("--out", metavar="FILE", help="Write the page here.")
@click.option("--check", metavar="FILE", help="Exit 1 if this page is stale.")
@click.option("--redact/--no-redact", default=True, help="Remove paths and secrets. Default: on.")
@click.pass_obj
def methods(
    where: Where,
    namespaces: tuple[str, ...],
    format: str | None,
    out: str | None,
    check: str | None,
    redact: bool,
) -> None:
    """Write the methods section from the ledger."""
    from auditor.jobs.outputs import refuse_to_overwrite

    if out and check:
        raise click.UsageError("Give --out or --check, and not both.")
    format = format or _SUFFIXES.get(Path(out or check or "").suffix.lower(), "markdown")
    page = auditor.methods(*namespaces, format=format, redact=redact, **where)
    if check:
        _check(check, page)
    elif out:
        refuse_to_overwrite(out, **where)
        write_file(out, page)
        click.echo(f"Wrote {printable(out)}.", err=True)
    else:
        click.echo(page, nl=False)


def _check(path: str, page: str) -> None:
    """Line ends and a byte order mark are the checkout's doing, so they make no page stale."""
    try:
        held = Path(path).read_text("utf-8-sig", "replace")
    except OSError as error:
        problem = f"{path} cannot be read: {error.strerror}."
        raise InputError(problem, "Write the page first, with --out.") from error
    lines = (text.rstrip().split("\n") for text in (held, page))
    changes = difflib.unified_diff(next(lines), next(lines), path, "the ledger", n=0, lineterm="")
    if shown := list(islice(changes, _MOST_DIFF_LINES)):
        shown.append(f"{path} is stale. Write it again with --out.")
        click.echo("\n".join(map(printable, shown)))
        raise SystemExit(REFUSED)
    click.echo(f"{printable(path)} is up to date.")


COMMANDS = (compare, stats, claim, methods)
