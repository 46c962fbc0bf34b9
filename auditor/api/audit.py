"""Imports stored runs into the ledger."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.config.loading import load_settings
from auditor.config.settings import PathLike
from auditor.datasets.given_rows import RowSource
from auditor.errors import InputError
from auditor.evidence.record import MODES
from auditor.evidence.verdict import SUITES, Suite
from auditor.files.archives import opened
from auditor.pipeline.arguments import checked_choice, checked_name, checked_path, checked_type
from auditor.pipeline.intake.loading import load_runs_and_tasks
from auditor.pipeline.pool import Pool

if TYPE_CHECKING:
    from collections.abc import Iterator

    from auditor.pipeline.intake.stored_runs import Intake
    from auditor.pipeline.plans.planning import PlannedNamespace
    from auditor.results.table import Table


def audit(
    path: PathLike | None = None,
    *,
    tasks: RowSource | None = None,
    predictions: RowSource | None = None,
    transcripts: PathLike | None = None,
    logs: str | None = None,
    namespace: str | None = None,
    suite: Suite | None = None,
    all_tasks: bool = False,
    arm: str | None = None,
    mode: str | None = None,
    design: str | None = None,
    unplanned: bool = False,
    workers: int | None = None,
    ledger: PathLike | None = None,
    config: PathLike | None = None,
) -> list[Table]:
    """Classify every run under `path`, record it, and return a table for each run.

    `logs` is a pattern with `{task}` in it, which makes one run of the files that match. With it,
    `path` defaults to the folder that the pattern starts in. Transcripts that lie under `path` are
    examined as well as those under `transcripts`.
    """
    if path is None:
        if logs is None:
            raise InputError("There is nothing to audit.", "Give the path of a run, or --logs.")
        from auditor.harnesses.log_pattern import fixed_part

        path = fixed_part(logs)
    checked_type("path", path, str, os.PathLike)
    settings = load_settings(ledger, config)
    checked_choice("suite", suite, SUITES)
    checked_choice("mode", mode, MODES)
    for what, name in (("namespace", namespace), ("arm", arm), ("design", design)):
        checked_name(what, name)
    if tasks is None and not unplanned:
        tasks = settings.plan_tasks
    if all_tasks and tasks is None:
        raise InputError("--all-tasks needs a task file.", "Add --tasks.")
    checked_path("the path", path)
    checked_path("--transcripts", transcripts)  # They are read only after the tasks are loaded.

    def imports(root: Path, working: Pool) -> Iterator[tuple[Intake, PlannedNamespace]]:
        runs, task_set = load_runs_and_tasks(root, path, logs, tasks, working)
        from auditor.pipeline.intake.stored_runs import Intake, with_predictions
        from auditor.pipeline.plans.planning import origin_name, plan_for

        intakes = [Intake(run, task_set, all_tasks, arm, mode) for run in runs]
        if predictions is not None:
            intakes = with_predictions(intakes, predictions, working.scratch())
        for intake in intakes:
            intake.validate()
            name = intake.run.name
            if namespace:
                name = namespace if len(intakes) == 1 else f"{namespace}/{name}"
            planned = plan_for(
                settings,
                intake.planned_cells(),
                name=name,
                harness=intake.run.harness,
                suite=suite,
                design=design or intake.run.design,
                tasks=task_set,
                bind=not unplanned,
                not_attempted=intake.not_attempted,
                notes=intake.notes,
                origin=origin_name(path),
                samples=intake.run.samples,
                rounds=intake.run.rounds,
            )
            yield intake, planned

    # Each step imports its own code, so that the workers can start before all of it is loaded.
    with opened(Path(path)) as root, Pool(workers) as working:
        runs = list(imports(root, working))
        from auditor.pipeline.conduct.transcript_intake import transcripts_at
        from auditor.pipeline.intake.recording import record_runs

        with transcripts_at(transcripts) as found:
            searched = transcripts is not None and Path(transcripts).samefile(path)
            names = record_runs(
                runs, settings, working, not namespace, found, None if searched else root
            )
    # The tables come last, when the workers and the lists of cells have given their memory back.
    from auditor.ledger.store import open_ledger
    from auditor.pipeline.results.tables import make_table

    with open_ledger(settings.ledger) as store:
        return [make_table(store, settings, name) for name in names]
