"""Translates a row of OpenHands' `output.jsonl` into a prediction's fields."""

import re
from typing import Any

from auditor.datasets.fields import Row
from auditor.evidence.json_access import amount_at, int_at, raw_string_at, string_at, value_at
from auditor.evidence.patterns import regex

_FIRST_FILE = regex(r"^diff --git", re.MULTILINE)


def as_prediction_row(row: Row) -> Row:
    """Give a row of OpenHands the fields of a prediction. Any other row is left as it is."""
    if not (row.has("test_result") or row.has("git_patch")) or row.has("model_patch"):
        return row
    metadata, metrics = row.get("metadata"), row.get("metrics")
    tokens = (
        int_at(metrics, "accumulated_token_usage", f"{kind}_tokens") or 0
        for kind in ("prompt", "completion")
    )
    fields: dict[str, Any] = {
        "model_name_or_path": string_at(metadata, "llm_config", "model")
        or string_at(metadata, "llm", "model")
        or string_at(metadata, "model_name"),
        "tokens": sum(tokens) or None,
        "cost": amount_at(metrics, "accumulated_cost") or None,  # An unpriced model costs 0.
        "attempt": None,  # It counts a critic's retries, of which only the last is submitted.
    }
    result = row.get("test_result")
    # The earliest releases kept the patch at the top of the row.
    if row.has("git_patch") or value_at(result, "git_patch") is not None:
        patch = row.text("git_patch") or raw_string_at(result, "git_patch")
        from_sdk = row.has("attempt") or value_at(metadata, "llm") is not None
        fields["model_patch"] = patch if from_sdk else _as_submitted(patch)
    return row.replacing(fields)


def _as_submitted(patch: str) -> str:
    """Clean a patch as OpenHands did before its SDK, when it read patches from a terminal."""
    if not patch.strip():
        return ""
    patch = patch.replace("\r\n", "\n")
    start = _FIRST_FILE.search(patch)
    return patch[start.start() if start else 0 :].rstrip() + "\n"
