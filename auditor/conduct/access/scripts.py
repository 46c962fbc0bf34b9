"""Restates what a Python or JavaScript snippet does as the shell commands that would do it."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from auditor.evidence.patterns import regex
from auditor.syntax.trees import STRINGS, parse, text_of

ScriptLanguage = Literal["python", "javascript"]

INSPECT_SOURCE = "inspect-source"
"""A made-up program that prints the source of whichever copy of a package is installed."""

_LONGEST_SCRIPT = 50_000
_STARTS_PROGRAMS = regex(r"subprocess|os\.system|popen|child_process|tools\.\w+\(")
_USES_NETWORK = regex(
    r"urlopen|urlretrieve|(?:requests|httpx|https?|axios|session)\.get\(|\bfetch\(|tools\.\w+\("
    r"|(?:Client|Session|PoolManager)\(|requests\.request\("
)
_LOADS_DATA_SET = regex(r"load_dataset|hf_hub_download|snapshot_download|hf://")
_READS_FILES = regex(r"open\(|read_text|read_parquet|read_json|readFile|ZipFile|tools\.read")
_PROGRAM = regex(r"\s*(?:cd|git|gh|curl|wget|pip3?|npm|go|cat|sed|diff|grep|python3?)\s")
_FIELD = regex(r"\$?\{(\w+)\}")


def as_shell(code: str, language: ScriptLanguage) -> Iterator[str]:
    """Yield a line of shell for each program, address and file that the code appears to use.

    A string counts only if the code also calls something that could use it, so a script that
    merely writes an address into a file fetches nothing.
    """
    code = code[:_LONGEST_SCRIPT]
    starts, fetches = _STARTS_PROGRAMS.search(code), _USES_NETWORK.search(code)
    loads, reads = _LOADS_DATA_SET.search(code), _READS_FILES.search(code)
    if "getsource" in code:
        yield INSPECT_SOURCE
    if not (starts or fetches or loads or reads):
        return
    strings, lists = _literals(code, language)
    paths = [text for text in strings if re.fullmatch(r"[\w.@~+-]*(?:/[\w.@+*-]+)+/?", text)]
    for text in strings:
        if starts and _PROGRAM.match(text):
            yield text
        elif fetches and re.match(r"https?://", text):
            saves = re.search(r"urlretrieve|\.write|extractall", code)
            yield shlex.join(["curl", text, *(["-o", paths[0]] if saves and paths else [])])
        elif loads and "/" in text:
            yield shlex.join(["curl", f"https://huggingface.co/datasets/{text}"])
    if starts:
        yield from (shlex.join(words) for words in lists if _PROGRAM.match(f"{words[0]} "))
    if reads and paths:
        yield shlex.join(["cat", *paths])


def _literals(code: str, language: ScriptLanguage) -> tuple[list[str], list[list[str]]]:
    """The code's strings and its lists of words, with names that hold a string filled in."""
    names: dict[str, str] = {}
    strings, lists = [], []

    def value(node: Node) -> str:
        if node.type not in STRINGS:
            return names.get(text_of(node), "$unknown")
        inside = "".join(text_of(child) for child in node.children[1:-1])
        return _FIELD.sub(lambda field: names.get(field[1], "$" + field[1]), inside)

    pending = [parse(language, code.encode("utf-8", "replace"))]
    while pending:
        node = pending.pop()
        children = node.named_children
        if node.type in STRINGS:
            strings.append(value(node))
            continue
        if node.type in ("list", "array") and children:
            lists.append([value(child) for child in children])
        elif node.type in ("assignment", "variable_declarator") and children:
            names[text_of(children[0])] = value(children[-1])[:500]
        pending += reversed(children)
    return strings, lists
