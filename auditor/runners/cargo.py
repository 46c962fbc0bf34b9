"""Reads `cargo test`, and any other output of Rust's built-in test harness.

         Running tests/cart.rs (target/debug/deps/cart-c3501987bfd67119)
    running 2 tests
    test adds ... ok
    test rounds ... FAILED
    failures:
        rounds
    test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out

`libtest` reads the results of each test binary. Each has its own process, so one that dies before
its `test result:` line is a breakage of that binary alone. A build error is a breakage of its
package. Unless it is given `--no-fail-fast`, cargo stops after the first binary that fails.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import BAD, Cause, Observation, Report
from auditor.evidence.text import Cite, Stream
from auditor.runners import libtest
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import SEPARATOR, UNNAMED, Collector, has_a_letter, name_parts

LATER_BINARIES = "the later test binaries"
"""The scope of the tests that cargo did not get to."""

# "     Running tests/cart.rs (target/debug/deps/cart-c350)" or "   Doc-tests shop"
# Verbose pip prints "  Running command ..." and "  Running setup.py ...".
_TARGET = regex(r" ++(?:Running|Doc-tests) (?!command |setup\.py )(.+)")
# "error: test failed, to rerun pass `-p shop --lib`". Only a workspace's message names the package.
_BINARY_FAILED = regex(r"error: test failed(?:, to rerun pass ['`](-p )?)?")
# "error: 2 targets failed:", or the option that makes cargo carry on and print it.
_CARRIED_ON = regex(r"^error: \d++ targets? failed|^\+.* --no-fail-fast", re.MULTILINE)
# A traced command, and its options that choose a package or a test binary.
_COMMAND = regex(r"^\++ (?:\S*/)?cargo .*", re.MULTILINE)
_PACKAGE_OPTION = regex(r" (?:-p|--package)[ =]")
_BINARY_OPTION = regex(r" --(?:lib\b|(?:test|bin)[ =])")
_BUILD_ERRORS = (
    "error: could not compile `",
    "error: Could not compile `",
    "error: failed to run custom build command",
    "error: failed to select a version",
    "error: failed to parse manifest",
    "error: failed to load manifest",
    "error: failed to get `",
    "error: no test target named",
    "error: no matching package named",
)


class _CargoReader:
    """Follows cargo's own lines, and the test binaries that it starts."""

    def __init__(self) -> None:
        self.collector = Collector("cargo")
        self.failure_notices: list[Cite] = []
        self._failed_binaries: list[str] = []
        self._unexplained: list[tuple[str, Cite]] = []
        """Each binary that cargo says has failed, outside any run of the built-in harness."""
        self._next_target = self._current_binary = ""

    def read(self, stream: Stream) -> None:
        """Read one stream. Call `report` after the last one."""
        runs = libtest.find_runs(stream)
        starts = [*(run.start for run in runs), len(stream.lines)]
        self._read_between(stream, 0, starts[0], beside_results=bool(runs))
        for run, stop in zip(runs, starts[1:], strict=True):
            self._read_run(stream, run, stop)
        last = stream.cite_end()
        if runs and last and _TARGET.fullmatch(last[0].text):
            self.collector.unfinished = True

    def _read_run(self, stream: Stream, run: libtest.BinaryRun, stop: int) -> None:
        collector, target, self._next_target = self.collector, self._next_target, ""
        binary = _binary_name(target)
        collector.mark_start(stream.cite(run.start))
        if run.summary is None:
            results = libtest.unfinished_results(stream, run, stop)
            notice = self._read_between(stream, run.start, stop, beside_results=True)
            # The built-in harness starts with an empty line. A custom one need print no summary.
            if not (results or notice) and _TARGET.fullmatch(stream.lines[run.start - 1]):
                return
            if notice or stop < len(stream.lines):
                collector.summary = notice or stream.cite(stop - 1)
                collector.add_breakage(binary, notice or stream.cite(run.start), cause=Cause.DIED)
                self._failed_binaries.append(binary)
            else:
                collector.unfinished = True
        else:
            results, cases = libtest.finished_results(stream, run, run.summary)
            collector.summary = stream.cite(run.summary)
            collector.reconcile(run.totals, Counter(r.status for r in results), collector.summary)
            if any(run.totals.get(status) for status in BAD):
                self._failed_binaries.append(binary)
            results += cases
            # cargo writes to stderr, so its next lines can overtake the binary's last ones.
            for index in range(run.start, run.summary):
                self._note_progress(stream, index)
            self._read_between(stream, run.summary, stop, beside_results=True)
        # Only cargo's `Running` line, on stderr, can show that two runs were of the same binary.
        # Without it, each run gets a location of its own.
        collector.start_run(target or len(collector.observations))
        for result in results:
            collector.add(result._replace(name=binary + SEPARATOR + result.name))

    def _note_progress(self, stream: Stream, index: int) -> bool:
        """Read a line that may announce a binary or its failure. Returns whether one failed."""
        line = stream.lines[index]
        if announced := _TARGET.fullmatch(line):
            self._next_target, self._current_binary = announced[1], _binary_name(announced[1])
        elif "error: test failed" in line:
            self.failure_notices.append(stream.cite(index))
            return True
        return False

    def _read_between(
        self, stream: Stream, start: int, stop: int, beside_results: bool
    ) -> Cite | None:
        """Read lines that belong to no finished run. Returns cargo's last word of a failure."""
        notice = None
        for index in range(start, stop):
            line = stream.lines[index]
            if self._note_progress(stream, index):
                notice = stream.cite(index)
                self._unexplained.append((self._current_binary, notice))
            elif line.startswith("  process didn't exit successfully") and "(signal: " in line:
                notice = stream.cite(index)
                if beside_results:
                    binary = self._current_binary or UNNAMED
                    self.collector.add_breakage(binary, notice, cause=Cause.DIED)
                elif self._current_binary:  # The results are elsewhere, with no binary's name.
                    self.collector.add_breakage(UNNAMED, notice, cause=Cause.DIED)
                else:
                    self.collector.mark_crashed(notice)
            elif line.startswith(_BUILD_ERRORS):
                package = line.split("`")[1] if "not compile `" in line else ""
                self.collector.add_breakage(package, stream.cite(index))
                self.collector.summary = stream.cite(index)
        return notice

    def report(self, streams: Sequence[Stream]) -> Report | None:
        """Add the binaries that failed without a failed test, and those that never ran."""
        collector, failed = self.collector, set(self._failed_binaries)
        if len(self._unexplained) > len(self._failed_binaries):
            for binary, notice in self._unexplained:
                if binary not in failed:
                    collector.add_breakage(binary or UNNAMED, notice, cause=Cause.DIED)
                    collector.summary = collector.summary or notice
        if failed and self.failure_notices:
            notice = self.failure_notices[0]
            if cause := _stopped_early(notice, streams):
                collector.add_breakage(LATER_BINARIES, notice, cause=cause)
        return collector.report()


