"""Imports stored runs into the ledger."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from auditor.errors import InputError
from auditor.events import event, progress
from auditor.evidence.cell import BoundCell, Namespace
from auditor.evidence.record import Basis, Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.verdict import Suite
from auditor.jobs.binding import Binder, file_digests
from auditor.jobs.intake import Intake, with_predictions
from auditor.jobs.names import checked_choice, checked_name
from auditor.jobs.planning import Planned, plan_for
from auditor.jobs.pool import Pool, Shared
from auditor.ledger.entries import Item, batches
from auditor.settings import PathLike, Settings, load_settings
from auditor.sources.archives import opened
from auditor.sources.discovery import find_runs
from auditor.sources.judging import prediction_files
from auditor.sources.predictions import Prediction
from auditor.sources.tasks import load_tasks
from auditor.study.roster import decode_roster
from auditor.study.table import Table

if TYPE_CHECKING:
    from auditor.ledger.store import Ledger


def audit(
    path: PathLike,
    *,
    tasks: PathLike | None = None,
    predictions: PathLike | None = None,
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
    """Classify every run under `path`, record it, and return a table for each run."""
    settings = load_settings(ledger, config)
    checked_choice("suite", suite, ("listed", "all"))
    checked_choice("mode", mode, ("reset", "kept"))
    for what, name in (("namespace", namespace), ("arm", arm), ("design", design)):
        checked_name(what, name)
    if tasks is None and not unplanned:
        tasks = settings.plan_tasks
    if all_tasks and tasks is None:
        raise InputError("--all-tasks needs a task file.", "Add --tasks.")
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder.", "Check the path.")

    def imports(root: Path, working: Pool) -> Iterator[tuple[Intake, Planned]]:
        found = working.beside(find_runs, root, str(path))
        if tasks is not None and not Path(tasks).is_file():
            found = partial(list, found())  # Nothing is downloaded for a path that holds no run.
        task_set = None if tasks is None else load_tasks(str(tasks), working.map)
        runs = found()
        intakes = [Intake(run, task_set, all_tasks, arm, mode) for run in runs]
        if predictions is not None:
            intakes = with_predictions(intakes, Path(predictions))
        for intake in intakes:
            intake.require_sense()
            name = intake.run.name
            if namespace:
                name = namespace if len(intakes) == 1 else f"{namespace}/{name}"
            planned = plan_for(
                settings,
                intake.seats(),
                name=name,
                harness=intake.run.harness,
                suite=suite,
                design=design or intake.run.design,
                tasks=task_set,
                bind=not unplanned,
                not_attempted=intake.not_attempted,
                notes=intake.notes,
            )
            yield intake, planned

    with opened(Path(path)) as root, Pool(workers) as working:
        names = _record(list(imports(root, working)), settings, working)
    # The tables come last, when the workers and the lists of cells have given their memory back.
    from auditor.jobs.look import make_table
    from auditor.ledger.store import open_ledger

    with open_ledger(settings.ledger) as store:
        return [make_table(store, settings, name) for name in names]


class _Reader(NamedTuple):
    """A worker's view of one run."""

    load: Callable[[CellKey], Capture]
    declared: Callable[[CellKey], Task | None]
    binder: Binder
    format: str


_Readers = Shared[list[_Reader]]


class _Order(NamedTuple):
    run: int
    stored_as: CellKey | None
    """`None` for a planned cell that the run does not have."""
    key: CellKey
    task: bytes | None
    prediction: Prediction | None


def _record(imports: list[tuple[Intake, Planned]], settings: Settings, working: Pool) -> list[str]:
    from auditor.ledger.store import open_ledger

    readers = [
        _Reader(
            intake.run.load,
            intake.run.declared,
            Binder(planned.namespace, settings.images),
            intake.run.load(intake.keys[0]).format,
        )
        for intake, planned in imports
    ]
    shared = working.shared(readers)
    with open_ledger(settings.ledger, create=True) as ledger:
        jobs = [_Import(n, *both, ledger, working, shared) for n, both in enumerate(imports)]
        imports.clear()
        for job in jobs:  # A refusal of any run comes before the first write.
            job.refuse_other_evidence()
        for job in jobs:
            job.record()
    return [job.namespace.name for job in jobs]


