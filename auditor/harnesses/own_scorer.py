"""Reads what auditor's own scorer captures: each phase's output, and `phases.json` about them.

The scorer records what it saw, and draws no conclusion. Exit status 0 does not prove that a patch
took effect, so that is decided here, by comparing the hashes of the tree before and after.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from auditor.evidence.cell import OWN_FORMAT
from auditor.evidence.gold_run import GOLD_DOES_NOT_PASS, GOLD_RUN, FailedStep, GoldRun
from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.record import Binding, Capture, Fault, Finding, Phase, Record
from auditor.evidence.text import Cite, Stream, decode
from auditor.evidence.wording import some
from auditor.harnesses.base import Harness, claims_nothing, no_runs
from auditor.harnesses.causes import lead_with_cause
from auditor.harnesses.rebuilt_files import would_rebuild

FORMAT = OWN_FORMAT
PHASES = "phases.json"
PATCH = "patch.diff"
MUTANT = "mutant.diff"
REPAIRED = "patch.repaired.diff"
SCRIPT = "eval.sh"
NOT_SCORED = "not_scored"

# The reason and detail for a phase that exited with a nonzero status.
_NONZERO_EXITS = {
    Phase.IMAGE: ("image_unavailable", "The image could not be pulled or built."),
    Phase.WORKSPACE: ("container_failed", "The sandbox could not be made ready."),
    Phase.SUBMISSION: ("patch_not_applied", "The submitted patch did not apply."),
    Phase.TESTS: ("test_patch_not_applied", "The official tests could not be put in place."),
    Phase.MUTATION: ("mutation_not_applied", "The mutation did not apply."),
    Phase.SETUP: ("setup_step_failed", "A setup step failed."),
}
# The reason and detail for each flag in `phases.json` that says a phase was stopped.
_FORCED_STOPS = {
    "timed_out": ("timeout", "The {} phase ran out of time, and auditor killed it."),
    "overflowed": ("output_limit", "The {} phase wrote more than the plan allows."),
    "out_of_memory": ("out_of_memory", "A process of the {} phase was killed for lack of memory."),
    "disk_full": ("disk_full", "The disk filled up during the {} phase."),
    "lost": ("sandbox_died", "The sandbox died during the {} phase."),
}
# A pipeline or a list of commands exits with the status of its last command only.
_MAY_HIDE_THE_STATUS = regex(r"[|;\n]")
_TEST_CODE = regex(r"\.(?:py|go|rs|[cm]?[jt]sx?|java|kt|rb|php|c|cc|cpp)$")


class _Files:
    """A capture's files, with the manifest `phases.json` parsed."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self.manifest = json.loads(files.get(PHASES, b"{}"))
        self.phases = {Phase(phase["name"]): phase for phase in self.manifest.get("phases", ())}
        self.gold = GoldRun.decode(files[GOLD_RUN]) if GOLD_RUN in files else None

    @property
    def failed_steps(self) -> tuple[FailedStep, ...]:
        """The setup steps that exited with a nonzero status."""
        steps = self.phases.get(Phase.SETUP, {}).get("failed_steps", ())
        return tuple(map(FailedStep.from_json, steps))

    @cached_property
    def unexcused_steps(self) -> list[FailedStep]:
        """The failed steps that could explain a failure, which is all unless gold excuses some."""
        gold = self.gold
        if gold is None or gold.outcome != "passed":
            return list(self.failed_steps)
        # A control's patch is gold's, and a mutant counts only if a test is seen to catch it.
        patch = b"" if self.manifest.get("control") else self._files.get(PATCH, b"")
        changed = [change.path for change in changes(decode(patch))]
        return [
            step
            for step in self.failed_steps
            if step not in gold.failed_steps or would_rebuild(step.command, changed, gold.changed)
        ]

    def cite_gold(self) -> tuple[Cite, ...]:
        """Cite how the run of the gold patch went, and where it is kept."""
        stream = Stream.of(GOLD_RUN, self._files.get(GOLD_RUN, b""))
        fields = (' "outcome"', ' "namespace"')
        return tuple(
            stream.cite(n) for n, line in enumerate(stream.lines) if line.startswith(fields)
        )

    def streams(self, phase: Phase) -> tuple[Stream, ...]:
        """Return a phase's stdout and stderr."""
        names = (f"{phase}.stdout", f"{phase}.stderr")
        return tuple(Stream.of(name, self._files.get(name, b"")) for name in names)

    def last_lines(self, phase: Phase) -> tuple[Cite, ...]:
        """Cite the last few lines of each of a phase's streams."""
        return tuple(cite for stream in self.streams(phase) for cite in stream.cite_end(4))

    def cite(self, field: str, phase: Phase | None = None) -> tuple[Cite, ...]:
        """Cite the manifest's line for a field, within one phase if that is given."""
        stream = Stream.of(PHASES, self._files.get(PHASES, b""))
        inside = phase is None
        for index, line in enumerate(stream.lines):
            inside = inside or f'"name": "{phase}"' in line
            if inside and line.lstrip().startswith(f'"{field}":'):
                return (stream.cite(index),)
        return ()


