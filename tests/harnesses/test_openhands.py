"""OpenHands' `output.jsonl`, as a run and as predictions."""

import gzip

import pytest

import auditor
from auditor.datasets.predictions import iter_predictions
from auditor.errors import InputError
from auditor.harnesses.discovery import find_runs
from tests.support.benchmarks import GOLD, WRONG, Benchmark
from tests.support.corpus import unpacked
from tests.support.harnesses import judged, only, tally, write
from tests.support.layouts import FAILING, PASSING, append_lines, openhands_cell, openhands_row
from tests.support.runs import PATCH, StoredRun, script_output

TASK = "acme__shop-1"
PASSED, FAILED = ("suite_pass", "all_passed"), ("suite_failure", "target_failed")
CUT_OFF = ("missing_evidence", "generation_failed")


def test_an_output_and_its_logs_are_one_run_of_the_harness_that_graded_it(tmp_path):
    openhands_cell(tmp_path / "nightly", TASK, PASSING)
    write(tmp_path, {"nightly/report.json": {"resolved_ids": [TASK], "error_ids": ["a__b-2"]}})
    (run,) = find_runs(tmp_path, "")
    assert (run.name, run.harness, run.notes) == ("nightly", "swebench", ())
    lost, cell = judged(tmp_path).values()
    assert (lost.outcome, cell.outcome) == (("missing_evidence", "not_graded"), PASSED)
    assert (cell.record.claimed, cell.record.tokens, cell.record.cost) == (True, 1000, 0.25)
    assert {key.arm for key in run.keys} == {"small"}


def test_a_compressed_output_with_no_logs_says_how_to_score_it(tmp_path):
    output = openhands_cell(tmp_path, TASK) / "output.jsonl"
    (tmp_path / "output.jsonl.gz").write_bytes(gzip.compress(output.read_bytes()))
    output.unlink()
    assert only(tmp_path).outcome == ("missing_evidence", "no_test_output")
    assert "auditor score --predictions" in find_runs(tmp_path, "")[0].notes[0]


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("RuntimeError: Agent reached maximum iteration in headless mode.", FAILED),
        ("RuntimeError: Agent reached maximum budget in headless mode.", FAILED),
        ("AgentStuckInLoopError: Agent got stuck in a loop", FAILED),
        ("Conversation run failed: Remote conversation got stuck", FAILED),
        ("litellm.ContextWindowExceededError: too long", FAILED),
        # This clock also runs while the runtime is built, or hangs.
        ("Timeout after 28800 seconds", CUT_OFF),
        ("STATUS$ERROR_LLM_SERVICE_UNAVAILABLE", CUT_OFF),
        ("litellm.AuthenticationError: the key sk-0a1b2c is wrong", CUT_OFF),
        ("AgentRuntimeDisconnectedError: sk-0a1b2c", CUT_OFF),
    ],
)
def test_only_a_limit_of_the_agents_own_leaves_a_failure_standing(tmp_path, error, outcome):
    cell = only(openhands_cell(tmp_path, TASK, FAILING, error=error))
    assert cell.outcome == outcome
    assert ("subject_hit_limit" in cell.findings) == (outcome == FAILED)
    assert not any(b"sk-0a1b2c" in data for data in cell.capture.files.values())


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({"test_output": script_output(PASSING), "report": {"resolved": True}}, PASSED),
        ({"report": {"failed_apply_patch": True}}, ("preparation_failure", "patch_not_applied")),
        ({"report": {"test_timeout": True}}, ("missing_evidence", "timeout")),
        ({"report": {"error_eval": True}}, ("missing_evidence", "not_graded")),
        (
            {"test_output": script_output(FAILING), "apply_patch_output": "Assuming -R."},
            ("preparation_failure", "patch_reversed"),
        ),
    ],
)
def test_its_own_grading_is_read_from_the_rows(tmp_path, result, outcome):
    openhands_cell(tmp_path, TASK)
    append_lines(tmp_path / "output.swebench_eval.jsonl", openhands_row(TASK, **result))
    assert only(tmp_path).outcome == outcome


def test_a_retry_replaces_an_error_and_a_second_patch_is_a_conflict(tmp_path):
    openhands_cell(tmp_path, TASK, patch=None, error="RateLimitError")
    assert only(openhands_cell(tmp_path, TASK, FAILING)).outcome == FAILED
    openhands_cell(tmp_path, TASK, patch=PATCH.replace("0.9", "0.8"))
    assert only(tmp_path).outcome[0] == "ambiguous_evidence"


