"""What a run's summary claims about each task, in the lists that SWE-bench and its forks write."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, int_at, list_at, object_at, strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import CLAIMED
from auditor.evidence.text import wellformed
from auditor.evidence.wording import plural, some
from auditor.files.json_files import read_both_ends
from auditor.files.limits import parse_json, read_bounded
from auditor.harnesses.extracts import extract

# The names of each kind of list, in SWE-bench, its leaderboard, sb-cli, SWE-smith, SWE-bench-Live
# and Multi-SWE-bench.
RESOLVED = ("resolved_ids", "resolved", "ids_resolved", "success_ids")
UNRESOLVED = ("unresolved_ids", "unresolved", "ids_unresolved", "failure_ids")
EMPTY = ("empty_patch_ids",)
NOT_GENERATED = ("no_generation",)
NOT_GRADED = ("error_ids", "failed_ids")
# These only show that a task belongs to the run. `incomplete_ids` is left out, because SWE-bench
# puts the rows that had no prediction there.
_OTHERS = (
    "submitted_ids",
    "completed_ids",
    "pending_ids",
    "empty_error_patch_ids",
    "generated",
    "no_logs",
    "with_logs",
)
_LISTS = (*RESOLVED, *UNRESOLVED, *EMPTY, *NOT_GENERATED, *NOT_GRADED, *_OTHERS)
# Many programs write an `error_ids` or a `generated`, so those names do not identify a summary.
_TELLING = regex(
    rb'"(?:(?:un)?resolved(?:_ids)?|ids_(?:un)?resolved|(?:empty_patch|submitted)_ids'
    rb'|no_generation|no_logs)"\s*:\s*\[|"resolved_instances"\s*:'
)
# Multi-SWE-bench's summary calls `acme__shop-17` by the name `acme/shop:pr-17`.
_PULL_REQUEST = regex(r"([^/:]+)/([^/:]+):pr-([0-9]+)")


@dataclass
class Summary:
    """The claims of one run."""

    facts: dict[tuple[str, int], JsonObject] = field(default_factory=dict)
    """For each task and attempt that is named: `resolved`, `listed_in` and `cost`, if known."""
    rest_unresolved: bool = False
    """Whether everything that is not called resolved is thereby claimed to be unresolved."""
    notes: list[str] = field(default_factory=list)

    @property
    def tasks(self) -> set[str]:
        """Every task that is named."""
        return {task for task, _ in self.facts}

    def claim(self, task: str, attempt: int = 1) -> bool | None:
        """Return whether a cell is called resolved, or `None` if nothing is claimed."""
        facts = self.facts.get((task, attempt), {})
        claimed: bool | None = facts.get("resolved", False if self.rest_unresolved else None)
        return claimed

    def files(self, task: str, attempt: int = 1) -> dict[str, bytes]:
        """Return what the summary adds to a cell's capture."""
        facts = self.facts.get((task, attempt), {})
        claimed = self.claim(task, attempt)
        if not facts and claimed is None:
            return {}
        return {CLAIMED: _extract(tuple(facts.get("listed_in", ())), claimed, facts.get("cost"))}


@lru_cache(maxsize=64)  # Most of a run's cells have the same few.
def _extract(listed_in: tuple[str, ...], resolved: bool | None, cost: float | None) -> bytes:
    return extract({"resolved": resolved, "listed_in": listed_in or None, "cost": cost})


def looks_like_summary(path: Path) -> bool:
    """Whether a file has one of a summary's lists near its start or end."""
    return _TELLING.search(read_both_ends(path)) is not None


def summary_beside(path: Path) -> Summary:
    """Read the summary of a run that has other evidence. A damaged one gives only a note."""
    if not path.is_file():
        return Summary()
    try:
        summary = summary_of(object_at(parse_json(read_bounded(path), path.name)), path.name)
    except InputError as error:
        return Summary(notes=[wellformed(f"Left out: {error.problem}")])
    return summary or Summary(notes=[wellformed(f"Left out: {path.name} lists no results.")])


def summary_of(document: JsonObject, name: str) -> Summary | None:
    """Read the lists in the file `name`, or return `None` if it has no list of results."""
    present = [key for key in _LISTS if isinstance(document.get(key), list)]
    if not {*present} & {*RESOLVED, *UNRESOLVED, *EMPTY, *NOT_GENERATED, "submitted_ids"}:
        return None
    listed_in: dict[str, list[str]] = defaultdict(list)
    for key in present:
        for task in dict.fromkeys(_ids(document, key)):
            listed_in[task].append(key)
    summary = Summary(
        rest_unresolved=bool({*present} & {*RESOLVED}) and not {*present} & {*UNRESOLVED},
        notes=[wellformed(note) for note in _oddities(document, present, name)],
    )
    for task, lists in listed_in.items():
        claims = {key in RESOLVED for key in lists if key in RESOLVED or key in UNRESOLVED}
        facts: JsonObject = {"listed_in": lists}
        if claims:  # A task that is on both lists has no claim.
            facts["resolved"] = claims.pop() if len(claims) == 1 else None
        summary.facts[task, 1] = facts
    return summary


def task_id(name: str) -> str:
    """Spell a task's name in a list as its `instance_id`."""
    name = name.strip()
    found = _PULL_REQUEST.fullmatch(name)
    return f"{found[1]}__{found[2]}-{found[3]}" if found else name


def _ids(document: JsonObject, *keys: str) -> list[str]:
    return [task_id(name) for key in keys for name in strings_at(document, key) if name.strip()]


def _oddities(document: JsonObject, present: list[str], name: str) -> Iterator[str]:
    """Describe whatever makes the count of resolved tasks differ from what a reader would see."""
    for key in present:
        ids = Counter(_ids(document, key))
        others = len(list_at(document, key)) - ids.total()
        if others:
            yield f"Left out: {plural(others, 'item')} of {key} in {name}, with no task's id."
        repeated = sorted(task for task, count in ids.items() if count > 1)
        if repeated and key in RESOLVED:
            yield f"{name} repeats these resolved tasks, which count once: {some(repeated)}."
    resolved = set(_ids(document, *RESOLVED))
    both = sorted(resolved.intersection(_ids(document, *UNRESOLVED)))
    if both:
        yield f"{name} calls these both resolved and unresolved: {some(both)}."
    for key in ("resolved_instances", "resolved", "success"):
        if int_at(document, key) not in (None, len(resolved)):
            yield f"{name} counts {document[key]} resolved, and lists {len(resolved)}."
