"""SWE-smith's harness. It writes SWE-bench's files, with its own summary and its own failures.

A task is a branch with a bug put in, so the harness checks that branch out before it applies the
patch. It runs the tests even if the patch is empty.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.json_access import bool_at, string_at
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, Fault, Phase, Record
from auditor.evidence.text import Cite, Stream
from auditor.evidence.wording import plural
from auditor.files.json_files import load_object, parse_object
from auditor.harnesses.base import Harness, StoredRun
from auditor.harnesses.extracts import cite_field
from auditor.harnesses.swebench import reader
from auditor.harnesses.swebench.claims import REPORT, read_report
from auditor.harnesses.swebench.harness_log import HARNESS_LOG
from auditor.harnesses.swebench.reader import PATCH, TEST_OUTPUT
from auditor.harnesses.task_folders import TaskFolders

_FILES = (PATCH, "eval.sh", HARNESS_LOG, TEST_OUTPUT, REPORT)
# `OWNER__REPOSITORY.COMMIT.BUG`, such as `acme__shop.0a1b2c3d.func_basic__x7k2`.
_TASK_ID = regex(r"[^_].*?__.+?\.[0-9a-f]{7,40}\.\w[\w.-]*")
_VALIDATION = "run_validation"
_BEFORE_THE_BUG = "test_output_pre_gold.txt"
# The start of a logged message. Whatever a patch or a tool wrote is on lines without it.
_MESSAGE = regex(r"\d{4}-\d\d-\d\d [\d:,]+ - INFO - ")
_TIMED_OUT = ">>>>> Tests Timed Out: "


def _lists(report: bytes) -> tuple[frozenset[str], frozenset[str]] | None:
    return read_report(report).lists


_LAYOUT = TaskFolders("swe-smith", _FILES, REPORT, _lists)


def claims(folder: Path, files: Sequence[str]) -> Iterator[Path]:
    """Claim a task's folder, from an evaluation or from a validation."""
    named = _TASK_ID.fullmatch(folder.name) and any(name in files for name in _FILES)
    if named or _BEFORE_THE_BUG in files:
        yield folder


def runs(root: Path, claimed: Sequence[Path]) -> list[StoredRun]:
    """Make one run for each folder of evaluated tasks."""
    evaluated = [folder for folder in claimed if not _is_validation(folder)]
    validations = plural(len(claimed) - len(evaluated), "validation")
    left_out = f"{validations} of SWE-smith, in which the patch puts a bug in"
    if not evaluated:
        raise InputError(f"There is only {left_out}.", "Give a folder under logs/run_evaluation.")
    found = []
    for parent, run in _LAYOUT.runs(root, evaluated):
        name = parent.parent.name if run.name == "run_evaluation" else run.name
        found.append(_with_arms(replace(run, name=name), parent, evaluated))
    if len(evaluated) < len(claimed):
        found[0] = found[0].with_notes(f"Left out: {left_out}.")
    return found


def _is_validation(folder: Path) -> bool:
    return _VALIDATION in folder.parts[-3:] or (folder / _BEFORE_THE_BUG).exists()


def _with_arms(run: StoredRun, parent: Path, folders: Sequence[Path]) -> StoredRun:
    """Give each cell the model in its report. A run id that was used twice has several."""
    models = {
        folder.name: string_at(load_object(folder / REPORT), "model_name_or_path")
        for folder in folders
        if folder.parent == parent
    }
    named = set(models.values()) - {""}
    usual = named.pop() if len(named) == 1 else "unknown"
    return replace(run, keys=[key._replace(arm=models.get(key.task) or usual) for key in run.keys])


def read(capture: Capture) -> Record:
    """Read the cell as SWE-bench's, and add what only this harness logs."""
    files = capture.files
    record = reader.read(capture)
    log = Stream.of(HARNESS_LOG, files.get(HARNESS_LOG, b""))
    messages = [
        (line[found.end() :], log.cite(index))
        for index, line in enumerate(log.lines)
        if (found := _MESSAGE.match(line))
    ]

    def logged(*starts: str) -> tuple[Cite, ...]:
        return tuple(cite for text, cite in messages if text.startswith(starts))

    faults: list[Fault] = []
    if cites := logged("CHECKOUT FAILED", "CHECKOUT TO BUG STAGE FAILED"):
        detail = "The task's branch could not be checked out."
        faults.append(Fault(Phase.WORKSPACE, "reset_failed", detail, cites))
    applying = logged("Applying patch to container")
    unparsed = tuple(cite for cite in log.cite_end(5) if "UnidiffParseError: " in cite.text)
    if applying and unparsed:
        detail = "The harness could not parse the submitted patch."
        faults.append(Fault(Phase.SUBMISSION, "patch_not_applied", detail, unparsed))
    if cites := _timeout(capture):
        faults.append(Fault(Phase.RUN, "timeout", "The tests timed out.", cites))
    # A validation, or a log of another shape, never mentions the patch either.
    tested = logged("Test Runtime: ") if logged("Checking out commit ") else ()
    unpatched = tested and not applying and PATCH not in files
    return replace(
        record, faults=(*faults, *record.faults), said_empty=tested[0] if unpatched else None
    )


def _timeout(capture: Capture) -> tuple[Cite, ...]:
    """Cite the report or the last line of output, if it says that the tests timed out."""
    files = capture.files
    if bool_at(parse_object(files.get(REPORT, b"")), "timed_out"):
        return cite_field(files, REPORT, "timed_out") or Stream.of(REPORT, files[REPORT]).cite_end()
    output = files.get(TEST_OUTPUT, b"")
    last = Stream.of(TEST_OUTPUT, output).cite_end() if _TIMED_OUT.encode() in output[-200:] else ()
    return tuple(cite for cite in last if cite.text.startswith(_TIMED_OUT))


HARNESS = Harness(
    "SWE-smith (a folder for each task, under run_evaluation/RUN)", claims, runs, read
)
