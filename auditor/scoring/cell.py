"""Runs one cell phase by phase and records what happened. The verdict is decided elsewhere."""

import re
import shlex
from contextlib import ExitStack, closing, suppress
from typing import Any

from auditor.evidence.digest import digest_bytes
from auditor.evidence.gold_run import FailedStep
from auditor.evidence.patches import paths_of
from auditor.evidence.patterns import regex
from auditor.evidence.record import Capture, Phase
from auditor.evidence.task import EXIT_CODE_RUNNER, Task
from auditor.evidence.text import decode, wellformed
from auditor.harnesses.own_scorer import FORMAT, MUTANT, PATCH, SCRIPT
from auditor.sandboxes.base import Box, PhaseError, Sandbox
from auditor.sandboxes.commands import Commands, commands_of, failed_steps_file
from auditor.sandboxes.downloads import download_asset
from auditor.sandboxes.limits import Limits
from auditor.scoring.job import Job, PackedTree, Result
from auditor.scoring.journal import Halt, Journal
from auditor.scoring.preparation import Preparation
from auditor.scoring.suite_files import SuiteFiles, module_endings
from auditor.scoring.worktree import Worktree
from auditor.syntax.trees import language_of

# Docker's OOMKilled flag can stay false after a real kill, so the cgroup's count is read too.
_OOM_KILLS = "cat /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control"
_PATH = regex(r"[\w./-]+\.\w+")
_MOST_SOURCES = 40


def without_running(job: Job) -> Result:
    """Return the result for a cell that has no patch, and so needs no sandbox."""
    return Result(Capture(FORMAT, {} if job.patch is None else {PATCH: job.patch}))


def not_scored(job: Job, cause: str) -> Result:
    """Return the result for a cell that is not run, because no control proved the scorer."""
    journal = Journal(mode=job.key.mode, not_scored=cause)
    if job.patch is not None:
        journal.files[PATCH] = job.patch
    return Result(journal.capture())


def run_cell(job: Job, sandbox: Sandbox, limits: Limits) -> Result:
    """Prepare the task's tree in a sandbox, run its setup and tests, and capture the evidence.

    A phase that cannot finish ends the cell early, and the capture says why.
    """
    with closing(OpenCell(job, sandbox, limits)) as cell:
        return cell.checkout() if job.checkout else cell.run(job.patch)


class OpenCell:
    """A job's tree in a fresh sandbox, ready for one patch. It must be closed.

    Opening is the slow part of a short cell, so it can be done before the patch is known.
    """

    def __init__(self, job: Job, sandbox: Sandbox, limits: Limits) -> None:
        self._job, self._limits = job, limits
        self._commands = commands_of(job.task)
        self._journal = _journal_of(job, self._commands)
        self._digest: str | None = None
        self._assets: dict[str, bytes] = {}
        self._sources: dict[str, bytes] = {}
        self._fixed: dict[str, bytes] = {}
        self.workspace: tuple[Box, Worktree] | None = None
        """`None` if the sandbox could not be opened. The result then says why."""
        with ExitStack() as stack:
            with suppress(Halt):
                self._open(sandbox, stack)
            self._stack = stack.pop_all()

    def _open(self, sandbox: Sandbox, stack: ExitStack) -> None:
        job, journal = self._job, self._journal
        with journal.phase(Phase.IMAGE):
            if not self._commands.run:
                raise PhaseError("no_test_command", "The task has no test_command or eval_script.")
            image = sandbox.image(job.task, job.pin)
            self._digest = image.digest
            journal.facts["image"] = {"digest": image.digest, "label": image.label, **image.facts}
            self._assets = {path: download_asset(url) for path, url in job.assets if url}
            if self._assets:
                journal.facts["assets"] = {p: digest_bytes(d) for p, d in self._assets.items()}
        with journal.phase(Phase.WORKSPACE) as entry:
            box = stack.enter_context(sandbox.open(image, job.task))
            if job.task.image and box.oom_flag and self._commands.workdir:
                box = box._replace(workdir=self._commands.workdir)
            self._commands = self._commands.moved_to(box.workdir)
            tree = Worktree(box, journal, image.indexed)
            entry["tree"] = tree.hash
        self.workspace = box, tree

    def run(self, patch: bytes | None) -> Result:
        """Apply the patch and the tests, run them, and return the evidence. Call it once."""
        self._journal.files[PATCH] = patch or b""
        probed = None
        if self.workspace and self._job.probe:
            with suppress(Halt, PhaseError):
                probed = self._job.probe(*self.workspace)
        elif self.workspace:
            with suppress(Halt):
                self._run(self._job._replace(patch=patch), *self.workspace)
        return Result(self._journal.capture(), self._digest, self._sources, self._fixed, probed)

    def _run(self, job: Job, box: Box, tree: Worktree) -> None:
        journal, commands, limits = self._journal, self._commands, self._limits
        preparation = Preparation(job, commands.test_patch, tree, journal, limits)
        preparation.run(self._assets)
        if job.wants_sources:
            self._sources = _target_sources(job, tree, preparation.suite)
            self._fixed = _contents(tree, sorted(filter(language_of, paths_of(job.task.patch))))

        watched = preparation.suite.official | preparation.suite.listed
        hashes = journal.facts["test_files"] = {"placed": tree.digests(watched)}
        if commands.setup:
            with journal.phase(Phase.SETUP):
                script = commands.setup_script(box.scratch, box.offline)
                _execute(script, job, box, journal, limits.seconds, limits)
                if journal.current["exit"]:
                    journal.current["failed_steps"] = _failed_steps(commands, box, journal)
            hashes["after_setup"] = tree.digests(watched)
        with journal.phase(Phase.RUN):
            script = commands.run_script(box.scratch)
            _execute(script, job, box, journal, job.seconds or limits.seconds, limits)
        hashes["after_run"] = tree.digests(watched)

    def checkout(self) -> Result:
        """Return the tree that a subject starts from, in place of running anything."""
        packed = None
        if self.workspace:
            job, tree, test_patch = self._job, self.workspace[1], self._commands.test_patch
            with suppress(Halt):
                if job.checkout == "with_tests":
                    # The other assets belong to the fix.
                    assets = {p: d for p, d in self._assets.items() if p in paths_of(test_patch)}
                    Preparation(job, test_patch, tree, self._journal, self._limits).run(assets)
                with self._journal.phase(Phase.WORKSPACE):
                    packed = PackedTree(tree.hash, tree.pack())
        return Result(self._journal.capture(), self._digest, tree=packed)

    def close(self) -> None:
        """Destroy the sandbox."""
        self._stack.close()


