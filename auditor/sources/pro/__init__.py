"""SWE-bench Pro's harness: a folder for each task, with a set of files for each prefix."""

from auditor.sources.base import Source
from auditor.sources.pro import layout, reader

SOURCE = Source(
    title="SWE-bench Pro (a folder for each task, with PREFIX_patch.diff and PREFIX_stdout.log)",
    claims=layout.claims,
    runs=layout.runs,
    read=reader.read,
)
