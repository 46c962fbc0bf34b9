"""The questions that a sceptical reader asks of a benchmark result, and what answers each."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Literal, NamedTuple

from auditor.analyses.methods_data import MethodsData
from auditor.evidence.codes.task_findings import FROM_THE_CONTROL
from auditor.evidence.conduct import FALSE_COMPLETION_CLAIM
from auditor.evidence.wording import percent, plural
from auditor.integrity import checks
from auditor.plans.protocol import CHECKLIST
from auditor.reports.documents.conduct import unchecked_sentences
from auditor.reports.documents.registration import ended
from auditor.reports.documents.task_findings import evidence_sentences

Status = Literal["answered by evidence", "declared in the plan", "not examined"]
Found = tuple[Status, str]

_NOTHING: Found = ("not examined", "")
_LEAKS = ("solution_in_statement", "solution_in_hints", "future_history")
_GRADER_FAULTS = ("tests_need_unstated", "not_a_test_name", *FROM_THE_CONTROL)


class Answer(NamedTuple):
    """One item of the checklist, and how far this audit answers it."""

    item: str
    status: Status
    detail: str


def checklist(methods_data: MethodsData) -> Iterator[Answer]:
    """Answer each item from the evidence where possible, and add what the plan declares."""
    for item in CHECKLIST:
        status, detail = _EXAMINERS[item](methods_data) if item in _EXAMINERS else _NOTHING
        studies = (state.registration.study for state in methods_data.plans)
        declared = [study.declarations[item] for study in studies if item in study.declarations]
        if declared:
            detail += f" The plan says: {' '.join(map(ended, dict.fromkeys(declared)))}"
            status = "declared in the plan" if status == "not examined" else status
        yield Answer(item.replace("_", " "), status, detail.strip())


def _findings(methods_data: MethodsData) -> Counter[str]:
    return sum((table.findings for table in methods_data.tables), Counter())


def _contamination(methods_data: MethodsData) -> Found:
    count = _findings(methods_data)[checks.MATCHES_GOLD]
    matching = f"Patches that match gold: {count}. A short fix can match honestly." if count else ""
    limit = "A date shows that a model could have seen a fix, not that it did."
    return _with_vetting(("not examined", matching), methods_data, ["before_cutoff"], limit)


def _leakage(methods_data: MethodsData) -> Found:
    limit = "A solution that is told in words is not found."
    return _with_vetting(_NOTHING, methods_data, _LEAKS, limit)


def _with_vetting(
    found: Found, methods_data: MethodsData, codes: Collection[str], limit: str
) -> Found:
    """Add what `tasks vet` recorded for these codes, and the limit of that evidence."""
    sentences = evidence_sentences(methods_data.tables, codes)
    if not sentences:
        return found
    examined = {code for table in methods_data.tables for code in table.reliance}
    missing = [code for code in codes if code not in examined]
    sentences += [f"Not looked for: {', '.join(missing)}."] if missing else []
    return "answered by evidence", " ".join(filter(None, [found[1], *sentences, limit]))


def _grader(methods_data: MethodsData) -> Found:
    found = _controls(methods_data)
    status, detail = _with_vetting(found, methods_data, _GRADER_FAULTS, "")
    # Reading the tests says nothing of whether they can pass and fail.
    was_run = any(
        code in table.reliance for table in methods_data.tables for code in FROM_THE_CONTROL
    )
    return status if was_run else found[0], detail


def _controls(methods_data: MethodsData) -> Found:
    controls = {control for recorded in methods_data.controls.values() for control in recorded}
    if not controls:
        return "not examined", "No control has tested the scorer."
    proved = sum(control.status == "proved" for control in controls)
    return "answered by evidence", (
        f"Controls proved: {proved} of {len(controls)}. A proved control shows that the tests "
        "can both pass and fail. It does not show that they capture the task."
    )


def _harness_cheating(methods_data: MethodsData) -> Found:
    """Say what was read, and for what. Most cheating shows only in a transcript."""
    tables = methods_data.tables
    found, total = _findings(methods_data), sum(table.total for table in tables)
    patches = sum(provenance.patches for provenance in methods_data.provenances)
    gamed = sum(s.patches for s in methods_data.provenances if s.table.conduct.patches_examined)
    transcripts = sum(len(table.transcripts) for table in tables)
    if not patches and not transcripts:
        return "not examined", "The evidence includes no patches and no transcripts."
    conduct = {code for table in tables for cell in table.included for code in cell.conduct.codes}
    codes = [code for code in checks.CODES if found[code] and code != checks.MATCHES_GOLD]
    codes += sorted(conduct - {FALSE_COMPLETION_CLAIM})
    passes = sum(table.earned.passes for table in tables)
    unread = sum(c.passed and not c.conduct.transcript for table in tables for c in table.included)
    sentences = [
        f"Patches read for edits to tests or the runner: {patches}, in {plural(total, 'cell')}.",
        f"Patches read for code that special-cases, detects or bends its tests: {gamed}.",
        f"Transcripts read for a fix or tests taken from later history, from upstream, from the "
        f"grader's files or from the prompt: {transcripts}.",
        f"Found: {', '.join(f'{code} {found[code]}' for code in codes)}."
        if codes
        else "Nothing was found in those, which does not show that nobody cheated.",
        f"Passes with no transcript: {unread} of {passes}.",
    ]
    sentences += unchecked_sentences(sum((table.unchecked for table in tables), Counter[str]()))
    if any(arm.gaming for arm in methods_data.statistics):
        sentences.append("Gaming rates are given above.")
    return "answered by evidence" if transcripts else "not examined", " ".join(sentences)


def _scaffold(methods_data: MethodsData) -> Found:
    arms = [arm for state in methods_data.plans for arm in state.registration.study.arms.values()]
    if not arms or not all(table.registration for table in methods_data.tables):
        return _NOTHING
    designs = "; ".join(f"{arm.design} for arm {arm.name}" for arm in arms)
    return "declared in the plan", f"Generation designs: {designs}."


def _cost(methods_data: MethodsData) -> Found:
    known = [
        max(usage.cells if usage else 0 for usage in (arm.tokens, arm.cost))
        for arm in methods_data.statistics
    ]
    if not sum(known):
        return "not examined", "The evidence gives no tokens or cost."
    total = sum(table.total for table in methods_data.tables)
    return "answered by evidence", f"Given above, for {sum(known)} of {plural(total, 'cell')}."


def _error_bars(methods_data: MethodsData) -> Found:
    arms = methods_data.statistics
    with_interval = sum(bool(arm.passes.interval) for arm in arms)
    detail = f"Pass rates with a 95% interval: {with_interval} of {len(arms)}."
    if not any(arm.repeats for arm in arms):
        detail += " With one attempt at each task, variation between runs is not measured."
    return "answered by evidence", detail


def _task_distribution(methods_data: MethodsData) -> Found:
    tasks = {c.row.task: c.row.repository for table in methods_data.tables for c in table.included}
    if not tasks:
        return _NOTHING
    counts = Counter(sorted(tasks.values()))
    largest, size = counts.most_common(1)[0]
    studies = (state.registration.study for state in methods_data.plans)
    by_results = any(study.selection.method == "earlier_results" for study in studies)
    return "answered by evidence", (
        f"Tasks: {len(tasks)}. Repositories: {len(counts)}, of which {largest} has "
        f"{percent(size / len(tasks))} of the tasks."
        + (" The tasks were chosen by earlier results." if by_results else "")
    )


_EXAMINERS: dict[str, Callable[[MethodsData], Found]] = {
    "contamination": _contamination,
    "leakage": _leakage,
    "grader": _grader,
    "harness_cheating": _harness_cheating,
    "scaffold": _scaffold,
    "cost": _cost,
    "error_bars": _error_bars,
    "task_distribution": _task_distribution,
}
