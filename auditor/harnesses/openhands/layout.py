"""Joins an `output.jsonl` to its converted predictions, its report and its grading logs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.patches import file_sections
from auditor.evidence.patterns import regex
from auditor.evidence.record import PREDICTION, Capture, CellKey
from auditor.evidence.task import Task
from auditor.files.json_files import read_both_ends
from auditor.harnesses.base import StoredRun, runs_of_each
from auditor.harnesses.discovery import runs_in
from auditor.harnesses.openhands.reader import FORMAT
from auditor.harnesses.openhands.rows import Rows
from auditor.harnesses.stored_predictions import StoredPredictions, stored_predictions
from auditor.harnesses.summaries.summary import Summary, summary_beside

_OUTPUT = "output.jsonl"
_LOG_FOLDERS = ("eval_outputs", "logs")
_ERROR_FILES = ("output_errors.jsonl", "maximum_retries_exceeded.jsonl")
_GRADED = ".swebench_eval.jsonl"
# The files that OpenHands derives from its output, whose rows look the same.
_DERIVED = regex(r"\.swebench|\.critic_attempt_|_errors\.jsonl$|^\._")


@dataclass(frozen=True)
class _Store:
    """Everything that a run's folder says about its cells."""

    rows: Rows
    converted: StoredPredictions
    summary: Summary
    graded: StoredRun | None
    """The run of SWE-bench's harness that graded the patches, if its logs are there."""

    def load(self, key: CellKey) -> Capture:
        task = key.task
        files = {**self.rows.files(task), **self.rows.predictions.files(task)}
        converted = self.converted.files(task).get(PREDICTION)
        if converted is not None and _made_from(converted, files.get(PREDICTION)):
            files[PREDICTION] = converted
        if self.graded:
            files.update(self.graded.load(self.graded.keys[0]._replace(task=task)).files)
        return Capture(FORMAT, {**files, **self.summary.files(task)})

    def declared(self, key: CellKey) -> Task | None:
        task = self.rows.task(key.task)
        return self.graded.declared(key) if self.graded and not task else task


def _made_from(converted: bytes, patch: bytes | None) -> bool:
    """Whether a converted patch is the agent's, less some files such as `setup.py`.

    If not, it is left from an earlier output, and so is whatever was graded.
    """

    def sections(text: bytes) -> set[bytes]:
        return {part.replace(b"\r", b"").strip() for part in file_sections(text)} - {b""}

    # An empty one would hide the agent's work, and is only right if there was none.
    return patch is not None and bool(converted.strip()) and sections(converted) <= sections(patch)


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim each output, whatever it has been renamed to, and the logs beside `output.jsonl`."""
    for name in files:
        if name.endswith((".jsonl", ".jsonl.gz")) and not _DERIVED.search(name):
            ends = read_both_ends(folder / name)
            marked = b'"test_result"' in ends or b'"git_patch"' in ends
            if (marked and b'"instance_id"' in ends and b'"model_patch"' not in ends) or (
                name == f"{_OUTPUT}.gz"
            ):
                yield folder / name
                if name.startswith(_OUTPUT):
                    yield from (folder / logs for logs in _LOG_FOLDERS)


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run of each output, named after its folder."""
    outputs = [path for path in claimed if path.name not in _LOG_FOLDERS]
    names = Counter(map(_name, outputs))

    def runs_of(output: Path) -> list[StoredRun]:
        unique = names[_name(output)] == 1 or output.parent == root
        # OpenHands files a run under `DATA_SET/AGENT/`, and reuses its name in each.
        above = "" if unique else f"{output.parent.parent.relative_to(root).as_posix()}/"
        return _runs_of(output, above.removeprefix("./") + _name(output))

    return runs_of_each(outputs, runs_of)


def _stem(output: Path) -> str:
    return output.name.removesuffix(".gz").removesuffix(".jsonl")


def _name(output: Path) -> str:
    return output.parent.name if output.name.startswith(_OUTPUT) else _stem(output)


def _runs_of(output: Path, name: str) -> list[StoredRun]:
    """Return the output's run, followed by any runs in its logs that cannot be joined to it."""
    folder, stem, usual = output.parent, _stem(output), output.name.startswith(_OUTPUT)
    logged = [run for logs in _LOG_FOLDERS if usual for run in runs_in(folder / logs)]
    rows = Rows()
    for file in (*(_ERROR_FILES if usual else ()), output.name):
        rows.add_file(folder / file)
    if not rows.has_patches and not any(one.get("error") for one in rows.outcomes.values()):
        problem = f"{output.name} looks like OpenHands' output, and no row has a git_patch."
        if logged:
            return [logged[0].with_notes(f"Left out: {problem}"), *logged[1:]]
        raise InputError(" ".join((problem, *rows.notes)), "Give the output of a coding benchmark.")

    graded = logged.pop() if len(logged) == 1 and logged[0].harness == "swebench" else None
    if graded is None:
        rows.add_file(folder / f"{stem}{_GRADED}")
    elif (folder / f"{stem}{_GRADED}").is_file():
        rows.notes.append(f"Left out: {stem}{_GRADED}, a second grading of the same patches.")
    reports = (folder / f"{stem}.report.json", *((folder / "report.json",) if usual else ()))
    summary = summary_beside(next(filter(Path.is_file, reports), reports[0]))
    store = _Store(rows, stored_predictions(folder, [f"{stem}.swebench.jsonl"]), summary, graded)

    tasks = {*rows.outcomes, *summary.tasks, *(key.task for key in (graded.keys if graded else ()))}
    models = set(rows.models.values()) - {""}
    usual_model = models.pop() if len(models) == 1 else "unknown"
    run = StoredRun(
        name,
        # A baseline or a control applies to the runs of the harness that ran the tests.
        graded.harness if graded else FORMAT,
        [CellKey(task, rows.models.get(task) or usual_model, "reset") for task in sorted(tasks)],
        store.load,
        store.declared,
        summaries=(*reports, *(graded.summaries if graded else ())),
    )
    notes = [*rows.notes, *store.converted.notes, *summary.notes, *(graded.notes if graded else ())]
    if logged:
        notes.append("The logs beside the output are of several runs, which are audited apart.")
    elif not (graded or rows.has_logs):
        notes.append(
            f"No test log is beside {output.name}. `auditor score --predictions` can test its "
            "patches."
        )
    return [run.with_notes(*notes), *(replace(x, name=f"{name}/{x.name}") for x in logged)]
