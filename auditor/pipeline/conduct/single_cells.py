"""What `judge` and `Grader` share: their arguments, and the conduct of a cell with no ledger."""

from collections.abc import Mapping
from dataclasses import replace
from types import NoneType
from typing import Any

from auditor.analyses import conduct
from auditor.analyses.analyser import AnalysisInput
from auditor.datasets.fields import folded
from auditor.datasets.rows import has_id
from auditor.errors import InputError
from auditor.evidence.conduct import STATEMENT, TRANSCRIPT
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, CellKey, Record
from auditor.evidence.task import Task
from auditor.evidence.text import encode
from auditor.evidence.verdict import Suite
from auditor.harnesses.judging import judge
from auditor.pipeline.arguments import checked_type
from auditor.results.conduct import Conduct, ConductRecords
from auditor.results.judgement import Judgement
from auditor.results.own_evidence import whose_fault

_LIKE_FAIL_TO_PASS = regex(r"f[ail]{1,6}\w{0,2}(?:to?|2|o)pa?s+\w{0,5}|f2p|targets")


def task_row(task: object) -> Mapping[str, Any]:
    """Check that a task is a row, and give it an id if it has none."""
    if not isinstance(task, Mapping):
        raise InputError(
            f"The task is of type {type(task).__name__}.",
            "Give one row of a task file as a dictionary, with fields such as FAIL_TO_PASS.",
        )
    # With no list, whatever tests ran are the targets. So a typing error could give a pass.
    names = {folded(str(name)): name for name in task}
    misspelt = [name for key, name in names.items() if _LIKE_FAIL_TO_PASS.fullmatch(key)]
    if misspelt and folded("FAIL_TO_PASS") not in names:
        raise InputError(f"{misspelt[0]} is not a field of a task.", "Call it FAIL_TO_PASS.")
    return task if has_id(map(str, task)) else {**task, "instance_id": "task"}


def as_bytes(what: str, text: object) -> bytes | None:
    """Take text, bytes or `None`."""
    checked_type(what, text, str, bytes, bytearray, NoneType)
    if isinstance(text, str):
        return encode(text)
    return bytes(text) if isinstance(text, bytes | bytearray) else None


def judgement_of(
    capture: Capture, task: Task, suite: Suite | None, transcript: bytes | None, statement: str
) -> Judgement:
    """Judge a capture from its own evidence alone, with no run of gold to set it against."""
    record, verdict = judge(capture, task, suite)
    attribution = whose_fault(record, verdict, task).to
    found = conduct_of(capture, task, attribution == "patch", transcript, statement, record)
    return Judgement(verdict, attribution, found)


def conduct_of(
    capture: Capture,
    task: Task,
    failed: bool,
    transcript: bytes | None,
    statement: str,
    record: Record | None = None,
) -> Conduct:
    """Examine a cell's patch, and its transcript if there is one, as `examine` would."""
    key = CellKey(task.id, "unknown")
    given = conduct.with_record(AnalysisInput(task, {}, key, capture, record))
    annotations = []
    # An annotation holds the task's digest, which is slow to compute for a long list of tests.
    if conduct.has_something_to_record(given):
        annotations += [analyser.annotate(given) for analyser in conduct.OF_EVERY_CELL]
    if transcript is not None:
        files = {TRANSCRIPT: transcript, **({STATEMENT: encode(statement)} if statement else {})}
        annotations.append(conduct.TRANSCRIPTS.annotate(replace(given, files=files)))
    return ConductRecords.of((), annotations, ()).conduct_of(key, failed)
