"""Reads Vitest's console reporters.

     RUN  v1.6.0 /shop
     ✓ cart.test.ts > cart > adds 2ms
    ⎯⎯⎯ Failed Tests 1 ⎯⎯⎯
     FAIL  cart.test.ts > cart > rounds
          Tests  1 failed | 1 passed (2)

Lines that start with a mark count, as do FAIL lines under `Failed Tests`. Those under `Failed
Suites` are breakages. A block that starts with `stdout |` or `stderr |` is a test's own output, and
is skipped. Only `--reporter=verbose` names the tests that pass.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector, plain_name
from auditor.runners.javascript.common import file_contains, file_name, is_script, read_totals

_MARKS = {
    "✓": Status.PASSED,
    "\N{MULTIPLICATION SIGN}": Status.FAILED,
    "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}": Status.FAILED,
    "↓": Status.SKIPPED,
    "□": Status.SKIPPED,
}
# " RUN  v1.6.0 /shop"
_BANNER = regex(r" ?(?:RUN|DEV)  ?v\d++\.\d")
# "      Tests  1 failed | 2 passed (3)"
_TOTALS = regex(r" ++Tests  (?:no tests|\d[^()]*+\((\d{1,9})\))")
# "     Errors  1 error"
_ERRORS = regex(r" ++Errors  \d++ errors?")
# "⎯⎯⎯ Failed Tests 1 ⎯⎯⎯"
_SECTION = regex(r"⎯++ (\w++ \w++)")
# The counts in "cart.test.ts (3 tests | 1 failed) 5ms".
_FILE_COUNTS = regex(r" \((\d++) tests?([^()]*+)\)")
# What may follow a title, as in "adds 5ms (retry x1) 48 MB heap used".
_NOTES = regex(
    r"(?: \d++m?s)?(?: \((?:retry|repeat) x\d++\)){0,2}(?: \d++ MB heap used)?(?: \[skipped\])?\Z"
)
# The end of "returns 404".
_LAST_NUMBER = regex(r" \d++\Z")
# The workspace project at the start of "|web| cart.test.ts > adds".
_PROJECT = regex(r"\A\|[^|]++\| ++")
_MAX_DEPTH = 64


class _VitestConsoleReader:
    """Statuses go to stdout and failures to stderr, so both are read before either is judged."""

    def __init__(self) -> None:
        self.collector = Collector("vitest")
        self.invocations: list[list[Observation]] = [[]]
        self.failures: dict[str, Observation] = {}
        self.totals: Counter[Status] = Counter()

    def read(self, stream: Stream) -> None:
        """Read one stream. Call `report` after the last one."""
        running = in_test_output = False
        section = ""
        for index, line in enumerate(stream.lines):
            if in_test_output or line.startswith(("stdout | ", "stderr | ")):
                in_test_output = bool(line)
            elif _BANNER.match(line):
                self.collector.unfinished |= running
                running = True
            elif totals := _TOTALS.match(line):
                self._finish_run(line, int(totals[1] or 0), stream.cite(index))
                running = False
            elif _ERRORS.match(line):
                error = Observation("Unhandled errors", Status.ERROR, "Errors", stream.cite(index))
                self.collector.add(error, same_test=True)
            elif heading := _SECTION.match(line):
                section = heading[1]
                if section == "Startup Error":
                    self.collector.add_breakage("", stream.cite(index))
                    self.collector.summary = stream.cite(index)
            elif line.startswith(" FAIL "):
                self._read_failure(section, line[6:].strip(), stream.cite(index))
            elif line[:1] == line[2:3] == " " and line[1] in _MARKS:
                running |= self._read_status(line[1], line[3:], stream.cite(index))
        self.collector.unfinished |= running

    def _read_status(self, mark: str, text: str, cite: Cite) -> bool:
        """Read a line that starts with a mark. Returns whether it named a test or a test file."""
        file, nested, _ = text.partition(" > ")
        if nested and is_script(file):
            name = _NOTES.sub("", text, count=1)
            # Older versions time only slow tests, so `after 500ms` may be the end of the title.
            aliases = (text,) if text != name else ()
            self.invocations[-1].append(
                Observation(name, _MARKS[mark], mark, cite, aliases=aliases)
            )
            return True
        counts = _FILE_COUNTS.search(text)
        if counts is None or not is_script(file := text[: counts.start()].rstrip()):
            return False
        if _MARKS[mark] is not Status.FAILED or "failed" in counts[2]:
            self.invocations[-1].append(Observation(file, _MARKS[mark], mark, cite))
        return True

    def _read_failure(self, section: str, name: str, cite: Cite) -> None:
        if section == "Failed Suites":
            self.collector.add_breakage(name.partition(" [ ")[0], cite)
        elif section == "Failed Tests":
            self.failures[name] = Observation(name, Status.FAILED, "FAIL", cite)

    def _finish_run(self, line: str, collected: int, cite: Cite) -> None:
        totals = read_totals(line)
        # Tests are missing, and no failure could have triggered --bail, so a worker died.
        if totals.total() < collected and not totals[Status.FAILED]:
            self.collector.mark_crashed(cite)
        self.totals += totals
        self.collector.summary = cite
        self.invocations.append([])

    def report(self) -> Report | None:
        """Merge the statuses with the failures, and check them against the totals."""
        collector = self.collector
        tests = [test for run in self.invocations for test in run if " > " in test.name]
        for test in tests:
            if test.status is Status.FAILED:
                for name in (test.name, *test.aliases):
                    self.failures.pop(name, None)
        if collector.summary and not collector.unfinished:
            named = Counter(test.status for test in (*tests, *self.failures.values()))
            collector.reconcile(self.totals, named, collector.summary)
        broken = {breakage.scope: breakage.cite for breakage in collector.breakages}
        for invocation in (*self.invocations, self.failures.values()):
            collector.start_run()
            for test in invocation:
                collector.add(_apply_hook_failures(test, broken))
        return collector.report()


def _apply_hook_failures(test: Observation, broken: dict[str, Cite]) -> Observation:
    """Turn a test into an ERROR if a hook of its file or suite failed.

    Vitest calls a test skipped when its `beforeAll` fails, and passed when its `afterAll` fails.
    """
    if broken and test.status is not Status.FAILED:
        titles = test.name.split(" > ", _MAX_DEPTH)
        for depth in range(1, len(titles) + 1):
            if cite := broken.get(" > ".join(titles[:depth])):
                return test._replace(status=Status.ERROR, in_fixture=True, cite=cite)
    return test


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "RUN  v", "DEV  v", " Test Files ", "⎯ Startup Error"):
        return None
    reader = _VitestConsoleReader()
    for stream in streams:
        reader.read(stream)
    return reader.report()


def _alternative_names(observation: Observation) -> Iterable[str]:
    name = plain_name(observation)
    yield _LAST_NUMBER.sub("", name)  # SWE-bench's parser takes any last number for a duration.
    name = _PROJECT.sub("", name)
    file, _, titles = name.partition(" > ")
    yield from filter(None, (name, name.strip(), file, titles))


RUNNER = Runner(
    "vitest",
    _parse,
    alternative_names=_alternative_names,
    scope_contains=file_contains,
    scope_clue=file_name,
)
