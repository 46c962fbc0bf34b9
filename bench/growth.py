"""Oversized inputs under a cap: `python bench/growth.py [logs[=MB]|tenfold|limits|whole]...`.

Each command runs in one process, and is stopped at `MOST_BYTES` of address space or `MOST_SECONDS`
of CPU time. This exits 1 if one is stopped, says something else than it should, or takes too much
memory for its log.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import AUDITOR, HERE

sys.path.insert(0, str(HERE.parent))
from tests.support import runs

MOST_BYTES, MOST_SECONDS = 3 << 30, 300
MB = 10**6
LISTS = {"FAIL_TO_PASS": [runs.TARGET], "PASS_TO_PASS": [runs.GUARD]}
RESULTS = runs.pytest_output({runs.GUARD: "PASSED", runs.TARGET: "PASSED"})
# The line that is repeated, and the line of a passing log that it is put in front of.
DURING_TESTS, DURING_SETUP = "collected 2 items", "Successfully installed"
NOISE = {
    "short lines": (b"xy\n", DURING_TESTS),
    "blank lines": (b"\n", DURING_TESTS),
    "emoji": ("retrying the download \N{HOURGLASS}\N{ROCKET}\n".encode(), DURING_TESTS),
    "colours and CRLF": (b"\x1b[32mwaiting\x1b[0m\r\n", DURING_TESTS),
    "binary": (b"\xff\xfe\x80" * 20 + b"\n", DURING_TESTS),
    "one line": (b"x", DURING_TESTS),
    "printed results": (b"PASSED tests/test_cart.py::test_total\n", DURING_TESTS),
    "errors in setup": (b"ERROR: no route\n", DURING_SETUP),
    "a traced loop": (b"+ sleep 1\n", "+ git apply"),
    "a traced loop that prints": (b"+ echo waiting\nwaiting\n", "+ git apply"),
    "a progress bar on one line": (b"\x1b[32m 50%\x1b[0m |#####     |\r", DURING_TESTS),
}
TIMESTAMP = "2026-03-04T05:06:07Z "
LONGEST_WIDE_LINE = 50 * MB
failures = []


def capped(folder, label, *arguments, says, most_memory=MOST_BYTES):
    """Run a command, and print its CPU time and its peak memory."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))

    command = [*AUDITOR, "--ledger", "ledger", *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=output, preexec_fn=cap
        )
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = " ".join(output.read().decode().split())
    peak = used.ru_maxrss * 1024
    print(f"  {label}: {used.ru_utime + used.ru_stime:.1f} s, {peak / MB:.0f} MB", flush=True)
    if process.returncode < 0 or says not in said or "Traceback" in said or peak > most_memory:
        failures.append(f"{label}: exit {process.returncode}, {peak / MB:.0f} MB: {said[-600:]}")


def audit(folder, label, *arguments, **expected):
    (folder / "ledger").unlink(missing_ok=True)
    capped(folder, label, "audit", *arguments, "--namespace", "n", "--workers", 1, **expected)


