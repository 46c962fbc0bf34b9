"""Reads doctest, the C++ framework, with its console or XML reporter.

    TEST CASE:  cart                           <TestCase name="cart">
      rounds                                     <SubCase name="rounds">
    shop.cc:23: ERROR: CHECK( 3 == 2 ) ...         <Expression success="false" type="CHECK">
    [doctest] test cases: 1 | 0 passed | ...   <OverallResultsTestCases successes="0" failures="1"/>

The XML is read line by line, because what tests print lands in it unescaped. doctest runs a test
case once for each of its innermost subcases. A failure counts against the subcases of that run.
"""

from collections.abc import Iterable, Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import FAILED, PASSED, SKIPPED, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import SEPARATOR, name_parts
from auditor.runners.native.programs import Lines, ProgramRun, read_programs

_BANNER = "[doctest] doctest version is "
_XML_ROOT = "<doctest binary="
# A tag at the end of a line, such as `<SubCase name="rounds" line="23">`.
_TAG = regex(r'<(/?\w++)((?: \w++="[^"<]*+")*+)/?>\Z')
_ATTRIBUTE = regex(r' (\w++)="([^"]*+)"')
_RULE = "=" * 79
# "[doctest] test cases: 10 | 3 passed | 7 failed | 8 skipped"
_TOTALS = regex(
    r"\[doctest\] test cases: ++\d++ \| ++(\d{1,9}) passed \| ++(\d{1,9}) failed \|"
    r"(?: ++(\d{1,9}) skipped)?"
)
# "shop.cc:23: ERROR: " or "shop.cc(23): FATAL ERROR: "
_ERROR = regex(r"\d\)?: (?:FATAL )?ERROR: ")
_FAILED_ANYWAY = ("arking it as failed!", "Test case exceeded time limit of ")
# Every subcase's name repeats the names above it, so these keep the work in proportion to the log.
_DEEPEST_SUBCASE = 20
_LONGEST_NAME = 1000


class _TestCase:
    """One test case, and each run of it."""

    def __init__(self, name: str, cite: Cite) -> None:
        self.name, self.cite = name[:_LONGEST_NAME], cite
        self.verdict: Status | None = None
        """doctest's own verdict, which overrides the assertions of a `may_fail` test."""
        self._runs: list[list[tuple[str, Cite]]] = []
        """For each run, the subcases that it entered."""
        self._failures: dict[int, Cite] = {}
        """The first failure within each run's subcases, by the run's index."""
        self._failures_outside: dict[int, Cite] = {}
        """The first failure outside any subcase, by the number of runs that came before it."""
        self.exceptions: dict[Cite, Cite] = {}
        """The line with an exception's message, by the line that reports the exception."""

    def enter(self, subcase: str, depth: int, cite: Cite) -> None:
        """Record a subcase. One at depth 0 begins another run."""
        if not depth or not self._runs:
            self._runs.append([])
        if depth < _DEEPEST_SUBCASE:
            above = self._runs[-1][:depth]
            parent = above[-1][0] if above else self.name
            self._runs[-1].append((parent + SEPARATOR + subcase[:_LONGEST_NAME], cite))

    def fail(self, in_subcase: bool, cite: Cite) -> None:
        """Record a failed assertion or an exception."""
        if in_subcase:
            self._failures.setdefault(len(self._runs) - 1, cite)
        else:
            self._failures_outside.setdefault(len(self._runs), cite)

    def record(self, run: ProgramRun) -> None:
        """Add the test case and its subcases to a program's results."""
        failure = min((*self._failures.values(), *self._failures_outside.values()), default=None)
        status = self.verdict or (FAILED if failure else PASSED)
        cite = failure if failure and status is FAILED else self.cite
        run.tests.append(
            Observation(self.name, status, status.lower(), cite, error=self._error(cite))
        )
        run.named[status] += 1
        if status is PASSED or failure:  # Otherwise nothing says which subcase is at fault.
            run.tests += self._subcases(status is FAILED)

    def _error(self, failure: Cite) -> tuple[Cite, ...]:
        """A subcase's exception gets its message only when the test case has ended."""
        return tuple(self.exceptions.values())[-2:] if failure in self.exceptions else ()

    def _subcases(self, count_failures: bool) -> Iterable[Observation]:
        found: dict[str, Observation] = {}
        in_doubt = set()
        outside, last = self._failures_outside if count_failures else {}, len(self._runs) - 1
        for index, subcases in enumerate(self._runs):
            failure = self._failures.get(index) if count_failures else None
            before, after = outside.get(index), outside.get(index + 1)
            failure = (
                failure or (before if index == 0 else None) or (after if index == last else None)
            )
            for name, cite in subcases:
                if failure:
                    found[name] = Observation(
                        name, FAILED, "failed", failure, error=self._error(failure)
                    )
                else:
                    found.setdefault(name, Observation(name, PASSED, "passed", cite))
                # A failure between two runs may belong to either, so neither is known to pass.
                if before or after:
                    in_doubt.add(name)
        return [
            test for test in found.values() if test.status is FAILED or test.name not in in_doubt
        ]


def _count(attributes: dict[str, str], key: str) -> int:
    value = attributes.get(key, "")
    return int(value) if value.isdecimal() and len(value) < 10 else 0