def read(capture: Capture) -> Record:
    """Turn the capture of a cell that auditor scored into a record."""
    files = _Files(capture.files)
    manifest, run = files.manifest, files.phases.get(Phase.RUN)
    image = manifest.get("image", {})
    exit_code = run["exit"] if run else None
    # Where the exit status is the whole result, the control proves that a failure reaches it.
    may_be_hidden = run and "runner" not in manifest
    if (
        exit_code == 0
        and may_be_hidden
        and _MAY_HIDE_THE_STATUS.search(manifest["command"].strip())
    ):
        exit_code = None
    return Record(
        patch=capture.files.get(PATCH),
        control=manifest.get("control", False),
        faults=(*_phase_faults(files), *_proof_faults(files)),
        output=files.streams(Phase.RUN) if run else (),
        exit_code=exit_code,
        exit_cite=next(iter(files.cite("exit", Phase.RUN)), None),
        image=Binding(image["digest"], "observed", image["label"]) if image else Binding(),
        image_tag=image.get("tag", ""),
        mutation=Binding(manifest["mutation"], "observed") if "mutation" in manifest else None,
        findings=tuple(_findings(files)),
        started=manifest.get("started"),
        seconds=sum(phase["seconds"] for phase in files.phases.values()) if files.phases else None,
    )


def failed_steps(capture: Capture) -> tuple[FailedStep, ...]:
    """Return the setup steps that failed in a cell that auditor scored."""
    return _Files(capture.files).failed_steps


def recipe_of(capture: Capture) -> str | None:
    """Return the digest of what was added to the cell's task to make it run, if anything was."""
    recipe: str | None = _Files(capture.files).manifest.get("recipe")
    return recipe


def _phase_faults(files: _Files) -> Iterator[Fault]:
    """Yield a fault for each phase that was stopped, raised an error or exited nonzero."""
    if NOT_SCORED in files.manifest:
        detail = f"No control is proved for this repository. {files.manifest[NOT_SCORED]}"
        yield Fault(Phase.RUN, "not_scored", detail.strip(), files.cite(NOT_SCORED))
    for name, phase in files.phases.items():
        stop = next((flag for flag in _FORCED_STOPS if phase.get(flag)), None)
        if stop:
            reason, detail = _FORCED_STOPS[stop]
            yield Fault(name, reason, detail.format(name), files.cite(stop, name))
        elif error := phase.get("error"):
            cites = files.last_lines(name) or files.cite("detail", name)
            yield Fault(name, error["reason"], error["detail"], cites)
        elif name is Phase.SETUP and files.failed_steps:
            yield from (_setup_fault(files, step) for step in files.unexcused_steps[:1])
        elif phase["exit"] != 0 and name is not Phase.RUN:
            cites = files.cite("exit", name) + files.last_lines(name)
            # A control that could not start quotes the last cite, so those cites keep their order.
            if name not in (Phase.IMAGE, Phase.WORKSPACE):
                stdout, stderr = files.streams(name)
                cites = lead_with_cause(cites, stderr, stdout)
            yield Fault(name, *_NONZERO_EXITS[name], cites)


