"""Controls for another harness: write them as predictions, and adopt the audited results.

Such a harness restores the test files and skips an empty patch. So its mutants change the source,
and "no patch" is a patch that adds one harmless file.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.cell import BoundCell
from auditor.evidence.control import Control
from auditor.evidence.digest import digest_bytes
from auditor.evidence.record import PREDICTION, USAGE
from auditor.evidence.task import Task
from auditor.evidence.verdict import Category
from auditor.jobs.control_records import Trial, record_control
from auditor.jobs.controls import chosen_tasks
from auditor.jobs.look import workspace
from auditor.jobs.planning import runs_cells
from auditor.ledger.store import Ledger
from auditor.scoring import proof
from auditor.scoring.mutants import mutants_of_gold
from auditor.scoring.suite_files import SuiteFiles, paths_of
from auditor.settings import PathLike
from auditor.sources.judging import judge
from auditor.sources.tasks import load_tasks

_HARMLESS = """\
diff --git a/auditor-control.txt b/auditor-control.txt
new file mode 100644
--- /dev/null
+++ b/auditor-control.txt
@@ -0,0 +1 @@
+This patch changes no code.
"""


def write_controls(tasks: PathLike, out: PathLike, *, only: Sequence[str] = ()) -> list[Path]:
    """One predictions file for each run, since a harness takes one patch for a task at a time."""
    task_set = load_tasks(str(tasks))
    files = defaultdict(list)
    for task in (task_set[task] for task in chosen_tasks(task_set, only)):
        for name, patch in _patches(task).items():
            run = "control-" + name.replace(":", "-")
            row = {"instance_id": task.id, "model_name_or_path": run, "model_patch": patch}
            files[Path(out, f"{run}.jsonl")].append(json.dumps(row) + "\n")
    if not files:
        raise InputError(
            f"No chosen task of {task_set.origin} has a gold patch that a mutant can be made of.",
            "Choose other tasks, or give one a source mutant under `mutants`.",
        )
    Path(out).mkdir(parents=True, exist_ok=True)
    for path, rows in files.items():
        path.write_text("".join(rows), encoding="utf-8")
    return list(files)


def adopt_controls(
    namespaces: Sequence[str], *, ledger: PathLike | None = None, config: PathLike | None = None
) -> list[Control]:
    """Make controls of audited runs of those files. A run is known by its patch's hash alone."""
    with workspace(ledger, config) as (store, _):
        headers = [store.namespace(name) for name in dict.fromkeys(namespaces)]
        harnesses = {header.harness for header in headers}
        if len(harnesses) != 1 or runs_cells(*harnesses):
            raise InputError(
                f"These namespaces come from {', '.join(sorted(harnesses)) or 'nowhere'}.",
                "Name the audited control runs of one harness other than auditor's own.",
            )
        by_task: dict[str, list[BoundCell]] = defaultdict(list)
        for cell in (cell for header in headers for cell in store.all_cells(header)):
            if cell.bindings["sample"].basis == cell.bindings["patch"].basis == "observed":
                by_task[cell.task].append(cell)
        adopted = [
            c for cells in by_task.values() for c in _adopt(store, headers[0].harness, cells)
        ]
    if not adopted:
        raise InputError(
            "No cell of these namespaces scored a patch that `auditor controls write` makes.",
            "Run those files with your harness, and audit the runs with the same --tasks.",
        )
    return adopted


def _patches(task: Task) -> dict[str, str]:
    if not task.patch.endswith("\n") or task.original_test_patch:
        return {}
    suite = SuiteFiles(task, task.test_patch)
    given = [mutant for mutant in task.mutants if not suite.among(paths_of(mutant.diff))]
    diffs = dict.fromkeys(mutant.diff for mutant in (*given, *mutants_of_gold(task.patch)))
    mutants = {f"{proof.MUTANT}{n}": task.patch + diff for n, diff in enumerate(diffs, 1)}
    baselines = {proof.NO_PATCH: _HARMLESS, proof.GOLD: task.patch, proof.GOLD_AGAIN: task.patch}
    return baselines | mutants if mutants else {}


def _adopt(ledger: Ledger, harness: str, cells: Sequence[BoundCell]) -> Iterator[Control]:
    task = ledger.task(cells[0])
    patches = _patches(task)
    found: dict[str, list[Trial]] = defaultdict(list)
    # The same run, audited twice, is still one run.
    for cell in {_logs(cell): cell for cell in cells}.values():
        capture = ledger.capture(cell)
        trial = Trial("", task, capture, judge(capture, task, None)[1])
        found[str(cell.bindings["patch"].digest)].append(trial)

    trials = {}
    for name, patch in patches.items():
        runs = found[digest_bytes(patch.encode())]
        # Of several runs of one patch, the one that tells most against the scorer is taken.
        is_gold = patch == task.patch
        runs.sort(key=lambda run: (run.verdict.category is Category.SUITE_PASS) != is_gold)
        if runs:
            trials[name] = runs.pop()._replace(name=name)
    if not trials:
        return
    mutants = [
        proof.MutantRun(name.removeprefix(proof.MUTANT), trial.verdict, False, False)
        for name, trial in trials.items()
        if name.startswith(proof.MUTANT)
        and not proof.NOT_PROVED_APPLIED & {finding.code for finding in trial.verdict.findings}
    ]
    names = (proof.NO_PATCH, proof.GOLD, proof.GOLD_AGAIN)
    if absent := [name for name in names if name not in trials]:
        detail = f"These namespaces have no run of: {', '.join(absent)}."
        result = proof.Proof("failed", proof.COULD_NOT_RUN, detail)
    else:
        result = proof.prove({name: trials[name].verdict for name in names}, mutants)
    yield record_control(ledger, task, harness, list(trials.values()), result)


def _logs(cell: BoundCell) -> frozenset[str]:
    added = (PREDICTION, USAGE, "summary.json")
    return frozenset(digest for name, digest in cell.files.items() if name not in added)