def write_lines(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def write_repeated(path, before, piece, size, after):
    """Write in pieces, since a child's peak memory starts from this process's."""
    block = piece * (MB // len(piece))
    with path.open("wb") as file:
        file.writelines([before, *[block] * (size // len(block)), after])
    return path


def logs(folder, megabytes=100):
    size = int(megabytes) * MB
    print(f"Logs of {megabytes} MB, which may take {(4 * size + 200 * MB) // MB} MB")
    run = runs.StoredRun(folder).add("acme__shop-1")
    log = run.folder / "acme__shop-1/test_output.txt"
    for label, (line, mark) in NOISE.items():
        before, mark, after = runs.PASSING.encode().partition(mark.encode())
        write_repeated(log, before, line, size, b"\n" + mark + after)
        audit_within_bound(folder, label, run, size)
    # A line with an emoji takes four bytes for each character, so only a shorter one can fit.
    wide = min(size, LONGEST_WIDE_LINE)
    before, mark, after = runs.PASSING.partition(DURING_TESTS)
    write_repeated(log, before.encode(), b"x", wide, f"\N{ROCKET}\n{mark}{after}".encode())
    audit_within_bound(folder, f"one line of {wide // MB} MB with an emoji", run, wide)
    stamped = "".join(f"{TIMESTAMP}{line}\n" for line in runs.PASSING.splitlines()).encode()
    before, mark, after = stamped.partition(f"{TIMESTAMP}{DURING_TESTS}".encode())
    write_repeated(log, before, f"{TIMESTAMP}{'waiting ' * 20}\r\n".encode(), size, mark + after)
    audit_within_bound(folder, "a time on every line, padded, with CRLF", run, size)
    log.write_text(runs.PASSING)
    harness_log = log.with_name("run_instance.log")
    before, mark, after = runs.APPLIED.encode().partition(b"Applied patch ")
    write_repeated(harness_log, before, "+ print('\N{ROCKET}')\n".encode(), size, mark + after)
    audit_within_bound(folder, "a harness's log with emoji", run, size)
    write_repeated(harness_log, b"", "Error: no container \N{ROCKET}\n".encode(), size, b"")
    log.unlink()
    audit_within_bound(folder, "a harness's log of errors", run, size, "preparation_failure")


def audit_within_bound(folder, label, run, size, category="suite_pass"):
    arguments = ("logs", "--tasks", run.tasks, "--format", "json")
    audit(folder, label, *arguments, says=f'"{category}": 1', most_memory=4 * size + 200 * MB)


def held_whole(folder):
    """What cannot be paged, and so has no bound but its size."""
    print("Logs that take more")
    run = runs.StoredRun(folder).add("acme__shop-1")
    log = run.folder / "acme__shop-1/test_output.txt"
    arguments = ("logs", "--tasks", run.tasks, "--format", "json")
    write_repeated(log, "\N{ROCKET}".encode(), b"x", 200 * MB, b"\n" + runs.PASSING.encode())
    audit(folder, "one line of 200 MB with an emoji", *arguments, says='"suite_pass": 1')
    names = (runs.GUARD, runs.TARGET, *(f"tests/test_a.py::test_{n}" for n in range(300_000)))
    log.write_text(runs.script_output(runs.pytest_output(dict.fromkeys(names, "PASSED"))))
    audit(folder, "the results of 300,000 tests", *arguments, says='"suite_pass": 1')


def record(number=0, **fields):
    task = f"acme__shop-{number}"
    return {"auditor_record": 1, "task": task, "stdout": RESULTS, "patch": runs.PATCH, **fields}


def write_transcript(folder, size):
    """A trajectory of mini-swe-agent, in which each command prints a kilobyte."""
    step = [
        {"role": "assistant", "content": "I will read it.\n```bash\ncat shop/cart.py\n```"},
        {"role": "user", "content": "<returncode>0</returncode>\n" + "total += price\n" * 65},
    ]
    before = b'{"trajectory_format": "mini-swe-agent-1", "messages": ['
    piece, after = json.dumps(step)[1:-1].encode() + b", ", b'{"role": "user", "content": ""}]}'
    return write_repeated(folder / "acme__shop-0.traj.json", before, piece, size, after)


def write_statements(folder, count, size):
    statement = "The discount of `Cart.total` is wrong for an empty cart.\n" * (size // 57)
    row = {**LISTS, "patch": runs.PATCH, "problem_statement": statement}
    rows = ({"instance_id": f"acme__shop-{n}", **row} for n in range(count))
    return write_lines(folder / "tasks.jsonl", rows)


def write_entries(folder, count, tasks):
    for number in range(count):
        results = folder / f"evaluation/verified/20250101_agent{number}/results"
        results.mkdir(parents=True)
        resolved = [f"acme__shop-{n}" for n in range(tasks) if (n * number) % 7 < 4]
        (results / "results.json").write_text(json.dumps({"resolved": resolved}))
    return results / "results.json"


def tenfold(folder, scale=10):
    """A usual input is a 4 MB transcript, a 2 kB statement, 20 entries or 10 rounds."""
    scale = int(scale)
    print(f"Inputs of {scale} times the usual size")
    one = write_lines(folder / "one.jsonl", [record()])
    transcript = write_transcript(folder, 4 * scale * MB)
    audit(
        folder,
        f"a transcript of {4 * scale} MB",
        one,
        "--transcripts",
        transcript,
        says="examined: 1 of 1",
    )
    tasks = write_statements(folder, 500, 2000 * scale)
    capped(folder, f"vetting 500 statements of {2 * scale} kB", "tasks", "vet", tasks, says="500")
    write_entries(folder, 20 * scale, 50)
    tasks = write_statements(folder, 50, 0)
    audit(folder, f"{20 * scale} entries of 50 tasks", "evaluation", "--tasks", tasks, says="n/")
    capped(folder, "their board", "board", "--claims", says="agent1")
    rounds = range(1, 10 * scale + 1)
    many = write_lines(
        folder / "rounds.jsonl", (record(n, round=r) for n in range(50) for r in rounds)
    )
    audit(folder, f"50 cells of {10 * scale} rounds", many, says="by round")
    patch = runs.PATCH + "+    total += price\n" * (1000 * scale)
    rows = ({"instance_id": f"acme__shop-{n}", "model_patch": patch} for n in range(500))
    predictions = write_lines(folder / "predictions.jsonl", rows)
    label = f"500 predictions of {20 * scale} kB"
    cells = write_lines(folder / "cells.jsonl", (record(n) for n in range(500)))
    audit(folder, label, cells, "--predictions", predictions, says="500")


def limits(folder):
    print("Inputs past their limits")
    one = write_lines(folder / "one.jsonl", [record()])
    transcript = write_transcript(folder, 140 * MB)
    audit(folder, "a transcript of 140 MB", one, "--transcripts", transcript, says="128 MiB")
    transcript.unlink()
    before, after = b'{"instance_id": "acme__shop-0", "problem_statement": "', b'"}\n'
    row = write_repeated(folder / "statements.jsonl", before, b"word ", 540 * MB, after)
    arguments = ("tasks", "vet", write_statements(folder, 1, 0), "--statements", row)
    capped(folder, "a statement of 540 MB", *arguments, says="512 MiB")
    row.replace(write_entries(folder, 1, 1))
    audit(folder, "an entry's results of 540 MB", "evaluation", says="512 MiB")
    many = write_lines(folder / "rounds.jsonl", (record(round=r) for r in range(1, 10_001)))
    audit(folder, "a cell of 10,000 rounds", many, says="equal to 100")


if __name__ == "__main__":
    parts = {"logs": logs, "tenfold": tenfold, "limits": limits, "whole": held_whole}
    for argument in sys.argv[1:] or parts:
        name, *size = argument.split("=")
        with tempfile.TemporaryDirectory() as temporary:
            parts[name](Path(temporary), *size)
    sys.exit("\n".join(failures) or None)
