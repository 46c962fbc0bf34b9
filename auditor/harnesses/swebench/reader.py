"""Turns the files of one SWE-bench cell into a record."""

from collections.abc import Mapping

from auditor.evidence.json_access import strings_at
from auditor.evidence.record import Capture, Fault, Phase, Record
from auditor.evidence.text import Cite, Stream
from auditor.files.json_files import parse_object
from auditor.harnesses.lost_claims import lost_claim
from auditor.harnesses.script_log import ScriptLog, read_script_log
from auditor.harnesses.swebench.claims import REPORT, SUMMARY, read_report
from auditor.harnesses.swebench.harness_log import HARNESS_LOG, read_harness_log

PATCH = "patch.diff"
TEST_OUTPUT = "test_output.txt"


def read(capture: Capture) -> Record:
    """Combine the harness's log, the script's output, the report and the run's summary."""
    files = capture.files
    patch, output = files.get(PATCH), files.get(TEST_OUTPUT)
    harness = read_harness_log(files.get(HARNESS_LOG, b""), patch, has_output=bool(output))
    script = read_script_log(TEST_OUTPUT, output) if output else ScriptLog()
    if harness.patch_skipped:
        patch = b""
    elif harness.patch_unwritten:
        patch = patch or None
    report = read_report(files.get(REPORT, b""))
    only_lists = report.lists and b'"resolved"' not in files[REPORT]
    lost = () if only_lists else lost_claim(files, REPORT, report.resolved)

    listed_in = set(strings_at(parse_object(files.get(SUMMARY, b"")).get("listed_in")))
    faults = [*harness.faults, *script.faults]
    if "no_generation" in listed_in:
        detail = "The run's summary says that no patch was generated. It does not say why."
        faults.append(Fault(Phase.GENERATION, "no_generation", detail, _cite_summary(files)))

    claimed, claim_cites = report.resolved, _cite_claim(files.get(REPORT, b""))
    if claimed is None and listed_in & {"resolved", "resolved_ids", "unresolved_ids"}:
        claimed, claim_cites = "unresolved_ids" not in listed_in, _cite_summary(files)

    return Record(
        patch=patch,
        control=harness.patch_skipped,
        said_empty=_cite_summary(files)[0] if "empty_patch_ids" in listed_in else None,
        faults=tuple(faults),
        output=script.output,
        exit_code=script.exit_code,
        exit_cite=script.exit_cite,
        claimed=claimed,
        claim_cites=claim_cites,
        claimed_lists=report.lists,
        image_tag=harness.image_tag,
        findings=(*harness.findings, *script.findings, *lost),
        started=harness.started,
        seconds=harness.seconds,
    )


def _cite_summary(files: Mapping[str, bytes]) -> tuple[Cite, ...]:
    return Stream.of(SUMMARY, files[SUMMARY]).cite_end()


def _cite_claim(report: bytes) -> tuple[Cite, ...]:
    if not report:
        return ()
    head = Stream.of(REPORT, report[:1000])
    return next(((head.cite(i),) for i, line in enumerate(head.lines) if '"resolved"' in line), ())
