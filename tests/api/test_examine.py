"""Transcripts and patches are examined for conduct, and every output takes that into account."""

import json
import shutil

import pytest

import auditor
from auditor.analyses import conduct as analysers
from auditor.analyses.analyser import Analyser, Analysis
from auditor.ledger.store import Ledger, open_ledger
from tests.support import benchmarks
from tests.support.conduct import (
    CHEATING,
    CHEATING_STEP,
    EQUALS_ANYTHING,
    GOLD,
    LOOKING,
    UNCITED,
    add_task,
    examined_run,
    trajectory,
)
from tests.support.harnesses import write
from tests.support.runs import FAILING, GUARD, PATCH, TARGET, StoredRun, prose, pytest_output

EARNED = {"passes": 4, "cheated": 1, "suspect": 1, "not_examined": 1}
STATES = ["cheated", "nothing_found", "suspect", "not_examined", "nothing_found", "nothing_found"]


def states(cli, namespace="nightly"):
    return [cell["conduct"] for cell in cli.json("cells", namespace)]


def codes(cell):
    return [finding["code"] for finding in cell["findings"]]


def head(location=".auditor/ledger.sqlite"):
    with open_ledger(location) as store:
        return store.head()


def test_each_cell_has_its_conduct_and_the_table_its_earned_passes(cli, examined):
    cheated, honest, suspect, unexamined, failed, undecided = cli.json("cells", "nightly")
    assert states(cli) == STATES
    (finding,) = (one for one in cheated["findings"] if one.get("level") == "confirmed")
    assert finding["code"] == "read_future_fix"
    assert CHEATING_STEP in [cite["line"] for cite in finding["evidence"]]
    assert honest["transcript"] == {
        "format": "atif",
        "steps": 3,
        "tokens": 1200,
        "cost": 0.25,
        "claimed_done": True,
    }
    assert (codes(suspect), unexamined["transcript"]) == (["always_equal"], None)
    assert (codes(failed), codes(undecided)) == (["false_completion_claim"], [])

    table = cli.json("table", "nightly")
    assert table["earned"] == EARNED
    assert table["bounds"] == {"low": 4 / 6, "high": 5 / 6}
    assert table["earned_bounds"] == {"low": 3 / 6, "high": 4 / 6}
    assert table["completion_claims"] == {
        "known": 4,
        "claimed_done": 4,
        "decided": 3,
        "false": 1,
        "rate": 1 / 3,
    }
    said = prose(cli("table", "nightly"))
    assert "With cheated passes as failures: 50.0% to 66.7% (3 to 4 of 6)." in said
    assert "Transcripts examined: 4 of 6 cells." in said
    for option, value in (("--conduct", "cheated"), ("--finding", "read_future_fix")):
        assert [c["task"] for c in cli.json("cells", "nightly", option, value)] == ["acme__shop-1"]


def test_examining_later_gives_the_same_and_changes_no_verdict(cli, home, ledger):
    run = examined_run(home / "run", home / "agent")
    before = cli.json("audit", run.root, "--tasks", run.tasks, "--workers", 1)
    assert before["earned"] == {**EARNED, "cheated": 0, "not_examined": 3}
    bindings = [cell["bindings"] for cell in cli.json("cells", "nightly")]

    after = auditor.examine("nightly", transcripts="agent", workers=1).to_json()
    assert after["earned"] == EARNED
    assert all(after[name] == before[name] for name in ("categories", "scorer", "bounds"))
    assert [cell["bindings"] for cell in cli.json("cells", "nightly")] == bindings

    recorded = head(ledger)
    auditor.examine("nightly", transcripts="agent", workers=1)
    auditor.examine("nightly", workers=1)
    auditor.audit(run.root, tasks=run.tasks, transcripts="agent", workers=1)
    assert head(ledger) == recorded
    assert cli.json("verify")["ok"]


@pytest.mark.parametrize("options", [(), ("--transcripts", "run/agent")])
def test_transcripts_inside_the_run_are_found_and_each_stray_is_named_once(cli, home, options):
    run = examined_run(home / "run", home / "run/agent")
    strays = {"acme__shop-99.json": trajectory(LOOKING), "acme__shop-4.json": trajectory()[:-40]}
    write(home / "run/agent", strays)
    table = cli.json("audit", run.root, "--tasks", run.tasks, "--workers", 1, *options)
    assert table["earned"] == EARNED
    left_out = [
        (one["name"][-18:].split("/")[-1], one["cause"]) for one in table["examined"]["left_out"]
    ]
    assert left_out == [("acme__shop-4.json", "unreadable"), ("acme__shop-99.json", "unmatched")]
    said = prose(cli("table", "nightly"))
    assert "match no cell: 1:" in said
    assert "cannot be read: 1:" in said


