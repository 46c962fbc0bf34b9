"""Reads the error with which Ruby stops when a file does not load.

    cart_test.rb:2:in 'Kernel#require': cannot load such file -- money (LoadError)

minitest, test-unit and Cucumber print nothing until every file has loaded, so this error is all
that such a run leaves. It is a breakage of every test.
"""

from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Report
from auditor.evidence.text import Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.console_runs import ConsoleRun, report_of

_UNCAUGHT = regex(
    # An error inside `require`, or in the body of a file, class or module.
    r"\S+:\d++:in [`'](?:Kernel[#.])?"
    r"(?:require|require_relative|load|<main>|<top \(required\)>|<(?:class|module):[\w:]++>)': "
    # A syntax error in the first file, and any such error as Cucumber or Bundler words it.
    r"|\S.*\((?:LoadError|SyntaxError|Bundler::GemNotFound)\)$"
)


def _runs(stream: Stream) -> Iterator[ConsoleRun]:
    if mentions(stream, ".rb:"):
        for index, line in enumerate(stream.lines):
            if _UNCAUGHT.match(line):
                run = ConsoleRun(stream.cite(index))
                run.stop_unloaded(run.start)
                yield run
                return


def _parse(streams: Sequence[Stream]) -> Report | None:
    return report_of("ruby", (run for stream in streams for run in _runs(stream)))


RUNNER = Runner("ruby", _parse)
