"""Finds the files that belong to another's transcript: continuations, and subagents' files."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from auditor.evidence.json_access import string_at
from auditor.evidence.patterns import regex
from auditor.files.json_files import parse_object, read_both_ends
from auditor.transcripts.candidates import plain_name, whole
from auditor.transcripts.model import TranscriptError

_ATIF_REFERENCE = regex(
    rb'"(continued_trajectory_ref|trajectory_path)"\s*:\s*("(?:[^"\\]|\\.){1,1000}")'
)
_CLAUDE_SESSION = regex(rb'"sessionId"\s*:\s*"([^"]{1,100})"')
_CLAUDE_SIDECHAIN = regex(rb'"isSidechain"\s*:\s*(true|false)')
_CODEX_THREAD = regex(rb'"session_meta"\s*,\s*"payload"\s*:\s*\{[^{]{0,500}?"id"\s*:\s*"([^"]+)"')
_CODEX_PARENT = regex(rb'"parent_thread_id"\s*:\s*"([^"]{1,100})"')


def grouped(files: Sequence[Path], top: Path) -> dict[Path, list[Path]]:
    """Map each file that starts a transcript to its other files, none of them outside `top`."""
    children: dict[Path, list[Path]] = defaultdict(list)
    sessions: dict[bytes, list[Path]] = defaultdict(list)
    subagents: list[tuple[Path, bytes]] = []
    for file in files:
        ends = read_both_ends(file)
        if b'"ATIF' in ends or b'"step_id"' in ends:
            children[file] += _referred_to(file, top)
        elif plain_name(file.name).endswith(".jsonl"):
            own, parent = _session_ids(ends)
            if own:
                sessions[own].append(file)
            if parent:
                subagents.append((file, parent))
    for file, parent in subagents:
        for owner in _nearest(file, sessions[parent]):
            children[owner].append(file)

    is_part = {child for owner, parts in children.items() for child in parts if child != owner}
    groups = {file: _descendants(file, children) for file in files if file not in is_part}
    # Files that only refer to each other, in a circle, would otherwise vanish.
    kept = {part for parts in groups.values() for part in parts}
    return {file: groups.get(file, []) for file in files if file not in kept}


def _session_ids(ends: bytes) -> tuple[bytes, bytes]:
    """Return the id by which subagents refer to this file, and its parent's if it is one."""
    thread = _CODEX_THREAD.search(ends)
    if thread:
        parent = _CODEX_PARENT.search(ends.partition(b"\n")[0])
        return thread[1], parent[1] if parent else b""
    session, sidechain = _CLAUDE_SESSION.search(ends), _CLAUDE_SIDECHAIN.search(ends)
    if (
        session
        and sidechain
        and sidechain[1] == b"true"
        and sidechain.start() < ends.find(b"\n") % (len(ends) + 1)
    ):
        return b"", session[1]
    return session[1] if session else b"", b""


def _nearest(file: Path, owners: Sequence[Path]) -> list[Path]:
    """Of several copies of a session, return those that share the longest path with `file`."""
    shared = [len(os.path.commonpath([file, owner])) for owner in owners]
    most = max(shared, default=0)
    return [owner for owner, length in zip(owners, shared, strict=True) if length == most]


def _referred_to(file: Path, top: Path) -> list[Path]:
    """Return an ATIF trajectory's subagents' files, and then its continuation."""
    try:
        data = whole(file)
    except TranscriptError:
        return []
    found = []
    for _, quoted in sorted(_ATIF_REFERENCE.findall(data), key=lambda pair: pair[0], reverse=True):
        name = string_at(parse_object(b'{"path": %b}' % quoted), "path")
        # The path may be the one that it had in the agent's container.
        for place in (name, name.rpartition("/")[2]):
            path = Path(os.path.normpath(file.parent / place))
            if path.is_relative_to(top) and path.suffix == ".json" and os.path.isfile(path):
                found.append(path)
                break
    return found


def _descendants(file: Path, children: dict[Path, list[Path]]) -> list[Path]:
    order = [file]
    seen = {file}
    for owner in order:
        for child in children.get(owner, ()):
            if child not in seen:
                seen.add(child)
                order.append(child)
    return order[1:]
