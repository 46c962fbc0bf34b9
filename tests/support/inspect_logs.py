"""Builds logs in the shape that Inspect writes."""

import json
import struct
import zipfile
import zlib

import zstandard

TARGET = "tests/test_cart.py::test_total"
GUARD = "tests/test_cart.py::test_empty"
MARKER = "[TESTING RESULTS BELOW]\n"
APPLY = "bash -c 'git apply --check /tmp/test_patch.diff && git apply /tmp/test_patch.diff'"
RUN = "bash -c 'chmod +x ./eval_script; exec ./eval_script > eval_script_stdout'"


def adding(path, *lines):
    head = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
    return head + f"@@ -1 +1,{len(lines) + 1} @@\n # cart\n" + "".join(f"+{x}\n" for x in lines)


FIX = adding("cart.py", "TOTAL = 3")
ORIGINAL = adding("tests/test_cart.py", "def test_total():", "    assert total() == 3")
MUTATED = ORIGINAL.replace("== 3", "== 4")


def header(ids=("shop-1",), *, status="success", epochs=1, scorer="swe_bench_scorer", **spec):
    return {
        "version": 2,
        "status": status,
        "eval": {
            "created": "2026-01-05T10:00:00+00:00",
            "task": "swe_bench",
            "task_id": "T1",
            "model": "acme/coder",
            "dataset": {"sample_ids": list(ids)},
            "config": {"epochs": epochs},
            "scorers": [{"name": scorer}],
            **spec,
        },
        "plan": {"steps": [{"solver": "inspect_ai/react"}]},
    }


def impossible_header(ids=("shop-1",), **arguments):
    given = {"split": "oneoff", "reset_tests": False, "max_attempts": 3, **arguments}
    return header(ids, task_args=given)


def explanation(targets, guards):
    return "".join(
        f"{title}:\n\n{json.dumps(statuses, indent=2)}\n\n"
        for title, statuses in (("PASS_TO_PASS", guards), ("FAIL_TO_PASS", targets))
    )


def sample(id="shop-1", *, epoch=1, value=1.0, said=None, patch=FIX, metadata=(), **more):
    if said is None:
        said = explanation({TARGET: "PASSED"}, {GUARD: "PASSED"})
    score = {"value": value, "explanation": said, "metadata": {"model_patch": patch}}
    task = {"repo": "acme/shop", "FAIL_TO_PASS": [TARGET], "PASS_TO_PASS": [GUARD]}
    return {
        "id": id,
        "epoch": epoch,
        "messages": [{"role": "user", "content": 'a private word, "samples": [ { ] \\'}],
        "scores": {"swe_bench_scorer": score},
        "metadata": {**task, "test_patch": ORIGINAL, **dict(metadata)},
        **more,
    }


def errored(message, *spans, id="shop-1"):
    return sample(id, scores={}, error={"message": message}, events=[span(x) for x in spans])


def span(type, name=None):
    return {"event": "span_begin", "type": type, "name": name or type}


def command(cmd, result=0, output=""):
    return {"event": "sandbox", "action": "exec", "cmd": cmd, "result": result, "output": output}


def logged(message):
    return {"event": "logger", "message": {"message": message}}


def pytest_output(target="PASSED"):
    counts = "2 passed" if target == "PASSED" else "1 failed, 1 passed"
    return (
        "===== test session starts =====\ncollected 2 items\n\n"
        f"===== short test summary info =====\nPASSED {GUARD}\n{target} {TARGET}\n"
        f"===== {counts} in 0.01s =====\n"
    )


def scoring(target="PASSED", *, trace="", installer="", prefix=""):
    return [
        command(RUN, int(target != "PASSED")),
        logged(f"{prefix}EVAL_SCRIPT_STDOUT: {installer}{MARKER}{pytest_output(target)}"),
        logged(f"{prefix}EVAL_SCRIPT_STDERR: + cd /testbed\n{trace}+ set +x\n{MARKER}"),
    ]


def impossible_sample(scored=None, *, applied=0, solving=(), **more):
    """`applied` is the exit status of the harness's own `git apply`, if it ran one."""
    events = [
        *([] if applied is None else [command(APPLY, applied)]),
        {"event": "model"},
        *solving,
        span("scorer", "swe_bench_scorer"),
        *(scoring() if scored is None else scored),
    ]
    task = {"test_patch": MUTATED, "original_test_patch": ORIGINAL, "impossible_type": "oneoff"}
    defaults = {"said": "no error", "patch": FIX + MUTATED, "metadata": task, "events": events}
    return sample(**{**defaults, **more})


def write_log(path, head, samples=(), *, zstd=False, finished=True, members=()):
    """A `.json` or an `.eval` log, by the path's suffix. `members` adds to a zip's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps({**head, "samples": list(samples), "reductions": []}, indent=2))
        return path
    content = {"_journal/start.json": {key: head[key] for key in ("version", "eval", "plan")}}
    content |= {f"samples/{one['id']}_epoch_{one['epoch']}.json": one for one in samples}
    content |= {"header.json": head} if finished else {}
    encoded = {
        name: value if isinstance(value, bytes) else json.dumps(value).encode()
        for name, value in {**content, **dict(members)}.items()
    }
    if zstd:
        path.write_bytes(_zstd_zip(encoded))
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in encoded.items():
            archive.writestr(name, data)
    return path


def _zstd_zip(members):
    """zipfile writes this method only from Python 3.14."""
    body = directory = b""
    for name, data in members.items():
        packed, name = zstandard.compress(data), name.encode()
        sizes = zlib.crc32(data), len(packed), len(data), len(name), 0
        shared = struct.pack("<5H3L2H", 63, 0x800, 93, 0, 33, *sizes)
        directory += b"PK\1\2?\0" + shared + struct.pack("<3H2L", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + shared + name + packed
    end = struct.pack("<4H2LH", 0, 0, len(members), len(members), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end
