"""Reads RSpec's JSON format, and the lines that SWE-bench Multilingual's scripts make of it.

Those scripts pipe the JSON through jq, which leaves one line for each example and no totals:

    adds - passed
    rounds - failed

jq prints only once it has read the whole document, so the last line stands in for a summary. Any
program could print such lines. They count only after a shell's trace of the jq command, or if they
carry RSpec's example ids, or if the stream holds nothing else.
"""

from collections.abc import Iterator, Sequence

from auditor.evidence.json_access import JsonObject, object_at, objects_at, raw_string_at
from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Status
from auditor.evidence.text import Stream
from auditor.runners.base import any_mentions, mentions
from auditor.runners.console_runs import ConsoleRun
from auditor.runners.documents import Document, count_at, error_of, json_documents

_STATUSES = {"passed": Status.PASSED, "failed": Status.FAILED, "pending": Status.SKIPPED}
_OPENING = r'\{\s*+"version": ?"\d[^"]{0,30}",\s*+"(?:messages|seed|examples)":'
_ANYWHERE, _AT_START = regex(_OPENING), regex(rf"\A\s*+{_OPENING}")
_JQ_COMMAND = regex(r"\++ jq .*\.examples\b")
# The end of "adds - ./spec/cart_spec.rb[1:1]".
_EXAMPLE_ID = regex(r"\./\S+\[[\d:]++\]")


def read_runs(streams: Sequence[Stream]) -> Iterator[ConsoleRun]:
    """A run for each JSON document, and one for each stream of jq's lines."""
    for stream in streams:
        if mentions(stream, '"examples":'):
            for document in json_documents(_unglued(stream), _AT_START, "description"):
                yield _read_document(document)
        if mentions(stream, " - passed", " - failed", " - pending") and (
            run := _read_jq_lines(stream, _jq_was_run(streams))
        ):
            yield run


def _unglued(stream: Stream) -> Stream:
    """Drop what the tests printed before the document on its own line."""
    return stream.with_lines(
        line[opening.start() :] if (opening := _ANYWHERE.search(line)) else line
        for line in stream.lines
    )


def _aliases(example: JsonObject) -> tuple[str, ...]:
    title, place = raw_string_at(example, "description").strip(), raw_string_at(example, "id")
    line = f"{raw_string_at(example, 'file_path')}:{count_at(example, 'line_number')}"
    return (title, f"{title} - {place}", place, line)


def _read_document(document: Document) -> ConsoleRun:
    run = ConsoleRun(document.text.cite(0))
    if document.root is None:
        return run
    for example in objects_at(document.root, "examples"):
        name = raw_string_at(example, "full_description").strip()
        raw = raw_string_at(example, "status")
        if raw in _STATUSES:
            cite, raised = document.cite(example), object_at(example, "exception")
            said = ": ".join(raw_string_at(raised, key) for key in ("class", "message") if raised)
            test = Observation(name, _STATUSES[raw], raw, cite, False, _aliases(example))
            run.tests.append(test._replace(error=error_of(cite, said)))
        else:  # The example called `exit`, and those after it never ran.
            run.crash = document.cite(example)
    summary = object_at(document.root, "summary")
    if count_at(summary, "errors_outside_of_examples_count"):
        run.breakages.append(Breakage("", run.start))
    if summary:
        failed, pending = count_at(summary, "failure_count"), count_at(summary, "pending_count")
        passed = count_at(summary, "example_count") - failed - pending
        run.finish(document.cite(summary), passed=passed, failed=failed, skipped=pending)
    return run


def _jq_was_run(streams: Sequence[Stream]) -> bool:
    return any_mentions(streams, ".examples") and any(
        _JQ_COMMAND.match(line) for stream in streams for line in stream.lines
    )


def _read_jq_lines(stream: Stream, traced: bool) -> ConsoleRun | None:
    tests, unfinished = [], None
    only_results, only_ids = True, True
    for index, line in enumerate(stream.lines):
        name, dash, raw = line.rpartition(" - ")
        if dash and raw.rstrip() in _STATUSES:
            title, _, place = name.rpartition(" - ")
            has_id = _EXAMPLE_ID.fullmatch(place) is not None
            only_ids &= has_id
            aliases = (title.strip(), place) if has_id else ()
            status = _STATUSES[raw.rstrip()]
            tests.append(Observation(name.strip(), status, raw, stream.cite(index), False, aliases))
        elif dash and not raw and tests:  # The example called `exit`, and so has no status.
            unfinished = stream.cite(index)
        elif line.strip() and not line.startswith("+ "):
            only_results = False
    if not (tests and (traced or only_results or only_ids)):
        return None
    return ConsoleRun(tests[0].cite, tests, summary=tests[-1].cite, crash=unfinished)
