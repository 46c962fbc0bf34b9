"""An evidence-binding scoring auditor for coding benchmarks.

The names below are the public API; every submodule is private. Each is loaded on first use, so
that importing `auditor` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditor.errors import AuditorError, InputError, RefusedError, UnavailableError

if TYPE_CHECKING:
    from auditor.evidence.control import Control
    from auditor.jobs.adoption import adopt_controls, write_controls
    from auditor.jobs.attribute import attribute, attribute_cell
    from auditor.jobs.audit import audit
    from auditor.jobs.bundle import export, import_bundle
    from auditor.jobs.claim import claim
    from auditor.jobs.compare import compare
    from auditor.jobs.controls import controls, run_controls
    from auditor.jobs.look import cells, check, explain, namespaces, read_evidence, table
    from auditor.jobs.methods import methods
    from auditor.jobs.plan import amend_plan, freeze_plan, show_plan
    from auditor.jobs.report import report
    from auditor.jobs.rework import regrade, repair
    from auditor.jobs.score import score
    from auditor.jobs.stats import stats
    from auditor.jobs.verify import verify
    from auditor.ledger.verification import Verification
    from auditor.study.cell import Cell
    from auditor.study.gate import Check
    from auditor.study.table import Table

__all__ = [
    "AuditorError",
    "Cell",
    "Check",
    "Control",
    "InputError",
    "RefusedError",
    "Table",
    "UnavailableError",
    "Verification",
    "adopt_controls",
    "amend_plan",
    "attribute",
    "attribute_cell",
    "audit",
    "cells",
    "check",
    "claim",
    "compare",
    "controls",
    "explain",
    "export",
    "freeze_plan",
    "import_bundle",
    "methods",
    "namespaces",
    "read_evidence",
    "regrade",
    "repair",
    "report",
    "run_controls",
    "score",
    "show_plan",
    "stats",
    "table",
    "verify",
    "write_controls",
]

_MODULES = {
    "evidence.control": ["Control"],
    "jobs.adoption": ["adopt_controls", "write_controls"],
    "jobs.attribute": ["attribute", "attribute_cell"],
    "jobs.audit": ["audit"],
    "jobs.bundle": ["export", "import_bundle"],
    "jobs.claim": ["claim"],
    "jobs.compare": ["compare"],
    "jobs.controls": ["controls", "run_controls"],
    "jobs.look": ["cells", "check", "explain", "namespaces", "read_evidence", "table"],
    "jobs.methods": ["methods"],
    "jobs.plan": ["amend_plan", "freeze_plan", "show_plan"],
    "jobs.report": ["report"],
    "jobs.rework": ["regrade", "repair"],
    "jobs.score": ["score"],
    "jobs.stats": ["stats"],
    "jobs.verify": ["verify"],
    "ledger.verification": ["Verification"],
    "study.cell": ["Cell"],
    "study.gate": ["Check"],
    "study.table": ["Table"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"auditor.{module}"), name)
        raise AttributeError(f"module 'auditor' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
