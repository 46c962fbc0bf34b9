"""Reads the `spec` reporter of Node's built-in runner, `node --test`. `tap` reads its TAP.

    ▶ cart
      ✔ adds (0.43ms)
      ✖ rounds (1.06ms)
    ✖ cart (2.91ms)
    ℹ tests 2
    ℹ suites 1
    ℹ pass 1
    ℹ fail 1
    ℹ duration_ms 53.8

What a test prints is passed through unmarked. So the counts decide which lines are results, and the
list of failing tests after them gives each failure's error.
"""  # noqa: RUF002

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners import subtests
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import UNNAMED, Collector, name_parts
from auditor.runners.javascript.common import file_contains, is_script, joined_titles, launch_before
from auditor.runners.nesting import outer_runs
from auditor.runners.subtests import Failure, Tree, TreeEntry

UNCAUGHT = "Node.js v"
"""The start of the last line that Node prints when an exception ends its process."""

_HEADING = "▶"
_MARKS = {
    "✔": Status.PASSED,
    "✖": Status.FAILED,
    "\N{SMALL HYPHEN-MINUS}": Status.SKIPPED,
    "⚠": Status.SKIPPED,
    _HEADING: Status.PASSED,  # Until Node 20.13, a suite's result repeats its heading.
}
_MARK = regex(f"([{''.join(_MARKS)}]) ")
# The end of "adds (0.43ms)" or "ships (0.1ms) # SKIP".
_DURATION = regex(r" \(\d++(\.\d++)?ms\)(?=$| # )")
_INFO = "\N{INFORMATION SOURCE} "
_COUNT = regex(
    rf"{_INFO}(tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) (\d{{1,9}})[\d.]*+$"
)
# The first such frame of a stack says what Node was running.
_CALLER = regex(r" ++at (?:async )?(TestHook|Suite|Test)\.run(?:InAsyncScope)? ")
_CALLERS = {"TestHook": Failure.HOOK, "Suite": Failure.SUITE_BODY, "Test": Failure.OWN}
_CANCELLED = ("'test did not finish before", "'Promise resolution is still pending")
_MOST_ERROR_LINES = 12


@dataclass(slots=True)
class _Line:
    """A line with a mark, and the more deeply indented lines under it if it is a failure."""

    depth: int
    mark: str
    text: str
    cite: Cite
    follows_output: bool
    """A test left its output unfinished, so the mark is not at the start of the line."""
    follows_uncaught: bool
    duration: re.Match[str] | None
    details: list[Cite] = field(default_factory=list)
    listed_as_failing: bool = False

    @property
    def is_result(self) -> bool:
        """Whether Node counts the line among its tests and suites."""
        return self.mark != _HEADING or self.duration is not None


@dataclass(slots=True)
class _Segment:
    """The lines up to one block of counts."""

    lines: list[_Line] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    summary: Cite | None = None

    @property
    def counted(self) -> int:
        """How many result lines the counts stand for."""
        return self.counts.get("tests", 0) + self.counts.get("suites", 0)


def _marked_line(stream: Stream, index: int, follows_uncaught: bool) -> _Line | None:
    line = stream.lines[index]
    mark = _MARK.search(line)
    if mark is None or line.endswith("failing tests:"):
        return None
    before, text = line[: mark.start()], line[mark.end() :]
    output = before.rstrip(" ")
    duration = [None, *_DURATION.finditer(text)][-1]
    depth = (len(before) - len(output)) // 2
    if depth > subtests.MAX_DEPTH or (mark[1] in "✔⚠" and not duration):
        return None
    cite = stream.cite(index)
    return _Line(depth, mark[1], text, cite, bool(output), follows_uncaught, duration)


def _find_segments(stream: Stream) -> list[_Segment]:
    """Split a stream at each block of counts. The last segment has none, and may be empty."""
    segments = [_Segment()]
    unlisted: defaultdict[str, list[_Line]] = defaultdict(list)
    failure, margin, uncaught, in_list = None, "", False, False
    for index, text in enumerate(stream.lines):
        # An error never starts with a mark, so a "failure" that one follows was only printed.
        is_error = failure and (failure.details or not _MARK.match(text.lstrip()))
        if failure and is_error and (text.startswith(margin) or not text):
            failure.details.append(stream.cite(index))
            continue
        failure = None
        uncaught |= text.startswith(UNCAUGHT)
        if _INFO in text and (count := _COUNT.search(text)):
            segments[-1].counts[count[1]] = int(count[2])
            if count[1] == "duration_ms" and "pass" in segments[-1].counts:
                segments[-1].summary = stream.cite(index)
                segments.append(_Segment())
        elif text == "✖ failing tests:" and not segments[-1].lines:
            in_list = True
        elif line := _marked_line(stream, index, uncaught):
            margin, uncaught = "  " * (line.depth + 1), False
            if in_list and unlisted[line.text]:
                failure = unlisted[line.text].pop(0)
                failure.listed_as_failing, failure.details = True, []
                continue
            in_list = False
            segments[-1].lines.append(line)
            # A skipped test is listed as failing too, if its suite never started it.
            if line.mark != "✔" and line.is_result:
                failure = line
                unlisted[line.text].append(line)
    return segments


def _has_exact_duration(line: _Line) -> bool:
    """Node gives fractions of a millisecond. Other tools print these marks too, but they round."""
    return bool(line.duration and line.duration[1])


