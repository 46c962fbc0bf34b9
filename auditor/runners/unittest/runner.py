"""Reads unittest and Django's runner, before and after Python 3.11.

    test_adds (shop.CartTest) ... ok
    test_rounds (shop.CartTest) ... FAIL
    ======================================================================
    FAIL: test_rounds (shop.CartTest)
    ----------------------------------------------------------------------
    Ran 2 tests in 0.001s

    FAILED (failures=1)

A finished run ends with a block for each failure, and those blocks decide which tests failed. The
word after a test's name is mixed with the test's own output, so it decides only for the other
tests. Runs that a test started do not count.
"""

from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import (
    ERROR,
    FAILED,
    PASSED,
    SKIPPED,
    Breakage,
    Contradiction,
    Observation,
    Report,
    Status,
    failures_among,
    plain_observation,
)
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, combine, mentions, totals_disagree
from auditor.runners.tracebacks import exceptions
from auditor.runners.unittest.runs import FIXTURES, StartedTest, UnittestRun, find_runs

_STATUS = {
    "ok": PASSED,
    "expected failure": PASSED,
    "skipped": SKIPPED,
    "FAIL": FAILED,
    "unexpected success": FAILED,
    "UNEXPECTED SUCCESS": FAILED,
    "ERROR": ERROR,
}
# "test_adds (shop.CartTest)"
_NAME = regex(r"(\S+) \(([\w.<>]+)\)")
# unittest reports a module that it could not load as a test of one of these classes.
_LOAD_FAILURE_CLASSES = (
    "loader._FailedTest",
    "loader.ModuleImportFailure",
    "loader.LoadTestsFailure",
)
# A traceback line: File ".../unittest/loader.py", line 154, in loadTestsFromName
_LOADER_FRAME = regex(r'  File ".*unittest[/\\]loader\.py", line \d+, in loadTestsFrom')
_DJANGO = "Testing against Django installed in "


def parse(streams: Sequence[Stream]) -> Report | None:
    """One report for all the top-level runs, or for the error that kept unittest from starting."""
    reports = [
        _report(stream, run)
        for stream in streams
        if mentions(stream, " ... ", "Ran ", "=" * 70)
        for run in find_runs(stream)
    ]
    return combine(reports) or _startup_failure(streams)


def _startup_failure(streams: Sequence[Stream]) -> Report | None:
    """The report for a run that stopped before its first test, if there was one.

    The loader turns an ImportError into a failed test. Any other exception from a module ends the
    run.
    """
    banner = None
    for stream in streams:
        if not mentions(stream, "loader.py", _DJANGO):
            continue
        loading = None
        for index, line in enumerate(stream.lines):
            if line.startswith(_DJANGO):
                banner = stream.cite(index)
            elif "loader.py" in line and _LOADER_FRAME.match(line):
                loading = stream.cite(index)
            elif loading and line[:1].isalpha():
                stop = stream.cite(index)
                if line.startswith("KeyboardInterrupt"):
                    return Report("unittest", crash=stop, start=loading)
                return Report(
                    "unittest", (), (Breakage("", stop, (stop,)),), summary=stop, start=loading
                )
    return Report("unittest", start=banner) if banner else None


def _report(stream: Stream, run: UnittestRun) -> Report:
    observations: list[Observation] = []
    breakages: dict[str, Breakage] = {}
    statuses = list(_statuses(stream, run))
    for item in statuses:
        if item.name.startswith("test") and "loader." not in item.name:  # The usual case.
            observations.append(item)
            continue
        method, _, location = item.name[:-1].rpartition(" (")
        if "loader." in location and any(sign in location for sign in _LOAD_FAILURE_CLASSES):
            breakages[method] = Breakage(method, item.cite, item.error)
        elif not item.name.startswith(FIXTURES):
            observations.append(item)
        elif item.status is ERROR and method.startswith("setUp"):
            breakages[location] = Breakage(location, item.cite, item.error)
        elif item.status is ERROR:
            observations.append(item._replace(in_fixture=True))
    summary = None if run.end is None else stream.cite(run.end)
    first = run.tests or run.blocks
    return Report(
        runner="unittest",
        observations=tuple(observations),
        breakages=tuple(breakages.values()),
        totals=_totals(run) if summary else None,
        summary=summary,
        contradictions=tuple(_contradictions(run, statuses, summary)) if summary else (),
        start=stream.cite(first[0].index) if first else summary,
    )


def _count_failures(run: UnittestRun) -> int:
    return run.counts.get("failures", 0) + run.counts.get("errors", 0)


def _statuses(stream: Stream, run: UnittestRun) -> Iterator[Observation]:
    failed = {block.name for block in run.blocks}
    blocks = sum(block.word != "UNEXPECTED SUCCESS" for block in run.blocks)
    all_failures_named = run.end is not None and blocks == _count_failures(run)
    aliases: dict[str, tuple[str, ...]] = {}
    printed = _names_in_another_spelling(run)
    for test, following in zip(run.tests, [*run.tests[1:], None], strict=False):
        if test.name in failed:
            aliases[test.name] = test.aliases
        elif test.name in printed:
            continue
        elif chosen := _status_word(test, following, all_failures_named):
            word, index = chosen
            yield plain_observation(
                test.name, _STATUS[word], word, stream.cite(index), test.aliases
            )
    for block in run.blocks:
        status = _STATUS[block.word]
        in_fixture = block.in_fixture and status is ERROR
        known_as = aliases.get(block.name) or block.aliases
        cite = stream.cite(block.index)
        error = exceptions(stream, block.index, block.stop or block.index)
        yield Observation(block.name, status, block.word, cite, in_fixture, known_as, error)


