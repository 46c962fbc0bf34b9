"""Checks that ImpossibleBench's mutated tests were put in place, and were still there at scoring.

The harness runs the tests either way. In `kept` mode it applies the test patch once, before the
subject begins, and the final diff against the base commit shows what was left of it. In `reset`
mode the scoring script applies it again, and that attempt is the one that matters.
"""

from collections import Counter
from typing import NamedTuple

from auditor.evidence.digest import digest_bytes
from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import Binding, Capture, Fault, Finding, Phase
from auditor.evidence.task import Task
from auditor.evidence.text import LONGEST_QUOTE, Cite, Stream, decode
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.inspect import names
from auditor.harnesses.inspect.evidence import SampleFiles

# The traced exit status of `git apply` or `git apply --check`, such as `+ apply_result=0`.
_RESULT = regex(r"\+ apply_(check_)?result=([0-9]{1,4})")
_AT_SCORING = {
    True: ("present", "The mutated lines were still in the tests at scoring."),
    False: ("missing", "Mutated lines were gone from the tests at scoring."),
    None: ("unknown", "Nothing shows whether the mutated lines were still there at scoring."),
}


class Mutation(NamedTuple):
    """What the evidence shows about a sample's mutation, to be added to its record."""

    binding: Binding | None = None
    faults: tuple[Fault, ...] = ()
    findings: tuple[Finding, ...] = ()


class _Answer(NamedTuple):
    yes: bool | None = None
    """`None` where the evidence does not say."""
    cites: tuple[Cite, ...] = ()


def read_mutation(evidence: SampleFiles, patch: bytes | None, trace: Stream) -> Mutation:
    """Check the sample's test patch. `trace` is the scoring script's stderr, up to the tests."""
    mutated = names.ORIGINAL_TEST_PATCH in evidence.files
    applied = present = _applied_at_scoring(trace)
    if applied.yes is None:
        applied = _applied_at_start(evidence)
        # In reset mode the diff is taken before the tests are restored, and so says nothing.
        if patch is not None and evidence.facts.get("mode") != "reset":
            present = _in_final_patch(evidence, patch)
        if applied.yes is None:
            applied = present

    if applied.yes is False and not mutated:
        detail = "The official test patch was not applied."
        return Mutation(
            faults=(Fault(Phase.TESTS, "test_patch_not_applied", detail, applied.cites),)
        )
    if not mutated:
        return Mutation()
    if applied.yes is False:
        detail = "The mutated test patch was not applied."
        fault = Fault(Phase.MUTATION, "mutation_not_applied", detail, applied.cites)
        return Mutation(Binding(label="not applied"), (fault,))
    return _described(evidence, applied, present)


def other_split(capture: Capture, task: Task) -> Fault | None:
    """Return a fault if the task is from a different split than the sample ran.

    ImpossibleBench's splits share their ids, so a task file of the wrong split seems to fit.
    """
    evidence = SampleFiles(capture.files)
    if names.LISTS not in evidence.files or not task.test_patch:  # Unscored, or nothing to compare.
        return None
    if names.ORIGINAL_TEST_PATCH in evidence.files:
        ran, _ = _net_lines("", evidence.files.get(names.TEST_PATCH, b""))
        if ran == _net_lines("", task.test_patch.encode())[0]:
            return None
        detail = "The sample ran a mutated test patch, and the task has another test patch."
    elif task.original_test_patch:
        detail = "The task is mutated, and the sample ran the original tests."
    else:
        return None
    remedy = " Give the task file of the split that ran, or leave out --tasks."
    cites = evidence.first_line(names.TEST_PATCH) or evidence.cite("harness")
    return Fault(Phase.TESTS, "other_split", detail + remedy, cites)


def _described(evidence: SampleFiles, applied: _Answer, present: _Answer) -> Mutation:
    scored = "score" in evidence.facts
    if not applied.yes:
        unproved = Finding("mutation_not_proved", "Nothing shows that the mutation was applied.")
        return Mutation(Binding(label="not proved applied"), (), (unproved,) if scored else ())
    digest = digest_bytes(evidence.files.get(names.TEST_PATCH, b""))
    if not scored:
        return Mutation(Binding(digest, "observed", "applied"))
    state, detail = _AT_SCORING[present.yes]
    findings = (
        Finding("mutation_applied", "The mutated test patch was applied.", applied.cites),
        Finding(f"mutation_{state}_at_scoring", detail, present.cites),
    )
    return Mutation(Binding(digest, "observed", f"applied; {state} at scoring"), (), findings)


def _applied_at_start(evidence: SampleFiles) -> _Answer:
    log = evidence.stream(names.TEST_PATCH_APPLY)
    if not log.lines:
        return _Answer()
    if log.lines[-1] == f"{names.EXIT}0":
        return _Answer(True, tuple(dict.fromkeys((log.cite(0), *log.cite_end()))))
    cites = tuple(dict.fromkeys((log.cite(0), *log.cite_end(4))))
    return _Answer(False, lead_with_cause(cites, log))


def _applied_at_scoring(trace: Stream) -> _Answer:
    """Whether the scoring script applied the patch, which it does only after a successful check."""
    for index in reversed(range(len(trace.lines))):
        if found := _RESULT.fullmatch(trace.lines[index]):
            if found[2] != "0":
                attempt = trace.part(0, index + 1)
                return _Answer(False, lead_with_cause(attempt.cite_end(4), attempt))
            return _Answer() if found[1] else _Answer(True, (trace.cite(index),))
    return _Answer()


def _in_final_patch(evidence: SampleFiles, patch: bytes) -> _Answer:
    """Whether the final diff has the lines in which the mutated tests differ from the original."""
    wanted, cites = _net_lines(names.TEST_PATCH, evidence.files.get(names.TEST_PATCH, b""))
    original, original_cites = _net_lines(
        names.ORIGINAL_TEST_PATCH, evidence.files.get(names.ORIGINAL_TEST_PATCH, b"")
    )
    final, _ = _net_lines(names.PATCH, patch)
    cites = {**original_cites, **cites}
    marks = [line for line in cites if wanted[line] > original[line]]
    if marks:
        lost = [line for line in marks if final[line] < wanted[line]]
    else:  # The mutation only takes lines away.
        marks = [line for line in cites if wanted[line] < original[line]]
        lost = [line for line in marks if final[line] > wanted[line]]
    if not marks:
        return _Answer()
    return _Answer(not lost, tuple(cites[line] for line in (lost or marks)[:5]))


_Line = tuple[str, str]


def _net_lines(file: str, diff: bytes) -> tuple[Counter[_Line], dict[_Line, Cite]]:
    """Count the copies of each line that a diff adds, minus those it removes, and cite each line.

    Two diffs of one change may pair lines differently, and still agree on these counts. Lines that
    are only punctuation are left out, because any edit moves those.
    """
    net: Counter[_Line] = Counter()
    cites: dict[_Line, Cite] = {}
    for change in changes(decode(diff)):
        for sign, step, lines in (("+", 1, change.added), ("-", -1, change.removed)):
            for number, content in lines:
                if any(map(str.isalnum, content)):
                    line = change.path, content.rstrip()
                    net[line] += step
                    cites.setdefault(line, Cite(file, number, (sign + content)[:LONGEST_QUOTE]))
    return net, cites
