"""The record's fields. `python -m auditor.harnesses.records.schema` prints the published schema."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from auditor.errors import InputError
from auditor.evidence.rounds import MOST_ROUNDS
from auditor.evidence.stored import Count

Name = Annotated[str, Field(pattern=r"\S", max_length=1000)]
Amount = Annotated[float, Field(ge=0, lt=2**53)]
Outcome = Literal["ok", "failed", "timeout"]


class _Strict(BaseModel):
    # A misspelt field must not read as one that was left out.
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class File(_Strict):
    """Content that is kept in a file of its own."""

    file: Name
    """A relative path, which stays inside the folder that holds the records."""


class Phases(_Strict):
    """How each phase ended. One that is left out is not known to have gone wrong."""

    generation: Outcome | None = None
    """The subject's work."""
    image: Literal[Outcome, "rate_limited"] | None = None
    """Pulling or building the image."""
    workspace: Outcome | None = None
    """Starting the container and checking out the repository."""
    submission: Outcome | None = None
    """Applying the submitted patch."""
    tests: Outcome | None = None
    """Putting the official tests in place."""
    mutation: Outcome | None = None
    """Applying the task's mutation."""
    setup: Outcome | None = None
    """Installing and building."""
    run: Literal["ok", "timeout", "killed"] | None = None
    """The test command. It is ok if it ended by itself, whether or not its tests passed."""


class Line(_Strict):
    """One cell's evidence: one line of a JSON Lines file."""

    model_config = ConfigDict(title="auditor record")

    auditor_record: Literal[1]
    """The version of this format."""
    task: Name
    """The task's id."""
    arm: Name | None = None
    """The model or treatment."""
    mode: Literal["reset", "kept"] | None = None
    """Whether the test files were restored before scoring."""
    attempt: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    """Counts from 1, which is the default."""
    round: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] | None = None
    """Counts from 1 within one attempt. A cell's last round gives its category."""
    harness: Name | None = None
    """The name of the harness that ran the tests."""
    repo: Name | None = None
    """The task's repository."""
    patch: str | File | None = None
    """The patch that was scored. An empty one means no submission, and none means unknown."""
    stdout: str | File | None = None
    """The test command's standard output."""
    stderr: str | File | None = None
    """The test command's standard error."""
    report: str | File | None = None
    """The JUnit XML or CTRF report that the test command wrote."""
    exit_code: Annotated[int, Field(ge=-64, lt=2**32)] | None = None
    """The test command's own exit status. -N means signal N."""
    phases: Phases | None = None
    error: str | None = None
    """What the harness said about a phase that went wrong."""
    image: Name | None = None
    """The image's tag."""
    image_digest: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")] | None = None
    """The digest of the image that ran. It is bound as declared."""
    targets: list[str] | None = None
    """FAIL_TO_PASS. With no list here or in a task file, every reported test is a target."""
    guards: list[str] | None = None
    """PASS_TO_PASS."""
    claimed: bool | None = None
    """Whether the harness called the cell resolved. It never decides a category."""
    claimed_done: bool | None = None
    """Whether the subject itself said that it had solved the task."""
    started: Name | None = None
    """When the cell began, in ISO 8601."""
    seconds: Amount | None = None
    """How long the tests ran."""
    tokens: Count | None = None
    """The tokens that the subject used."""
    cost: Amount | None = None
    """In US dollars."""
    extra: Any = None
    """Anything else. It is neither read nor stored."""


def validated(value: Any, where: str) -> Line:
    """Check a parsed line against the schema, or raise an `InputError` that names the field."""
    try:
        return Line.model_validate(value)
    except ValidationError as error:
        first = max(error.errors(), key=lambda problem: len(problem["loc"]))
        field = ".".join(str(part) for part in first["loc"] if part not in ("str", "File"))
        cause = first["msg"][:1].lower() + first["msg"][1:]
        if first["type"] == "extra_forbidden":
            cause = "there is no such field; your own go under `extra`"
        problem = f"{where}: {field[:100] or 'the line'}: {cause}."
        raise InputError(problem, "See record.schema.json.") from None


def published() -> str:
    """Return the JSON Schema of one line, as the documentation publishes it."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps({**dialect, **Line.model_json_schema()}, indent=2) + "\n"


if __name__ == "__main__":
    print(published(), end="")
