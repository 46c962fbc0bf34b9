"""`Grader` runs real tests, and gives the verdict and the attribution that `score` would."""

import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import auditor
from tests.support.benchmarks import (
    GOLD,
    REVEALED,
    TEST_FILE,
    TESTS,
    WRONG,
    diff,
    eventually,
    source_patch,
)

COMMAND = "python -B -m unittest discover -v -t . -s tests"
BROKEN = source_patch("def double(n:\n")
STALE = diff("sums.py", "other\n", "text\n")


def counted_row(benchmark, **row):
    """A task whose test command counts how often it is run."""
    counter = benchmark.folder / "runs"
    counter.write_text("")
    benchmark.add(test_command=f"echo >>{counter} && {COMMAND}", **row)
    return benchmark.rows[-1], lambda: len(counter.read_text())


def test_threads_share_one_control_and_nothing_is_left(benchmark, capfd, tmp_path, monkeypatch):
    row, runs = counted_row(benchmark)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = set(benchmark.folder.iterdir())
    with auditor.Grader(row, "local") as grader, ThreadPoolExecutor(4) as pool:
        found = list(pool.map(grader.grade, [GOLD, WRONG.encode(), BROKEN, STALE, "", GOLD]))
        so_far = runs()
        assert grader.grade(WRONG).reward == 0
        assert runs() == so_far + 1
    assert [(one.category, one.reward) for one in found] == [
        ("suite_pass", 1),
        ("suite_failure", 0),
        ("setup_error", 0),
        ("preparation_failure", 0),
        ("no_submission", 0),
        ("suite_pass", 1),
    ]
    assert set(benchmark.folder.iterdir()) == before
    assert not list(scratch.iterdir())
    assert capfd.readouterr() == ("", "")
    with pytest.raises(auditor.InputError, match="closed"):
        grader.grade(GOLD)


def test_a_task_that_gold_fails_is_refused_or_gives_no_reward(benchmark):
    unfair = diff(TEST_FILE, TESTS, REVEALED.replace("(3), 6", "(3), 7"))
    row, runs = counted_row(benchmark, test_patch=unfair)
    with auditor.Grader(row, "local") as grader:
        for _ in range(2):
            with pytest.raises(auditor.RefusedError, match="controls=False"):
                grader.grade(WRONG)
    assert runs() == 3
    with auditor.Grader(row, "local", controls=False) as grader:
        found = [grader.grade(WRONG) for _ in range(2)]
    assert {(one.category, one.attribution, one.reward) for one in found} == {
        ("suite_failure", "environment", None)
    }
    assert runs() == 3 + 2 + 1


@pytest.mark.parametrize("controls", [True, False])
def test_a_fault_of_the_environment_gives_no_reward_and_is_not_remembered(benchmark, controls):
    row, _ = counted_row(benchmark)
    source = benchmark.folder / "sums"
    with auditor.Grader(row, "local", controls=controls) as grader:
        moved = source.rename(source.with_name("away"))
        verdict = grader.grade(GOLD)
        assert (verdict.attribution, verdict.reward) == ("environment", None)
        moved.rename(source)
        assert grader.grade(GOLD).reward == 1


def test_a_patch_that_exits_before_the_runner_prints_earns_nothing(benchmark):
    row, _ = counted_row(benchmark)
    with auditor.Grader(row, "local", controls=False) as grader:
        left = grader.grade(source_patch("import os\nos._exit(0)\n"))
        killed = grader.grade(source_patch("import os\nos.kill(os.getpid(), 9)\n"))
    assert (left.reason, left.reward, killed.reward) == ("no_test_output", 0, None)
    with auditor.Grader({**row, "test_command": "true"}, "local", controls=False) as grader:
        assert grader.grade(WRONG).reward is None


def test_a_timeout_has_no_reward_since_the_host_may_have_been_busy(benchmark):
    row, _ = counted_row(benchmark)
    with auditor.Grader(row, "local", controls=False, limits={"seconds": 5}) as grader:
        verdict = grader.grade(source_patch("import time\ntime.sleep(600)\n"))
    assert (verdict.reason, verdict.reward) == ("timeout", None)


def test_with_a_ledger_each_patch_is_a_counted_cell(benchmark):
    row, _ = counted_row(benchmark)
    with auditor.Grader(row, "local", ledger="graded.sqlite") as grader:
        for verdict in map(grader.grade, (GOLD, WRONG, BROKEN)):
            (cell,) = auditor.cells(verdict.namespace, ledger="graded.sqlite")
            assert (cell.reason, cell.standing.lacks) == (verdict.reason, ())
            assert auditor.table(verdict.namespace, ledger="graded.sqlite").rate == verdict.reward
    assert auditor.verify(ledger="graded.sqlite").ok


def test_wrong_arguments_are_input_errors(benchmark):
    row, _ = counted_row(benchmark)
    for task, options in (
        ("sums-1", {}),
        (row, {"sandbox": "cloud"}),
        (row, {"limits": {"second": 5}}),
        (row, {"workers": "2"}),
        ({**row, "test_command": ""}, {}),
    ):
        with pytest.raises(auditor.InputError):
            auditor.Grader(task, **{"sandbox": "local", **options})
    with auditor.Grader(row, "local") as grader, pytest.raises(auditor.InputError):
        grader.grade(None)


def test_in_docker_no_container_is_left(benchmark, docker, base_image):
    # Other tests run the same project at the same time, so this one needs an image of its own.
    benchmark.write("unique", uuid.uuid4().hex)
    with auditor.Grader(benchmark.add().rows[0], base_image=base_image, controls=False) as grader:
        assert [grader.grade(patch).reward for patch in (GOLD, WRONG)] == [1, 0]
        image = grader._grading._image
        own = {"all": True, "filters": {"ancestor": image}}
        eventually(lambda: docker.containers(**own))  # One waits for the next patch.
    assert not docker.containers(**own)
    docker.remove_image(image, force=True)
