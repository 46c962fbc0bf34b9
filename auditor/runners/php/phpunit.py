r"""Reads PHPUnit 8 and later: `--testdox`, `--debug`, and the failures that its default lists.

    PHPUnit 11.5.19 by Sebastian Bergmann and contributors.

    Time: 00:00.019, Memory: 8.00 MB

    Cart (Shop\Cart)
     ✔ Adds
     ✘ Rounds

    FAILURES!
    Tests: 2, Assertions: 2, Failures: 1.

The totals count only after the `Time:` line, which PHPUnit prints once the last test is over. A
class-level hook or a data provider that fails is a breakage of its class.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Report, Status
from auditor.evidence.text import Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import name_parts
from auditor.runners.console_runs import ConsoleRun, last_match, report_of, split_at
from auditor.runners.php import method_ids, testdox

# "PHPUnit 9.6.7 by Sebastian Bergmann and contributors.", "PHPUnit 9.5.20 #StandWithUkraine", or
# under --debug, "PHPUnit Started (PHPUnit 11.5.19 using PHP 8.2.1 (cli) on Linux)".
_BANNER = regex(r"PHPUnit (?:Started \(PHPUnit )?(\d{1,3})\.\S*+ (?:by Sebastian|#Stand|using PHP)")
# "Time: 00:00.019, Memory: 8.00 MB" or "Time: 43 ms, Memory: 4.00 MB"
_TIME = regex(r".*Time: \d[^,]{0,30}, Memory: \d")
# "OK (2 tests, 2 assertions)" or "Tests: 3, Assertions: 2, Failures: 1, Skipped: 1."
_TOTALS = regex(r"OK \((\d{1,9}) tests?, \d++ assertions?\)|Tests: (\d{1,9}), Assertions: \d")
_COUNT = regex(r", (Errors|Failures|Skipped|Incomplete|Warnings): (\d{1,9})")
_NO_TESTS = regex(r"No tests executed!")
_CLASS_FAULT = regex(
    r"(?:   [│├] )?(?:Exception in |The data provider (?:\S++ )??specified for )([\w\\]++)::"
)
# The heading over entries such as "1) Shop\CartTest::setUpBeforeClass".
_HOOKS_FAILED = regex(r"These (?:before-first|after-last)-test methods ")
_HOOK = regex(r"\d++\) ([\w\\]++)::\w++$")
# PHPUnit loads the test files before it prints its banner. Version 9 then dies by an exception.
_LOAD_ERRORS = ("An error occurred inside PHPUnit.", "Next PHPUnit\\TextUI\\RuntimeException: ")
_FIRST_WITH_EVENTS = 10


def _breakages(log: Stream) -> Iterator[Breakage]:
    in_hooks = False
    for index, line in enumerate(log.lines):
        if line.startswith(("These ", "There w")):
            in_hooks = _HOOKS_FAILED.match(line) is not None
        elif fault := _CLASS_FAULT.match(line) or (in_hooks and _HOOK.match(line)):
            yield Breakage(fault[1], log.cite(index))


def _counts(totals: re.Match[str]) -> Counter[str]:
    counts = Counter({word: int(count) for word, count in _COUNT.findall(totals.string)})
    counts["Tests"] = int(totals[1] or totals[2])
    return counts


def _read_run(log: Stream) -> ConsoleRun:
    run = ConsoleRun(log.cite(0), breakages=list(_breakages(log)))
    banner = _BANNER.match(log.lines[0])
    if banner and banner[0].endswith("using PHP"):
        method_ids.read_events(run, log)
        return run
    streamed = bool(banner and int(banner[1]) < _FIRST_WITH_EVENTS)
    time = last_match(log, _TIME)
    tests_end = time[0] if time else len(log.lines)
    totals = last_match(log, _TOTALS, tests_end)
    counts = _counts(totals[1]) if totals else Counter()
    during, after = log.part(1, tests_end), log.part(tests_end, totals[0] if totals else None)
    run.tests = testdox.read_tree(during if streamed else after, counts, streamed=streamed)
    if not run.tests:
        method_ids.read_defects(run, during, after, counts)
    if totals:
        # A class-level hook is counted as an error, but not always as a test.
        unsuccessful = run.count(Status.FAILED, Status.ERROR)
        if not run.breakages:
            unsuccessful = counts["Failures"] + counts["Errors"]
        skipped = counts["Skipped"] + counts["Incomplete"]
        # Nor is a class that is skipped whole, so only the skips that are named are taken off.
        skips = run.count(Status.SKIPPED) if run.count(Status.PASSED) else skipped
        run.finish(
            log.cite(totals[0]),
            passed=counts["Tests"] - unsuccessful - skips,
            failed=counts["Failures"],
            errors=counts["Errors"],
            skipped=skipped,
        )
    elif nothing := last_match(log, _NO_TESTS):
        run.finish(log.cite(nothing[0]))
    return run


def _runs(stream: Stream) -> list[ConsoleRun]:
    runs = [_read_run(log) for log in split_at(stream, _BANNER)]
    for index, line in enumerate(stream.lines):
        if line.startswith(_LOAD_ERRORS):
            cite = stream.cite(index)
            if runs and runs[-1].start.line < cite.line and runs[-1].summary is None:
                runs[-1].crash = cite
            else:
                runs.append(ConsoleRun(cite))
                runs[-1].stop_unloaded(cite)
            break
    return sorted(runs, key=lambda run: run.start.line)


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "PHPUnit"):
        return None
    return report_of("phpunit", (run for stream in streams for run in _runs(stream)))


def _alternative_names(observation: Observation) -> Iterable[str]:
    *heading, title = name_parts(observation)
    if not heading:
        return (title, title.partition(" with data set ")[0])
    return (f"{testdox.without_class(heading[0])} > {title}", f"{heading[0]} > {title}", title)


def _scope_contains(scope: str, listed: str) -> bool:
    """Compare `Shop\\CartLineTest` with `Cart Line > Adds` or `Shop\\CartLineTest::testAdds`."""
    heading = testdox.without_class(listed.partition(" > ")[0]).replace(" ", "")
    short = scope.rpartition("\\")[2]
    return listed.startswith(f"{scope}::") or heading in (short, short.removesuffix("Test"))


RUNNER = Runner(
    "phpunit",
    _parse,
    alternative_names=_alternative_names,
    scope_contains=_scope_contains,
    normalize_listed_name=testdox.as_in_colour,
)
