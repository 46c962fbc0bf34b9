"""The ledger and the bundles of format 2 still open, verify, import and print what they did."""

import pytest

from tests.compatibility.released import (
    FORMAT_2,
    OF_NEW_ENTRIES,
    SENTENCES,
    copy_inputs,
    copy_ledger,
    differences,
    load,
    run_again,
)

COMMANDS = load("commands.json", FORMAT_2)
HEAD = load("output/verify-ledger.json", FORMAT_2)["head"]


@pytest.fixture(autouse=True)
def inputs(home):
    copy_inputs(FORMAT_2, home)


@pytest.mark.parametrize("name", COMMANDS["read"])
def test_a_command_that_reads_the_ledger_or_a_bundle(cli, home, name):
    copy_ledger(FORMAT_2, home)
    assert run_again(cli, "read", name, release=FORMAT_2) == []


def test_the_commands_that_add_to_the_ledger(cli, home):
    copy_ledger(FORMAT_2, home)
    for name in COMMANDS["extend"]:
        assert run_again(cli, "extend", name, OF_NEW_ENTRIES, FORMAT_2) == []
    assert cli.json("verify", "--head", HEAD)["ok"]


@pytest.mark.parametrize("bundle", ["transcripts", "rounds", "replayed"])
def test_a_bundle_imports_into_a_new_ledger(cli, bundle):
    today = cli.json("import", f"{bundle}.zip", "--trust-controls")
    released = load(f"output/verify-{bundle}.json", FORMAT_2)["table"]
    assert list(differences(released, today["table"], "table", SENTENCES)) == []
    assert cli.json("verify")["ok"]
