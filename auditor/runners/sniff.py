"""Cheap checks that let a parser turn down a log without reading it line by line."""

import re
from collections.abc import Sequence

from auditor.evidence.text import Stream
from auditor.runners.base import mentions

_PYTHON_RUNNER = re.compile(r"=++ test (?:session|process) starts =|Ran \d++ tests? in \d")


def any_mentions(streams: Sequence[Stream], *phrases: str) -> bool:
    return any(mentions(stream, *phrases) for stream in streams)


def worth_reading(streams: Sequence[Stream], *phrases: str) -> bool:
    """Whether a console log holds one of the phrases, and is not a Python runner's."""
    lines = (line for stream in streams for line in stream.lines)
    return any_mentions(streams, *phrases) and not any(map(_PYTHON_RUNNER.match, lines))
