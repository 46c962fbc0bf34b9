"""Every harness knows the same signs of a failed setup step, and rule 11 weighs the step."""

import json

import pytest

from auditor.harnesses.script_log import read_script_log
from tests.support.diffs import diff_of
from tests.support.harbor import trial
from tests.support.harnesses import only, write
from tests.support.runs import (
    GUARD,
    TARGET,
    finding_codes,
    outcome,
    pytest_output,
    script_output,
    verdict_of,
)

GREEN = pytest_output({GUARD: "PASSED", TARGET: "PASSED"})
RED = pytest_output({GUARD: "PASSED", TARGET: "FAILED"})
FAILURE, SETUP = "suite_failure/target_failed", "setup_error/setup_step_failed"
NO_CONDA = (
    "+ source /opt/conda/bin/activate\n"
    "eval.sh: line 3: /opt/conda/bin/activate: No such file or directory\n"
    "+ conda activate shop\n"
    "eval.sh: line 4: conda: command not found\n"
)
INSTALLS = {
    "pip install till": "ERROR: No matching distribution found for till",
    "uv sync": "  \xd7 Failed to download `till==2.1`\n  ╰─▶ operation timed out",
    "uv add till": "error: Failed to fetch: `https://index.example/till/`",
    "conda install till": "CondaHTTPError: HTTP 000 CONNECTION FAILED for url",
    "mamba install till": "PackagesNotFoundError: The following packages are not available",
    "poetry install": "Because shop depends on till (9) which doesn't match any versions, "
    "version solving failed.",
    "apt-get install till": "E: Unable to locate package till",
    "apk add till": "ERROR: unable to select packages:",
    "npm ci": "npm error code ENOTFOUND",
    "yarn": 'error An unexpected error occurred: "https://index.example/till: ETIMEDOUT".',
    "pnpm i": "\u2009ERR_PNPM_FETCH_404\u2009 GET https://index.example/till: Not Found - 404",
    "go mod download": 'go: till@v1.0.0: Get "https://index.example": dial tcp: no such host',
    "cargo fetch": "error: failed to get `till` as a dependency of package `shop`",
    "bundle": "Could not fetch specs from https://index.example/",
    "gem install till": "ERROR:  Could not find a valid gem 'till' (>= 0) in any repository",
    "composer install": "  curl error 6 while downloading https://index.example/packages.json",
    "pip install .": "error: subprocess-exited-with-error",
    "pdm install": "[CandidateNotFound]: Unable to find candidates for till.",
    "curl -sSO https://tools.example/uv": "curl: (6) Could not resolve host: tools.example",
    "wget https://tools.example/uv": "wget: unable to resolve host address 'tools.example'",
    "composer update": "Your requirements could not be resolved to an installable set of packages.",
}
OTHER_STEPS = {
    "mvn -q install": "[ERROR] Failed to execute goal on project shop: no till",
    "go build ./...": "# shop\n./cart.go:3:1: undefined: till",
    "npx tsc": "src/cart.ts(3,1): error TS2304: Cannot find name 'till'.",
    "curl -O https://tools.example/uv": "\r  0     0    0     0curl: (28) Connection timed out",
    "git submodule update": "fatal: unable to access 'https://code.example/till/': timed out",
    "conda install till": "eval.sh: line 5: conda: command not found",
    "./prepare.sh": "eval.sh: line 5: ./prepare.sh: Permission denied",
    "source build.sh": "build.sh: line 2: cmake: command not found",
    "cp /assets/a.png tests": "cp: cannot stat '/assets/a.png': No such file or directory",
    "mvn compile": "[INFO] BUILD FAILURE",
    "ninja": "ninja: build stopped: subcommand failed.",
    "yarn build": "error Command failed with exit code 2.",
    "export A=1": "ERROR: No matching distribution found for till",  # From the step before.
}


def with_step(command, said, tests):
    return script_output(tests, install=f"Successfully installed shop\n+ {command}\n{said}")


@pytest.mark.parametrize(("command", "said"), [*INSTALLS.items(), *OTHER_STEPS.items()])
def test_a_step_that_failed_voids_a_failure_and_not_a_pass(command, said):
    assert outcome(with_step(command, said, RED)) == SETUP
    assert outcome(with_step(command, said, GREEN)) == "suite_pass/all_passed"


@pytest.mark.parametrize("said", INSTALLS.values())
def test_an_install_that_gave_up_is_known_without_a_trace(tmp_path, said):
    later = "Successfully installed pytest-8.3.2"
    assert outcome(f"{said}\n{later}\n>>>>> Start Test Output\n{RED}") == SETUP
    for tests in ("", RED):
        assert only(trial(tmp_path / "cart__a1", f"{said}\n{tests}", 0)).outcome[0] == "setup_error"
        record = json.dumps({"auditor_record": 1, "task": "shop-1", "stdout": f"{said}\n{tests}"})
        assert only(write(tmp_path / "own", {"records.jsonl": record})).outcome[0] == "setup_error"


def test_an_install_error_that_a_test_prints_is_no_setup_step(tmp_path):
    log = RED.replace("\n\n", f"\n{INSTALLS['npm ci']}\n")
    assert "/".join(only(trial(tmp_path / "cart__a1", log, 0)).outcome) == FAILURE
    assert outcome(script_output(log)) == FAILURE


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("curl --retry 3 -O x", "curl: (28) Timed out\nWarning: Problem : timeout. Will retry"),
        ("uv sync", f"{INSTALLS['uv sync']}\n+ sleep 5\n+ uv sync\nInstalled 3 packages in 9ms"),
        ("make", "make: *** [docs] Error 1 (ignored)"),
        ("npm ci", "npm warn deprecated till@1.0.0"),
    ],
)
def test_a_step_that_recovered_voids_nothing(command, said):
    assert outcome(with_step(command, said, RED)) == FAILURE


