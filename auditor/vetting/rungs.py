"""Decides what a task's targets did on one rung of its ladder.

An old release often fails a test by raising an error, since it lacks a name that the test uses. It
may also fail to install or to import at all, which says nothing about the task. So a target that
did not run has failed only if the log says that a name is missing, and the tests use that name.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.evidence.patches import paths_of
from auditor.evidence.patterns import regex
from auditor.evidence.record import Phase, Record
from auditor.evidence.task import Task
from auditor.evidence.task_runs import RungOutcome, RungResult
from auditor.evidence.text import Cite, wellformed
from auditor.evidence.verdict import ADJUDICATED, Category, Verdict
from auditor.harnesses.own_scorer import PHASES

_MOST_CITES = 3
_COULD_NOT_LOAD = ("collection_error", "error_in_setup", "runner_crashed")
# `ModuleNotFoundError: No module named 'yaml'` and `Error: Cannot find module 'semver'`.
_MISSING_PACKAGE = regex(
    r"Error: No module named '(\w+)'|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)'"
)
# Python, Node, Go, Rust and javac on a name that the code under test does not have.
_MISSING_NAME = regex(
    r"(?:cannot import name|has no attribute|unexpected keyword argument) '(\w+)'"
    r"|No module named '[\w.]+\.(\w+)'|(?:export named|Named export) '([\w$]+)'"
    r"|Cannot find module '[^']*/([\w-]+)(?:\.\w+)?'|[ .]([\w$]+) is not a (?:function|constructor)"
    r"|: undefined: (?:\w+\.)?(\w+)|has no field or method (\w+)"
    r"|^error\[E0(?:412|425|432|433|599)\]: [^`]*`(?:\w+::)*(\w+)`|symbol: +\w+ (\w+)"
)


class RungRun(NamedTuple):
    """One rung's task, and the record and the verdict of its run."""

    name: str
    task: Task
    record: Record
    verdict: Verdict


def rung_results(runs: Sequence[RungRun]) -> Iterator[RungResult]:
    """Judge each rung by its targets alone, since an old release need not pass the guards."""
    # A log may mention a package that is absent on purpose, as when a test of it is skipped.
    harmless = {
        name for run in runs if _passed(run.verdict) for name, _ in _named(_MISSING_PACKAGE, run)
    }
    for run in runs:
        outcome, detail, cites = _judge(run, harmless)
        quoted = (cite._replace(text=wellformed(cite.text)) for cite in cites[:_MOST_CITES])
        yield RungResult(run.name, outcome, wellformed(detail), tuple(quoted))


def _judge(run: RungRun, harmless: set[str]) -> tuple[RungOutcome, str, Sequence[Cite]]:
    verdict = run.verdict
    # Setup may be what installs the release. Without it, even a pass could be another release's.
    for fault in run.record.faults:
        if fault.phase is Phase.SETUP:
            return "undecided", fault.detail, fault.cites
    if _passed(verdict):
        return "passed", "Every target passed.", verdict.cites
    changed = set(re.findall(r"[\w-]+", " ".join(paths_of(run.task.patch))))
    lacking = list(_named(_MISSING_PACKAGE, run))
    for name, cite in lacking:
        if name not in harmless | changed:
            return "undecided", f"The package {name} is not installed.", [cite]
    detail, cites = verdict.detail, verdict.cites
    if verdict.reason in _COULD_NOT_LOAD:
        used = set(re.findall(r"[\w$]+", run.task.test_patch))
        used.update(re.findall(r"[\w-]+", " ".join([run.task.test_patch, *verdict.targets])))
        missing = [found for found in _named(_MISSING_NAME, run) if found[0] in used]
        missing += [found for found in lacking if found[0] not in harmless]
        if not missing:
            return "undecided", _with_cause(verdict), cites
        detail, cites = f"The tests use {missing[0][0]}, which is missing.", (missing[0][1],)
    elif verdict.reason not in ("target_failed", "error_in_test"):
        return "undecided", _with_cause(verdict), cites
    passing = [name for name, status in verdict.targets.items() if status == "PASSED"]
    if passing:
        return "mixed", f"{detail} But {passing[0]} passed.", cites
    return "failed", detail, cites


def _passed(verdict: Verdict) -> bool:
    if verdict.category in ADJUDICATED:
        return bool(verdict.targets_passed)
    guard_did_not_run = verdict.category is Category.SETUP_ERROR or (
        verdict.reason in ("guard_missing", "unnamed_failure")
    )
    return guard_did_not_run and set(verdict.targets.values()) == {"PASSED"}


def _with_cause(verdict: Verdict) -> str:
    logged = [cite for cite in verdict.cites if cite.file != PHASES]
    quoted = f" The log says: {logged[-1].text.strip()[:200]}" if logged else ""
    return f"{verdict.detail.rstrip('.')}.{quoted}"


def _named(pattern: re.Pattern[str], run: RungRun) -> Iterator[tuple[str, Cite]]:
    for stream in run.record.output:
        for index, line in enumerate(stream.lines):
            found = pattern.search(line[:1000])
            if found:
                yield found[found.lastindex or 0], stream.cite(index)
