"""Turns the files of one trial into a record. `is_resolved` is a claim; the screen decides."""

from collections.abc import Iterator, Mapping

from auditor.evidence.json_access import JsonObject, amount_at, bool_at, int_at, string_at
from auditor.evidence.record import Capture, Fault, Finding, Phase, Record
from auditor.evidence.text import Stream
from auditor.files.json_files import parse_object
from auditor.harnesses.extracts import cite_field
from auditor.harnesses.terminal_bench.panes import ends_at_prompt, tests_output
from auditor.harnesses.untraced_output import faults_before_tests
from auditor.runners.registry import read_output

FORMAT = "terminal-bench"
TRIAL = "trial.json"
"""The file in a capture that contains the extract of the trial's result."""
TEST_PANE = "panes/post-test.txt"

_OWN_LIMITS = ("context_length_exceeded", "output_length_exceeded", "fatal_llm_parse_error")
_AGENT_ERRORS = ("unknown_agent_error", "unknown")
# Tasks adapted from other benchmarks print their own verdict after this, from lists of their own.
_ADAPTED = " results starts here"


def read(capture: Capture) -> Record:
    """Read what the tests printed, and how the agent and the tests ended."""
    files = capture.files
    trial = parse_object(files.get(TRIAL, b""))
    pane = Stream.of(TEST_PANE, files.get(TEST_PANE, b""))
    tests = tests_output(pane) if pane.cite_end() else None
    output = () if tests is None else (tests,)
    faults = (
        *_agent_faults(files, trial, bool(output)),
        *faults_before_tests(output),
        *_test_faults(files, trial, pane, tests),
    )
    return Record(
        faults=faults,
        output=output,
        # An adapted task runs tests that fail under its gold patch too.
        every_test_is_target=not pane.mentions([_ADAPTED]),
        claimed=bool_at(trial, "resolved"),
        claim_cites=cite_field(files, TRIAL, "resolved"),
        findings=tuple(_findings(files, trial)),
        started=string_at(trial, "started") or None,
        seconds=amount_at(trial, "test_seconds"),
        tokens=int_at(trial, "tokens"),
    )


def _agent_faults(files: Mapping[str, bytes], trial: JsonObject, tested: bool) -> Iterator[Fault]:
    """Yield a fault if the agent never got its chance. The harness runs the tests regardless."""
    mode, cites = trial.get("failure_mode"), cite_field(files, TRIAL, "failure_mode")
    if mode == "agent_installation_failed":
        detail = "The agent could not be installed."
        yield Fault(Phase.GENERATION, "agent_setup_failed", detail, cites)
    elif said := cite_field(files, TRIAL, "agent_stopped_with"):
        detail = "The agent's screen shows that it could not start, crashed or lost its model."
        yield Fault(Phase.GENERATION, "agent_failed", detail, said)
    elif mode in _AGENT_ERRORS and trial.get("started"):
        detail = "The agent raised an error that was not a limit of its own."
        yield Fault(Phase.GENERATION, "agent_failed", detail, cites)
    elif mode in _AGENT_ERRORS:
        # Any exception in the harness replaces the trial's result with one that has no times.
        detail = "The harness failed, as it does if the container cannot be built or started."
        yield Fault(Phase.GENERATION if tested else Phase.RUN, "agent_failed", detail, cites)


def _test_faults(
    files: Mapping[str, bytes], trial: JsonObject, pane: Stream, tests: Stream | None
) -> Iterator[Fault]:
    """Yield a fault if the tests did not end.

    A trial has one failure mode, so a timeout of the tests is not recorded after any failure of the
    agent. The screen then shows it, by having no prompt at its end.
    """
    if trial.get("failure_mode") == "test_timeout":
        cites = (*cite_field(files, TRIAL, "failure_mode"), *pane.cite_end())
        yield Fault(Phase.RUN, "timeout", "The tests timed out.", cites)
    elif tests is None and pane.cite_end():
        detail = "The test command never started, in a shell that the agent was still using."
        yield Fault(Phase.RUN, "log_cut_short", detail, pane.cite_end())
    elif tests is not None and not ends_at_prompt(tests) and read_output([tests]) is None:
        detail = "The test script had not ended when the harness copied the screen."
        yield Fault(Phase.RUN, "log_cut_short", detail, pane.cite_end())


def _findings(files: Mapping[str, bytes], trial: JsonObject) -> Iterator[Finding]:
    mode, cites = trial.get("failure_mode"), cite_field(files, TRIAL, "failure_mode")
    if mode == "agent_timeout":
        detail = "The agent ran out of time. The tests graded what it had done by then."
        yield Finding("agent_timeout", detail, cites)
    elif mode in _OWN_LIMITS:
        yield Finding("subject_hit_limit", f"The agent stopped with {mode}.", cites)
