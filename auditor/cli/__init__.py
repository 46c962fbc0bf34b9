"""The command line. Commands import their jobs when they run, so `--help` starts fast."""

from importlib import import_module

from auditor.cli.common import main

_MODULES = "analyse audit bundle check controls demo look plan report score start verify"

for _name in _MODULES.split():
    for _command in import_module(f"auditor.cli.{_name}").COMMANDS:
        main.add_command(_command)

__all__ = ["main"]
