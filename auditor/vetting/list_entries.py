"""Finds entries of a task's lists that cannot name a test, without knowing its runner."""

from collections.abc import Iterator

from auditor.evidence.annotation import AnnotationFinding
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.evidence.text import LONGEST_QUOTE, Cite
from auditor.evidence.wording import some
from auditor.runners.pytest.runner import could_name_a_test

# A blank, `[100%]`, or a piece of `[ 50%]` that was split at the space.
_NEVER_A_NAME = regex(r"\s*(?:\[|\[? *\d{1,3}%\])?")
_MOST_CITED = 10


def junk_findings(task: Task) -> Iterator[AnnotationFinding]:
    """Yield one finding for all the junk in a task's lists. Cited lines count the sorted names."""
    lists = {"FAIL_TO_PASS": task.targets or (), "PASS_TO_PASS": task.guards or ()}
    listed = [name for names in lists.values() for name in names]
    # Other runners let a test have any name, such as `[1, 2]` or `404`.
    is_pytest = 2 * sum(".py::" in name for name in listed) > len(listed)
    junk = [
        Cite(field, number, name[:LONGEST_QUOTE])
        for field, names in lists.items()
        for number, name in enumerate(names, 1)
        if _NEVER_A_NAME.fullmatch(name.rstrip()) or (is_pytest and not could_name_a_test(name))
    ]
    if junk:
        quoted = some([f'"{cite.text}"' for cite in junk], 5)
        detail = f"The task lists {quoted}, which cannot name a test."
        yield AnnotationFinding("not_a_test_name", "confirmed", detail, tuple(junk[:_MOST_CITED]))
