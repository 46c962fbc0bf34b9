"""A log gives the same verdict with a collector's time in front of each line."""

import json
from itertools import cycle

import auditor
from auditor.evidence.text import Stream
from auditor.harnesses.timestamps import without_timestamps
from tests.golden import cases
from tests.support import runs
from tests.support.bundles import members

STAMPS = {
    "Docker": "2026-03-04T05:06:07.123456789Z",
    "GitHub Actions": "2026-03-04T05:06:07.1234567Z",
    "Jenkins": "[2026-03-04T05:06:07.123Z]",
    "another time zone": "2026-03-04T05:06:07+09:00",
}
STAMP = STAMPS["Docker"]
TASK = {"instance_id": "shop", "FAIL_TO_PASS": [runs.TARGET], "PASS_TO_PASS": [runs.GUARD]}


def stamped(text, stamp=STAMP):
    return "".join(f"{stamp} {line}\n" for line in text.removesuffix("\n").split("\n"))


def judged(log, task=TASK):
    return auditor.judge(log, task).to_json()


def test_every_runner_is_read_alike(tmp_path):
    rows = map(json.loads, cases.runners(tmp_path)[0].read_text().splitlines())
    rows = [row for row in rows if "stdout" in row]
    reasons = set()
    for row, stamp in zip(rows, cycle(STAMPS.values())):
        task = {"FAIL_TO_PASS": row.get("targets"), "PASS_TO_PASS": row.get("guards")}
        expected = judged(row["stdout"], task)
        assert judged(stamped(row["stdout"], stamp), task) == expected, row["task"]
        reasons.add(expected["reason"])
    assert {"all_passed", "no_summary"} < reasons


def test_a_test_patch_that_did_not_apply_is_still_seen_in_the_trace():
    refused = runs.PASSING.replace("Applied patch", "error: patch failed:")
    assert judged(stamped(runs.PASSING))["reason"] == "all_passed"
    assert judged(stamped(refused))["reason"] == "test_patch_not_applied"


def test_a_collectors_own_lines_need_no_time():
    def console(log):
        return f"Started by timer\n[Pipeline] sh\n{stamped(log)}Finished: SUCCESS\n{STAMP[:9]}"

    go = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.01s\n"
    assert judged(console(runs.PASSING))["reason"] == "all_passed"
    assert judged(console(f"Rejected hunk #1.\n{go}"), {})["category"] == "preparation_failure"


def test_times_that_the_tests_logged_are_kept():
    log = Stream.of("log", (stamped("ok 1 adds\n" * 500) + runs.pytest_output({})).encode())
    assert without_timestamps(log) == log


def test_indentation_and_line_numbers_are_kept():
    log = Stream.of("log", f"{STAMP}   adds\n{STAMP}\n\n{STAMP} {STAMP} done\n".encode())
    assert without_timestamps(log).lines == ["  adds", "", "", f"{STAMP} done"]


def test_a_secret_that_a_cite_cuts_in_two_is_not_published(cli, home):
    secret = "ghp_" + "aB3dE6gH9" * 4
    error = f"ERROR: Could not install packages due to an OSError: {'x ' * 162}{secret}"
    (home / "shop.log").write_text(stamped(f"{error}\n"))
    cli("audit", "--logs", "{task}.log", "--namespace", "n")
    assert secret[:16] in cli("explain", "n", "shop", "--format", "json").stdout
    cli("export", "n", "--out", "n.zip")
    cli("verify", "n.zip")
    assert secret[:16].encode() not in b"".join(members("n.zip").values())
