"""Reads Karma's `mocha` and `spec` reporters, and the failures that `progress` and `dots` name.

    START:
    26 07 2024 14:28:20.866:INFO [karma-server]: Karma v6.4.4 server started at http://0.0.0.0:9876/
      cart
        ✔ adds
        ✖ rounds

    Finished in 0.045 secs / 0.024 secs

    SUMMARY:
    ✔ 1 test completed
    ✖ 1 test failed

The other reporters end with a line for each browser, `Chrome 120.0 (Linux): Executed 2 of 2`. An
error outside the tests is a breakage of every test if none had run, and otherwise a crash.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from auditor.evidence.paged_lines import blank_out, editable
from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, Breakage, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import name_parts
from auditor.runners.console_runs import ConsoleRun, last_match, report_of
from auditor.runners.javascript.common import suite_of_hook
from auditor.runners.javascript.marked_tree import alternative_names, read_marked_tree

_MARKS = {
    **dict.fromkeys("✔✓√", Status.PASSED),
    **dict.fromkeys("✖✗\N{MULTIPLICATION SIGN}", Status.FAILED),
    "-": Status.SKIPPED,
}
_SERVER = regex(r"\[karma(?:-server)?\]: Karma v\S++ server started")
# "Chrome Headless 120.0.6099.0 (Linux x86_64)"
_BROWSER = r"([A-Z][A-Za-z ]{1,40}[\d.]++ \([^()]{1,60}\))"
_EXECUTED = regex(
    rf"{_BROWSER}: Executed (\d{{1,9}}) of (\d{{1,9}})(?: \((\d{{1,9}}) FAILED\))?"
    r"(?: \(skipped (\d{1,9})\))?(?: (SUCCESS|ERROR|DISCONNECTED))?"
)
_FAILURE = regex(rf"{_BROWSER} (.*) FAILED$")
_BROWSER_ERROR = regex(rf"{_BROWSER} ERROR$|. Error while running the tests!")
_NO_BROWSER = regex(r"ERROR \[launcher\]: (?:No binary for |.{0,200}\. Giving up\.)")
_SUMMARY = regex(r"SUMMARY:$")
_COUNT = regex(r"\S (\d{1,9}) tests? (completed|skipped|slow|failed)$")
_FINISHED = regex(r"Finished in \d.{0,40} secs? / ")
# The start of what a test logged: "LOG: 'text'", which may follow the browser's name.
_LOG = regex(rf"(?:{_BROWSER} )?(?:LOG|INFO|WARN|ERROR|DEBUG): '")
_MOST_LOG_LINES = 200
_MOST_SUITES = 64


def _without_browser_logs(log: Stream) -> Stream:
    """Blank the messages that span lines, whose indented lines would look like suites or tests."""
    lines = editable(log.lines)
    opened = None
    for index, line in enumerate(log.lines):
        if _LOG.match(line):
            opened = index
        if opened is not None and line.endswith("'") and not line.endswith(": '"):
            if index - opened <= _MOST_LOG_LINES:
                blank_out(lines, opened, index + 1)
            opened = None
    return Stream(log.file, lines, log.first)


def _add_swebench_names(run: ConsoleRun, tree: Stream) -> None:
    """Give each test its suites as aliases, both truly and as SWE-bench's parser keeps them.

    That parser ignores a suite at the depth of the last one, and at a lesser depth only closes one
    suite. So its lists put many tests under a sibling of their suite.
    """
    numbers = {test.cite.line: number for number, test in enumerate(run.tests)}
    suites: list[str] = []
    last_indent = 0
    for line_number, line in enumerate(tree.lines, tree.first):
        indent = len(line) - len(line.lstrip())
        if "Starting browser" in line:
            suites, last_indent = [], 0
        elif (number := numbers.get(line_number)) is not None:
            test = run.tests[number]
            titles = name_parts(test)
            aliases = (" > ".join(titles), " > ".join([*suites, titles[-1]]))
            run.tests[number] = test._replace(aliases=aliases)
        elif indent > 1:
            if indent > last_indent and len(suites) < _MOST_SUITES:
                suites.append(line.strip()[:1000])
            elif indent < last_indent:
                del suites[-1:]
            last_indent = indent


def _read_failure_lines(run: ConsoleRun, log: Stream) -> None:
    failures = {
        failure[2].strip(): log.cite(index)
        for index, line in enumerate(log.lines)
        if (failure := _FAILURE.match(line))
    }
    for name, cite in failures.items():
        if (suite := suite_of_hook(name)) is None:
            run.tests.append(Observation(name, Status.FAILED, "FAILED", cite))
        else:
            run.tests.append(Observation(name, Status.ERROR, "FAILED", cite, in_fixture=True))
            run.breakages.append(Breakage(suite, cite))


def _read_summary(run: ConsoleRun, summary: Stream) -> None:
    """Read the `mocha` reporter's totals, and its list of failures if the tree was left out."""
    counts = {found[2]: int(found[1]) for found in map(_COUNT.match, summary.lines[:5]) if found}
    if "completed" not in counts:
        return
    if "FAILED TESTS:" in summary.lines[:7] and not run.count(*BAD):
        failures = ConsoleRun(run.start)
        read_marked_tree(failures, summary, {"✖": Status.FAILED})
        run.tests += failures.tests
        run.breakages += failures.breakages
    failed, skipped = counts.get("failed", 0), counts.get("skipped", 0)
    run.finish(summary.cite(0), passed=counts["completed"], failed=failed, skipped=skipped)


