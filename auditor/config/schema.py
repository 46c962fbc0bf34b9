"""The schema of `audit.toml`. A key that it does not know is an error, never ignored."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, ValidationError

from auditor.config.settings import Settings
from auditor.errors import InputError
from auditor.evidence.codes import FINDINGS, TASK_FINDINGS
from auditor.evidence.digest import is_digest
from auditor.evidence.rounds import MOST_ROUNDS, Feedback
from auditor.evidence.stored import Count
from auditor.evidence.text import decode
from auditor.evidence.verdict import UNADJUDICATED
from auditor.files.limits import read_bounded
from auditor.plans.protocol import CHECKLIST, RUN_SETTINGS, Measure, Role, Study
from auditor.results.conduct import SUSPECT
from auditor.results.counting import ENVIRONMENT_FAILURE, Policy
from auditor.sandboxes.limits import Limits, Repair


def _one_of(*choices: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f'"{value}" is not one of {", ".join(sorted(choices))}')
        return value

    return AfterValidator(check)


def _digest(value: str) -> str:
    digest = value.rpartition("@")[2]  # `docker inspect` prints NAME@sha256:…
    if not is_digest(digest):
        raise ValueError(f'"{value}" is not sha256: and 64 hex digits; a tag is never a digest')
    return digest


def _pattern(value: str) -> str:
    try:
        if re.compile(value).search(""):
            raise ValueError(f'"{value}" matches the empty string')
    except re.error as error:
        raise ValueError(f'"{value}" is not a regular expression: {error}') from error
    return value


def _name(value: str) -> str:
    if not (value.strip() and value.isprintable() and len(value) <= 200):
        raise ValueError("must be 1 to 200 printable characters")
    return value


def _without_repeats(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))


Name = Annotated[str, AfterValidator(_name)]
Mode = Literal["reset", "kept"]
Threshold = Annotated[float, Field(allow_inf_nan=False)]
# Text that is not blank and holds no NUL.
Text = Annotated[str, Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")]
Positive = Annotated[int, Field(gt=0, lt=2**31)]


class Section(BaseModel):
    """A table of audit.toml. It accepts no unknown key, and converts no value's type."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class _Policy(Section):
    waive: list[
        Annotated[str, _one_of("controls", "gold", "image", "patch", "sample", "mutation")]
    ] = []
    allow: dict[Annotated[str, _one_of(*UNADJUDICATED, ENVIRONMENT_FAILURE)], Count] = {}
    controls: Literal["repository", "task"] = Policy.controls
    max_undecided: Count = Policy.max_undecided
    refuse_findings: list[Annotated[str, _one_of(SUSPECT, *sorted(FINDINGS))]] = []


class _Exclusion(Section):
    task: Text
    reason: Text


class _FindingExclusion(Section):
    finding: Annotated[str, _one_of(*TASK_FINDINGS)]
    reason: Text | None = None


def _one_exclusion(value: Any) -> _Exclusion | _FindingExclusion:
    """Choose the kind first, because a union would report the faults of both."""
    if not (isinstance(value, dict) and "finding" in value):
        return _Exclusion.model_validate(value)
    if "task" in value:
        raise ValueError("give task or finding, not both")
    return _FindingExclusion.model_validate(value)


class _Limits(Section):
    seconds: Positive = Limits.seconds
    memory_mb: Annotated[int, Field(ge=16, lt=2**31)] = Limits.memory_mb
    cpus: Annotated[float, Field(ge=0.01, le=4096)] = Limits.cpus
    processes: Positive = Limits.processes
    output_mb: Annotated[int, Field(gt=0, le=256)] = Limits.output_mb
    network: bool = Limits.network
    repairs: list[Repair] = []


class _Publish(Section):
    redact: list[Annotated[str, AfterValidator(_pattern)]] = []


class _Selection(Section):
    method: Literal["all", "sample", "earlier_results"] = "all"
    size: Positive | None = None
    seed: Count | None = None
    tasks: Annotated[list[Text], Field(min_length=1)] | None = None
    basis: Text | None = None


class _Arm(Section):
    name: Name
    role: Role
    design: Name = "original"
    context: Text | None = Field(None, exclude=True)


class _Cut(Section):
    name: Name
    tasks: list[Text] = []
    repositories: list[Text] = []
    null: bool = False


class _Criterion(Section):
    name: Name
    measure: Measure
    arm: Name
    against: Name | None = None
    mode: Mode | None = None
    cut: Name | None = None
    at_least: Threshold | None = None
    at_most: Threshold | None = None
    interval: bool = False


