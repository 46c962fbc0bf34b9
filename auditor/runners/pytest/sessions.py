"""Finds pytest's own sessions in a stream, and sorts their lines by section.

Tests print whatever they like, whole pytest sessions included, so a line means nothing until it is
known which session and which section it belongs to.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.text import Stream
from auditor.runners.pytest.totals import parse_counts, read_results_block, total_outcomes

_SECTIONS = frozenset({"ERRORS", "FAILURES", "PASSES", "XFAILURES", "XPASSES"})
_OTHER_SECTIONS = ("warnings summary", "slowest ", "rerun test summary info")
# "collected 3 items" or, under xdist, "2 workers [3 items]" or "gw0 [3] / gw1 [3]"
_COLLECTED = regex(r"collected (\d{1,9}) items?|workers? \[(\d{1,9}) item|gw0 \[(\d{1,9})\]")
# The middle of "collected 3 items / 1 deselected / 2 selected".
_DESELECTED = regex(r" / (\d{1,9}) deselected")
# A line that can start a session with no banner: "..F   [100%]".
_QUIET_PROGRESS = regex(r"(?:[.,FEsxXRu-]+|[^\s:]+::.* [A-Z]{5,7}) +\[ {0,2}\d{1,3}%\]")
# One character for each test: "test_cart.py ..F   [100%]".
_PROGRESS_LETTERS = regex(r"(?:\S+\.\w+ )?([.,FEsxXRu-]+)(?: +\[[ \d%/]+\])?")
# How a banner, a heading, INTERNALERROR or a totals line can start. Checking this first is fast.
_STRUCTURE_FIRST_CHARACTERS = frozenset("=-_!IE0123456789nRT\N{HORIZONTAL BAR}")
BEFORE_A_SESSION = ("ERROR: ", "ImportError while", "INTERNALERROR>", "usage: ")
_HEADER = "= test session starts "
_SUGAR_HEADER = "Test session starts (platform: "
_INTERRUPTIONS = ("KeyboardInterrupt", "_pytest.outcomes.Exit", "Exit")


class _Stage(Enum):
    """The part of its output that a session has reached."""

    PROGRESS = auto()
    DETAILS = auto()
    CAPTURED = auto()
    SHORT_SUMMARY = auto()


# Python 3.11 takes ten times as long to find an enum's member.
_PROGRESS, _DETAILS, _CAPTURED, _SHORT_SUMMARY = _Stage


class SectionHeading(NamedTuple):
    """The line above a test's traceback or captured output."""

    section: str
    title: str
    line: int


def _no_lines() -> "array[int]":
    return array("I")  # Under `-s` there may be millions, and a list takes 40 bytes for each.


@dataclass(slots=True)
class Session:
    """One pytest session. Every number except `counts` and `collected` is a line index."""

    start: int
    quiet: bool
    """Whether it has no opening banner, as under `-q`."""
    progress: "array[int]" = field(default_factory=_no_lines)
    short_summary: "array[int]" = field(default_factory=_no_lines)
    headings: list[SectionHeading] = field(default_factory=list)
    reporter: str = ""
    """`sugar` or `pretty`, if that plug-in has replaced pytest's own report."""
    results: range = range(0)
    """The lines of such a plug-in's block of totals."""
    footer: int | None = None
    """The totals line. `None` if the session never finished."""
    counts: dict[str, int] = field(default_factory=dict)
    collected: int | None = None
    """How many tests were collected and not deselected."""
    collected_at: int = 0
    crash: int | None = None
    stopped: bool = False
    """Whether pytest announced an early stop, as after `-x` or a collection error."""
    stage: _Stage = _PROGRESS
    section: str = ""
    failing: bool = False
    """Whether its first section was FAILURES or ERRORS."""
    captured: bool = False
    """Whether it has shown any captured output."""
    nested: list["Session"] = field(default_factory=list)
    """The sessions that its tests started."""


def progress_letters(line: str) -> str:
    """The `..F` of a progress line, or an empty string for any other line."""
    match = _PROGRESS_LETTERS.fullmatch(line[:1000])
    return match[1] if match else ""


def find_sessions(stream: Stream) -> tuple[list[Session], Sequence[int]]:
    """The top-level sessions, and the lines outside them that may say why pytest did not start."""
    scanner = _SessionScanner(stream)
    scanner.scan()
    return scanner.sessions, scanner.outside


def _title(line: str, bar: str) -> str | None:
    """The text of a line such as `=== text ===`."""
    if line[-1] != bar:
        return None
    inner = line.strip(bar)
    return inner[1:-1] if len(inner) > 2 and inner[0] == inner[-1] == " " else None