def _read_browser_totals(run: ConsoleRun, log: Stream) -> Cite | None:
    """Read the last `Executed` line of each browser. Returns one that ends in an error, if any."""
    last = {
        found[1]: (found, log.cite(index))
        for index, found in enumerate(map(_EXECUTED.match, log.lines))
        if found
    }
    error, passed, failed, skipped, finished = None, 0, 0, 0, bool(last)
    for found, cite in last.values():
        executed, total, failures, skips = (int(count or 0) for count in found.groups()[1:5])
        passed, failed, skipped = passed + executed - failures, failed + failures, skipped + skips
        # `progress` prints the line after every test, with a total time of 0 until the last.
        stopped_at_failure = failures and " (0 secs / " not in found.string
        complete = executed + skips >= total or stopped_at_failure
        if found[6] == "DISCONNECTED":
            run.crash = cite
        elif found[6] == "ERROR" and not (complete and failures):
            error = cite  # Karma also says ERROR when no test passed.
        elif not complete:
            finished = False
    if finished:
        summary = max(cite for _, cite in last.values())
        run.finish(summary, passed=passed, failed=failed, skipped=skipped)
    return error


def _read_run(whole: Stream) -> ConsoleRun:
    run, log = ConsoleRun(whole.cite(0)), _without_browser_logs(whole)
    summary = last_match(log, _SUMMARY)
    finished = last_match(log, _FINISHED) or last_match(log, _EXECUTED)
    tree = log.part(0, finished[0] if finished else None)
    read_marked_tree(run, tree, _MARKS)
    _add_swebench_names(run, tree)
    if not run.count(*BAD):
        _read_failure_lines(run, log)
    error = None
    if summary:
        _read_summary(run, log.part(summary[0]))
    if not run.summary:
        error = _read_browser_totals(run, log)
    for index, line in enumerate(log.lines):
        if _BROWSER_ERROR.match(line) or _NO_BROWSER.search(line):
            error = log.cite(index)
            break
    counted = run.totals and (run.totals.get(Status.PASSED) or run.totals.get(Status.FAILED))
    if error and (run.tests or counted):
        run.crash = run.crash or error
    elif error and not run.crash:
        run.stop_unloaded(error)
    return run


def _runs(stream: Stream) -> Iterator[ConsoleRun]:
    """A run starts at `START:` or at the server's line, which a higher log level hides."""
    starts: list[int] = []
    seen: set[str] = set()
    for index, line in enumerate(stream.lines):
        if line == "START:" or _SERVER.search(line):
            kind = "reporter" if line == "START:" else "server"
            if not starts or kind in seen or "summary" in seen:
                starts.append(index)
                seen = set()
            seen.add(kind)
        elif line == "SUMMARY:":
            seen.add("summary")
    if not starts and last_match(stream, _EXECUTED):
        starts = [0]
    for start, stop in pairwise([*starts, len(stream.lines)]):
        log = stream.part(start, stop)
        run = _read_run(log)
        if run.summary or mentions(log, "[karma", "[launcher]", ": Executed "):
            yield run


def _parse(streams: Sequence[Stream]) -> Report | None:
    signs = ("Karma v", ": Executed ", "START:")
    return report_of(
        "karma", (run for stream in streams if mentions(stream, *signs) for run in _runs(stream))
    )


RUNNER = Runner(
    "karma", _parse, alternative_names=alternative_names, normalize_listed_name=str.strip
)
