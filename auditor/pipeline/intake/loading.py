"""Finds the stored runs and loads their tasks, while the code that will judge them is imported.

Imports take as long as judging a few hundred cells, and use one core. So three things happen at
once: the workers parse the task file, one more process searches for runs, and this process imports.
That is why this module imports little at its top.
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
_RECORDING = "auditor.pipeline.intake.recording"


def load_runs_and_tasks(
    root: Path, path: PathLike, logs: str | None, tasks: RowSource | None, pool: Pool
) -> tuple[list[StoredRun], TaskSet | None]:
    """Return the runs at `root`, which the user calls `path`, and the tasks if any are given.

    With a pattern as `logs`, the one run is made of the files that match it.
    """
    if logs is not None:
        from auditor.harnesses.log_pattern import logs_run

        task_set = None if tasks is None else load_tasks(tasks, pool.map)
        _prepare_to_judge(pool)
        return [logs_run(root, Path(path), logs, task_set)], task_set

    search = _SearchForRuns(root, str(path), pool)

    def map_and_start_search(parse: Callable[[In], Out], parts: Iterable[In]) -> Iterable[Out]:
        parsed = pool.map(parse, parts)  # This returns as soon as the workers have begun.
        search.start()
        return parsed

    if is_path(tasks) and not Path(tasks).is_file():
        search.wait()  # It raises for a path that holds no run, before any tasks are downloaded.
    task_set = None if tasks is None else load_tasks(tasks, map_and_start_search)
    search.start()
    _prepare_to_judge(pool)
    return with_every_task(search.wait(), task_set), task_set


class _SearchForRuns:
    """A search in the background. It runs once, however often it is started or waited for."""

    def __init__(self, root: Path, shown_as: str, pool: Pool) -> None:
        self._root, self._shown_as, self._pool = root, shown_as, pool
        self._result: Callable[[], list[StoredRun]] | None = None

    def start(self) -> None:
        """Start the search, and import the code that records cells while it runs."""
        if self._result is None:
            # Both processes need the harnesses, so they are imported before the fork.
            import_module("auditor.harnesses.judging")
            from auditor.harnesses.discovery import find_runs

            self._result = cache(
                self._pool.run_in_background(find_runs, self._root, self._shown_as)
            )
            import_module(_RECORDING)

    def wait(self) -> list[StoredRun]:
        """Return the runs that were found, or raise what the search raised."""
        self.start()
        assert self._result is not None
        return self._result()


def _prepare_to_judge(pool: Pool) -> None:
    """Load once, in this process, what every worker would otherwise load for itself."""
    import_module(_RECORDING)
    this_release()  # This reads every source file, and its result is cached.
    pool.share_imports()
