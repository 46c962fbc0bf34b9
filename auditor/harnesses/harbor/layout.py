"""Groups trials into jobs, and gives each trial its cell."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from auditor.evidence.json_access import JsonObject, int_at, object_at, string_at, strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import CONFLICT, Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.wording import plural, some
from auditor.files.json_files import load_object, read_both_ends
from auditor.harnesses.base import StoredRun
from auditor.harnesses.extracts import extract
from auditor.harnesses.harbor import names
from auditor.harnesses.harbor.lists import listed_task, task_files, task_folders, task_texts
from auditor.harnesses.harbor.trial import CONFIG, RESULT, TRIAL, Trial, identify, trial_files
from auditor.harnesses.lost_claims import unreadable_summary

_NUMBER = regex(r"[0-9]+")


@dataclass
class _Store:
    """One job's trials, by cell."""

    trials: dict[CellKey, list[Trial]] = field(default_factory=dict)
    """Each cell's trial, and any copies of it."""
    lists: dict[CellKey, Path] = field(default_factory=dict)
    """For each cell that has one, the file with its task's lists of tests."""
    task_folders: dict[CellKey, Path] = field(default_factory=dict)
    """For each cell that has one, its task's folder in a data set beside the job."""
    lost: dict[CellKey, bytes] = field(default_factory=dict)
    """What the job's summary says about trials whose folders are missing."""
    _latest: tuple[Path, Task | None] | None = None

    def load(self, key: CellKey) -> Capture:
        """Read a trial's files, and note a conflict if a copy of the trial differs from it."""
        if key not in self.trials:
            return Capture("harbor", {TRIAL: self.lost[key]} if key in self.lost else {})
        first, *copies = self.trials[key]
        files = trial_files(first.folder)
        if any(trial_files(copy.folder) != files for copy in copies):
            files[CONFLICT] = f"{len(copies) + 1} folders hold the trial {first.name}.".encode()
        return Capture("harbor", files)

    def declared(self, key: CellKey) -> Task | None:
        """Build the task from its lists of tests and its checksum, if either is known."""
        checksum = self.trials[key][0].checksum if key in self.trials else ""
        task = self.listed(self.lists[key]) if key in self.lists else None
        if task or checksum:
            return replace(task or Task(key.task), id=key.task, checksum=checksum)
        return None

    def texts(self, key: CellKey) -> dict[str, str]:
        """Read the instruction and the patches in the folder of a cell's task."""
        return task_texts(self.task_folders[key]) if key in self.task_folders else {}

    def listed(self, path: Path) -> Task | None:
        """Read a task's lists of tests, caching the most recent file."""
        # Cells come sorted by task, and one task's lists can have tens of thousands of names.
        if self._latest is None or self._latest[0] != path:
            self._latest = path, listed_task(path)
        return self._latest[1]


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim a trial's folder. A job's folder has files of the same names, and is not claimed."""
    described = [name for name in (RESULT, CONFIG) if name in files]
    if not described or "job.log" in files:
        return
    for name in described:
        text = read_both_ends(folder / name)
        if b'"n_total_trials"' in text:
            return
        if b'"trial_name"' in text:
            yield folder
            return
    if "trial.log" in files or any((folder / "verifier").glob("reward.*")):
        yield folder


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each job, and one for all the trials that are outside any job."""
    if list(claimed) == [root]:
        return [_run(root.name, [identify(root)], None)]
    jobs: dict[Path | None, list[Trial]] = defaultdict(list)
    for folder in claimed:
        # Harbor names a trial TASK__SUFFIX. Any other was moved out of its job.
        in_job = "__" in folder.name or (folder.parent / "job.log").is_file()
        jobs[folder.parent if in_job else None].append(identify(folder))
    return [_run((job or root).name, trials, job) for job, trials in jobs.items()]


def _run(name: str, trials: list[Trial], job: Path | None) -> StoredRun:
    trials.sort(key=lambda trial: (trial.started if job else "", _natural_order(trial.folder)))
    store, attempts = _Store(), Counter[tuple[str, str]]()

    def next_key(task: str, arm: str) -> CellKey:
        attempts[task, arm] += 1
        return CellKey(task, arm, "reset", attempts[task, arm])

    tasks, arms = names.task_ids(trials), names.arms(trials, bool(job))
    prefixes = names.dataset_prefixes(trials, tasks, bool(job))
    assigned_keys: dict[tuple[str, str, str], CellKey] = {}
    for trial, prefix, task, arm in zip(trials, prefixes, tasks, arms, strict=True):
        # Lists are found by the task's name, so they could be those of its namesake.
        candidates = () if prefix else task_files(trial)
        path = next((path for path in candidates if store.listed(path)), None)
        listed = store.listed(path) if path else None
        task = listed.id if listed else prefix + task
        if (task, arm, trial.name) not in assigned_keys:
            assigned_keys[task, arm, trial.name] = next_key(task, arm)
        key = assigned_keys[task, arm, trial.name]
        store.trials.setdefault(key, []).append(trial)
        if path:
            store.lists[key] = path
        task_folder = path.parents[1] if path else next(task_folders(trial), None)
        if task_folder and not prefix:
            store.task_folders[key] = task_folder

    summary = load_object(job / RESULT) if job else {}
    present = {name for trial in trials for name in (trial.name, trial.folder.name)}
    for lost, facts in sorted(_trials_in_summary(summary).items()):
        if lost not in present:
            arm = arms[0] if len(set(arms)) == 1 else "unknown"
            store.lost[next_key(lost.rpartition("__")[0] or lost, arm)] = extract(facts)
    keys = sorted([*store.trials, *store.lost])
    folders = {trial.folder: key for key, copies in store.trials.items() for trial in copies}
    run = StoredRun(
        name, "harbor", keys, store.load, store.declared, folders=folders, texts=store.texts
    )
    return run.with_notes(
        *_notes(store, len(keys), int_at(summary, "n_total_trials") or 0),
        *names.notes(trials, bool(job)),
        *(unreadable_summary(job / RESULT) if job else ()),
    )


def _natural_order(folder: Path) -> str:
    """Return a sort key that puts `run_2` before `run_10`."""
    return _NUMBER.sub(lambda number: number[0].zfill(12), folder.as_posix())


def _trials_in_summary(summary: JsonObject) -> dict[str, JsonObject]:
    """Return the rewards of each trial that the job's `result.json` names."""
    facts: dict[str, JsonObject] = defaultdict(lambda: {"folder": "absent", "rewards": {}})
    evals = object_at(summary, "stats", "evals")
    for stats in (object_at(evals, name) for name in evals):
        for trials in object_at(stats, "exception_stats").values():
            facts.update({name: facts[name] for name in strings_at(trials)})
        rewards = object_at(stats, "reward_stats")
        for kind in rewards:
            for value, trials in object_at(rewards, kind).items():
                for name in strings_at(trials):
                    facts[name]["rewards"][kind] = value
    return {string_at(name): fact for name, fact in facts.items() if name}


def _notes(store: _Store, cells: int, planned: int) -> Iterator[str]:
    if planned > cells:
        yield (
            f"The job planned {planned} trials and names only {cells}. The other "
            f"{planned - cells} never started, and are outside the total."
        )
    copies = [copy.folder.name for _, *others in store.trials.values() for copy in others]
    if copies:
        folders = plural(len(copies), "folder")
        yield f"Not counted again, as a copy of another trial: {folders}: {some(copies, 10)}."
    if store.lists:
        yield f"The lists of {len(store.lists)} trials come from their tasks' tests/config.json."
    if len(store.lists) < len(store.trials):
        yield "Where a task has no lists, every test that its verifier reports is a target."
