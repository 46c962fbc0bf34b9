"""A subject that never got its chance has not failed, in any harness. One that ran out has."""

import json

import pytest

from auditor.datasets.predictions import iter_predictions
from auditor.harnesses.judging import prediction_files
from auditor.harnesses.subject_errors import hit_own_limit, was_cut_off
from tests.support import inspect_logs
from tests.support.harbor import FAILING, PASSING, TIMES, trial
from tests.support.harnesses import only, write
from tests.support.runs import NOT_APPLIED, PATCH, RATE_LIMITED, StoredRun, outcome

OUTAGE = "litellm.RateLimitError: Error code: 429"
FULL = "litellm.BadRequestError: This model's maximum context length is 8192 tokens"
EXITED = "NonZeroAgentExitCodeError: Command failed (exit {}): bot 'fix the rate limit'\nstdout: {}"
NO_TOKENS = {"agent_result": {}}


@pytest.mark.parametrize(
    "error",
    [
        OUTAGE,
        'API Error: 529 {"type":"overloaded_error"}',
        "openai.APIConnectionError: Connection error.",
        "RateLimitExceeded: 429 Too Many Requests",
        "rate_limit_exceeded",
        'max_turns=50\n{"result":"API Error: 500","contextWindow":200000}',
        "Invalid API key",
        "MemoryLimitExceededError",
        "exit_api",
        "429",
        "500 Internal Server Error",
        "httpx.ReadTimeout",
        "Killed",
        "exit code 137",
        "PermissionDeniedError",
        "Uncaught KeyError",
        "Maximum retries (5) reached: no runtime",
        "Command '['docker', 'run']' returned non-zero exit status 125.",
    ],
)
def test_errors_that_cut_the_subject_off(error):
    assert (was_cut_off(error), hit_own_limit(error)) == (True, False)


@pytest.mark.parametrize(
    "error",
    [
        FULL,
        "API Error: 400 prompt is too long",
        "LimitsExceeded",
        "submitted (exit_cost)",
        "RuntimeError: Agent reached maximum iteration",
        '{"subtype":"error_max_turns"}',
        "OutputLengthExceededError",
        "litellm.ContextWindowExceededError: too long",
        "LLMContextWindowExceedError",
    ],
)
def test_errors_that_are_the_subjects_own(error):
    assert (was_cut_off(error), hit_own_limit(error)) == (False, True)


@pytest.mark.parametrize(
    ("error", "fields", "cut_off"),
    [
        ("ApiRateLimitError: slow down", {"reward_valid": False}, True),
        ("RateLimitError: over the maximum steps per minute", {}, True),
        ("AgentAuthenticationError: no key", {}, True),
        ("KeyError: 'choices'", {}, True),
        (None, {"reward_valid": False}, True),
        (EXITED.format(1, "usage: bot TEXT"), NO_TOKENS, True),
        (EXITED.format(1, "API Error: 500"), {}, True),
        (EXITED.format(143, "working"), {}, True),
        (EXITED.format(1, "I give up."), {}, False),
        (EXITED.format(1, "I give up."), {"reward_valid": False}, True),
        (EXITED.format(1, "Error: Reached max turns (9)"), NO_TOKENS, False),
        (EXITED.format(124, "working"), NO_TOKENS, False),
        ("AgentTimeoutError: timed out", NO_TOKENS, False),
        ("ContextWindowExceededError: full", {}, False),
        ("AgentSafetyRefusalError: refused", {}, False),
        ("BadRequestError: prompt is too long", {"reward_valid": False}, False),
    ],
)
def test_harbor_grades_the_tree_after_the_agent_stopped(tmp_path, error, fields, cut_off):
    failed = only(trial(tmp_path / "cart__a1", FAILING, 0, error, **fields))
    assert failed.outcome[1] == ("agent_failed" if cut_off else "target_failed")
    assert failed.verdict.cites
    assert (
        only(trial(tmp_path / "cart__a1", PASSING, 1, error, **fields)).outcome[1] == "all_passed"
    )


def test_a_job_may_void_the_reward_of_any_error(tmp_path):
    error = {"exception_type": "AgentTimeoutError", "policy_override": {"has_valid_reward": False}}
    cell = only(trial(tmp_path / "cart__a1", FAILING, 0, exception_info=error))
    assert cell.outcome == ("missing_evidence", "agent_failed")


def test_the_image_of_a_separate_verifier_meets_a_rate_limit(tmp_path):
    error = "RuntimeError: Docker compose command failed. Stderr: toomanyrequests: limit reached"
    assert only(trial(tmp_path / "cart__a1", None, None, error)).outcome[0] == "registry_rate_limit"


def steps(folder, *results, log=""):
    """A trial with one step for each of `results`: its output, reward and exception."""
    files, described = {"trial.log": log}, []
    for number, (output, reward, error) in enumerate(results):
        files[f"steps/{number}/verifier/test-stdout.txt"] = output.replace("cart", f"cart{number}")
        step = {"step_name": str(number), "verifier_result": {"rewards": {"reward": reward}}}
        step |= {"exception_info": error and {"exception_type": error}, "verifier": TIMES}
        described.append(step)
    return only(trial(folder / "cart__a1", None, reward, files=files, step_results=described))


