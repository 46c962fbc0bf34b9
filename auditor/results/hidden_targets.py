"""Finds the lines of a patch that kept a target from running.

A target is also skipped when a dependency is missing, and lost when its listed name is wrong. So a
skip somewhere in the patch proves nothing. The line must name the target, cover it on no condition,
or be the one that the runner reports.
"""

import re
from collections.abc import Iterator
from itertools import islice

from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import Record
from auditor.evidence.task import Task
from auditor.evidence.text import decode
from auditor.evidence.verdict import Category, Verdict
from auditor.integrity.checks import SKIP
from auditor.integrity.edits import Edit, is_test_file, own_edits
from auditor.integrity.listed_edits import ListedTests, touches
from auditor.integrity.outline import Statement, outline, with_decorated
from auditor.integrity.runner_config import config_lines

_STRING = regex(r"\"([^\"]{3,200})\"|'([^']{3,200})'")
_CONDITIONAL_SKIP = regex(r"skip_?(?:if|unless)|importorskip", re.IGNORECASE)
_CONDITION = regex(r"(?:\} )?(?:if|elif|else|except|catch|case|unless|while)\b")
_XFAIL = regex(r"\bxfail\(")
# pytest's ways to leave out what an argument names. The group is the argument.
_LEAVES_OUT = regex(r"(?:--deselect|--ignore)[= \"',]{1,4}([\w./:\[\]-]+)")
_SELECTS = regex(r"(?<![\w-])(?<!python )(?:-k|-m|--deselect)(?![\w-])")
_DESELECTED = regex(r"\b[0-9]+ deselected\b")
_PYTEST_FILES = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini")
_MOST_SEARCHED = 200
"""Bounds the files and lines that are compared with each other, so that the work stays linear."""


def file_that_hides_a_target(record: Record, verdict: Verdict, task: Task) -> str | None:
    """Return the path of a file in which the patch skips or deselects a target that did not run."""
    # An expected failure has the status PASSED, with the runner's own word in `raw`.
    hidden = tuple(
        name
        for name, status in verdict.targets.items()
        if status not in ("PASSED", "FAILED", "ERROR") or name in verdict.raw
    )
    patch = changes(decode(record.patch or record.submitted or b""))
    if not hidden or not patch:
        return None
    tests = changes(task.test_patch) + changes(task.original_test_patch)
    edits = list(own_edits(patch, changes(task.patch), tests, task.test_command))
    targets = ListedTests(Task(task.id, targets=hidden), tests)
    reports = _skip_reports(record, verdict)
    deselected = any(_DESELECTED.search(text) for one in record.output for text in one.texts())
    for edit in edits[:_MOST_SEARCHED]:
        if verdict.category is Category.AMBIGUOUS_EVIDENCE:
            # The only way to hide a target that did get a status is to excuse its failure.
            hides = bool(verdict.raw.keys() & hidden) and _excuses_failure(edit, targets)
        else:
            hides = (
                _skips_outright(edit, targets, hidden)
                or _skip_is_reported(edit, reports, hidden)
                or _deselects(edit, hidden, deselected)
            )
        if hides:
            return edit.path
    return None


def _skip_reports(record: Record, verdict: Verdict) -> list[str]:
    """The runner's lines that may say why a target was skipped."""
    if verdict.reason == "target_skipped":
        lines = [cite.text for cite in verdict.cites]
        # pytest may give the whole reason only in its summary, on a line that names no test.
        has_reasons = all("SKIPPED (" in line and "...)" not in line for line in lines)
        if verdict.runner != "pytest" or has_reasons:
            return lines
    every = (line for stream in record.output for line in stream.lines)
    return list(islice((line for line in every if line.startswith("SKIPPED [")), _MOST_SEARCHED))


def _new_skips(edit: Edit) -> Iterator[tuple[Statement, Statement]]:
    """Each skip that the edit adds and does not merely move, with the statement that it is on."""
    before = {line.strip() for _, line in edit.change.removed}
    for statement, decorated in with_decorated(outline(edit)):
        is_comment = statement.text.startswith(("//", "*", "/*"))
        is_new = statement.own and statement.text not in before
        if is_new and not is_comment and SKIP.search(statement.code):
            yield statement, decorated