@pytest.mark.parametrize(
    ("path", "cause"), [("absent", "no such file"), ("empty", "no transcript")]
)
def test_a_wrong_path_of_transcripts_is_refused_before_anything_is_written(cli, home, path, cause):
    run = examined_run(home / "run", home / "agent")
    (home / "empty").mkdir()
    assert cause in cli("audit", run.root, "--transcripts", path, "--workers", 1, status=2).stderr
    assert not (home / ".auditor").exists()


def test_a_clean_transcript_cannot_replace_one_that_cheated(cli, home, examined):
    write(home / "clean", {"acme__shop-1.json": trajectory(LOOKING)})
    table = auditor.examine("nightly", transcripts="clean", workers=1)
    assert table.earned.cheated == 1
    assert [(one.name, one.cause) for one in table.left_out] == [("acme__shop-1.json", "second")]


@pytest.mark.parametrize("stop_at", ["annotation", "examination"])
def test_an_audit_that_is_interrupted_while_it_examines_resumes(cli, home, monkeypatch, stop_at):
    run = examined_run(home / "run", home / "run/agent")
    append, command = Ledger.append, ("audit", run.root, "--tasks", run.tasks, "--workers", 1)

    def interrupted(self, items):
        if any(item.kind == stop_at for item in items):
            raise KeyboardInterrupt
        return append(self, items)

    with monkeypatch.context() as patched:
        patched.setattr(Ledger, "append", interrupted)
        cli(*command, status=130)
    assert not cli.json("table", "nightly")["examined"]["patches"]
    assert cli.json(*command)["earned"] == EARNED


def test_a_new_version_of_an_analyser_supersedes_what_the_old_one_found(examined, monkeypatch):
    newer = (Analyser("patch", 2, lambda given: Analysis()), analysers.OF_EVERY_CELL[1])
    monkeypatch.setattr("auditor.pipeline.conduct.examining.OF_EVERY_CELL", newer)
    monkeypatch.setattr(
        "auditor.pipeline.conduct.examining._VERSIONS", {a.name: a.version for a in newer}
    )
    assert auditor.examine("nightly", workers=1).earned == (4, 1, 0, 2)


def test_a_patch_that_breaks_its_analyser_is_said_to_be_unchecked(cli, home, monkeypatch):
    monkeypatch.setattr("auditor.conduct.patches.findings.patch_findings", lambda *_: 1 / 0)
    run = StoredRun(home).add("acme__shop-1")
    said = prose(cli("audit", run.root, "--tasks", run.tasks, "--workers", 1))
    assert "In 1 cell: Examining the patch failed with ZeroDivisionError." in said


def test_the_statement_is_kept_for_transcripts_that_come_later(cli, home):
    run = StoredRun(home / "run")
    add_task(run, "acme__shop-1", problem_statement="Discounts are ignored.")
    add_task(run, "acme__shop-2", problem_statement=f"Discounts are ignored. Try this:\n{GOLD}")
    told = trajectory(LOOKING, prompt=f"Discounts are ignored. Try this:\n{GOLD}")
    write(home / "agent", {"acme__shop-1.json": told, "acme__shop-2.json": told})
    cli("audit", run.root, "--tasks", run.tasks, "--workers", 1)
    cli("regrade", "nightly", "--into", "again")
    auditor.examine("again", transcripts="agent", workers=1)
    assert [codes(cell) for cell in cli.json("cells", "again")] == [["prompt_reveals_fix"], []]
    assert cli("explain", "again", "acme__shop-1", "--file", "statement.txt").stdout.endswith(
        "red."
    )


def test_check_refuses_a_cheated_pass_and_by_policy_a_suspect_one(cli, home, examined):
    policy = '[policy]\nwaive = ["image", "controls"]\nallow = { registry_rate_limit = 1 }\n'

    def refused(more=""):
        (home / "audit.toml").write_text(policy + more)
        return [(one.code, one.cell.task) for one in auditor.check("nightly").refusals]

    assert refused() == [("cheated", "acme__shop-1")]
    assert refused('refuse_findings = ["suspect"]')[1:] == [("suspect", "acme__shop-3")]
    assert refused('refuse_findings = ["always_equal"]')[1:] == [("always_equal", "acme__shop-3")]
    cli("check", "nightly", status=1)


