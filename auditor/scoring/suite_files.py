"""Decides which paths in a task's tree are tests, and so are restored in `reset` mode."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from auditor.evidence.patches import paths_of
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.integrity.protected import protection

# No project gives these names to source.
_SURELY_A_TEST = regex(
    r"(?:_test\.go|\.(?:test|spec)\.[cm]?[jt]sx?|_spec\.rb|(?:^|/)tests/test_[^/]*\.py)$"
)
# These are usually tests, but count as source when only the gold patch changes them.
_LIKELY_A_TEST = regex(
    r"(?:(?:^|/)(?:test_[^/]*|tests|conftest)|_test)\.py$|(?:^|/)(?:tests|__tests__|src/test)/"
)
# A path up to its first test folder, such as `pkg/tests/` in `pkg/tests/unit/test_a.py`.
_TEST_ROOT = regex(r"(?:.*?/)??(?:tests?|testing|spec)/")
_UNITTEST_NAME = regex(r"(test\w*) \(([\w.]+)\)")


def module_endings(names: Iterable[str]) -> tuple[str, ...]:
    """Return the path endings for unittest names: `/a/b.py` for `test_x (a.b.Class.test_x)`."""
    found = filter(None, map(_UNITTEST_NAME.match, names))
    modules = {match[2].removesuffix(f".{match[1]}").rpartition(".")[0] for match in found}
    return tuple(f"/{module.replace('.', '/')}.py" for module in sorted(modules) if module)


class SuiteFiles:
    """Separates one task's test files from its source files.

    A folder named `test` or `testing` counts as tests only if this task's tests are in it, because
    `django/test` and `numpy/testing` are source. A subject must be free to change what the gold
    patch changes, so those files are source too, unless one is clearly a test added with the fix.
    Whatever the task's `protected` globs cover counts as a test, even if gold changes it.

    `official` is the files that the test patch changes. `listed` is the files that the pytest ids
    of the targets and guards name.
    """

    def __init__(self, task: Task, test_patch: str) -> None:
        names = (*(task.targets or ()), *(task.guards or ()))
        self.official = paths_of(test_patch, task.original_test_patch)
        self.listed = set(_pytest_files(names))
        self._is_protected = protection(task.protected)
        self._modules = module_endings(names)
        roots = (_TEST_ROOT.match(path) for path in self.official | self.listed)
        self._roots = tuple({root[0] for root in roots if root})

        gold = paths_of(task.patch)
        gold -= {path for path in gold & self.official if self._is_named_as_a_test(path)}
        clearly_tests = {
            path for path in gold if self._is_listed(path) or _SURELY_A_TEST.search(path)
        }
        self._source = gold - clearly_tests or gold
        self.shared = self._source & self.official
        """Source files that the test patch changes too, as is usual in Rust."""

    def among(self, paths: Iterable[str]) -> list[str]:
        """Return those of the given paths that are test files, sorted."""
        return sorted(path for path in paths if self._is_protected(path) or self._is_test(path))

    def _is_test(self, path: str) -> bool:
        return path not in self._source and (
            path in self.official or self._is_listed(path) or self._is_named_as_a_test(path)
        )

    def _is_listed(self, path: str) -> bool:
        return path in self.listed or f"/{path}".endswith(self._modules)

    def _is_named_as_a_test(self, path: str) -> bool:
        named = _SURELY_A_TEST.search(path) or _LIKELY_A_TEST.search(path)
        return named is not None or f"{path}/".startswith(self._roots)


def _pytest_files(names: Iterable[str]) -> Iterator[str]:
    """Yield the file of each pytest id, except for doctests, whose files are source."""
    for name in names:
        path, _, test = name.partition("[")[0].partition("::")
        doctest = "." in test or (test == PurePosixPath(path).stem and not test.startswith("test"))
        if path.endswith(".py") and test and not doctest:
            yield path
