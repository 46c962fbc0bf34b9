"""The interface that every test runner's parser implements, and helpers for writing one."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from auditor.evidence.report import Contradiction, Observation, Report, Status
from auditor.evidence.text import Cite, Stream


def _no_alternative_names(observation: Observation) -> Iterable[str]:
    return ()


def _is_not_blank(listed: str) -> bool:
    return bool(listed.strip())


def _unchanged(listed: str) -> str:
    return listed


def _no_clue(scope: str) -> str:
    return ""


def _starts_with_scope(scope: str, listed: str) -> bool:
    return listed.startswith(scope)


@dataclass(frozen=True, slots=True)
class Runner:
    """How to read one test runner's output, and how to match its tests to a task's lists.

    Only `name` and `parse` are required. A "listed name" is an entry of a task's FAIL_TO_PASS or
    PASS_TO_PASS list. It is compared with these, in order, until one matches:

    1. each observation's `name`;
    2. each observation's `aliases`;
    3. each observation's `alternative_names`;
    4. the alternative names again, if `normalize_listed_name` changes the listed name.

    A listed name that matches nothing goes to `could_name_a_test`, and then to `scope_contains`.

    Stored logs are judged again later, so every function must be deterministic and do no I/O.
    Logs and names are untrusted, and no function may raise an exception on them.
    """

    name: str
    """The runner's unique name, such as `pytest`. `parse` must put it in `Report.runner`."""

    parse: Callable[[Sequence[Stream]], Report | None]
    """`parse(streams)` reads all the output of one cell, such as its stdout and stderr.

    It returns `None` if this runner wrote none of it. It is also given other runners' output and
    parts of logs, so it should start with a cheap check such as `any_mentions`. For a run that
    started but did not finish, it returns a report whose `summary` is `None`.
    """

    _: KW_ONLY

    alternative_names: Callable[[Observation], Iterable[str]] = _no_alternative_names
    """`alternative_names(observation)` gives other ways in which a list may spell this test.

    Public lists were made by parsers that lose detail: `test_add[1 2]` may be listed as
    `test_add[1`. Several tests may share an alternative name, which then takes the worst status
    of those that ran. By default there are none.
    """

    could_name_a_test: Callable[[str], bool] = _is_not_blank
    """`could_name_a_test(listed_name)` is false if no test of this runner can have that name.

    Such an entry, for example the progress mark `[100%]`, is reported as a fault in the task's
    list and not as a missing test. By default only blank names are rejected.
    """

    scope_contains: Callable[[str, str], bool] = _starts_with_scope
    """`scope_contains(scope, listed_name)` is true if the test may lie within `Breakage.scope`.

    The scope is a file, package or class that failed to build or load, which explains why its
    tests have no status. An empty scope contains every test, whatever this function returns. By
    default the listed name must start with the scope.
    """

    scope_clue: Callable[[str], str] = _no_clue
    """`scope_clue(scope)` gives words that are in the name of every test that the scope contains.

    It saves time when thousands of files fail to load. A name so bare that every scope contains it
    need not have them. By default there are none, so each scope is tried.
    """

    normalize_listed_name: Callable[[str], str] = _unchanged
    """`normalize_listed_name(listed_name)` removes the parts that vary from run to run.

    For example, Jest's turns `adds (5 ms)` into `adds`. The result is compared only with
    `alternative_names`. By default the name is left unchanged.
    """

    output_marker: str | None = None
    """Text that this runner nearly always prints, such as `= test session starts =`.

    It saves time. The first registered runner whose marker appears is tried first. If it ran once
    and finished, the other runners are shown only the lines before and after it. So a runner whose
    tests often start other runners must be registered before them. Set a marker only if `parse`
    fills in `Report.start` and gives the true number of runs in `Report.runs`.
    """

    launchers: tuple[str, ...] = ()
    """The names of runners that start this one as their own tests, as CTest starts googletest.

    A run within one of them counts. A run within any other runner was started by a test.
    """


def mentions(stream: Stream, *phrases: str) -> bool:
    """Whether the stream contains any of the phrases. It is far cheaper than parsing lines."""
    return stream.mentions(phrases)


def any_mentions(streams: Sequence[Stream], *phrases: str) -> bool:
    """Whether any of the streams contains any of the phrases."""
    if len(streams) == 1:  # The usual case, and every runner asks this of every log.
        return streams[0].mentions(phrases)
    return any(stream.mentions(phrases) for stream in streams)


def prefix_bounds(prefix: str) -> tuple[str, str]:
    """Two strings such that `low <= line < high` means `line.startswith(prefix)`.

    In a loop over every line of a log, the comparison takes less than half as long as the call.
    """
    return prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)


def combine(reports: Sequence[Report]) -> Report | None:
    """Merge the reports of several runs, or return `None` if there are none.

    The result has a summary and totals only if every run finished.
    """
    if len(reports) < 2:
        return reports[0] if reports else None
    totals: Counter[Status] = Counter()
    for report in reports:
        totals.update(report.totals or {})
    finished = all(report.summary for report in reports)
    return Report(
        runner=reports[0].runner,
        observations=tuple(item for report in reports for item in report.observations),
        breakages=tuple(item for report in reports for item in report.breakages),
        totals=dict(totals) if finished and totals else None,
        summary=reports[-1].summary if finished else None,
        crash=next((report.crash for report in reports if report.crash), None),
        contradictions=tuple(item for report in reports for item in report.contradictions),
        start=reports[0].start,
        runs=sum(report.runs for report in reports),
    )


def totals_disagree(detail: str, summary: Cite, named: Sequence[Observation]) -> Contradiction:
    """Record that the totals contradict the named tests, citing the first three and the summary."""
    return Contradiction("totals_disagree", detail, (*(item.cite for item in named[:3]), summary))
