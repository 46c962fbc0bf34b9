"""Spreads pure work over the machine's cores, holding only a few results at a time."""

import gc
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import IO, Any, Generic, TypeVar

from auditor.errors import UnavailableError

Shared = TypeVar("Shared")
In = TypeVar("In")
Out = TypeVar("Out")

_CHUNK = 32
_FEWEST_WORTH_SENDING = 64


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Pool:
    def __init__(
        self, executor: Any = None, workers: int = 1, file: IO[bytes] | None = None
    ) -> None:
        self._executor, self._window, self._file = executor, 4 * workers, file

    def begin(self, work: Callable[..., Out], *arguments: Any) -> Callable[[], Out]:
        """Start one call beside the caller's own work. What it returns waits for the result."""
        if self._executor is None:
            return partial(work, *arguments)
        result: Callable[[], Out] = self._executor.submit(work, *arguments).result
        return result

    def sharing(self, shared: Shared, size: int) -> "Mapper[Shared]":
        """`shared` reaches each worker once. `size` is how many calls there will be."""
        if self._file is None or size < _FEWEST_WORTH_SENDING:
            return Mapper(shared)
        pickle.dump(shared, self._file)
        self._file.flush()
        return Mapper(
            shared, partial(self._executor.submit, _work_through, self._file.name), self._window
        )


@dataclass(frozen=True)
class Mapper(Generic[Shared]):
    shared: Shared
    submit: Callable[..., Any] | None = None
    window: int = 0

    def map(self, work: Callable[[Shared, In], Out], inputs: Iterable[In]) -> Iterator[Out]:
        if self.submit is None:
            yield from (work(self.shared, one) for one in inputs)
            return
        inputs = iter(inputs)
        pending: deque[Any] = deque()
        while chunk := list(islice(inputs, _CHUNK)):
            pending.append(self.submit(work, chunk))
            if len(pending) > self.window:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


@contextmanager
def pool(workers: int | None) -> Iterator[Pool]:
    """Enter this first: a forked worker keeps a copy of all that the caller holds by then."""
    # Elsewhere a worker re-imports the caller's script, so a library must not start one unasked.
    forks = sys.platform == "linux"
    workers = workers or (cores() if forks else 1)
    if workers < 2:
        yield Pool()
        return
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if forks else "spawn")
    executor = ProcessPoolExecutor(workers, context, _start)
    try:
        executor.submit(int)  # The first task starts the workers.
        with tempfile.NamedTemporaryFile(prefix="auditor-") as file:
            yield Pool(executor, workers, file)
    except BrokenProcessPool as error:
        raise UnavailableError(
            "A worker process was killed, probably for lack of memory.",
            "Run the same command again with --workers 1. Recorded cells are kept.",
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(50_000)  # Parsing makes many small tuples, and next to no cycles.


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _shared(path: str) -> Any:
    with open(path, "rb") as file:
        return pickle.load(file)


def _work_through(path: str, work: Callable[[Any, In], Out], chunk: list[In]) -> list[Out]:
    return [work(_shared(path), one) for one in chunk]
