"""Reads the output of sympy's own runner, `bin/test`.

    ============== test process starts ==============
    sympy/core/tests/test_basic.py[2]
    test_adds ok
    test_rounds F                              [FAIL]
    ___ sympy/core/tests/test_basic.py:test_rounds ___
    == tests finished: 1 passed, 1 failed, in 0.10 seconds ==

A test line counts between its file's line and that file's `[OK]` or `[FAIL]`. Traceback headings
name the remaining failures. A run that starts inside another is ignored. A test's full name is
`path:function`, as in the headings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from auditor.evidence.patterns import regex
from auditor.evidence.report import (
    BAD,
    ERROR,
    FAILED,
    PASSED,
    SKIPPED,
    Breakage,
    Observation,
    Report,
    Status,
    failures_among,
    plain_observation,
)
from auditor.evidence.text import Stream
from auditor.runners.base import Runner, combine, mentions, prefix_bounds, totals_disagree
from auditor.runners.tracebacks import exceptions

_HEADER = "= test process starts ="
# "sympy/core/tests/test_basic.py[12]". The count is "?" if the file could not be imported.
_FILE = regex(r"(\S+\.py)\[(\d+|\?)\](?: |$)")
# The start of "test_adds ok".
_TEST = regex(r"(test_\w*)(?: |$)")
# "wrapper ok" or "<lambda> F": a test whose decorator replaced its name.
_RENAMED_TEST = regex(r"(?:\w+|<lambda>) (?:ok|[FEfX])")
# "____ sympy/core/tests/test_basic.py:test_adds ____", above a traceback.
_HEADING = regex(r"_* (\S+\.py):(\w+) ?_*")
# One count in "tests finished: 3 passed, 1 expected to fail, in 0.10 seconds".
_COUNT = regex(r"(?<!\d)(\d{1,9}) ([a-z ]{1,30}),")
# `f` is an expected failure and `X` an unexpected pass. `w` is a slow test that was left out, `K` a
# test that was interrupted, and `T` one that timed out.
_STATUS = {
    **dict.fromkeys(("ok", "f", "X"), PASSED),
    **dict.fromkeys(("s", "w", "K", "T"), SKIPPED),
    "F": FAILED,
    "E": ERROR,
}
_COUNTED_AS = {"ok": "passed", "f": "expected to fail", "X": "expected to fail but passed"}


@dataclass(slots=True)
class _SympyRun:
    """One run of `bin/test`. Every number except the counts is a line index."""

    start: int
    tests: list[tuple[str, list[tuple[str, int]]]] = field(default_factory=list)
    """Each test's name, with the text and index of some lines from there to the next test."""
    tracebacks: list[tuple[str, int]] = field(default_factory=list)
    failed_imports: list[tuple[str, int]] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    end: int | None = None
    crash: int | None = None


def parse(streams: Sequence[Stream]) -> Report | None:
    """One report for all the top-level sympy runs, or `None` if there are none."""
    with_header = (stream for stream in streams if mentions(stream, _HEADER))
    return combine([_report(stream, run) for stream in with_header for run in _find_runs(stream)])


def _find_runs(stream: Stream) -> list[_SympyRun]:
    runs: list[_SympyRun] = []
    depth, path = 0, ""
    low, high = prefix_bounds("  ")
    for index, line in enumerate(stream.lines):
        if not path and low <= line < high:
            continue  # Tracebacks are most of a log.
        if _HEADER in line and line[0] not in "+- ":
            depth += 1
            if depth == 1:
                runs.append(_SympyRun(index))
                path = ""
        elif depth and "tests finished: " in line and (totals := _read_totals(stream, index)):
            depth -= 1
            if not depth:
                runs[-1].counts, runs[-1].end = totals
        elif depth == 1 and line:
            path = _read_line(runs[-1], path, line, index)
    return runs


def _read_totals(stream: Stream, index: int) -> tuple[dict[str, int], int] | None:
    """The totals, which wrap when they are long, and the line where they end."""
    text = ""
    # Skip blank lines: they mark where a shell's trace, on the other stream, was interleaved.
    following = enumerate(stream.lines[index : index + 15], index)
    for line_index, line in [pair for pair in following if pair[1]][:3]:
        text += line[:300].strip("= ") + " "
        if text.endswith(" seconds ") and text.startswith(("tests ", "rst doctests ")):
            return {word: int(number) for number, word in _COUNT.findall(text)}, line_index
    return None


def _read_line(run: _SympyRun, path: str, line: str, index: int) -> str:
    """Read one line of a run. Returns the file whose tests are running, or an empty string."""
    if line[-1] == "r" and line.endswith(" interrupted by user"):
        run.crash = index
    if ".py" in line and (match := _FILE.match(line)):
        # A module that raises leaves its E in front of its name.
        name = match[1].lstrip("E") if match[1].lstrip("E").startswith("sympy") else match[1]
        if match[2] == "?":
            run.failed_imports.append((name, index))
        return "" if match[2] == "?" or line.endswith(("[OK]", "[FAIL]")) else name
    if not path:
        if match := _HEADING.fullmatch(line[:500]):
            run.tracebacks.append((f"{match[1]}:{match[2]}", index))
        return path
    ends_file = line[-1] == "]" and line.endswith((" [OK]", " [FAIL]"))
    text = line.rpartition("[")[0].rstrip() if ends_file else line
    if match := _TEST.match(text):
        run.tests.append((f"{path}:{match[1]}", [(text[match.end() :], index)]))
    elif text and run.tests and run.tests[-1][0].startswith(f"{path}:"):
        _add_output(run.tests[-1][1], text, index)
    return "" if ends_file else path


