"""Workers that are replaced, interrupted or killed."""

import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import pytest

from auditor.errors import InputError, UnavailableError
from auditor.pipeline.pool import Pool

forks = pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked only on Linux.")


def refuse(name):
    raise InputError(f"{name} is wrong.", "Fix it.")


def die_while_sending(number):
    def send_a_part(connection, message):
        os.write(connection.fileno(), message[:6])
        os.kill(os.getpid(), signal.SIGKILL)

    if number == 0:
        Connection._send = send_a_part


@forks
@pytest.mark.parametrize("workers", [1, 2])
def test_a_call_in_the_background_gives_its_result_or_its_error(workers):
    with Pool(workers) as pool:
        process, refusal = pool.run_in_background(os.getpid), pool.run_in_background(refuse, "It")
        assert (process() == os.getpid()) == (workers == 1)
        with pytest.raises(InputError, match="It is wrong"):
            refusal()


@forks
def test_new_workers_have_what_the_caller_has_loaded_since(monkeypatch):
    with Pool(2) as pool:
        monkeypatch.setenv("LOADED", "late")
        assert set(pool.map(os.getenv, ["LOADED"] * 64)) == {None}
        pool.share_imports()
        assert set(pool.map(os.getenv, ["LOADED"] * 64)) == {"late"}


@forks
def test_ctrl_c_during_a_fork_is_not_lost(monkeypatch):
    def interrupted_fork(fork=os.fork):
        with suppress(KeyboardInterrupt):  # As Python does in the hooks that it runs at a fork.
            signal.raise_signal(signal.SIGINT)
        return fork()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Pool(2) as pool:
            monkeypatch.setattr(os, "fork", interrupted_fork)
            with pytest.raises(KeyboardInterrupt):
                pool.share_imports()
    finally:
        signal.signal(signal.SIGINT, before)


@forks
def test_a_worker_that_is_killed_while_it_sends_a_result_stops_the_job(monkeypatch):
    monkeypatch.setattr("auditor.pipeline.pool._SECONDS_TO_EXIT", 0.01)
    with pytest.raises(UnavailableError, match="was killed"), Pool(2) as pool:
        list(pool.map(die_while_sending, range(64)))