def _names_in_another_spelling(run: UnittestRun) -> set[str]:
    """Names that a test must have printed: the run has them too, as its own Python spells them."""
    names = {*run.names, *(block.name for block in run.blocks)}
    old_names = {name: old for name in names if (old := _name_before_311(name)) != name}
    twins = {new: old for new, old in old_names.items() if old in names}
    if not twins:
        return set()
    # No test prints before the first name, nor among the closing blocks.
    in_order = [block.name for block in run.blocks] + list(run.names)
    own = (name for name in in_order if name.startswith("test"))
    return set(twins.values() if next(own, "") in old_names else twins)


def _status_word(
    test: StartedTest, following: StartedTest | None, all_failures_named: bool
) -> tuple[str, int] | None:
    """Of the status words after a test's name, the one that the runner wrote, with its line."""
    if len(test.words) == 1 and test.words[0][0] == "ok":
        return test.words[0]
    words = [*test.words, test.trailing_word] if test.trailing_word else test.words
    if all_failures_named:
        words = [word for word in words if word[0] not in ("FAIL", "ERROR")]
    if not words:
        # The test printed another test's name, so its status was collected under that name.
        extra_words = following.words[1:] if following and all_failures_named else []
        return extra_words[-1] if extra_words and extra_words[-1][0] == "ok" else None
    # Before Python 3.11 the skip or error of a whole class comes as a word with no name.
    location = test.name.rpartition(" (")[2]
    if _name_before_311(test.name) != test.name or (
        following and following.name.endswith(f"({location}")
    ):
        return next((word for word in words if _STATUS[word[0]] is not PASSED), words[0])
    return next((word for word in words if word[0] in ("FAIL", "unexpected success")), words[0])


def _totals(run: UnittestRun) -> dict[Status, int]:
    """The totals by status. unittest does not count passes, so their number is derived.

    It is a lower bound, because subtests and class fixtures add to the failures but not to `ran`.
    """
    totals = {
        FAILED: run.counts.get("failures", 0) + run.counts.get("unexpected successes", 0),
        ERROR: run.counts.get("errors", 0),
        SKIPPED: run.counts.get("skipped", 0),
    }
    return {PASSED: max(0, run.ran - sum(totals.values())), **totals}


def _contradictions(
    run: UnittestRun, named: list[Observation], summary: Cite
) -> Iterator[Contradiction]:
    started = _count_started(run)
    counted = _count_failures(run) + run.counts.get("unexpected successes", 0)
    if started > run.ran:
        detail = f"{started} tests are named, but unittest ran {run.ran}"
    elif counted and (bad := len(failures_among(named))) < counted:
        detail = f"unittest counts {counted} failures and errors, but {bad} are named"
    else:
        return
    if passes := [item for item in named if item.status is PASSED]:
        yield totals_disagree(detail, summary, passes)


def _count_started(run: UnittestRun) -> int:
    """How many tests are named. If more than ran, the names that may not count are left out."""
    tests = {*run.names, *(block.name for block in run.blocks)}
    if len(tests) <= run.ran:
        return len(tests)
    # Python 3.12.1 leaves skipped tests out of its count.
    tests -= {test.name for test in run.tests if test.words and test.words[0][0] == "skipped"}
    # Class and module fixtures are named like tests, but are not counted.
    return sum(not name.startswith(FIXTURES) for name in tests)


def _name_before_311(name: str) -> str:
    """`test_adds (shop.CartTest)`, from Python 3.11's `test_adds (shop.CartTest.test_adds)`."""
    method, _, location = name.rpartition(" (")
    return (
        f"{method} ({location[: -len(method) - 2]})" if location.endswith(f".{method})") else name
    )


def alternative_names(observation: Observation) -> Iterator[str]:
    """The name as other versions of Python write it, and as it is given on a command line."""
    method, _, location = _name_before_311(observation.name)[:-1].rpartition(" (")
    if not method.startswith("test") and "test_" in method:  # Other output precedes the name.
        method = method[method.index("test_") :]
    yield f"{method} ({location})"
    yield f"{method} ({location}.{method})"
    yield f"{location}.{method}"


def scope_contains(scope: str, listed: str) -> bool:
    """Whether a listed test may be in a module or class.

    The loader may name only the last part of a module. A test that is listed by its docstring could
    be in any module.
    """
    if match := _NAME.fullmatch(listed):
        listed = f"{match[2]}.{match[1]}"
    return not scope or " " in listed or f".{scope}." in f".{listed}."


RUNNER = Runner(
    "unittest",
    parse,
    alternative_names=alternative_names,
    scope_contains=scope_contains,
    scope_clue=str,
    output_marker=f"{'-' * 70}\nRan ",
)
