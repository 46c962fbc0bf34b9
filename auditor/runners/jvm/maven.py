"""Reads Maven Surefire's console output, which has totals for each class and names only failures.

    [INFO]  T E S T S
    [INFO] Running shop.CartTest
    [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s
    [ERROR] shop.CartTest.rounds -- Time elapsed: 0.01 s <<< FAILURE!
    [INFO] BUILD FAILURE

Each class gets the worst status in its totals. A method passes only when the traced command
selected it alone, with `-Dtest=Class#method`, and its class then ran a test and had no failure.
BUILD SUCCESS alone is never a pass.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, Collector, has_a_letter
from auditor.runners.jvm import junit_names

# "[INFO] ", which may follow another prefix, as in "[shop-core] [ERROR] ".
_LEVEL = regex(r"\A(?:\[[\w.-]++\] )?\[(?:INFO|WARNING|WARN|ERROR)\] ")
# "Running shop.CartTest"
_RUNNING = regex(r"Running ([\w.$]{1,1000})")
# "Tests run: 2, Failures: 1, Errors: 0, Skipped: 0"
_TOTALS = regex(r"Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})")
# The end of a class's totals: "Time elapsed: 0.1 s - in shop.CartTest".
_CLASS_NAME = regex(r"- in ([\w.$]{1,1000})")
# The option in "+ mvn test -Dtest=CartTest#adds".
_SELECTION = regex(r" '?-Dtest=([\w.$]++)#(\w++)'?(?: |$)")
_COMMAND = regex(r"[ /]mvn[dw]? (?!--?v(?:ersion)?$|--stop|--status)")
# A goal that runs tests, and an option that keeps it from doing so.
_TESTING_GOAL = regex(r"[ :-](?:test|package|verify|install|deploy)(?: |$)")
_SKIP_TESTS = regex(r" -D(?:skipTests|maven\.test\.skip)(?:=true)?(?: |$)")
_CRASH_MESSAGES = (
    "The forked VM terminated",
    "There was a timeout",
    "Error occurred in starting fork",
)


class _SurefireConsoleReader:
    """Follows the Maven builds in a log, one line at a time."""

    def __init__(self) -> None:
        self.collector = Collector("maven")
        self.builds = self.ended = 0
        self._commands: list[str] = []
        self._classes: list[tuple[int, Observation]] = []
        """The result of each class, after the number of builds that had ended before it."""
        self._current_class = ""
        self._testing = False

    def read(self, line: str, cite: Cite) -> None:
        """Read one line of Maven's output or of the shell's trace."""
        text = _LEVEL.sub("", line)
        if line.startswith("+") and "mvn" in line:
            if _COMMAND.search(line):
                self._commands.append(line)
        elif text.strip() == "T E S T S":
            self._testing = True
        elif self._testing and (running := _RUNNING.fullmatch(text)):
            self._current_class = running[1]
        elif totals := _TOTALS.match(text):
            if "Time elapsed" in text:
                self._read_class(text, [int(count) for count in totals.groups()], cite)
        elif self._current_class and " Time elapsed: " in text and "<<< " in text:
            self._read_failure(text, cite)
        elif text != line:
            self._read_build(text, cite)

    def _read_build(self, text: str, cite: Cite) -> None:
        if text.startswith("Scanning for projects"):
            self.builds += 1
        elif text.startswith(("BUILD SUCCESS", "BUILD FAILURE")):
            self.collector.summary, self._testing = cite, False
            self.ended += 1
        elif any(words in text for words in _CRASH_MESSAGES):
            self.collector.mark_crashed(cite)
        elif text.startswith("Failed to execute goal") and not (
            "surefire" in text or "failsafe" in text
        ):
            self.collector.add_breakage("", cite)

    def _read_class(self, text: str, counts: list[int], cite: Cite) -> None:
        if class_name := _CLASS_NAME.search(text):
            self._current_class = class_name[1]
        ran, failed, errors, skipped = counts
        totals = {
            Status.FAILED: failed,
            Status.ERROR: errors,
            Status.PASSED: max(ran - failed - errors - skipped, 0),
            Status.SKIPPED: skipped,
        }
        self.collector.add_totals(totals)
        worst = next((status for status, count in totals.items() if count), None)
        if self._current_class and worst:
            result = Observation(self._current_class, worst, "Tests run", cite)
            # Not `same_test`, because each build may select different methods of the class.
            self.collector.add(result)
            self._classes.append((self.ended, result))

    def _read_failure(self, text: str, cite: Cite) -> None:
        """Read a `<<< FAILURE!` or `<<< ERROR!` line.

        Depending on the version, it names `method(Class)`, `Class.method` or `method`. A class
        alone means that the class's set-up or tear-down failed.
        """
        title = text.partition(" Time elapsed: ")[0].removesuffix("--").strip()
        method = (
            title.removesuffix(f"({self._current_class})")
            .removeprefix(self._current_class)
            .lstrip(".")
        )
        name = self._current_class + SEPARATOR + method
        if not method:
            self.collector.add_breakage(self._current_class, cite)
        elif "<<< FAILURE!" in text:
            self.collector.add(Observation(name, Status.FAILED, "FAILURE", cite), same_test=True)
        elif "<<< ERROR!" in text:
            self.collector.add(Observation(name, Status.ERROR, "ERROR", cite), same_test=True)

    def name_selected_methods(self) -> None:
        """Give each method that was selected alone the status of its class in that build."""
        for selection, result in self._pair_selections():
            if selection and selection[1] in (result.name, _simple(result.name)):
                name = result.name + SEPARATOR + selection[2]
                self.collector.add(result._replace(name=name), same_test=True)

    def _pair_selections(self) -> Iterator[tuple[re.Match[str] | None, Observation]]:
        """Each class's result, with the method that the command of its build selected.

        The trace and the output are different streams, so only their order ties them together.
        """
        selections = [_SELECTION.search(command) for command in self._commands]
        if len(selections) == self.ended:
            yield from ((selections[at], one) for at, one in self._classes if at < self.ended)
            return
        # Some build printed no closing line, as under `-q`. The order within each class still
        # tells, unless a command that selected no method may have run the class too.
        others = (line for line, one in zip(self._commands, selections, strict=True) if not one)
        if any(_TESTING_GOAL.search(line) and not _SKIP_TESTS.search(line) for line in others):
            return
        selected: dict[str, list[re.Match[str]]] = defaultdict(list)
        results: dict[str, list[Observation]] = defaultdict(list)
        for selection in filter(None, selections):
            selected[_simple(selection[1])].append(selection)
        for _, result in self._classes:
            results[_simple(result.name)].append(result)
        for name, of_class in selected.items():
            if len(of_class) == len(results[name]):
                yield from zip(of_class, results[name], strict=True)


def _simple(class_name: str) -> str:
    return class_name.rpartition(".")[2]


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "T E S T S", "] Failed to execute goal"):
        return None
    reader = _SurefireConsoleReader()
    for stream in streams:
        for index, line in enumerate(stream.lines):
            reader.read(line, stream.cite(index))
    reader.name_selected_methods()
    reader.collector.unfinished = reader.builds > reader.ended
    return reader.collector.report()


RUNNER = Runner(
    "maven",
    _parse,
    alternative_names=junit_names.java_names,
    could_name_a_test=has_a_letter,
    scope_contains=junit_names.scope_contains,
    scope_clue=junit_names.simple_name,
)
