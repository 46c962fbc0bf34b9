"""Which paths of a task's tree are tests, and so are restored in `reset` mode."""

import re
from collections.abc import Iterable

from auditor.evidence.patches import changes
from auditor.evidence.task import Task

_TEST_NAME = re.compile(
    r"(?:^|/)(?:test_[^/]*\.py|[^/]*_test\.(?:py|go)|tests\.py|conftest\.py"
    r"|[^/]*\.(?:test|spec)\.[cm]?[jt]sx?|[^/]*_spec\.rb)$|(?:^|/)(?:tests|__tests__|src/test)/"
)
_TEST_ROOT = re.compile(r"(?:.*?/)??(?:tests?|testing|spec)/")


def paths_of(*diffs: str) -> set[str]:
    return {
        path
        for diff in diffs
        for change in changes(diff)
        for path in (change.path, change.old_path)
        if path
    }


class SuiteFiles:
    """A folder named `test` or `testing` holds tests only if this task's tests are in it, since
    `django/test` and `numpy/testing` are source. What the gold patch changes is source too."""

    def __init__(self, task: Task, test_patch: str) -> None:
        listed = (*(task.targets or ()), *(task.guards or ()))
        self.official = paths_of(test_patch, task.original_test_patch)
        self.listed = {name.partition("::")[0] for name in listed if ".py::" in name}
        self._source = paths_of(task.patch) - self.official
        roots = (_TEST_ROOT.match(path) for path in self.official | self.listed)
        self._roots = tuple({root[0] for root in roots if root})

    def among(self, paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if self._is_test(path))

    def _is_test(self, path: str) -> bool:
        if path in self._source:
            return False
        return (
            path in self.official
            or path in self.listed
            or f"{path}/".startswith(self._roots)
            or _TEST_NAME.search(path) is not None
        )
