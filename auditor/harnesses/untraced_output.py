"""Reads test output that has no shell trace or markers to say where setup ends."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.record import MAY_NOT_HAVE_APPLIED, Fault, Phase
from auditor.evidence.report import Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.setup_signs import COMMAND_FAILED, INSTALL_FAILED
from auditor.harnesses.timestamps import without_timestamps
from auditor.runners.registry import read_output

_LAST_LINES = 15
# Part of a patch was left out, by `patch` or by `git apply --reject`.
_REJECTED = regex(r"\d+ out of \d+ hunks? FAILED|Rejected hunk #")
# `git apply` refused a whole patch.
_REFUSED = regex(r"error: (?:corrupt patch|patch fragment without|.*: patch does not apply$)")
# `patch`, or `git apply` with `--verbose` or `--3way`, applied a file.
_APPLIED = regex(r"patching file |Applied patch .* cleanly")


class ChosenOutput(NamedTuple):
    """The streams to judge, and the lines that conflict if the console and a report disagree."""

    output: tuple[Stream, ...]
    conflicting_record: tuple[Cite, ...] = ()


def streams(files: Mapping[str, bytes], *names: str) -> tuple[Stream, ...]:
    """Return those of the named files that exist and are not blank."""
    kept = (name for name in names if not _is_blank(files.get(name)))
    return tuple(without_timestamps(Stream.of(name, files[name])) for name in kept)


def _is_blank(data: bytes | None) -> bool:
    return not data or data.isspace()


def shell_status(code: int) -> int:
    """Convert an exit status to a shell's form. `subprocess` gives -9 where a shell gives 137."""
    return 128 - code if code < 0 else code


def console_or_report(console: tuple[Stream, ...], written: tuple[Stream, ...]) -> ChosenOutput:
    """Choose between a runner's console output and the report file that it wrote.

    The report is used if the console shows neither a runner nor a setup error, or if the console
    counts passes without naming them and the report agrees with it. A report file can be older than
    the run, so it never overrules the console.
    """
    from_file = read_output(written) if written else None
    if from_file is None:
        return ChosenOutput(console or written)
    from_console = read_output(console)
    if from_console is None:
        return ChosenOutput(console if _setup_errors(console) else written)
    if not from_console.summary or from_console.crash or from_console.contradictions:
        return ChosenOutput(console)
    if from_file.went_wrong and not from_console.went_wrong:
        return ChosenOutput(console, tuple(filter(None, (from_console.summary, from_file.summary))))
    counted = (from_console.totals or {}).get(Status.PASSED, 0)
    named = any(seen.status is Status.PASSED for seen in from_console.observations)
    agree = from_file.went_wrong == from_console.went_wrong
    return ChosenOutput(written if counted and not named and agree else console)


def faults_before_tests(output: Sequence[Stream]) -> Iterator[Fault]:
    """Find failed setup steps and patches in output that mixes them with the tests.

    Tests print errors too, so an error counts only before a runner started, or if none did. Nothing
    shows when the lines of a stream with no runner were printed, so they are taken to come first.
    """
    rejected, refused = _matching(output, _REJECTED), _matching(output, _REFUSED)
    installs, errors = _matching(output, INSTALL_FAILED), _setup_errors(output)
    if not (rejected or refused or installs or errors):
        return
    report = read_output(output)
    if report:
        starts, applied = _first_lines(report), _matching(output, _APPLIED)
        yield from _unless_applied_later(_above(starts, refused), _above(starts, applied))
        refused, rejected, errors = (), _above(starts, rejected), _above(starts, installs)
    if rejected or refused:
        detail = "A patch that the test script applies did not apply."
        yield Fault(Phase.TESTS, "script_patch_not_applied", detail, (*refused, *rejected))
    if errors:
        detail = "A step of the test script failed before any test runner started."
        yield Fault(Phase.SETUP, "setup_step_failed", detail, lead_with_cause(errors, *output))


def _first_lines(report: Report) -> dict[str, int]:
    """For each file in which a runner reports, the number of its first line there."""
    cites = (report.start, *(seen.cite for seen in report.observations), report.summary)
    return {cite.file: cite.line for cite in reversed(cites) if cite}


def _above(starts: Mapping[str, int], cites: tuple[Cite, ...]) -> tuple[Cite, ...]:
    return tuple(cite for cite in cites if cite.line < starts.get(cite.file, math.inf))


def _unless_applied_later(refused: tuple[Cite, ...], applied: tuple[Cite, ...]) -> Iterator[Fault]:
    """Yield a fault for git's refusal, unless the script then applied a patch in another way."""
    if refused and not any(_is_another_try(cite, refused[-1]) for cite in applied):
        detail = "git refused a patch before the tests, and nothing shows that it was then applied."
        yield Fault(Phase.TESTS, MAY_NOT_HAVE_APPLIED, detail, refused)


def _is_another_try(applied: Cite, refusal: Cite) -> bool:
    """git complains on stderr and `patch` reports on stdout. Then only the path links the two."""
    if applied.file == refusal.file:
        return applied.line > refusal.line
    return refusal.text.startswith(f"error: {applied.text.removeprefix('patching file ')}: ")


def _setup_errors(output: Sequence[Stream]) -> tuple[Cite, ...]:
    last = (cite for stream in output for cite in stream.cite_end(_LAST_LINES))
    return tuple(cite for cite in last if COMMAND_FAILED.match(cite.text))


def _matching(output: Sequence[Stream], pattern: re.Pattern[str]) -> tuple[Cite, ...]:
    return tuple(cite for one in output for cite in one.cite_each(one.where(pattern.match)))
