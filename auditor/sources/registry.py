"""The harnesses that auditor reads. The key is the `format` of their captures."""

from functools import cache
from importlib import import_module

from auditor.sources.base import Source

FORMATS = {
    "swebench": "auditor.sources.swebench",
}


@cache
def source(format: str) -> Source:
    found: Source = import_module(FORMATS[format]).SOURCE
    return found
