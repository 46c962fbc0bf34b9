"""Reads Mocha's `spec` and `json` reporters, and the failures that its other reporters list.

      cart
        ✔ adds
        1) rounds

      1 passing (12ms)
      1 failing

      1) cart
           rounds:

Marks count in the indented tree before the totals, where failures must be numbered in order. The
numbered details after the totals name any failures that the tree did not. Mocha reports a failed
hook as a test; here it is also a breakage of its suite.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.evidence.json_access import JsonObject, object_at, objects_at, raw_string_at
from auditor.evidence.paged_lines import blank_out, editable
from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions, mentions
from auditor.runners.collector import SEPARATOR, Collector, name_parts
from auditor.runners.documents import Document, count_at, error_of, json_documents
from auditor.runners.javascript.common import (
    Outline,
    is_script,
    joined_titles,
    launch_before,
    launched_in_silence,
    mocha_was_run,
    suite_of_hook,
)

_MARKS = {"✔": Status.PASSED, "✓": Status.PASSED, "√": Status.PASSED, "-": Status.SKIPPED}
_LISTS = {"passes": Status.PASSED, "pending": Status.SKIPPED, "failures": Status.FAILED}
# "  3 passing (12ms)"
_PASSING = regex(r"  (\d{1,9}) passing \([\d.]++\w++\)")
# "  1 pending" or "  2 failing"
_PENDING_OR_FAILING = regex(r"  (\d{1,9}) (pending|failing)")
# The end of "adds (52ms)".
_TIMING = regex(r" \(\d++ms\)\Z")
# How the JSON report starts: {"stats": {"suites": ...
_JSON = regex(r'\A\s*+\{\s*+"stats": ?\{\s*+"suites"')
# A result that follows a test's output with no line end: "working    ✔ adds".
_GLUED_RESULT = regex(r"(?<=\S)(?:  )++[✔✓√] ")
_RESULT_IN_A_SUITE = regex(r"(?:  ){2,}+(?:[✔✓√]|\d{1,9}\)) ")
_STATS = '  "stats": {'
_LOAD_ERRORS = ("Exception during run:", "Error: No test files found")
_MAX_TITLE_LINES = 64


class _SpecReporterRun:
    """One run on the console: a tree, the totals, and then numbered details of each failure."""

    def __init__(self) -> None:
        self.tests: list[Observation] = []
        self.failures = 0
        self._outline = Outline()
        self._file: list[str] = []
        self._between_suites = True

    def read(self, line: str, cite: Cite) -> None:
        """Read one line that comes before the totals."""
        depth, text = self._outline.split(line)
        mark, _, title = text.partition(" ")
        if not text:
            self._between_suites = True
        elif (self._file or not depth) and not title and is_script(text):
            # node-tap prints the same tree under each file's name, and indents more after a crash.
            self._file, self._outline = [text[:1000]], Outline()
        elif not depth:
            return
        elif mark in _MARKS or mark == f"{self.failures + 1})":
            status = _MARKS.get(mark, Status.FAILED)
            self.failures += status is Status.FAILED
            path = [*self._file, *self._outline.above(depth), _TIMING.sub("", title)]
            self.tests.append(Observation(SEPARATOR.join(path), status, mark, cite))
            self._between_suites = depth == 1
        elif depth > 1 or self._between_suites:  # Anything else at this depth is a test's output.
            self._outline.enter(depth, text)
            self._between_suites = False

    def read_failure_details(self, stream: Stream, start: int, failures: int) -> int:
        """Add the failures that the tree did not name. Returns the index after the last heading."""
        number, end = 1, start
        for index in range(start, len(stream.lines)):
            line = stream.lines[index]
            if number > failures or _PASSING.match(line):
                break
            if line.startswith(f"  {number}) "):
                if number > self.failures and (name := _failure_title(stream, index)):
                    test = Observation(name, Status.FAILED, f"{number})", stream.cite(index))
                    self.tests.append(test)
                number, end = number + 1, index + 1
        return end


def _failure_title(stream: Stream, index: int) -> str | None:
    """The test that a failure's heading names: one line for each suite, then `title:`."""
    titles = [line.strip() for line in stream.lines[index : index + _MAX_TITLE_LINES]]
    titles[0] = titles[0].partition(" ")[2]
    for count, title in enumerate(titles, 1):
        if title.endswith(":"):
            return SEPARATOR.join(titles[:count]).removesuffix(":")
    return None


