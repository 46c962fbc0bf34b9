"""The command line. Commands import their jobs when they run, so `--help` starts fast."""

from auditor.cli import (
    analyse,
    audit,
    bundle,
    check,
    controls,
    demo,
    look,
    plan,
    report,
    score,
    start,
    verify,
)
from auditor.cli.common import main

for module in (
    analyse,
    audit,
    bundle,
    check,
    controls,
    demo,
    look,
    plan,
    report,
    score,
    start,
    verify,
):
    for command in module.COMMANDS:
        main.add_command(command)

__all__ = ["main"]
