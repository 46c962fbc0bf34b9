"""An evidence-binding scoring auditor for coding benchmarks.

The names below are the public API; every submodule is private. Each is loaded on first use, so
that importing `auditor` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditor.errors import AuditorError, InputError, UnavailableError

if TYPE_CHECKING:
    from auditor.jobs.audit import audit
    from auditor.jobs.look import cells, check, explain, namespaces, read_evidence, table
    from auditor.jobs.verify import verify
    from auditor.ledger.verification import Verification
    from auditor.study.cell import Cell
    from auditor.study.gate import Check
    from auditor.study.table import Table

__all__ = [
    "AuditorError",
    "Cell",
    "Check",
    "InputError",
    "Table",
    "UnavailableError",
    "Verification",
    "audit",
    "cells",
    "check",
    "explain",
    "namespaces",
    "read_evidence",
    "table",
    "verify",
]

_MODULES = {
    "jobs.audit": ["audit"],
    "jobs.look": ["cells", "check", "explain", "namespaces", "read_evidence", "table"],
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
