"""Harbor, the harness of Terminal-Bench 2: a folder for each job, and in it one for each trial."""

from auditor.sources.base import Source
from auditor.sources.harbor import layout, reader

SOURCE = Source(
    title="Harbor (a folder for each trial, with result.json and verifier/)",
    claims=layout.claims,
    runs=layout.runs,
    read=reader.read,
)
