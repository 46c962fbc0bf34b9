import re

import pytest

import auditor
from auditor.config.loading import load_settings
from auditor.datasets.tasks import load_tasks
from auditor.errors import InputError
from auditor.evidence.record import CellKey
from auditor.pipeline.plans.planning import plan_for
from auditor.plans.protocol import Selection
from auditor.plans.roster import PlannedCell, decode_roster
from tests.support.corpus import ROOT
from tests.support.studies import (
    PLAN,
    WAIVED,
    configure,
    head,
    record,
    task_id,
    words,
    write_run,
    write_tasks,
)

GAIN = ("--criterion", "gain", "--reason", "Too bold")


@pytest.fixture
def drafted(home):
    write_tasks(home, 8)
    configure(home, WAIVED + PLAN)


@pytest.fixture
def frozen(drafted, cli):
    return cli.json("plan", "freeze")


def test_a_study_from_freezing_to_amendment(ledger, drafted, cli, home):
    plan = cli.json("plan", "freeze")
    assert (plan["cells"], plan["status"]) == (24, "preregistered")
    record(cli, home, "old", "PPFFFFFF")
    record(cli, home, "new", "PPPFFFFF")
    table = cli.json("table", "new")
    assert (table["plan"], table["design"]) == (plan["plan"], "apply-and-reveal")
    assert table["preregistered"]

    state = cli.json("plan", "amend", *GAIN, "--reading", "Any gain", "--at-least", "0.1")
    assert [(c["outcome"], c["amendment"]) for c in state["criteria"]] == [
        ("failed", None),
        ("met", 1),
    ]
    assert not cli.json("table", "old")["preregistered"]
    said = words(cli("table", "old"))
    assert "is at least 25 points. Its outcome: failed (+12.5 points)" in said
    assert "Revised reading: Any gain." in said
    assert "pre-registered" not in said
    cli("verify")


def test_freezing_twice_changes_nothing(frozen, cli):
    before = head()
    assert cli.json("plan", "freeze")["plan"] == frozen["plan"]
    assert head() == before


def test_the_hash_ignores_the_place_and_order_of_the_tasks(frozen, cli, home):
    (home / "elsewhere").mkdir()
    rows = (home / "tasks.jsonl").read_text().splitlines()
    (home / "elsewhere/rows.jsonl").write_text("\n".join(reversed(rows)))
    configure(home / "elsewhere", WAIVED + PLAN.replace("tasks.jsonl", "rows.jsonl"))
    again = cli.json("--config", "elsewhere/audit.toml", "--ledger", "b.db", "plan", "freeze")
    assert again["plan"] == frozen["plan"]


def test_planned_cells_with_no_evidence_are_missing(frozen, cli, home):
    cli("audit", write_run(home, "old", "PPFFFF--"))
    table = cli.json("table", "old")
    assert (table["total"], table["categories"]["missing_evidence"]) == (8, 2)
    assert table["finished"]
    assert table["bounds"] == {"low": 2 / 8, "high": 4 / 8}
    cli("check", "old", status=1)
    cli("audit", "runs/old")


@pytest.mark.parametrize(
    ("name", "letters", "options", "message"),
    [
        ("old", "PPPPPPPPP", (), "no task acme__docs-08"),
        ("other", "P", (), "no arm other"),
        ("old", "P", ("--mode", "kept"), "no mode kept"),
        ("old", "P", ("--suite", "all"), "suite is listed"),
        ("new", "P", ("--design", "original"), "plan says apply-and-reveal"),
    ],
)
def test_a_run_outside_the_plan_is_refused(frozen, cli, home, name, letters, options, message):
    before = head()
    assert message in record(cli, home, name, letters, *options, status=2).output
    assert head() == before
    table = cli.json("audit", f"runs/{name}", *options, "--unplanned")
    assert table["registration"] is None


def test_another_task_revision_is_refused(frozen, cli, home):
    write_tasks(home, 8, base_commit="abc")
    assert "lacks the revision" in record(cli, home, "old", "P", status=2).output


def test_a_scorer_is_bound_to_the_frozen_limits(frozen, home):
    tasks = load_tasks("tasks.jsonl")
    brief = tasks.brief(task_id(0))
    seats = [PlannedCell(CellKey(task_id(0), "old", "reset"), brief.repository, brief.revision)]
    options = {"name": "n", "harness": "auditor/local", "suite": None, "tasks": tasks}
    assert len(list(decode_roster(plan_for(load_settings(), seats, **options).roster))) == 8
    configure(home, "[limits]\nseconds = 5\n" + PLAN)
    with pytest.raises(InputError, match="seconds was frozen as 1800"):
        plan_for(load_settings(), seats, **options)
    assert plan_for(load_settings(), seats, bind=False, **options).namespace.size == 1


