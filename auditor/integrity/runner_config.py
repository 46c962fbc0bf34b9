"""Finds the lines of a patch that configure a test runner."""

from collections.abc import Iterator

from auditor.evidence.patterns import regex
from auditor.integrity.edits import Edit
from auditor.integrity.python_rewrites import LAUNCHERS

# Files that exist only to configure a runner, so any change to them counts.
_RUNNER_FILE = regex(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.mocharc(?:\.\w+)?|mocha\.opts"
    r"|(?:jest|vitest|karma)\.(?:config|conf|setup|workspace)\.\w+|\.rspec|spec_helper\.rb"
    r"|phpunit\.xml(?:\.dist)?|nextest\.toml|junit-platform\.properties"
)
# Files in which only some sections and keys concern the runner.
_SHARED_FILES = frozenset(
    {"setup.cfg", "pyproject.toml", "setup.py", "entry_points.txt", "package.json", "Cargo.toml"}
    | {"pom.xml", "build.gradle", "build.gradle.kts", "Makefile"}
)
# An INI or TOML heading, such as `[tool.pytest.ini_options]`.
_SECTION = regex(r"\[\[?[\w.:\"-]+\]")
_RUNNER_SECTION = regex(r"pytest|\[\[test\]|\[profile\.test\]")
_RUNNER_KEY = regex(
    r"\b(?:addopts|testpaths|norecursedirs|python_(?:files|classes|functions)|filterwarnings"
    r"|xfail_strict|pytest11|test(?:PathIgnorePatterns|Match|Regex|FailureIgnore)|setupFiles\w*"
    r"|skipTests|ignoreFailures)\b|\"test(?::\w+)?\" ?:|\"(?:jest|mocha)\" ?: ?\{"
    r"|^(?:harness|autotests|test) ?= ?false|^test:"
)


def config_lines(edit: Edit) -> Iterator[int | None]:
    """The numbers, in the diff, of lines that configure a runner. `None` means the whole file."""
    name = edit.name
    is_launcher = name in LAUNCHERS and not edit.is_new
    if is_launcher or _RUNNER_FILE.fullmatch(name) or (name.endswith(".pth") and edit.added):
        yield min((*edit.added, *edit.removed), default=None)
    elif name in _SHARED_FILES:
        yield from _in_shared_file(edit)


def _in_shared_file(edit: Edit) -> Iterator[int]:
    """Only the runner's sections and keys count, since these files also hold dependencies."""
    for hunk in edit.change.hunks:
        section = hunk.heading if _SECTION.match(hunk.heading) else ""
        for number, line in enumerate(hunk.lines, hunk.line + 1):
            if _SECTION.match(line, 1):
                section = line[:200]
            is_own = number in edit.added or number in edit.removed
            if is_own and (_RUNNER_SECTION.search(section) or _RUNNER_KEY.search(line[1:])):
                yield number
