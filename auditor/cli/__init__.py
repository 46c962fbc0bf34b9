"""The command line. Each command imports the API when it runs, so `--help` starts quickly."""

from auditor.cli.common import main

__all__ = ["main"]
