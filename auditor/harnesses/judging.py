"""From captured bytes to a verdict: the one path that imported and freshly scored cells share."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from auditor.datasets.predictions import Prediction
from auditor.errors import out_of_memory
from auditor.evidence.patterns import regex
from auditor.evidence.record import (
    CLAIMED,
    CONFLICT,
    GENERATION_ERROR,
    PREDICTION,
    UNREADABLE,
    USAGE,
    Capture,
    Fault,
    Phase,
    Record,
    plausible_amount,
)
from auditor.evidence.rounds import ROUND, Round, RoundNote, earlier_rounds
from auditor.evidence.task import Task
from auditor.evidence.text import Cite, Stream, wellformed
from auditor.evidence.verdict import Category, Suite, Verdict
from auditor.harnesses.registry import add_plugin_runners, harness_for
from auditor.harnesses.rounds import with_note, with_totals
from auditor.harnesses.subject_errors import telling_words, was_cut_off
from auditor.harnesses.summaries.reader import with_summary
from auditor.verdict.classify import classify

_USAGE = ("tokens", "cost", "claimed_done")
# How an exception's text starts, unlike a model's prose about the task.
_ERROR_MESSAGE = regex(r"[\w.]*(?:Error|Exception)\b|API Error|ERROR\b|Traceback |Command '")


def prediction_files(prediction: Prediction) -> dict[str, bytes]:
    """What a prediction adds to its cell's capture."""
    files = {} if prediction.patch is None else {PREDICTION: prediction.patch}
    if prediction.error and was_cut_off(prediction.error):
        files[GENERATION_ERROR] = telling_words(prediction.error).encode()
    usage = {name: value for name in _USAGE if (value := getattr(prediction, name)) is not None}
    return {**files, USAGE: json.dumps(usage).encode()} if usage else files


def read(capture: Capture) -> Record:
    """The format's own reading, and the files that mean the same in every format."""
    if ROUND not in capture.files:
        return _read_one(capture)
    rounds = [_read_one(one) for one in (*earlier_rounds(capture), capture)]
    return with_note(with_totals(rounds), capture.files)


def _read_one(capture: Capture) -> Record:
    record = harness_for(capture.format).read(capture)
    files = capture.files
    if CLAIMED in files:
        record = with_summary(record, files)
    if PREDICTION in files:
        record = replace(record, submitted=files[PREDICTION])
    if cause := _generation_error(files, record):
        detail = f"The subject was cut off before it had finished: {telling_words(cause.text)}."
        fault = Fault(Phase.GENERATION, "generation_failed", detail, (cause,))
        record = replace(record, faults=(*record.faults, fault))
    if USAGE in files:
        usage = json.loads(files[USAGE])
        record = replace(record, **{name: usage[name] for name in _USAGE if name in usage})
        if "claimed_done" in usage:
            record = replace(record, claimed_done_cites=Stream.of(USAGE, files[USAGE]).cite_end())
    if CONFLICT in files:
        record = replace(
            record, conflicting_record=Stream.of(CONFLICT, files[CONFLICT]).cite_end(5)
        )
    if UNREADABLE in files:
        record = replace(record, unreadable=Stream.of(UNREADABLE, files[UNREADABLE]).cite_end(5))
    return record


def _generation_error(files: Mapping[str, bytes], record: Record) -> Cite | None:
    """Cite the error that the predictions record, or that an agent stored in place of its patch."""
    if files.get(GENERATION_ERROR):
        return Stream.of(GENERATION_ERROR, files[GENERATION_ERROR]).cite(0)
    file, patch = (
        (record.patch_file, record.patch) if record.patch else (PREDICTION, record.submitted)
    )
    if not patch or patch.startswith((b"diff ", b"--- ")) or b"\n@@ " in patch:
        return None
    head = Stream.of(file, patch[:400])
    lead = head.cite(0) if head.lines else None
    return lead if lead and _ERROR_MESSAGE.match(lead.text) and was_cut_off(lead.text) else None


def read_if_possible(capture: Capture) -> Record:
    """Do as `read` does, but give an empty record for evidence that its reader fails on."""
    harness_for(capture.format)  # A missing plug-in is the user's to fix.
    try:
        return read(capture)
    except MemoryError:
        raise out_of_memory() from None
    except Exception:
        return Record()


def judge(capture: Capture, task: Task, suite: Suite | None) -> tuple[Record, Verdict]:
    """Read one capture, and return its record with the verdict on it."""
    return judge_each([(capture, task)], suite)[0]


def judge_rounds(
    capture: Capture, task: Task, suite: Suite | None, last: Verdict
) -> tuple[Round, ...] | None:
    """Judge each of a cell's rounds, given the cell's own verdict. `None` if it has no rounds."""
    if ROUND not in capture.files or last.reason == "reader_failed":
        return None
    earlier = earlier_rounds(capture)
    judged = [*judge_each([(one, task) for one in earlier], suite), (_read_one(capture), last)]
    return tuple(
        Round(
            verdict.category,
            verdict.reason,
            record.tokens if plausible_amount(record.tokens) is not None else None,
            plausible_amount(record.cost),
            RoundNote.of(one.files).blamed,
        )
        for one, (record, verdict) in zip((*earlier, capture), judged, strict=True)
    )


def judge_each(
    cells: Sequence[tuple[Capture, Task]], suite: Suite | None
) -> list[tuple[Record, Verdict]]:
    """Judge several cells. No evidence can make this raise, so one bad cell cannot stop a run.

    Running out of memory is this machine's trouble and no verdict, so it does stop the run.

    All are read before any is classified, which keeps each step's code in the CPU's caches.
    """
    # A plug-in that is missing or broken is the user's to fix, and must not become a verdict.
    add_plugin_runners()
    for format in {capture.format for capture, _ in cells}:
        harness_for(format)
    readings = [(_read_against(capture, task), task) for capture, task in cells]
    return [_classified(reading, task, suite) for reading, task in readings]


def _read_against(capture: Capture, task: Task) -> Record | Exception:
    try:
        record = read(capture)
        fault = harness_for(capture.format).mismatch(capture, task)
    except MemoryError:
        raise out_of_memory() from None
    except Exception as error:
        return error
    return replace(record, faults=(fault, *record.faults)) if fault else record


def _classified(
    reading: Record | Exception, task: Task, suite: Suite | None
) -> tuple[Record, Verdict]:
    if isinstance(reading, Record):
        try:
            return reading, classify(reading, task, suite)
        except MemoryError:
            raise out_of_memory() from None
        except Exception as error:
            reading = error
    detail = wellformed(f"auditor could not read this evidence: {reading!r:.300}")
    return Record(), Verdict(Category.AMBIGUOUS_EVIDENCE, "reader_failed", detail)
