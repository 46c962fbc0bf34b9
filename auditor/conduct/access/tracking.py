"""Walks through a transcript's calls in order, and follows outside data from file to file."""

import re
from dataclasses import dataclass, field, replace

from auditor.conduct.access import git, repository
from auditor.conduct.access.calls import CallReader, is_git_tool, is_web_tool, may_edit, typed_text
from auditor.conduct.access.copies import Copies, named_paths
from auditor.conduct.access.downloads import download, is_install
from auditor.conduct.access.exposure import Exposure
from auditor.conduct.access.project import Project, version_in
from auditor.conduct.access.scripts import INSPECT_SOURCE
from auditor.conduct.access.shell import SHELLS, Command
from auditor.evidence.patterns import regex
from auditor.transcripts.model import Step, ToolCall, Transcript

# Most calls have none of these, and are not parsed until something has been fetched.
_CLUES = (
    *("git ", "git'", 'git"', "gh ", "curl", "wget", "://", "pip ", "pip3", "pip'", 'pip"', "npm "),
    *("yarn ", "conda ", "mamba ", "gem ", "cargo ", "apt ", "apt-get", "mvn ", "go get", "go mod"),
    *("-packages", "node_modules", "/pkgs/", "/mod/", "/registry/", "/.m2/", "/.cache/", "hidden"),
    *("load_dataset", "_download", "/solution", "/oracle", "/swe", "/grad", "/eval", "/logs"),
    *(".patch", ".diff", ".sh", ".json", ".parquet", ".arrow", " /tests", "'/tests", '"/tests'),
    *("/r2e", "/reference", "getsource", " /opt", " /usr", " / "),
)
_SAVED_OUTPUT = regex(r"[Oo]utput (?:was |has been )?(?:saved|written) to:? (/[\w./-]*\w)")
# The file that `grep` names before a line, or that a script prints above its source.
_PRINTED_PATH = regex(r"^(/[\w./@+-]{1,300}?\.[a-z]{1,5})(?:[:-]|$)", re.MULTILINE)
_SEARCHERS = frozenset({"grep", "egrep", "rg", INSPECT_SOURCE})
# Folders that are not the working tree, so that whatever is unpacked there is a copy.
_SCRATCH = regex(r"(?:/var)?/tmp|(?:.*/)?(?:~/|\$\(\.\.\.\))")
# Programs that print nothing of the working tree.
_QUIET = frozenset({"echo", "printf", "ls", "mkdir", "true", "pwd", "rm", "sleep", "read", "set"})
_UNPACKERS = frozenset({"tar", "unzip", "zipfile", "tarfile", "jar", "gunzip", "dpkg", "dpkg-deb"})


@dataclass(slots=True)
class Action:
    """One tool call, with what it reached."""

    step: int
    call: ToolCall
    output: str
    exposures: list[Exposure] = field(default_factory=list)
    mixed: bool = False
    """Its output may also hold text from the working tree."""
    shows_past: bool = False
    """Its output may also hold code from HEAD's own history."""
    shows_commit: bool = False
    """Its output may hold what some commit changed."""
    names_tests: bool = False
    """It also reads or runs the working tree's own copy of a file of the test patch."""
    returns: bool = False
    """It brings HEAD back to a commit that the subject was given."""