def _add_output(output: list[tuple[str, int]], text: str, index: int) -> None:
    """Keep what `_status_word` reads: both ends, and a line that is no renamed test's."""
    output.append((text, index))
    if len(output) > 4:
        del output[1 if _RENAMED_TEST.fullmatch(output[1][0]) else 2]


def _status_word(output: list[tuple[str, int]]) -> tuple[str, int] | None:
    """A test's status word and its line index. The runner writes it after the test's output."""
    if output[0][0] in _STATUS and (
        len(output) == 1 or all(_RENAMED_TEST.fullmatch(later) for later, _ in output[1:])
    ):
        return output[0]  # Any later lines belong to tests that a decorator has renamed.
    text, index = output[-1]
    word = "ok" if text.endswith("ok") else text[-1:]
    before = text[:-1] or (
        output[-2][0] if len(output) > 1 else ""
    )  # A long reason wraps the line.
    if word in ("s", "w", "K", "T") and not before.endswith(" "):
        # A skip follows its reason. A `T` on its own means that the test timed out.
        return ("E", index) if text == "T" else None
    return (word, index) if word in _STATUS else None


def _report(stream: Stream, run: _SympyRun) -> Report:
    def observe(name: str, word: str, index: int) -> Observation:
        bare = name.rpartition(":")[2]
        return plain_observation(name, _STATUS[word], word, stream.cite(index), (bare,))

    counts = run.counts
    named = [
        observe(name, found[0], found[1])
        for name, output in run.tests
        if (found := _status_word(output))
    ]
    passes = {item.name for item in named if item.status is PASSED}
    settled = {item.name for item in failures_among(named)}
    # A module that raises is blamed on the test that ran last, whose pass the totals still count.
    if len(passes) <= sum(counts.get(word, 0) for word in _COUNTED_AS.values()):
        settled |= passes
    failures_from = len(run.tracebacks) - counts.get("failed", 0)  # Exceptions come first.
    named += (
        observe(name, "F" if number >= failures_from else "E", index)
        for number, (name, index) in enumerate(run.tracebacks)
        if name not in settled and run.end is not None
    )
    named = _with_errors(stream, run, named)
    breakages = [Breakage(name, stream.cite(index)) for name, index in run.failed_imports]
    crash = None if run.crash is None else stream.cite(run.crash)
    start = stream.cite(run.start)
    if run.end is None:
        return Report("sympy", tuple(named), tuple(breakages), crash=crash, start=start)
    summary = stream.cite(run.end)
    bad = failures_among(named)
    errors = sum(item.status is ERROR for item in bad)
    if counts.get("exceptions", 0) > errors + len(breakages):
        breakages.append(Breakage("", summary))
    totals = {
        PASSED: sum(counts.get(word, 0) for word in _COUNTED_AS.values()),
        FAILED: counts.get("failed", 0),
        ERROR: counts.get("exceptions", 0),
        SKIPPED: counts.get("skipped", 0),
    }
    details = _disagreements(run, len(passes - {item.name for item in bad}), totals)
    contradictions = tuple(totals_disagree(detail, summary, named) for detail in details)
    return Report(
        "sympy", tuple(named), tuple(breakages), totals, summary, crash, contradictions, start
    )


def _with_errors(stream: Stream, run: _SympyRun, named: list[Observation]) -> list[Observation]:
    """Give each failure the exceptions of the traceback that bears its name."""
    if not run.tracebacks:
        return named
    stops = [index for _, index in run.tracebacks[1:]] + [run.end or len(stream.lines)]
    errors = {
        name: exceptions(stream, start, stop)
        for (name, start), stop in zip(run.tracebacks, stops, strict=False)
    }
    return [
        item._replace(error=errors.get(item.name, ())) if item.status in BAD else item
        for item in named
    ]


def _disagreements(run: _SympyRun, passes: int, totals: dict[Status, int]) -> Iterator[str]:
    started = len({name for name, _ in run.tests})
    if passes > totals[PASSED]:
        yield f"{passes} tests are named as passed, but sympy counts {totals[PASSED]}"
    elif passes and started > sum(totals.values()):
        yield f"{started} tests are named, but sympy counts {sum(totals.values())}"


def could_name_a_test(listed: str) -> bool:
    """Reject entries such as `[OK]`, and those with no letters."""
    return not listed.startswith("[") and any(map(str.isalpha, listed))


def scope_contains(scope: str, listed: str) -> bool:
    """Whether a test may be in a file. A function name with no path could be in any file."""
    return ":" not in listed or listed.startswith(scope)


RUNNER = Runner(
    "sympy",
    parse,
    could_name_a_test=could_name_a_test,
    scope_contains=scope_contains,
    scope_clue=str,
    output_marker=_HEADER,
)
