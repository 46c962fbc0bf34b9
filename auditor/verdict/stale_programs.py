"""Sets aside the results of a test program that an earlier build may have left behind.

Go, cargo and Maven build what they test. The runners here start whatever program exists, so after a
failed build they can report on the code as it was before the patch.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from auditor.evidence.patterns import regex
from auditor.evidence.record import Phase, Record
from auditor.evidence.report import Breakage, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import any_mentions
from auditor.runners.mixed_output import parts_of
from auditor.verdict.matching import Matching

_RUN_BUILT_PROGRAMS = frozenset(
    ("ctest", "googletest", "cpp-doctest", "redis", "micropython", "junit4", "junit-console")
)
# A linker's error, or make's or ninja's report of a compiler's. Other steps of a build, such as
# making the manual, can fail and leave the programs up to date.
_BUILD_STOPPED = regex(
    r"(?:collect2|clang\S*+): error: |ninja: build stopped"
    r"|g?make(?:\[\d++\])?: \*\*\* \[.{0,500}(?:\.o|\.obj|CMakeFiles/\S++)\] Error"
)
# The same, or the compiler's own error.
_NOT_COMPILED = regex(
    r"\S+\.(?:[ch](?:c|h|pp|xx)?|cu|java):\d++(?::\d++)?: (?:fatal )?error: "
    rf"|{_BUILD_STOPPED.pattern}"
)
# CMake prints this only in a new build folder, where no earlier program can be.
_NEW_BUILD_FOLDER = " compiler identification is "
_UP_TO_DATE = regex(r"\] Built target (\S++)")


def without_stale_results(matching: Matching, record: Record, report: Report) -> Matching:
    """Mark a listed test as broken if its program did not compile and an older one may have run."""
    parts = [part for part in parts_of(report) if part.runner in _RUN_BUILT_PROGRAMS]
    error = _compile_error(record, parts) if parts and matching.observed else None
    if error is None or any_mentions(record.output, _NEW_BUILD_FOLDER):
        return matching
    texts = (text for stream in record.output for text in stream.texts())
    built = {target for text in texts for target in _UP_TO_DATE.findall(text)}
    reported = {seen.name for part in parts for seen in part.observations} - built
    stale = {
        name: Breakage("", error)
        for name, seen in matching.observed.items()
        if seen.name in reported and seen.status in (Status.PASSED, Status.FAILED)
    }
    observed = {name: seen for name, seen in matching.observed.items() if name not in stale}
    return replace(matching, observed=observed, broken={**matching.broken, **stale})


def _compile_error(record: Record, parts: Sequence[Report]) -> Cite | None:
    """The error of a failed setup step, or one in the test output before the runner started."""
    cites = (cite for fault in record.faults if fault.phase is Phase.SETUP for cite in fault.cites)
    in_setup = next((cite for cite in cites if _NOT_COMPILED.match(cite.text)), None)
    starts = [part.start or part.observations[0].cite for part in parts if part.observations]
    before = (_before(stream, starts) for stream in record.output)
    between = (_between_runs(stream, part) for stream in record.output for part in parts)
    return in_setup or next(filter(None, chain(before, between)), None)


def _before(stream: Stream, starts: Sequence[Cite]) -> Cite | None:
    """The first error that may have come before the tests.

    Compilers write to stderr and runners to stdout. Where those are kept apart, their order is
    lost, so any error in a stream with no runner counts.
    """
    own = (start.line - stream.first for start in starts if start.file == stream.file)
    errors = stream.where(_NOT_COMPILED.match, stop=max(own, default=None))
    return next(map(stream.cite, errors), None)


def _between_runs(stream: Stream, report: Report) -> Cite | None:
    """A build that stopped before a later run. Here a compiler's error alone may be a test's."""
    if report.runs < 2:
        return None
    results = (seen.cite.line for seen in report.observations if seen.cite.file == stream.file)
    stop = max(results, default=stream.first) - stream.first
    return next(map(stream.cite, stream.where(_BUILD_STOPPED.match, stop=stop)), None)