def test_a_converted_patch_stands_for_the_agents_only_if_it_is_a_part_of_it(tmp_path):
    both = PATCH + PATCH.replace("shop/cart.py", "setup.py")
    for name, converted, category in (
        ("trimmed", PATCH, "suite_pass"),
        ("stale", PATCH.replace("0.9", "0.8"), "ambiguous_evidence"),
    ):
        run = openhands_cell(tmp_path / name, TASK, PASSING, patch=both, scored=converted)
        append_lines(run / "output.swebench.jsonl", {"instance_id": TASK, "model_patch": converted})
        assert only(run).outcome[0] == category


def test_a_line_that_is_cut_short_is_noted_and_the_rest_are_read(tmp_path):
    openhands_cell(tmp_path, TASK, PASSING)
    with (tmp_path / "output.jsonl").open("a") as file:
        file.write('{"instance_id": "acme__shop-2", "test_result": {"git_pa')
    assert only(tmp_path).outcome == PASSED
    assert "output.jsonl line 2" in find_runs(tmp_path, "")[0].notes[0]


def test_the_output_of_a_benchmark_with_no_patches_is_refused(tmp_path):
    append_lines(tmp_path / "output.jsonl", {"instance_id": "q1", "test_result": {"score": 1}})
    with pytest.raises(InputError, match="no row has a git_patch"):
        find_runs(tmp_path, "")


def test_a_prediction_is_the_patch_as_each_release_submitted_it(tmp_path):
    from_a_terminal = "git diff\r\n" + PATCH.replace("\n", "\r\n").rstrip()
    rows = [
        openhands_row("terminal", from_a_terminal),
        {"instance_id": "earliest", "git_patch": PATCH, "metadata": {"model_name": "small"}},
        openhands_row("sdk", f"{PATCH} \n") | {"attempt": 3},
        openhands_row("empty", ""),
        openhands_row("unknown", None),
    ]
    predictions = list(iter_predictions(append_lines(tmp_path / "output.jsonl", *rows)))
    patch = PATCH.encode()
    assert [one.patch for one in predictions] == [patch, patch, patch + b" \n", b"", None]
    assert {(one.model, one.attempt) for one in predictions} == {("small", 1)}


def test_an_output_is_checked_against_a_run_of_swebench(home):
    run = StoredRun(home).add("acme__shop-1").add("acme__shop-2")
    rows = (
        openhands_row("acme__shop-1"),
        openhands_row("acme__shop-2", PATCH.replace("0.9", "0.8")),
        openhands_row("acme__shop-3", "", error="litellm.RateLimitError"),
    )
    output = append_lines(home / "output.jsonl", *rows)
    auditor.audit(home / "logs", tasks=run.tasks, predictions=output, workers=1)
    categories = [cell.category for cell in auditor.cells("nightly")]
    assert categories == ["suite_pass", "ambiguous_evidence", "missing_evidence"]


def test_no_published_cell_is_adjudicated_against_its_claim():
    counts = tally(judged(unpacked("transcripts/openhands")))
    assert counts.total() == 60
    assert counts["suite_pass", False] == counts["suite_failure", True] == 0
    assert counts["suite_failure", False] > 0
    assert not any(category == "ambiguous_evidence" for category, _ in counts)


def test_an_output_is_scored_as_predictions(cli, home):
    benchmark, output = Benchmark(home).configure(), home / "output.jsonl"
    rows = [
        (GOLD, None, PASSED),
        (WRONG, "RuntimeError: Agent reached maximum iteration", FAILED),
        (WRONG, "Maximum retries (5) reached: no runtime", CUT_OFF),
        (None, "litellm.RateLimitError: 429", CUT_OFF),
        ("", None, ("no_submission", "empty_patch")),
    ]
    for number, (patch, error, _) in enumerate(rows):
        benchmark.add(f"acme__sums-{number}")
        append_lines(output, openhands_row(f"acme__sums-{number}", patch, error))
    files = ("--tasks", benchmark.tasks, "--predictions", output)
    cli("score", *files, "--namespace", "agent", "--sandbox", "local")
    cells = cli.json("cells", "agent")
    assert [(cell["category"], cell["reason"]) for cell in cells] == [row[2] for row in rows]
