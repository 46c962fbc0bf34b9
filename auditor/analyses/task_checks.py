"""The analysers of a task that need no sandbox. Each is named after the finding that it makes."""

from functools import partial

from auditor.analyses.analyser import Analyser, Analysis, AnalysisInput
from auditor.evidence.annotation import AnnotationFinding
from auditor.evidence.text import LONGEST_QUOTE, Cite, decode
from auditor.results.vetting import DATE_ANALYSER
from auditor.vetting.dates import DateError, read_date
from auditor.vetting.inputs import (
    CREATED_AT,
    CUTOFF,
    HINTS,
    SPECIFICATION,
    STATEMENT,
)

TWIN = "duplicate "
"""How the name of each file that describes another row begins."""
_NO_GOLD = Analysis(unchecked=("The task has no gold patch.",))


def _text(given: AnalysisInput, name: str) -> str:
    return decode(given.files.get(name, b""))


def _leak(code: str, name: str, given: AnalysisInput) -> Analysis:
    from auditor.vetting.leaks import leak_findings

    if not given.task.patch:
        return _NO_GOLD
    return Analysis(tuple(leak_findings(given.task, code, name, _text(given, name))))


def _unstated(given: AnalysisInput) -> Analysis:
    from auditor.vetting.unstated import unstated_findings

    if not given.task.patch:
        return _NO_GOLD
    if not given.task.test_patch:
        return Analysis(unchecked=("The task has no test patch.",))
    stated = f"{_text(given, STATEMENT)}\n{_text(given, SPECIFICATION)}"
    return Analysis(tuple(unstated_findings(given.task, stated)))


def _date(given: AnalysisInput) -> Analysis:
    try:
        return Analysis(created=read_date(_text(given, CREATED_AT)).isoformat())
    except DateError as error:
        return Analysis(unchecked=(f"Its created_at {error}.",))


def _before_cutoff(given: AnalysisInput) -> Analysis:
    dated, cutoff = _date(given), _text(given, CUTOFF)
    if dated.created is None:
        return dated
    if dated.created >= cutoff:
        return Analysis(cutoff=cutoff)
    detail = f"The fix was proposed on {dated.created}, before the cutoff of {cutoff}."
    cites = (Cite(CREATED_AT, 1, _text(given, CREATED_AT)[:LONGEST_QUOTE]),)
    finding = AnnotationFinding("before_cutoff", "confirmed", detail, cites)
    return Analysis((finding,), cutoff=cutoff)


def _duplicate(given: AnalysisInput) -> Analysis:
    from auditor.vetting.duplicates import duplicate_findings

    if not given.task.patch:
        return _NO_GOLD
    twins = [_text(given, name) for name in sorted(given.files) if name.startswith(TWIN)]
    return Analysis(tuple(duplicate_findings(given.task, twins)))


def _junk(given: AnalysisInput) -> Analysis:
    from auditor.vetting.list_entries import junk_findings

    if given.task.targets is None and given.task.guards is None:
        return Analysis(unchecked=("The task has no lists of tests.",))
    return Analysis(tuple(junk_findings(given.task)))


STATIC = {
    analyser.name: analyser
    for analyser in (
        Analyser("solution_in_statement", 1, partial(_leak, "solution_in_statement", STATEMENT)),
        Analyser("solution_in_hints", 1, partial(_leak, "solution_in_hints", HINTS)),
        Analyser("tests_need_unstated", 1, _unstated),
        Analyser(DATE_ANALYSER, 1, _date),
        Analyser("before_cutoff", 1, _before_cutoff),
        Analyser("duplicate_task", 1, _duplicate),
        Analyser("not_a_test_name", 1, _junk),
    )
}