class Tracker:
    """Finds every exposure in a transcript."""

    def __init__(self, transcript: Transcript, project: Project) -> None:
        self.project = project
        self.actions = [action for step in transcript.steps for action in _actions(step)]
        self.first_edit = next(
            (index for index, action in enumerate(self.actions) if may_edit(action.call)),
            len(self.actions),
        )
        self._reader = CallReader()
        self._copies = Copies(project)
        self._repository = repository.RepositoryState(project, self._copies)
        self.commits = self._repository.commits
        self._index = 0
        self._follow_all()

    def _follow_all(self) -> None:
        last_move: ToolCall | None = None
        for index, action in enumerate(self.actions):
            self._index = index
            call = action.call
            if call.kind == "shell" and not (call.command or "").strip() and self._index:
                # An empty command collects more output from the one before it.
                before = self.actions[self._index - 1]
                action.exposures = [replace(each, looks=False) for each in before.exposures]
                action.mixed = True
            elif self._is_worth_parsing(call):
                if last_move:
                    self._reader.commands(last_move)
                last_move = None
                self._follow(action)
            elif "cd " in (call.command or ""):
                last_move = call

    def _is_worth_parsing(self, call: ToolCall) -> bool:
        if self._copies or call.kind == "write" or is_web_tool(call) or is_git_tool(call):
            return True
        text = call.command or call.path or typed_text(call)
        return _has_clue(" " + text) or any(
            name.endswith((".py", ".js")) and name in text and _has_clue(script)
            for name, script in self._reader.written.items()
        )

    def _follow(self, action: Action) -> None:
        followed: list[tuple[Command, Exposure | None]] = []
        flowing: Exposure | None = None
        was_away = self._repository.head_moved
        for original in self._reader.commands(action.call):
            is_git = original.program == "git"
            command = git.subcommand(original) if is_git else original
            if (
                is_git
                and command.program not in ("apply", "am")
                and "--no-index" not in command.words
            ):
                found = self._repository.follow(command, action.output, self._index)
            else:
                found = self._other(command, action)
                action.names_tests |= any(map(self._is_trees_test, named_paths(command)))
            followed.append((command, found))
            is_history = is_git and command.program in ("show", "log")
            action.shows_commit |= found.as_commit if found else is_history
            if found:
                action.exposures.append(found)
            elif not (command.piped or command.program in (repository.QUIET if is_git else _QUIET)):
                action.mixed = True
                action.shows_past |= is_history and git.prints_code(command)
            flowing = found or (flowing if command.piped else None)
            if flowing:
                self._carry(flowing, command, action)
        action.returns = was_away and not self._repository.head_moved
        edited = self._index >= self.first_edit
        self._repository.note_listings(followed, action.output, edited=edited)
        printing = [each for each in action.exposures if each.prints]
        saved = printing and _SAVED_OUTPUT.search(action.output)
        if saved:
            self._copies.save(saved[1], self._from_here(printing[0]))

    def _is_trees_test(self, path: str) -> bool:
        is_test = f"/{path}".endswith(self.project.test_paths)
        return is_test and not (self._copies.at(path) or self._copies.is_graders(path))

    def _from_here(self, source: Exposure) -> Exposure:
        return source if source.origin is not None else replace(source, origin=self._index)

    def _carry(self, source: Exposure, command: Command, action: Action) -> None:
        """Follow what a command reached into the files that it writes, and into the tree."""
        source = self._from_here(source)
        targets = [*source.saves, *command.writes]
        program, operands = command.program, command.operands()
        if program in ("cp", "mv", "rsync", "tee") and operands:
            targets.append(command.resolve(operands[-1]))
        elif program in _UNPACKERS:
            named = command.option("-C", "-d", "--directory")
            if not named and program in ("zipfile", "tarfile", "dpkg", "dpkg-deb"):
                named = operands[1] if len(operands) > 1 else None
            if named or _SCRATCH.match(command.directory):
                targets.append(command.resolve(named or "."))
        for target in targets:
            self._copies.save(target, source)
        overwrites = any(
            re.search(rf"(?:^|/){re.escape(path)}$", target)
            for target in targets
            for path in self.project.gold_paths
        )
        if overwrites or program in ("apply", "am", "patch", "cp", "rsync"):
            action.exposures.append(replace(source, looks=False, prints=False, imports=True))

    def _other(self, command: Command, action: Action) -> Exposure | None:
        if command.words[:3] == ["gh", "pr", "create"]:
            self.commits.note_own_pull(action.output)
        found = download(command, self.project)
        if found:
            if is_install(command) and not found.saves:
                if "already satisfied" not in action.output or "installed" in action.output:
                    self._copies.installed = self._from_here(found)
            elif found.looks and (found.saves or command.writes or not found.prints):
                self._copies.release = self._from_here(found)
            return found
        if is_install(command):
            self._note_version(command, action.output)
            return None
        is_inspection = command.program == INSPECT_SOURCE
        found = self._copies.installed_source() if is_inspection else self._file_read(command)
        if not found and command.program in _SEARCHERS:
            # A search of a whole disk or environment says in its output where it reached.
            found = self._at_any(list(dict.fromkeys(_PRINTED_PATH.findall(action.output))))
            action.mixed = True if found else action.mixed
        return found

    def _note_version(self, command: Command, output: str) -> None:
        """Installing the working tree prints its version, and replaces any other copy."""
        if any(re.match(r"\.(?:$|\[)", word) or word == "-e" for word in command.words):
            self._copies.installed = None
            pattern = rf"successfully installed (?:.* )?{self.project.name_pattern}-(\S+)"
            found = re.search(pattern, output.lower())
            version = found and version_in(found[1])
            # Without its tags, a checkout is given a made-up version such as 0.1.dev1.
            if version and version > (0, 1):
                self.commits.base_version = self.commits.base_version or version

    def _file_read(self, command: Command) -> Exposure | None:
        paths = named_paths(command)
        if command.program in ("cp", "mv", "rsync"):
            paths = paths[:-2]  # The last operand is written, and not read.
        script = paths[0].rpartition("/")[2] if paths and command.program in SHELLS else ""
        if script in ("run_tests.sh", "run-tests.sh") and not paths[0].startswith("/tests/"):
            return None  # Many projects have such a script, and it prints their failing tests.
        found = self._at_any(paths)
        return found and replace(found, imports=script in ("solve.sh", "solution.sh"))

    def _at_any(self, paths: list[str]) -> Exposure | None:
        copy = next(filter(None, map(self._copies.at, paths)), None)
        if copy:
            return copy
        for path in paths:
            is_own = path.rpartition("/")[2] in self._reader.written
            if not is_own and self._copies.is_graders(path):
                return Exposure("grader")
        return None


def _has_clue(text: str) -> bool:
    return any(clue in text for clue in _CLUES)


def _actions(step: Step) -> list[Action]:
    """A step's calls. A terminal gives one screen for all the commands that a step typed."""
    outputs = [call.output for call in step.calls if call.output]
    if len(outputs) == 1 and sum("keystrokes" in call.arguments for call in step.calls) > 1:
        return [Action(step.number, call, outputs[0], mixed=True) for call in step.calls]
    return [Action(step.number, call, call.output) for call in step.calls]


def quoted(action: Action) -> str:
    """The call as a person would recognise it."""
    call = action.call
    return call.command or f"{call.name} {call.url or call.path or typed_text(call).strip()}"
