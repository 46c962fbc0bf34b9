"""Runs pure functions in worker processes, holding only a few results in memory at a time."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from auditor.errors import UnavailableError
from auditor.files.scratch import scratch_folder

T = TypeVar("T")
In = TypeVar("In")
Out = TypeVar("Out")
_ChunkWork = Callable[[list[In]], Iterable[Out]]

_FORKS = sys.platform == "linux"
_CHUNK_SIZE = 32
_HALF_CHUNKS = 24
"""The first chunks are half as large, so that the workers end a small job together."""
_FEWEST_WORTH_SENDING = 64
_SECONDS_TO_EXIT = 1.0


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass(frozen=True)
class Shared(Generic[T]):
    """A large value that is sent to workers as the name of a file, which each loads once."""

    value: T
    path: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_shared, (self.path,)


class Pool:
    """A set of worker processes. With one worker, everything runs in the calling process.

    Create it before loading anything large, because a forked worker keeps a copy of all that the
    caller holds at that moment.
    """

    def __init__(self, workers: int | None) -> None:
        # Outside Linux a worker imports the caller's script again, so workers are opt-in there.
        self._workers = workers or (cores() if _FORKS else 1)
        self._stack = ExitStack()
        if self._workers > 1:
            self._executor = self._start_executor(self._workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._stack.close()
        if isinstance(error, BrokenExecutor):
            raise UnavailableError(
                "A worker process was killed, probably for lack of memory.",
                "Run the same command again with --workers 1. Recorded cells are kept.",
            ) from error

    def _start_executor(self, size: int) -> Executor:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        context = multiprocessing.get_context("fork" if _FORKS else "spawn")
        executor = ProcessPoolExecutor(size, context, _initialize_worker)
        self._stack.callback(executor.shutdown, cancel_futures=True)
        with _ctrl_c_delayed():
            executor.submit(int)  # The first task starts the workers.
            if _FORKS:
                _guard_against_kills(executor)
        return executor

    def share_imports(self) -> None:
        """Replace the workers with new ones, which inherit the modules imported since.

        This waits for any work that the old ones still have.
        """
        if self._workers > 1 and _FORKS:
            self._executor.shutdown()
            self._executor = self._start_executor(self._workers)

    def run_in_background(self, work: Callable[..., Out], *arguments: Any) -> Callable[[], Out]:
        """Start one call, and return a function that waits for its result.

        The call has a process of its own, which then ends and so gives its memory back.
        """
        if self._workers == 1:
            return partial(work, *arguments)
        executor = self._start_executor(1)
        future = executor.submit(_pickled_result, work, *arguments)

        def result() -> Out:
            executor.shutdown()
            value: Out = pickle.loads(future.result())
            return value

        return result

    def map(self, work: Callable[[In], Out], inputs: Iterable[In]) -> Iterator[Out]:
        """Apply `work` to each input, and return the results in order.

        The workers start at once. A few inputs are not worth sending, and run in this process.
        """
        return self.map_chunks(partial(map, work), inputs)

    def map_chunks(self, work: _ChunkWork[In, Out], inputs: Iterable[In]) -> Iterator[Out]:
        """Do as `map` does, for a function that takes a list of inputs at a time."""
        inputs = iter(inputs)
        first = list(islice(inputs, _FEWEST_WORTH_SENDING))
        inputs = chain(first, inputs)
        sizes = chain(repeat(_CHUNK_SIZE // 2, _HALF_CHUNKS), repeat(_CHUNK_SIZE))
        chunks = iter(lambda: list(islice(inputs, next(sizes))), [])
        if self._workers == 1 or len(first) < _FEWEST_WORTH_SENDING:
            return chain.from_iterable(map(work, chunks))
        sent = (self._executor.submit(_run_chunk, work, chunk) for chunk in chunks)
        # Queue enough chunks to keep the workers busy while the caller commits a batch.
        pending = deque(islice(sent, max(4 * self._workers, 24)))

        def results() -> Iterator[Out]:
            while pending:
                pending.extend(islice(sent, 1))
                yield from pending.popleft().result()

        return results()

    def scratch(self) -> Path:
        """Make a folder for files that the workers read. It is removed when the pool closes."""
        return self._stack.enter_context(scratch_folder())

    def shared(self, value: T) -> "Shared[T]":
        """Wrap a large value, so that it is not pickled again for every chunk of work."""
        path = self.scratch() / "shared"
        if self._workers > 1:
            with path.open("wb") as file:
                pickle.dump(value, file)
        return Shared(value, str(path))


@contextmanager
def _ctrl_c_delayed() -> Iterator[None]:
    """Hold Ctrl-C back until the end. Python drops one that arrives while it forks."""
    if not _FORKS:
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _guard_against_kills(executor: Any) -> None:
    """Keep a `ProcessPoolExecutor` from waiting for ever after one of its workers is killed.

    The worker may have sent half of a result, or held a lock that the others need. The executor
    sees the end of its pipe only when no process can write to it. It has no public way to do this.
    """
    from multiprocessing.connection import wait

    executor._result_queue._writer.close()
    workers = list(executor._processes.values())

    def end_together() -> None:
        # No worker exits by itself until all of the work is done.
        wait([worker.sentinel for worker in workers])
        for worker in workers:
            if not wait([worker.sentinel], _SECONDS_TO_EXIT):
                worker.kill()

    threading.Thread(target=end_together, daemon=True).start()


def _initialize_worker() -> None:
    """Set up a new worker. Ctrl-C is left to the parent, which then stops the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # glibc returns freed memory to the system, and each group of logs would fault it in again.
    # Once it has freed a block this large, it keeps that much.
    bytes(8 << 20)
    gc.freeze()
    gc.set_threshold(300_000)  # Parsing makes many small tuples, and next to no cycles.


def _exit_with_parent() -> None:
    """End this worker if its parent is killed, so that no orphan is left behind."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


@cache
def _load_shared(path: str) -> Shared[Any]:
    with open(path, "rb") as file:
        return Shared(pickle.load(file), path)


def _run_chunk(work: _ChunkWork[In, Out], chunk: list[In]) -> list[Out]:
    return list(work(chunk))


def _pickled_result(work: Callable[..., object], *arguments: Any) -> bytes:
    """Pickle the result, so that the caller unpickles it and the executor's thread does not.

    Unpickling imports modules, and two threads that import at the same time can break each other.
    """
    return pickle.dumps(work(*arguments))
