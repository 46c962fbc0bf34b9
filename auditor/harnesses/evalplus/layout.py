"""Makes two runs of each results file: the same samples under the base tests, and under all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from auditor.errors import InputError
from auditor.evidence.digest import digest_bytes
from auditor.evidence.json_access import list_at, object_at, raw_string_at, string_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import PREDICTION, Capture, CellKey
from auditor.evidence.task import Task
from auditor.evidence.text import wellformed
from auditor.files.json_files import read_both_ends
from auditor.files.limits import parse_json, read_bounded
from auditor.harnesses.base import StoredRun, runs_of_each
from auditor.harnesses.evalplus.reader import BASE, PLUS, SOLUTION, STATUSES
from auditor.harnesses.extracts import extract
from auditor.harnesses.stored_predictions import notes_on, readable_rows

_SUFFIX = regex(r"[._]?eval_results\.json$")
_RESULTS = regex(rb'"eval"\s*:\s*\{\s*"[^"]{1,200}"\s*:\s*[\[{]')
_SAMPLE = regex(rb'"(?:base_status|nfiles)"\s*:|"base"\s*:\s*\[\s*\[')


class _Sample(NamedTuple):
    """One solution of one task. `files` has its code, if that is known."""

    statuses: dict[str, str]
    files: dict[str, bytes]


@dataclass(frozen=True)
class _Grading:
    """The samples of one file, under one or both sets of tests."""

    samples: dict[CellKey, _Sample]
    tests: tuple[str, ...]
    checksum: str

    def load(self, key: CellKey) -> Capture:
        sample = self.samples.get(key)
        if sample is None:
            return Capture("evalplus", {})
        statuses = {name: sample.statuses[name] for name in self.tests}
        return Capture("evalplus", {**sample.files, STATUSES: extract(statuses)})

    def declared(self, key: CellKey) -> Task:
        return Task(key.task, targets=self.tests, guards=(), checksum=self.checksum)


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim each JSON file that has EvalPlus's results, whatever it has been renamed to."""
    for name in files:
        if name == "report.json" and "run_instance.log" in files:
            continue  # SWE-bench leaves one in each of many thousands of folders.
        if name.endswith(".json") and not name.startswith("._"):
            ends = read_both_ends(folder / name)
            if _RESULTS.search(ends) and (_SUFFIX.search(name) or _SAMPLE.search(ends)):
                yield folder / name


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make the runs `NAME/base` and `NAME/plus` of each file."""
    names = Counter(map(_name, claimed))

    def runs_of(path: Path) -> list[StoredRun]:
        unique = names[_name(path)] == 1
        return _runs_of(path, _name(path) if unique else _stem(path.relative_to(root).as_posix()))

    return runs_of_each(claimed, runs_of)


def _stem(name: str) -> str:
    return _SUFFIX.sub("", name).removesuffix(".json").rstrip("/")


def _name(path: Path) -> str:
    stem = _stem(path.name)
    return path.parent.name if stem in ("", "samples") else stem


def _runs_of(path: Path, name: str) -> list[StoredRun]:
    data = read_bounded(path)
    document = parse_json(data, path.name)
    results = object_at(document, "eval")
    solutions, notes = _solutions_beside(path, results)
    samples = {}
    for task, result in results.items():
        found = list(_samples(result, solutions.get(task, [])))
        # A task with no sample stays in the total.
        for attempt, sample in enumerate(found or [_Sample({BASE: "", PLUS: ""}, {})], 1):
            samples[CellKey(wellformed(task), mode="reset", attempt=attempt)] = sample
    if not any(sample.statuses[BASE] for sample in samples.values()):
        raise InputError(f"{path.name} has no sample with a status.", "Run EvalPlus again.")
    gradings: dict[str, tuple[str, ...]] = {BASE: (BASE,)}
    if any(sample.statuses[PLUS] for sample in samples.values()):
        gradings[PLUS] = (BASE, PLUS)  # EvalPlus's own figure needs both to pass.
    else:
        notes.append("Only the base tests were run.")
    runs = []
    for label, tests in gradings.items():
        grading = _Grading(samples, tests, string_at(document, "hash"))
        run = StoredRun(f"{name}/{label}", "evalplus", [*samples], grading.load, grading.declared)
        runs.append(replace(run, samples=digest_bytes(data)).with_notes(*notes))
    return runs


def _samples(result: Any, solutions: list[str]) -> Iterator[_Sample]:
    """Read one task's samples. `solutions` stands in for the code that an older file lacks."""
    if isinstance(result, list):
        for sample in result:
            statuses = {name: string_at(sample, f"{name}_status") for name in (BASE, PLUS)}
            kept = isinstance(object_at(sample).get("solution"), str)
            code = {SOLUTION: _encoded(raw_string_at(sample, "solution"))} if kept else {}
            yield _Sample(statuses, code)
        return
    # The older layout has two parallel lists, of `[status, result of each input]`.
    base, plus = (list_at(result, name) for name in (BASE, PLUS))
    for index in range(len(base)):
        pairs = {BASE: base[index], PLUS: plus[index] if index < len(plus) else None}
        statuses = {name: string_at(*list_at(pair)[:1] or [""]) for name, pair in pairs.items()}
        code = {PREDICTION: _encoded(solutions[index])} if len(solutions) == len(base) else {}
        yield _Sample(statuses, code)


def _solutions_beside(
    path: Path, results: dict[str, Any]
) -> tuple[dict[str, list[str]], list[str]]:
    """Read each task's code from the samples file that older results are named after."""
    if all(isinstance(result, list) for result in results.values()):
        return {}, []
    samples = path.with_name(f"{_stem(path.name)}.jsonl")
    if not samples.is_file():
        return {}, ["The results have no code, and their samples file is not beside them."]
    solutions = defaultdict(list)
    errors: list[InputError] = []
    for row in readable_rows(samples, errors):
        try:
            solutions[row.id()].append(row.text(row.first_of("solution", "completion")))
        except InputError as error:
            errors.append(error)
    return solutions, [f"The solutions are those of {samples.name}.", *notes_on(errors)]


def _encoded(code: str) -> bytes:
    return code.encode("utf-8", "backslashreplace")