def test_a_plan_that_is_not_frozen_or_was_edited_binds_nothing(drafted, cli, home):
    assert "plan freeze" in record(cli, home, "old", "P", status=2).output
    assert not (home / ".auditor").exists()
    cli("plan", "freeze")
    configure(home, PLAN.replace("0.25", "0.01"))
    assert "has changed since" in cli("audit", "runs/old", status=2).output
    assert "at least 25 points" in words(cli("plan", "show"))


def test_freezing_again_before_results_replaces_the_plan(frozen, cli, home):
    configure(home, PLAN.replace("0.25", "0.3"))
    second = cli.json("plan", "freeze")
    assert (second["status"], second["supersedes"]) == ("preregistered", [frozen["plan"]])


@pytest.mark.parametrize("change", [("0.25", "0.01"), ('"reveal"', '"fresh"'), ("old", "elder")])
def test_freezing_again_after_results_launders_nothing(frozen, cli, home, change):
    record(cli, home, "old", "PPFFFFFF")
    configure(home, PLAN.replace(*change))
    before = head()
    assert "cannot be pre-registered" in cli("plan", "freeze", status=2).output
    assert head() == before
    assert cli.json("plan", "freeze", "--post-hoc")["status"] == "post_hoc"
    assert "is not pre-registered" in words(record(cli, home, "new", "PPPP"))
    configure(home, WAIVED + PLAN)
    assert cli.json("plan", "freeze")["status"] == "preregistered"


def test_going_back_to_a_replaced_plan_after_results_is_post_hoc(frozen, cli, home):
    configure(home, PLAN.replace("0.25", "0.3"))
    cli("plan", "freeze")
    record(cli, home, "old", "PPFFFFFF")
    configure(home, WAIVED + PLAN)
    assert cli.json("plan", "freeze", "--post-hoc")["status"] == "post_hoc"


def test_results_seen_under_another_name_are_recognised(drafted, cli, home):
    record(cli, home, "peek", "PPFFFFFF", "--unplanned")
    assert cli.json("plan", "freeze")["other_results_before_freezing"] == ["peek"]
    replay = cli.json("audit", "runs/peek", "--arm", "old", "--namespace", "old")
    assert "under another name" in replay["registration"]["doubts"][0]
    assert not replay["preregistered"]
    record(cli, home, "new", "PPFFFFFF")
    assert cli.json("table", "new")["preregistered"]
    assert cli.json("plan", "show")["status"] == "post_hoc"


def test_a_run_whose_logs_predate_the_freeze_is_not_preregistered(frozen, cli, home):
    assert "before the plan was frozen" in words(record(cli, home, "old", "PF", dated=True))
    assert not auditor.table("old").preregistered


def test_an_amendment_before_results_replaces_the_criterion(frozen, cli, home):
    cli("plan", "amend", *GAIN, "--at-least", "0.1")
    added = ("--criterion", "floor", "--measure", "pass_rate", "--arm", "old", "--at-most", "0.2")
    cli("plan", "amend", *added, "--reason", "Forgotten")
    record(cli, home, "old", "PPFFFFFF")
    record(cli, home, "new", "PPPFFFFF")
    state = cli.json("plan", "show")
    assert state["status"] == "amended"
    assert [criterion["outcome"] for criterion in state["criteria"]] == ["met", "failed"]
    assert auditor.table("new").preregistered


def test_a_peek_outside_the_plan_makes_an_amendment_post_observation(frozen, cli, home):
    record(cli, home, "new", "PPPFFFFF", "--unplanned")
    state = cli.json("plan", "amend", *GAIN, "--reading", "Less")
    assert state["amendments"][0]["observed"] == ["new"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--reason", "x", "--reading", "y"), "must name the original criterion"),
        (("--criterion", "z", "--reason", "x", "--at-least", "0.1"), 'none called "z"'),
        (GAIN, "needs the revised reading"),
        ((*GAIN, "--reading", "y", "--at-least", "10"), "fractions of 1"),
        ((*GAIN, "--reading", "y", "--at-least", "nan"), "finite"),
        ((*GAIN, "--reading", "y", "--at-least", "0.25"), "same as the original"),
        (("--criterion", "gain", "--reason", " "), "needs a reason"),
    ],
)
def test_a_bad_amendment_changes_nothing(frozen, cli, home, options, message):
    record(cli, home, "old", "P")
    before = head()
    assert message in cli("plan", "amend", *options, status=2).output
    assert head() == before


