"""A tiny Python project and its task, for tests that score for real."""

import difflib
import json
import subprocess
import sys
import time

from tests.support.corpus import ROOT

EXAMPLE = ROOT / "controls"

SOURCE = "def double(n):\n    return n + 1\n"
FIXED = "def double(n):\n    return n * 2\n"
TESTS = """\
import unittest

from sums import double


class Sums(unittest.TestCase):
    def test_one(self):
        self.assertEqual(double(1), 2)
"""
REVEALED = TESTS + "\n    def test_three(self):\n        self.assertEqual(double(3), 6)\n"
TEST_FILE = "tests/test_sums.py"
TARGET = "test_three (tests.test_sums.Sums.test_three)"
GUARD = "test_one (tests.test_sums.Sums.test_one)"


def diff(path, old, new):
    """`None` stands for a file that does not exist."""
    names = (
        "/dev/null" if old is None else f"a/{path}",
        "/dev/null" if new is None else f"b/{path}",
    )
    texts = ((text or "").splitlines(True) for text in (old, new))
    return "".join(difflib.unified_diff(*texts, *names))


def source_patch(text):
    return diff("sums.py", SOURCE, text)


GOLD = source_patch(FIXED)
WRONG = source_patch("def double(n):\n    return 2\n")


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def example_tasks(prefix=""):
    rows = map(json.loads, (EXAMPLE / "tasks.jsonl").read_text().splitlines())
    return [row for row in rows if row["instance_id"].startswith(prefix)]


class Benchmark:
    def __init__(self, folder):
        self.folder, self.rows = folder, []
        self.tasks, self.predictions = folder / "tasks.jsonl", folder / "predictions.jsonl"
        for path, text in {"sums.py": SOURCE, "tests/__init__.py": "", TEST_FILE: TESTS}.items():
            self.write(path, text)

    def write(self, path, text):
        (self.folder / "sums" / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "sums" / path).write_text(text)

    def add(self, task="sums-1", **row):
        defaults = {
            "instance_id": task,
            "repo": "acme/sums",
            "source": "sums",
            "patch": GOLD,
            "test_patch": diff(TEST_FILE, TESTS, REVEALED),
            "FAIL_TO_PASS": [TARGET],
            "PASS_TO_PASS": [GUARD],
            "test_command": "python -B -m unittest discover -v -t . -s tests",
        }
        self.rows.append(defaults | row)
        write_rows(self.tasks, self.rows)
        return self

    def predict(self, *patches):
        """A patch for each task, in order."""
        rows = (
            {"instance_id": row["instance_id"], "model_name_or_path": "agent", "model_patch": patch}
            for row, patch in zip(self.rows, patches, strict=True)
        )
        return write_rows(self.predictions, rows)

    def configure(self, waive=True, **limits):
        lines = ["[policy]", f"waive = {json.dumps(['controls'] if waive else [])}", "[limits]"]
        lines += (f"{name} = {json.dumps(value)}" for name, value in limits.items())
        (self.folder / "audit.toml").write_text("\n".join(lines))
        return self


def start(*arguments, prefix=(), **options):
    """The command line, in a process of its own."""
    command = [*prefix, sys.executable, "-m", "auditor", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def eventually(condition, seconds=120):
    """Wait for something that another process does. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
