r"""Reads `./runtest`, the Tcl test runner of Redis and Valkey.

    Starting test server at port 21079
    [ok]: cart adds (1 ms)
    [err]: cart rounds in tests/unit/shop.tcl
    !!! WARNING The following tests failed:
    *** [err]: cart rounds in tests/unit/shop.tcl

The runner prints no counts. It closes with the list of failures, or with `\o/ All tests passed`. An
`[err]` line that this list does not repeat was printed by a test. An `[err]` that names no file is
not a test's: a server did not start, or the code between two tests failed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import FAILED, PASSED, SKIPPED, Observation, Report
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector, plain_name

_BANNER = "Starting test server at port "
_ALL_PASSED = r"\o/ All tests passed without errors!"
_SOME_FAILED = "!!! WARNING The following tests failed:"
# "[ok]: cart adds (1 ms)". It can follow what a test printed with no newline.
_RESULT = regex(r"\[(ok|err|skip|ignore|exception)\]: ")
# "[1/2 done]: unit/shop (3 seconds)"
_UNIT_DONE = regex(r"\[\d++/\d++ done\]: (\S++)")
# The end of an `[ok]` line. Redis 6.0 and earlier leave it out.
_DURATION = regex(r" \(\d++ ms\)\Z")
# Why a test is ignored, as in "cart ships: Tag: slow denied".
_REASON = regex(r": (?:Tag: |Not supported |large memory flag |Other server path |TCL version)")


def _failed_test(text: str) -> str:
    """`cart rounds`, from `cart rounds in tests/unit/shop.tcl`. Empty if there is no file."""
    name, _, file = text.rpartition(" in ")
    return name if file.endswith(".tcl") and " " not in file else ""


class _RuntestRun:
    """One run of `./runtest`."""

    def __init__(self, start: Cite) -> None:
        self.start = start
        self.summary: Cite | None = None
        self.closed = False
        """Whether the closing list of failures is known to be whole."""
        self._results: list[Observation] = []
        self._listed_failures: dict[str, Cite] = {}
        self._units: set[str] = set()
        self._exception: Cite | None = None
        self._timeout: Cite | None = None

    def read(self, line: str, cite: Cite) -> None:
        """Read one line of the run."""
        if self.summary:
            if line.startswith("*** [TIMEOUT]"):
                self._timeout = cite
            elif line.startswith("*** [err]: ") or (line[:4] == "*** " and _failed_test(line)):
                self._listed_failures[line[4:].removeprefix("[err]: ")] = cite
            self.closed |= line.startswith("Cleanup: ")
        elif line in (_ALL_PASSED, _SOME_FAILED):
            self.summary, self.closed = cite, line == _ALL_PASSED
        elif result := _RESULT.search(line):
            self._read_result(result[1], line[result.end() :], not result.start(), cite)
        elif unit := _UNIT_DONE.match(line):
            self._units.add(unit[1])

    def _read_result(self, word: str, text: str, starts_line: bool, cite: Cite) -> None:
        if word == "ok" and (starts_line or _DURATION.search(text)):
            self._results.append(Observation(_DURATION.sub("", text), PASSED, word, cite))
        elif word == "err":
            self._results.append(Observation(text, FAILED, word, cite))
        elif word == "exception":
            self._exception = cite
        elif word == "skip":
            self._results.append(Observation(text, SKIPPED, word, cite))
        elif word == "ignore" and (reason := _REASON.search(text)):
            self._results.append(Observation(text[: reason.start()], SKIPPED, word, cite))

    def record(self, collector: Collector) -> None:
        """Add this run to the report."""
        collector.start_run(frozenset(self._units))
        seen = {result.name for result in self._results if result.status is FAILED}
        self._results += (
            Observation(text, FAILED, "err", cite)
            for text, cite in self._listed_failures.items()
            if text not in seen
        )
        for result in self._results:
            if result.status is not FAILED:
                collector.add(result)
            elif self.closed and result.name not in self._listed_failures:
                continue
            elif name := _failed_test(result.name):
                collector.add(result._replace(name=name))
            else:
                collector.add_breakage("", result.cite)
        if crash := self._timeout if self.summary else self._exception:
            collector.mark_crashed(crash)
        collector.summary = self.summary
        collector.unfinished |= self.summary is None


def _find_runs(stream: Stream) -> list[_RuntestRun]:
    runs: list[_RuntestRun] = []
    for index, line in enumerate(stream.lines):
        between_runs = not runs or runs[-1].closed
        # With --quiet there is no banner.
        if line.startswith(_BANNER) or (
            between_runs and (line.startswith("[err]: ") or _UNIT_DONE.match(line))
        ):
            runs.append(_RuntestRun(stream.cite(index)))
        elif between_runs:
            continue
        runs[-1].read(line, stream.cite(index))
    return runs


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, _BANNER, "Execution time of different units:"):
        return None
    collector = Collector("redis")
    runs = [run for stream in streams for run in _find_runs(stream)]
    for run in runs:
        run.record(collector)
    report = collector.report()
    return report and replace(report, start=runs[0].start, runs=len(runs))


def _alternative_names(observation: Observation) -> Iterable[str]:
    """Multi-SWE-bench's parser takes everything from the first parenthesis for the duration."""
    name = plain_name(observation)
    return (name.strip(), name.partition(" (")[0])


RUNNER = Runner("redis", _parse, alternative_names=_alternative_names)
