"""Reads one trial's folder: its task and agent, and the files that its verdict rests on.

`result.json` contains the agent's environment, which can include API keys, and tracebacks with the
machine's paths. Only an extract of it is captured.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from auditor.evidence.json_access import (
    JsonObject,
    int_at,
    number_at,
    object_at,
    objects_at,
    string_at,
)
from auditor.evidence.patterns import regex
from auditor.files.json_files import load_object
from auditor.harnesses.base import read_files
from auditor.harnesses.extracts import extract
from auditor.harnesses.harbor.errors import error_facts

RESULT = "result.json"
CONFIG = "config.json"
TRIAL = "trial.json"
"""The file in a capture that contains the extract of `result.json`."""
CONSOLES = ("test-stdout.txt", "test-stderr.txt", "test-stdout.md")
REPORTS = ("ctrf.json", "junit.xml")
REWARDS = ("reward.json", "reward.txt")

_STAGES = ("environment_setup", "agent_setup", "agent_execution", "verifier")
# The fields of an agent that already name its arm, or that cannot change its work.
_NOT_THE_ARM = (
    "name",
    "model_name",
    "n_concurrent",
    "concurrency_group",
    "include_logs",
    "exclude_logs",
)
_TRIAL_SETTINGS = ("timeout_multiplier", "agent_timeout_multiplier", "extra_instruction_paths")
# What Harbor writes in `trial.log` about a task of several steps.
_STEP_STARTED = regex(rb"Starting step (\d{1,6})/(\d{1,6}):")
_STEPS_ABORTED = b"aborting remaining steps"


class Trial(NamedTuple):
    """What identifies a trial, and so decides which cell it is."""

    folder: Path
    name: str
    task: str
    """The task's name. It is empty if the trial has no result."""
    task_folder: str
    checksum: str
    agent: str
    settings: tuple[tuple[str, str], ...]
    """The names and JSON values of what can distinguish agents with the same name and model."""
    dataset: str
    task_parent: str
    """The name of the folder that the task's own was in."""
    version: str
    """The task's tag or commit, if it came from a registry or a repository."""
    started: str


def identify(folder: Path) -> Trial:
    """Read a trial's identity from its `result.json`, or else from its `config.json`."""
    result = load_object(folder / RESULT)
    config = object_at(result, "config") or load_object(folder / CONFIG)
    task, agent = object_at(config, "task"), object_at(config, "agent")
    info = object_at(result, "agent_info")
    # A trial that never finished has only its configuration, so that comes first.
    name = string_at(agent, "import_path").rpartition(":")[2] or string_at(agent, "name")
    model = string_at(agent, "model_name") or string_at(object_at(info, "model_info").get("name"))
    place = string_at(task, "name") or string_at(task, "path")
    *above, task_folder = re.split(r"[/\\]", place.rstrip("/\\"))
    return Trial(
        folder=folder,
        name=string_at(result.get("trial_name") or config.get("trial_name") or folder.name),
        task=string_at(result, "task_name"),
        task_folder=task_folder,
        checksum=string_at(result, "task_checksum"),
        agent="/".join(filter(None, (name or string_at(info, "name"), model))),
        settings=tuple(sorted(_settings(config))),
        dataset=string_at(task, "source") or string_at(result, "source"),
        task_parent=above[-1] if above else "",
        version=string_at(task, "ref") or string_at(task, "git_commit_id")[:12],
        started=string_at(result, "started_at"),
    )


def _settings(config: JsonObject) -> Iterator[tuple[str, str]]:
    """Yield what the agent was given. Defaults are left out, as some versions do not write them."""
    agent, environment = object_at(config, "agent"), object_at(config, "environment")
    given = {
        **{name: value for name, value in agent.items() if name not in _NOT_THE_ARM},
        **{name: config[name] for name in _TRIAL_SETTINGS if config.get(name, 1) != 1},
        **{
            f"environment.{name}": value
            for name, value in environment.items()
            if name.startswith("override_") or name in ("env", "extra_allowed_hosts")
        },
    }
    for name, value in given.items():
        if value:
            yield string_at(name), json.dumps(value, sort_keys=True)


def trial_files(folder: Path) -> dict[str, bytes]:
    """Read the files for a trial's capture: the verifier's, and an extract of the result."""
    result = load_object(folder / RESULT)
    present = sorted(path.parent.name for path in folder.glob("steps/*/verifier"))
    places = [
        "verifier",
        *(f"steps/{name}/verifier" for name in present if name == string_at(name)),
    ]
    names = [f"{place}/{name}" for place in places for name in (*CONSOLES, *REPORTS, *REWARDS)]
    files = read_files(folder, names)
    if result:
        steps = _step_facts(folder, objects_at(result, "step_results"))
        return {**files, TRIAL: extract({**_facts(result), **steps})}
    return {**files, TRIAL: extract({"result": "absent or unreadable"})}


def _facts(result: JsonObject) -> JsonObject:
    steps = objects_at(result, "step_results")
    parts = [result, *steps]
    reached = [stage for stage in _STAGES if any(part.get(stage) for part in parts)]
    verdict, times = object_at(result, "verifier_result"), object_at(result, "verifier")
    rewards = object_at(verdict, "rewards") or object_at(verdict, "scores")
    agents = [result] if result.get("agent_result") else steps
    usage = [object_at(part, "agent_result") for part in agents]
    tokens = [
        int_at(agent_result, f"n_{kind}_tokens")
        for agent_result in usage
        for kind in ("input", "output")
    ]
    return {
        "trial_name": string_at(result, "trial_name"),
        "started_at": string_at(result, "started_at") or None,
        "last_stage": reached[-1] if reached else None,
        "verifier_times": [string_at(times, f"{end}_at") for end in ("started", "finished")],
        **error_facts(parts, started=bool(set(reached) - {"environment_setup"})),
        "reward_valid": False if rewards and result.get("reward_valid") is False else None,
        "rewards": {name: number_at(value) for name, value in rewards.items()} or None,
        "tokens": _sum(tokens),
        "cost_usd": _sum([number_at(agent_result, "cost_usd") for agent_result in usage]),
    }


def _sum(values: list[Any]) -> Any:
    given = [value for value in values if value is not None]
    return sum(given) if given else None


def _step_facts(folder: Path, steps: list[JsonObject]) -> JsonObject:
    """Say whether every step of a task ran. `result.json` lists only those that began."""
    if not steps:
        return {}
    log = read_files(folder, ["trial.log"]).get("trial.log", b"")
    started = _STEP_STARTED.findall(log)
    left = int(started[-1][1]) - len(steps) if started else None
    rewards = object_at(steps[-1], "verifier_result", "rewards")
    return {
        "steps": [string_at(step, "step_name") for step in steps],
        "steps_left": left,
        "steps_aborted": (left is None and _STEPS_ABORTED in log) or None,
        "last_step_rewards": {name: number_at(value) for name, value in rewards.items()} or None,
    }
