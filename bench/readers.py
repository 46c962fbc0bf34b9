"""The memory that each harness's reader and each runner's parser takes: `python bench/readers.py`.

`growth.py` measures whole commands on a few logs. This puts noise at the start, middle and end of
every log of the golden cases, and traces what judging it allocates. It exits 1 if that, with the
log itself, is more than `MOST` times the log's size.
"""

import sys
import tempfile
import tracemalloc
from pathlib import Path

from measure import HERE

sys.path.insert(0, str(HERE.parent))
import auditor
from auditor.evidence import text
from auditor.harnesses.judging import judge
from auditor.ledger.store import open_ledger
from tests.golden import cases, layout_cases

MOST = 4
# Emoji make a log that is decoded whole take four bytes for each character.
LINE = "waiting for the server \N{ROCKET} ".ljust(2000, "x") + "\n"
NOISE = (LINE * 1000).encode()
NOT_LOGS = (".json", ".jsonl", ".xml", ".diff", ".patch", ".toml", ".py")
DECODED_WHOLE = ("junit", "ctrf")
"""These parsers decode the log around their report too, as the manual says."""


def golden_cells():
    """Yield one cell's capture and task for each format, runner and reason."""
    seen = set()
    for make in (*cases.HARNESSES, *layout_cases.HARNESSES, cases.runners):
        with tempfile.TemporaryDirectory() as folder:
            (run := Path(folder, "run")).mkdir()
            path, tasks = make(run)
            ledger = f"{folder}/ledger"
            options = layout_cases.OPTIONS.get(make, {})
            auditor.audit(path, tasks=tasks, workers=1, ledger=ledger, **options)
            with open_ledger(ledger) as store:
                for cell in (c for name in store.namespaces() for c in store.all_cells(name)):
                    kind = (cell.format, store.verdict(cell).runner, cell.reason)
                    if kind not in seen and kind[1] not in DECODED_WHOLE:
                        seen.add(kind)
                        yield kind, store.capture(cell), store.task(cell)


def with_noise(log):
    lines = log.splitlines(keepends=True)
    for place, at in (("start", 0), ("middle", len(lines) // 2), ("end", len(lines))):
        yield place, b"".join([*lines[:at], NOISE, *lines[at:]])


def times_its_size(capture, task):
    tracemalloc.start()
    judge(capture, task, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1 + peak / len(NOISE)


if __name__ == "__main__":
    text._MOST_LISTED_BYTES = len(NOISE) // 2  # Tracing is slow, so a smaller log counts as long.
    measured = []
    for kind, capture, task in golden_cells():
        for name in (name for name in capture.files if not name.endswith(NOT_LOGS)):
            for place, log in with_noise(capture.files[name]):
                ratio = times_its_size(capture.with_files({name: log}), task)
                measured.append(ratio)
                if ratio > MOST:
                    print(f"{ratio:.1f} times:", *kind, f"{name}, at the {place}", flush=True)
    print(f"{len(measured)} logs took at most {max(measured):.1f} times their size.")
    sys.exit(max(measured) > MOST)
