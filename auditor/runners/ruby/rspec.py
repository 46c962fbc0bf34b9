"""Reads RSpec's `documentation` format, and the failures that its `progress` format lists.

    Cart
      adds
      rounds (FAILED - 1)

    Finished in 0.04 seconds (files took 0.3 seconds to load)
    2 examples, 1 failure

A pass has no mark: it is a line of the tree with nothing nested under it. So the tree must hold as
many examples as the totals count. `rspec_json` reads the JSON format.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Report, Status
from auditor.evidence.text import Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import SEPARATOR, name_parts
from auditor.runners.console_runs import ConsoleRun, last_match, report_of
from auditor.runners.javascript.common import Outline
from auditor.runners.ruby import rspec_json

_FINISHED = regex(r".*Finished in \d.{0,60} \(files took ")
# "11 examples, 5 failures, 2 pending, 1 error occurred outside of examples"
_TOTALS = regex(r"(\d{1,9}) examples?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?")
# The end of "rounds (FAILED - 1)", or the middle of "later (PENDING: not today)".
_MARK = regex(r" \((?:(FAILED) - \d++\)$|PENDING: )")
# "rspec ./spec/cart_spec.rb:3 # Cart rounds" or "rspec './spec/cart_spec.rb[1:2]' # Cart rounds"
_RERUN = regex(r"rspec '?(\S+?)'? # (.*)")
_END_OF_TREE = regex(r"Pending:|Failures:$|Deprecation Warnings:$|Top \d++ slowest ")
_OUTSIDE_EXAMPLES = ("An error occurred while loading ", "An error occurred in a", "While loading ")
_INTERRUPTED = "RSpec is shutting down"
# RSpec has no banner. These show that it ran: its filters, a failure, or a shell's trace of it.
_COMMAND = regex(r"\++ (?:\S++ ){0,9}?(?:\S*/)?rspec(?: |$)")
_SIGN_OF_A_RUN = regex(
    rf"Run options:(?: (?:in|ex)clude |$)|  .* \(FAILED - 1\)$|{_COMMAND.pattern}"
)


def _example(path: list[str], text: str, log: Stream, index: int) -> Observation:
    mark = _MARK.search(text)
    title = text[: mark.start()] if mark else text
    raw = (mark[1] or "PENDING") if mark else "passed"
    status = {"FAILED": Status.FAILED, "PENDING": Status.SKIPPED}.get(raw, Status.PASSED)
    return Observation(SEPARATOR.join([*path, title.strip()]), status, raw, log.cite(index))


def _read_tree(log: Stream) -> list[ConsoleRun]:
    """Read the tree, and return each top-level group by itself."""
    groups: list[ConsoleRun] = []
    outline, last_depth, in_error = Outline(), 0, False
    for index, line in enumerate(log.lines):
        depth, text = outline.split(f"  {line}")
        if in_error or line.startswith(_OUTSIDE_EXAMPLES):
            in_error = not line.startswith("# ")  # The error's report ends with its backtrace.
        elif _END_OF_TREE.match(line):
            break
        elif depth == 1 and (index == 0 or not log.lines[index - 1]):
            groups.append(ConsoleRun(log.cite(index)))
            outline.enter(depth, text)
            last_depth = depth
        elif groups and depth == 1 and "  " in text.rstrip():
            # An example printed something with no last newline.
            title = text.rstrip().rpartition("  ")[2]
            glued = _example(outline.above(max(last_depth, 2)), title, log, index)
            passed = glued.status is Status.PASSED
            (groups[-1].likely_passes if passed else groups[-1].tests).append(glued)
        elif groups and 1 < depth <= last_depth + 1:
            tests = groups[-1].tests
            if depth > last_depth > 1:
                if not tests or tests[-1].status is not Status.PASSED:
                    continue
                tests.pop()  # The line above was a group, not an example.
            tests.append(_example(outline.above(depth), text, log, index))
            outline.enter(depth, text)
            last_depth = depth
    return groups


def _read_run(log: Stream, after: Stream, totals: re.Match[str]) -> ConsoleRun:
    """`log` is what precedes the `Finished in` line, and `after` starts at the totals."""
    examples, failed, pending = (int(count or 0) for count in totals.groups())
    groups = _read_tree(log)
    marked = any(group.count(Status.FAILED) for group in groups)
    if not marked and (failed or any(_is_progress(line, examples) for line in log.lines)):
        groups = []  # The format is `progress`, and what looks like a tree is other output.
    # Whatever ran before RSpec may look like a tree too, so take only the groups that are needed.
    first, named = len(groups), 0
    while first and named < examples:
        first -= 1
        named += len(groups[first].tests)
    run = ConsoleRun(groups[first].start if groups[first:] else after.cite(0))
    for group in groups[first:]:
        run.tests += group.tests
        run.likely_passes += group.likely_passes
    _read_failed_examples(run, after, failed)
    for index, line in enumerate(log.lines):
        if line.startswith(_OUTSIDE_EXAMPLES) and "outside of examples" in totals.string:
            run.breakages.append(Breakage("", log.cite(index)))
        elif _INTERRUPTED in line:
            run.crash = log.cite(index)
    run.finish(after.cite(0), passed=examples - failed - pending, failed=failed, skipped=pending)
    if named and len(run.tests) < examples:
        run.crash = run.summary  # An example that calls `exit` is counted, but never named.
    return run


def _is_progress(line: str, examples: int) -> bool:
    return 0 < len(line) <= examples and not line.strip(".F*")


def _read_failed_examples(run: ConsoleRun, after: Stream, failed: int) -> None:
    """Give each failure its place and full name, and add those that the tree did not name."""
    reruns = [
        (rerun, after.cite(index))
        for index, line in enumerate(after.lines)
        if (rerun := _RERUN.match(line))
    ][:failed]
    in_tree = [number for number, test in enumerate(run.tests) if test.status is Status.FAILED]
    if len(in_tree) == len(reruns):
        for number, (rerun, _) in zip(in_tree, reruns, strict=True):
            run.tests[number] = run.tests[number]._replace(aliases=rerun.groups())
        return
    named = {" ".join(name_parts(run.tests[number])) for number in in_tree}
    run.tests += (
        Observation(rerun[2], Status.FAILED, "FAILED", cite, aliases=(rerun[1],))
        for rerun, cite in reruns
        if rerun[2] not in named
    )


def _console_runs(stream: Stream, *, json_was_read: bool) -> Iterator[ConsoleRun]:
    ends = [
        (index, totals)
        for index, line in enumerate(stream.lines)
        if index and (totals := _TOTALS.match(line)) and _FINISHED.match(stream.lines[index - 1])
    ]
    start = 0
    for number, (index, totals) in enumerate(ends, 1):
        stop = ends[number][0] if number < len(ends) else None
        if command := last_match(stream, _COMMAND, start, index):
            yield from _unfinished(stream.part(start, command[0]))
            start = command[0]
        yield _read_run(stream.part(start, index - 1), stream.part(index, stop), totals)
        start = index + 1
    if not json_was_read:
        yield from _unfinished(stream.part(start))


def _unfinished(log: Stream) -> Iterator[ConsoleRun]:
    """The run in lines that have no totals, if they hold a tree and a sign that it is RSpec's."""
    if any(map(_SIGN_OF_A_RUN.match, log.lines)):
        groups = [group for group in _read_tree(log) if group.tests]
        if groups:
            yield ConsoleRun(groups[0].start, [test for group in groups for test in group.tests])


def _parse(streams: Sequence[Stream]) -> Report | None:
    runs = list(rspec_json.read_runs(streams))
    json_was_read = bool(runs)
    signs = (" (files took ", "rspec", "Run options:", " (FAILED - 1)")
    for stream in streams:
        if mentions(stream, *signs):
            runs += _console_runs(stream, json_was_read=json_was_read)
    return report_of("rspec", runs)


def _alternative_names(observation: Observation) -> Iterable[str]:
    titles = name_parts(observation)
    yield titles[-1]
    yield " > ".join(titles)
    yield " ".join(titles)
    # RSpec puts no space between a class and a method, as in `Cart#total adds`.
    if titles[1:] and titles[1].startswith(("#", ".", "::")):
        yield titles[0] + " ".join(titles[1:])


RUNNER = Runner(
    "rspec", _parse, alternative_names=_alternative_names, normalize_listed_name=str.strip
)
