"""Reads one transcript from its stored bytes, and from nothing else."""

import json

from auditor.errors import InputError
from auditor.evidence.json_access import JsonObject, objects_at
from auditor.evidence.patterns import regex
from auditor.files import limits
from auditor.transcripts.model import (
    SeveralTranscriptsError,
    Transcript,
    TranscriptError,
    UnknownFormatError,
)
from auditor.transcripts.registry import formats
from auditor.transcripts.rounds import ROUNDS, joined

LARGEST_TRANSCRIPT = 128 * 2**20
"""Bytes in one transcript, with its subagents' files. Real ones are seldom over 10 MiB."""

_BLANK = regex(r"[\s\ufeff]*+")
_VALUE = regex(r"\{|\[\s*+(?:[{\]]|\Z)")
_COPY_AGAIN = "Copy it again, once the agent has stopped writing it."


def read_transcript(data: bytes) -> Transcript:
    """Read a transcript in any known format. Raises `TranscriptError` with the cause."""
    if len(data) > LARGEST_TRANSCRIPT:
        raise too_large()
    records = records_of(data)
    rounds = records[0].get(ROUNDS) if len(records) == 1 else None
    if rounds and isinstance(rounds, list):
        each = [_read_records(objects_at(one)) for one in rounds]
        return joined(each, records[0].get("tests_given") is True)
    return _read_records(records)


def _read_records(records: list[JsonObject]) -> Transcript:
    # ATIF's further documents can be parts of the first, which its reader decides.
    if sum(is_whole_transcript(record) and "steps" not in record for record in records) > 1:
        raise SeveralTranscriptsError
    for name, format in formats().items() if records else ():
        transcript = format.read(records)
        if transcript and not transcript.steps:
            raise TranscriptError(f"It is in the format {name}, but has no steps.", _COPY_AGAIN)
        if transcript:
            return transcript
    raise UnknownFormatError(
        "It is in no known format of transcript.",
        f"Convert it to ATIF, or add a plug-in. The formats are {', '.join(formats())}.",
    )


def too_large() -> TranscriptError:
    """Build the error for a transcript that exceeds LARGEST_TRANSCRIPT."""
    return TranscriptError(
        f"It is larger than {limits.spelled(LARGEST_TRANSCRIPT)}, the limit for one transcript.",
        "Check that it is the right file, or remove the images from it.",
    )


def is_whole_transcript(record: JsonObject) -> bool:
    """Whether an object is a transcript, and not one of a transcript's events."""
    holds_steps = not record.keys().isdisjoint(("history", "steps", "messages", "trajectory"))
    return holds_steps and "type" not in record


def records_of(data: bytes) -> list[JsonObject]:
    """Parse JSON values that follow one another, and return their objects.

    Lines of plain text between them are passed over, since agents are often run with `2>&1`.
    """
    # One stray byte in a command's output is no reason to refuse all the rest.
    text = data.decode(limits.encoding_of(data), "replace")
    if _BLANK.fullmatch(text):
        raise TranscriptError("It is empty.", _COPY_AGAIN)
    decoder = json.JSONDecoder()
    records: list[JsonObject] = []
    position = 0
    while (position := _after_blanks(text, position)) < len(text):
        if not _VALUE.match(text, position):
            end = text.find("\n", position) % (len(text) + 1)
            line = text[position:end].rstrip()
            if line.endswith("}") and '":' in line:
                raise _damaged(text, position, "its start is missing")
            position = end
            continue
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise _damaged(text, error.pos, error.msg) from None
        except ValueError:
            raise _damaged(text, position, "a number is too long") from None
        except RecursionError:
            raise _too_deep() from None
        records += [value] if isinstance(value, dict) else objects_at(value)
    try:
        limits.check_depth(records, "It")
    except InputError:
        raise _too_deep() from None
    return records


def _after_blanks(text: str, position: int) -> int:
    found = _BLANK.match(text, position)
    return found.end() if found else position


def _damaged(text: str, position: int, cause: str) -> TranscriptError:
    line = text.count("\n", 0, position) + 1
    if "\n" not in text[position:].rstrip() and not text.rstrip().endswith(("}", "]")):
        return TranscriptError(f"It is cut short in line {line}.", _COPY_AGAIN)
    cause = cause.removesuffix(" at").removesuffix(" starting").lower()
    return TranscriptError(f"It is damaged or cut short in line {line}: {cause}.", _COPY_AGAIN)


def _too_deep() -> TranscriptError:
    error = limits.too_deep("It")
    return TranscriptError(error.problem, error.remedy)
