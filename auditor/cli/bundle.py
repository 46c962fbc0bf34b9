"""`export` and `import`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from auditor.cli.common import Where, format_option, show
from auditor.reports.document import Block, Bullets, Paragraph, Verbatim, plural, some

if TYPE_CHECKING:
    from auditor.bundles.results import Exported, Imported


@click.command()
@click.argument("namespace")
@click.option("--out", required=True, metavar="FILE", help="The zip file to write.")
@click.option("--key", metavar="FILE", help="Sign with this Ed25519 private key, in PEM form.")
@click.option("--hashes-only", is_flag=True, help="Leave the evidence out, and keep its hashes.")
@click.option("--no-redact", is_flag=True, help="Keep paths and secrets, as for moving an audit.")
@format_option("text")
@click.pass_obj
def export(
    where: Where,
    namespace: str,
    out: str,
    key: str | None,
    hashes_only: bool,
    no_redact: bool,
    format: str,
) -> None:
    """Write a namespace as a bundle that a stranger can verify."""
    from auditor.jobs import bundle

    result = bundle.export(
        namespace, out, key=key, redact=not no_redact, hashes_only=hashes_only, **where
    )
    show(format, result.to_json, lambda: _exported(result))


@click.command("import")
@click.argument("file")
@click.option("--key", metavar="FILE", help="The public key that must have signed the bundle.")
@click.option("--namespace", metavar="NS", help="Record it under this name.")
@click.option(
    "--trust-controls",
    is_flag=True,
    help="Record its controls too. They then prove this ledger's own namespaces as well.",
)
@format_option("text")
@click.pass_obj
def import_(
    where: Where,
    file: str,
    key: str | None,
    namespace: str | None,
    trust_controls: bool,
    format: str,
) -> None:
    """Verify a bundle, and record it in the ledger."""
    from auditor.jobs.bundle import import_bundle

    result = import_bundle(
        file, key=key, namespace=namespace, trust_controls=trust_controls, **where
    )
    show(format, result.to_json, lambda: _imported(result))


def _exported(result: Exported) -> Iterator[Block]:
    signed = "signed" if result.signed else "unsigned"
    yield Paragraph(
        f"Wrote {result.path}: {plural(result.cells, 'cell')} of {result.namespace}, {signed}."
    )
    yield from (Paragraph(f"Warning: {warning}") for warning in result.warnings)
    facts = []
    if result.hashes_only:
        facts.append("It holds hashes and no evidence, so nobody can check a verdict from it.")
    if result.redacted:
        facts.append(f"Redacted files: {result.redacted}. The ledger keeps the originals.")
    if result.withheld:
        facts.append(f"Excluded, with a reason and no evidence: {some(result.withheld)}.")
    if facts:
        yield Bullets(facts)
    yield Verbatim([f"head {result.head}"])


def _imported(result: Imported) -> Iterator[Block]:
    from auditor.reports.table import table_document

    name, checked = result.table.namespace, result.verification
    yield Paragraph(f"Imported {name}." if result.added else f"{name} was already here.")
    yield Paragraph(
        f"The table here differs from the author's: {'; '.join(result.differences)}."
        if result.differences
        else "The table here has the author's figures."
    )
    origin = [] if checked.signature == "verified" else ["No signature was checked against a key."]
    if notes := [*checked.warnings, *checked.differences[:20], *origin, *result.notes]:
        yield Bullets(notes)
    if result.settings:
        yield Paragraph("Your own settings apply. For the author's, put these in audit.toml:")
        yield Verbatim(result.settings)
    yield from table_document(result.table)


COMMANDS = (export, import_)