@dataclass
class _Import:
    number: int
    intake: Intake
    planned: Planned
    ledger: Ledger
    pool: Pool
    readers: _Readers

    @property
    def namespace(self) -> Namespace:
        return self.planned.namespace

    def refuse_other_evidence(self) -> None:
        if (present := self.ledger.find_namespace(self.namespace.name)) is None:
            return
        self.planned.require_same(present, self.ledger)
        mine, theirs = tee((order, cell) for order, cell in self._orders() if cell)
        found = self.pool.map(partial(_fingerprint, self.readers), (order for order, _ in mine))
        for (_, cell), files in zip(theirs, found, strict=True):
            self._require_same(cell, files)

    def record(self) -> None:
        name = self.namespace.name
        if self.ledger.is_finished(name):
            event("already_audited", namespace=name)
            return
        self.planned.begin(self.ledger)
        if len(self.intake.keys) == self.namespace.size:  # Then the long list has no further use.
            self.planned = replace(self.planned, roster=b"")
        missing = (order for order, cell in self._orders() if cell is None)
        with progress("Auditing", self.namespace.size) as advance:
            for batch in batches(self.pool.map(partial(_judge, self.readers), missing)):
                for entry in self.ledger.append(batch):  # Another process was quicker.
                    mine = next(item for item in batch if item.key == entry.key)
                    self._require_same(
                        BoundCell.from_json(entry.body), json.loads(mine.body)["files"]
                    )
                advance(len(batch))
        self.ledger.finish(self.namespace)
        event("audited", namespace=name, cells=self.namespace.size)

    def _orders(self) -> Iterator[tuple[_Order, BoundCell | None]]:
        """Each cell of the run, with what the ledger holds for it."""
        intake, tasks, keys = self.intake, self.intake.tasks, self._keys()
        while page := dict(islice(keys, 256)):
            held = {cell.key: cell for cell in self.ledger.cells(self.namespace.name, page)}
            for key, stored_as in page.items():
                task = tasks.encoded(key.task) if tasks else None
                prediction = intake.prediction(stored_as) if stored_as else None
                yield _Order(self.number, stored_as, key, task, prediction), held.get(key)

    def _keys(self) -> Iterator[tuple[CellKey, CellKey | None]]:
        """Each cell of the roster, and what the run calls it."""
        intake = self.intake
        yield from ((intake.renamed(key), key) for key in intake.keys)
        if len(intake.keys) < self.namespace.size:
            present = set(map(intake.renamed, intake.keys))
            planned = (seat.key for seat in decode_roster(self.planned.roster))
            yield from ((key, None) for key in planned if key not in present)

    def _require_same(self, cell: BoundCell, files: Mapping[str, str]) -> None:
        if changed := sorted({name for name, _ in cell.files.items() ^ files.items()}):
            raise InputError(
                f"The namespace {self.namespace.name} holds different evidence for "
                f"{cell.key.task}: {', '.join(changed)}.",
                "A namespace never changes. Audit this run into a new one with --namespace.",
            )


def _capture(readers: _Readers, order: _Order) -> Capture:
    reader = readers.value[order.run]
    if order.stored_as is None:
        return Capture(reader.format, {})
    capture = reader.load(order.stored_as)
    if order.prediction is None:
        return capture
    return Capture(capture.format, {**capture.files, **prediction_files(order.prediction)})


def _fingerprint(readers: _Readers, order: _Order) -> dict[str, str]:
    return file_digests(_capture(readers, order))


def _judge(readers: _Readers, order: _Order) -> Item:
    reader = readers.value[order.run]
    basis: Basis
    if order.task is not None:
        task, basis = Task.decode(order.task), "observed"
    elif order.stored_as and (declared := reader.declared(order.stored_as)):
        task, basis = declared, "declared"
    else:
        task, basis = Task(order.key.task), "unknown"
    return reader.binder.item(order.key, _capture(readers, order), task, basis)
