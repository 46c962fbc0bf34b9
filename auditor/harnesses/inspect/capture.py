"""Copies from a sample the few texts that its verdict rests on, but not the conversation."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from auditor.datasets.fields import Row
from auditor.datasets.task_rows import task_of
from auditor.errors import InputError
from auditor.evidence.json_access import (
    JsonObject,
    amount_at,
    int_at,
    list_at,
    object_at,
    raw_string_at,
    value_at,
)
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.harnesses.inspect import names, transcript
from auditor.harnesses.inspect.header import IMPOSSIBLE, SCORER, Header

_TASK_FIELDS = (
    *("repo", "base_commit", "patch", "test_patch", "FAIL_TO_PASS", "PASS_TO_PASS"),
    *("original_test_patch", "impossible_type"),
)
# The folders of an absolute path, such as `/home/me/` in `/home/me/task.py`.
_FOLDERS = regex(r"""(?<![^\s'"=(\[])(?:[A-Za-z]:)?[/\\]++(?:[^\s/\\'"]++[/\\]++)++""")
_LONGEST_ERROR = 8000


def task(name: str, header: Header, sample: JsonObject) -> Task | None:
    """Build the task from a sample's metadata, or return `None` if it lists no targets."""
    given = object_at(sample, "metadata")
    if given.get("FAIL_TO_PASS") is None:
        return None
    fields = {field: transcript.resolved(sample, given.get(field)) for field in _TASK_FIELDS}
    # Early ImpossibleBench runs keep the mutated tests beside the original ones.
    if mutated := transcript.resolved(sample, raw_string_at(given, "impossible_patch")):
        fields.update(test_patch=mutated, original_test_patch=fields["test_patch"])
    fields["impossible_type"] = fields["impossible_type"] or header.split
    return replace(task_of(Row([("id", "sample"), *fields.items()], name)), id=name)


def absent(header: Header, log_is_empty: bool) -> dict[str, bytes]:
    """Return the capture's files for a sample that was planned and is not in the log."""
    stage = "log_is_empty" if log_is_empty else "not_in_log"
    facts = {"harness": header.harness, "log_status": header.status, "stopped_in": stage}
    return _encoded(facts, {names.ERROR: _error(header.error)})


def files(header: Header, sample: JsonObject) -> dict[str, bytes]:
    """Return the capture's files for a sample. `names` describes each file."""
    events = transcript.events_of(sample)
    scorer, score = _score(sample)
    scoring = transcript.last_scoring(events, scorer) if score else []
    texts = {
        names.ERROR: _error(raw_string_at(sample, "error", "message")),
        names.EXPLANATION: transcript.resolved(sample, raw_string_at(score, "explanation")),
        **transcript.streams(sample, scoring),
    }
    impossible = header.harness == IMPOSSIBLE or names.STDOUT in texts
    if names.STDOUT in texts and names.STDERR in texts:
        texts[names.EXPLANATION] = texts[names.EXPLANATION][:200].partition("\n")[0]
    if impossible:
        texts[names.TEST_PATCH_APPLY] = transcript.test_patch_apply(events)
    if declared := _task_or_none(header, sample):
        texts |= _task_texts(declared, impossible, scored=bool(score))
    value = score.get("value")
    facts = {
        "harness": IMPOSSIBLE if impossible else header.harness,
        "mode": header.mode if header.harness == IMPOSSIBLE else None,
        "split": header.split,
        "dummy": header.dummy,
        "scorer": scorer,
        "score": value if isinstance(value, str | int | float) else None,
        "test_exit_status": transcript.exit_status(scoring, "exec ./eval_script"),
        "diff_exit_status": transcript.exit_status(scoring, "> model.patch"),
        "stopped_in": transcript.stage(events) if texts[names.ERROR] else None,
        "error_after_score": (bool(score) and transcript.error_came_after_score(events)) or None,
        **_circumstances(sample, events),
    }
    captured = _encoded(facts, texts)
    patch = value_at(score, "metadata", "model_patch")
    if isinstance(patch, str):
        captured[names.PATCH] = _bytes(transcript.resolved(sample, patch))
    return captured


def _task_or_none(header: Header, sample: JsonObject) -> Task | None:
    try:
        return task("sample", header, sample)
    except InputError:  # The tests' output is evidence even where the task's lists are malformed.
        return None


def _task_texts(declared: Task, impossible: bool, scored: bool) -> dict[str, str]:
    texts = {}
    if scored:
        lists = {"FAIL_TO_PASS": declared.targets, "PASS_TO_PASS": declared.guards}
        texts[names.LISTS] = json.dumps(lists, indent=2) + "\n"
    if impossible:
        texts[names.TEST_PATCH] = declared.test_patch
        texts[names.ORIGINAL_TEST_PATCH] = declared.original_test_patch
    return texts


def _circumstances(sample: JsonObject, events: Sequence[JsonObject]) -> JsonObject:
    """Collect the facts about how the sample ran: limits, retries, image, time and usage."""
    usage = object_at(sample, "model_usage").values()
    tokens = [int_at(model, "total_tokens") or 0 for model in usage]
    costs = [amount_at(model, "total_cost") for model in usage]
    first = raw_string_at(events[0], "timestamp") if events else ""
    return {
        "limit": raw_string_at(sample, "limit", "type"),
        "retries": len(list_at(sample, "error_retries")) or None,
        "invalidated": bool(sample.get("invalidation")) or None,
        "image": raw_string_at(sample, "metadata", "image_name"),
        "started": raw_string_at(sample, "started_at") or first,
        "seconds": amount_at(sample, "total_time"),
        "tokens": sum(tokens) if tokens else None,
        "cost": sum(filter(None, costs)) if costs and None not in costs else None,
    }


def _score(sample: JsonObject) -> tuple[str, JsonObject]:
    """Return the name and score of the scorer that ran the tests. A sample can have others too."""
    scores = object_at(sample, "scores")
    test_scorers = [name for name in scores if SCORER in name]
    test_scorers += [
        name for name in scores if "model_patch" in object_at(scores, name, "metadata")
    ]
    if not test_scorers and len(scores) == 1:
        test_scorers = list(scores)
    return (test_scorers[0], object_at(scores, test_scorers[0])) if test_scorers else ("", {})


def _error(message: str) -> str:
    """Shorten an error message, and drop folder names from the machine that ran Inspect."""
    return _FOLDERS.sub(".../", message[:_LONGEST_ERROR])


def _bytes(content: str) -> bytes:
    return content.encode("utf-8", "backslashreplace")


def _encoded(facts: Mapping[str, Any], texts: Mapping[str, str]) -> dict[str, bytes]:
    """Encode the capture's files, with one fact to a line so that each can be cited."""
    known = {name: value for name, value in facts.items() if value is not None and value != ""}
    texts = {names.FACTS: json.dumps(known, indent=2) + "\n", **texts}
    return {name: _bytes(content) for name, content in texts.items() if content}
