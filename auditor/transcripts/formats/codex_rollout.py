"""Reads the rollout that Codex saves for each session.

Its `response_item`s are the conversation. Its `event_msg`s repeat them for the screen, so they are
read only for tokens and for the way in which a turn ended.
"""

import re
from collections.abc import Iterator, Sequence

from auditor.evidence.json_access import JsonObject, int_at, object_at, string_at
from auditor.evidence.patterns import regex
from auditor.files.json_files import parse_object
from auditor.transcripts.base import TranscriptFormat, codex_tokens, text_of, total_tokens
from auditor.transcripts.conversation import Conversation, PendingCall
from auditor.transcripts.model import Tokens, Transcript

_STILL_RUNNING = regex(r"^Process running with session ID (\d{1,12})$", re.MULTILINE)
_HEADER = 300


def read(records: Sequence[JsonObject]) -> Transcript | None:
    """Read a session, followed by the rollouts of its subagents if it has any."""
    if not any(
        record.get("type") in ("session_meta", "response_item") or "record_type" in record
        for record in records
    ):
        return None
    reader = _Reader()
    tokens: list[Tokens] = []
    threads = list(_threads(records))
    for position, (session, thread) in enumerate(threads):
        subagent = (string_at(session, "id") or "subagent") if position else None
        for record in thread:
            if record.get("type") == "response_item":
                reader.add(object_at(record, "payload"), subagent)
            elif "payload" not in record:  # Until September 2025, items had no envelope.
                reader.add(record, subagent)
        tokens += _increments(thread, inherits=bool(position))
    session, own = threads[0]
    events = [string_at(record, "payload", "type") for record in own]
    ends = [event for event in events if event in ("task_complete", "turn_aborted")]
    contexts = (record for record in own if record.get("type") == "turn_context")
    return Transcript(
        "codex-rollout",
        reader.conversation.steps(),
        tokens=total_tokens(tokens),
        model=string_at(next(contexts, None), "payload", "model") or None,
        stopped="turn_aborted" if ends[-1:] == ["turn_aborted"] else None,
        hints=(string_at(session, "cwd"),),
    )


def _threads(records: Sequence[JsonObject]) -> Iterator[tuple[JsonObject, list[JsonObject]]]:
    """Split the records where a subagent's rollout starts, dropping its copy of the parent's."""
    session: JsonObject = {}
    thread: list[JsonObject] = []
    seen: set[str] = set()
    start = 0
    for record in records:
        payload = object_at(record, "payload")
        if record.get("type") == "session_meta" and string_at(payload, "id") not in seen:
            seen.add(string_at(payload, "id"))
            if session and object_at(payload, "source", "subagent"):
                yield session, thread
                session, thread = payload, []
                start = int_at(payload, "subagent_history_start_ordinal") or 0
            session = session or payload
        elif not start or (int_at(record, "ordinal") or 0) >= start:
            thread.append(record)
    yield session, thread


class _Reader:
    """Adds the items of the Responses API to a conversation."""

    def __init__(self) -> None:
        self.conversation = Conversation()
        self._running: dict[int, PendingCall] = {}

    def add(self, item: JsonObject, subagent: str | None) -> None:
        conversation = self.conversation
        kind, role, id = string_at(item, "type"), item.get("role"), item.get("call_id")
        if kind == "message" and role == "assistant":
            step = conversation.turn(subagent)
            if any(step.texts):
                step = conversation.say("agent", subagent=subagent)
            step.texts.append(text_of(item.get("content")))
        elif kind == "message":
            text = text_of(item.get("content"))
            conversation.say("user" if role == "user" else "system", text, subagent=subagent)
        elif kind == "reasoning":
            thought = text_of([item.get("summary"), item.get("content")])
            conversation.turn(subagent).thoughts.append(thought)
        elif kind.endswith("_call") and not (subagent and conversation.called(id)):
            name = string_at(item, "name") or kind.removesuffix("_call")
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            conversation.call(conversation.turn(subagent), id, name, arguments)
        elif kind.endswith("_call_output"):
            output = text_of(object_at(item, "output").get("content") or item.get("output"))
            conversation.answer(id, output, subagent=subagent)
            self._follow_process(conversation.called(id), output)

    def _follow_process(self, call: PendingCall | None, output: str) -> None:
        """Credit a slow command with the output that later calls of `write_stdin` wait for."""
        if call and call.name == "write_stdin" and isinstance(call.arguments, str):
            arguments = parse_object(call.arguments.encode(errors="replace"))
            started = self._running.get(int_at(arguments, "session_id") or 0)
            if started and not arguments.get("chars"):
                started.later_output.append(call.finished().output)
        elif call and (found := _STILL_RUNNING.search(output, 0, _HEADER)):
            self._running[int(found[1])] = call


def _increments(thread: Sequence[JsonObject], inherits: bool) -> Iterator[Tokens]:
    """Yield the growth of a running total that is often repeated, and may restart on resuming."""
    previous: Tokens | None = None
    for record in thread:
        info = object_at(record, "payload", "info")
        if "total_token_usage" not in info:
            continue
        total = codex_tokens(info["total_token_usage"])
        if previous is None and inherits:  # A subagent's total may start from its parent's.
            yield codex_tokens(info.get("last_token_usage"))
        elif previous is None or total.input < previous.input or total.output < previous.output:
            yield total
        else:
            cached = max(total.cached - previous.cached, 0)
            yield Tokens(total.input - previous.input, total.output - previous.output, cached)
        previous = total if total.total else previous


FORMAT = TranscriptFormat(
    rb'"type"\s*:\s*"(?:session_meta|response_item|event_msg)"|"record_type"\s*:\s*"state"', read
)