class _Plan(Section):
    name: Name
    question: Text | None = None
    tasks: Text
    selection: _Selection = Field(default_factory=_Selection)
    arms: Annotated[list[_Arm], Field(min_length=1)]
    modes: Annotated[list[Mode], Field(min_length=1), AfterValidator(_without_repeats)] = ["reset"]
    attempts: Positive = 1
    suite: Literal["listed", "all"] | None = None
    cuts: list[_Cut] = []
    criteria: list[_Criterion] = []
    predictions: list[_Criterion] = []
    discordance: Annotated[float, Field(gt=0, le=1)] = Study.discordance
    declarations: dict[Annotated[str, _one_of(*CHECKLIST)], Text] = {}
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] | None = None
    feedback: Feedback | None = None
    subject_seconds: Positive | None = None
    seed: Count | None = None

    def declared(self) -> dict[str, Any]:
        """Return what is hashed. A plan that the first release froze must keep its hash."""
        unset = (name for name in RUN_SETTINGS if getattr(self, name) is None)
        return self.model_dump(exclude={"tasks", *unset})


class _File(Section):
    ledger: Text | None = None
    policy: _Policy = Field(default_factory=_Policy)
    images: dict[Text, Annotated[str, AfterValidator(_digest)]] = {}
    exclusions: list[Annotated[_Exclusion | _FindingExclusion, PlainValidator(_one_exclusion)]] = []
    limits: _Limits = Field(default_factory=_Limits)
    publish: _Publish = Field(default_factory=_Publish)
    plan: _Plan | None = None


def read_config(path: Path) -> Settings:
    """Read and check an audit.toml. Paths in it are relative to the file itself."""
    try:
        file = _File.model_validate(tomllib.loads(decode(read_bounded(path))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Fix that line. `auditor init` writes a working example."
        raise InputError(f"{path} is not valid TOML: {error}.", remedy) from error
    except ValidationError as error:
        problems = "".join(f"\n  {_describe_problem(problem)}" for problem in error.errors())
        remedy = "Fix or remove each one. `auditor init` writes an example with every setting."
        raise InputError(f"{path} has wrong settings:{problems}", remedy) from error
    except ValueError as error:  # Python refuses to parse an integer with too many digits.
        raise InputError(f"{path} holds a number that is too long.", "Fix that line.") from error

    ledger = file.ledger or Settings.ledger
    if file.ledger and "://" not in ledger:
        ledger = str(path.parent / os.path.expanduser(ledger))
    return Settings(
        ledger=ledger,
        policy=Policy(**_as_arguments(file.policy)),
        images=file.images,
        exclusions={one.task: one.reason for one in file.exclusions if isinstance(one, _Exclusion)},
        excluded_findings={
            one.finding: one.reason or ""
            for one in file.exclusions
            if isinstance(one, _FindingExclusion)
        },
        limits=Limits(**_as_arguments(file.limits)),
        redact=tuple(file.publish.redact),
        plan=file.plan.declared() if file.plan else None,
        plan_tasks=_resolve_tasks(path, file.plan.tasks) if file.plan else None,
        plan_contexts={
            arm.name: str(path.parent / os.path.expanduser(arm.context))
            for arm in (file.plan.arms if file.plan else ())
            if arm.context
        },
    )


def _resolve_tasks(config: Path, tasks: str) -> str:
    """A task file is relative to the configuration. Anything else may name a data set."""
    file = config.parent / os.path.expanduser(tasks)
    return str(file) if os.path.exists(file) else tasks


def checked_criterion(row: Mapping[str, Any]) -> dict[str, Any]:
    """Check an amended criterion as audit.toml would, and fill in its defaults."""
    try:
        return _Criterion.model_validate(row).model_dump()
    except ValidationError as error:
        problems = "".join(f"\n  {_describe_problem(problem)}" for problem in error.errors())
        remedy = "Fix each one and amend again. Nothing was recorded."
        raise InputError(f"The revised criterion has wrong settings:{problems}", remedy) from error


def limits_with(limits: Limits, changes: Mapping[str, Any]) -> Limits:
    """Change some of the limits, checking them as audit.toml would."""
    try:
        checked = _Limits.model_validate(
            {**asdict(limits), "repairs": [*limits.repairs], **changes}
        )
    except ValidationError as error:
        problems = "".join(f"\n  {_describe_problem(problem)}" for problem in error.errors())
        remedy = "Give the names and values that [limits] takes in audit.toml."
        raise InputError(f"The limits are wrong:{problems}", remedy) from error
    return Limits(**_as_arguments(checked))


def _as_arguments(section: Section) -> dict[str, Any]:
    """A section's fields, with each list as a sorted tuple so that order does not matter."""
    return {
        name: tuple(sorted(set(value))) if isinstance(value, list) else value
        for name, value in section
    }


def _describe_problem(problem: Any) -> str:
    """One of pydantic's errors as a sentence that names the setting."""
    steps = [step for step in problem["loc"] if step != "[key]"]
    place = "".join(f"[{s + 1}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known = set(_known_keys())
        if steps[-1] in known:
            return f"{place} is in the wrong section."
        near = get_close_matches(str(steps[-1]), known, n=1)
        return f"{place} is not a setting." + (f" Did you mean {near[0]}?" if near else "")
    if problem["type"] == "string_pattern_mismatch":
        return f"{place}: must not be blank."
    if problem["type"] == "missing":
        return f"{place} is required."
    if problem["type"] == "model_type":
        return f"{place}: must be a table."
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}."


def _known_keys() -> Iterator[str]:
    for section in Section.__subclasses__():
        yield from section.model_fields
