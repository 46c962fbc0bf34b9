"""Finds the runs of Rust's built-in test harness in a log, and reads the results of each.

The harness captures only what `print!` writes, and nothing under `--nocapture`. So a test's output
can come before, inside or after any of its lines. The closing totals and list of failures decide
which of the lines that look like results are real.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Status
from auditor.evidence.text import Cite, Stream

MODE_SUFFIXES = (" - should panic", " - compile fail", " - compile")
"""The harness adds these to a name, as in `test rejects_zero - should panic ... ok`."""

# "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out"
SUMMARY = regex(
    r"test result: (?:ok|FAILED)\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; "
    r"(\d{1,9}) measured"
)
_STATUSES = {"ok": Status.PASSED, "FAILED": Status.FAILED, "ignored": Status.SKIPPED}
# "running 3 tests". If a test started the run, this can follow that test's name.
_START = regex(r"(?:test .{1,400}? \.\.\. )?running (\d{1,9}) tests?")
# The names that the built-in harness gives: "cart::adds" and "src/lib.rs - total (line 1)".
_OWN_NAME = regex(r"[\w:#]++(?! - .{0,300}\(line)|\S{1,300}+ - .{0,300}?\(line \d++\)")
_RESULT_ANYWHERE = regex(rf"test ({_OWN_NAME.pattern})(?: - [a-z ]{{1,12}})? \.\.\. ")
# What follows " ... ": "ok", "ok <0.1s>", "ignored, slow" or "FAILED (time limit exceeded)".
_STATUS_WORD = regex(r"(ok|FAILED|ignored)(?:$|, | <[\d.]++s>| \(time limit)")
# "test tests/ui/typo.rs [should fail to compile] ... ok", which a test that uses trybuild prints.
_TRYBUILD_CASE = regex(r"\S+\.rs(?: \[should [a-z ]++\])?")
_FAILURE_HEADINGS = ("failures:", "failures (time limit exceeded):")


@dataclass(slots=True)
class BinaryRun:
    """Where one run of one test binary lies in a stream."""

    start: int
    expected: int
    summary: int | None = None
    """The index of its `test result:` line, or `None` if it never got there."""
    totals: dict[Status, int] = field(default_factory=dict)
    nested: list[range] = field(default_factory=list)
    """The lines of the finished runs that its tests started."""


class _ResultLine(NamedTuple):
    name: str
    word: str
    """Empty if a test's output took the place of the status."""
    cite: Cite

    @property
    def key(self) -> tuple[str, int]:
        """What tells tests apart. Macros can give several documentation tests the same name."""
        return self.name, self.cite.line if " (line " in self.name else 0


def find_runs(stream: Stream) -> list[BinaryRun]:
    """The runs that no test started. A summary ends the latest open run with as many tests."""
    runs: list[BinaryRun] = []
    open_by_size: dict[int, list[BinaryRun]] = {}
    for index, line in enumerate(stream.lines):
        if start := _START.fullmatch(line):
            runs.append(BinaryRun(index, int(start[1])))
            open_by_size.setdefault(runs[-1].expected, []).append(runs[-1])
        elif runs and (summary := SUMMARY.match(line)):
            counts = [int(count) for count in summary.groups()]
            waiting = open_by_size.get(sum(counts))
            if not waiting and runs[-1].expected != sum(counts):
                continue
            # With no open run, the summary that seemed to end the last one was a test's output.
            run = waiting.pop() if waiting else runs[-1]
            while runs[-1] is not run:
                inner = runs.pop()
                if inner.summary is None:
                    open_by_size[inner.expected].pop()
                else:
                    run.nested.append(range(inner.start + 1, inner.summary + 1))
            run.summary, run.totals = index, dict(zip(_STATUSES.values(), counts, strict=False))
    # A run that begins on a test's line is that test's, even if the test's own run never ended.
    return [run for run in runs if stream.lines[run.start].startswith("running ")]


def unfinished_results(stream: Stream, run: BinaryRun, stop: int) -> list[Observation]:
    """What a run had printed when it died. A test that has a name and no status is an ERROR."""
    lines = _result_lines(stream, range(run.start, _end_of_results(stream, run.start, stop)))
    return [_observe(line) for line in lines if not _is_quoted(line)]


