"""The subject's command line, and the environment that it gets."""

import os
import shlex
import subprocess
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.patterns import regex

# A word that the shell takes as it stands, with or without quotes.
_PLAIN_WORD = regex(r"""\s*((?:[^\s'"\\;&|<>()$`*?~#]|'[^']*'|"[^"$`\\]*")+)(?=[\s;&|]|\Z)""")
_ASSIGNMENT = regex(r"\w+=")
# These would lead a subject to the ledger, to other tasks' source, or back to the study's folder.
_WITHHELD = frozenset(
    {"AUDITOR_LEDGER", "AUDITOR_CACHE", "PWD", "OLDPWD", "_"}
    | {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    | {"GIT_ALTERNATE_OBJECT_DIRECTORIES"}
)


def anchored(command: str, here: Path, checkout: Path | None = None) -> str:
    """Make `python agent.py` work from a checkout, by giving such files their whole path.

    Only the plain words at the start of the command are looked at, so never the target of a
    redirection. A file that the checkout has too means the checkout's.
    """
    words: list[str] = []
    position = 0
    while found := _PLAIN_WORD.match(command, position):
        (word,) = shlex.split(found[1])
        is_path = ("/" in word or ("." in word and words)) and not os.path.isabs(word)
        is_ours = is_path and os.path.isfile(here / word)
        if is_ours and not (checkout and os.path.lexists(checkout / word)):
            words.append(found[0].removesuffix(found[1]) + shlex.quote(str(here / word)))
        else:
            words.append(found[0])
        position = found.end()
    return "".join(words) + command[position:]


def require_startable(command: str, here: Path) -> None:
    """Refuse a command that cannot start, which would otherwise use up every cell of a plan."""
    if not command.strip() or "\0" in command:
        raise InputError("The subject's command is empty.", "Give one with --subject.")
    syntax = subprocess.run(["sh", "-n", "-c", command], capture_output=True, text=True)
    if syntax.returncode:
        problem = f"The shell cannot read the subject's command: {syntax.stderr.strip()}"
        raise InputError(problem, "Check the quotes in --subject.")
    first = _PLAIN_WORD.match(anchored(command, here))
    if first is None or _ASSIGNMENT.match(first[1]):
        return
    (program,) = shlex.split(first[1])
    look = ["sh", "-c", 'command -v -- "$1"', "sh", program]
    if "/" in program and os.path.isfile(program) and not os.access(program, os.X_OK):
        remedy = "Make it so with chmod +x, or name its interpreter first."
        raise InputError(f"The subject {program} is not executable.", remedy)
    if subprocess.run(look, capture_output=True).returncode:
        remedy = "Give --subject a program on PATH or a path to one, as in `python agent.py`."
        raise InputError(f"The subject's program {program} was not found.", remedy)


def environment() -> dict[str, str]:
    """Return the user's variables, which the subject needs for its model, less `_WITHHELD`."""
    return {name: value for name, value in os.environ.items() if name not in _WITHHELD}
