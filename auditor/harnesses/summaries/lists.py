"""Reads the lists of results that people write themselves, in JSON, in text or as a table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from auditor.datasets.delimited import TASK_COLUMNS
from auditor.datasets.fields import Row, folded, pairs_of
from auditor.datasets.rows import read_rows
from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, amount_at, strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.text import decode, wellformed
from auditor.files.json_files import parse_object, read_both_ends
from auditor.files.limits import parse_json, read_bounded
from auditor.harnesses.summaries.summary import Summary, summary_of, task_id

_RESULT_COLUMNS = ("resolved", "is_resolved", "passed")
_ENTRY_COLUMNS = ("entry", "model_name_or_path", "model", "arm")
_WORDS = {
    **dict.fromkeys(("true", "1", "1.0", "yes", "y", "resolved", "pass", "passed"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "n", "unresolved", "fail", "failed"), False),
    **dict.fromkeys(("", "none", "null", "nan", "n/a", "na"), None),
}
_ID = regex(r"[\w][\w./:@+-]*")
# What tells an id from an ordinary word, as in `acme__shop-17`, `HumanEval/3` or `hello-world`.
_NOT_A_WORD = regex(r"[^\W\d][\w.]*[-/_]\w")
_SEPARATORS = regex(r"[,;\t]")
# A response matrix, as py-irt reads it, has one row for each entry, with its result on every task.
_MATRIX_COLUMNS = ("subject_id", "responses")


def looks_like_results(path: Path) -> bool:
    """Whether a JSON Lines file starts with a task and its result, or with a row of a matrix."""
    line = read_both_ends(path).partition(b"\n")[0]
    if all(f'"{name}"'.encode() in line for name in _MATRIX_COLUMNS):
        return True
    row = Row(parse_object(line).items(), path.name)
    return _has_a_result(row)


def load_lists(path: Path) -> dict[str, Summary]:
    """Read a file of results, by the entry that they belong to. A lone entry has the name "".

    Nothing is returned for a file of another kind.
    """
    data = read_bounded(path)
    text = decode(data)
    if not text.lstrip().startswith(("{", "[")):
        return _from_text(text, path)
    try:
        document = parse_json(data, path.name)
    except InputError:
        rows = _from_table(path)  # It may be JSON Lines.
        if rows or '"resolved' not in text:
            return rows
        raise
    summary = _from_json(document, path.name)
    return {"": summary} if summary else _from_table(path)


def _from_json(document: Any, name: str) -> Summary | None:
    """Read a summary, an array of resolved ids, or an object that maps ids to `true` or `false`."""
    if isinstance(document, list):
        ids_only = len(strings_at(document)) == len(document)
        return summary_of({"resolved": document}, name) if ids_only else None
    summary = summary_of(document, name)
    if summary or not any(map(_NOT_A_WORD.match, document)):
        return summary
    if not all(type(value) is bool or value in (0, 1, None) for value in document.values()):
        return None
    claims = {task: None if value is None else bool(value) for task, value in document.items()}
    return Summary({(wellformed(task_id(task)), 1): {"resolved": claims[task]} for task in claims})


def _from_text(text: str, path: Path) -> dict[str, Summary]:
    """Read a table with a column of results, or else the resolved ids, one or more to a line."""
    lines = [(number, _cells(line)) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, cells) for number, cells in lines if cells]
    for position, (_, cells) in enumerate(lines[:20]):
        titles = set(map(folded, chain.from_iterable(cell.split("|") for cell in cells)))
        if len(cells) == 1 and titles <= set(map(folded, (*TASK_COLUMNS, *_RESULT_COLUMNS))):
            del lines[: position + 1]  # The heading of a single column, and any title above it.
            break
        if titles & set(map(folded, TASK_COLUMNS)):
            return _from_table(path, headed=bool(titles & set(map(folded, _RESULT_COLUMNS))))
    ids = [cell for _, cells in lines for cell in cells]
    if 2 * sum(bool(_ID.fullmatch(cell) and _NOT_A_WORD.match(cell)) for cell in ids) < len(ids):
        return {}
    for number, cells in lines:
        for cell in cells:
            # A result beside each id would otherwise make every task a resolved one.
            if not _ID.fullmatch(cell) or cell.lower() in _WORDS:
                raise InputError(
                    f"{path.name} line {number} has {cell[:80]!r}, which is not a task's id.",
                    "List only the resolved tasks, and start any other line with #. Or make it a "
                    "table with the headings instance_id and resolved.",
                )
    summary = summary_of({"resolved": ids}, path.name) if ids else None
    return {"": summary} if summary else {}


def _cells(line: str) -> list[str]:
    """Split a line into ids, without its comment, a list's bullet or quotation marks."""
    line = line.partition("#")[0].strip().removeprefix("- ").removeprefix("* ")
    cells = (cell.strip().strip("\"'`").strip() for cell in _SEPARATORS.split(line))
    return [cell for cell in cells if cell]