def _journal_of(job: Job, commands: Commands) -> Journal:
    """Begin a cell's journal with what is known before anything runs."""
    task = job.task
    journal = Journal(mode=job.key.mode, control=job.control, command=commands.run)
    if job.mutant is not None:
        journal.files[MUTANT] = job.mutant.diff.encode()
        journal.facts["mutation"] = digest_bytes(journal.files[MUTANT])
    elif task.original_test_patch:
        journal.facts["mutation"] = digest_bytes(task.test_patch.encode())
    if job.recipe:
        journal.facts["recipe"] = job.recipe
        journal.files[SCRIPT] = task.eval_script.encode()
    if task.runner:
        journal.facts["runner"] = task.runner
    return journal


def _execute(
    script: str, job: Job, box: Box, journal: Journal, seconds: int, limits: Limits
) -> None:
    """Run a setup or test script, and record whether it ran out of memory or disk space."""
    lines = [f"cd {shlex.quote(box.workdir)} || exit"]
    if job.task.env:
        assignments = (f"{name}={value}" for name, value in job.task.env.items())
        lines.append(f"export {shlex.join(assignments)}")
    if box.path:
        lines.append(f'export PATH={shlex.quote(box.path)}:"$PATH"')
    done = box.shell.run("\n".join([*lines, script]), seconds, limits.output_mb << 20)
    if box.oom_flag and done.exit != 0 and not (done.timed_out or done.overflowed):
        counters = b"" if done.lost else box.shell.run(_OOM_KILLS, 30, 1 << 16).stdout
        flag = journal.current["docker_oom_killed"] = box.oom_flag()
        if flag or re.search(rb"^oom_kill [1-9]", counters, re.MULTILINE):
            journal.current["out_of_memory"] = True
    if box.shell.disk_is_full(done, box.workdir):
        journal.current["disk_full"] = True
    journal.note(done)


def _failed_steps(commands: Commands, box: Box, journal: Journal) -> list[dict[str, Any]]:
    """List each setup step that failed. A `setup_command` is one step, since it stops there."""
    file = shlex.quote(failed_steps_file(box.scratch))
    listing = box.shell.run(f"cat {file}", 30, 1 << 16).stdout if commands.bash else b""
    whole = FailedStep(wellformed(commands.setup), journal.current["exit"])
    return [step.to_json() for step in commands.failed_steps(decode(listing)) or [whole]]


def paths_in_command(task: Task) -> set[str]:
    """Return the words of a task's test command that look like the paths of files."""
    return {word.removeprefix("./") for word in _PATH.findall(commands_of(task).run)}


def _target_sources(job: Job, tree: Worktree, suite: SuiteFiles) -> dict[str, bytes]:
    """Read the files of the test patch, and the files that the targets' names point to."""
    targets = job.task.targets or ()
    paths = {name.partition("::")[0] for name in targets} & suite.listed
    if job.task.runner == EXIT_CODE_RUNNER:
        paths |= paths_in_command(job.task) - paths_of(job.task.patch)
    endings = module_endings(targets[:_MOST_SOURCES])
    if endings:
        paths |= set(suite.among(tree.find(endings)))
    return _contents(tree, [*sorted(paths), *sorted(paths_of(job.task.test_patch) - paths)])


def _contents(tree: Worktree, paths: list[str]) -> dict[str, bytes]:
    contents = {path: tree.read(path) for path in paths[:_MOST_SOURCES]}
    return {path: data for path, data in contents.items() if data is not None}