class _SessionScanner:
    """Reads a stream once. `open` is the stack of unfinished sessions, outermost first."""

    def __init__(self, stream: Stream) -> None:
        self.lines = stream.lines
        self.sessions: list[Session] = []
        self.outside = _no_lines()
        self.open: list[Session] = []
        self.closed: Session | None = None
        """The session that finished last. Its totals end at the line `closed_at`."""
        self.closed_at = 0
        self.tallies: dict[int, tuple[int, int]] = {}

    def scan(self) -> None:
        """Fill in `sessions` and `outside`. This sees every line, so cheap checks come first."""
        stack = self.open
        for index, line in enumerate(self.lines):
            if not line:
                continue
            first = line[0]
            if first != " ":  # Banners, headings and totals are never indented.
                last = line[-1]
                if last == "=" and _HEADER in line and self._is_header(line):
                    self._begin(index, quiet=False)
                    continue
                if first in _STRUCTURE_FIRST_CHARACTERS and self._read_structure(index, line):
                    continue
                if last == "]" and "%]" in line and self._starts_quietly(line):
                    self._begin(index, quiet=True)
            if not stack:
                if line.startswith(BEFORE_A_SESSION):
                    self.outside.append(index)
            elif (stage := stack[-1].stage) is _SHORT_SUMMARY:
                stack[-1].short_summary.append(index)
            elif stage is _PROGRESS:
                session = stack[-1]
                session.progress.append(index)
                if session.collected is None and index - session.start < 100:
                    self._read_collected(session, index, line)

    def _is_header(self, line: str) -> bool:
        if not line.rstrip("=").endswith(_HEADER):
            return False
        if line[0] == "=":
            return True
        # Output with no line end may come first, but a diff's or a traceback's margin may not.
        return line[0] not in "+- " and (not self.open or self.open[-1].stage is _PROGRESS)

    def _starts_quietly(self, line: str) -> bool:
        if self.open and not (self.open[-1].quiet and self.open[-1].stage is _CAPTURED):
            return False
        if line[0] in "+- ":
            return False
        return (
            line.endswith("%]") and len(line) < 1000 and _QUIET_PROGRESS.fullmatch(line) is not None
        )

    def _begin(self, index: int, *, quiet: bool) -> None:
        session = Session(index, quiet)
        (self.open[0].nested if self.open else self.sessions).append(session)
        self.open.append(session)

    def _read_collected(self, session: Session, index: int, line: str) -> None:
        if ("collected" in line or "[" in line) and (match := _COLLECTED.search(line)):
            deselected = _DESELECTED.search(line)
            found = int(match[1] or match[2] or match[3])
            session.collected = found - (int(deselected[1]) if deselected else 0)
            session.collected_at = index

    def _read_structure(self, index: int, line: str) -> bool:
        """Act on a banner, a heading or a totals line. Returns false for any other line."""
        first = line[0]
        if first in "IE" and not line.startswith("INTERNALERROR>"):
            return False
        if first in "RT\N{HORIZONTAL BAR}":
            return self._read_plugin_line(index, line)
        if first == "=":
            title = _title(line, "=")
            return title is not None and self._read_banner(index, title)
        if first == "n" or first.isdigit():
            counts = parse_counts(line)
            return counts is not None and self._read_bare_footer(index, counts)
        if first == "!":
            return self._read_stop(index, line)
        if not self.open:
            return False
        session = self.open[-1]
        if first in "IE":
            if session.stage is _PROGRESS:
                session.crash = session.crash or index
            return False
        title = _title(line, first)
        if title is None:
            return False
        if session.stage in (_DETAILS, _CAPTURED):
            if first == "-" and title.startswith("Captured "):
                session.stage, session.captured = _CAPTURED, True
            elif first == "_" and title.strip("_ "):
                session.headings.append(SectionHeading(session.section, title, index))
                self._forget_printed_interruption(session)
        return True

    def _read_stop(self, index: int, line: str) -> bool:
        """Act on a line such as `!!! KeyboardInterrupt !!!`, which says why a session ended early.

        It comes just before the totals or, if the exit status was chosen, just after them.
        """
        title = _title(line, "!")
        session = self.open[-1] if self.open else None
        if self.closed and self.closed_at == index - 1:
            session = self.closed
        if title is None or session is None:
            return False
        if title.partition(":")[0] in _INTERRUPTIONS:
            session.crash = session.crash or index
        session.stopped = True
        return True

    def _forget_printed_interruption(self, session: Session) -> None:
        """Another traceback or section follows, so an interruption before it was only printed."""
        if session.crash is not None and self.lines[session.crash][0] == "!":
            session.crash = None

    def _read_plugin_line(self, index: int, line: str) -> bool:
        """Act on sugar's first line or its heading of a traceback, or on a block of totals."""
        if line.startswith(_SUGAR_HEADER):
            self._begin(index, quiet=False)
            self.open[-1].reporter = "sugar"
            return True
        session = self.open[-1] if self.open else None
        if line[0] not in "RT" and (title := _title(line, line[0])):
            if session is None:
                self._begin(index, quiet=True)
            section = "ERRORS" if title.startswith("ERROR ") else "FAILURES"
            self.open[-1].headings.append(SectionHeading(section, title, index))
            return True
        block = read_results_block(self.lines, index)
        # A block with no count can only end a session of sugar's in which no test ran.
        just_stopped = self.lines[max(index - 2, 0)].startswith("!")
        nothing_ran = session and session.reporter and (just_stopped or not session.collected)
        if block is None or not (block.reporter or nothing_ran):
            return False
        self._read_footer(index, block.counts)
        if self.closed and self.closed.footer == index:
            self.closed.reporter = self.closed.reporter or block.reporter
            self.closed.results, self.closed_at = block.lines, block.lines.stop - 1
        return True

    def _read_banner(self, index: int, title: str) -> bool:
        counts = parse_counts(title)
        if counts is not None:
            if self.open or self._resume() or not self.sessions:
                self._read_footer(index, counts)
            return True
        short = title == "short test summary info"
        if not (short or title in _SECTIONS or title.startswith(_OTHER_SECTIONS)):
            return False
        if not self.open and not self._resume():
            self._begin(index, quiet=True)
        session = self.open[-1]
        if not session.section:
            session.failing = title in ("FAILURES", "ERRORS")
        self._forget_printed_interruption(session)
        session.section = title
        session.stage = _SHORT_SUMMARY if short else _DETAILS
        if short:
            del session.short_summary[:]
        return True

    def _resume(self) -> bool:
        """Reopen the last session if it ended in captured output, and return whether it did.

        More sections have followed, so what looked like its totals line was printed by a test.
        """
        if not self.sessions or self.sessions[-1].stage is not _CAPTURED:
            return False
        session = self.sessions[-1]
        session.footer, session.counts = None, {}
        self.open.append(session)
        return True

    def _read_bare_footer(self, index: int, counts: dict[str, int]) -> bool:
        """Act on a totals line with no `=` around it, as `-q` prints."""
        if not self.open or self.open[-1].quiet:
            self._read_footer(index, counts)
            return True
        session = self.open[-1]
        if session.stage is not _PROGRESS and session.headings:
            # A test ran `pytest -q`, so the latest sections belonged to that nested session.
            del session.short_summary[:]
            session.crash, session.failing = None, False
            session.stage = _CAPTURED
        return True

    def _read_footer(self, index: int, counts: dict[str, int]) -> None:
        if not self.open:
            self._begin(index, quiet=True)
        session, outer = self.open[-1], self.open[0]
        if session is not outer and self._belongs_to_outer(counts):
            # The inner session died before its totals, so the lines since then are the outer's.
            outer.short_summary, outer.stage = session.short_summary, session.stage
            outer.crash = outer.crash or (session.crash if session.stopped else None)
            del self.open[1:]
            session = outer
        elif session.captured and _cannot_be_own_totals(session, counts):
            return
        session.footer, session.counts = index, counts
        self.closed, self.closed_at = self.open.pop(), index

    def _belongs_to_outer(self, counts: dict[str, int]) -> bool:
        """Whether totals fit the outermost session's progress lines and not the nested one's."""
        inner, outer = self.open[-1], self.open[0]
        reported = counts.get("passed", 0), counts.get("failed", 0)
        if outer.stage is _PROGRESS or reported == (0, 0) or self._tally(outer) != reported:
            return False
        return inner.collected != total_outcomes(counts) and self._tally(inner) != reported

    def _tally(self, session: Session) -> tuple[int, int]:
        """How many tests passed and failed, by the progress lines."""
        if session.start not in self.tallies:
            passed = failed = 0
            for index in session.progress:
                line = self.lines[index][:1000]
                if letters := progress_letters(line):
                    passed += letters.count(".")
                    failed += letters.count("F")
                passed += " PASSED" in line
                failed += " FAILED" in line
            self.tallies[session.start] = passed, failed
        return self.tallies[session.start]


def _cannot_be_own_totals(session: Session, counts: dict[str, int]) -> bool:
    """Whether totals with no failures must be a test's output, given what the session showed."""
    if any(word.endswith(("failed", "error")) and word != "xfailed" for word in counts):
        return False
    short = not session.stopped and total_outcomes(counts) < (session.collected or 0)
    return session.failing or (short and session.stage is _CAPTURED)
