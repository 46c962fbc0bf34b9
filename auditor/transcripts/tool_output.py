"""Takes what a command printed out of the wrapping that an agent's shell tool puts around it."""

import re

from auditor.evidence.json_access import int_at, string_at
from auditor.evidence.patterns import regex
from auditor.files.json_files import parse_object

_MINI = regex(r"(?:<exception>.*?</exception>\s*)?<returncode>(-?\d+)</returncode>\s*", re.S)
_CODEX = regex(r"(?:Chunk ID|Exit code|Wall time): .*\n(?:[A-Z].*\n){0,5}?Output:\n?")
_CODEX_STATUS = regex(r"(?:Exit code:|Process exited with code) (-?\d+)")
_PRINTED = ("stdout", "output", "output_head", "output_tail", "stderr", "text")
_STATUSES = ("returncode", "exit_code", "exitCode")


def unwrapped(output: str) -> tuple[str, bool | None]:
    """Return what was printed, and whether the command failed if the wrapping says so."""
    found = _MINI.match(output)
    if found:
        printed = output[found.end() :].removeprefix("<output>\n").removesuffix("</output>")
        return printed, found[1] != "0"
    found = _CODEX.match(output)
    if found:
        status = _CODEX_STATUS.search(found[0])
        return output[found.end() :], status[1] != "0" if status else None
    return _from_json(output) if output.startswith("{") else (output, None)


def _from_json(output: str) -> tuple[str, bool | None]:
    result = parse_object(output.encode())
    statuses = [
        int_at(holder, key) for holder in (result, result.get("metadata")) for key in _STATUSES
    ]
    status = next((status for status in statuses if status is not None), None)
    # With no exit status, this is more likely a JSON file that the command itself printed.
    if status is None or result.keys().isdisjoint(_PRINTED):
        return output, None
    return "\n".join(filter(None, (string_at(result, key) for key in _PRINTED))), status != 0
