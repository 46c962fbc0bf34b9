import contextlib
import json
import os
import signal
import sqlite3
import tempfile
import uuid

import pytest
import sqlalchemy as sa
from click.testing import CliRunner
from hypothesis import settings

from auditor.cli import main
from auditor.pipeline import pool
from tests.support import containers
from tests.support.benchmarks import Benchmark
from tests.support.conduct import examined_run
from tests.support.services import Postgres, new_database

pytest_plugins = ["tests.support.workloads"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Environments are slow to build, so all tests and later runs share them, apart from the user's.
os.environ.setdefault("AUDITOR_CACHE", f"{tempfile.gettempdir()}/auditor-tests-{os.getuid()}")
# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val, argname):
    """Keeps bytes out of a test's name. Every worker must collect the same names, and a gzip or
    zip file holds the time at which it was made."""
    return argname if isinstance(val, bytes) else None


@sa.event.listens_for(sa.Engine, "connect")
def do_not_wait_for_the_disk(driver, _):
    if isinstance(driver, sqlite3.Connection):
        with contextlib.suppress(sqlite3.Error):  # Some tests open files that are no database.
            driver.execute("PRAGMA synchronous = OFF")


@pytest.fixture(autouse=True, scope="session")
def one_worker_by_default():
    """Forking pytest is slow. A test of the workers asks for them, or starts its own process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "cores", lambda: 1)
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty working folder, with no ledger or configuration from outside."""
    monkeypatch.chdir(tmp_path)
    for name in ("AUDITOR_LEDGER", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def cli(home):
    """Runs a command in `home`. An exception that escapes it fails the test."""

    def run(*arguments, status=0, input=None):
        words = list(map(str, arguments))
        result = CliRunner().invoke(main, words, input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def as_json(*arguments, status=0):
        return json.loads(run(*arguments, "--format", "json", status=status).stdout)

    run.json = as_json
    return run


@pytest.fixture(scope="session")
def postgres_server():
    if url := os.environ.get("AUDITOR_TEST_POSTGRES"):
        yield url
        return
    server = Postgres()
    yield server.url
    server.close()


@pytest.fixture
def postgres_ledger(postgres_server):
    return new_database(postgres_server, f"ledger_{uuid.uuid4().hex}")


@pytest.fixture(params=["sqlite", "postgres"])
def ledger(request, home, monkeypatch):
    """The location of a new ledger on each database, also set as AUDITOR_LEDGER."""
    on_sqlite = request.param == "sqlite"
    location = (
        str(home / "ledger.sqlite") if on_sqlite else request.getfixturevalue("postgres_ledger")
    )
    monkeypatch.setenv("AUDITOR_LEDGER", location)
    return location


@pytest.fixture
def benchmark(home):
    return Benchmark(home)


@pytest.fixture(scope="session")
def docker():
    return containers.docker_api()


@pytest.fixture(scope="session")
def base_image(docker):
    return containers.base_image(docker)


@pytest.fixture
def examined(cli, home):
    """The namespace `nightly` of `examined_run`, whose transcripts are in the folder `agent`."""
    run = examined_run(home / "run", home / "agent")
    cli("audit", run.root, "--tasks", run.tasks, "--transcripts", "agent", "--workers", 1)
    return run
