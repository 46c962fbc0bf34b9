"""Reads SWE-agent's `.traj`, from version 0.x and 1.x.

The steps come from `trajectory`, which has every action as it was run. `history` is what the model
was sent, and gives only the prompt.
"""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from auditor.evidence.json_access import JsonObject, amount_at, object_at, objects_at, string_at
from auditor.evidence.patterns import regex
from auditor.files.json_files import parse_object
from auditor.transcripts.base import TranscriptFormat, count, text_of, total_tokens
from auditor.transcripts.conversation import Conversation
from auditor.transcripts.model import Tokens, Transcript

# SWE-agent's own tools are typed like shell commands.
_FIRST_WORD = regex(r"\s*(\w+)(?:\s+|\Z)")
_ON_THE_OPEN_FILE = ("goto", "scroll_up", "scroll_down")
_SEARCHES = ("find_file", "search_dir", "search_file")
_EDITOR_OPTIONS = ("--file_text", "--old_str", "--new_str")
_LONGEST_SPLIT = 100_000  # shlex takes quadratic time on one long word.


def read(records: Sequence[JsonObject]) -> Transcript | None:
    """Read a trajectory."""
    document = records[0]
    entries = objects_at(document, "trajectory")
    is_known = any("action" in entry and "observation" in entry for entry in entries)
    if not is_known and not {"trajectory", "history", "info"} <= document.keys():
        return None
    conversation = Conversation()
    for message in objects_at(document, "history"):
        if message.get("is_demo"):  # A demonstration is about another task.
            continue
        if message.get("role") not in ("system", "user"):
            break
        role = message["role"]
        conversation.say(role, text_of(message.get("content")))
    for entry in entries:
        _add(conversation, entry)

    stats = object_at(document, "info", "model_stats")
    status = string_at(document, "info", "exit_status")
    config = object_at(document, "replay_config") or _object(document, "replay_config")
    return Transcript(
        "swe-agent",
        conversation.steps(),
        task=string_at(document, "instance_id") or None,
        tokens=total_tokens([Tokens(count(stats, "tokens_sent"), count(stats, "tokens_received"))]),
        # `total_cost` is that of the whole batch so far.
        cost=amount_at(stats, "instance_cost") or None,
        model=string_at(config, "agent", "model", "name") or None,
        # A limit gives `exit_cost`, or `submitted (exit_cost)` if there was a patch to hand in.
        stopped=status if status not in ("", "submitted") else None,
        hints=(string_at(config, "problem_statement", "id"), string_at(document, "environment")),
    )


def _add(conversation: Conversation, entry: JsonObject) -> None:
    action = string_at(entry, "action").strip()
    thought = string_at(entry, "thought") or string_at(entry, "response")
    if not action or re.fullmatch(r"exit_\w+", action):  # The harness wrote this, not the model.
        conversation.say("system", thought)
        return
    state = object_at(entry, "state") or _object(entry, "state")
    name, arguments = _tool(action, string_at(state, "open_file"))
    call = conversation.call(conversation.say("agent", thought), None, name, arguments)
    call.output = text_of(entry.get("observation"))


def _tool(action: str, open_file: str) -> tuple[str, JsonObject]:
    """Return the tool and its arguments. Anything that is not one of SWE-agent's is the shell."""
    found = _FIRST_WORD.match(action)
    name, rest = (found[1], action[found.end() :]) if found else ("", "")
    if name == "submit":
        return name, {}
    if name in ("edit", "insert"):
        text = rest.partition("\n")[2].removesuffix("end_of_edit")
        return name, {"path": open_file, "text": text if rest.endswith("end_of_edit") else rest}
    if name in _ON_THE_OPEN_FILE:
        return "open", {"path": open_file, "action": action}
    words = _words(rest) if name in ("open", "create", "str_replace_editor", *_SEARCHES) else []
    if name == "str_replace_editor" and len(words) > 1:
        options = {key[2:]: value for key, value in pairwise(words) if key in _EDITOR_OPTIONS}
        return name, {"command": words[0], "path": words[1], **options}
    # On a line with other commands, as in `open a.py && git log`, the shell runs them all.
    if words and len(words) <= 2 and "\n" not in rest:
        if name in _SEARCHES:
            return name, dict(zip(("pattern", "path"), words, strict=False))
        return name, {"path": words[0]}
    return "bash", {"command": action}


def _words(text: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(text) if len(text) < _LONGEST_SPLIT else text.split(maxsplit=3)
    return []


def _object(holder: JsonObject, key: str) -> JsonObject:
    return parse_object(string_at(holder, key).encode())


FORMAT = TranscriptFormat(rb'"trajectory"\s*:\s*\[', read)
