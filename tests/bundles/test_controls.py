import pytest

from auditor.evidence.task import Task
from tests.support import runs
from tests.support.bundles import Forgery, members
from tests.support.planted import EVERY_LINE, leaks
from tests.support.stored_controls import stored_control
from tests.support.studies import record, task_id, write_tasks

ELSEWHERE = ("--ledger", "elsewhere.sqlite")
WAIVED = '[policy]\nwaive = ["image"]\n'
SHOP, BANK = task_id(0), task_id(1)


def control(name, mutant=runs.FAILING):
    task = Task(name, targets=(runs.TARGET,), guards=(runs.GUARD,))
    return stored_control(task, runs.FAILING, runs.PASSING, mutant, runs.APPLIED + EVERY_LINE)


@pytest.fixture(autouse=True)
def controlled(cli, home):
    """audit.zip, of two cells. The control is proved for the shop's, and not for the bank's."""
    write_tasks(home, 2)
    (home / "audit.toml").write_text(WAIVED)
    record(cli, home, "nightly", "PF")
    statuses = [control(SHOP), control(BANK, runs.PASSING), control("hush__hush-1")]
    assert [one.status for one in statuses] == ["proved", "failed", "proved"]
    cli("export", "nightly", "--out", "audit.zip")


def test_the_controls_that_bear_on_the_table_travel_and_are_judged_again(cli):
    result = cli.json("verify", "audit.zip")
    assert (result["table"]["counted"], result["rejudged"]) == (1, 2 + 2 * 4)
    published = b"".join(members("audit.zip").values())
    assert leaks(published) == []
    assert b"hush" not in published


def test_a_control_cannot_be_called_proved(refused):
    forgery = Forgery("audit.zip")
    forgery.bodies("control")[1]["status"] = "proved"
    forgery.manifest["table"] = {**forgery.manifest["table"], "counted": 2}
    assert "proved, but its runs give no_mutant_caught" in refused(forgery.save("x.zip"))


def test_a_control_run_cannot_be_swapped_or_dropped(refused):
    forgery = Forgery("audit.zip")
    cell = forgery.cell(BANK, "mutant:halved")
    cell["category"] = "suite_failure"
    assert "the evidence gives suite_pass" in refused(forgery.save("x.zip"))
    forgery.drop(cell)
    assert "was dropped" in refused(forgery.save("x.zip"))


def test_a_control_cannot_be_lent_to_another_repository_or_made_of_nothing(refused):
    forgery = Forgery("audit.zip")
    forgery.bodies("control")[0]["repository"] = "acme/bank"
    assert "from another repository" in refused(forgery.save("x.zip"))
    forgery = Forgery("audit.zip")
    forged = {**forgery.bodies("control")[0], "task": "acme__bank-9", "runs": []}
    forgery.lines.append({"kind": "control", "namespace": "", "key": "x", "body": forged})
    assert "has no run no-patch" in refused(forgery.save("x.zip"))


def test_a_strangers_controls_prove_nothing_until_they_are_trusted(cli):
    cli(*ELSEWHERE, "audit", "runs/nightly", "--tasks", "tasks.jsonl", "--namespace", "mine")
    said = " ".join(cli(*ELSEWHERE, "import", "audit.zip").stdout.split())
    assert "differs from the author's: counted 0, not 1." in said
    assert "--trust-controls" in said
    assert cli.json(*ELSEWHERE, "table", "mine")["counted"] == 0
    trusted = cli.json(*ELSEWHERE, "import", "audit.zip", "--trust-controls")
    assert trusted["table"] == cli.json("table", "nightly")
    assert cli.json(*ELSEWHERE, "table", "mine")["counted"] == 1
    assert "--trust-controls" not in cli(*ELSEWHERE, "import", "audit.zip").stdout
    cli(*ELSEWHERE, "verify")


def test_a_control_on_an_excluded_task_has_no_evidence_and_verify_warns(cli, home):
    (home / "audit.toml").write_text(f'{WAIVED}[[exclusions]]\ntask = "{SHOP}"\nreason = "gate"\n')
    cli("export", "nightly", "--out", "audit.zip")
    assert Forgery("audit.zip").cell(SHOP, "gold")["files"] == {}
    assert SHOP in cli.json("verify", "audit.zip")["warnings"][0]
    (home / "audit.toml").write_text(WAIVED)
    cli(*ELSEWHERE, "import", "audit.zip", "--trust-controls")
    cli(*ELSEWHERE, "export", "nightly", "--out", "again.zip")
    assert members("again.zip")["entries.jsonl"].count(b'"files":{}') == 5
    cli("verify", "again.zip")
