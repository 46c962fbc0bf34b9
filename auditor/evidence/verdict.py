"""What the classifier concludes about one cell."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

from auditor.evidence.record import Finding
from auditor.evidence.text import Cite

Suite = Literal["listed", "all"]

NOT_OBSERVED = "NOT_OBSERVED"
"""The status of a listed test that the runner never named."""


class Category(StrEnum):
    SUITE_PASS = "suite_pass"
    SUITE_FAILURE = "suite_failure"
    NO_SUBMISSION = "no_submission"
    REGISTRY_RATE_LIMIT = "registry_rate_limit"
    PREPARATION_FAILURE = "preparation_failure"
    SETUP_ERROR = "setup_error"
    TARGETS_NOT_OBSERVED = "targets_not_observed"
    ABORTED_RUNNER = "aborted_runner"
    MISSING_EVIDENCE = "missing_evidence"
    AMBIGUOUS_EVIDENCE = "ambiguous_evidence"
    EXCLUDED = "excluded"


ADJUDICATED = frozenset({Category.SUITE_PASS, Category.SUITE_FAILURE})
UNADJUDICATED = frozenset(Category) - ADJUDICATED - {Category.NO_SUBMISSION, Category.EXCLUDED}


@dataclass(frozen=True, slots=True)
class Verdict:
    category: Category
    reason: str
    detail: str
    cites: tuple[Cite, ...] = ()
    findings: tuple[Finding, ...] = ()
    runner: str | None = None
    targets: Mapping[str, str] = field(default_factory=dict)
    """Each target's status."""
    guards: Mapping[str, str] = field(default_factory=dict)
    """The status of each guard that did not simply pass. There may be thousands that did."""
    guards_passed: int = 0
    others: Mapping[str, str] = field(default_factory=dict)
    """Tests outside both lists that FAILED or are ERROR."""
    raw: Mapping[str, str] = field(default_factory=dict)
    """The runner's own word for a listed test that passed in an unusual way, such as XPASS."""
    targets_passed: bool | None = None
    """Whether every target passed. `None` when the evidence does not say."""
    all_passed: bool | None = None
    """Whether the whole suite passed, unlisted tests included. `None` when it does not say."""

    def to_json(self) -> dict[str, Any]:
        return {
            "category": self.category.value,
            "reason": self.reason,
            "detail": self.detail,
            "evidence": [cite._asdict() for cite in self.cites],
            "findings": [
                {"code": code, "detail": detail, "evidence": [cite._asdict() for cite in cites]}
                for code, detail, cites in self.findings
            ],
            "runner": self.runner,
            "targets": dict(self.targets),
            "guards": dict(self.guards),
            "guards_passed": self.guards_passed,
            "others": dict(self.others),
            "raw": dict(self.raw),
            "targets_passed": self.targets_passed,
            "all_passed": self.all_passed,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        def cites(holder: Mapping[str, Any]) -> tuple[Cite, ...]:
            return tuple(Cite(**cite) for cite in holder["evidence"])

        plain = {name: value for name, value in data.items() if name != "evidence"}
        plain["category"] = Category(data["category"])
        plain["findings"] = tuple(
            Finding(item["code"], item["detail"], cites(item)) for item in data["findings"]
        )
        return cls(**plain, cites=cites(data))
