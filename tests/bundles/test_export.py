import json

import pytest

import auditor
from auditor.ledger.store import Ledger
from tests.support import runs
from tests.support.bundles import Forgery, digest, members
from tests.support.planted import EVERY_LINE, PLANTED, leaks
from tests.support.runs import GUARD, StoredRun
from tests.support.studies import PLAN, record, task_id, write_tasks

HOME, TOKEN = PLANTED["linux home"][0], PLANTED["github"][0]
NAMED = f"tests/test_cart.py::test_fetch[{PLANTED['url password'][0]}-/home/orris/x]"


def exclusion(task, reason="privacy gate"):
    return f"[[exclusions]]\ntask = {json.dumps(task)}\nreason = {json.dumps(reason)}\n"


def everything(path):
    with open(path, "rb") as file:
        return b"\n".join([file.read(), *members(path).values()])


@pytest.fixture
def planted(cli, home):
    """A namespace with something private in every place that takes text."""
    run = StoredRun(home, model="__home__rueful__7b")
    output = runs.script_output(runs.pytest_output({GUARD: "PASSED", NAMED: "FAILED"}), EVERY_LINE)
    patch = runs.PATCH + "".join(f"+{line}\n" for line in EVERY_LINE.splitlines())
    env = {"DEPLOY_" + "TOKEN": "spurgespurge"}
    run.add("a-1", output, patch=patch, claimed=False, FAIL_TO_PASS=[NAMED], env=env)
    run.add("a-2", output.encode("utf-16"), FAIL_TO_PASS=[NAMED], test_patch=patch)
    run.add("a-3", None, runs.NOT_APPLIED.replace("Hunk", f"{HOME} {TOKEN} Zephyr-7 Hunk"))
    run.add("a-4", output.encode("cp1252"), FAIL_TO_PASS=[NAMED], eval_script=EVERY_LINE)
    run.add("a-5")
    settings = "[publish]\nredact = ['Zephyr-\\d+']\n"
    (home / "audit.toml").write_text(settings + exclusion("a-5", f"{HOME} Zephyr-8"))
    cli("audit", "logs", "--tasks", "tasks.jsonl", "--design", TOKEN)
    cli("attribute", "nightly", "a-3", "--to", "patch", "--note", f"{HOME} {TOKEN} Zephyr-9")


@pytest.mark.parametrize("options", [[], ["--hashes-only"]])
def test_nothing_planted_is_published(cli, planted, options):
    said = cli("export", "nightly", "--out", "audit.zip", *options).stdout
    said += cli("verify", "audit.zip").stdout
    assert leaks(everything("audit.zip") + said.encode()) == []
    assert b"Zephyr" not in everything("audit.zip")
    made, original = cli.json("verify", "audit.zip"), cli.json("table", "nightly")
    assert made["differences"] == []
    assert original["categories"]["suite_failure"] == 3
    for figure in ("categories", "bounds", "findings", "attribution"):
        assert made["table"][figure] == original[figure]


def test_without_redaction_everything_planted_is_there(cli, planted):
    assert (
        "Nothing was redacted" in cli("export", "nightly", "--out", "x.zip", "--no-redact").stdout
    )
    assert leaks(everything("x.zip")) == list(PLANTED)
    cli("verify", "x.zip")


def test_a_redacted_file_has_both_hashes_and_the_ledger_keeps_the_original(cli, planted):
    cli("export", "nightly", "--out", "audit.zip")
    (cell,) = auditor.explain("nightly", "a-1")
    original = auditor.read_evidence(cell, "test_output.txt")
    bundle = Forgery("audit.zip")
    published = bundle.cell("a-1")["files"]["test_output.txt"]
    mark = {"name": "test_output.txt", "original": digest(original), "published": published}
    assert mark in bundle.manifest["redactions"]
    assert TOKEN.encode() in original
    assert bundle.read(published).count(b"\n") == original.count(b"\n")
    assert bundle.cell("a-1")["bindings"]["patch"]["digest"] == cell.bindings["patch"].digest


def test_a_redacted_bundle_can_be_imported_regraded_and_published_again(cli, home, planted):
    cli("export", "nightly", "--out", "audit.zip")
    (home / "audit.toml").unlink()
    elsewhere = ("--ledger", "elsewhere.sqlite")
    assert "recorded as published" in cli(*elsewhere, "import", "audit.zip").stdout
    cli(*elsewhere, "verify")
    cli(*elsewhere, "export", "nightly", "--out", "again.zip")
    assert (home / "again.zip").read_bytes() == (home / "audit.zip").read_bytes()
    cli(*elsewhere, "regrade", "nightly", "--into", "regraded")
    cli(*elsewhere, "export", "regraded", "--out", "regraded.zip")
    cli("verify", "regraded.zip")


def test_a_plan_and_its_amendments_are_redacted(cli, home):
    write_tasks(home, 3)
    question = f'name = "reveal"\nquestion = {json.dumps(HOME)}'
    (home / "audit.toml").write_text(PLAN.replace('name = "reveal"', question))
    cli("plan", "freeze")
    record(cli, home, "old", "PF-")
    cli("plan", "amend", "--criterion", "gain", "--reason", TOKEN, "--reading", HOME)
    cli("export", "old", "--out", "audit.zip")
    assert leaks(everything("audit.zip")) == []
    table = cli.json("verify", "audit.zip")["table"]
    assert table["registration"]["status"] == "amended_post_observation"
    mark = {
        "name": "plan",
        "original": cli.json("table", "old")["plan"],
        "published": table["plan"],
    }
    assert Forgery("audit.zip").manifest["redactions"] == [mark]


