"""Works out what a tool call did from the tool's name and arguments.

ATIF carries any agent's tools under their own names, so all the formats share these tables.
"""

import re
import shlex
from contextlib import suppress
from typing import Any

from auditor.evidence.json_access import JsonObject, strings_at
from auditor.evidence.patterns import regex
from auditor.evidence.text import wellformed
from auditor.files.json_files import parse_object
from auditor.transcripts.model import ToolCall, ToolKind
from auditor.transcripts.tool_output import unwrapped

# Names are compared in lower case, without separators.
_NAMES: dict[ToolKind, str] = {
    "shell": "bash shell sh terminal run exec execute bashexecute executebash bashcommand runbash "
    "bashsession execcommand executecommand runcommand shellcommand runshellcommand localshell "
    "runterminalcmd runinterminal commandexecution writestdin",
    "read": "read readfile readtextfile readcode view viewfile open openfile "
    "readmanyfiles notebookread",
    "write": "write writefile writetofile create createfile edit editfile multiedit replace insert "
    "strreplace searchreplace replaceinfile applypatch applydiff notebookedit filechange",
    "search": "grep grepsearch grepfiles glob globsearch filesearch findfile searchfile searchdir "
    "searchfiles searchfilecontent codebasesearch ls listdir listdirectory listfiles",
    "fetch": "fetch webfetch fetchurl readurl websearch googlewebsearch webbrowse browse browser "
    "browsernavigate webbrowsergo",
    "submit": "submit finish done complete taskdone taskcomplete marktaskcomplete returnresult "
    "attemptcompletion finalanswer submitanswer",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_COMMAND_KEYS = ("command", "cmd", "keystrokes", "commands", "script", "chars", "input")
_DIRECTORY_KEYS = ("workdir", "working_dir", "working_directory", "cwd", "directory", "dir_path")
_PATH_KEYS = (
    *("path", "file_path", "filePath", "filepath", "file", "filename", "absolute_path"),
    *("target_file", "notebook_path", "dirPath", "dir_path", "dir"),
)
_WRITTEN_KEYS = (
    *("file_text", "content", "contents", "new_str", "new_string", "newString", "insert_text"),
    *("new_source", "text", "patch", "diff", "input"),
)
# Editors in the style of Anthropic's take the operation in `command`.
_EDITOR_WRITES = ("create", "str_replace", "insert", "undo_edit")
_WRAPPED = regex(r"(?:/[\w/]*/)?(?:ba|z|da)?sh -l?c ")
_LONGEST_SPLIT = 100_000  # shlex takes quadratic time on one long word.
_PATCHED_FILE = regex(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
# Some agents call their tools from JavaScript, as in `tools.bash({command: "ls"})`.
_SCRIPTED_COMMAND = regex(
    r"""\btools\.\w{1,40}\(\s*+\{[^{}()]{0,200}?\b(?:command|cmd)["']?\s*+:\s*+"""
    r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)""",
    re.DOTALL,
)
_ESCAPE = regex(r"\\(.)", re.DOTALL)
_NOTEBOOK_COMMAND = regex(r"^[ \t]*+(?:!(?!=)|%(?=pip ))(.+)$", re.MULTILINE)


def tool_call(name: str, arguments: Any, output: str = "", failed: bool | None = None) -> ToolCall:
    """Describe a call. `arguments` is an object, its JSON, or the tool's one free-form input."""
    given = _as_object(arguments)
    kind = _kind(name, given)
    command = directory = path = url = None
    written = ""
    embedded = _embedded_commands(given) if kind in ("shell", "other") else ""
    if embedded:
        kind, command = "shell", embedded
    elif kind == "shell":
        command = next(filter(None, (command_text(given.get(key)) for key in _COMMAND_KEYS)), None)
        directory = _first(given, _DIRECTORY_KEYS)
    elif kind == "fetch":
        url = _first(given, ("url", "uri")) or next(iter(strings_at(given, "urls")), None)
    elif kind in ("read", "search"):
        path = _first(given, _PATH_KEYS)
    elif kind == "write":
        edits = given.get("edits")
        parts = [given, *(edits if isinstance(edits, list) else ())]
        written = "\n".join(filter(None, (_first(part, _WRITTEN_KEYS) for part in parts)))
        patched = _PATCHED_FILE.search(written)
        path = _first(given, _PATH_KEYS) or (patched[1] if patched else None)
    if kind == "shell":
        output, reported = unwrapped(output)
        failed = reported if failed is None else failed
    output = output.replace("\r\n", "\n")  # A terminal ends its lines this way.
    return ToolCall(name, given, kind, command, directory, path, url, written, output, failed)


def command_text(command: Any) -> str:
    """Spell a command as it would be typed: `["bash", "-lc", "ls"]` and `bash -lc ls` are `ls`."""
    if isinstance(command, str):
        if _WRAPPED.match(command) and len(command) < _LONGEST_SPLIT:
            with suppress(ValueError):
                words = shlex.split(command)
                command = words[2] if len(words) == 3 else command
        return wellformed(command)
    words = strings_at(command)
    text = shlex.join(words)
    return words[2] if len(words) == 3 and _WRAPPED.match(text) else text


def _as_object(arguments: Any) -> JsonObject:
    if isinstance(arguments, dict):
        return arguments
    if not isinstance(arguments, str) or arguments.strip() in ("", "{}"):
        return {}
    return parse_object(arguments.encode("utf-8", "surrogatepass")) or {"input": arguments}


def _kind(name: str, arguments: JsonObject) -> ToolKind:
    if "path" in arguments and arguments.get("command") == "view":
        return "read"
    if "path" in arguments and arguments.get("command") in _EDITOR_WRITES:
        return "write"
    # A prefix, as in `mcp__server__bash` or `functions.shell`, only says who provides the tool.
    own_name = re.split(r"__|[./:]", name)[-1]
    known = _KINDS.get(re.sub(r"[_\- ]", "", own_name.lower()))
    if known:
        return known
    if re.search(r"bash|shell|terminal|exec|command", own_name, re.IGNORECASE) and (
        "command" in arguments or "cmd" in arguments
    ):
        return "shell"
    has_address = isinstance(arguments.get("url"), str) or strings_at(arguments, "urls")
    return "fetch" if has_address else "other"


def _embedded_commands(arguments: JsonObject) -> str:
    """Return the shell commands that are spelled out in a notebook's cell or in a script."""
    code = _first(arguments, ("code", "input")) or ""
    if code.startswith(("%%bash", "%%sh")):
        return code.partition("\n")[2]
    scripted = [
        _ESCAPE.sub(lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), found["text"])
        for found in _SCRIPTED_COMMAND.finditer(code)
    ]
    in_notebook = "code" in arguments and not scripted
    return "\n".join(_NOTEBOOK_COMMAND.findall(code) if in_notebook else scripted)


def _first(arguments: Any, keys: tuple[str, ...]) -> str | None:
    values = (arguments.get(key) for key in keys) if isinstance(arguments, dict) else ()
    return next((wellformed(value) for value in values if isinstance(value, str) and value), None)