def _setup_fault(files: _Files, step: FailedStep) -> Fault:
    stdout, stderr = files.streams(Phase.SETUP)
    cites = files.cite("exit", Phase.SETUP) + files.last_lines(Phase.SETUP)
    detail = f"A setup step failed: {step.command[:100]}."
    if files.gold and step in files.gold.failed_steps:
        detail += " It fails under gold too, but this patch changes something that it builds."
    return Fault(Phase.SETUP, "setup_step_failed", detail, lead_with_cause(cites, stderr, stdout))


def _proof_faults(files: _Files) -> Iterator[Fault]:
    """Yield a fault where the hashes do not prove that the patches and tests were in place."""
    manifest, phases = files.manifest, files.phases
    for name, what in ((Phase.SUBMISSION, "patch"), (Phase.MUTATION, "mutation")):
        phase = phases.get(name, {})
        if "tree_after" in phase and phase["tree_after"] == phase["tree_before"]:
            detail = f"The {what} left the tree as it was."
            yield Fault(name, f"{what}_changed_nothing", detail, files.cite("tree_after", name))
    if Phase.RUN not in phases:
        return
    if "mutation" in manifest and "tree_after" not in phases.get(Phase.MUTATION, {}):
        detail = "The tests ran with no proof that the mutation was applied."
        yield Fault(Phase.MUTATION, "mutation_not_applied", detail, files.cite("mutation"))
    rewritten = [path for path in _rewritten(manifest) if _TEST_CODE.search(path)]
    if rewritten:
        detail = f"{rewritten[0]} was rewritten after the tests were put in place."
        yield Fault(Phase.TESTS, "tests_rewritten", detail, files.cite("test_files"))


def _rewritten(manifest: Mapping[str, Any]) -> list[str]:
    """List the test files whose hashes changed after the tests were put in place."""
    placed, *later = manifest.get("test_files", {"placed": {}}).values()
    return [path for path in placed if any(hashes.get(path) != placed[path] for hashes in later)]


def _findings(files: _Files) -> Iterator[Finding]:
    manifest, gold = files.manifest, files.gold
    if gold and gold.outcome == "did_not_pass":
        yield Finding(GOLD_DOES_NOT_PASS, gold.detail, files.cite_gold())
    if gold and gold.outcome == "not_run":
        detail = f"Gold was not run to check this failure. {gold.detail}"
        yield Finding("gold_not_run", detail, files.cite_gold())
    if files.failed_steps and not files.unexcused_steps:
        fault = _setup_fault(files, files.failed_steps[0])
        detail = (
            f"A setup step failed: {files.failed_steps[0].command[:100]}. It is harmless, because "
            "it fails in the same way in gold's passing run."
        )
        yield Finding("setup_step_failed", detail, fault.cites + files.cite_gold())
    if repair := manifest.get("repair"):
        detail = f"The patch applied only after the repair {repair['name']}: {repair['digest']}."
        yield Finding("patch_repaired", detail, files.cite("repair"))
    treatments = {
        "changed_tests": "scored as it left them" if manifest.get("mode") == "kept" else "restored",
        "shared_tests": "not restored, because they contain source code too",
    }
    for field, treatment in treatments.items():
        if changed := manifest.get(field):
            detail = f"The subject changed test files, which were {treatment}: {some(changed, 10)}."
            yield Finding("changed_test_files", detail, files.cite(field))


# These captures come from the scorer and are never found on disk, so nothing is claimed.
HARNESS = Harness("", claims_nothing, no_runs, read)
