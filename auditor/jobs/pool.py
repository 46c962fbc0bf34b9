"""Spreads pure work over the machine's cores, holding only a few results at a time."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Generic, TypeVar

from auditor.errors import UnavailableError

Shared = TypeVar("Shared")
In = TypeVar("In")
Out = TypeVar("Out")

_CHUNK = 16
_FEWEST_WORTH_A_PROCESS = 64
_shared: Any = None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Pool(Generic[Shared]):
    """`shared` reaches each worker once, and is the first argument of every call."""

    def __init__(self, shared: Shared, executor: Any = None, workers: int = 1) -> None:
        self._shared, self._executor, self._window = shared, executor, 3 * workers

    def map(self, work: Callable[[Shared, In], Out], inputs: Iterable[In]) -> Iterator[Out]:
        if self._executor is None:
            yield from (work(self._shared, one) for one in inputs)
            return
        inputs = iter(inputs)
        pending: deque[Any] = deque()
        while chunk := list(islice(inputs, _CHUNK)):
            pending.append(self._executor.submit(_work_through, work, chunk))
            if len(pending) > self._window:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


@contextmanager
def pool(shared: Shared, size: int, workers: int | None) -> Iterator[Pool[Shared]]:
    """Enter this before the ledger is opened: the workers then hold no connection to it."""
    # Elsewhere a worker re-imports the caller's script, so a library must not start one unasked.
    forks = sys.platform == "linux"
    workers = min(workers or (cores() if forks else 1), size // _FEWEST_WORTH_A_PROCESS)
    if workers < 2:
        yield Pool(shared)
        return
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if forks else "spawn")
    executor = ProcessPoolExecutor(workers, context, _start, (shared,))
    try:
        executor.submit(int)  # The first task starts the workers.
        yield Pool(shared, executor, workers)
    except BrokenProcessPool as error:
        raise UnavailableError(
            "A worker process was killed, probably for lack of memory.",
            "Run the same command again with --workers 1. Recorded cells are kept.",
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


def _start(shared: Any) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_through(work: Callable[[Any, In], Out], chunk: list[In]) -> list[Out]:
    return [work(_shared, one) for one in chunk]
