"""Reads the Test Anything Protocol (TAP), as `node --test`, `mocha -R tap` and QUnit write it.

    ok 1 cart adds
    not ok 2 cart rounds
    # pass 1
    # fail 1
    1..2

Subtests are indented by four spaces, and come before their parent's result. The log must show that
it is TAP, with a version line, a plan such as `1..2`, or an echoed mocha command.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners import subtests
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector
from auditor.runners.javascript import node
from auditor.runners.javascript.common import is_script, launch_before, mocha_was_run, suite_of_hook
from auditor.runners.subtests import Failure, Tree, TreeEntry

_INDENT = 4
# "ok 1 adds" or "not ok 2 - rounds"
_TEST_POINT = regex(r"(ok|not ok) (\d{1,9})(?: (?:- )?(.*)|$)")
# "1..2", which says how many tests there are. It comes before them or after them.
_PLAN = regex(r"1\.\.(\d{1,9})(?: #.*)?")
# "# pass 1" or "# fail 1"
_TOTAL = regex(r"# (pass|fail|suites|cancelled|skipped|todo) ++(\d{1,9})")
# The "# SKIP" in "ok 3 ships # SKIP no network".
_DIRECTIVE = regex(r"(?:^| )# (?:SKIP|TODO)\b", re.IGNORECASE)
# What node-tap puts after a title.
_TIME = regex(r" # time=[\d.]++m?s\Z")
_ESCAPE = regex(r"\\([\\#])")
_HEADING = "# Subtest: "
# Node's `failureType`. Any other means that the test's own code failed.
_FAILURES = {
    "'subtestsFailed'": Failure.SUBTESTS,
    "'hookFailed'": Failure.HOOK,
    "'cancelledByParent'": Failure.CANCELLED,
    "'testAborted'": Failure.CANCELLED,
    "'parentAlreadyFinished'": Failure.CANCELLED,
}


class _Point(NamedTuple):
    """A top-level `ok` or `not ok` line."""

    number: int
    entry: TreeEntry
    follows_output: bool


@dataclass(slots=True)
class _TapRun:
    """The tests, plan and totals of one TAP document."""

    tree: Tree = field(default_factory=Tree)
    points: list[_Point] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    planned: int | None = None
    end: Cite | None = None
    start: Cite | None = None

    @property
    def next_number(self) -> int:
        """The number that the next top-level point should have."""
        return self.points[-1].number + 1 if self.points else 1

    def own_entries(self) -> list[TreeEntry]:
        """The top-level entries, less those that a test printed if the counts show which."""
        printed = {id(point.entry) for point in self.points if point.follows_output}
        entries = self.tree.finish()
        plain = [entry for entry in entries if id(entry) not in printed]
        if "suites" in self.counts or self._adds_up(plain):
            return plain
        # A test's output comes before its result, so the last point with each number is real.
        in_order: list[TreeEntry] = []
        wanted = self.planned or 0
        for point in reversed(self.points):
            if wanted and point.number == wanted:
                in_order.append(point.entry)
                wanted -= 1
            elif not (in_order or point.follows_output):
                return plain  # No result comes after this point, so it is a test beyond the plan.
        return in_order[::-1] if self._adds_up(in_order) else plain

    def _adds_up(self, entries: Sequence[TreeEntry]) -> bool:
        named = Counter(entry.status for entry in entries)
        if "pass" not in self.counts:
            return len(entries) == self.planned
        counted = (self.counts["pass"], self.counts.get("fail", 0))
        return (named[Status.PASSED], named[Status.FAILED]) == counted

    def record(self, collector: Collector) -> None:
        """Add this run to the report. A failed Mocha hook is a breakage of its suite."""
        collector.start_run()
        entries = self.own_entries()
        for entry in entries:
            suite = suite_of_hook(entry.title) if entry.status is Status.FAILED else None
            if suite is not None:
                collector.add_breakage(suite, entry.cite)
                entry.failure = Failure.HOOK
            subtests.record(collector, entry)
        if entries or self.planned:
            collector.mark_start(self.start)
        if self.end is None:
            collector.unfinished |= bool(entries or self.planned)
            return
        collector.summary = self.end
        if "pass" in self.counts and "suites" in self.counts:
            subtests.reconcile(collector, entries, self.counts, self.end)
        elif "pass" in self.counts:  # These count no subtests.
            totals = {Status.PASSED: self.counts["pass"]}
            if "fail" in self.counts:
                totals[Status.FAILED] = self.counts["fail"] + self.counts.get("cancelled", 0)
            collector.reconcile(totals, Counter(entry.status for entry in entries), self.end)
        elif self.planned is not None and self.planned != len(entries):
            collector.add_contradiction(
                f"{self.planned} tests are planned, {len(entries)} named", self.end
            )


def _entry(point: re.Match[str], cite: Cite) -> TreeEntry:
    """Read one `ok` or `not ok` line. A SKIP or TODO directive makes it a skip."""
    status, text = Status.PASSED if point[1] == "ok" else Status.FAILED, point[3] or ""
    if directive := _DIRECTIVE.search(text):
        # QUnit puts the title after the directive.
        status, text = Status.SKIPPED, text[: directive.start()] or text[directive.end() + 1 :]
    return TreeEntry(_TIME.sub("", text), status, point[1], cite)


def _read_yaml(stream: Stream, start: int, margin: str, entry: TreeEntry, uncaught: bool) -> int:
    """Read the block that Node and others put under a point. Returns the index after it."""
    lines, index = stream.lines, start
    if index == len(lines) or lines[index] != f"{margin}---":
        return start
    fields: dict[str, str] = {}
    while index < len(lines) and (lines[index].startswith(margin) or not lines[index]):
        key, _, value = lines[index][len(margin) :].partition(": ")
        fields[key], index = value, index + 1
        if key == "...":
            break
    entry.is_suite = fields.get("type") == "'suite'"
    entry.failure = _FAILURES.get(fields.get("failureType", ""), Failure.OWN)
    if "exitCode" in fields and is_script(entry.title) and entry.failure is Failure.OWN:
        entry.failure = Failure.NOT_LOADED if uncaught else Failure.DIED
    elif entry.is_suite and entry.failure is Failure.OWN:
        entry.failure = Failure.SUITE_BODY
    return index


class _TapReader:
    """Splits a stream into documents."""

    def __init__(self, collector: Collector, stream: Stream) -> None:
        self._collector, self._stream = collector, stream
        self._runs = [_TapRun()]
        self._uncaught = False
        # Error messages are indented too, so subtests are read only where there is a sign of them.
        self._has_subtests = stream.mentions(("# Subtest", "\n    1.."))

    def runs(self) -> list[_TapRun]:
        """The documents in the stream, less those that a test printed."""
        index = 0
        while index < len(self._stream.lines):
            index = self._read(index)
        return self._runs

    def _read(self, index: int) -> int:
        """Read the line at `index`, and return the index of the next one to read."""
        line, run = self._stream.lines[index], self._runs[-1]
        text = line.lstrip(" ")
        depth, odd = divmod(len(line) - len(text), _INDENT)
        if odd or depth > (subtests.MAX_DEPTH if self._has_subtests else 0):
            return index + 1
        if text.startswith(_HEADING):
            run = self._start_run() if run.end else run
            run.tree.open(depth, text.removeprefix(_HEADING), self._stream.cite(index))
        elif text.startswith("#"):
            self._uncaught |= text.startswith(f"# {node.UNCAUGHT}")
            if total := _TOTAL.fullmatch(line):
                run.counts[total[1]], run.end = int(total[2]), self._stream.cite(index)
        elif point := _TEST_POINT.match(text) if depth else _TEST_POINT.search(text):
            return self._read_point(point, depth, index)
        elif plan := _PLAN.fullmatch(line):
            run = self._start_run() if run.planned is not None else run
            run.planned = int(plan[1])
            if run.points or not run.planned:
                run.end = self._stream.cite(index)
        elif line.startswith("TAP version "):
            self._start_run().start = self._stream.cite(index)
        elif line.startswith("Bail out!"):
            self._collector.mark_crashed(self._stream.cite(index))
        return index + 1

    def _start_run(self) -> _TapRun:
        self._runs.append(_TapRun())
        return self._runs[-1]

    def _read_point(self, point: re.Match[str], depth: int, index: int) -> int:
        entry, run = _entry(point, self._stream.cite(index)), self._runs[-1]
        margin = " " * (depth * _INDENT + 2)
        after = _read_yaml(self._stream, index + 1, margin, entry, self._uncaught)
        self._uncaught = False
        number, follows_output = int(point[2]), point.start() > 0
        if not (depth or follows_output or run.tree.is_open(0, entry.title)):
            run = self._run_for(number)
        run.tree.add(depth, entry, needs_heading=follows_output)
        if entry.failure is Failure.OWN and any(m.status is Status.FAILED for m in entry.members):
            entry.failure = Failure.SUBTESTS
        if not depth:
            run.points.append(_Point(number, entry, follows_output))
            if number == run.planned and len(run.points) >= number:
                run.end = entry.cite
        return after

    def _run_for(self, number: int) -> _TapRun:
        """The document that a top-level point with this number belongs to."""
        run = self._runs[-1]
        if number == 1:
            printed = sum(point.follows_output for point in run.points[:2])
            # A point in the middle of a line may have met a plan of one test, and been only output.
            ended = run.end and not (printed and run.end == run.points[0].entry.cite)
            return self._start_run() if ended or len(run.points) - printed > 1 else run
        outer = self._runs[-2] if len(self._runs) > 1 else None
        if run.end and outer and outer.points and not outer.end and number == outer.next_number:
            self._runs.pop()  # A test of the outer document printed this one.
        return self._runs[-1]


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "ok 1", "TAP version "):
        return None
    lines = (line for stream in streams for line in stream.lines)
    declared = any(line.startswith("TAP version ") or _PLAN.fullmatch(line) for line in lines)
    if not (declared or mocha_was_run(streams)):
        return None
    collector = Collector("tap")
    for stream in streams:
        for run in _TapReader(collector, stream).runs():
            run.record(collector)
    first = min((seen.cite for seen in collector.observations), default=None)
    collector.mark_start(launch_before(first, streams, "mocha"))
    return subtests.report_of(collector)


def _alternative_names(observation: Observation) -> Iterable[str]:
    for name in node.alternative_names(observation):
        yield from _spellings(name.strip())


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield f"- {name}"  # SWE-bench's parser keeps the dash that may follow a point's number.
    if "\\" in name:
        yield _ESCAPE.sub(r"\1", name)


def _without_comment(listed: str) -> str:
    directive = _DIRECTIVE.search(listed)
    return listed[: directive.start()] if directive else _TIME.sub("", listed)


RUNNER = Runner(
    "tap",
    _parse,
    alternative_names=_alternative_names,
    scope_contains=node.scope_contains,
    normalize_listed_name=_without_comment,
)
