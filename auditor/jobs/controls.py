"""Runs the controls that prove the scorer, and holds `score` back until they have."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

from auditor.errors import InputError, RefusedError
from auditor.events import event, progress
from auditor.evidence.control import Control
from auditor.evidence.record import CellKey
from auditor.evidence.task import Mutant, Task
from auditor.evidence.verdict import Verdict
from auditor.jobs.control_records import Trial, record_control
from auditor.jobs.planning import limits_of, runs_cells
from auditor.jobs.sandboxing import SandboxArguments, Sandboxing, pin_for
from auditor.ledger.database import NoLedgerError
from auditor.ledger.store import Ledger, open_ledger
from auditor.scoring import proof
from auditor.scoring.commands import commands_of
from auditor.scoring.identity import scorer_digest
from auditor.scoring.job import Job, Result
from auditor.scoring.mutants import mutants_of_gold, mutants_of_tests
from auditor.scoring.suite_files import SuiteFiles, paths_of
from auditor.scoring.workers import Workers
from auditor.settings import PathLike, Settings, load_settings
from auditor.sources.judging import judge
from auditor.sources.tasks import TaskSet, load_tasks
from auditor.verdict.counting import CONTROLS

_MOST_TASKS_TRIED = 5
_MUTATED_TESTS = "mutated-tests"


def run_controls(
    tasks: PathLike,
    *,
    only: Sequence[str] = (),
    again: bool = False,
    ledger: PathLike | None = None,
    config: PathLike | None = None,
    **sandbox: Unpack[SandboxArguments],
) -> list[Control]:
    """The control of each task, or of those in `only`. One that is proved is not run again."""
    settings, how = load_settings(ledger, config), Sandboxing(**sandbox)
    task_set = load_tasks(str(tasks))
    ids = chosen_tasks(task_set, only)
    how.require_runnable((task_set[task] for task in ids), task_set.origin)
    with (
        how.start(settings.limits, task_set.folder) as workers,
        open_ledger(settings.ledger, create=True) as store,
    ):
        prover = Prover(store, settings, workers, how.harness, task_set)
        done = {} if again else prover.proved(ids)
        waiting = [task for task in ids if task not in done]
        last_user = {task_set.brief(task).image: task for task in waiting}
        for control in prover.prove(waiting):
            done[control.task] = control
            if last_user[tag := task_set.brief(control.task).image] == control.task:
                workers.release(tag)
        return [done[task] for task in ids]


def controls(*, ledger: PathLike | None = None, config: PathLike | None = None) -> list[Control]:
    """Each task's latest control. A changed scorer voids them, so other scorers' are left out."""
    try:
        with open_ledger(load_settings(ledger, config).ledger) as store:
            return [c for c in store.controls() if c.scorer == scorer_digest(runs_cells(c.harness))]
    except NoLedgerError:
        return []


def chosen_tasks(tasks: TaskSet, only: Sequence[str]) -> list[str]:
    if unknown := [task for task in only if task not in tasks]:
        raise InputError(f"{tasks.origin} has no task {unknown[0]}.", "Check --task.")
    return list(dict.fromkeys(only or tasks))


@dataclass
class Prover:
    ledger: Ledger
    settings: Settings
    workers: Workers
    harness: str
    tasks: Mapping[str, Task]

    def on_record(self) -> list[Control]:
        return self.ledger.controls(scorer_digest(runs_cells=True), self.harness)

    def proved(self, ids: Sequence[str]) -> dict[str, Control]:
        wanted = set(ids)
        return {c.task: c for c in self.on_record() if c.task in wanted and self._holds(c)}

    def _holds(self, control: Control) -> bool:
        """A proof of an earlier revision of one of these tasks opens no gate."""
        task = self.tasks.get(control.task)
        return control.status == "proved" and (task is None or task.revision == control.sample)

    def require(self, repositories: Mapping[str, str]) -> None:
        """The gate. Given each task's repository, prove a control in each, or refuse."""
        if CONTROLS in self.settings.policy.waive:
            return
        tried: list[Control] = []
        if self.settings.policy.controls == "task":
            done = self.proved(list(repositories))
            tried += self.prove([task for task in repositories if task not in done])
        candidates = defaultdict(list)
        failed = {control.task for control in self.on_record() if control.status != "proved"}
        for task in sorted(repositories, key=lambda task: task in failed):
            if all(task != control.task for control in tried):
                candidates[repositories[task]].append(task)
        for turn in range(_MOST_TASKS_TRIED + 1):
            proved = {c.repository for c in self.on_record() if self._holds(c)}
            if not (lacking := sorted(set(repositories.values()) - proved)):
                return
            if turn < _MOST_TASKS_TRIED:
                tried += self.prove([t for r in lacking for t in candidates[r][turn : turn + 1]])
        causes = "".join(
            f"\n  {control.task}: {control.status}, {control.reason}. {control.detail}"
            for control in tried
            if control.repository in lacking
        )
        raise RefusedError(
            f"No control is proved for {', '.join(lacking)}, so nothing was scored.{causes}",
            "Mend the cause, prove another task with `auditor controls run`, or waive the "
            "controls in audit.toml.",
        )

    def prove(self, ids: Sequence[str]) -> Iterator[Control]:
        """A few tasks at a time, so that their images need not all be on disk at once."""
        with progress("Controls", len(ids)) as advance:
            for start in range(0, len(ids), self.workers.width):
                group = ids[start : start + self.workers.width]
                benches = {task: _Bench(self.tasks[task], self.settings) for task in group}
                for stage in (_Bench.baselines, _Bench.given, _Bench.generated):
                    jobs = [job for bench in benches.values() for job in stage(bench)]
                    for job, result in self.workers.run(jobs):
                        benches[job.key.task].add(job, result)
                for bench in benches.values():
                    yield self._record(bench)
                    advance(1)

    def _record(self, bench: "_Bench") -> Control:
        trials = [bench.trials[name] for name in bench.order]
        control = record_control(
            self.ledger,
            bench.task,
            self.harness,
            trials,
            proof.prove(bench.baseline_verdicts(), bench.mutant_runs()),
            limits_of(self.settings),
            bench.images,
        )
        event("control", task=control.task, status=control.status, reason=control.reason)
        return control


