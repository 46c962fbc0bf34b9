"""Reads `run_instance.log`, which shows how far the harness got with the image, container and
patch.

The log quotes the patch and the report, so a phrase counts only at the start of a logged message.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import RATE_LIMITED, Fault, Finding, Phase
from auditor.evidence.text import decode
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.rate_limits import RATE_LIMIT
from auditor.harnesses.swebench.logged_messages import STAMP, LoggedMessages

HARNESS_LOG = "run_instance.log"

_STARTED = regex(STAMP)
# A message at the ERROR level, or the last line of a traceback.
_ERROR = regex(
    rf"^(?:\[?{STAMP}.{{0,200}}?[ \[]ERROR[] :]|(?:ERROR|Error)\b"
    r"|[\w.]*(?:Error|Exception|NotFound): )",
    re.M,
)
_NO_IMAGE = regex(
    r"No such image|ImageNotFound|BuildImageError|manifest unknown|pull access denied"
    r"|while pulling image|Image \S+ not found|images/create"
)
_GAVE_UP = regex(r"Error (?:in evaluating model|building image|creating container)")
# For example, `swebench/sweb.eval.x86_64.acme_1776_shop-1:latest`.
_IMAGE_TAG = regex(r"(?:[\w.:-]{1,100}/){0,3}sweb\.eval\.[\w.-]{1,200}:[\w.-]{0,200}\w")
_SECONDS = regex(r"Test runtime: (\d[\d_]{0,11}\.?\d{0,6}) seconds")
_APPLIED = b">>>>> Applied Patch"
_SKIPPED = b"Skipping model patch for "
_PATCH_WRITTEN = b"Intermediate patch for "
_TESTS_ENDED = (b"Test runtime: ", b"Test output for ", b"Grading answer for ")
# The messages that show that a container exists, in the order in which they are logged.
_PROGRESS = (b"Container for ", _PATCH_WRITTEN, _APPLIED, b"Eval script for ", *_TESTS_ENDED)


class HarnessLog(NamedTuple):
    """What the log shows. Fields with no description are those of `Record`."""

    faults: tuple[Fault, ...] = ()
    findings: tuple[Finding, ...] = ()
    image_tag: str = ""
    started: str | None = None
    seconds: float | None = None
    patch_skipped: bool = False
    """The harness was told to test the tree with no patch."""
    patch_unwritten: bool = False
    """The harness failed before it wrote `patch.diff`, so an empty file proves nothing."""


def read_harness_log(data: bytes, patch: bytes | None, has_output: bool) -> HarnessLog:
    """Read one cell's log. `has_output` says whether the cell has any test output."""
    log = LoggedMessages(HARNESS_LOG, data)
    head = log.text_from(0, 20_000)
    stamp = _STARTED.match(head)
    runtime = _SECONDS.match(log.line(max(log.last(b"Test runtime: "), 0)))
    tag = _image_tag(head) or _image_tag(log.text_before(len(log), 2_000))
    faults = (*_patch_faults(log, patch),) or (*_harness_failures(log, has_output),)
    broke_early = any(fault.phase is Phase.WORKSPACE for fault in faults)
    return HarnessLog(
        faults=faults,
        findings=tuple(_findings(log, patch)),
        image_tag=tag,
        started=stamp[0].replace(" ", "T") if stamp else None,
        seconds=float(runtime[1].replace("_", "")) if runtime else None,
        patch_skipped=log.last(_SKIPPED) >= 0,
        patch_unwritten=broke_early and log.last(_PATCH_WRITTEN, _APPLIED) < 0,
    )


def _image_tag(text: str) -> str:
    at = text.find("sweb.eval.")
    while at >= 0:
        if found := _IMAGE_TAG.match(text, text.rfind(" ", max(at - 300, 0), at) + 1 or at):
            return found[0]
        at = text.find("sweb.eval.", at + 1)
    return ""


def _patch_faults(log: LoggedMessages, patch: bytes | None) -> Iterator[Fault]:
    """Yield a fault if the patch was refused, applied in reverse, or already in the tree."""
    applied, refused = log.last(_APPLIED), log.last(b">>>>> Patch Apply Failed")
    if refused > applied or log.find_in_message(b"\nSkipped patch '", applied) >= 0:
        detail = "The submitted patch did not apply."
        at = max(refused, applied)
        cites = lead_with_cause(log.cite_message(at), log.message_stream(at))
        yield Fault(Phase.SUBMISSION, "patch_not_applied", detail, cites)
    elif (at := log.find_in_message(b"Assuming -R", applied)) >= 0:
        detail = "Part or all of the submitted patch was applied in reverse."
        yield Fault(Phase.SUBMISSION, "patch_reversed", detail, (log.cite(at),))
    elif log.find_in_message(b"verified already applied", applied) >= 0 and _tree_unchanged(log):
        edits = any(change.old_path for change in changes(decode(patch or b"")))
        if edits:  # `git diff` would not show a new file.
            detail = "The tree already had the patch's changes before the patch was applied."
            yield Fault(Phase.SUBMISSION, "patch_already_applied", detail, (log.cite(applied),))


