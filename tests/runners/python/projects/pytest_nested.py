"""Tests that run pytest themselves, so that whole sessions land in their captured output."""

import subprocess
import sys

INNER = "def test_inner():\n    pass\ndef test_other():\n    {}\n"


def run_inner(tmpdir, body, *options):
    tmpdir.join("test_inner.py").write(INNER.format(body))
    subprocess.call([sys.executable, "-m", "pytest", "-rap", *options], cwd=str(tmpdir))


def test_green_inside(tmpdir):
    run_inner(tmpdir, "pass", "-v")
    raise AssertionError


def test_red_inside(tmpdir):
    run_inner(tmpdir, "assert 0")


def test_quiet_inside(tmpdir):
    run_inner(tmpdir, "assert 0", "-q")


def test_unittest_inside():
    print("test_inner (inner.Case) ... ok\n\n" + "-" * 70 + "\nRan 1 test in 0.001s\n\nOK")
