"""Finds a task's id in the name of a file or a folder."""

from collections import defaultdict
from collections.abc import Iterable

from auditor.evidence.patterns import regex

_LONGEST_NAME = 255
# An id this short, such as `12`, could be part of any name, so it must be the whole stem.
_SHORTEST_PART = 6
_WORD = r"(?:traj\w*|transcript|session|rollout|events|attempt|epoch|run|trial|try|sample)"
# Ids contain `-`, `_` and `.` themselves: `path-tracing` must not match `path-tracing-reverse`.
_STARTS = regex(rf"\A|__|\.|(?<![a-z]){_WORD}[-_]")
_ENDS = regex(rf"\Z|(?=__|\.(?!\d)|\.\d+-of-\d|[-_]{_WORD}[-_]?\d*(?:\Z|\.|__))")
# No id of the form `owner__repo-123` goes on after its number, so any separator may follow one.
_PULL_REQUEST = regex(r".+__.+-\d+")
_SEPARATOR = regex(r"[^a-z0-9]")


class TaskNames:
    """The ids of the tasks that a name is searched for."""

    def __init__(self, tasks: Iterable[str]) -> None:
        self._tasks = set(tasks)
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for task in self._tasks:
            for slash in ("/", "_", "__"):  # A file's name cannot hold a slash.
                self._spellings[task.lower().replace("/", slash)].add(task)

    def within(self, name: str) -> set[str]:
        """Return the tasks that a name stands for. There are several only if it is ambiguous."""
        stem = name.partition(".")[0]
        if name in self._tasks:
            return {name}
        text = name[:_LONGEST_NAME].lower()
        starts = {found.end() for found in _STARTS.finditer(text)}
        ends = {found.start() for found in _ENDS.finditer(text)}
        separators = [found.start() for found in _SEPARATOR.finditer(text)]
        spans = [
            (start, end)
            for start in starts.union(position + 1 for position in separators)
            for end in ends.union(separators)
            if (part := text[start:end]) in self._spellings
            and (len(part) >= _SHORTEST_PART or part in (text, stem.lower()))
            and ((start in starts and end in ends) or _PULL_REQUEST.fullmatch(part))
        ]
        tasks = {
            task
            for start, end in spans
            if not any(a <= start and end <= b and b - a > end - start for a, b in spans)
            for task in self._spellings[text[start:end]]
        }
        return {task for task in tasks if task in name} or tasks
