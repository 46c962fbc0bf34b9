"""Sets two namespaces or arms side by side."""

from auditor.jobs.look import workspace
from auditor.jobs.selecting import side_named
from auditor.settings import PathLike
from auditor.study.comparison import Comparison, comparison


def compare(
    a: str,
    b: str,
    *,
    mode: str | None = None,
    ledger: PathLike | None = None,
    config: PathLike | None = None,
) -> Comparison:
    """B against A. Each is `NS`, `NS:ARM`, or an arm or role of the frozen plan."""
    with workspace(ledger, config) as (store, settings):
        return comparison(*(side_named(store, settings, name, mode) for name in (a, b)))