@pytest.mark.parametrize(
    ("output", "reward", "log", "reason"),
    [
        (PASSING, 0.5, "", "steps_not_run"),
        (PASSING, 1, "Starting step 1/2: 0\n", "steps_not_run"),
        (
            PASSING,
            1,
            "Step '0' style=0 below min_reward 1, aborting remaining steps",
            "steps_not_run",
        ),
        (PASSING, 0.5, "Starting step 1/1: 0\naborting remaining steps\n", "all_passed"),
        (PASSING, 1, "", "all_passed"),
        (FAILING, 0, "Starting step 1/2: 0\n", "target_failed"),
    ],
)
def test_a_trial_that_stopped_early_is_no_pass(tmp_path, output, reward, log, reason):
    assert steps(tmp_path, (output, reward, None), log=log).outcome[1] == reason


def test_a_timeout_in_one_step_does_not_hide_an_outage_in_the_next(tmp_path):
    cell = steps(tmp_path, (PASSING, 1, "AgentTimeoutError"), (FAILING, 0, "ApiOverloadedError"))
    assert cell.outcome == ("missing_evidence", "agent_failed")


ERROR_FIRST = [inspect_logs.span("solvers"), {"event": "error"}, inspect_logs.span("scorers")]
ERROR_LAST = [inspect_logs.span("solvers"), inspect_logs.span("scorers"), {"event": "error"}]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"error": {"message": OUTAGE}, "events": ERROR_FIRST}, "sample_error"),
        ({"error": {"message": OUTAGE}}, "sample_error"),
        ({"error": {"message": OUTAGE}, "events": ERROR_LAST}, None),
        ({"error": {"message": FULL}, "events": ERROR_FIRST}, None),
        ({"limit": {"type": "operator"}}, "sample_cancelled"),
        ({"limit": {"type": "token"}}, None),
    ],
)
def test_inspect_scores_a_sample_that_was_stopped(tmp_path, fields, reason):
    def judged(**more):
        sample = inspect_logs.sample(**fields, **more)
        return only(inspect_logs.write_log(tmp_path / "log.json", inspect_logs.header(), [sample]))

    said = inspect_logs.explanation({inspect_logs.TARGET: "FAILED"}, {inspect_logs.GUARD: "PASSED"})
    assert judged(value=0, said=said).outcome[1] == (reason or "target_failed")
    assert judged(value=0, said=said, patch="").outcome[1] == (reason or "empty_patch")
    assert judged().outcome[1] == "all_passed"


@pytest.mark.parametrize(
    ("fields", "cut_off"),
    [
        ({"phases": {"generation": "failed"}}, True),
        ({"error": OUTAGE}, True),
        ({"phases": {"generation": "timeout"}}, False),
        ({"phases": {"generation": "failed"}, "error": FULL}, False),
        ({"phases": {"generation": "ok"}, "error": OUTAGE}, False),
    ],
)
def test_a_record_says_how_the_subject_ended(tmp_path, fields, cut_off):
    def reason(**more):
        line = json.dumps({"auditor_record": 1, "task": "shop-1", **fields, **more})
        return only(write(tmp_path, {"records.jsonl": line})).outcome[1]

    assert reason(stdout=FAILING) == ("generation_failed" if cut_off else "target_failed")
    assert reason(patch="") == ("generation_failed" if cut_off else "empty_patch")
    assert reason(patch="", stdout=PASSING) != "all_passed"
    assert reason(patch=PATCH, stdout=PASSING) == "all_passed"


def test_a_null_prediction_beside_an_error(cli, tmp_path):
    run = StoredRun(tmp_path).add("acme__shop-1", None, RATE_LIMITED, None)
    said = [{}, {"error": f"{OUTAGE} key=hunter2"}, {"exit_status": "LimitsExceeded"}, {}]
    rows = [
        {"instance_id": f"acme__shop-{number}", "model_patch": None, **fields}
        for number, fields in enumerate(said, 1)
    ]
    write(tmp_path, {"preds.json": rows})
    cli.json("audit", run.folder, "--predictions", tmp_path / "preds.json")
    cells = cli.json("cells", run.name)
    reasons = ["rate_limited", "generation_failed", "empty_patch", "empty_patch"]
    assert [cell["reason"] for cell in cells] == reasons
    assert "hunter2" not in json.dumps(cells)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OUTAGE, "missing_evidence/generation_failed"),
        (FULL, "preparation_failure/patch_not_applied"),
        ("I added a rate limit to the cart.", "preparation_failure/patch_not_applied"),
    ],
)
def test_an_error_that_was_stored_in_place_of_the_patch(text, expected):
    assert outcome(None, NOT_APPLIED, text) == expected


@pytest.mark.parametrize(
    ("name", "status", "cut_off"),
    [
        ("shop-1/shop-1.traj.json", "RateLimitError", True),
        ("shop-1/shop-1.traj", "exit_api", True),
        ("shop-1.traj", "Uncaught DockerPullError", True),
        ("shop-1/shop-1.traj.json", "LimitsExceeded", False),
        ("shop-1/shop-1.traj.json", "FormatError", False),
        ("shop-1/shop-1.traj.json", "Submitted", False),
    ],
)
def test_only_the_trajectory_says_why_a_patch_is_empty(tmp_path, name, status, cut_off):
    row = {"instance_id": "shop-1", "model_patch": ""}
    write(tmp_path, {"preds.json": [row], name: {"info": {"exit_status": status}}})
    (prediction,) = iter_predictions(tmp_path / "preds.json")
    expected = "missing_evidence/generation_failed" if cut_off else "no_submission/empty_patch"
    assert outcome(None, None, None, files=prediction_files(prediction)) == expected