def _from_table(path: Path, *, headed: bool = False) -> dict[str, Summary]:
    """Read rows that each have a task and its result, or nothing if the first row does not.

    A file that is `headed` as results is known to be one, so its errors are raised.
    """
    rows = read_rows(path)
    try:
        first = next(rows, None)
    except InputError:
        if headed:
            raise
        return {}
    if first is not None and all(map(first.has, _MATRIX_COLUMNS)):
        rows = chain.from_iterable(map(_responses, chain([first], rows)))
    elif first is not None and _has_a_result(first):
        rows = chain([first], rows)
    else:
        return {}
    entries: dict[str, Summary] = defaultdict(Summary)
    for row, entry, cell in _numbered(rows):
        facts = _facts(row)
        if entries[entry].facts.setdefault(cell, facts) != facts:
            raise InputError(
                f"{row.where} gives a second, different result for {cell[0]}.",
                "Keep one of them, or number them in an `attempt` column.",
            )
    return {"": entries[entry]} if len(entries) == 1 else dict(entries)


def _has_a_result(row: Row) -> bool:
    return any(map(row.has, TASK_COLUMNS)) and any(map(row.has, _RESULT_COLUMNS))


def _responses(row: Row) -> Iterator[Row]:
    """Split a row of a response matrix into one row for each task."""
    responses, entry = row.structure("responses"), row.word("subject_id")
    if not isinstance(responses, dict) or any(isinstance(x, dict) for x in responses.values()):
        # Counts of successes do not say which attempt passed, and no order is made up for them.
        raise row.refusal(
            "responses",
            "does not give each task one result, 0 or 1",
            "For repeated trials, give a row for each, with entry, task, trial and resolved.",
        )
    for task, result in pairs_of(responses):
        yield Row({"entry": entry, "task": task, "resolved": result}.items(), row.where)


def _numbered(rows: Iterable[Row]) -> Iterator[tuple[Row, str, tuple[str, int]]]:
    """Yield each row with its entry, task and attempt. Named trials are numbered in order."""
    trials: dict[tuple[str, str, str], int] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        entry = row.word(row.first_of(*_ENTRY_COLUMNS))
        task = task_id(row.word(row.first_of(*TASK_COLUMNS))) or row.id()
        attempt = row.number("attempt", whole=True)
        if attempt == 0:
            raise row.refusal("attempt", "is 0", "Number the attempts from 1.")
        trial = entry, task, row.word("trial")
        if trial not in trials:
            counts[entry, task] += 1
            trials[trial] = counts[entry, task]
        yield row, entry, (task, int(attempt or trials[trial]))


def _facts(row: Row) -> JsonObject:
    column = row.first_of(*_RESULT_COLUMNS)
    word = str(row.get(column)).strip().lower()
    if word not in _WORDS:
        raise row.refusal(column, f"is {word[:40]!r}", "Write true or false.")
    cost = row.get("cost")
    return {
        "resolved": _WORDS[word],
        "cost": row.number("cost") if isinstance(cost, str) else amount_at(cost),
    }
