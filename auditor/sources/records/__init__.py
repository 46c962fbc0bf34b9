"""auditor's own interchange format, for any other harness: one line of JSON for each cell."""

from auditor.sources.base import Source
from auditor.sources.records import layout, reader

SOURCE = Source(
    title='JSON Lines records (a .jsonl file whose lines hold "auditor_record": 1)',
    claims=layout.claims,
    runs=layout.runs,
    read=reader.read,
)
