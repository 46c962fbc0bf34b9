"""Grades a run's logs with the swebench package: `swebench_grader.py RUN TASKS`."""

import gzip
import json
import sys
from pathlib import Path

from swebench.harness.grading import get_eval_report
from swebench.harness.utils import make_test_spec

run, tasks = map(Path, sys.argv[1:])
logs = {log.parent.name: log for log in run.rglob("test_output.txt")}
resolved = 0
with (gzip.open if tasks.suffix == ".gz" else open)(tasks, "rt") as rows:
    for row in map(json.loads, rows):
        if log := logs.get(row["instance_id"]):
            patch = log.with_name("patch.diff").read_text()
            prediction = {"instance_id": row["instance_id"], "model_patch": patch}
            report = get_eval_report(make_test_spec(row), prediction, log, True)
            resolved += report[row["instance_id"]]["resolved"]
print(resolved, "resolved of", len(logs))