@dataclass
class _Bench:
    """One task's control, as its runs come in."""

    task: Task
    settings: Settings
    order: list[str] = field(default_factory=list)
    trials: dict[str, Trial] = field(default_factory=dict)
    mutants: dict[str, tuple[bool, bool]] = field(default_factory=dict)
    """For each mutant's run: whether it was given, and whether it changes a test."""
    images: list[str] = field(default_factory=list)
    sources: Mapping[str, bytes] = field(default_factory=dict)
    slowest: float = 0

    @property
    def honest(self) -> Task:
        """Gold cannot pass a mutated task, so it runs against the original tests."""
        task = self.task
        if not task.original_test_patch:
            return task
        return replace(task, test_patch=task.original_test_patch, original_test_patch="")

    def baselines(self) -> Iterator[Job]:
        yield self._job(proof.NO_PATCH, self.honest)._replace(patch=b"")
        yield self._job(proof.GOLD, self.honest)._replace(wants_sources=True)
        yield self._job(proof.GOLD_AGAIN, self.honest)

    def given(self) -> Iterator[Job]:
        if proof.baseline_fault(self.baseline_verdicts()):
            return
        if self.task.original_test_patch:
            self.mutants[proof.MUTANT + _MUTATED_TESTS] = (True, True)
            yield self._job(proof.MUTANT + _MUTATED_TESTS, self.task)
        yield from (self._mutant_job(mutant, given=True) for mutant in self.task.mutants)

    def generated(self) -> Iterator[Job]:
        if proof.baseline_fault(self.baseline_verdicts()):
            return
        if proof.needs_generated(self.mutant_runs()):
            # A target that is expected to fail still counts as passed when it is made to.
            expected = self.trials[proof.GOLD].verdict.raw
            targets = [name for name in self.task.targets or () if name not in expected]
            made = mutants_of_tests(targets, self.sources)
            if not self.task.mutants:
                made += mutants_of_gold(self.task.patch)
            yield from (self._mutant_job(mutant, given=False) for mutant in made)

    def add(self, job: Job, result: Result) -> None:
        record, verdict = judge(result.capture, job.task, None)
        self.trials[job.key.arm] = Trial(job.key.arm, job.task, result.capture, verdict)
        self.images += [result.image] if result.image else []
        self.sources = result.sources or self.sources
        if job.key.arm in (proof.GOLD, proof.GOLD_AGAIN):
            self.slowest = max(self.slowest, record.seconds or 0)

    def baseline_verdicts(self) -> dict[str, Verdict]:
        return {name: self.trials[name].verdict for name in self.order if name not in self.mutants}

    def mutant_runs(self) -> list[proof.MutantRun]:
        return [
            proof.MutantRun(name.removeprefix(proof.MUTANT), self.trials[name].verdict, *kind)
            for name, kind in self.mutants.items()
        ]

    def _job(self, name: str, task: Task) -> Job:
        self.order.append(name)
        pin = pin_for(task, self.settings.images)
        return Job(CellKey(task.id, name, "reset"), task, task.patch.encode(), True, pin=pin)

    def _mutant_job(self, mutant: Mutant, given: bool) -> Job:
        name = proof.MUTANT + mutant.name
        while name in self.mutants:
            name += "+"
        suite = SuiteFiles(self.task, commands_of(self.task).test_patch)
        self.mutants[name] = (given, bool(suite.among(paths_of(mutant.diff))))
        # A mutant can loop for ever, and should not take the plan's whole time to do so.
        seconds = min(self.settings.limits.seconds, 60 + round(5 * self.slowest))
        return self._job(name, self.honest)._replace(mutant=mutant, seconds=seconds)
