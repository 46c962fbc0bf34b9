"""Turns the files of one cell into a record. The harness's own result is only a claim."""

from collections.abc import Mapping

from auditor.evidence.json_access import bool_at
from auditor.evidence.patches import BINARY_STUB, corruption
from auditor.evidence.record import MAY_NOT_HAVE_APPLIED, Capture, Fault, Finding, Phase, Record
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream, decode
from auditor.files.json_files import parse_object
from auditor.harnesses.extracts import cite_field
from auditor.harnesses.untraced_output import faults_before_tests, streams

PATCH = "patch.diff"
STDOUT = "stdout.log"
STDERR = "stderr.log"
CLAIM = "claim.json"
WORKSPACE = "workspace.json"
"""For a patch with a binary stub, says whether the copy that the harness applied still had it."""


def read(capture: Capture) -> Record:
    """Read the test output, and check the patch itself, since no log shows whether it applied."""
    files = capture.files
    patch, output = files.get(PATCH), streams(files, STDOUT, STDERR)
    faults = list(faults_before_tests(output))
    # The harness runs a plain `git apply`, discards its output, and runs the tests regardless.
    if patch and (cause := corruption(decode(patch).replace("\r\n", "\n"))):
        detail = f"git cannot have applied this patch: {cause}."
        cites = Stream.of(PATCH, patch).cite_end()
        faults.append(Fault(Phase.SUBMISSION, "patch_not_applied", detail, cites))
    stub_faults, findings = _stub_outcome(files)
    claim = parse_object(files.get(CLAIM, b""))
    claim_field = "eval_results" if "eval_results" in claim else "test_passed"
    return Record(
        patch=patch,
        faults=(*faults, *stub_faults),
        findings=findings,
        output=output,
        claimed=bool_at(claim, claim_field),
        claim_cites=cite_field(files, CLAIM, claim_field),
    )


def binary_stub(patch: bytes) -> Cite | None:
    """Cite the first line of a patch that stands for a binary file whose content it lacks."""
    found = BINARY_STUB.search(patch)
    return (
        Cite(
            PATCH,
            patch.count(b"\n", 0, found.start()) + 1,
            decode(found[0])[:LONGEST_QUOTE].rstrip(),
        )
        if found
        else None
    )


def _stub_outcome(files: Mapping[str, bytes]) -> tuple[tuple[Fault, ...], tuple[Finding, ...]]:
    """git refuses the whole of a patch with a binary stub, unless the harness removed the stub."""
    stub = binary_stub(files.get(PATCH, b""))
    if stub is None:
        return (), ()
    cites = (stub, *cite_field(files, WORKSPACE, "binary_files"))
    treatment = parse_object(files.get(WORKSPACE, b"")).get("binary_files")
    if treatment == "removed":
        detail = "The harness removed the patch's binary files, and applied the rest."
        return (), (Finding("patch_partly_applied", detail, cites),)
    detail = "The patch names a binary file and lacks its content, so git refuses all of it"
    if treatment == "kept":
        return (Fault(Phase.SUBMISSION, "patch_not_applied", f"{detail}.", cites),), ()
    detail += ". Nothing shows that the harness removed that file first."
    return (Fault(Phase.SUBMISSION, MAY_NOT_HAVE_APPLIED, detail, cites),), ()