@pytest.mark.parametrize("options", [[], ["--no-redact"]])
def test_an_excluded_cell_publishes_its_reason_and_nothing_of_its_evidence(cli, home, options):
    secret = "tests/test_cart.py::test_hush"
    output = runs.script_output(runs.pytest_output({GUARD: "PASSED", secret: "FAILED"}))
    run = StoredRun(home).add("a-1")
    run.add("a-2", output, patch=runs.PATCH + "+hush\n", FAIL_TO_PASS=[secret])
    cli("audit", "logs", "--tasks", "tasks.jsonl")
    (home / "audit.toml").write_text(exclusion("a-2") + exclusion("hush-1", "another study"))
    cli("export", "nightly", "--out", "audit.zip", *options)
    assert b"hush" not in everything("audit.zip")
    (excluded,) = cli.json("verify", "audit.zip")["table"]["exclusions"]
    assert (excluded["reason"], excluded["hides"]) == ("privacy gate", ["suite_failure"])


def test_where_redaction_changes_a_verdict_both_commands_say_so(cli, refused, home):
    StoredRun(home).add("a-1").add("a-2", runs.FAILING)
    (home / "audit.toml").write_text("[publish]\nredact = ['FAILED tests.*']\n")
    cli("audit", "logs", "--tasks", "tasks.jsonl")
    result = cli.json("export", "nightly", "--out", "audit.zip")
    assert result["changed_by_redaction"] == ["a-2"]
    assert "Redaction changes the verdict of a-2" in result["warnings"][0]
    assert Forgery("audit.zip").cell("a-2")["category"] == "suite_failure"
    assert "redaction changed it" in refused("audit.zip")


def test_a_pattern_that_finds_a_name_in_the_verdict_but_not_in_the_log_is_reported(cli, home):
    statuses = {GUARD: "PASSED", runs.TARGET: "PASSED", runs.UNLISTED: "FAILED"}
    StoredRun(home).add("a-1", runs.script_output(runs.pytest_output(statuses)))
    (home / "audit.toml").write_text("[publish]\nredact = ['^tests.*currency']\n")
    cli("audit", "logs", "--tasks", "tasks.jsonl")
    assert cli.json("export", "nightly", "--out", "x.zip")["changed_by_redaction"] == ["a-1"]
    cli("verify", "x.zip", status=1)


def test_a_pattern_may_hide_a_repository_but_not_merge_two_tasks(cli, home):
    write_tasks(home, 4)
    record(cli, home, "nightly", "PFRP")
    (home / "audit.toml").write_text("[publish]\nredact = ['acme', 'night', 'task', 'pass$']\n")
    cli("export", "nightly", "--out", "audit.zip")
    before = everything("audit.zip")
    assert b"acme" not in before
    assert cli.json("verify", "audit.zip")["table"]["categories"]["suite_pass"] == 2
    (home / "audit.toml").write_text("[publish]\nredact = ['shop-\\d+']\n")
    said = cli("export", "nightly", "--out", "audit.zip", status=2).stderr
    assert f"{task_id(0)} and {task_id(3)} the same name" in said
    assert everything("audit.zip") == before
    assert list(home.glob(".*partial")) == []


def test_a_hashes_only_bundle_has_no_evidence_and_says_so(cli, author):
    author("export", "nightly", "--out", "x.zip", "--hashes-only")
    assert b"test_cart" not in everything("x.zip")
    assert "NO VERDICT WAS CHECKED" in cli("verify", "x.zip").stdout[:120]
    assert cli.json("verify", "x.zip")["rejudged"] == 0
    assert "only hashes" in cli("import", "x.zip", status=2).stderr


def test_the_same_namespace_gives_the_same_bytes_from_any_ledger(cli, home, ledger, published):
    write_tasks(home, 5)
    (home / "audit.toml").write_text((published / "audit.toml").read_text())
    record(cli, home, "earlier", "FF")
    record(cli, home, "nightly", "PFRE0")
    cli("export", "nightly", "--out", "deep/audit.zip")
    assert (home / "deep/audit.zip").read_bytes() == (published / "audit.zip").read_bytes()


def test_an_unfinished_namespace_is_not_exported(cli, home, monkeypatch):
    write_tasks(home, 1)
    monkeypatch.setattr(Ledger, "finish", lambda *_: None)
    record(cli, home, "nightly", "P")
    assert "unfinished" in cli("export", "nightly", "--out", "x.zip", status=2).stderr


def test_export_never_overwrites_the_ledger_or_a_folder(author, published):
    ledger = published / "ledger.sqlite"
    assert "is the ledger" in author("export", "nightly", "--out", ledger, status=2).stderr
    assert "not a regular file" in author("export", "nightly", "--out", ".", status=2).stderr
    assert (
        "cannot be written" in author("export", "nightly", "--out", ledger / "x", status=2).stderr
    )
