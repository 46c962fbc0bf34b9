"""Reads a predictions file: the patches that a model or agent submitted."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from auditor.datasets.fields import Row
from auditor.datasets.given_rows import RowSource, given_rows, is_path, name_of
from auditor.datasets.multi_swe_bench import as_swebench_row
from auditor.datasets.openhands import as_prediction_row
from auditor.datasets.rows import read_rows
from auditor.errors import InputError
from auditor.evidence.json_access import string_at
from auditor.evidence.text import encode
from auditor.files.json_files import load_object

_ERROR_FIELDS = ("error", "exception", "exit_status")


class Prediction(NamedTuple):
    """One submitted patch, for one task, model and attempt. `where` locates its row."""

    task: str
    model: str
    attempt: int
    patch: bytes | None
    """Empty when nothing was submitted, and None when the row does not say."""
    tokens: int | None
    cost: float | None
    where: str
    claimed_done: bool | None = None
    """Whether the subject said that it had solved the task."""
    error: str = ""
    """What the row says about how the subject's work ended."""


def model_key(name: str) -> str:
    """Return what all spellings of a model's name share. SWE-bench's folders have `__` for `/`."""
    return name.casefold().replace("/", "__")


def iter_predictions(source: RowSource) -> Iterator[Prediction]:
    """Yield one prediction for each task, model and attempt, in file order.

    A model that is spelled in several ways keeps its first spelling.
    An InputError about a later row, or about the whole file, can come after earlier rows.
    """
    seen: dict[tuple[str, str, int], tuple[bytes | None, str]] = {}
    spellings: dict[str, str] = {}
    name = name_of(source, "predictions")
    rows = read_rows(Path(source)) if is_path(source) else given_rows(source, "predictions")
    for prediction in map(prediction_of, rows):
        model = spellings.setdefault(model_key(prediction.model), prediction.model)
        prediction = prediction._replace(model=model)
        task, patch = prediction.task, prediction.patch
        key = (task, prediction.model, prediction.attempt)
        digest = None if patch is None else hashlib.sha256(patch).digest()
        earlier = seen.get(key)
        if earlier is None:
            seen[key] = digest, prediction.where
            yield (
                with_exit_status(prediction, Path(source).parent) if is_path(source) else prediction
            )
        elif earlier[0] != digest:
            raise InputError(
                f"{earlier[1]} and {prediction.where} give different patches for {task!r}.",
                "Keep the one that was scored, or number them in an `attempt` field.",
            )
    if not seen:
        raise InputError(f"{name} holds no predictions.", "Check that it is the right file.")
    if all(digest is None for digest, _ in seen.values()):
        raise InputError(
            f"No row of {name} has a model_patch field.",
            "Give a predictions file, with instance_id and model_patch in each row.",
        )


def prediction_of(row: Row) -> Prediction:
    """Build a Prediction from a row. Raise InputError if one of its values is malformed."""
    row = as_prediction_row(as_swebench_row(row, "model_patch"))
    task = row.id()
    attempt = row.number("attempt", whole=True)
    if attempt == 0:
        raise row.refusal("attempt", "is 0", "Number the attempts from 1.")
    tokens = _amount(row, row.first_of("tokens", "total_tokens"), whole=True)
    return Prediction(
        task=task,
        model=row.word(row.first_of("model_name_or_path", "model_name", "model")),
        attempt=int(attempt or 1),
        patch=_patch(row),
        tokens=None if tokens is None else int(tokens),
        cost=_amount(row, row.first_of("cost", "cost_usd"), whole=False),
        where=row.where,
        claimed_done=row.truth("claimed_done"),
        error="\n".join(str(value) for name in _ERROR_FIELDS if (value := row.get(name))),
    )


def with_exit_status(prediction: Prediction, folder: Path) -> Prediction:
    """Add why a patch is empty, from the trajectory in the folder of the predictions.

    SWE-agent and mini-swe-agent store an empty patch after an outage, and say so only there.
    """
    task = prediction.task
    if prediction.error or (prediction.patch or b"").strip() or Path(task).name != task:
        return prediction
    for name in (f"{task}/{task}.traj.json", f"{task}/{task}.traj", f"{task}.traj"):
        if os.path.isfile(folder / name):
            status = string_at(load_object(folder / name), "info", "exit_status")
            return prediction._replace(error=status)
    return prediction


def _amount(row: Row, name: str, *, whole: bool) -> float | None:
    # Some agents store a breakdown in this field. Its parts may overlap, so they are not summed.
    return None if isinstance(row.get(name), dict | list) else row.number(name, whole=whole)


def _patch(row: Row) -> bytes | None:
    if not row.has("model_patch"):
        return None
    text = row.text("model_patch")
    if row.all_crlf and "\r\n" in text:
        raise row.refusal(
            "model_patch",
            "has CRLF line ends, like every line of the file, so saving may have added them",
            "Convert the file to LF (dos2unix). If the patch really has CRLF, use JSON Lines.",
        )
    return encode(text)