def _read_xml(run: ProgramRun, lines: Lines) -> None:
    from html import unescape

    case, depth = None, 0
    for index, (line, cite) in enumerate(lines):
        found = _TAG.search(line)
        tag, values = (found[1], dict(_ATTRIBUTE.findall(found[2]))) if found else ("", {})
        if tag == "TestCase":
            case, depth = _TestCase(unescape(values.get("name", "")), cite), 0
            if values.get("skipped") == "true":
                case.verdict = SKIPPED
                case.record(run)
                case = None
            elif "may_fail" in values or "should_fail" in values:
                case.verdict = PASSED  # Older versions give no verdict.
        elif tag == "OverallResultsTestCases" and not case:
            keys = {PASSED: "successes", FAILED: "failures", SKIPPED: "skipped"}
            run.totals = {status: _count(values, key) for status, key in keys.items()}
            run.summary = cite
        elif not case:
            continue
        elif tag == "SubCase":
            case.enter(unescape(values.get("name", "")), depth, cite)
            depth += not line.endswith("/>")
        elif tag == "/SubCase":
            depth = max(depth - 1, 0)
        elif _is_failure(tag, values):
            case.fail(depth > 0, cite)
            if tag == "Exception" and index + 1 < len(lines):
                case.exceptions[cite] = lines[index + 1][1]
            run.crash = cite if values.get("crash") == "true" else run.crash
        elif tag == "OverallResultsAsserts" and "test_case_success" in values:
            case.verdict = PASSED if values["test_case_success"] == "true" else FAILED
        elif tag == "/TestCase":
            case.record(run)
            case = None


def _is_failure(tag: str, attributes: dict[str, str]) -> bool:
    kind = attributes.get("type", "")
    if tag == "Expression":
        return attributes.get("success") == "false" and not kind.startswith("WARN")
    return tag == "Exception" or (tag == "Message" and kind.endswith("ERROR"))


def _read_heading(section: Lines) -> tuple[str, Cite, Lines] | None:
    """The test case and the subcases that a section of the console's output is about."""
    titles = (
        at
        for at, (line, _) in enumerate(section)
        if line.startswith(("TEST CASE:  ", "  Scenario:"))
    )
    at = next(titles, None)
    if at is None:
        return None
    subcases: list[tuple[str, Cite]] = []
    for index, (line, cite) in enumerate(section[at + 1 :], at + 1):
        if line.startswith("DEEPEST SUBCASE STACK REACHED"):
            subcases = []
        elif line.startswith("  "):
            subcases.append((line[2:], cite))
        elif line or not any(
            text.startswith("DEEPEST ") for text, _ in section[index + 1 : index + 2]
        ):
            break
    return section[at][0].removeprefix("TEST CASE:  "), section[at][1], subcases


def _read_console(run: ProgramRun, lines: Lines) -> None:
    sections: list[Lines] = []
    start, stop = 0, len(lines)
    for at, (line, cite) in enumerate(lines):
        if line.endswith(_RULE):
            sections.append(lines[start:at])
            start = at + 1
        elif at == start and (totals := _TOTALS.match(line)):
            counts = (int(count or 0) for count in totals.groups())
            run.totals, run.summary = (
                dict(zip((PASSED, FAILED, SKIPPED), counts, strict=True)),
                cite,
            )
            stop = at
            break
    sections.append(lines[start:stop])
    cases: dict[tuple[str, str], _TestCase] = {}
    case: _TestCase | None = None
    subcases: Lines = []
    for section in sections[1:]:
        # With no heading, the rule was printed by a test, and the last section goes on.
        if heading := _read_heading(section):
            name, cite, subcases = heading
            case = cases.setdefault((section[0][0], name), _TestCase(name, cite))
            for depth, (subcase, cite) in enumerate(subcases):
                case.enter(subcase, depth, cite)
        if case is None:
            continue
        for line, cite in section:
            _read_console_line(run, case, bool(subcases), line, cite)
    for case in cases.values():
        case.record(run)


def _read_console_line(
    run: ProgramRun, case: _TestCase, in_subcase: bool, line: str, cite: Cite
) -> None:
    if _ERROR.search(line):
        case.fail(in_subcase, cite)
        if "ERROR: test case THREW exception" in line:
            case.exceptions[cite] = cite
        run.crash = cite if "ERROR: test case CRASHED: " in line else run.crash
    elif "so marking it as not failed" in line:
        case.verdict = PASSED
    elif any(words in line for words in _FAILED_ANYWAY):
        case.verdict = FAILED


def _find_runs(lines: Lines) -> Iterator[ProgramRun]:
    starts = [at for at, (line, _) in enumerate(lines) if _BANNER in line or _XML_ROOT in line]
    for start, stop in zip(starts, [*starts[1:], None], strict=False):
        line, cite = lines[start]
        run = ProgramRun(cite)
        (_read_xml if _XML_ROOT in line else _read_console)(run, lines[start:stop])
        yield run


def _parse(streams: Sequence[Stream]) -> Report | None:
    ours = [stream for stream in streams if mentions(stream, _BANNER, _XML_ROOT)]
    return read_programs("cpp-doctest", ours, _find_runs) if ours else None


def _alternative_names(observation: Observation) -> Iterable[str]:
    """SWE-bench's lists leave out the subcases between a test case and an inner subcase."""
    parts = name_parts(observation)
    return (" > ".join(parts), " > ".join(parts[:1] + parts[1:][-1:]), "/".join(parts))


RUNNER = Runner("cpp-doctest", _parse, alternative_names=_alternative_names, launchers=("ctest",))
