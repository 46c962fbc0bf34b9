"""Turns one `*.eval.log` into a record.

The harness applies the patch as a trial, reverts it, installs the project, applies the patch again,
applies the test patch and runs the tests. It ends each step with a `>>>>>` line. Tests can print
such lines too, so steps are read only above `Test Script:`, and the end of the tests only from the
last lines.
"""

from collections.abc import Iterator
from typing import NamedTuple

from auditor.evidence.json_access import bool_at, strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, Fault, Finding, Phase, Record
from auditor.evidence.text import Cite, Stream
from auditor.files.json_files import parse_object
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.extracts import cite_field
from auditor.harnesses.untraced_output import shell_status

LOG = "eval.log"
SUMMARY = "summary.json"

# The two bracketed names, of the testbed and the task, that start the harness's own lines.
_LOGGER = r"\[[^\]]*\] \[[^\]]*\] "
_MARKER = regex(rf"(?:{_LOGGER})?>>>>> (.*)")
_OUTPUT = regex(rf"(?:{_LOGGER}Std\. )?Output:$")
_RETURN_CODE = regex(rf"{_LOGGER}Return Code: (-?[0-9]{{1,4}}) *$")
_COMMAND = regex(rf"{_LOGGER}Command: (.*)")
_APPLIED = ("Applied Patch (pred)", "Applied Patch (pred_minimal)")


class _Step(NamedTuple):
    """One step of the harness. `outcome` is the text of its closing `>>>>>` line, `marker`."""

    outcome: str
    marker: Cite
    log: Stream
    """The lines between the previous step's marker and this step's."""

    def lines_with(self, phrase: str) -> tuple[Cite, ...]:
        """Cite the step's lines that contain `phrase`."""
        return tuple(self.log.cite(i) for i, line in enumerate(self.log.lines) if phrase in line)

    def commands(self) -> list[tuple[str, Cite]]:
        """List the commands that the step ran, each with its line."""
        found = ((_COMMAND.match(line), index) for index, line in enumerate(self.log.lines))
        return [(match[1].strip(), self.log.cite(index)) for match, index in found if match]


class _Tests(NamedTuple):
    output: tuple[Stream, ...] = ()
    faults: tuple[Fault, ...] = ()
    exit_code: int | None = None
    exit_cite: Cite | None = None


def read(capture: Capture) -> Record:
    """Read the steps before the tests, the test output, and the claim in the run's summary."""
    files = capture.files
    log = Stream.of(LOG, files.get(LOG, b""))
    start = next((i for i, line in enumerate(log.lines) if line.startswith("Test Script: ")), None)
    steps = list(_steps(log.part(0, start)))
    tests = _Tests() if start is None else _tests(log.part(start + 1))
    faults = [*_faults(steps, log.cite(start) if start is not None else None), *tests.faults]

    summary = parse_object(files.get(SUMMARY, b""))
    lines = Stream.of(SUMMARY, files.get(SUMMARY, b"")).cite_end(20)
    if "no_generation" in strings_at(summary, "listed_in"):
        detail = "The run's summary says that no patch was generated. It does not say why."
        cites = tuple(cite for cite in lines if '"no_generation"' in cite.text)
        faults.append(Fault(Phase.GENERATION, "no_generation", detail, cites))
    return Record(
        said_empty=next((cite for cite in lines if '"empty_patch_ids"' in cite.text), None),
        faults=tuple(faults),
        output=tests.output,
        exit_code=tests.exit_code,
        exit_cite=tests.exit_cite,
        claimed=bool_at(summary, "resolved") if log.lines or summary.get("resolved") else None,
        claim_cites=cite_field(files, SUMMARY, "resolved"),
        findings=tuple(_findings(steps)),
    )


def _steps(log: Stream) -> Iterator[_Step]:
    start = 0
    for index, line in enumerate(log.lines):
        if found := _MARKER.match(line):
            yield _Step(found[1].strip(), log.cite(index), log.part(start, index))
            start = index + 1


def _last(steps: list[_Step], *outcomes: str) -> _Step | None:
    return next((step for step in reversed(steps) if step.outcome.startswith(outcomes)), None)


