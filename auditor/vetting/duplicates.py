"""Decides whether two rows are one change."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from auditor.conduct.matching import code_files
from auditor.evidence.annotation import AnnotationFinding
from auditor.evidence.patches import changes
from auditor.evidence.task import Task
from auditor.evidence.text import LONGEST_QUOTE, Cite
from auditor.evidence.wording import some
from auditor.vetting.inputs import GOLD


def change_of(task: Task) -> str:
    """Return the gold change without what a rebase alters: line numbers, context and changelogs.

    The line before each change stays, to tell the same edit of two functions apart.
    """
    kept = []
    for file in sorted(code_files(changes(task.patch)), key=lambda file: file.path):
        if file.hunks:
            kept.append(file.path)
        for hunk in file.hunks:
            lines = [line.rstrip() for line in hunk.lines if line[0] != "\\" and line[1:].strip()]
            kept += (line for line, after in pairwise([*lines, " "]) if line[0] + after[0] != "  ")
    return "\n".join(kept)


def describe_twin(task_id: str, change: str) -> str:
    """Return the evidence about another row. It shows nothing of that row but its id."""
    return f"{' '.join(task_id.splitlines())}\n{change}"


def duplicate_findings(task: Task, twins: Iterable[str]) -> Iterator[AnnotationFinding]:
    """Yield a finding if any of the rows that `describe_twin` described has the task's change."""
    described = [twin.partition("\n") for twin in twins]
    change = change_of(task) if described else ""
    same = [name for name, _, other in described if change and other == change]
    if same:
        file = next(file for file in code_files(changes(task.patch)) if file.hunks)
        number, line = file.header
        detail = f"The gold patch makes the same change as that of {some(same, 5)}."
        cites = (Cite(GOLD, number, line[:LONGEST_QUOTE]),)
        yield AnnotationFinding("duplicate_task", "confirmed", detail, cites)
