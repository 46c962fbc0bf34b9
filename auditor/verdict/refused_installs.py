"""An exception to rule 11: the image cannot install the project, and the tests did not need it.

pip stops before it fetches or changes anything if the image lacks the project's build backend or
its version of Python. That happens under any patch. It could still explain a failure if the tests
then imported an older copy of the project, so the log must show that they ran the checkout's code.
"""

import re
from collections.abc import Sequence

from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import Fault
from auditor.evidence.report import BAD, Status
from auditor.evidence.text import Stream, decode
from auditor.integrity.edits import is_among_tests
from auditor.runners.base import any_mentions
from auditor.verdict.case import Case

_EDITABLE_INSTALL = regex(r"\bpip[\d.]* install .*-e '?\.(?:\[|'| |$)")
_REFUSED = regex(
    r"[\w.]+BackendUnavailable|ERROR: Package '(?P<project>[^']+)' requires a different Python"
)
_NOT_INSTALLED = regex(r"ImportError|(?:Module|Package|Distribution)NotFound")
_ROOT = regex(r"^rootdir: ([^\s,]+)", re.MULTILINE)
_MOST_PACKAGES = 10


def install_was_not_needed(case: Case, step: Fault) -> bool:
    """Whether a target FAILED in the patched code, whatever became of this step."""
    refusal = next(filter(None, (_REFUSED.match(cite.text) for cite in step.cites)), None)
    if not (refusal and _EDITABLE_INSTALL.search(step.command) and _failed_plainly(case)):
        return False
    packages = _changed_packages(case)
    names = {package.removeprefix("src/").lower() for package in packages}
    if refusal["project"] and refusal["project"].lower().replace("-", "_") not in names:
        return False  # It may be a dependency that pip refused.
    return 0 < len(packages) <= _MOST_PACKAGES and all(_ran(case, one) for one in packages)


def _failed_plainly(case: Case) -> bool:
    """Whether a target FAILED, every guard that ran passed, and no test lacked a package."""
    errors = (cite.text for error in case.errors.values() for cite in error)
    return bool(
        case.having(Status.FAILED, case.targets)
        and case.having(Status.PASSED, case.guards)
        and not any(case.having(status, case.guards) for status in BAD)
        and not any(map(_NOT_INSTALLED.search, errors))
    )


def _changed_packages(case: Case) -> set[str]:
    """The top-level packages that the patch changes, or none if it changes what is built."""
    packages = set()
    for change in changes(decode(case.record.patch or b"")):
        if change.path.endswith((".md", ".rst")) or is_among_tests(change.path):
            continue
        package = re.match(r"((?:src/)?[^/]+)/.*\.py$", change.path)
        if package is None:
            return set()
        packages.add(package[1])
    return packages


def _ran(case: Case, package: str) -> bool:
    """Whether a traceback or a warning names a file of the package in the checkout."""
    output = case.record.output
    root = _search(_ROOT, output)
    if root is None or any_mentions(output, f"-packages/{package.removeprefix('src/')}/"):
        return False
    place = rf"^ *+(?:{re.escape(root[1])}/)?{re.escape(package)}/\S+\.py:\d+:"
    return _search(re.compile(place, re.MULTILINE), output) is not None


def _search(pattern: re.Pattern[str], output: Sequence[Stream]) -> re.Match[str] | None:
    texts = (text for stream in output for text in stream.texts())
    return next(filter(None, map(pattern.search, texts)), None)
