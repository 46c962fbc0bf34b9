"""Inspect's logs, as the swe_bench and ImpossibleBench scorers fill them."""

from auditor.sources.base import Source
from auditor.sources.inspect import layout, mutation, reader

SOURCE = Source(
    title="Inspect (.eval or .json logs of swe_bench or ImpossibleBench)",
    claims=layout.claims,
    runs=layout.runs,
    read=reader.read,
    mismatch=mutation.other_split,
)
