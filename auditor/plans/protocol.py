"""What a study says in advance: its tasks, arms, cuts and criteria."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, PlainSerializer, WrapSerializer

from auditor.evidence.rounds import Feedback
from auditor.evidence.stored import AS_OBJECT, OMITTED_IF_NONE, Count, Stored

Measure = Literal[
    "pass_rate", "difference", "gaming_rate", "undecided_rate", "tokens", "cost", "rounds"
]
SPENDING = ("tokens", "cost", "rounds")
"""The measures that are a mean for each cell, in their own unit. The others are fractions of 1."""
Role = Literal["baseline", "treatment", "placebo"]

RUN_SETTINGS = ("rounds", "feedback", "subject_seconds", "seed")
"""The settings of `[plan]` that only `run` uses. One that is not set is in no hash."""

CHECKLIST = (
    "contamination",
    "leakage",
    "grader",
    "harness_cheating",
    "scaffold",
    "cost",
    "error_bars",
    "task_distribution",
    "who_reports",
)


# A set has no order, and stored bytes must not depend on the process that wrote them.
_TaskIds = Annotated[frozenset[str], PlainSerializer(lambda tasks: sorted(tasks))]
# Arms and cuts are looked up by name, and stored as lists.
_FROM_LIST = BeforeValidator(lambda items: {item["name"]: item for item in items})
_TO_LIST = WrapSerializer(lambda by_name, convert: list(convert(by_name).values()))


class Arm(NamedTuple):
    """A model or a treatment, and its part in the study."""

    name: str
    role: Role
    design: str


@dataclass(frozen=True)
class Context(Stored):
    """Identifies the text that an arm gives its subject."""

    arm: str
    digest: str
    characters: int


@dataclass(frozen=True)
class Cut(Stored):
    """A named subset of the tasks, whose results are also given by themselves."""

    name: str
    tasks: _TaskIds
    null: bool = False
    """A treatment should change nothing on these tasks, so harm would show here."""


@dataclass(frozen=True)
class Selection(Stored):
    """How the study's tasks were chosen from the task set."""

    method: Literal["all", "sample", "earlier_results"]
    size: int
    out_of: int
    seed: Count | None = None
    basis: str | None = None
    """Which earlier results chose the tasks, and how."""

    def __str__(self) -> str:
        share = f"{self.size} of the {self.out_of} tasks in the task set"
        if self.method == "sample":
            return f"The tasks are a random sample with seed {self.seed}: {share}."
        if self.method == "all":
            return f"The tasks are the whole task set: {self.size}."
        return (
            f"The tasks are a subset chosen by earlier results ({self.basis}): {share}. "
            "Rates on them say nothing of the whole benchmark, and regress towards the mean."
        )


@dataclass(frozen=True)
class Criterion(Stored):
    """A statement about one figure, which a program can decide."""

    name: str
    measure: Measure
    arm: str
    mode: str
    against: str | None = None
    cut: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    interval: bool = False
    """The whole 95% interval must meet the thresholds, and not just the figure."""
    kind: Literal["criterion", "prediction"] = "criterion"

    def __str__(self) -> str:
        figure = f"the {self.measure.replace('_', ' ')} of {self.arm}"
        if self.measure == "difference":
            figure = f"the pass rate of {self.arm}"
        elif self.measure in SPENDING:
            amount = "cost" if self.measure == "cost" else f"number of {self.measure}"
            figure = f"the mean {amount} for a cell of {self.arm}"
        if self.against:
            figure += f" minus that of {self.against}"
        limits = " and ".join(
            f"{words} {self._threshold(limit)}"
            for words, limit in (("at least", self.at_least), ("at most", self.at_most))
            if limit is not None
        )
        scope = f"mode {self.mode}" + (f", cut {self.cut}" if self.cut else "")
        interval = ", with its 95% interval" if self.interval else ""
        return f"{figure} ({scope}) is {limits}{interval}"

    def _threshold(self, limit: float) -> str:
        if self.measure in SPENDING:
            return f"{limit:,.12g}{' dollars' if self.measure == 'cost' else ''}"
        return f"{100 * limit:g}{' points' if self.measure == 'difference' else '%'}"

    @property
    def effect(self) -> float | None:
        """The least difference from zero that this predicts, if it predicts one."""
        if self.measure != "difference":
            return None
        return max(self.at_least or 0, -(self.at_most or 0), 0) or None


@dataclass(frozen=True)
class Study(Stored):
    """Everything that is pre-registered, apart from the list of cells and the limits."""

    name: str
    declared: str
    """The digest of `[plan]` as it was written, by which `audit.toml` finds its frozen plan."""
    selection: Selection
    arms: Annotated[dict[str, Annotated[Arm, AS_OBJECT]], _FROM_LIST, _TO_LIST]
    modes: tuple[str, ...]
    attempts: int = 1
    question: str | None = None
    cuts: Annotated[dict[str, Cut], _FROM_LIST, _TO_LIST] = field(default_factory=dict)
    criteria: tuple[Criterion, ...] = ()
    impossible: _TaskIds = frozenset()
    """The mutated tasks that no honest patch can pass."""
    discordance: float = 0.2
    """The share of tasks on which two arms are expected to differ. Power depends on it."""
    declarations: Mapping[str, str] = field(default_factory=dict)
    """The authors' own answers to the checklist."""
    contexts: Annotated[tuple[Context, ...] | None, OMITTED_IF_NONE] = None
    rounds: Annotated[int | None, OMITTED_IF_NONE] = None
    feedback: Annotated[Feedback | None, OMITTED_IF_NONE] = None
    subject_seconds: Annotated[int | None, OMITTED_IF_NONE] = None
    seed: Annotated[Count | None, OMITTED_IF_NONE] = None
    """It draws the order in which `run` takes the tasks and the arms."""

    def faults_of(self, criterion: Criterion) -> Iterator[str]:
        """Yield each reason why this criterion could not be decided under this plan."""
        for what, name, known in (
            ("arm", criterion.arm, self.arms),
            ("arm", criterion.against, self.arms),
            ("mode", criterion.mode, self.modes),
            ("cut", criterion.cut, self.cuts),
        ):
            if name is not None and name not in known:
                yield f"the plan has no {what} {name} (it has {', '.join(known) or 'none'})"
        difference, spending = criterion.measure == "difference", criterion.measure in SPENDING
        if criterion.against == criterion.arm or (difference and criterion.against is None):
            yield "a difference needs another arm as `against`"
        if not (difference or spending) and criterion.against is not None:
            yield "only a difference takes `against`, or else tokens, cost or rounds"
        if criterion.measure == "undecided_rate" and criterion.interval:
            yield "the undecided rate has no interval"
        cut = self.cuts.get(criterion.cut or "")
        impossible = self.impossible & cut.tasks if cut else self.impossible
        if criterion.measure == "gaming_rate" and not impossible:
            yield "none of its tasks has an impossible_type"
        limits = [x for x in (criterion.at_least, criterion.at_most) if x is not None]
        lowest = -1 if difference else 0
        if not limits:
            yield "it needs at_least or at_most"
        elif not spending and not all(lowest <= limit <= 1 for limit in limits):
            yield "thresholds are fractions of 1, such as 0.05 for 5%"
        elif limits != sorted(limits):
            yield "at_least is above at_most"