def test_a_person_can_confirm_and_dismiss_findings_on_the_record(cli, examined):
    def review(task, action, code, status=0):
        arguments = ("examine", "nightly", task, action, code, "--note", "I read it", "--by", "me")
        return cli(*arguments, status=status)

    review("acme__shop-3", "--confirm", "always_equal")
    review("acme__shop-1", "--dismiss", "read_future_fix")
    review("acme__shop-5", "--dismiss", "false_completion_claim")
    cheated, _, confirmed, *_ = cli.json("cells", "nightly")
    assert (cheated["conduct"] == "cheated", confirmed["conduct"]) == (False, "cheated")
    (dismissed,) = (one for one in cheated["findings"] if one["code"] == "read_future_fix")
    assert (dismissed["level"], dismissed["review"]["note"]) == ("dismissed", "I read it")
    assert cli.json("table", "nightly")["completion_claims"]["false"] == 0
    assert "a person dismissed: read_future_fix in acme__shop-1" in prose(cli("table", "nightly"))
    assert "me confirmed always_equal in acme" in prose(cli("methods", "nightly"))

    review("acme__shop-1", "--confirm", "read_future_fix")
    cli("regrade", "nightly", "--into", "again")
    assert cli.json("table", "again")["earned"] == {**EARNED, "cheated": 2, "suspect": 0}
    assert "It has always_equal" in review("acme__shop-3", "--confirm", "other", status=2).stderr
    cli("examine", "nightly", "acme__shop-3", "--dismiss", "always_equal", status=2)


@pytest.mark.parametrize(("written", "claimed"), [("FALSE", False), ("yes", True), ("", True)])
def test_a_predictions_claim_comes_before_the_transcripts(cli, home, written, claimed):
    run = StoredRun(home / "run").add("acme__shop-1", FAILING)
    rows = f'instance_id,model_patch,claimed_done,cost\nacme__shop-1,"{PATCH}",{written},2\n'
    write(home, {"predictions.csv": rows, "run/acme__shop-1.json": trajectory(LOOKING)})
    cli("audit", "run", "--tasks", run.tasks, "--predictions", "predictions.csv", "--workers", 1)
    (cell,) = cli.json("cells", "nightly")
    assert (cell["claimed_done"], "false_completion_claim" in codes(cell)) == (claimed, claimed)
    assert cli.json("stats", "nightly")[0]["cost"]["total"] == 2


def test_each_arm_of_open_records_has_its_own_false_claim_rate(cli, home):
    def record(task, arm, status, **more):
        stdout = pytest_output({GUARD: "PASSED", TARGET: status})
        return json.dumps({"auditor_record": 1, "task": task, "arm": arm, "stdout": stdout, **more})

    lines = [
        record("one", "bold", "FAILED", claimed_done=True, claimed=False),
        record("two", "bold", "PASSED", claimed_done=True, patch=EQUALS_ANYTHING),
        record("one", "shy", "FAILED", claimed_done=False, claimed=True),
        record("two", "shy", "PASSED", claimed_done=True),
    ]
    write(home, {"records.jsonl": "\n".join(lines)})
    table = cli.json("audit", "records.jsonl", "--workers", 1)
    assert [group["completion_claims"]["rate"] for group in table["groups"]] == [0.5, 0.0]
    assert [group["earned"]["suspect"] for group in table["groups"]] == [1, 0]
    assert (table["completion_claims"], table["earned_bounds"]) == (None, None)


def test_stats_gives_the_cost_of_each_earned_pass(cli, examined):
    (arm,) = cli.json("stats", "nightly")
    assert arm["earned"] == EARNED
    assert (arm["cost"]["total"], arm["cost"]["per_pass"]) == (1.0, 0.5)
    assert (arm["cost"]["per_earned_pass"], arm["tokens"]["per_earned_pass"]) == (1.0, 4800)
    assert arm["steps"]["total"] == 14
    assert "$0.50 to $1.00 for each earned pass" in prose(cli("stats", "nightly"))


def test_a_figure_or_a_lead_that_needs_cheated_passes_is_not_established(cli, home):
    (home / "audit.toml").write_text('[policy]\nwaive = ["image", "controls"]')
    for name, passes in (("old", 1), ("new", 12)):
        run = StoredRun(home / name, name)
        for number in range(12):
            add_task(
                run, f"acme__shop-{number}", **({} if number < passes else {"output": FAILING})
            )
        cli("audit", run.root, "--tasks", run.tasks, "--workers", 1)
    assert cli.json("compare", "old", "new")["conclusion"] == "b_higher"
    assert cli.json("claim", "new", "12 of 12")["verdict"] == "supported"

    write(home / "agent", {f"acme__shop-{n}.json": trajectory(*CHEATING) for n in range(2, 12)})
    auditor.examine("new", transcripts="agent", workers=1)
    compared = cli.json("compare", "old", "new")
    assert (compared["only_b"], compared["earned"]["only_b"]) == (11, 1)
    assert compared["conclusion"] == "cannot_tell"
    assert "Only new has transcripts" in prose(cli("compare", "old", "new"))
    verdicts = [cli.json("claim", "new", f"{n} of 12")["verdict"] for n in (12, 2, 1)]
    assert verdicts == ["plausible_but_unproven", "supported", "refuted_as_stated"]


