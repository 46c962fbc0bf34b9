"""SWE-bench's harness until mid-2024, and its Docker fork: one `*.eval.log` for each cell."""

from auditor.sources.base import Source
from auditor.sources.early import layout, reader

SOURCE = Source(
    title="early SWE-bench (TASK.MODEL.eval.log files)",
    claims=layout.claims,
    runs=layout.runs,
    read=reader.read,
)