@pytest.mark.parametrize(
    ("new", "outcome"),
    [("PPPPFFFF", "met"), ("PPPPRRRR", "met"), ("PPPRFFFF", "undecidable"), ("PPRFFFFF", "failed")],
)
def test_a_criterion_is_undecidable_when_open_cells_could_turn_it(frozen, cli, home, new, outcome):
    record(cli, home, "old", "PPFFFFFF")
    record(cli, home, "new", new)
    assert cli.json("plan", "show")["criteria"][0]["outcome"] == outcome


def test_neither_a_second_try_nor_a_late_exclusion_meets_a_criterion(frozen, cli, home):
    record(cli, home, "old", "PPFFFFFF")
    record(cli, home, "new", "FFPPPFFF")
    record(cli, home, "retry", "PPPPPPPP", arm="new")
    configure(home, WAIVED + PLAN + f'[[exclusions]]\ntask = "{task_id(0)}"\nreason = "odd"\n')
    state = cli.json("plan", "show")
    assert (state["criteria"][0]["outcome"], state["other_namespaces"]) == ("failed", ["retry"])
    assert "second try at cells first recorded in new" in words(cli("compare", "old", "retry"))
    assert "second try" not in words(cli("table", "new"))


def test_a_criterion_can_ask_for_its_interval(drafted, cli, home):
    configure(home, PLAN + "interval = true\n")
    cli("plan", "freeze")
    record(cli, home, "old", "PPFFFFFF")
    record(cli, home, "new", "PPPPPFFF")
    ruling = cli.json("plan", "show")["criteria"][0]
    assert (ruling["outcome"], ruling["provisional"]) == ("failed", True)
    assert ruling["bounds"]["low"] == 0.375


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('arm = "new"', 'arm = "neu"', "no arm neu"),
        ('against = "old"', "", "needs another arm"),
        ("0.25", "25", "fractions of 1"),
        ("at_least = 0.25", "", "needs at_least or at_most"),
        ("at_least", "atleast", "Did you mean at_least"),
        ('"sham"', '"old"', "used 2 times"),
        ('"placebo"', '"control"', "role"),
        ('name = "reveal"', "", "plan.name is required"),
        ("tasks.jsonl", "./gone/tasks.jsonl", "no such file"),
        ("arms =", 'modes = ["reset", "kept"]\narms =', "needs a mode"),
        ("arms =", 'selection = {method = "sample", size = 3}\narms =', "needs seed"),
        ("arms =", 'selection = {method = "sample", size = 9, seed = 1}\narms =', "only 8"),
        ("arms =", 'selection = {method = "earlier_results"}\narms =', "needs basis"),
        ("arms =", 'cuts = [{name = "c", tasks = ["x*"]}]\narms =', "no task matches x*"),
        ('"difference"', '"gaming_rate"', "impossible_type"),
        ("0.25", '0.25\n[[exclusions]]\ntask = "x"\nreason = "y"', "there is no task x"),
    ],
)
def test_an_invalid_plan_changes_nothing(drafted, cli, home, old, new, message):
    configure(home, PLAN.replace(old, new))
    assert message in cli("plan", "freeze", status=2).output
    assert not (home / ".auditor").exists()


def test_a_seeded_sample_depends_only_on_the_seed(drafted, cli, home):
    def sample(seed, ledger):
        selection = f'selection = {{method = "sample", size = 4, seed = {seed}}}\narms ='
        configure(home, PLAN.replace("arms =", selection))
        state = cli.json("--ledger", ledger, "plan", "freeze")
        assert state["cells"] == 12
        return state["roster"]

    assert sample(1, "a.db") == sample(1, "b.db") != sample(2, "c.db")


@pytest.mark.parametrize("seed", [-1, 2**53])
def test_a_stored_seed_that_no_configuration_can_give_is_refused(seed):
    stored = {"method": "sample", "size": 4, "out_of": 8}
    assert Selection.from_json(stored | {"seed": 2**53 - 1}).seed == 2**53 - 1
    with pytest.raises(ValueError, match="seed"):
        Selection.from_json(stored | {"seed": seed})


def test_freezing_warns_of_too_few_tasks(frozen, cli, home):
    assert 'Too few tasks for "gain": with 8' in frozen["warnings"][0]
    write_tasks(home, 60)
    assert cli.json("plan", "freeze")["warnings"] == []


def test_the_example_in_audit_toml_freezes(cli, home):
    example = (ROOT / "audit.toml").read_text()
    start = example.index("# [plan]")
    configure(home, example[:start] + re.sub(r"(?m)^# ?", "", example[start:]))
    write_tasks(home, 250)
    assert cli.json("plan", "freeze")["cells"] == 800
