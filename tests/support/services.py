"""Real services for tests. Without one, a test skips on a laptop and fails in CI."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    """A private PostgreSQL cluster on loopback, which a test may stop and start."""

    def __init__(self):
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        if not any(found):
            unavailable("PostgreSQL's server programs are not installed")
        self._programs = Path(next(filter(None, found))).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="auditor-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port = free_port()
        self.url = f"postgresql://auditor@127.0.0.1:{self._port}/postgres"
        self.socket_url = f"postgresql://auditor@/postgres?host={self._folder}&port={self._port}"
        self._run("initdb", "--auth=trust", "--username=auditor", "--no-sync", "--encoding=UTF8")
        self.start()

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def close(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, "-D", "data", *arguments],
            cwd=self._folder,
            user=self._user,
            env={"LC_ALL": "C", "PATH": os.environ["PATH"]},
            check=True,
            stdout=subprocess.DEVNULL,
        )


def new_database(server, name, options=""):
    import psycopg

    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f'CREATE DATABASE "{name}" {options}')
    return f"{server.rpartition('/')[0]}/{name}"
