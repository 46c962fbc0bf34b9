"""Matches the names in a task's lists to what the runner reported."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse
from operator import attrgetter

from auditor.evidence.report import Breakage, Observation, Report, Status
from auditor.runners import go
from auditor.runners.base import Runner
from auditor.runners.mixed_output import parts_of
from auditor.runners.registry import RUNNERS
from auditor.verdict.scopes import BrokenScopes

LONG_LISTS = 10
"""With this many names, a task's lists are taken to be a parser's record of a whole run."""

# A skip comes last: a name takes the worst status of the tests that ran.
_RANK = {Status.FAILED: 0, Status.ERROR: 1, Status.PASSED: 2, Status.SKIPPED: 3}
_MOST_NEAR = 3
_MOST_COMPARED = 10
_LONGEST_COMPARED = 200


@dataclass(frozen=True, slots=True)
class Matching:
    """How a task's listed names line up with the tests that a runner reported."""

    observed: Mapping[str, Observation]
    """For each listed name that matched, the observation that gives its status."""
    broken: Mapping[str, Breakage]
    """Listed names with no status, whose module or class could not be set up."""
    debris: tuple[str, ...]
    """Listed names with no status that cannot be a test of this runner."""
    unlisted: tuple[Observation, ...]
    """The final status of every test that no listed name matched."""
    conflicts: tuple[tuple[Observation, Observation], ...]
    """The PASSED and the FAILED observation of each test that has both."""
    doubted: Mapping[str, Breakage] = field(default_factory=dict)
    """Listed names whose pass may be a namesake's, with where the listed test may really be."""


def match(listed: Iterable[str], report: Report) -> Matching:
    """Find the status of each listed name in a report.

    Where several runners in one log report the same name, it takes the worst of their statuses.
    """
    names = list(listed)
    if not report.runner:  # A leaderboard has tens of thousands of cells with no report.
        return Matching({}, {}, tuple(dict.fromkeys(filterfalse(str.strip, names))), (), ())
    matchings = [_match_one_runner(names, part) for part in parts_of(report)]
    if len(matchings) == 1:
        return matchings[0]
    observed: dict[str, Observation] = {}
    for part in matchings:
        for name, seen in part.observed.items():
            observed[name] = min(observed.get(name, seen), seen, key=_rank)
    debris = set.intersection(*(set(part.debris) for part in matchings))
    return Matching(
        observed,
        {
            name: breakage
            for part in matchings
            for name, breakage in part.broken.items()
            if name not in observed
        },
        tuple(name for name in matchings[0].debris if name in debris),
        tuple(seen for part in matchings for seen in part.unlisted),
        tuple(pair for part in matchings for pair in part.conflicts),
    )


def _match_one_runner(listed: list[str], report: Report) -> Matching:
    """A name is tried as a full name, then as an alias, and last as a lossy parser's name."""
    runner = RUNNERS.get(report.runner) or Runner(report.runner, lambda streams: None)
    final, conflicts = _final_statuses(report)
    unlisted = dict(final)
    observed = {name: unlisted.pop(name) for name in listed if name in unlisted}
    missing = list(dict.fromkeys(filterfalse(observed.__contains__, listed)))
    for names_of, spell in _spellings(runner, listed, report) if missing else ():
        spelled = dict(zip(missing, map(spell, missing), strict=True))
        if spell is not str:  # Names that normalizing leaves alone were tried in the last round.
            spelled = {
                name: normalized for name, normalized in spelled.items() if normalized != name
            }
        known = _known_as(spelled.values(), report, names_of)
        for name, spelling in spelled.items() if known else ():
            if tests := known.get(spelling):
                worst = min(map(final.__getitem__, tests), key=_rank) if len(tests) > 1 else None
                observed[name] = worst or final[tests[0]]
                for test in tests:
                    unlisted.pop(test, None)
        missing = list(filterfalse(observed.__contains__, missing))
        if not missing:
            break
    debris = dict.fromkeys(name for name in missing if not runner.could_name_a_test(name))
    broken = {}
    if report.breakages:
        scopes = BrokenScopes(report.breakages, runner)
        names = filterfalse(debris.__contains__, missing)
        broken = {name: breakage for name in names if (breakage := scopes.holding(name))}
    return Matching(observed, broken, tuple(debris), tuple(unlisted.values()), conflicts)


def _spellings(
    runner: Runner, listed: list[str], report: Report
) -> Iterator[tuple[Callable[[Observation], Iterable[str]], Callable[[str], str]]]:
    """The other names that a test may go by, and how to spell a listed name, most exact first."""
    yield attrgetter("aliases"), str
    yield runner.alternative_names, str
    yield runner.alternative_names, runner.normalize_listed_name
    # In any other list, a name that is only the start of a subtest's is a test that did not run.
    if runner is go.RUNNER and len(listed) >= LONG_LISTS and go.lists_are_cut(listed, report):
        yield go.cut_name, str


def _rank(observation: Observation) -> int:
    return _RANK[observation.status]


def _final_statuses(
    report: Report,
) -> tuple[dict[str, Observation], tuple[tuple[Observation, Observation], ...]]:
    """Each test's worst observation, so that nothing printed later can undo a failure."""
    final = {item.name: item for item in report.observations}
    if len(final) == len(report.observations):
        return final, ()
    final.clear()
    repeated: set[str] = set()
    for item in report.observations:
        earlier = final.setdefault(item.name, item)
        if earlier is not item:
            repeated.add(item.name)
            final[item.name] = min(earlier, item, key=_rank)
    failed = {name for name in repeated if final[name].status is Status.FAILED}
    passes = {
        item.name: item
        for item in (report.observations if failed else ())
        if item.name in failed and item.status is Status.PASSED
    }
    return final, tuple((item, final[name]) for name, item in passes.items())


def _known_as(
    names: Iterable[str], report: Report, names_of: Callable[[Observation], Iterable[str]]
) -> dict[str, list[str]]:
    """For each of these names, the full names of the tests that `names_of` gives that name."""
    wanted = set(names)
    found: dict[str, list[str]] = {}
    for item in report.observations if wanted else ():
        for name in names_of(item):
            if name in wanted:
                found.setdefault(name, []).append(item.name)
    return found


def near_matches(name: str, report: Report) -> list[str]:
    """A few reported names that differ only slightly from a listed one that has no status."""
    import difflib
    import heapq

    def ends(text: str) -> str:
        half = _LONGEST_COMPARED // 2
        return text if len(text) <= _LONGEST_COMPARED else text[:half] + text[-half:]

    def trigrams(text: str) -> set[str]:
        return {text[at : at + 3] for at in range(len(text))}

    def similarity(other: str) -> float:
        return difflib.SequenceMatcher(None, wanted, ends(other), autojunk=False).ratio()

    wanted = ends(name)
    wanted_trigrams = trigrams(wanted)
    reported = {other for item in report.observations for other in (item.name, *item.aliases)}
    # difflib is quadratic, so it sees only the likeliest names, and only their ends.
    likeliest = heapq.nsmallest(
        _MOST_COMPARED,
        reported - {name},
        key=lambda x: (len(wanted_trigrams ^ trigrams(ends(x))), x),
    )
    scored = [(similarity(other), other) for other in likeliest]
    close = [
        (-score, other)
        for score, other in scored
        if score >= 0.85 or other.strip().casefold() == name.strip().casefold()
    ]
    return [other for _, other in sorted(close)[:_MOST_NEAR]]