def test_each_failed_step_is_a_fault_that_names_its_command():
    log = NO_CONDA + NO_CONDA + with_step("npm ci", INSTALLS["npm ci"], RED)
    assert [fault[-2:] for fault in read_script_log("log", log.encode()).faults] == [
        ("source /opt/conda/bin/activate", True),
        ("conda activate shop", True),
        ("npm ci", False),
    ]
    assert "npm ci" in verdict_of(log).detail


@pytest.mark.parametrize(
    ("target", "guards", "expected"),
    [
        ("FAILED", ["PASSED"], FAILURE),
        ("FAILED", ["PASSED", "PASSED", "FAILED"], FAILURE),
        ("PASSED", ["FAILED"], "suite_failure/targets_passed"),
        ("FAILED", ["PASSED", "FAILED", "FAILED"], SETUP),
        ("FAILED", [], SETUP),
        ("ERROR", ["ERROR"], "setup_error/error_in_setup"),
    ],
)
@pytest.mark.parametrize("traced", [True, False])
def test_an_absent_conda_matters_only_if_nothing_shows_that_tests_can_pass(
    target, guards, expected, traced
):
    statuses = {f"{GUARD}_{number}": status for number, status in enumerate(guards)}
    log = NO_CONDA + script_output(pytest_output({TARGET: target, **statuses}))
    if not traced:
        lines = log.replace("+ : '", "").replace("Output'", "Output").splitlines(keepends=True)
        log = "".join(line for line in lines if not line.startswith(("+", "Successfully")))
    verdict = verdict_of(log, guards=tuple(statuses))
    assert f"{verdict.category}/{verdict.reason}" == expected
    assert finding_codes(verdict) == ([] if expected == SETUP else ["setup_step_failed"])


def test_an_absent_conda_explains_a_runner_that_is_not_found():
    verdict = verdict_of(NO_CONDA + script_output("eval.sh: line 9: pytest: command not found\n"))
    assert (verdict.reason, "activate" in verdict.detail) == ("setup_step_failed", True)


def test_an_absent_conda_does_not_explain_a_timeout():
    log = NO_CONDA + script_output("") + "\nTimeout error: 60 seconds exceeded."
    assert outcome(log) == "aborted_runner/timeout"


@pytest.mark.parametrize(
    "command",
    ["source /root/.cargo/env", ". /etc/profile.d/rvm.sh", "workon shop", "pkill Xvfb", "clear"],
)
def test_other_steps_that_neither_build_nor_install(command):
    assert outcome(with_step(command, "eval.sh: line 3: x: command not found", RED)) == FAILURE


NO_BACKEND = "pip._vendor.pyproject_hooks._impl.BackendUnavailable: Cannot import 'hatchling'"
OLD_PYTHON = "ERROR: Package '{}' requires a different Python: 3.11.7 not in '>=3.13'"
IN_THE_CHECKOUT = "shop/cart.py:2: KeyError"


@pytest.mark.parametrize(
    ("said", "frame", "changed", "expected"),
    [
        (NO_BACKEND, IN_THE_CHECKOUT, "shop/cart.py", FAILURE),
        (OLD_PYTHON.format("Shop"), "  /testbed/shop/till.py:9: Warning", "shop/cart.py", FAILURE),
        (OLD_PYTHON.format("till"), IN_THE_CHECKOUT, "shop/cart.py", SETUP),
        (INSTALLS["pip install till"], IN_THE_CHECKOUT, "shop/cart.py", SETUP),
        (NO_BACKEND, "tests/test_cart.py:2: KeyError", "shop/cart.py", SETUP),
        (NO_BACKEND, "/lib/site-packages/shop/cart.py:2: KeyError", "shop/cart.py", SETUP),
        (NO_BACKEND, IN_THE_CHECKOUT, "shop/cart.pyx", SETUP),
        (NO_BACKEND, IN_THE_CHECKOUT, "setup.py", SETUP),
    ],
)
def test_an_install_that_the_image_refuses_and_the_tests_did_without(
    said, frame, changed, expected
):
    tests = RED.replace("collected 2 items\n", f"rootdir: /testbed\ncollected 2 items\n{frame}\n")
    patch = diff_of({changed: "a = 1\n"}, {changed: "a = 2\n"})
    assert outcome(script_output(tests, install=said), patch=patch) == expected
    lacking = tests.replace(f"FAILED {TARGET}", f"FAILED {TARGET} - ModuleNotFoundError: till")
    assert outcome(script_output(lacking, install=said), patch=patch) == SETUP


@pytest.mark.parametrize(("other", "expected"), [("README.md", FAILURE), ("setup.py", SETUP)])
def test_the_files_of_a_patch_beside_its_package(other, expected):
    tests = RED.replace("collected 2", f"rootdir: /testbed\n{IN_THE_CHECKOUT}\ncollected 2")
    patch = diff_of({}, {other: "a\n", "shop/cart.py": "a = 2\n"})
    assert outcome(script_output(tests, install=NO_BACKEND), patch=patch) == expected
