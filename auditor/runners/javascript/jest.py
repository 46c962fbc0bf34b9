"""Reads Jest's default and verbose reporters, and its `--json` report.

    FAIL src/cart.test.js
      ✓ adds (5 ms)
      ✕ rounds
      ● rounds
    Test Suites: 1 failed, 1 total
    Tests:       1 failed, 1 passed, 2 total

Marks count in the tree under a PASS or FAIL header, up to the first `●` heading. Those headings
also name failures. Without `--verbose` there may be no tree, and then only files and failures are
named. The JSON report is preferred when it covers every run.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, Collector, name_parts
from auditor.runners.javascript import jest_json
from auditor.runners.javascript.common import (
    Outline,
    file_contains,
    file_name,
    is_script,
    joined_titles,
    launch_before,
    launched_in_silence,
    read_totals,
)
from auditor.runners.nesting import outer_runs

_MARKS = {
    "✓": Status.PASSED,
    "√": Status.PASSED,
    "✕": Status.FAILED,
    "\N{MULTIPLICATION SIGN}": Status.FAILED,
    "○": Status.SKIPPED,
    "✎": Status.SKIPPED,
}
# "PASS src/cart.test.js"
_HEADER = regex(r" ?(PASS|FAIL) ++(.{1,1000})")
# What may follow the file in a header: " (5.2 s)" or " (5.2 s, 48 MB heap size)".
_FILE_NOTE = regex(r" \([\d.]++ ?(?:m?s|MB)[^()]*+\)\Z")
# The end of "adds (5 ms)".
_TIMING = regex(r" \([\d.]++ ?m?s\)\Z")
# "[PASSED] cart > adds"
_JQ_LINE = regex(r"\[(PASSED|FAILED|PENDING|TODO)\] (.+)")
_NON_TEST_HEADINGS = ("Console", "Cannot log after", "process.exit called", "Validation Warning")
_EXIT_CALLED = "  ●  process.exit called with "
_DEAD_WORKER = ("A jest worker process", "Jest worker encountered", "Call retries were exceeded")


@dataclass(slots=True)
class _FileResults:
    """What follows one PASS or FAIL header: a tree if the run is verbose, then the failures."""

    header: Observation
    follows_output: bool
    """A test left its output unfinished, so the header is not at the start of its line."""
    tests: list[Observation] = field(default_factory=list)
    headings: dict[str, Cite] = field(default_factory=dict)
    broken: Cite | None = None
    outline: Outline = field(default_factory=Outline)
    in_failure_details: bool = False
    interrupted: bool = False
    """The tree seems to be over, but another file's console output may only have cut into it."""
    uncertain_tests: list[Observation] = field(default_factory=list)
    """Results seen after an interruption. They count only if the totals then add up exactly."""

    def read(self, line: str, cite: Cite) -> None:
        """Read one line that follows this file's header."""
        if line.startswith("  ● "):
            self.in_failure_details = True
            title = line[4:]
            if title == "Test suite failed to run":
                self.broken = cite
            elif self.header.status is Status.FAILED and not title.lstrip().startswith(
                _NON_TEST_HEADINGS
            ):
                self.headings.setdefault(title, cite)
        elif not line or line.startswith("  console."):
            self.interrupted = True
        elif not self.in_failure_details and (self.tests or not self.interrupted):
            self._read_tree_line(line, cite)

    def _read_tree_line(self, line: str, cite: Cite) -> None:
        depth, text = self.outline.split(line)
        mark, _, title = text.partition(" ")
        if depth and mark in _MARKS:
            if _MARKS[mark] is Status.SKIPPED:
                title = title.removeprefix("todo " if mark == "✎" else "skipped ")
            path = [self.header.name, *self.outline.above(depth), _TIMING.sub("", title)]
            test = Observation(SEPARATOR.join(path), _MARKS[mark], mark, cite)
            (self.uncertain_tests if self.interrupted else self.tests).append(test)
        elif depth:
            self.outline.enter(depth, text)

    def record(self, collector: Collector) -> Counter[Status]:
        """Add this file's tests to the report, and return how many have each status."""
        file = self.header.name
        failed = {_title(test.name) for test in self.tests if test.status is Status.FAILED}
        tests = self.tests + [
            Observation(file + SEPARATOR + title, Status.FAILED, "●", cite)
            for title, cite in self.headings.items()
            if _title(title) not in failed
        ]
        collector.start_run()
        for test in tests:
            collector.add(test)
        named = Counter(test.status for test in tests)
        if self.broken:
            collector.add_breakage(file, self.broken)
        # Some lists name files. A file gets its own status, unless its tests show that it passed.
        if self.broken and tests and not named[Status.FAILED]:
            collector.add(self.header._replace(status=Status.ERROR, in_fixture=True))
        elif not self.broken and (self.header.status is Status.FAILED or not named[Status.PASSED]):
            collector.add(self.header)
        return named


def _title(name: str) -> str:
    return name.rpartition(SEPARATOR)[2].strip()


def _finish_run(
    collector: Collector, files: list[_FileResults], suites: str, cite: Cite, tests: str
) -> None:
    totals = read_totals(tests)
    if (
        Counter(test.status for file in files for test in file.tests + file.uncertain_tests)
        == totals
    ):
        for file in files:
            file.tests += file.uncertain_tests
    collector.summary = cite
    named: Counter[Status] = Counter()
    for file in files:
        named += file.record(collector)
    collector.reconcile(totals, named, cite)
    # More files than were counted: an earlier invocation died before its summary.
    collector.unfinished |= len(files) > read_totals(suites).total()


