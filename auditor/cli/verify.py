"""`verify`."""

import sys

import click

import auditor
from auditor.cli.common import REFUSED, Where, format_option, show
from auditor.reports.document import Block, Bullets, Paragraph, Verbatim, plural


@click.command()
@click.option("--head", metavar="HASH", help="An earlier head hash that the chain must still hold.")
@format_option("text")
@click.pass_obj
def verify(where: Where, head: str | None, format: str) -> None:
    """Check that nothing in the ledger was altered."""
    result = auditor.verify(head=head, **where)
    show(format, result.to_json, lambda: _document(result))
    if not result.ok:
        sys.exit(REFUSED)


def _document(result: "auditor.Verification") -> list[Block]:
    if not result.ok:
        count = plural(len(result.problems), "problem")
        return [Paragraph(f"{result.subject} does not verify: {count}."), Bullets(result.problems)]
    blocks: list[Block] = [
        Paragraph(f"{result.subject} verifies."),
        Bullets([*result.proved, *result.not_proved]),
    ]
    return [*blocks, Verbatim([f"head {result.head}"])] if result.head else blocks


COMMANDS = (verify,)
