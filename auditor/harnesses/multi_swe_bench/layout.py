"""Groups Multi-SWE-bench's cell folders into runs, and pairs each run with its final report."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from auditor.datasets.multi_swe_bench import listed_tests
from auditor.errors import InputError
from auditor.evidence.json_access import bool_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.text import wellformed
from auditor.evidence.wording import plural
from auditor.files.json_files import load_object
from auditor.harnesses.base import StoredRun, read_files
from auditor.harnesses.extracts import extract
from auditor.harnesses.multi_swe_bench.reader import FORMAT, LOG, PATCH, VALIDITY
from auditor.harnesses.summaries.summary import Summary, summary_beside

_REPORT = "report.json"
_FINAL_REPORT = "final_report.json"
_PULL_REQUEST = regex(r"pr-[0-9]+")
_EVALUATIONS = "evals"
_VALIDATIONS = "instances"
"""The runs of the gold patches that a data set's lists of tests were made from."""


@dataclass(frozen=True)
class _Store:
    """A run's cell folders by task, and its final report."""

    folders: dict[str, Path]
    summary: Summary

    def load(self, key: CellKey) -> Capture:
        files = self.summary.files(key.task)
        if key.task in self.folders:
            folder = self.folders[key.task]
            files.update(read_files(folder, [PATCH, LOG]))
            if (folder / _REPORT).exists():
                # The report repeats each test's name many times, and only this is a claim.
                valid = bool_at(load_object(folder / _REPORT), "valid")
                files[VALIDITY] = extract({"valid": valid})
        return Capture(FORMAT, files)

    def declared(self, key: CellKey) -> Task | None:
        """Take the lists of a resolved task from its report.

        A report lists the tests that this patch passed, and not those that it had to. Only for a
        resolved task do they include the data set's own lists.
        """
        if key.task not in self.folders or not self.summary.claim(key.task):
            return None
        targets, guards = listed_tests(load_object(self.folders[key.task] / _REPORT))
        return Task(key.task, targets=targets, guards=guards) if targets else None


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim each `pr-N` folder of an evaluation or a validation, and each final report."""
    if _PULL_REQUEST.fullmatch(folder.name) and len(folder.parents) > 3:
        known = any(name in files for name in (PATCH, LOG, _REPORT))
        if known and folder.parent.name in (_EVALUATIONS, _VALIDATIONS):
            yield folder
    elif _FINAL_REPORT in files:
        yield folder / _FINAL_REPORT


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each working folder, which holds `ORG/REPO/evals/pr-N`."""
    workdirs: dict[Path, dict[str, Path]] = defaultdict(dict)
    reports, validations = [], 0
    for path in claimed:
        if path.name == _FINAL_REPORT:
            reports.append(path)
        elif path.parent.name == _VALIDATIONS:
            validations += 1
        else:
            _, repository, owner, workdir = path.parents[:4]
            task = f"{owner.name}__{repository.name}-{path.name.removeprefix('pr-')}"
            workdirs[workdir][wellformed(task)] = path
    left_out = f"{plural(validations, 'run')} of gold patches under {_VALIDATIONS}/"
    if validations and not workdirs:
        raise InputError(
            f"Multi-SWE-bench's folder has only {left_out}, which build a data set.",
            f"Give a folder with {_EVALUATIONS}/, which an evaluation writes.",
        )
    found = []
    for workdir, folders in workdirs.items():
        one_cell = root in folders.values()
        report = None if one_cell else _final_report(workdir, list(workdirs), reports)
        found.append(_run(workdir, folders, report))
    if validations:
        found[0] = found[0].with_notes(f"Left out: {left_out}.")
    return found


def _run(workdir: Path, folders: dict[str, Path], report: Path | None) -> StoredRun:
    # A leaderboard's entry has renamed the final report, and a resolved task's lists depend on it.
    published = workdir.parent / "results" / "results.json" if workdir.name == "logs" else None
    source = report or published
    store = _Store(folders, summary_beside(source) if source else Summary())
    keys = [CellKey(task, mode="reset") for task in sorted({*folders, *store.summary.tasks})]
    generic = workdir.name in ("workdir", "logs") and workdir.parent.name
    run = StoredRun(generic or workdir.name, FORMAT, keys, store.load, store.declared)
    return replace(run, summaries=(report,) if report else ()).with_notes(*store.summary.notes)


def _final_report(workdir: Path, workdirs: list[Path], reports: list[Path]) -> Path | None:
    """Find the report that is nearest to this run, if no other run or report is as near.

    The harness writes it to a folder of the user's choice, which is usually beside the working one.
    """

    def nearest(path: Path, others: list[Path]) -> Path | None:
        depths = [len(os.path.commonpath([path, other])) for other in others]
        deepest = [
            other for other, depth in zip(others, depths, strict=True) if depth == max(depths)
        ]
        return deepest[0] if len(deepest) == 1 else None

    report = nearest(workdir, reports)
    return report if report and nearest(report, workdirs) == workdir else None