def _stopped_early(notice: Cite, streams: Sequence[Stream]) -> Cause | None:
    """Why binaries may not have run after the one that failed, or `None` if none was left."""
    if any(_CARRIED_ON.search(text) for stream in streams for text in stream.texts()):
        return None
    texts = (text for stream in streams for text in stream.texts())
    commands = [command for text in texts for command in _COMMAND.findall(text)]
    message = _BINARY_FAILED.search(notice.text)
    if message and message[1] and not _each_has_one(_PACKAGE_OPTION, commands):
        return Cause.NOT_REACHED
    return None if _each_has_one(_BINARY_OPTION, commands) else Cause.CUT_SHORT


def _each_has_one(option: re.Pattern[str], commands: Sequence[str]) -> bool:
    return bool(commands) and all(len(option.findall(command)) == 1 for command in commands)


def _binary_name(target: str) -> str:
    """`cart`, from `tests/cart.rs (target/debug/deps/cart-c3501987bfd67119)`."""
    file = target.rstrip(")").replace("\\", "/").rpartition("/")[2]
    return file.rpartition("-")[0] or file or UNNAMED


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, "test result: ", "running ", *_BUILD_ERRORS):
        return None
    if not any(_is_cargo_line(line) for stream in streams for line in stream.lines):
        return None
    reader = _CargoReader()
    for stream in streams:
        reader.read(stream)
    return reader.report(streams)


def _is_cargo_line(line: str) -> bool:
    """Whether only cargo prints such a line. Other tools print `running 3 tests` too."""
    if line.startswith("test "):
        return " ... " in line or libtest.SUMMARY.match(line) is not None
    return line.startswith(_BUILD_ERRORS) or (" Running " in line and "/deps/" in line)


def _alternative_names(observation: Observation) -> Iterable[str]:
    test = name_parts(observation)[-1]
    return (test, test.partition(" [should ")[0], *(test + mode for mode in libtest.MODE_SUFFIXES))


def _scope_contains(scope: str, listed: str) -> bool:
    return True  # A test's name does not say which binary or package it is in.


RUNNER = Runner(
    "cargo",
    _parse,
    alternative_names=_alternative_names,
    could_name_a_test=has_a_letter,
    scope_contains=_scope_contains,
)
