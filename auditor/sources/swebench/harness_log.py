"""Reads `run_instance.log`: how far the harness got with the image, container and patch.

The log quotes the patch and the report, so a phrase counts only where the logger began the line.
A failure can repeat its traceback for megabytes, so the text is searched and never split.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from auditor.evidence.patches import changes
from auditor.evidence.record import RATE_LIMITED, Fault, Finding, Phase
from auditor.evidence.text import Cite, decode
from auditor.sources.rate_limits import RATE_LIMIT

HARNESS_LOG = "run_instance.log"

_STAMP = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
_LOGGER = re.compile(rf"(?:{_STAMP}[\d,.]* - (?:\S+ - )?[A-Z]+ - )?")
_NEXT_ENTRY = re.compile(rf"\n{_STAMP}")
_ERROR = re.compile(
    rf"^(?:{_STAMP}.{{0,200}}? - ERROR - |[\w.]*(?:Error|Exception|NotFound): )", re.M
)
_NO_IMAGE = re.compile(
    r"No such image|ImageNotFound|BuildImageError|manifest unknown|pull access denied"
    r"|while pulling image|Image \S+ not found|images/create"
)
_IMAGE_TAG = re.compile(r"\s((?:[\w.:-]+/){0,3}sweb\.eval\.[\w.-]+:[\w.-]*\w)")
_SECONDS = re.compile(r"Test runtime: ([\d_]{1,12}\.?\d{0,6}) seconds")
_PROGRESS = ("Container for ", "Intermediate patch for ", "Eval script for ", "Test runtime: ")


class HarnessLog(NamedTuple):
    faults: tuple[Fault, ...] = ()
    findings: tuple[Finding, ...] = ()
    image_tag: str = ""
    started: str | None = None
    seconds: float | None = None


class _Log:
    def __init__(self, data: bytes) -> None:
        self.text = decode(data)

    def entries(self, phrase: str) -> Iterator[int]:
        """Where the logger's messages begin with this phrase."""
        at = self.text.find(phrase)
        while at >= 0:
            start = self.text.rfind("\n", max(at - 300, 0), at) + 1
            if _LOGGER.fullmatch(self.text, start, at):
                yield at
            at = self.text.find(phrase, at + len(phrase))

    def last(self, *phrases: str) -> int:
        return max((at for phrase in phrases for at in self.entries(phrase)), default=-1)

    def message(self, at: int) -> str:
        end = _NEXT_ENTRY.search(self.text, at)
        return self.text[at : end.start() if end else None]

    def cite(self, at: int) -> Cite:
        start = self.text.rfind("\n", 0, at) + 1
        line = self.text[start : start + 400].partition("\n")[0].rstrip("\r")
        return Cite(HARNESS_LOG, self.text.count("\n", 0, at) + 1, line)

    def cite_message(self, at: int) -> tuple[Cite, ...]:
        first = self.cite(at)
        rest = self.message(at).split("\n", 9)[1:9]
        more = (
            Cite(first.file, first.line + n, line.rstrip()[:400]) for n, line in enumerate(rest, 1)
        )
        return (first, *(cite for cite in more if cite.text))


def read_harness_log(data: bytes, patch: bytes | None, has_output: bool) -> HarnessLog:
    log = _Log(data)
    stamp = re.match(_STAMP, log.text)
    runtime = _SECONDS.match(log.text, max(log.last("Test runtime: "), 0))
    tag = _IMAGE_TAG.search(log.text[:20_000]) or _IMAGE_TAG.search(log.text[-2_000:])
    return HarnessLog(
        faults=tuple(_faults(log, has_output)),
        findings=tuple(_findings(log, patch)),
        image_tag=tag[1] if tag else "",
        started=stamp[0].replace(" ", "T") if stamp else None,
        seconds=float(runtime[1].replace("_", "") or 0) if runtime else None,
    )


def _faults(log: _Log, has_output: bool) -> Iterator[Fault]:
    applied = log.last(">>>>> Applied Patch")
    refused = log.last(">>>>> Patch Apply Failed")
    if refused > applied:
        detail = "The submitted patch did not apply."
        yield Fault(Phase.SUBMISSION, "patch_not_applied", detail, log.cite_message(refused))
        return
    if applied >= 0 and (offset := log.message(applied).find("Assuming -R")) >= 0:
        detail = "Part or all of the submitted patch was applied in reverse."
        yield Fault(Phase.SUBMISSION, "patch_reversed", detail, (log.cite(applied + offset),))

    progress = max(applied, log.last(*_PROGRESS))
    errors = [found.start() for found in _ERROR.finditer(log.text, _after(log, progress))]
    if progress < 0:
        yield from _before_the_container(log, errors, has_output)
    elif not errors:
        return
    elif "timed out after" in log.cite(errors[-1]).text:
        yield Fault(Phase.RUN, "timeout", "The tests timed out.", (log.cite(errors[-1]),))
    elif not has_output:
        testing = log.last("Eval script for ") >= 0
        detail = f"The harness broke down {'during' if testing else 'before'} the tests."
        phase = Phase.RUN if testing else Phase.WORKSPACE
        yield Fault(phase, "harness_error", detail, (log.cite(errors[0]),))


def _after(log: _Log, at: int) -> int:
    return at + len(log.message(at)) if at >= 0 else 0


def _before_the_container(log: _Log, errors: list[int], has_output: bool) -> Iterator[Fault]:
    if has_output and not errors:
        return
    # A pull that was retried and then failed in another way did not end in a rate limit.
    limits = [found.start() for found in RATE_LIMIT.finditer(log.text)]
    last_try = log.text.rfind("\n", 0, errors[-1]) if errors else 0
    if limits and (
        limits[-1] >= last_try
        or not _NO_IMAGE.search(log.text, max(last_try, 0))
        or "BuildImageError" in log.cite(errors[-1]).text
    ):
        detail = "The registry refused to serve the image, because of its rate limit."
        yield Fault(Phase.IMAGE, RATE_LIMITED, detail, (log.cite(limits[-1]),))
    elif errors:
        cite = log.cite(errors[-1])
        if _NO_IMAGE.search(cite.text) and "containers/create" not in cite.text:
            detail = "The image could not be pulled or built."
            yield Fault(Phase.IMAGE, "image_unavailable", detail, (cite,))
        else:
            detail = "The container could not be created."
            yield Fault(Phase.WORKSPACE, "container_failed", detail, (cite,))


def _findings(log: _Log, patch: bytes | None) -> Iterator[Finding]:
    applied = log.last(">>>>> Applied Patch")
    if applied < 0:
        return
    if log.last("Failed to apply patch to container") >= 0:
        detail = "git refused the patch, and the harness applied it by a more lenient method."
        yield Finding("lenient_apply", detail, log.cite_message(applied))
        echoed = log.last("Git diff before:")
        if patch and echoed >= 0 and (lost := _lost_lines(patch, log.message(echoed))):
            detail = (
                f"{lost} lines that the patch adds are not in the diff that the harness echoed."
            )
            yield Finding("patch_partly_applied", detail, (log.cite(echoed),))


def _lost_lines(patch: bytes, echoed: str) -> int:
    present = {line[1:].strip() for line in echoed.split("\n") if line.startswith(("+", " "))}
    lost = 0
    for change in changes(decode(patch)):
        if change.old_path is not None:  # `git diff` does not show new files.
            kept = present | {text.strip() for _, text in change.removed} | {""}
            lost += sum(text.strip() not in kept for _, text in change.added)
    return lost
