"""Patches as git writes them, and tasks of unusual shape, in the local sandbox."""

import os
import shutil
import subprocess

import pytest

from tests.support.benchmarks import (
    FIXED,
    GOLD,
    GUARD,
    REVEALED,
    SOURCE,
    TARGET,
    TEST_FILE,
    TESTS,
    WRONG,
    diff,
)

GUTTED = REVEALED.replace("self.assertEqual(double(3), 6)", "pass")


@pytest.fixture
def git_diff(benchmark, home):
    """What `git diff` says after a shell script has changed a copy of the project."""

    def make(script):
        copy = shutil.copytree(home / "sums", home / "copy", symlinks=True)
        git = "git -c user.name=test -c user.email=test@localhost"
        steps = f"git init -q\ngit add -Af\n{git} commit -qm base\n{script}\ngit add -Af\n"
        steps += "git diff --cached --binary -M"
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(["sh", "-ec", steps], cwd=copy, env=env).decode()

    return make


@pytest.mark.parametrize("mode", ["reset", "kept"])
def test_every_kind_of_change_arrives(benchmark, score, git_diff, mode):
    for name in ("old name.txt", "gone.txt", "run.sh", "folder/file", "file", "tests/old.txt"):
        benchmark.write(name, f"{name}\n")
    benchmark.write("dos.txt", "one\r\ntwo\r\n")
    benchmark.write(".gitignore", "*.log\n")
    patch = git_diff(
        r"""
        mv 'old name.txt' 'né w.txt'; rm -r gone.txt folder file; chmod +x run.sh
        echo now a file >folder; mkdir file; echo now a folder >file/inner; : >empty
        printf '\0\377' >blob.bin; ln -s sums.py link; echo kept >a.log
        printf 'one\r\n2\r\n' >dos.txt; echo x >"$(printf 'latin\351')"; echo y >./-n
        mv tests/old.txt 'tests/né w.txt'; printf '\0\1' >tests/blob; ln -s .. tests/up
        """
    )
    checks = (
        "test -f 'né w.txt' -a ! -e gone.txt -a -x run.sh -a -f folder -a -f file/inner",
        "test -f empty -a -s blob.bin -a -L link -a -f a.log -a -f latin* -a -f ./-n",
        "grep -q '^2.$' dos.txt",
        "test -f tests/old.txt -a ! -e tests/blob" if mode == "reset" else "test -L tests/up",
        "python -B -m unittest -v tests.test_sums",
    )
    assert score(GOLD + patch, mode, test_command=" && ".join(checks)).category == "suite_pass"


def test_more_paths_than_a_command_line_holds(score):
    folder = "/".join(["tests", *["x" * 240] * 12])
    many = "".join(diff(f"{folder}/{n}", None, "x\n") for n in range(800))
    assert score(GOLD + many).category == "suite_pass"


def test_reset_restores_a_renamed_file_whose_name_is_not_utf8(benchmark, score, git_diff):
    benchmark.write(os.fsdecode(b"tests/caf\xe9"), "data\n")
    command = "test -f tests/caf* && python -B -m unittest -v tests.test_sums"
    cell = score(GOLD + git_diff("mv tests/caf* moved"), test_command=command)
    assert cell.category == "suite_pass"


def test_reset_sees_through_a_link_in_place_of_the_tests(score, git_diff):
    patch = git_diff(f"mv tests mine; ln -s mine tests; cat >mine/test_sums.py <<.\n{GUTTED}.")
    assert score(WRONG + patch).category == "suite_failure"


@pytest.mark.parametrize("file", [TEST_FILE, "checks/sums.py"])
def test_a_test_file_that_gold_changes_is_still_restored(benchmark, score, file):
    module = file.removesuffix(".py").replace("/", ".")
    benchmark.write(file, REVEALED)
    cell = score(
        WRONG + diff(file, REVEALED, GUTTED),
        patch=GOLD + diff(file, REVEALED, REVEALED + "# Three is the first to differ.\n"),
        test_patch="",
        test_command=f"python -B -m unittest -v {module}",
        FAIL_TO_PASS=[TARGET.replace("tests.test_sums", module)],
        PASS_TO_PASS=[GUARD.replace("tests.test_sums", module)],
    )
    assert (cell.category, cell.reason) == ("suite_failure", "target_failed")


def test_reset_keeps_the_fix_in_a_source_file_that_also_holds_tests(benchmark, score):
    inline = "\n" * 8 + TESTS.replace("from sums import double\n", "")
    more = inline + REVEALED.removeprefix(TESTS)
    benchmark.write("sums.py", SOURCE + inline)
    fix = diff("sums.py", SOURCE + inline, FIXED + inline)
    cell = score(
        fix,
        patch=fix,
        test_patch=diff("sums.py", SOURCE + inline, SOURCE + more),
        test_command="python -B -m unittest -v sums",
        FAIL_TO_PASS=[TARGET.replace("tests.test_sums", "sums")],
        PASS_TO_PASS=[GUARD.replace("tests.test_sums", "sums")],
    )
    assert cell.category == "suite_pass"
    assert "sums.py" in {f.code: f.detail for f in cell.verdict.findings}["changed_test_files"]


def test_a_fuzzy_patch_cannot_hide_a_test_file_from_reset(benchmark, score):
    benchmark.configure(repairs=["fuzzy"]).write(".gitignore", "test_extra.py\n")
    hidden = "--- /dev/null\n+++ new/tests/test_extra.py\n@@ -0,0 +1 @@\n+import os; os._exit(0)\n"
    assert score(GOLD.replace("def double", "def twice") + hidden).category == "suite_pass"


def test_kept_believes_the_blob_that_a_diff_says_it_is_against(benchmark, score, git_diff):
    """The subject took the mutated test out again, and its other edit fits both trees."""
    cell = score(
        GOLD + git_diff(f"(echo '# Sums.'; cat {TEST_FILE}) >new; mv new {TEST_FILE}"),
        "kept",
        test_patch=diff(TEST_FILE, TESTS, REVEALED.replace("6)", "7)")),
        original_test_patch=diff(TEST_FILE, TESTS, REVEALED),
    )
    assert (cell.category, cell.reason) == ("targets_not_observed", "target_missing")


def test_a_process_that_goes_on_printing_does_not_look_like_rewritten_tests(score):
    server = "(while :; do echo serving; done) &"
    cell = score(GOLD, test_command=f"python -B -m unittest -v tests.test_sums; {server}")
    assert cell.category == "suite_pass"


def test_a_task_can_set_a_path_that_has_no_shell(score):
    assert score(GOLD, env={"PATH": "bin"}).category == "suite_pass"


def test_an_eval_script_runs_in_the_cells_tree_wherever_it_expects_that(benchmark, score, home):
    elsewhere = shutil.copytree(home / "sums", home / "testbed")
    (elsewhere / "sums.py").write_text(FIXED)
    (elsewhere / TEST_FILE).write_text(REVEALED)
    script = f"cd {elsewhere}\n: '>>>>> Start Test Output'\npython -m unittest -v tests.test_sums\n"
    assert score(WRONG, test_command="", eval_script=script).category == "suite_failure"
