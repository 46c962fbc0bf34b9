"""Collects, for each task, the little that a verdict needs from OpenHands' very large rows."""

from dataclasses import dataclass, field
from pathlib import Path

from auditor.datasets.fields import Row
from auditor.datasets.predictions import prediction_of
from auditor.datasets.tasks import task_from_row
from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, bool_at, object_at, raw_string_at, string_at
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.files.packing import pack, unpack_own
from auditor.harnesses.extracts import extract
from auditor.harnesses.openhands.reader import APPLY_OUTPUT, OUTCOME
from auditor.harnesses.stored_predictions import StoredPredictions, notes_on, readable_rows
from auditor.harnesses.subject_errors import telling_words
from auditor.harnesses.swebench.reader import TEST_OUTPUT

_REPORT_FIELDS = ("resolved", "failed_apply_patch", "test_timeout", "error_eval")
_LOGS = {"test_output": TEST_OUTPUT, "apply_patch_output": APPLY_OUTPUT}
_OPENING_WORDS = regex(r"[\w $.()-]{1,80}")


@dataclass
class Rows:
    """The rows of one run, by task."""

    predictions: StoredPredictions = field(default_factory=StoredPredictions)
    outcomes: dict[str, JsonObject] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _logs: dict[str, dict[str, bytes]] = field(default_factory=dict)
    _tasks: dict[str, bytes] = field(default_factory=dict)

    @property
    def has_patches(self) -> bool:
        """Whether any row has a patch, even an empty one."""
        return any(outcome.get("has_patch") for outcome in self.outcomes.values())

    @property
    def has_logs(self) -> bool:
        """Whether OpenHands graded any row itself."""
        return bool(self._logs)

    def add_file(self, path: Path) -> None:
        """Add the rows of a file, if it exists. A row that cannot be read becomes a note."""
        errors: list[InputError] = []
        for row in readable_rows(path, errors) if path.is_file() and path.stat().st_size else ():
            try:
                self._add(row)
            except InputError as error:
                errors.append(error)
        self.notes += notes_on(errors)

    def files(self, task: str) -> dict[str, bytes]:
        """Return what a task's rows add to its capture, besides its prediction."""
        logs = {name: unpack_own(data) for name, data in self._logs.get(task, {}).items()}
        return {**logs, OUTCOME: extract(self.outcomes[task])} if task in self.outcomes else {}

    def task(self, task: str) -> Task | None:
        """Return the benchmark's row that the run kept, if it has lists of tests."""
        return Task.decode(unpack_own(self._tasks[task])) if task in self._tasks else None

    def _add(self, row: Row) -> None:
        prediction = prediction_of(row)
        task, result = prediction.task, object_at(row.get("test_result"))
        outcome = self.outcomes.setdefault(task, {})
        # A retry leaves an earlier row with an error, and the row with the patch is the last word.
        if prediction.patch is not None or not (outcome.get("has_patch") or "report" in result):
            outcome["has_patch"] = prediction.patch is not None
            outcome["error"] = _gist(string_at(row.get("error"))) or None
            self.predictions.add(prediction._replace(error=""))
            self.models[task] = prediction.model or self.models.get(task, "")
        for report in (row.get("report"), result.get("report")):
            given = {name: bool_at(report, name) for name in _REPORT_FIELDS}
            outcome.update({name: value for name, value in given.items() if value is not None})
        for name, file in _LOGS.items():
            if text := raw_string_at(result, name):
                self._logs.setdefault(task, {})[file] = pack(text.encode(errors="backslashreplace"))
        instance = object_at(row.get("instance"))
        if instance and task not in self._tasks:
            found = task_from_row({**instance, "instance_id": task}, row.where)
            if found.targets is not None:
                self._tasks[task] = pack(found.encoded)


def _gist(error: str) -> str:
    """Reduce an error to the words that say what kind it is, since it can quote keys and paths."""
    opening = _OPENING_WORDS.search(error)
    return telling_words(error) or (opening[0].strip() if opening else "")
