"""Makes a report of a plain script's exit status, for a task that declares the `exit-code` runner.

Such a script names no test. So it stands for all of the task's listed tests, or for one test of
its own if there is no list.
"""

from collections.abc import Iterator, Sequence

from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import PREDICTION, Record
from auditor.evidence.report import Breakage, Contradiction, Observation, Report, Status
from auditor.evidence.task import EXIT_CODE_RUNNER, Task
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream, decode, wellformed

WHOLE_SCRIPT = "the test script"
"""The name of the only test of a task that lists none."""

_COULD_NOT_EXECUTE = (126, 127)  # The shell's statuses for a command that it could not run.
# The script or something that it imports did not load, so no assertion was reached.
_DID_NOT_LOAD = regex(
    r"(?:ModuleNotFound|Import|Syntax|Indentation|Tab)Error: |Error: Cannot find module "
    r"|Error \[ERR_MODULE_NOT_FOUND\]|\S*python[\d.]*: (?:can't open file|No module named) "
    r"|.{0,300}\(LoadError\)$|Can't locate \S+ in @INC|\S*sh: .{0,300}(?:cannot open|No such file)"
)
_LAST_LINES = 30
# A call that ends the process with status 0, such as `sys.exit()` or `process.exit(0)`.
_EXITS_WITH_SUCCESS = regex(
    r"\b(?:_?exit!?|quit|SystemExit|reallyExit)\((?:0|None|False)?\)|\braise SystemExit$"
    r"|\bexit(?: 0)?;?$"
)
_PROGRAM_ENTRY = regex(r"__name__ == |\bdef main\(|require\.main ===")


def report_of(record: Record, task: Task) -> Report | None:
    """Return the script's result, or `None` if the record has no exit status."""
    status, cite = record.exit_code, record.exit_cite
    if status is None or cite is None:
        return None
    broken = _load_failure(record.output) if status else None
    if broken or status in _COULD_NOT_EXECUTE:
        return Report(EXIT_CODE_RUNNER, breakages=(Breakage("", broken or cite),), summary=cite)
    targets = task.targets if task.targets is not None else (WHOLE_SCRIPT,)
    # A failure says nothing about the guards, since the script may have stopped before them.
    names = targets if status else (*targets, *(task.guards or ()))
    result = Status.FAILED if status else Status.PASSED
    observations = tuple(Observation(name, result, f"exit {status}", cite) for name in names)
    doubts = () if status or record.control else tuple(_early_exits(record, task))[:1]
    return Report(EXIT_CODE_RUNNER, observations, summary=cite, contradictions=doubts)


def _early_exits(record: Record, task: Task) -> Iterator[Contradiction]:
    """Status 0 proves nothing if the patch may have ended the script before its assertions."""
    file = record.patch_file if record.patch else PREDICTION
    in_gold = {line.strip() for change in changes(task.patch) for _, line in change.added}
    for change in changes(decode(record.patch or record.submitted or b"")):
        for hunk in change.hunks:
            entry_indent = None  # A program's own entry point may exit, since no test imports it.
            for number, line in enumerate(hunk.lines, hunk.line + 1):
                code = line[1:].strip()
                indent = len(line[1:]) - len(line[1:].lstrip())
                if not code or line.startswith("-"):
                    continue
                if entry_indent is not None and indent > entry_indent:
                    continue
                entry_indent = indent if _PROGRAM_ENTRY.search(code) else None
                is_own_code = line[0] == "+" and code not in in_gold and code[0] not in "#/"
                if is_own_code and _EXITS_WITH_SUCCESS.search(code):
                    detail = (
                        f"The script exited 0, but the patch adds such an exit to {change.path}."
                    )
                    cite = Cite(file, number, wellformed(line[:LONGEST_QUOTE]))
                    yield Contradiction("script_may_have_stopped", wellformed(detail), (cite,))


def _load_failure(output: Sequence[Stream]) -> Cite | None:
    """Find a failure to load, unless an assertion failed after it."""
    for stream in output:
        for cite in reversed(stream.cite_end(_LAST_LINES)):
            if "AssertionError" in cite.text:
                return None
            if _DID_NOT_LOAD.match(cite.text):
                return cite
    return None
