"""Decides whether a setup step that failed would have rebuilt something that a patch changes.

The step failed under the gold patch too, and gold passed. That shows that the step is not needed
for changes like gold's. A patch that changes compiled code or the build's configuration may still
have been tested against a stale build.
"""

import re
from collections.abc import Collection
from posixpath import basename, splitext

from auditor.evidence.patterns import regex
from auditor.harnesses.setup_signs import is_incidental

# Installs a Python project, which leaves its pure Python and data files where they are.
_PYTHON_INSTALL = regex(r"\b(?:pip[\d.]*|poetry|pdm|flit) install\b|\buv sync\b|setup\.py ")
_BUILD_CONFIGURATION = regex(
    r"setup(?:_package)?\.(?:py|cfg)|pyproject\.toml|requirements.*\.txt|MANIFEST\.in|meson\.build"
    r"|CMakeLists\.txt|(?:GNU)?[Mm]akefile.*|configure(?:\.ac)?|package(?:-lock)?\.json|.*\.lock"
    r"|pnpm-lock\.yaml|tsconfig.*\.json|Cargo\.toml|go\.(?:mod|sum)|pom\.xml|build\.(?:xml|gradle.*)"
    r"|Gemfile|.*\.gemspec|composer\.json"
)
_COMPILED = frozenset(
    {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".m", ".cu", ".f", ".f90", ".rs", ".pyx"}
    | {".pxd", ".pxi", ".tp", ".in", ".src", ".templ", ".i", ".l", ".y", ".proto"}
)
# No build step stands between these files and the tests.
_NEVER_BUILT = frozenset({".py", ".rb", ".php", ".sh", ".md", ".rst", ".txt"})


def would_rebuild(command: str, changed: Collection[str], changed_by_gold: Collection[str]) -> bool:
    """Return whether a step might have had to run for a patch's changes to take effect."""
    if is_incidental(command, []) and not re.search(r"[\n;&|]", command):
        return False
    if any(_BUILD_CONFIGURATION.fullmatch(basename(path)) for path in changed):
        return True
    suffixes = _suffixes(changed)
    # If gold changes only one kind of file, its pass proves that this kind needs no rebuilding.
    golds = _suffixes(changed_by_gold) - {".md", ".rst", ".txt"}
    unproved = suffixes - _NEVER_BUILT - (golds if len(golds) == 1 else set())
    only_python = all(_PYTHON_INSTALL.search(line) for line in command.splitlines())
    return bool(unproved & _COMPILED if only_python else unproved)


def _suffixes(paths: Collection[str]) -> set[str]:
    return {splitext(path)[1].lower() for path in paths}
