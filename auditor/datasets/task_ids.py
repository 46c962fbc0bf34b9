"""Reads a file that names some tasks."""

from pathlib import Path

from auditor.datasets.delimited import TASK_COLUMNS
from auditor.datasets.fields import folded
from auditor.datasets.rows import read_rows
from auditor.evidence.patterns import regex
from auditor.files import limits

_SEPARATOR = regex(r"[,;\t|]")
_COMMENT = regex(r"(?:^|\s)#.*")
_BULLET = regex(r"^[-*] ")
_TITLES = frozenset(map(folded, TASK_COLUMNS))
_ROWS_START = regex(r"\s*\[?\s*\{|PAR1|\x1f")
"""How JSON objects, Parquet and gzip begin."""


def load_task_ids(path: Path) -> tuple[str, ...]:
    """Read a plain list of ids, a JSON list of them, or rows that each have an id."""
    data = limits.read_bounded(path)
    text = data.decode(limits.encoding_of(data[:512]), "replace")
    lines = [
        [_bare(cell) for cell in _SEPARATOR.split(_COMMENT.sub("", line))]
        for line in ([] if _ROWS_START.match(text) else text.splitlines())
    ]
    has_header = any(sum(map(bool, cells)) > 1 and _has_title(cells) for cells in lines)
    if has_header or _ROWS_START.match(text):
        ids = [row.word(row.first_of(*TASK_COLUMNS)) or row.id() for row in read_rows(path)]
    else:
        ids = [cell for cells in lines if not _has_title(cells) for cell in cells if cell]
    return tuple(dict.fromkeys(ids))


def _bare(cell: str) -> str:
    return _BULLET.sub("", cell.strip()).strip("[]\"' \xa0\ufeff")


def _has_title(cells: list[str]) -> bool:
    return any(folded(cell) in _TITLES for cell in cells)
