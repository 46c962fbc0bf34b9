"""The harnesses that auditor reads. The key is the `format` of their captures."""

from functools import cache
from importlib import import_module

from auditor.sources.base import Source

# The first to claim a whole folder takes it, so the least specific comes last.
FORMATS = {
    "auditor": "auditor.sources.scored",
    "record": "auditor.sources.records",
    "inspect": "auditor.sources.inspect",
    "harbor": "auditor.sources.harbor",
    "swebench-pro": "auditor.sources.pro",
    "swebench-early": "auditor.sources.early",
    "swebench": "auditor.sources.swebench",
}


@cache
def source(format: str) -> Source:
    found: Source = import_module(FORMATS[format]).SOURCE
    return found