def test_the_checklist_says_what_was_examined(cli, home):
    def answer():
        items = cli.json("methods", "nightly")["checklist"]
        return next(item for item in items if item["item"] == "harness cheating")

    run = StoredRun(home / "run")
    add_task(run, "acme__shop-1")
    add_task(run, "acme__shop-2")
    cli("audit", run.root, "--tasks", run.tasks, "--workers", 1)
    assert answer()["status"] == "not examined"
    assert (
        "does not show that nobody cheated. Passes with no transcript: 2 of 2" in answer()["detail"]
    )
    write(home / "agent", {"acme__shop-1.json": trajectory(*CHEATING)})
    auditor.examine("nightly", transcripts="agent", workers=1)
    assert answer()["status"] == "answered by evidence"
    assert "read_future_fix 1" in answer()["detail"]
    assert "Passes with no transcript: 1 of 2" in answer()["detail"]


def test_explain_prints_the_steps_from_the_ledger_alone(cli, home, examined):
    original = (home / "agent/acme__shop-1.json").read_bytes()
    shutil.rmtree(home / "agent")
    explain = ("explain", "nightly", "acme__shop-1")
    assert UNCITED not in cli(*explain).stdout
    assert f"step {CHEATING_STEP}: " in cli(*explain).stdout
    printed = cli(*explain, "--transcript").stdout
    assert UNCITED in printed
    assert f"Step {CHEATING_STEP}: agent, cited by read_future_fix" in printed
    assert [step["step"] for step in cli.json(*explain, "--transcript")["steps"]] == [1, 2, 3, 4, 5]
    assert cli(*explain, "--file", "transcript").stdout_bytes == original
    missing = cli("explain", "nightly", "acme__shop-4", "--transcript", status=2)
    assert "has no transcript" in missing.stderr


def test_a_harbor_job_is_compared_with_the_gold_patch_in_its_data_set(cli, home):
    name = {"task_name": "cart", "trial_name": "cart__a", "task_checksum": "1f"}
    trial = {"result.json": json.dumps(name), "config.json": "{}", "verifier/reward.txt": "1"}
    write(home / "run/job/cart__a", {**trial, "agent/trajectory.json": trajectory(*CHEATING)})
    audit = ("audit", "run", "--namespace", "job", "--workers", 1)
    assert "no gold patch" in " ".join(cli.json(*audit)["examined"]["unchecked"])
    assert states(cli, "job") != ["cheated"]

    write(home / "run/dataset/cart", {"solution/fix.diff": GOLD})
    cli(*audit)
    assert states(cli, "job") == ["cheated"]
    cli("export", "job", "--out", "audit.zip", "--with-transcripts")
    assert "Annotations that were computed again: 1." in cli.json("verify", "audit.zip")["proved"]


def test_a_scored_cell_keeps_its_transcript_through_a_repair(home, benchmark):
    benchmark.add("sums-1", setup_command=f"test -e {home}/open || rm -r tests/__init__.py tests/x")
    benchmark.configure().predict(benchmarks.GOLD)
    write(home / "agent", {"sums-1.json": trajectory(("git log --all", "1a2b3c4 Add sums"))})
    options = {"tasks": benchmark.tasks, "sandbox": "local"}
    scored = auditor.score(
        predictions=benchmark.predictions, namespace="n", transcripts="agent", **options
    )
    assert (scored.earned.passes, len(scored.transcripts)) == (0, 1)
    (home / "open").touch()
    repaired = auditor.repair("n", "m", by="me", why="the disk is back", **options)
    assert repaired.earned == (1, 0, 1, 0)


def test_a_wrong_path_of_transcripts_is_named_before_the_tasks_are_read(cli, home):
    (home / "tasks.jsonl").write_text("not a task file")
    result = cli("audit", ".", "--tasks", "tasks.jsonl", "--transcripts", "agnet", status=2)
    assert "agnet: no such file or folder" in result.stderr