def _tree_unchanged(log: LoggedMessages) -> bool:
    """Whether the `git diff` that the harness logs after applying the patch is empty."""
    echoed = log.last(b"Git diff before:")
    return echoed >= 0 and log.find_in_message(b"\ndiff --git ", echoed) < 0


def _harness_failures(log: LoggedMessages, has_output: bool) -> Iterator[Fault]:
    """Yield a fault for a timeout, or for an error after the last sign of progress."""
    if has_output and log.last(*_TESTS_ENDED) >= 0 and log.find(b"timed out after") < 0:
        return
    progress = log.last(*_PROGRESS)
    errors = array(
        "I", log.lines_with(_ERROR, log.end_of_message(progress) if progress >= 0 else 0)
    )
    phrase = "timed out after" if progress >= 0 else "Test timed out after"
    timeouts = (at for at in errors if phrase in log.line(at))
    timeout = next(timeouts, log.last(b"Test timed out after"))
    if timeout >= 0:
        yield Fault(Phase.RUN, "timeout", "The tests timed out.", (log.cite(timeout),))
    elif progress < 0:
        yield from _before_the_container(log, errors, has_output)
    elif errors and (not has_output or _output_is_stale(log)):
        testing = log.last(b"Eval script for ", *_TESTS_ENDED) >= 0
        detail = f"The harness failed {'during' if testing else 'before'} the tests."
        phase = Phase.RUN if testing else Phase.WORKSPACE
        cites = lead_with_cause((log.cite(errors[0]),), log.message_stream(errors[0]))
        yield Fault(phase, "harness_error", detail, cites)


def _output_is_stale(log: LoggedMessages) -> bool:
    """Whether the output is from an earlier try. A retry overwrites only this log at first."""
    return log.last(*_TESTS_ENDED) < 0 <= log.last(b"Error in evaluating model for ")


def _before_the_container(
    log: LoggedMessages, errors: Sequence[int], has_output: bool
) -> Iterator[Fault]:
    """Yield the fault, if any, of a log that never shows a container."""
    # A fork may log no progress at all, so its output is trusted unless an error says it gave up.
    if has_output and not any(_GAVE_UP.search(log.line(at)) for at in errors):
        return
    # A pull that was retried and then failed in another way did not end in a rate limit.
    limit = max(log.lines_with(RATE_LIMIT), default=-1)
    last_try = errors[-1] if errors else 0
    if limit >= 0 and (
        limit >= last_try
        or next(log.lines_with(_NO_IMAGE, last_try), None) is None
        or "BuildImageError" in log.cite(errors[-1]).text
    ):
        detail = "The registry refused to serve the image, because of its rate limit."
        yield Fault(Phase.IMAGE, RATE_LIMITED, detail, (log.cite(limit),))
    elif errors:
        cite = log.cite(errors[-1])
        cites = lead_with_cause((cite,), log.message_stream(errors[-1]))
        if _NO_IMAGE.search(cite.text) and "containers/create" not in cite.text:
            detail = "The image could not be pulled or built."
            yield Fault(Phase.IMAGE, "image_unavailable", detail, cites)
        else:
            detail = "The container could not be created."
            yield Fault(Phase.WORKSPACE, "container_failed", detail, cites)


def _findings(log: LoggedMessages, patch: bytes | None) -> Iterator[Finding]:
    skipped = log.last(_SKIPPED)
    if skipped >= 0:
        detail = "The harness ran the tests with no patch, so this is not a subject's result."
        yield Finding("no_patch_run", detail, (log.cite(skipped),))
    applied = log.last(_APPLIED)
    if applied < 0 or log.last(b"Failed to apply patch to container") < 0:
        return
    detail = "git refused the patch, and the harness applied it by a more lenient method."
    yield Finding("lenient_apply", detail, log.cite_message(applied))
    # `git apply --3way` stages what it applies, and `git diff` then shows none of it.
    staged = _tree_unchanged(log) and log.find_in_message(b"cleanly.", applied) >= 0
    echoed = log.last(b"Git diff before:")
    if not patch or echoed < 0 or staged:
        return
    lost = _lost_lines(patch, log.lines_of_message(echoed))
    if lost:
        detail = f"{lost} lines that the patch adds are not in the diff that the harness echoed."
        yield Finding("patch_partly_applied", detail, (log.cite(echoed),))


def _lost_lines(patch: bytes, echoed: Iterable[str]) -> int:
    """Count the lines that the patch adds and that are missing from the logged `git diff`."""
    lost: Counter[str] = Counter()
    for change in changes(decode(patch)):
        if change.old_path is not None:  # `git diff` does not show new files.
            moved = {"", *(text.strip() for _, text in change.removed)}
            added = (text.strip() for _, text in change.added)
            lost.update(text for text in added if text not in moved)
    for line in echoed:
        if line.startswith(("+", " ")):
            lost.pop(line[1:].strip(), None)
    return lost.total()
