"""Works out which steps of an evaluation script failed, from what each step printed."""

import posixpath
import re
from collections.abc import Iterator

from auditor.evidence.patterns import regex
from auditor.evidence.record import Fault, Finding, Phase
from auditor.evidence.text import MOST_CITED, Cite, Stream
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.script_trace import APPLY, ScriptStep, Steps
from auditor.harnesses.setup_signs import (
    ACTIVATION_FAILED,
    INSTALL_FAILED,
    RECOVERED,
    STEP_FAILED,
    is_incidental,
)

INSTALL = regex(
    r"\+ .{0,200} install(?: |$)|\+(?!.{0,400}(?:test|check)).{0,200} (?:build\w*|make|ci|sync)\b"
)
"""A traced command that installs or builds, such as `+ pip install .`, but not `+ make test`."""

# Any complaint from git, patch or the shell. Use it only on the output of a git or patch step.
_GIT_REFUSED = regex(
    r"error: |fatal: |Skipped patch |patch: \*\*\*\*|Hunk #\d+ FAILED|Reversed \(or previously"
    r"|\S+ line \d+: (?:cd|git|patch): "
)
# Complaints that only `git apply` makes, so they can be recognised without a trace.
_ONLY_APPLY_SAYS = regex(
    r"error: (?:patch failed: |corrupt patch |No valid patches|unrecognized input"
    r"|.{1,400}: (?:patch does not apply|already exists in working directory)$)"
)
# git refused one file. A patch made without `--binary` says only that binary files differ.
_FILE_REFUSED = regex(
    r"error: .{0,60}(?:binary patch|postimage)[^']{0,60}'([^']+)'"
    r"|error: (.+): (?:patch does not apply|already exists in working directory)$"
)
_WRITES_A_FILE = regex(r"\+ (?:cp|mv|ln|install|rsync|curl|wget|rm) ")
# After this warning git quotes a line of the patch, which may say anything.
_QUOTES_THE_PATCH = ("trailing whitespace.", "space before tab in indent.")
_PIP = regex(r"\+ .{0,200}\bpip[\d.]* install ")
# Nested trace, and the lines of conda and pip that are most of a setup's output.
_NEVER_ERRORS = ("++", "export ", "Requirement already ")
_INSTALLED = "Successfully installed "
# Steps that fetch code. Other git steps are judged as patches, or do not bear on the tests.
_GIT_DOWNLOAD = regex(r"\+ git (?:-[cC] \S+ ){0,9}(?:clone|submodule|lfs) ")


def step_faults(steps: Steps, stdout: Stream | None = None) -> list[Fault]:
    """Return a fault for each test patch that did not apply and each setup step that failed.

    `stdout` is the whole script's standard output, if it was stored separately from the trace.
    """
    installed = stdout is not None and _count(stdout, _INSTALLED) >= sum(
        _PIP.match(step.command) is not None for step in steps
    )
    return [*_patch_faults(steps), *_setup_faults(steps, installed)]


def untraced_faults(before: Stream, after: Stream) -> Iterator[Fault]:
    """Find faults in a log with no trace, where only its wording ties a line to a step.

    `before` and `after` surround the tests. Both are searched, because stderr may be stored last.
    """
    if errors := _matching(before, _ONLY_APPLY_SAYS) + _matching(after, _ONLY_APPLY_SAYS):
        yield _not_applied(errors)
        return
    # With no trace, a later success may be another step's. It undoes no install that gave up.
    errors = _unrecovered_errors(before) or _matching(before, INSTALL_FAILED)
    errors = tuple(cite for cite in errors if "pathspec" not in cite.text)
    if errors:
        serious = tuple(cite for cite in errors if not ACTIVATION_FAILED.match(cite.text))
        errors = serious or errors
        cites = lead_with_cause(errors[-3:], before.part(0, errors[-1].line - before.first + 1))
        detail = "A setup step failed."
        yield Fault(Phase.SETUP, "setup_step_failed", detail, cites, incidental=not serious)


def _patch_faults(steps: Steps) -> Iterator[Fault]:
    supplied: set[str] | None = None
    for step in steps.with_output(("+ git ", "+ patch ")):
        errors = _matching(step.output, _GIT_REFUSED) if APPLY.match(step.command) else ()
        if not errors or _is_retried(step, steps):
            continue
        merged = "3way" in step.command and step.output.cite_end()
        if merged and merged[0].text.endswith("cleanly."):
            continue
        # With --reject, git applies the other files, so the script can bring a binary itself.
        if " --reject" in step.command:
            if supplied is None:
                supplied = _supplied_paths(steps)
            errors = tuple(error for error in errors if not _is_supplied(error.text, supplied))
        if errors:
            yield _not_applied(lead_with_cause((step.cite, *errors), step.output))