def _record(collector: Collector, tests: Iterable[Observation]) -> None:
    collector.start_run()
    for test in tests:
        suite = suite_of_hook(test.name) if test.status is Status.FAILED else None
        if suite is None:
            collector.add(test)
        else:
            collector.add_breakage(suite.removesuffix(SEPARATOR.rstrip()), test.cite)
            collector.add(test._replace(status=Status.ERROR, in_fixture=True))


def _finish_run(
    collector: Collector, run: _SpecReporterRun, stream: Stream, index: int, passed: int
) -> int:
    """Read the totals at `index` and the failures after them. Returns the next index to read."""
    collector.summary = stream.cite(index)
    totals = Counter({Status.PASSED: passed})
    index += 1
    while index < len(stream.lines) and (
        other := _PENDING_OR_FAILING.fullmatch(stream.lines[index])
    ):
        totals[Status.FAILED if other[2] == "failing" else Status.SKIPPED] = int(other[1])
        index += 1
    index = run.read_failure_details(stream, index, totals[Status.FAILED])
    collector.reconcile(totals, Counter(test.status for test in run.tests), collector.summary)
    _record(collector, run.tests)
    return index


def _read_console(collector: Collector, stream: Stream, command_echoed: bool) -> None:
    run, index = _SpecReporterRun(), 0
    in_failure_details = False
    while index < len(stream.lines):
        line = stream.lines[index]
        if passing := _PASSING.match(line):
            index = _finish_run(collector, run, stream, index, int(passing[1]))
            in_failure_details = any(test.status is Status.FAILED for test in run.tests)
            run = _SpecReporterRun()
            continue
        if in_failure_details:
            # The last failure's details continue until a line is indented less than they are.
            in_failure_details = not line.strip() or line.startswith("    ")
        if not (run.tests or in_failure_details or collector.breakages) and _failed_to_load(line):
            collector.add_breakage("", stream.cite(index))
            collector.summary = stream.cite(index)
        elif not in_failure_details:
            run.read(line, stream.cite(index))
        index += 1
    if (command_echoed or collector.summary) and any(
        test.status is Status.PASSED for test in run.tests
    ):
        _record(collector, run.tests)
        collector.unfinished = True


def _failed_to_load(line: str) -> bool:
    in_loader = "/mocha/lib/" in line and (".loadFiles" in line or "requireOrImport" in line)
    return in_loader or line.lstrip().startswith(_LOAD_ERRORS)


def _swebench_pro_alias(test: JsonObject) -> tuple[str, ...]:
    """SWE-bench Pro's `FILE | title`. Its scripts put `FILE::` before the titles of suites."""
    file = raw_string_at(test, "file")
    if file.startswith("/"):  # The repository is a top-level folder, such as /app.
        file = file[1:].partition("/")[2]
    title = raw_string_at(test, "fullTitle").replace(f"{file}::", "")
    return (f"{file} | {title}",) if file else ()


