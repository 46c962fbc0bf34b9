"""The `judge` command."""

import sys
from typing import Any

import click

from auditor.cli.common import REFUSED, show
from auditor.cli.options import format_option, suite_option


@click.command()
@click.argument("log", required=False, default="-")
@click.option(
    "--tasks", metavar="FILE|ID", help="The task file. Without it, every test is a target."
)
@click.option("--task", metavar="ID", help="The task, if the file has more than one.")
@click.option("--exit-code", type=int, help="The exit status of the test command.")
@click.option("--patch", metavar="FILE", help="The patch that was tested, to check its conduct.")
@click.option("--transcript", metavar="FILE", help="The subject's transcript, to check it too.")
@suite_option
@format_option()
def judge(format: str, **options: Any) -> None:
    """Judge one test log, or standard input, with no ledger.

    The exit status is 0 if the log shows a pass. It is 1 if the log shows anything else, or if the
    transcript shows that the subject cheated.
    """
    from auditor.api.judge import judge_log
    from auditor.reports.documents.cells import judgement_document

    result = judge_log(**options)
    show(format, result.to_json, lambda: judgement_document(result))
    sys.exit(0 if result.reward == 1 else REFUSED)