def _supplied_paths(steps: Steps) -> set[str]:
    """Collect the files and folders that steps wrote or removed, with no error."""
    paths: set[str] = set()
    for step in steps:
        if _WRITES_A_FILE.match(step.command) and not _unrecovered_errors(step.output):
            words = [word.strip("'").removeprefix("/testbed/") for word in step.command.split()[2:]]
            paths.update(map(posixpath.normpath, words))
            if len(words) > 1:  # As in `cp /assets/logo.png tests/`.
                into = posixpath.join(words[-1], posixpath.basename(words[-2]))
                paths.add(posixpath.normpath(into))
    return paths


def _is_supplied(error: str, supplied: set[str]) -> bool:
    """Whether git's complaint is about a whole file that the script puts in place by itself."""
    found = _FILE_REFUSED.match(error)
    return found is not None and (found[1] or found[2]) in supplied


def step_findings(steps: Steps) -> Iterator[Finding]:
    """Yield a finding for each `git checkout` that failed to restore the test files."""
    for step in steps.with_output("+ git checkout "):
        errors = _matching(step.output, _GIT_REFUSED)
        if errors:
            detail = "git did not restore the test files, so any edits by the subject remained."
            yield Finding("tests_not_restored", detail, (step.cite, *errors[:3]))


def _not_applied(cites: tuple[Cite, ...]) -> Fault:
    detail = "The official test patch did not apply."
    return Fault(Phase.TESTS, "test_patch_not_applied", detail, cites)


def _is_retried(step: ScriptStep, steps: Steps) -> bool:
    """Whether the next action tries the same patch in another way, and not the next patch."""
    later = (one.command for one in steps.after(step) if not one.command.startswith("+ echo "))
    new, old = next(later, ""), step.command
    if new == old or not APPLY.match(new):
        return False
    # A command's last word names its patch, unless it is an option or `apply`. `-` is stdin.
    last_words = {text.split()[-1] for text in (new, old)} - {"apply"}
    patches = {word for word in last_words if word == "-" or not word.startswith("-")}
    return len(patches) < 2


def _setup_faults(steps: Steps, pip_succeeded: bool) -> Iterator[Fault]:
    """Yield a fault for each step that failed, unless it is an install that worked on a retry."""
    failed: dict[str, Fault] = {}
    for step in steps.with_output():
        command = step.command[2:]
        if errors := _step_errors(step, pip_succeeded):
            detail = f"A setup step failed: {command[:98]}."
            cites = lead_with_cause((step.cite, *errors[-3:]), step.output)
            all_are_cited = len(errors) < MOST_CITED
            incidental = all_are_cited and is_incidental(command, [error.text for error in errors])
            fault = Fault(Phase.SETUP, "setup_step_failed", detail, cites, command, incidental)
            if command not in failed or not incidental:
                failed[command] = fault
        elif command in failed and any(map(RECOVERED.match, step.output.lines)):
            del failed[command]
    yield from failed.values()


def _step_errors(step: ScriptStep, pip_succeeded: bool) -> tuple[Cite, ...]:
    command, output = step.command, step.output
    if command.startswith(("+ git ", "+ patch ")) and not _GIT_DOWNLOAD.match(command):
        return ()
    # pip says this only when it has succeeded, whatever it prints before or after.
    if "pip" in command and _PIP.match(command) and (pip_succeeded or _count(output, _INSTALLED)):
        return ()
    return _unrecovered_errors(output)


def _unrecovered_errors(output: Stream) -> tuple[Cite, ...]:
    """Cite a step's errors, unless a later line shows that it recovered."""
    errors = _matching(output, STEP_FAILED)
    later = output.lines[errors[-1].line - output.first :] if errors else ()
    return () if any(map(RECOVERED.match, later)) else errors


def _count(stream: Stream, prefix: str) -> int:
    return sum(text.startswith(prefix) + text.count(f"\n{prefix}") for text in stream.texts())


def _matching(stream: Stream, pattern: re.Pattern[str]) -> tuple[Cite, ...]:
    """Cite the lines that match, except nested trace and lines that git quotes from the patch."""
    lines = stream.lines
    return stream.cite_each(
        index
        for index, line in enumerate(lines)
        if not line.startswith(_NEVER_ERRORS)
        and pattern.match(line)
        and not (index and lines[index - 1].endswith(_QUOTES_THE_PATCH))
    )