def _read_json(collector: Collector, document: Document, root: JsonObject) -> None:
    tests = [
        Observation(
            raw_string_at(test, "fullTitle"),
            status,
            key,
            document.cite(test),
            aliases=_swebench_pro_alias(test),
            error=error_of(document.cite(test), raw_string_at(object_at(test, "err"), "stack")),
        )
        for key, status in _LISTS.items()
        for test in objects_at(root, key)
    ]
    stats = object_at(root, "stats")
    collector.summary = document.cite(stats)
    totals = {status: count_at(stats, key) for key, status in _LISTS.items()}
    collector.reconcile(totals, Counter(test.status for test in tests), collector.summary)
    _record(collector, tests)


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, " passing (", "mocha", '"stats":', *_LOAD_ERRORS):
        return None
    if launched_in_silence(streams, "mocha"):
        return Report("mocha")
    outer = [_without_inner_runs(stream) for stream in streams]
    if outer != list(streams) and _adds_up(report := _read(outer)):
        return report
    report = _read(streams)
    incomplete = _unnamed_passes(report) > 0 if report else any_mentions(streams, _STATS)
    if not incomplete:
        return report
    # A test may print the same text, so such lines count only if the totals then add up exactly.
    mended = _read([_without_glued_output(stream) for stream in streams])
    return mended if _adds_up(mended) else report


def _adds_up(report: Report | None) -> bool:
    return bool(
        report and report.summary and not (report.contradictions or _unnamed_passes(report))
    )


def _without_inner_runs(stream: Stream) -> Stream:
    """Blank out each `spec` report that a test printed by starting Mocha again.

    A report starts with two empty lines. It was a test's output if, after its totals, results go on
    inside a suite without a heading that would open one.
    """
    if sum(text.count(" passing (") for text in stream.texts()) < 2:
        return stream
    lines = editable(stream.lines)
    start = finished = None
    for index, line in enumerate(stream.lines):
        if _PASSING.match(line):
            finished, start = start, None
        elif finished is not None and _RESULT_IN_A_SUITE.match(line):
            blank_out(lines, finished, index)
            finished = None
        elif Outline.split(line)[0] == 1 and not (finished is not None and line[2].isdigit()):
            finished = None
            if index > 1 and not any(stream.lines[index - 2 : index]):
                start = index
        elif line.startswith(("+ ", "> ")):  # A shell or npm starts another command.
            finished = None
    return Stream(stream.file, lines, stream.first)


def _unnamed_passes(report: Report) -> int:
    named = sum(test.status is Status.PASSED for test in report.observations)
    return (report.totals or {}).get(Status.PASSED, 0) - named


def _without_glued_output(stream: Stream) -> Stream:
    """Remove what a test left, with no line end, in front of a result or of the JSON report."""
    lines = editable(stream.lines)
    for index, line in enumerate(lines):
        if not line.lstrip().startswith('"') and (glued := _GLUED_RESULT.search(line)):
            lines[index] = line[glued.start() :]
        elif line == _STATS and index and lines[index - 1].endswith("{"):
            lines[index - 1] = "{"
    return Stream(stream.file, lines, stream.first)


def _read(streams: Sequence[Stream]) -> Report | None:
    collector = Collector("mocha")
    command_echoed = mocha_was_run(streams)
    for stream in streams:
        _read_console(collector, stream, command_echoed)
        if mentions(stream, '"stats":'):
            for document in json_documents(stream, _JSON, "fullTitle"):
                if document.root is None:
                    collector.unfinished = True
                else:
                    _read_json(collector, document, document.root)
    first = min((seen.cite for seen in collector.observations), default=None)
    collector.mark_start(launch_before(first, streams, "mocha"))
    return collector.report()


def _alternative_names(observation: Observation) -> Iterable[str]:
    titles = name_parts(observation)
    if len(titles) > 1 and is_script(titles[0]):
        yield titles[0]
    yield titles[-1]
    yield from joined_titles(titles)
    yield " ".join(titles).replace("#", "")  # As the TAP reporter spells it.


def _scope_contains(scope: str, listed: str) -> bool:
    suite = scope.partition(SEPARATOR)[0]
    file, bar, title = listed.partition(" | ")
    in_file = bool(bar) and title.startswith(suite.replace(f"{file}::", ""))
    return in_file or listed.startswith(suite)


RUNNER = Runner(
    "mocha",
    _parse,
    alternative_names=_alternative_names,
    scope_contains=_scope_contains,
)
