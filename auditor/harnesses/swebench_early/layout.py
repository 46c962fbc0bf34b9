"""Groups logs by folder and model, with the summary and predictions that are stored beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from auditor.evidence.json_access import strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, CellKey
from auditor.evidence.text import wellformed
from auditor.files.json_files import load_object
from auditor.harnesses.base import StoredRun, read_files
from auditor.harnesses.extracts import extract
from auditor.harnesses.lost_claims import unreadable_summary
from auditor.harnesses.stored_predictions import StoredPredictions, stored_predictions
from auditor.harnesses.swebench_early.reader import LOG, SUMMARY

_SUFFIX = ".eval.log"
# `TASK.MODEL`. A model's name often contains dots, and a repository's sometimes does.
_NAME = regex(r"(.+?-[0-9]+|[^.]+)\.(.+)", re.DOTALL)
_SUMMARIES = ("report.json", "results.json", "results/results.json")
_PREDICTIONS = ("all_preds.jsonl", "predictions.jsonl")


@dataclass
class _Store:
    """One run's logs by task, with what its summary and predictions say about each task."""

    logs: dict[str, Path]
    summary: dict[str, list[str]] = field(default_factory=dict)
    predictions: StoredPredictions = field(default_factory=StoredPredictions)

    def load(self, key: CellKey) -> Capture:
        """Read a cell's log, and add its claim and its predicted patch."""
        files = {}
        if path := self.logs.get(key.task):
            found = read_files(path.parent, [path.name])
            files = {LOG if name == path.name else name: data for name, data in found.items()}
        if lists := self.summary.get(key.task):
            files[SUMMARY] = extract({"listed_in": lists, "resolved": "resolved" in lists})
        return Capture("swebench-early", {**files, **self.predictions.files(key.task)})


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim each file that is named `TASK.MODEL.eval.log`."""
    return (folder / name for name in files if name.endswith(_SUFFIX) and _task_and_model(name))


def _task_and_model(name: str) -> tuple[str, str] | None:
    found = _NAME.fullmatch(wellformed(name.removesuffix(_SUFFIX)))
    return (found[1], found[2]) if found else None


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each model in each folder of logs."""
    groups: dict[tuple[Path, str], dict[str, Path]] = defaultdict(dict)
    for path in claimed:
        if parts := _task_and_model(path.name):
            groups[path.parent, parts[1]][parts[0]] = path
    models = Counter(folder for folder, _ in groups)
    found = []
    for (folder, model), logs in groups.items():
        store, notes = _Store(logs), []
        run_folder = folder.parent if folder.name == "logs" else folder
        if root not in logs.values():  # Where one log was named, it is the only cell.
            store.predictions = stored_predictions(run_folder, _PREDICTIONS, model)
            notes += store.predictions.notes
            if models[folder] == 1:  # A summary does not say which model it is about.
                notes += _add_summary(store, run_folder)
        tasks = sorted({*logs, *store.summary, *store.predictions.tasks})
        keys = [CellKey(task, model, "reset") for task in tasks]
        name = run_folder.name if models[folder] == 1 else f"{run_folder.name}/{model}"
        read = tuple(run_folder / summary for summary in _SUMMARIES if store.summary)
        found.append(
            StoredRun(
                name,
                "swebench-early",
                keys,
                store.load,
                notes=tuple(map(wellformed, notes)),
                summaries=read,
            )
        )
    return found


def _add_summary(store: _Store, run_folder: Path) -> list[str]:
    """Add the first summary found to `store`, and return a note for each that disagrees."""
    summaries = {name: load_object(run_folder / name) for name in _SUMMARIES}
    names = [name for name in summaries if isinstance(summaries[name].get("resolved"), list)]
    notes = [note for name in _SUMMARIES for note in unreadable_summary(run_folder / name)]
    if not names:
        return notes
    first, *others = names
    summaries[first].pop("incomplete_ids", None)  # The data set's rows that had no prediction.
    for name, tasks in summaries[first].items():
        for task in set(filter(None, strings_at(tasks))):
            store.summary.setdefault(task, []).append(name)
    resolved = {name: set(strings_at(summaries[name]["resolved"])) for name in names}
    return notes + [
        f"The claims are those of {first}. {name} differs on {len(differing)} of them."
        for name in others
        if (differing := resolved[first] ^ resolved[name])
    ]
