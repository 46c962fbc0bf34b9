"""Times a whole process, and watches the memory of it and its children."""

import compileall
import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
DATA = Path(os.environ.get("AUDITOR_TEST_DATA", HERE.parents[1] / "shared"))
AUDITOR = (sys.executable, "-m", "auditor")
SWEBENCH = os.environ.get("SWEBENCH_PYTHON", str(HERE.parent / ".venv-bench/bin/python"))

# An installed package has its bytecode, as the rivals do. A checkout may not.
compileall.compile_dir(HERE.parent / "auditor", quiet=1)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the resident sizes added up, so pages that processes share count in each."""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(*command, folder, status=0):
    peak, done = 0, threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.05):
            peak = max(peak, _resident(process.pid))

    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        threading.Thread(target=watch, daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - began
        done.set()
        if process.returncode != status:
            errors.seek(0)
            sys.exit(f"{command} exited {process.returncode}:\n{errors.read().decode()}")
    return Cost(seconds, peak / 1e6)


def median(costs):
    return sorted(costs)[len(costs) // 2]


def _resident(pid):
    with contextlib.suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(map(_resident, children))
    return 0
