"""Scores gold patches with the swebench package's own harness: `swebench_harness.py TASKS`."""

import json
import sys
import uuid
from pathlib import Path

import docker
from swebench.harness.run_evaluation import run_instance
from swebench.harness.utils import make_test_spec

client, run_id = docker.from_env(), uuid.uuid4().hex
for row in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
    task = row["instance_id"]
    prediction = {"instance_id": task, "model_name_or_path": "gold", "model_patch": row["patch"]}
    _, report = run_instance(make_test_spec(row), prediction, client, run_id, timeout=600)
    assert report[task]["resolved"], report
