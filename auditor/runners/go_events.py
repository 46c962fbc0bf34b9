"""Turns the lines of `go test` into events, and removes those that a test printed.

A test shares its stream with the runner. It may leave a line unfinished, so that the runner's next
line starts in the middle of it, or it may start a test binary of its own.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream

TEST_PREFIXES = ("Test", "Example", "Fuzz", "Benchmark")
_INDENT = "    "
# The rest of "=== RUN   TestAdds", after the equals signs.
_ANNOUNCEMENT = regex(r"(RUN|PAUSE|CONT) ++(\S++)\s*+\Z")
# The rest of "--- PASS: TestAdds/empty (0.00s)", after the dashes.
_RESULT = regex(r"(PASS|FAIL|SKIP): (\S++) \(-?[\d.]++(?:s| seconds)\)")
# "ok  shop/cart 0.01s", "FAIL shop/cart [build failed]" or "?   shop/docs [no test files]"
_PACKAGE_RESULT = regex(
    r"(ok|FAIL|\?) *+[\t ]?(?<=\s)(\S++)\s++"
    r"(?:\d++\.\d++s|\(cached\)|\[no test files\]|\[(build|setup) failed\])"
)
_CRASH_PREFIXES = ("panic: ", "fatal error: ", "*** Test killed", "signal: ")


class Kind(Enum):
    """What a line says."""

    RUN = auto()
    PAUSE = auto()
    """A parallel test waits for the sequential ones."""
    CONT = auto()
    RESULT = auto()
    CLOSING = auto()
    """The bare PASS or FAIL that a binary prints after its last test."""
    CRASH = auto()
    PANIC_IN_TEST = auto()
    """A panic that the testing package caught, and reported as its test's failure."""
    PACKAGE = auto()
    """The result that the `go` command gives a package once its binary has exited."""
    NO_BINARY = auto()
    """The result of a package that has no tests, or that did not build."""


class Event(NamedTuple):
    """One line that `go test` may have printed."""

    kind: Kind
    cite: Cite
    name: str = ""
    """The test or the package."""
    word: str = ""
    """PASS, FAIL or SKIP."""
    in_place: bool = True
    """False if it stands where `t.Log` would put it. It then counts only if it fills a gap."""


def without_label(name: str) -> str:
    """`TestX`, from `mysql/TestX`. Scripts that run a suite several times add such labels."""
    return name if name.startswith(TEST_PREFIXES) else name.partition("/")[2] or name


def event_in(line: str, stream: Stream, index: int, earlier: Sequence[Event]) -> Event | None:
    """The event in `line`, which is the line at `index` or the text that it holds as JSON."""
    before, found, after = line.rpartition("=== ")
    if found and (announced := _ANNOUNCEMENT.match(after)):
        if not announced[2].startswith(TEST_PREFIXES):
            return None
        in_place = not before.startswith(_INDENT)
        return Event(Kind[announced[1]], stream.cite(index), announced[2], in_place=in_place)
    before, found, after = line.rpartition("--- ")
    if found and (result := _RESULT.match(after)):
        depth = 0 if before.strip() else without_label(result[2]).count("/")
        in_place = not before.startswith(_INDENT * (depth + 1))
        return Event(Kind.RESULT, stream.cite(index), result[2], result[1], in_place)
    if line.startswith(_CRASH_PREFIXES):
        after_failure = bool(earlier) and earlier[-1].word == "FAIL"
        caught = after_failure and line.startswith("panic: ") and "test timed out" not in line
        cite = stream.cite(index)._replace(text=line[:LONGEST_QUOTE])
        return Event(Kind.PANIC_IN_TEST if caught else Kind.CRASH, cite)
    if line.endswith(("PASS", "FAIL")):
        return Event(Kind.CLOSING, stream.cite(index), word=line[-4:])
    start = 0 if line.startswith(_INDENT) else max(line.find("ok  \t"), line.find("FAIL\t"), 0)
    if ended := _PACKAGE_RESULT.match(line, start):
        word, path, failed_step = ended.groups()
        kind = Kind.NO_BINARY if failed_step or word == "?" else Kind.PACKAGE
        return Event(kind, stream.cite(index), path, "FAIL" if word == "FAIL" else "PASS")
    return None


def own_events(events: Sequence[Event]) -> Iterator[Event]:
    """The events of the runner itself.

    Go starts a top-level test only when no other is active, that is, started and not paused. So a
    run that starts in between, and the lines that end it, were printed by the active test.
    """
    tracker = _ActiveTests()
    for event, result_follows in zip(events, _results_follow(events), strict=True):
        if tracker.is_own(event, result_follows):
            yield event


def _results_follow(events: Sequence[Event]) -> list[bool]:
    """For each event, whether the next line in place that starts or ends its test is a result."""
    follows = [False] * len(events)
    next_kind: dict[str, Kind] = {}
    for index in reversed(range(len(events))):
        event = events[index]
        test = without_label(event.name)
        follows[index] = next_kind.get(test) is Kind.RESULT
        if event.in_place and event.kind in (Kind.RUN, Kind.RESULT):
            next_kind[test] = event.kind
    return follows


class _ActiveTests:
    """Follows which top-level tests could be printing."""

    def __init__(self) -> None:
        self._active: dict[str, bool] = {}
        """For each active test, whether its result is still to come."""
        self._paused: set[str] = set()
        self._just_ended: set[str] = set()
        """Tests that got a result since a test last started. They may have printed it."""
        self._nested: set[str] = set()

    def is_own(self, event: Event, result_follows: bool) -> bool:
        """Take in the next event, and say whether it is the runner's and bears on a result."""
        test = without_label(event.name)
        if event.kind in (Kind.PACKAGE, Kind.NO_BINARY):
            return self._ends_package(event)
        if event.kind is Kind.CLOSING:
            self._nested.clear()
            return not self._active
        if event.kind in (Kind.CRASH, Kind.PANIC_IN_TEST):
            return True
        root, slash, _ = test.partition("/")
        if slash:
            nested = root in self._nested and root not in self._active
            return not nested and (event.in_place or event.kind is Kind.RUN)
        if event.kind is Kind.RUN:
            return self._starts_test(test, event.in_place, result_follows)
        if event.kind is Kind.RESULT:
            return self._ends_test(test, event.in_place, result_follows)
        if event.kind is Kind.PAUSE and test in self._active:
            del self._active[test]
            self._paused.add(test)
        elif event.kind is Kind.CONT and test in self._paused:
            self._paused.remove(test)
            self._active[test] = result_follows
        return False

    def _ends_package(self, event: Event) -> bool:
        if self._active and self._active[next(reversed(self._active))]:
            return False
        if event.kind is Kind.PACKAGE:
            self._active, self._paused, self._nested = {}, set(), set()
        return True

    def _starts_test(self, test: str, in_place: bool, result_follows: bool) -> bool:
        if self._active:
            self._nested.add(test)
            if test in self._active:
                self._active[test] = result_follows
            return False
        if not (in_place or result_follows):
            return False
        self._nested, self._just_ended = set(), set()
        if not test.startswith("Benchmark"):  # A benchmark gets a result only if it fails.
            self._active[test] = result_follows
        return True

    def _ends_test(self, test: str, in_place: bool, result_follows: bool) -> bool:
        if test not in self._active and test not in self._paused:
            if self._active and test not in self._just_ended:
                self._nested.add(test)
                return False
            return in_place
        if result_follows and (test in self._nested or not in_place):
            return False
        self._active.pop(test, None)
        self._paused.discard(test)
        self._nested.discard(test)
        self._just_ended.add(test)
        return True