def _without_printed(lines: list[_Line], counted: int) -> list[_Line]:
    """Drop the results that a test printed, if dropping the least likely makes the count right."""
    opened = {line.text for line in lines if not line.is_result}
    after_members = {line.cite for above, line in pairwise(lines) if above.depth > line.depth}

    def is_unlisted_failure(line: _Line) -> bool:
        """Node's closing list has every failure, except suites that failed through members."""
        return line.mark == "✖" and not line.listed_as_failing

    doubts: tuple[Callable[[_Line], bool], ...] = (
        lambda line: False,
        lambda line: is_unlisted_failure(line) and _title(line) not in opened,
        lambda line: is_unlisted_failure(line) and line.cite not in after_members,
        lambda line: line.mark != "✖" and not (line.details or _has_exact_duration(line)),
        lambda line: line.follows_output,
    )
    kept = lines
    for is_doubtful in doubts:
        kept = [line for line in kept if not (line.is_result and is_doubtful(line))]
        if sum(line.is_result for line in kept) == counted:
            return kept
    return lines


def _title(line: _Line) -> str:
    # A test that never started has no duration, so `(5ms)` at its end is part of its title.
    cancelled = any(cite.text.lstrip().startswith(_CANCELLED) for cite in line.details[:1])
    if line.duration and (_has_exact_duration(line) or not cancelled):
        return line.text[: line.duration.start()]
    if line.mark == "✖":
        return line.text.removesuffix(" # TODO")
    return line.text if line.mark == _HEADING else line.text.partition(" # ")[0]


def _entry(line: _Line, closes_a_suite: bool) -> TreeEntry:
    title = _title(line)
    status = Status.FAILED if line.listed_as_failing else _MARKS[line.mark]
    if " # " in line.text[len(title) :]:
        status = Status.SKIPPED
    details = [cite for cite in line.details if cite.text.strip()]
    message = details[0].text.strip() if details else ""
    caller = next(filter(None, (_CALLER.match(cite.text) for cite in details)), None)
    if is_script(title) and (message == "'test failed'" or message.startswith("[Error: test fail")):
        failure = Failure.NOT_LOADED if line.follows_uncaught else Failure.DIED
    elif message.startswith(_CANCELLED):
        failure = Failure.CANCELLED
    elif closes_a_suite and not details:
        failure = Failure.SUBTESTS
    else:
        failure = _CALLERS[caller[1]] if caller else Failure.OWN
    frames = (at for at, cite in enumerate(details) if cite.text.lstrip().startswith("at "))
    error = tuple(details[: min(next(frames, _MOST_ERROR_LINES), _MOST_ERROR_LINES)])
    return TreeEntry(
        title, status, line.mark, line.cite, failure, failure is Failure.SUITE_BODY, error
    )


def _build(lines: Iterable[_Line]) -> list[TreeEntry]:
    tree = Tree()
    for line in lines:
        depth = line.depth
        # Unfinished output may end in spaces of its own.
        while line.follows_output and depth and not tree.is_open(depth - 1):
            depth -= 1
        if depth and not tree.is_open(depth - 1):
            continue
        if not line.is_result:
            tree.open(depth, line.text, line.cite)
            continue
        if line.follows_output and depth and tree.is_open(depth - 1, _title(line)):
            depth -= 1
        entry = _entry(line, tree.is_open(depth, _title(line)))
        tree.add(depth, entry, needs_heading=True)
        if line.mark == _HEADING and any(member.status in BAD for member in entry.members):
            entry.status = Status.FAILED
    return tree.finish()


def _record(collector: Collector, lines: list[_Line], segment: _Segment) -> None:
    entries = _build(_without_printed(lines, segment.counted) if segment.counts else lines)
    collector.start_run()
    for entry in entries:
        subtests.record(collector, entry)
    if segment.summary:
        collector.summary = segment.summary
        subtests.reconcile(collector, entries, segment.counts, segment.summary)
    else:
        collector.unfinished = True


def _read_stream(collector: Collector, stream: Stream) -> None:
    *finished, rest = _find_segments(stream)
    results = [([one for one in s.lines if one.is_result], s.counted) for s in finished]
    first = 0
    for last, kept in outer_runs(results):
        own = {line.cite for line in kept}
        lines = (line for segment in finished[first : last + 1] for line in segment.lines)
        _record(
            collector,
            [one for one in lines if one.cite in own or not one.is_result],
            finished[last],
        )
        first = last + 1
    if rest.counts or any(map(_has_exact_duration, rest.lines)):
        _record(collector, rest.lines, rest)


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not (
        any_mentions(streams, "✔ ", "✖ ", f"{_INFO}duration_ms") and any_mentions(streams, "ms")
    ):
        return None
    collector = Collector("node")
    for stream in streams:
        _read_stream(collector, stream)
    first = min((seen.cite for seen in collector.observations), default=None)
    collector.mark_start(launch_before(first, streams, "node") or first)
    return subtests.report_of(collector)


def alternative_names(observation: Observation) -> Iterable[str]:
    """A test's own title, and its suites and title joined as task lists join them."""
    titles = name_parts(observation)
    yield titles[-1]
    yield from joined_titles(titles)
    if len(titles) > 1 and (titles[0] == UNNAMED or is_script(titles[0])):
        yield from joined_titles(titles[1:])


def scope_contains(scope: str, listed: str) -> bool:
    """Node does not say which file a test is in, so a bare title may be in any."""
    return file_contains(scope, listed) if is_script(scope) else listed.startswith(scope)


def _without_duration(listed: str) -> str:
    duration = [None, *_DURATION.finditer(listed)][-1]
    return listed[: duration.start()] if duration else listed


RUNNER = Runner(
    "node",
    _parse,
    alternative_names=alternative_names,
    scope_contains=scope_contains,
    normalize_listed_name=_without_duration,
)
