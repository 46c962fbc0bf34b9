"""Finds the stored runs and loads their tasks, while the code that will judge them is imported.

Imports take as long as judging a few hundred cells, and use one core. So this module imports
little, and the workers have something to do during the rest.
"""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from auditor.config.settings import PathLike
from auditor.datasets.given_rows import RowSource, is_path
from auditor.datasets.tasks import TaskSet, load_tasks
from auditor.harnesses.base import StoredRun
from auditor.identity.build import this_release
from auditor.pipeline.intake.whole_benchmarks import with_every_task
from auditor.pipeline.pool import Pool

In = TypeVar("In")
Out = TypeVar("Out")


def load_runs_and_tasks(
    root: Path, path: PathLike, logs: str | None, tasks: RowSource | None, pool: Pool
) -> tuple[list[StoredRun], TaskSet | None]:
    """Return the runs at `root`, which the user calls `path`, and the tasks if any are given.

    With a pattern as `logs`, the one run is made of the files that match it.
    """

    @cache
    def start_search() -> Callable[[], list[StoredRun]]:
        import_module("auditor.harnesses.judging")  # The search needs it, and so does this process.
        from auditor.harnesses.discovery import find_runs

        found = pool.run_in_background(find_runs, root, str(path)) if logs is None else list
        import_module("auditor.pipeline.intake.recording")
        return found

    def spread(work: Callable[[In], Out], inputs: Iterable[In]) -> Iterable[Out]:
        results = pool.map(work, inputs)
        start_search()
        return results

    found = cache(lambda: start_search()())
    if is_path(tasks) and not Path(tasks).is_file():
        found()  # Nothing is downloaded for a path that holds no run.
    task_set = None if tasks is None else load_tasks(tasks, spread)
    start_search()
    this_release()  # This is cached. It reads every source file, which can overlap the search.
    pool.share_imports()
    if logs is None:
        return with_every_task(found(), task_set), task_set
    from auditor.harnesses.log_pattern import logs_run

    return [logs_run(root, Path(path), logs, task_set)], task_set
