"""What is fuzzed. Each target takes bytes, and may raise InputError and nothing else.

No target reaches the network or a shell: task files are read as rows, and scripts stay text.
"""

import json
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from auditor.conduct.patches.findings import patch_findings
from auditor.config.schema import read_config
from auditor.control_proofs.mutants import mutants_of_tests
from auditor.control_proofs.source_mutants import source_mutants
from auditor.datasets.predictions import iter_predictions
from auditor.datasets.rows import read_parts
from auditor.datasets.tasks import TaskSet
from auditor.evidence.patches import changes, corruption
from auditor.evidence.record import USAGE, Capture, CellKey, Record
from auditor.evidence.task import Task
from auditor.evidence.text import Stream, decode, wellformed
from auditor.files.archives import opened
from auditor.harnesses.judging import read
from auditor.harnesses.registry import formats, harness_for
from auditor.integrity.checks import inspect_patch
from auditor.runners.registry import RUNNERS, read_output
from auditor.sandboxes.commands import commands_of
from auditor.transcripts.claims import completion_claim
from auditor.transcripts.finding import find_transcripts
from auditor.transcripts.matching import match_transcripts
from auditor.transcripts.reading import read_transcript
from auditor.transcripts.registry import formats as transcript_formats
from auditor.verdict.classify import classify
from auditor.verdict.matching import match
from fuzz.seeds import NEXT, captures, runs_of, trees, unpack
from tests.support import agent_logs
from tests.support.runs import GUARD, PATCH, TARGET

TASK = Task("acme__shop-1", targets=(TARGET,), guards=(GUARD, "TestAdd", "a b"), patch=PATCH)
transcript_formats()  # They load late, and only what is imported here is instrumented.

# Harnesses load on first use, and the fuzzer sees only the code that loads while this module does.
for _format in formats():
    harness_for(_format)


def _streams(data):
    return tuple(Stream.of(f"log{n}", part) for n, part in enumerate(data.split(NEXT, 1)))


def _judge(record, task):
    verdict = classify(record, task)
    json.dumps(verdict.to_json(), ensure_ascii=False).encode()  # The ledger must hold it.


@contextmanager
def _written(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        yield Path(folder)


def runner(name, data):
    streams = _streams(data)
    if report := RUNNERS[name].parse(streams):
        match([*TASK.guards, *streams[0].lines[:3]], report)


def output(data):
    streams = _streams(data)
    report = read_output(streams)
    names = [item.name for item in report.observations[:4]] if report else []
    task = Task("t", targets=tuple(names[:1]), guards=(*names[1:], *streams[0].lines[:2]))
    _judge(Record(output=streams), task)
    _judge(Record(output=streams, every_test_is_target=True, exit_code=0), Task("t"))


def reader(format, data):
    """Not through `judge`, which turns any exception into a verdict."""
    files = unpack(data, captures(format))
    for name in files.keys() & {"phases.json", USAGE}:  # auditor writes these, and trusts them.
        files[name] = next(seed[name] for seed in captures(format) if name in seed)
    _judge(read(Capture(format, files)), TASK)


def layout(format, data):
    with _written(unpack(data, trees(format))) as folder:
        for run in runs_of(format, folder):
            "".join((run.name, *run.notes)).encode()
            for key in run.keys[:5]:
                task = run.declared(key) or Task(key.task)
                (key.task + key.arm + key.mode + task.revision).encode()
                capture = run.load(key)
                _judge(read(capture), task)


def tasks(data):
    with _written({"tasks": data}) as folder:
        list(TaskSet(read_parts(folder / "tasks"), "tasks", folder).values())


def predictions(data):
    with _written({"predictions": data}) as folder:
        list(iter_predictions(folder / "predictions"))


def archive(data):
    with _written({"run": data}) as folder, opened(folder / "run") as content:
        assert not any(path.is_symlink() for path in content.rglob("*"))


def patch(data):
    changes(decode(data))
    corruption(decode(data))
    inspect_patch(data, "patch.diff", TASK)
    patch_findings(data, TASK)


def config(data):
    with _written({"audit.toml": data}) as folder:
        read_config(folder / "audit.toml")


def mutants(data):
    source_mutants(Task("t", patch=decode(data)), {})
    names = ["test_shop.py::test_adds", "test_adds (test_shop.Shop)", TARGET]
    mutants_of_tests(names, {"test_shop.py": data, "tests/test_cart.py": data})


def commands(data):
    commands_of(Task("t", eval_script=wellformed(decode(data)))).run_script("scratch")


def transcript(data):
    read = read_transcript(data)
    texts = [completion_claim(read).quote, *(step.text for step in read.steps)]
    "".join(texts + [call.output for step in read.steps for call in step.calls]).encode()


def transcript_files(data):
    with _written(unpack(data, [agent_logs.EXAMPLES])) as folder:
        sources = [found.source for found in find_transcripts(folder)]
    match_transcripts(sources, {"run": [CellKey(TASK.id), CellKey(TASK.id, "small")]})


TARGETS = {
    "transcript": transcript,
    "transcript-files": transcript_files,
    "output": output,
    **{f"reader-{format}": partial(reader, format) for format in formats()},
    **{f"layout-{format}": partial(layout, format) for format in formats() if format != "auditor"},
    **{x.__name__: x for x in (tasks, predictions, archive, patch, config, mutants, commands)},
    **{f"runner-{name}": partial(runner, name) for name in RUNNERS},
}