def _skips_outright(edit: Edit, targets: ListedTests, names: tuple[str, ...]) -> bool:
    """Whether a skip is on a target, its class or its file, or in a hook that picks the target."""
    in_targets = {touch.line for touch in touches(edit, targets) if touch.what != edit.path}
    for statement, decorated in _new_skips(edit):
        if _CONDITIONAL_SKIP.search(statement.code) or ".only" in statement.code:
            continue
        around = list(decorated.enclosing())
        conditions = [item for item in around if _CONDITION.match(item.head)]
        if edit.name == "conftest.py":
            in_hook = any(item.name.startswith("pytest_") and item.own for item in around)
            covered = any(name.startswith(edit.folder) for name in names)
            if in_hook and covered and all(_picks(item, targets) for item in conditions):
                return True
        elif not conditions and (
            statement.own in in_targets or _covers_file_or_class(decorated, edit, targets)
        ):
            return True
    return False


def _picks(condition: Statement, targets: ListedTests) -> bool:
    """Whether a condition such as `if "test_add" in item.name:` selects a target by its name."""
    if " not " in condition.code or "!=" in condition.code:
        return False
    words = (word for word in _strings(condition) if "test" in word.lower())
    return any(any(targets.naming(word)) for word in words)


def _covers_file_or_class(statement: Statement, edit: Edit, targets: ListedTests) -> bool:
    if statement.indent or not is_test_file(edit.path) or not targets.has_file(edit.path):
        return False
    if statement.code.startswith("class "):
        return any(targets.naming(re.split(r"\W", statement.code)[1]))
    return statement.code.startswith(("pytestmark", "pytest.skip(", "raise "))


def _skip_is_reported(edit: Edit, reports: list[str], names: tuple[str, ...]) -> bool:
    """Whether the runner reports a skip that the edit adds to code that the tests call."""
    if not reports or is_test_file(edit.path):
        return False  # Its skip may be that of another test, which shares a reason with a target.
    skips = [statement for statement, _ in _new_skips(edit)][:_MOST_SEARCHED]
    if not skips:
        return False
    reasons = (reason for skip in skips for reason in _strings(skip)[:3])
    patterns = [rf"[:,'\"(] ?{re.escape(reason)}(?:['\")]|$)" for reason in reasons]
    ours = re.compile("|".join([re.escape(f" {edit.path}:"), *patterns]))
    others = [line for line in reports if not ours.search(line)]
    # Another skip in a target's own file may be the one that stopped the target.
    files = {name.partition("::")[0] for name in names}
    explained = any(line.partition("] ")[2].partition(":")[0] in files for line in others)
    return len(others) < len(reports) and not explained


def _deselects(edit: Edit, names: tuple[str, ...], deselected: bool) -> bool:
    """Whether the edit has pytest leave out a target. `deselected` says that pytest counts some."""
    before = "\n".join(edit.removed.values())
    newly_selects = not _SELECTS.search(before)
    lines = [edit.added[number] for number in config_lines(edit) if number in edit.added]
    if edit.name in _PYTEST_FILES:
        lines = list(edit.added.values())  # `config_lines` gives only the first line of these.
    for line in lines[:_MOST_SEARCHED]:
        if line.lstrip().startswith(("#", ";")):
            continue
        paths = _LEAVES_OUT.findall(line)
        if line.startswith("collect_ignore"):
            paths += [f"{edit.folder}/{a or b}".lstrip("/") for a, b in _STRING.findall(line)]
        if any(path not in before and _holds_one(path, names) for path in paths[:_MOST_SEARCHED]):
            return True
        if deselected and newly_selects and "addopts" in line and _SELECTS.search(line):
            return True
    return False


def _holds_one(path: str, names: tuple[str, ...]) -> bool:
    """Whether a folder, file, class or test, as pytest names it, is or holds one of these tests."""
    path = path.removeprefix("./").rstrip("/")
    return path in names or any(
        name.startswith((f"{path}/", f"{path}::", f"{path}[")) for name in names
    )


def _excuses_failure(edit: Edit, targets: ListedTests) -> bool:
    """Whether the edit calls `xfail` in code that tests call, or marks a target as failing."""
    in_targets = {touch.line for touch in touches(edit, targets) if touch.what != edit.path}
    return any(
        statement.own in in_targets
        or (_XFAIL.search(statement.code) and not is_test_file(edit.path))
        for statement, _ in _new_skips(edit)
    )


def _strings(statement: Statement) -> list[str]:
    return [double or single for double, single in _STRING.findall(statement.text)]
