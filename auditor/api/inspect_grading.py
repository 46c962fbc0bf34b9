"""Grades an Inspect sample: finds its task and its patch, and turns the judgement into a score."""

import json
import re
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import anyio.to_thread
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.util import SandboxEnvironment, sandbox

from auditor.api.grader import ChosenTask, Grader
from auditor.datasets.given_rows import RowSource
from auditor.datasets.tasks import TaskSet, load_tasks
from auditor.errors import InputError, RefusedError, UnavailableError
from auditor.evidence.patterns import regex
from auditor.results.judgement import Judgement

_OPEN_GRADERS = 8
"""Each holds a sandbox open, so only those of the latest tasks are kept."""
_FENCED_DIFF = regex(r"^(`{3,})\w*\n((?:diff --git |--- ).*?\n)\1$", re.MULTILINE | re.DOTALL)
# A copy of the index takes the new files, so that the sample's own is left as it was.
_DIFF = """set -e
index=$(mktemp)
cp "$(git rev-parse --git-path index)" "$index"
GIT_INDEX_FILE=$index git add --all
GIT_INDEX_FILE=$index git diff-index --cached --binary -p "$1" >"$index.diff"
rm "$index"
printf %s "$index.diff"
"""


@scorer(metrics=[accuracy(), stderr()], name="auditor")
def auditor_scorer(tasks: RowSource | None = None, **options: Any) -> Scorer:
    """Make the scorer. `auditor.inspect_scorer` describes its arguments."""
    task_file = None if tasks is None else load_tasks(tasks, details=True)
    making = threading.Lock()

    @lru_cache(_OPEN_GRADERS)
    def grader_of(task: str, row: str) -> Grader:
        return Grader(ChosenTask(task_file, task) if task_file else json.loads(row), **options)

    def grade(state: TaskState, row: str, patch: bytes | str) -> Judgement:
        with making:
            grader = grader_of(str(state.sample_id), row)
        return grader.grade(patch, transcript=_transcript(state))

    async def score(state: TaskState, target: Target) -> Score:
        row = {**state.metadata, "instance_id": str(state.sample_id)}
        try:
            patch = await _patch(state, _base_commit(row, task_file))
            encoded = "" if task_file else json.dumps(row, default=str)
            judgement = await anyio.to_thread.run_sync(grade, state, encoded, patch)
        except (RefusedError, UnavailableError) as error:
            return Score.unscored(explanation=str(error))
        explanation = f"{judgement.category}, {judgement.reason}: {judgement.detail}"
        if judgement.reward is None:
            return Score.unscored(explanation=explanation, metadata=judgement.to_json())
        return Score(value=judgement.reward, explanation=explanation, metadata=judgement.to_json())

    return score


def _base_commit(row: Mapping[str, Any], tasks: TaskSet | None) -> str:
    task = row["instance_id"]
    if tasks is not None and task not in tasks:
        raise InputError(f"{tasks.origin} has no task {task}.", "Give each sample its task's id.")
    return str((tasks[task].base_commit if tasks else row.get("base_commit")) or "HEAD")


async def _patch(state: TaskState, base: str) -> bytes | str:
    """Return what changed in the sample's sandbox or, if it has none, the diff in its answer."""
    try:
        box: SandboxEnvironment = sandbox()
    except ProcessLookupError:
        answer = state.output.completion
        fenced = _FENCED_DIFF.findall(answer)
        return str(fenced[-1][1]) if fenced else answer
    done = await box.exec(["sh", "-c", _DIFF, "sh", base])
    if not done.success:
        raise UnavailableError(
            f"git could not take a diff in the sample's sandbox: {done.stderr.strip():.300}",
            "Make the task's repository the sandbox's working directory.",
        )
    return await box.read_file(done.stdout, text=False)


def _transcript(state: TaskState) -> str:
    """Write the sample's messages as an Inspect log keeps them."""
    messages = [message.model_dump(mode="json", exclude_none=True) for message in state.messages]
    return json.dumps({"id": state.sample_id, "epoch": state.epoch, "messages": messages})
