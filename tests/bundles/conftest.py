import pytest

import auditor
from tests.support.studies import WAIVED, write_run, write_tasks


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A folder with a ledger, whose namespace `nightly` is exported as audit.zip. Only read it."""
    folder = tmp_path_factory.mktemp("published")
    write_tasks(folder, 5)
    (folder / "audit.toml").write_text(WAIVED)
    where = {"ledger": folder / "ledger.sqlite", "config": folder / "audit.toml"}
    auditor.audit(write_run(folder, "nightly", "PFRE0"), tasks=folder / "tasks.jsonl", **where)
    auditor.export("nightly", folder / "audit.zip", **where)
    return folder


@pytest.fixture
def bundle(published):
    return published / "audit.zip"


@pytest.fixture
def author(cli, published):
    """Runs a command on the author's ledger."""
    where = ("--ledger", published / "ledger.sqlite", "--config", published / "audit.toml")
    return lambda *arguments, status=0: cli(*where, *arguments, status=status)


@pytest.fixture
def refused(cli):
    """The problems for which `verify` exits 1 on a file, as one text."""
    return lambda *arguments: "\n".join(cli.json("verify", *arguments, status=1)["problems"])
