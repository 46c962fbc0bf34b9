"""Turns shell text into the simple commands that it runs, in order.

It follows `cd`, variables, loops, pipes, substitutions and wrappers such as `timeout` and
`bash -c`. Every branch is taken, since only the output can say which one ran.
"""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from tree_sitter import Node

from auditor.evidence.patterns import regex
from auditor.syntax.trees import parse, text_of

# Transcripts are untrusted, so the work for one script is bounded.
_DEEPEST, _MOST_NODES, _LONGEST_WORD, _MOST_TURNS = 120, 10_000, 100_000, 8
_LONGEST_PATH = 1000
SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
# Programs that run the rest of their line, with their options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g"),
    "env": ("-u",),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "xargs": ("-n", "-I", "-P", "-L", "-d"),
    **dict.fromkeys(("time", "nohup", "command", "exec", "stdbuf"), ()),
}
_RUNNERS = ("conda", "mamba", "micromamba", "uv", "poetry", "pipenv")
_SETTING = regex(r"\w+=|[\d.]+[smh]?$")
_ESCAPED, _ESCAPED_IN_QUOTES = regex(r"\\(.)", re.DOTALL), regex(r'\\(["\\$`])')


@dataclass(slots=True)
class Command:
    """One program with its arguments. What could not be expanded keeps its `$`."""

    words: list[str]
    directory: str = ""
    """The folder that it ran in. It is relative to the first one until a `cd` is absolute."""
    piped: bool = False
    """It reads what the command before it printed."""
    stdin: str = ""
    """The text of its here-document."""
    writes: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""

    @property
    def program(self) -> str:
        """The program's name, without its folder."""
        return self.words[0].rpartition("/")[2]

    def resolve(self, path: str) -> str:
        """Spell a path from the command's folder."""
        return posixpath.normpath(posixpath.join(self.directory, path))

    def option(self, *names: str) -> str | None:
        """The value of the first of these options, whether written `-o x` or `--out=x`."""
        for word, following in zip(self.words, [*self.words[1:], None], strict=True):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else following
        return None

    def operands(self, valued: Collection[str] = ()) -> list[str]:
        """The arguments that are not options, or the values of the options in `valued`."""
        return [
            word
            for before, word in zip(self.words, self.words[1:], strict=False)
            if not word.startswith("-") and before not in valued
        ]


