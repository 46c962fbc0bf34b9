"""Reads swe_bench's scorer, which keeps no test log, only a status for each listed test.

Its PASSED was read from the log. But it also says FAILED for a test that it never saw, so a FAILED
is believed only if other statuses show that the test must have run.
"""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.evidence.json_access import list_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import Fault, Finding, Phase, Record
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Cite, Stream, wellformed
from auditor.harnesses.inspect import names
from auditor.harnesses.inspect.evidence import SampleFiles
from auditor.harnesses.script_log import read_script_log
from auditor.harnesses.setup_signs import COMMAND_FAILED

_RUNNER = "swe_bench_scorer"
_TARGETS, _GUARDS = "FAIL_TO_PASS", "PASS_TO_PASS"
# An explanation that starts with one of these contains the script's output instead of statuses.
_WITH_OUTPUT = ("The tests did not run correctly.", "The test phase ran to completion but")
_STATUSES = {
    **{status.value: status for status in Status},
    "XFAIL": Status.PASSED,
    "success": Status.PASSED,
    "failure": Status.FAILED,
}
_STRING = r'("(?:[^"\\]|\\.)*+")'
# The explanation has one of two forms: lines like `"test_total": "PASSED",` or, for the next two
# patterns, `"success": [` followed by one name on each line.
_NAMED = regex(rf' *+{_STRING}: "(\w++)",?')
_GROUP = regex(r' *+"(success|failure)": \[(?:\],?)?')
_GROUPED = regex(rf" *+{_STRING},?")
# For example, `test_total (shop.tests.CartTests)`.
_UNITTEST_NAME = regex(r"\w++ \(([\w.]++)\)")


class _Entry(NamedTuple):
    listed_in: str
    seen: Observation


def read(evidence: SampleFiles) -> Record:
    """Read the score's explanation, which has either the statuses or the script's output."""
    explanation = evidence.stream(names.EXPLANATION)
    lead = explanation.lines[0] if explanation.lines else ""
    if lead.startswith(_WITH_OUTPUT):
        log = read_script_log(names.EXPLANATION, evidence.files[names.EXPLANATION])
        return Record(output=log.output, faults=log.faults, findings=log.findings)
    faults, findings = _read_heads(evidence)
    if lead != f"{_GUARDS}:" or (entries := _entries(explanation)) is None:
        return Record(faults=faults, findings=findings)
    believed, doubted = _split_by_trust(entries)
    skipped = _skipped(evidence, explanation, entries)
    return Record(
        statuses=Report(_RUNNER, (*believed, *skipped), summary=explanation.cite(0)),
        faults=faults,
        findings=(*findings, *_inference_findings(believed, doubted)),
    )


def _entries(explanation: Stream) -> list[_Entry] | None:
    """Parse the explanation's statuses, or return `None` if it is cut short or in another form."""
    entries = []
    section = group = ""
    closed = set()
    for index, line in enumerate(explanation.lines):
        if line in (f"{_TARGETS}:", f"{_GUARDS}:"):
            section, group = line[:-1], ""
        elif line in ("}", "{}"):
            closed.add(section)
        elif found := _GROUP.fullmatch(line):
            group = found[1]
        elif found := (_GROUPED if group else _NAMED).fullmatch(line):
            word = group or found[2]
            try:
                name = wellformed(json.loads(found[1]))
            except ValueError:
                return None
            if word in _STATUSES:
                seen = Observation(name, _STATUSES[word], word, explanation.cite(index))
                entries.append(_Entry(section, seen))
    return entries if len(closed) == 2 else None


def _split_by_trust(entries: Sequence[_Entry]) -> tuple[list[Observation], list[Observation]]:
    """Separate the statuses that can be believed from the FAILED ones that cannot."""
    ran = {_scope(seen.name) for _, seen in entries if seen.status is not Status.FAILED}
    if ran:
        ran.add("")
    believed, doubted = [], []
    for listed_in, seen in entries:
        # Generated ids change with the environment, and public guard lists have stale ones.
        unstable = listed_in == _GUARDS and "[" in seen.name
        if seen.status is Status.FAILED and (unstable or _scope(seen.name) not in ran):
            doubted.append(seen)
        else:
            believed.append(seen)
    return believed, doubted


def _scope(name: str) -> str:
    """Return the group of tests that run or fail to load together: a module, or "" for all.

    unittest continues past a module that does not import, whereas pytest then runs nothing.
    """
    found = _UNITTEST_NAME.fullmatch(name)
    if not found:
        return ""
    return found[1].removesuffix("." + name.partition(" ")[0]).rpartition(".")[0]


def _skipped(
    evidence: SampleFiles, explanation: Stream, entries: Sequence[_Entry]
) -> Iterator[Observation]:
    """Yield the skipped tests, which SWE-bench's grader lists under neither outcome."""
    if not any(seen.raw == "success" for _, seen in entries):
        return
    named = {seen.name for _, seen in entries}
    lists = evidence.json(names.LISTS)
    for name in (*list_at(lists, _TARGETS), *list_at(lists, _GUARDS)):
        if isinstance(name, str) and name not in named:
            yield Observation(wellformed(name), Status.SKIPPED, "unlisted", explanation.cite(0))


def _inference_findings(
    believed: Sequence[Observation], doubted: Sequence[Observation]
) -> Iterator[Finding]:
    lead = "This scorer also says FAILED for a test that never ran."
    failed = [seen for seen in believed if seen.status is Status.FAILED]
    if failed:
        detail = f"{lead} {len(failed)} are taken as failures, because related tests ran."
        yield Finding("failure_inferred", detail, _cites(failed))
    if doubted:
        detail = f"{lead} {len(doubted)} are taken as not observed: nothing shows that they ran."
        yield Finding("failure_not_believed", detail, _cites(doubted))


def _cites(observations: Sequence[Observation]) -> tuple[Cite, ...]:
    return tuple(seen.cite for seen in observations[:3])


def _read_heads(evidence: SampleFiles) -> tuple[tuple[Fault, ...], tuple[Finding, ...]]:
    """Find faults and findings in the first lines of the trace, which is all that Inspect keeps.

    A setup error is only a finding, because the step may have recovered after those lines.
    """
    name = names.OUTPUT_HEAD if names.OUTPUT_HEAD in evidence.files else names.STDERR_HEAD
    log, head = read_script_log(name, evidence.files.get(name, b"")), evidence.stream(name)
    errors = [cite for fault in log.faults if fault.phase is Phase.SETUP for cite in fault.cites]
    errors += [head.cite(i) for i, line in enumerate(head.lines) if COMMAND_FAILED.match(line)]
    findings = list(log.findings)
    if errors:
        detail = "A setup step printed an error. Inspect kept too little to show how it ended."
        findings.append(Finding("setup_step_failed", detail, tuple(dict.fromkeys(errors))[:5]))
    return tuple(fault for fault in log.faults if fault.phase is Phase.TESTS), tuple(findings)
