"""A repair runs unadjudicated cells again; a regrade judges stored evidence again.

Each fills a new namespace that names its parent, and leaves the parent as it is.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from auditor.errors import InputError
from auditor.events import LOGGER, progress
from auditor.evidence.cell import BoundCell, Namespace
from auditor.evidence.record import Binding, CellKey
from auditor.evidence.task import Task
from auditor.evidence.verdict import UNADJUDICATED, Suite
from auditor.jobs.binding import Binder
from auditor.jobs.controls import Prover
from auditor.jobs.look import make_table, workspace
from auditor.jobs.names import checked_choice, checked_name
from auditor.jobs.planning import Planned, limits_of, runs_cells
from auditor.jobs.retries import inheritance
from auditor.jobs.sandboxing import SandboxArguments, Sandboxing, run_and_record
from auditor.ledger.entries import Item, batches, cell_item
from auditor.ledger.store import Ledger
from auditor.scoring.identity import scorer_digest
from auditor.scoring.job import Job
from auditor.settings import PathLike, Settings
from auditor.sources.judging import read
from auditor.sources.tasks import load_tasks
from auditor.study.conformance import require_conditions
from auditor.study.plan import Plan
from auditor.study.table import Table
from auditor.verdict.counting import CONTROLS, Counting, Policy


class Flip(NamedTuple):
    key: CellKey
    before: str
    after: str


@dataclass(frozen=True)
class Regrade:
    table: Table
    flips: tuple[Flip, ...]

    def to_json(self) -> dict[str, Any]:
        flips = [
            {**key._asdict(), "from": before, "to": after} for key, before, after in self.flips
        ]
        return {**self.table.to_json(), "flips": flips}


def regrade(
    namespace: str,
    into: str,
    *,
    suite: Suite | None = None,
    ledger: PathLike | None = None,
    config: PathLike | None = None,
) -> Regrade:
    """Judge a namespace's evidence under today's scorer, or another suite. Nothing is run."""
    checked_name("namespace", into)
    checked_choice("suite", suite, ("listed", "all"))
    with workspace(ledger, config) as (store, settings):
        parent = _finished(store, settings, namespace)
        plan = parent.plan
        if suite not in (None, plan.suite):  # Another suite is not what was pre-registered.
            plan = replace(plan, suite=suite, study=None, policy=None)
        planned = _derived(store, parent.header, into, plan, parent.header.harness, kind="regrade")
        planned.begin(store)
        _carry(store, parent, planned.namespace, (cell.row.key for cell in parent.cells), False)
        store.finish(planned.namespace)
        table = make_table(store, settings, into)
    flips = tuple(
        Flip(old.row.key, old.row.category.value, new.row.category.value)
        for old, new in zip(parent.cells, table.cells, strict=True)
        if old.row.category is not new.row.category
    )
    return Regrade(table, flips)


def repair(
    namespace: str,
    into: str,
    *,
    by: str,
    why: str,
    tasks: PathLike | None = None,
    ledger: PathLike | None = None,
    config: PathLike | None = None,
    **sandbox: Unpack[SandboxArguments],
) -> Table:
    """Run the unadjudicated cells again, and carry the others over. `by` reviewed the repair.

    `tasks` is needed only to say where relative `source` folders are.
    """
    checked_name("namespace", into)
    if not by.strip() or not why.strip() or not (by + why).isprintable():
        raise InputError("A repair must say who reviewed it, and why.", "Give --by and --why.")
    with workspace(ledger, config) as (store, settings):
        parent = _finished(store, settings, namespace)
        if parent.header.harness == "auditor/local" and "sandbox" not in sandbox:
            raise InputError(
                f"{namespace} was scored in the local sandbox, which runs only when asked for.",
                "Add --sandbox local, or --sandbox docker.",
            )
        how = Sandboxing(**sandbox)
        jobs = _jobs(store, parent)
        stored = {job.key.task: job.task for job in jobs.values()}
        how.require_runnable(stored.values(), namespace)
        folder = _source_folder(tasks or settings.plan_tasks, stored.values())
        plan = parent.plan
        if plan.preregistered:
            require_conditions(plan, None, limits_of(settings))
        else:
            plan = replace(plan, limits=limits_of(settings))
        planned = _derived(store, parent.header, into, plan, how.harness, "repair", by=by, why=why)

        with how.start(settings.limits, folder) as workers:
            prover = Prover(store, settings, workers, how.harness, stored)
            prover.require({task.id: task.repository for task in stored.values()})
            planned.begin(store)
            others = (cell.row.key for cell in parent.cells if cell.row.key not in jobs)
            _carry(store, parent, planned.namespace, others, True)
            run_and_record(
                store,
                workers,
                Binder(planned.namespace, settings.images),
                [(key, job.task.image) for key, job in jobs.items()],
                jobs.__getitem__,
                inheritance(store, parent.header, jobs),
            )
        return make_table(store, settings, into)


def _finished(ledger: Ledger, settings: Settings, name: str) -> Table:
    parent = make_table(ledger, settings, name)
    if not parent.finished:
        raise InputError(f"{name} is unfinished.", "Run the command that began it again, first.")
    return parent


def _derived(
    ledger: Ledger, parent: Namespace, name: str, plan: Plan, harness: str, kind: str, **more: str
) -> Planned:
    header = replace(
        parent,
        name=name,
        plan=plan.digest,
        scorer=scorer_digest(runs_cells(harness)),
        harness=harness,
        suite=plan.suite,
        parent=parent.name,
        derivation={"kind": kind, **more},
    )
    planned = Planned(header, plan, ledger.blob(parent.roster))
    if present := ledger.find_namespace(name):
        if (present.parent, present.derivation.get("kind")) != (parent.name, kind) or (
            present.scorer != header.scorer
        ):
            raise InputError(f"The namespace {name} exists.", "Give --into a new name.")
        planned.require_same(present, ledger)
    return planned


def _jobs(ledger: Ledger, parent: Table) -> dict[CellKey, Job]:
    """An adjudicated failure is never among them, so it cannot be retried into a pass."""
    rows = (cell.row for cell in parent.cells if cell.category in UNADJUDICATED)
    broken = [row.key for row in rows if row.reason != "reader_failed"]
    jobs = {}
    for cell in ledger.cells(parent.namespace, broken):
        record = read(ledger.capture(cell))
        patch = record.patch if record.submitted is None else record.submitted
        if patch is not None:
            jobs[cell.key] = Job(cell.key, ledger.task(cell), patch)
    if not jobs:
        raise InputError(
            f"{parent.namespace} has no unadjudicated cell whose patch is on record.",
            "If it has unadjudicated cells, audit the run again with --tasks and --predictions.",
        )
    if left := len(broken) - len(jobs):
        LOGGER.warning(
            f"Unadjudicated cells that are not run again, as no patch is on record: {left}. "
            "Audit the run with --predictions to supply their patches."
        )
    return jobs


def _source_folder(tasks: PathLike | None, stored: Iterable[Task]) -> Path:
    if tasks is not None:
        return load_tasks(str(tasks)).folder
    for task in stored:
        if not task.image and task.source and ":" not in task.source:
            if Path(task.source).is_absolute():
                continue
            raise InputError(
                f"The source of {task.id}, {task.source}, is relative to its task file.",
                "Name that file with --tasks.",
            )
    return Path.cwd()


def _carry(
    ledger: Ledger, parent: Table, new: Namespace, keys: Iterable[CellKey], mark: bool
) -> None:
    """Judge the parent's evidence afresh for the new namespace."""
    old, binder = parent.header, Binder(new)
    # The new namespace's controls prove its own harness. They cannot vouch for cells that other
    # code ran, which therefore stay uncounted unless that code had controls of its own.
    same_runner = old.harness == new.harness and (
        old.scorer == new.scorer or not runs_cells(old.harness)
    )
    proved = Counting(Policy(), ledger.controls(old.scorer, old.harness))

    def carried(cell: BoundCell) -> Item:
        sample, image = cell.bindings["sample"], cell.bindings["image"]
        fresh, blobs = binder.bind(cell.key, ledger.capture(cell), ledger.task(cell), sample.basis)
        bindings: Mapping[str, Binding] = {**fresh.bindings, "image": image}
        vouched = same_runner or proved.covers(cell.key.task, cell.repository)
        if CONTROLS in cell.bindings or not vouched:
            bindings = {**bindings, CONTROLS: Binding(label="of the harness that ran this cell")}
        origin = cell.carried_from or (old.name if mark else None)
        return cell_item(new.name, replace(fresh, bindings=bindings, carried_from=origin), blobs)

    done = {row.key for row in ledger.rows(new.name)}
    missing = [key for key in keys if key not in done]
    with progress("Judging", len(missing)) as advance:
        for batch in batches(map(carried, ledger.cells(old.name, missing))):
            ledger.append(batch)
            advance(len(batch))
