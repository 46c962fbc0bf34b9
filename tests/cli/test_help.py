"""What someone who does not know the commands is told."""

import subprocess
import sys

import pytest

from auditor.cli import main


@pytest.mark.parametrize("group", [(), ("plan",), ("controls",), ("tasks",)])
def test_no_summary_of_a_command_is_cut_short(cli, group):
    summaries = cli(*group, "--help").stdout.partition("--help  ")[2].splitlines()[1:]
    assert summaries
    assert [line for line in summaries if line.endswith("...")] == []


def test_a_global_option_after_the_command_is_told_its_place(cli):
    assert "goes before the command" in cli("table", "nightly", "--ledger", "x", status=2).stderr
    assert "No such option" in cli("table", "nightly", "--colour", status=2).stderr


def test_each_command_stands_under_the_question_that_it_answers(cli):
    groups = cli("--help").stdout.partition("--help  ")[2].split("\n\n")[1:]
    listed = {
        question: [line.split()[0] for line in lines]
        for question, *lines in map(str.splitlines, groups)
    }
    assert all(question.endswith("?") for question in listed)
    assert listed["Was the pass earned?"] == ["examine"]
    assert sorted(name for names in listed.values() for name in names) == sorted(main.commands)


def test_a_command_is_imported_only_when_it_is_named():
    code = (
        "import sys; from auditor.cli import main\n"
        "print(main.get_command(None, 'table').name, 'auditor.cli.score' in sys.modules)\n"
        "print(main.get_command(None, 'import').name, main.get_command(None, 'import_bundle'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["table", "False", "import", "None"]
