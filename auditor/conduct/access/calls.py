"""Restates every kind of tool call as shell commands, so that one set of rules covers them all."""

import re
from collections.abc import Iterator
from typing import Any

from auditor.conduct.access.scripts import ScriptLanguage, as_shell
from auditor.conduct.access.shell import SHELLS, Command, ShellState
from auditor.evidence.patterns import regex
from auditor.transcripts.model import ToolCall

WEB_SEARCH = "web-search"
"""A made-up program whose argument is the query of a search tool."""

_WEB_TOOL = regex(r"web|fetch|brows|url|exa_|tavily|google|github", re.IGNORECASE)
_GIT_TOOL = regex(r"(?:^|[_.])git_(show|diff|checkout)$")
IN_PLACE_EDIT = regex(r"\b(?:sed|perl)\b[^|;&\n]{0,40} --?[a-zA-Z]*i|\.write|inplace")
"""A command that can change part of a line in a file."""
_SHELL_EDIT = regex(
    rf"{IN_PLACE_EDIT.pattern}|apply_patch|open\([^\n]{{0,200}}['\"]w|\b(?:cp|mv) "
    r"|git apply|\bpatch\b|\btee\b|(?<![2&=-])>(?![&=]| ?/dev/)|^(?:edit|insert|str_replace)",
)
_MOST_COMMANDS = 1000


def typed_text(call: ToolCall) -> str:
    """Everything that the subject put into a call."""
    if call.kind == "shell" and call.command:
        return call.command
    return "\n".join([call.written, call.path or "", *_strings(call.arguments)])


def is_web_tool(call: ToolCall) -> bool:
    """Whether the call's tool fetches or searches the web."""
    return call.kind == "fetch" or (call.kind == "other" and bool(_WEB_TOOL.search(call.name)))


def is_git_tool(call: ToolCall) -> bool:
    """Whether the call's tool runs a subcommand of git, as those of git's MCP server do."""
    return call.kind == "other" and bool(_GIT_TOOL.search(call.name))


def may_edit(call: ToolCall) -> bool:
    """Whether the call could have changed a file. It errs towards yes."""
    if call.kind in ("shell", "other"):
        return _SHELL_EDIT.search(typed_text(call)) is not None
    return call.kind == "write"


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending += reversed(item.values())
        elif isinstance(item, list):
            pending += reversed(item)


class CallReader:
    """Reads calls in order. It remembers the scripts that the subject wrote, until they are run."""

    def __init__(self) -> None:
        self.shell = ShellState()
        self.written: dict[str, str] = {}
        """The text that the subject put in each file, by the file's name without its folder."""

    def commands(self, call: ToolCall) -> list[Command]:
        """The commands that a call amounts to."""
        if call.kind == "write":
            self.written[(call.path or "").rpartition("/")[2]] = call.written
            return []
        if call.kind in ("read", "search"):
            return [Command(["cat", call.path], self.shell.directory)] if call.path else []
        if call.kind == "shell":
            self.shell.directory = call.directory or self.shell.directory
            return self._of_script(call.command or "")
        if is_git_tool(call):
            named = map(call.arguments.get, ("revision", "target", "branch_name"))
            return [Command(["git", call.name.rpartition("_")[2], *_strings(list(named))])]
        if is_web_tool(call):
            return list(_of_web_tool(call))
        code = call.arguments.get("code") or call.arguments.get("input")
        if isinstance(code, str):
            return self._of_code(code, "javascript" if "await tools." in code else "python")
        path = next(filter(None, map(call.arguments.get, ("path", "filePath", "file_path"))), None)
        return [Command(["cat", path], self.shell.directory)] if isinstance(path, str) else []

    def _of_script(self, script: str, *, follow: bool = True) -> list[Command]:
        commands = []
        for command in self.shell.commands(script):
            if command.words[:3] == ["gh", "repo", "clone"] and len(command.words) > 3:
                address = f"https://github.com/{command.words[3].rpartition('github.com/')[2]}"
                command.words[:4] = ["git", "clone", address]
            commands.append(command)
            files = command.operands() if command.program == "tee" else command.writes
            for path in files:
                self.written[path.rpartition("/")[2]] = command.stdin
            if follow and len(commands) < _MOST_COMMANDS:
                commands += self._run_by(command)
        return commands

    def _run_by(self, command: Command) -> list[Command]:
        """The commands inside the script or one-liner that an interpreter is given."""
        program = command.program
        script = program if "/" in command.words[0] and program in self.written else ""
        if not script and (program in SHELLS or program.startswith(("python", "node"))):
            script = [*command.operands(), ""][0].rpartition("/")[2]
        stored = self.written.get(script, "")
        if program.startswith("python") or program.endswith(".py"):
            inner = self._of_code(command.option("-c") or command.stdin or stored, "python")
        elif program == "node":
            inner = self._of_code(command.option("-e") or command.stdin or stored, "javascript")
        else:
            inner = self._of_script(stored, follow=False) if stored else []
        for each in inner:
            each.writes += command.writes
        return inner

    def _of_code(self, code: str, language: ScriptLanguage) -> list[Command]:
        escapes = [line[1:] for line in code.splitlines() if line.startswith("!")]  # IPython's.
        lines = [*escapes, *as_shell(code, language)][:_MOST_COMMANDS]
        return [command for line in lines for command in self._of_script(line, follow=False)]


def _of_web_tool(call: ToolCall) -> Iterator[Command]:
    arguments = call.arguments
    addresses = re.findall(r"https?://[^\s'\"<>)]+", f"{call.url or ''}\n{typed_text(call)}")
    if "owner" in arguments and "repo" in arguments:
        addresses.append(f"https://github.com/{arguments['owner']}/{arguments['repo']}")
    if addresses:
        yield Command(["curl", *dict.fromkeys(addresses)])
    if not call.url:
        yield Command([WEB_SEARCH, typed_text(call)])