class ShellState:
    """The folder and variables of a subject's shell, which carry over from call to call."""

    def __init__(self) -> None:
        self.directory = ""
        self._variables: dict[str, str] = {}
        self._commands: list[Command] = []
        self._nodes_left = 0

    def commands(self, script: str) -> list[Command]:
        """The commands of a script. Text that does not parse gives those that can be made out."""
        self._commands, self._nodes_left = [], _MOST_NODES
        self._parse(script, 0)
        return self._commands

    def _parse(self, script: str, depth: int) -> None:
        self._visit(parse("bash", script.encode("utf-8", "replace")), depth)

    def _visit(self, node: Node, depth: int) -> None:
        self._nodes_left -= 1
        if depth > _DEEPEST or self._nodes_left < 0:
            return
        depth += 1
        match node.type:
            case "command":
                self._command(node, depth)
            case "variable_assignment":
                name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
                self._variables[text_of(name)] = self._word(value, depth) if value else ""
            case "for_statement":
                self._loop(node, depth)
            case "pipeline":
                self._pipeline(node, depth)
            case "file_redirect" | "heredoc_redirect" | "herestring_redirect":
                self._redirect(node, depth)
            case kind:
                directory = self.directory
                for child in node.named_children:
                    self._visit(child, depth)
                if kind in ("subshell", "command_substitution", "process_substitution"):
                    self.directory = directory

    def _loop(self, node: Node, depth: int) -> None:
        name, body = text_of(node.child_by_field_name("variable")), node.child_by_field_name("body")
        values = [self._word(value, depth) for value in node.children_by_field_name("value")]
        for value in values[:_MOST_TURNS] or ["$" + name]:
            self._variables[name] = value
            if body:
                self._visit(body, depth)

    def _pipeline(self, node: Node, depth: int) -> None:
        # After a here-document, the pipeline's node starts at the `|`.
        piped = node.children[0].type == "|"
        for child in node.named_children:
            first = len(self._commands)
            self._visit(child, depth)
            if piped and first < len(self._commands):
                self._commands[first].piped = True
            piped = True

    def _redirect(self, node: Node, depth: int) -> None:
        """Attach a redirection to the last command, as the shell does."""
        if not self._commands:
            return
        command = self._commands[-1]
        if node.type == "file_redirect":
            target = node.child_by_field_name("destination")
            path = self._word(target, depth) if target else ""
            operator = text_of(node).lstrip("1&")
            if operator.startswith("<"):
                command.words.append(path)
            elif operator.startswith(">") and not (path.isdigit() or path.startswith("/dev/")):
                command.writes.append(command.resolve(path))
            return
        for child in node.named_children:
            if child.type == "heredoc_body":
                command.stdin = text_of(child)
            elif node.type == "herestring_redirect":
                command.stdin = self._word(child, depth)
            else:
                self._visit(child, depth)
        if command.program in SHELLS:
            self._subshell(command.stdin, depth)

    def _command(self, node: Node, depth: int) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = _unwrapped([self._word(part, depth) for part in parts])
        if not words:
            return
        command = Command(words, self.directory)
        flag = next((word for word in words[1:] if re.fullmatch("-[a-z]*c", word)), None)
        if command.program in ("cd", "pushd"):
            self.directory = command.resolve([*command.operands(), "~"][0])[:_LONGEST_PATH]
        elif command.program == "eval":
            self._parse(" ".join(words[1:]), depth)
        elif flag and command.program in SHELLS:
            self._subshell(command.option(flag) or "", depth)
        else:
            self._commands.append(command)
            for redirect in node.children_by_field_name("redirect"):
                self._redirect(redirect, depth)

    def _subshell(self, script: str, depth: int) -> None:
        directory = self.directory
        self._parse(script, depth + 10)
        self.directory = directory

    def _word(self, node: Node, depth: int) -> str:
        """Expand one word, and record the commands that are substituted in it."""
        self._nodes_left -= 1
        if depth > _DEEPEST or self._nodes_left < 0:
            return ""
        word = self._expanded(node, depth)
        self._nodes_left -= len(word) // 200
        return word[:_LONGEST_WORD]

    def _expanded(self, node: Node, depth: int) -> str:
        text = text_of(node)
        match node.type:
            case "word":
                return _ESCAPED.sub(r"\1", text) if "\\" in text else text
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return text[2:-1].replace("\\n", "\n")
            case "simple_expansion" | "expansion":
                return self._variables.get(text.strip("${} "), text)
            case "command_substitution" | "process_substitution":
                self._visit(node, depth)
                return "$(...)"
            case "string":
                return self._quoted(node, depth + 1)
            case "concatenation" | "command_name":
                parts = (self._word(child, depth + 1) for child in node.children)
                return "".join(parts)
        return text

    def _quoted(self, node: Node, depth: int) -> str:
        """Expand a string in double quotes. Its line ends lie between its children."""
        source, parts, done = node.text or b"", [], 1
        for child in node.named_children:
            if child.type != "string_content":
                start = child.start_byte - node.start_byte
                parts += [_literal(source[done:start]), self._word(child, depth)]
                done = child.end_byte - node.start_byte
        return "".join([*parts, _literal(source[done:-1])])


def _literal(source: bytes) -> str:
    return _ESCAPED_IN_QUOTES.sub(r"\1", source.decode("utf-8", "replace"))


def _unwrapped(words: list[str]) -> list[str]:
    """Drop what only launches the real program, such as `timeout 30` or `python -m`."""
    start = 0
    while start < len(words):
        program, second = words[start].rpartition("/")[2], words[start + 1 : start + 2]
        valued: tuple[str, ...] = ()
        if program in _WRAPPERS:
            start, valued = start + 1, _WRAPPERS[program]
            if program == "xargs":
                words.append("$input")
        elif program in _RUNNERS and second == ["run"]:
            start, valued = start + 2, ("-n", "--name", "-p", "--prefix", "--with")
        elif program.startswith("python") and second == ["-m"]:
            start += 2
        elif program == "uv" and second == ["pip"]:
            start += 1
        else:
            break
        while start < len(words) and (words[start][:1] == "-" or _SETTING.match(words[start])):
            start += 2 if words[start] in valued else 1
    return words[start:]
