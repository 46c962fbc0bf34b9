"""An exception to rule 8: a traceback before any test may be a setup error, and not a crash."""

from auditor.evidence.patterns import regex
from auditor.evidence.text import Cite, Stream
from auditor.evidence.verdict import Category
from auditor.runners.tracebacks import exceptions
from auditor.verdict.case import Case, Decision
from auditor.verdict.machine_signs import machine_sign

_TRACEBACK = "Traceback (most recent call last):"
_LOAD_ERROR = regex(
    r"(?:[\w.]+\.)?(?:ImportError|ModuleNotFoundError|SyntaxError|IndentationError|TabError"
    r"|ImproperlyConfigured|AppRegistryNotReady|SystemCheckError)(?::|$)"
)
# A frame that is importing a module, whatever that module then raises.
_IMPORTING = regex(r"    (?:import \w|from [\w.]+ import )|  File \"<frozen importlib\.")
# How pytest, Node, PHP, Java and the dynamic linker stop when they cannot load something.
_STOPPED_UNLOADED = regex(
    r"(?:ERROR: |ImportError: )Error importing plugin "
    r"|Error(?: \[ERR_\w++\])?: (?:Cannot find (?:module|package) |require\(\) of ES Module )"
    r"|SyntaxError: (?:Unexpected |Cannot use import |The requested module )"
    r"|(?:PHP )?(?:Fatal error: .*Failed opening required |Parse error: )"
    r"|Error: Could not find or load main class |\S+: error while loading shared libraries: "
)
_LAST_LINES = 40
_INTERRUPTED = ("KeyboardInterrupt", "MemoryError")


def tests_could_not_be_imported(case: Case) -> Decision | None:
    """The decision for output that ends in an import error, before any test began.

    Django's runner prints a banner first, so it is recognised though it has reported nothing.
    """
    report = case.report
    if report.summary or report.observations:
        return None
    if case.known_runner and not (report.start and report.start.text.startswith("Testing against")):
        return None
    for stream in case.record.output:
        ending = stream.cite_end(_LAST_LINES)
        stopped = (cite for cite in ending if _STOPPED_UNLOADED.match(cite.text))
        if cite := _import_error(stream) or next(stopped, None):
            detail = "No test could run, because the tests or their settings could not be loaded."
            return Decision(Category.SETUP_ERROR, "collection_error", detail, (cite,))
    return None


def _import_error(stream: Stream) -> Cite | None:
    """The stream's last exception, if it was raised while a module or the settings were loaded."""
    lines = stream.lines
    starts = [index for index, line in enumerate(lines) if line == _TRACEBACK]
    start = starts[-1] if starts else 0
    # A script's own syntax error has a frame but no heading, and Django's checks have neither.
    raised = exceptions(stream, start, len(lines))[:1]
    if not raised:
        checks = (at for at, line in enumerate(lines) if line.startswith("SystemCheckError: "))
        return next(map(stream.cite, checks), None)
    if raised[0].text.startswith(_INTERRUPTED) or machine_sign(raised):
        return None
    frames = lines[start : raised[0].line - stream.first]
    loading = _LOAD_ERROR.match(raised[0].text) or any(map(_IMPORTING.match, frames))
    return raised[0] if loading else None
