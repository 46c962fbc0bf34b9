"""The statistics of a namespace."""

from auditor.jobs.look import make_table, workspace
from auditor.jobs.provenance import subject_of
from auditor.settings import PathLike
from auditor.study.statistics import ArmStatistics, statistics_of


def stats(
    namespace: str, *, ledger: PathLike | None = None, config: PathLike | None = None
) -> list[ArmStatistics]:
    """Intervals, pass@k, gaming and cost, for each arm and mode."""
    with workspace(ledger, config) as (store, settings):
        table = make_table(store, settings, namespace)
        return list(statistics_of(subject_of(store, settings, table)))