def finished_results(
    stream: Stream, run: BinaryRun, summary: int
) -> tuple[list[Observation], list[Observation]]:
    """The results that the run's totals should count, and the trybuild cases that they do not."""
    failures = _listed_failures(stream, run, summary)
    lines, cases = _own_lines(stream, run, summary, failures)
    # A complete list of failures outranks the lines, which a test may have printed.
    complete = bool(failures) and len(failures) == run.totals[Status.FAILED]
    failed = {line.name for line in failures}
    results: dict[tuple[str, int], _ResultLine] = {}
    for line in lines:
        if line.name in failed and not line.key[1]:
            line = line._replace(word="FAILED")
        elif complete and line.word == "FAILED" and line.name not in failed:
            line = line._replace(word="")
        earlier = results.get(line.key)
        if earlier is None or (line.word and earlier.word not in ("FAILED", "ignored")):
            results[line.key] = line
    named = {line.name for line in results.values() if line.word == "FAILED"}
    settled = [line for line in results.values() if line.word]
    settled += (line for line in failures if line.name not in named)
    # The remaining tests passed only if the totals then add up exactly.
    rest = [line for line in results.values() if not line.word and line.name not in failed]
    counts = Counter(_STATUSES[line.word] for line in settled)
    if counts + Counter({Status.PASSED: len(rest)}) == Counter(run.totals):
        settled += (line._replace(word="ok") for line in rest)
    return list(map(_observe, settled)), [_observe(case) for case in cases if case.word]


def _own_lines(
    stream: Stream, run: BinaryRun, summary: int, failures: list[_ResultLine]
) -> tuple[list[_ResultLine], list[_ResultLine]]:
    """Choose the result lines that name as many tests as the run has. Set trybuild's aside."""
    nested = {index for lines in run.nested for index in lines}
    indexes = range(run.start, _end_of_results(stream, run.start, summary, nested))
    outer = _result_lines(stream, (index for index in indexes if index not in nested))
    lines, cases = [line for line in outer if not _is_quoted(line)], []

    def count(chosen: list[_ResultLine]) -> int:
        names = {line.name for line in chosen}
        return len({line.key for line in chosen}) + sum(f.name not in names for f in failures)

    if count(lines) > run.expected:
        cases = [line for line in lines if _TRYBUILD_CASE.fullmatch(line.name)]
        lines = [line for line in lines if _OWN_NAME.fullmatch(line.name)]
    # Tests run in parallel, so a real result can also land in the middle of another test's output.
    names = {line.name for line in lines}
    for doubtful in (outer, _result_lines(stream, indexes) if nested else []):
        more = [line for line in doubtful if line.name not in names]
        if more and count(lines + more) == run.expected:
            return lines + more, cases
    return lines, cases


def _end_of_results(stream: Stream, start: int, stop: int, nested: Container[int] = ()) -> int:
    """The index at which the harness starts to print the output that it captured."""
    for index in range(start, stop):
        line = stream.lines[index]
        if line.startswith("---- ") and line.endswith(" stdout ----") and index not in nested:
            return index
    return stop


def _result_lines(stream: Stream, indexes: Iterable[int]) -> list[_ResultLine]:
    found: list[_ResultLine] = []
    for index in indexes:
        line = stream.lines[index]
        if " ... " in line:
            found += _read_result(line, stream.cite(index))
        elif line in ("ok", "FAILED") and found and found[-1].word not in (line, "ignored"):
            # This is the status, and what stood in its place was the test's output, or vice versa.
            found[-1] = found[-1]._replace(word="")
    return found


def _read_result(line: str, cite: Cite) -> Iterator[_ResultLine]:
    if result := _RESULT_ANYWHERE.search(line):
        name, rest = result[1], line[result.end() :]
    elif line.startswith("test "):  # Other harnesses in the same style allow any name.
        name, _, rest = line.removeprefix("test ").partition(" ... ")
    else:
        return
    if not rest.startswith("bench:"):
        status = _STATUS_WORD.match(rest)
        yield _ResultLine(name.rstrip(), status[1] if status else "", cite)


def _is_quoted(line: _ResultLine) -> bool:
    return line.cite.text.startswith((" ", "\t"))


def _listed_failures(stream: Stream, run: BinaryRun, summary: int) -> list[_ResultLine]:
    """The indented names under the last `failures:` heading."""
    backwards = range(summary, run.start, -1) if run.totals[Status.FAILED] else ()
    heading = next((at for at in backwards if stream.lines[at] in _FAILURE_HEADINGS), summary)
    return [
        _ResultLine(line.strip(), "FAILED", stream.cite(index))
        for index, line in enumerate(stream.lines[heading:summary], heading)
        if line.startswith("    ") and line[4:5].strip()
    ]


def _observe(line: _ResultLine) -> Observation:
    return Observation(line.name, _STATUSES.get(line.word, Status.ERROR), line.word, line.cite)