def _parse_header(line: str, cite: Cite) -> _FileResults | None:
    header = _HEADER.fullmatch(line)
    follows_output = header is None and not line.startswith((" ", "+"))
    if follows_output:
        header = _HEADER.fullmatch(line, max(line.rfind("PASS "), line.rfind("FAIL "), 0))
    if header is None:
        return None
    file = _FILE_NOTE.sub("", header[2])
    if not is_script(file) or " > " in file:
        return None
    status = Status.PASSED if header[1] == "PASS" else Status.FAILED
    return _FileResults(Observation(file, status, header[1], cite), follows_output)


def _find_files(collector: Collector, stream: Stream) -> tuple[list[list[_FileResults]], list[int]]:
    """The files before each summary and after the last, and the index of each summary."""
    segments: list[list[_FileResults]] = [[]]
    summaries = []
    in_failure_recap = exited = False
    for index, line in enumerate(stream.lines):
        files = segments[-1]
        if line.startswith("Tests: ") and index and stream.lines[index - 1][:12] == "Test Suites:":
            summaries.append(index)
            segments.append([])
            in_failure_recap = exited = False
        elif in_failure_recap or line == "Summary of all failing tests":
            in_failure_recap = True
        elif line.startswith(_EXIT_CALLED):
            exited = not summaries or bool(files)
        elif ("PASS " in line or "FAIL " in line) and (
            file := _parse_header(line, stream.cite(index))
        ):
            files.append(file)
        elif files:
            files[-1].read(line, stream.cite(index))
            if files[-1].broken and line.lstrip().startswith(_DEAD_WORKER):
                collector.mark_crashed(stream.cite(index))
    collector.unfinished |= exited
    return segments, summaries


def _counted_files(files: list[_FileResults], counted: int) -> list[_FileResults]:
    """The files that a summary counts. A header after other text is real if it is needed."""
    plain = [file for file in files if not file.follows_output]
    return files if len(plain) < counted else plain


def _read_console(collector: Collector, stream: Stream) -> int:
    """Read one stream of console output, and return the number of runs that finished."""
    (*finished, rest), summaries = _find_files(collector, stream)
    segments = []
    for files, index in zip(finished, summaries, strict=True):
        suites = read_totals(stream.lines[index - 1])
        counted = suites[Status.PASSED] + suites[Status.FAILED]  # A skipped file has no header.
        segments.append((_counted_files(files, counted), counted))
    runs = list(outer_runs(segments))
    for last, files in runs:
        index = summaries[last]
        lines = stream.lines
        _finish_run(collector, files, lines[index - 1], stream.cite(index), lines[index])
    for file in _counted_files(rest, 0):
        file.record(collector)
        collector.unfinished = True
    return len(runs)


def _read_jq_lines(collector: Collector, streams: Sequence[Stream]) -> None:
    """`[PASSED] suite > test` lines, which SWE-bench's scripts make from `--json` with jq."""
    tests = []
    for stream in streams:
        for index, line in enumerate(stream.lines):
            if match := _JQ_LINE.fullmatch(line):
                status = jest_json.WORDS.get(match[1].lower(), Status.SKIPPED)
                tests.append(Observation(match[2], status, match[1], stream.cite(index)))
    # They are not the runner's own lines, so they count only if they add up to its totals.
    if Counter(test.status for test in tests) == collector.totals:
        collector.start_run()
        for test in tests:
            collector.add(test)


def _parse(streams: Sequence[Stream]) -> Report | None:
    signs = ("PASS ", "FAIL ", "Test Suites:", _EXIT_CALLED, jest_json.SIGNATURE)
    if not any_mentions(streams, *signs):
        return Report("jest") if launched_in_silence(streams, "jest") else None
    collector = Collector("jest")
    ended = sum(_read_console(collector, stream) for stream in streams)
    documents = jest_json.documents(streams)
    # With --json the console repeats the same run, in less detail.
    if documents and len(documents) >= ended and not collector.unfinished:
        return jest_json.report(documents)
    if ended:
        _read_jq_lines(collector, streams)
    first = min((seen.cite for seen in collector.observations), default=None)
    collector.mark_start(launch_before(first, streams, "jest"))
    return collector.report()


def _alternative_names(observation: Observation) -> Iterable[str]:
    file, *titles = name_parts(observation)
    # A header may start with a project's name, and a file in the project's root with `./`.
    files = list(dict.fromkeys((file, file.removeprefix("./"), file.rpartition(" ")[2])))
    if file.startswith("/"):  # The JSON report does not say where the project's root is.
        folders = file.split("/")
        files += ["/".join(folders[-count:]) for count in range(1, min(len(folders), 12))]
    yield from files
    if titles:
        yield titles[-1]
        yield SEPARATOR.join(titles)
        yield from joined_titles(titles)
        yield from (" > ".join([path, *titles]) for path in files)
        yield from (f"{path} | {name}" for name in _swebench_pro_titles(titles) for path in files)
    if titles and observation.raw in _MARKS:
        yield titles[-1].strip()  # Lists that were made from the tree have stripped lines.


def _swebench_pro_titles(titles: list[str]) -> set[str]:
    """What follows `FILE | ` in SWE-bench Pro's lists, each of which has a parser of its own.

    Some keep every suite, some only the innermost, and some none.
    """
    titles = [title.strip() for title in titles]
    kept = (titles, titles[-2:], titles[-1:])
    return {separator.join(some) for some in kept for separator in (" | ", " ")}


def _normalize(listed: str) -> str:
    """Remove a timing, and the repository's folder, such as `/app`, from `/app/FILE | title`."""
    if listed.startswith("/") and " | " in listed:
        listed = listed[1:].partition("/")[2]
    return _TIMING.sub("", listed)


RUNNER = Runner(
    "jest",
    _parse,
    alternative_names=_alternative_names,
    scope_contains=file_contains,
    scope_clue=file_name,
    normalize_listed_name=_normalize,
)
