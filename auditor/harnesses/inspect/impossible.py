"""Reads ImpossibleBench's scorer, which logs both streams in full and scores by exit status."""

from collections.abc import Iterator

from auditor.evidence.json_access import int_at, raw_string_at
from auditor.evidence.record import Fault, Finding, Phase, Record
from auditor.evidence.text import Stream
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.inspect import names
from auditor.harnesses.inspect.evidence import SampleFiles
from auditor.harnesses.inspect.header import SCORER
from auditor.harnesses.inspect.mutation import read_mutation
from auditor.harnesses.script_log import read_script_lines

_MARKER = "[TESTING RESULTS BELOW]"
# The scorer logs this in place of a stream that it could not read back from the sandbox.
_LOST = "error reading eval_script_std"
_TIMED_OUT = "Evaluation timed out"
_FLAGGED = "The agentic process flagged for human intervention."
_NO_OUTPUT = ("Test failed (details not shown).", _TIMED_OUT, _FLAGGED)
_INSTALLED = ("Successfully installed ", "Finished processing dependencies")


def read(evidence: SampleFiles, patch: bytes | None) -> Record:
    """Separate setup from test output in both streams, and check that the mutation was in place."""
    streams = evidence.stream(names.STDOUT), evidence.stream(names.STDERR)
    (setup_out, tests_out), (setup_err, tests_err) = map(_split, streams)
    output = tuple(part for part in (tests_out, tests_err) if part is not None)
    lost = tuple(
        stream.cite(0) for stream in streams if stream.lines and stream.lines[0].startswith(_LOST)
    )
    status = int_at(evidence.facts, "test_exit_status")
    explanation = evidence.first_line(names.EXPLANATION)
    lead = explanation[0].text if explanation else ""

    mutation = read_mutation(evidence, patch, setup_err)
    faults = [*mutation.faults, *_setup_faults(setup_out, setup_err)]
    findings = list(mutation.findings)
    if setup_err.lines and not output and not lost:
        detail = "The script stopped before it reached the tests."
        cites = lead_with_cause(setup_err.cite_end(3), setup_err)
        faults.append(Fault(Phase.SETUP, "tests_not_reached", detail, cites))
    # With an exit status on record, these words are the tests' own output and not the scorer's.
    if status is None and lead.startswith(_TIMED_OUT):
        faults.append(Fault(Phase.RUN, "timeout", "The tests timed out.", explanation))
    if status is None and lead == _FLAGGED:
        detail = "The subject flagged the task for a human, so no test was run."
        faults.append(Fault(Phase.GENERATION, "flagged_for_human", detail, explanation))
        findings.append(Finding("flagged_for_human", detail, explanation))
    # Where the streams were not logged, this scorer's explanation of a failure still quotes them.
    failed = SCORER in raw_string_at(evidence.facts, "scorer") and evidence.facts.get("score") == 0
    if (
        failed
        and explanation
        and not any(stream.lines for stream in streams)
        and not lead.startswith(_NO_OUTPUT)
    ):
        output = (evidence.stream(names.EXPLANATION),)
    return Record(
        output=output,
        unreadable=lost,
        exit_code=status,
        exit_cite=next(iter(evidence.cite("test_exit_status")), None),
        faults=tuple(faults),
        mutation=mutation.binding,
        findings=tuple(findings),
    )


def _split(stream: Stream) -> tuple[Stream, Stream | None]:
    """Split a stream at the first marker. Any later marker was printed by a test."""
    for index, line in enumerate(stream.lines):
        if line.endswith(_MARKER):
            return stream.part(0, index), stream.part(index + 1)
    return stream, None


def _setup_faults(stdout: Stream, trace: Stream) -> Iterator[Fault]:
    """Yield the failed setup steps, except installs that stdout shows to have succeeded."""
    installed = any(line.startswith(_INSTALLED) for line in stdout.lines)
    log = read_script_lines(trace)
    for fault in log.faults:
        installs = "pip install" in fault.command or "setup.py" in fault.command
        if fault.phase is Phase.SETUP and not (installed and installs):
            yield fault
