"""The top-level group, the exit statuses, and how results are printed."""

from __future__ import annotations

import atexit
import gc
import io
import json
import logging
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, TypedDict

import click

from auditor import events
from auditor.errors import AuditorError, RefusedError, UnavailableError, out_of_memory
from auditor.reports.blocks import printable, render

if TYPE_CHECKING:
    from auditor.reports.blocks import Block

REFUSED, BAD_INPUT, COULD_NOT_RUN, INTERRUPTED = 1, 2, 3, 130

# `--help` lists the commands in this order. Each is defined in a module of the same name.
_BY_QUESTION = {
    "Where do I start?": ("demo", "init"),
    "What did the tests really show?": ("audit", "score", "judge", "table", "cells", "explain"),
    "Whose fault was it?": ("attribute", "repair", "regrade"),
    "Was the pass earned?": ("examine",),
    "Are the tasks and the scorer sound?": ("tasks", "controls", "rescore"),
    "Is the figure or the ranking real?": ("check", "claim", "stats", "compare", "board"),
    "How do I run a study?": ("plan", "run"),
    "Can others check it?": ("report", "methods", "export", "verify", "import_bundle"),
    "What is in the ledger?": ("namespaces",),
}


class Where(TypedDict):
    """The global options, as the keyword arguments that API functions take."""

    ledger: str | None
    config: str | None


class _Main(click.Group):
    """Turns each expected failure into a message and an exit status, with no traceback."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import a command's module only when it is needed, since there are dozens."""
        if any(cmd_name in modules for modules in _BY_QUESTION.values()):
            self._add(cmd_name)
        if cmd_name not in self.commands:
            self.list_commands(ctx)  # Load them all, to find `import` or to suggest a near name.
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        for module in chain.from_iterable(_BY_QUESTION.values()):
            self._add(module)
        return super().list_commands(ctx)

    def _add(self, module: str) -> click.Command:
        command: click.Command = getattr(import_module(f"auditor.cli.{module}"), module)
        self.add_command(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for question, modules in _BY_QUESTION.items():
            formatter.write_paragraph()
            formatter.write_text(question)
            room, commands = formatter.width - width - 6, map(self._add, modules)
            with formatter.indentation():
                formatter.write_dl(
                    [(f"{one.name:{width}}", one.get_short_help_str(room)) for one in commands]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AuditorError as error:
            _stop(error)
        except click.NoSuchOption as error:
            if any(error.option_name in option.opts for option in self.params):
                problem = f"{error.option_name} goes before the command's name."
                raise click.UsageError(problem, ctx) from error
            raise
        except MemoryError:
            _stop(out_of_memory())
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f" {error.filename}" if error.filename else ""
            problem = f"The system refused{place}: {error.strerror or error}."
            _stop(UnavailableError(problem, "Check free space and permissions, and run it again."))
        except KeyboardInterrupt:
            click.echo(
                "Interrupted. What was recorded is kept; the same command resumes.", err=True
            )
            ctx.exit(INTERRUPTED)


def _stop(error: AuditorError) -> None:
    click.echo("\n".join(map(printable, f"Error: {error}".split("\n"))), err=True)
    if isinstance(error, RefusedError):
        sys.exit(REFUSED)
    sys.exit(COULD_NOT_RUN if isinstance(error, UnavailableError) else BAD_INPUT)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--ledger",
    metavar="PATH|URL",
    help="Where results are stored: a SQLite file or a PostgreSQL URL. "
    "Default: AUDITOR_LEDGER, the configuration, or .auditor/ledger.sqlite.",
)
@click.option(
    "--config", metavar="FILE", help="The configuration file. Default: ./audit.toml, if it exists."
)
@click.option("-v", "--verbose", is_flag=True, help="Log events to stderr.")
@click.version_option(package_name="scoring-auditor")
@click.pass_context
def main(ctx: click.Context, ledger: str | None, config: str | None, verbose: bool) -> None:
    """Check what the logs of a coding benchmark really prove.

    Start with `auditor demo`, or with `auditor audit PATH --tasks FILE` on a run of your own.

    Exit status: 0 done or accepted, 1 refused, 2 bad usage or input, 3 could not run.
    """
    gc.set_threshold(300_000)  # Imports and tables make many small objects, and next to no cycles.
    atexit.register(gc.freeze)  # The last collection would search every library, for nothing.
    ctx.obj = Where(ledger=ledger, config=config)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    events.show_progress.set(sys.stderr.isatty())
    if not events.LOGGER.handlers:  # `demo` runs commands inside a command.
        handler = logging.StreamHandler()
        events.LOGGER.addHandler(handler)
        ctx.call_on_close(lambda: events.LOGGER.removeHandler(handler))
    events.LOGGER.setLevel(logging.INFO if verbose else logging.WARNING)


def show(format: str, data: Callable[[], Any], document: Callable[[], Iterable[Block]]) -> None:
    """Print a result as JSON or as a document. Only the one that is asked for is built."""
    if format == "json":
        click.echo(json.dumps(data(), indent=2))
    else:
        click.echo(render(list(document()), format), nl=False)
