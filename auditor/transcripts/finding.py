"""Finds the transcripts in a file, a folder or an archive."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.digest import digest_bytes
from auditor.evidence.patterns import regex
from auditor.evidence.text import wellformed
from auditor.files.archives import opened
from auditor.files.json_files import parse_object
from auditor.harnesses.discovery import every_folder
from auditor.harnesses.registry import harness_for
from auditor.transcripts import candidates, parts
from auditor.transcripts.harbor_trials import Trials
from auditor.transcripts.inspect_logs import samples_of
from auditor.transcripts.model import (
    Found,
    SeveralTranscriptsError,
    Source,
    TranscriptError,
    UnknownFormatError,
    Unreadable,
)
from auditor.transcripts.reading import (
    LARGEST_TRANSCRIPT,
    is_whole_transcript,
    read_transcript,
    records_of,
)

# Harnesses leave these in each of many thousands of folders, so they are never opened.
_OTHER_FILES = frozenset({"report.json", "result.json", "config.json", "ctrf.json"})
# OpenHands keeps its retries, and copies of its rows, beside the `output.jsonl` that was scored.
_SUPERSEDED = regex(r"output(?:\.critic_attempt_\d+|_errors|\.with_completions)\.jsonl")


def find_transcripts(path: Path, *, is_run: bool = False) -> Iterator[Found | Unreadable]:
    """Yield each transcript under `path`, one at a time and always in the same order.

    Other files are passed over. Raises `InputError` only if `path` itself cannot be opened. With
    `is_run` the path was given as a run, so a file need not be a transcript too.
    """
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist.", "Give a file, a folder or an archive.")
    with opened(Path(os.path.abspath(path))) as root:
        top = root if root.is_dir() else root.parent
        logs, files = _candidates(root)
        for log in logs:
            for sample in samples_of(log, _source(log, top)):
                yield from [sample] if isinstance(sample, Unreadable) else _read(*sample, True)
        trials = Trials(root, files)
        groups = parts.grouped(files, top)
        read: set[Path] = set()
        # A trial's own logs come last, and are needed only if Harbor's conversion is unreadable.
        for file in sorted(groups, key=lambda file: trials.converted_from(file) is not None):
            if trials.converted_from(file) in read:
                continue
            is_named = candidates.is_named_as_one(file.parent.name, file.name)
            expected = is_named or (file == root and not is_run)
            source = trials.placed(_source(file, top), file)
            for found in _in_file([file, *groups[file]], source, expected):
                if isinstance(found, Found):
                    read.add(file)
                yield found


def _candidates(root: Path) -> tuple[list[Path], list[Path]]:
    """Return the Inspect logs, and the other files that may be transcripts."""
    logs: list[Path] = []
    files: list[Path] = []
    claims = harness_for("inspect").claims
    is_folder = root.is_dir()
    for folder, every_name in every_folder(root):
        names = [name for name in every_name if not is_folder or name not in _OTHER_FILES]
        claimed = set(claims(folder, names))
        logs += sorted(claimed)
        files += [
            folder / name
            for name in names
            if not (claimed and folder / name in claimed)
            and not (_SUPERSEDED.match(name) and "output.jsonl" in names)
            and (not is_folder or candidates.may_be_one(folder, name))
        ]
    return logs, files


def _source(file: Path, top: Path) -> Source:
    inside = file.relative_to(top)
    names = (*reversed(inside.parts), top.name)
    return Source(wellformed(inside.as_posix()), names=tuple(map(wellformed, names)))


def _in_file(files: Sequence[Path], source: Source, expected: bool) -> Iterator[Found | Unreadable]:
    """Read the transcript in a file and its parts, or each one if the file has one on each line."""
    try:
        if _has_rows(files[0]):
            for number, row in enumerate(_lines(files[0]), 1):
                if b'"' in row or b"{" in row:  # Any other line is blank, or a comment.
                    place = replace(source, origin=f"{source.origin}, line {number}")
                    yield from _read(place, row, expected)
            return
        pieces = [candidates.whole(files[0])]
        room = LARGEST_TRANSCRIPT - len(pieces[0])
        for file in files[1:]:
            if room >= 0:  # Beyond that, what has been read is already refused as too large.
                pieces.append(candidates.whole(file))
                room -= len(pieces[-1])
        yield from _read(source, b"\n".join(pieces), expected)
    except TranscriptError as error:
        yield Unreadable(source, wellformed(error.problem))


def _has_rows(file: Path) -> bool:
    if not candidates.plain_name(file.name).endswith((".jsonl", ".ndjson")):
        return False
    rows = map(parse_object, islice(filter(bytes.strip, _lines(file)), 3))
    return any(map(is_whole_transcript, rows))


def _lines(file: Path) -> Iterator[bytes]:
    """Yield each line. Of one that is over the limit, only enough is kept to show that it is."""
    with candidates.content_of(file) as content:
        while line := content.readline(LARGEST_TRANSCRIPT + 1):
            yield line
            while line and not line.endswith(b"\n"):
                line = content.readline(2**22)


def _read(source: Source, data: bytes, expected: bool) -> Iterator[Found | Unreadable]:
    """Read one transcript. Well-formed JSON of another kind is reported only if `expected`."""
    try:
        transcript = read_transcript(data)
    except SeveralTranscriptsError:
        for number, record in enumerate(records_of(data), 1):
            place = replace(source, origin=f"{source.origin}, item {number}")
            yield from _read(place, json.dumps(record).encode(), expected)
        return
    except TranscriptError as error:
        if expected or not isinstance(error, UnknownFormatError):
            yield Unreadable(source, wellformed(error.problem))
        return
    # A working folder is the weakest sign: two runs can share one, and a task can be run in any.
    ids = [hint for hint in transcript.hints if hint and not hint.startswith("/")]
    folders = [
        part for hint in transcript.hints if hint.startswith("/") for part in hint.split("/")
    ]
    source = replace(
        source,
        ids=source.ids or ((transcript.task,) if transcript.task else ()),
        names=(*ids, *source.names),
        working_folders=tuple(filter(None, reversed(folders))),
        attempt=source.attempt or transcript.attempt,
        arm=source.arm or transcript.model,
        format=transcript.format,
        digest=digest_bytes(data),
    )
    yield Found(source, data, transcript)
