"""The time that `score` adds to a cell in Docker: `python bench/score.py`.

It needs the image that .ci/base-image builds. Each contender runs 2 cells and then 12, one at a
time, and the difference gives the time for a cell without the time to start.
"""

import json
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from measure import AUDITOR, HERE, SWEBENCH, measure

sys.path.insert(0, str(HERE.parent))
from tests.support.benchmarks import EXAMPLE, example_tasks, write_rows
from tests.support.containers import BASE_IMAGE

IMAGE = "scoring-auditor-bench:1"
ROW = example_tasks("acme__rota-1")[0]
TESTS = "python3 -m unittest -v tests.test_shifts"
SCRIPT = f"""\
#!/bin/bash
set -uxo pipefail
cd /testbed
git status
git show
git checkout HEAD tests/test_shifts.py
git apply -v - <<'EOF_1'
{ROW["test_patch"]}
EOF_1
: '>>>>> Start Test Output'
{TESTS}
: '>>>>> End Test Output'
"""
FEW, MANY = 2, 12


def build_image():
    def docker(*arguments):
        return subprocess.check_output(["docker", *map(str, arguments)], text=True).strip()

    identity = "-c user.name=bench -c user.email=bench@localhost"
    commit = f"git init -q; git add .; git {identity} commit -qm base"
    script = f"cp -r /given /testbed; cd /testbed; {commit}"
    container = docker(
        "create", "-v", f"{EXAMPLE / 'rota'}:/given:ro", BASE_IMAGE, "sh", "-ec", script
    )
    docker("start", "--attach", container)
    docker("commit", container, IMAGE)
    docker("rm", container)


def commands(folder, count):
    extra = {"image": IMAGE, "eval_script": SCRIPT, "test_command": "", "source": ""}
    extra |= {"log_parser": "parse_log_django", "eval_type": "pass_and_fail", "version": "1"}
    rows = [ROW | extra | {"instance_id": f"acme__rota-{n}"} for n in range(count)]
    tasks = write_rows(folder / "tasks.jsonl", rows)
    bare = f"docker run --rm --network none -w /testbed {IMAGE} {TESTS}"
    scoring = ("--tasks", tasks, "--predictions", "gold", "--workers", 1)
    return {
        "docker run": ("sh", "-ec", "\n".join([bare] * count)),
        "auditor": (*AUDITOR, "score", *scoring, "--namespace", uuid.uuid4().hex),
        "swebench": (SWEBENCH, HERE / "swebench_harness.py", tasks),
    }


def main(folder):
    build_image()
    (folder / "audit.toml").write_text('[policy]\nwaive = ["controls"]\n')
    measure(*commands(folder, 1)["auditor"], folder=folder)  # It makes the ledger.
    few, many = (
        {
            name: measure(*command, folder=folder).seconds
            for name, command in commands(folder, n).items()
        }
        for n in (FEW, MANY)
    )
    listing = subprocess.check_output([*AUDITOR, "namespaces", "--format", "json"], cwd=folder)
    subprocess.check_output([*AUDITOR, "check", json.loads(listing)[-1]["namespace"]], cwd=folder)
    each = {name: (many[name] - few[name]) / (MANY - FEW) for name in few}
    print("A cell in Docker")
    for name, seconds in each.items():
        print(f"  {name}: {seconds:.2f} s ({seconds - each['docker run']:+.2f} s)")
    subprocess.run(["docker", "rmi", IMAGE], check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
