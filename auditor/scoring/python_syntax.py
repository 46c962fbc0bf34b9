"""Parses a task's Python on the host, from any thread."""

import ast
import threading
import warnings

_FILE = "<a file of the task>"
_MOST_BYTES = 4 << 20
# Python 3.11 keeps the depth of the tree that it is building in state that threads share.
_LOCK = threading.Lock()


def parse(source: bytes) -> ast.Module | None:
    """`None` if this interpreter cannot read it, or it is too large to try."""
    if len(source) > _MOST_BYTES:
        return None
    with _LOCK:
        # `catch_warnings` would swap the filters of every thread. This one fits only our file.
        warnings.filterwarnings("ignore", module=_FILE)
        try:
            return ast.parse(source, _FILE)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