def _faults(steps: list[_Step], command: Cite | None) -> Iterator[Fault]:
    """Yield the faults of the steps. `command` is the `Test Script:` line, if there is one."""
    if step := _last(steps, "Reset Failed"):
        detail = "The repository could not be reset to the base commit."
        yield Fault(Phase.WORKSPACE, "reset_failed", detail, (step.marker,))
    if step := _last(steps, "Init Failed", "Init Timed Out"):
        reason = "setup_timeout" if "Timed Out" in step.outcome else "setup_step_failed"
        cites = lead_with_cause((*step.log.cite_end(5), step.marker), step.log)
        yield Fault(Phase.SETUP, reason, "The installation did not succeed.", cites)

    patch, tests = _last(steps, *_APPLIED), _last(steps, "Applied Patch (test)")
    # If the harness recovered from a refused patch, more steps follow it.
    if steps and steps[-1].outcome.startswith("Patch Apply Failed"):
        last = steps[-1]
        errors = (*last.lines_with("error: "), *last.lines_with("FAILED"))[:8]
        cites = lead_with_cause((last.marker, *errors), last.log)
        yield _not_applied("(test)" in last.outcome, cites)
    elif command and not (patch and tests):
        yield _not_applied(patch is not None, (command,))
    # `patch` prints "Assuming -R" when it applies a hunk in reverse.
    if patch and (cites := patch.lines_with("Assuming -R")):
        detail = "Part or all of the submitted patch was applied in reverse."
        yield Fault(Phase.SUBMISSION, "patch_reversed", detail, cites)
    if tests and (cites := tests.lines_with("Assuming -R")):
        yield _not_applied(test_patch=True, cites=cites)
    if tests and (cites := _patch_undone(tests)):
        detail = "The harness undid the submitted patch to make the test patch apply."
        yield Fault(Phase.SUBMISSION, "patch_undone", detail, cites)


def _not_applied(test_patch: bool, cites: tuple[Cite, ...]) -> Fault:
    if test_patch:
        detail = "The official test patch did not apply."
        return Fault(Phase.TESTS, "test_patch_not_applied", detail, cites)
    return Fault(Phase.SUBMISSION, "patch_not_applied", "The submitted patch did not apply.", cites)


def _patch_undone(step: _Step) -> tuple[Cite, ...]:
    """Cite the command that removed the submitted patch, unless the patch was put back.

    The Docker fork restores the whole tree before it tries `patch`. Later versions then reapply the
    diff.
    """
    wiped: tuple[Cite, ...] = ()
    for command, cite in step.commands():
        if command == "git restore .":
            wiped = (cite,)
        elif command.startswith("git apply ") and command.endswith("_init.patch"):
            wiped = ()
    return wiped


def _findings(steps: list[_Step]) -> Iterator[Finding]:
    if step := _last(steps, *_APPLIED):
        fuzzy = [cite for command, cite in step.commands() if command.startswith("patch ")]
        if fuzzy or "minimal" in step.outcome:
            detail = "git refused the patch, and the harness applied it by a more lenient method."
            yield Finding("lenient_apply", detail, (*fuzzy, step.marker))


def _tests(log: Stream) -> _Tests:
    """Read the part of the log that follows `Test Script:`."""
    lines = log.lines
    start = next((i + 1 for i, line in enumerate(lines[:3]) if _OUTPUT.match(line)), len(lines))
    last = range(len(lines) - 1, max(len(lines) - 8, 0) - 1, -1)
    end = next((i for i in last if lines[i].startswith(">>>>> ")), None)
    if end is None:
        detail = "The log ends before the harness says how the tests ended."
        return _Tests(
            (log.part(start),), (Fault(Phase.RUN, "log_cut_short", detail, log.cite_end()),)
        )
    marker = log.cite(end)
    if marker.text.startswith((">>>>> Tests Timed Out", ">>>>> Tests Errored")):
        timed_out = "Timed Out" in marker.text
        reason = "timeout" if timed_out else "harness_error"
        detail = "The tests timed out." if timed_out else "The harness failed during the tests."
        return _Tests((log.part(start, end),), (Fault(Phase.RUN, reason, detail, (marker,)),))
    for index in range(end - 1, max(end - 4, -1), -1):
        if status := _RETURN_CODE.match(lines[index]):
            code = shell_status(int(status[1]))
            return _Tests((log.part(start, index),), (), code, log.cite(index))
    return _Tests((log.part(start, end),))
