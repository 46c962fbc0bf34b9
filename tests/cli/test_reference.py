"""The command reference is each command's `--help`."""

import os
import re

import click

from auditor.cli import main
from tests.support.corpus import ROOT


def reference(command, name="auditor", parent=None):
    context = click.Context(command, parent, name, terminal_width=100, max_content_width=100)
    text = re.sub(r"\n +(-h, )?--help .*", "", command.get_help(context))
    text = text.partition("\n\nCommands:")[0].removesuffix("\n\nOptions:")
    yield f"## {context.command_path}\n\n```text\n{text}\n```\n"
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        child = command.get_command(context, name)
        yield from reference(child, name, context)


def test_the_command_reference_is_current():
    page = ROOT / "docs/reference/commands.md"
    opening = page.read_text().partition("## auditor\n")[0]
    expected = opening + "\n".join(reference(main))
    if os.environ.get("AUDITOR_UPDATE_DOCS"):
        page.write_text(expected)
    assert page.read_text() == expected, "run again with AUDITOR_UPDATE_DOCS=1"
