"""Reads Common Test Report Format (CTRF) JSON, as a file of its own or printed into a log.

    {"reportFormat": "CTRF", "results": {
      "summary": {"passed": 1, "failed": 0},
      "tests": [{"name": "test_cart.py::test_adds", "status": "passed"}]}}

Each entry of `results.tests` is a test, and `results.summary` gives the totals. A pass that is
marked `flaky` is recorded as a failure followed by a pass.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.evidence.json_access import JsonObject, object_at, objects_at, raw_string_at
from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Stream, wellformed
from auditor.runners.base import Runner, any_mentions
from auditor.runners.collector import Collector, plain_name
from auditor.runners.documents import (
    Document,
    count_at,
    error_of,
    json_documents,
    one_or_more_strings,
)
from auditor.runners.jvm.junit_names import could_name_a_test

# Either `"reportFormat": "CTRF"` or, since older reports lack that key, `"tool": {`.
_SIGNATURE = regex(r'"reportFormat"\s*+:\s*+"CTRF"|"tool"\s*+:\s*+\{')
# Any other status, including CTRF's `other`, becomes ERROR. As a skip it would let a suite pass.
_STATUSES = {
    "passed": Status.PASSED,
    "failed": Status.FAILED,
    "skipped": Status.SKIPPED,
    "pending": Status.SKIPPED,
}


def _observe(document: Document, test: JsonObject) -> Observation:
    name, word = raw_string_at(test, "name"), raw_string_at(test, "status")
    raw = raw_string_at(test, "rawStatus") or raw_string_at(test, "raw_status") or word
    status = _STATUSES.get(word, Status.ERROR)
    in_fixture = status is Status.FAILED and raw in ("setup_failed", "teardown_failed")
    if in_fixture:
        status = Status.ERROR
    elif status is Status.SKIPPED and raw == "xfailed":
        ran = "[NOTRUN]" not in raw_string_at(test, "message") + raw_string_at(test, "trace")
        status = Status.PASSED if ran else Status.SKIPPED
    suites = one_or_more_strings(test, "suite")
    aliases = (wellformed(" > ".join([*suites, name])),) if suites else ()
    cite = document.cite(test)
    trace, message = raw_string_at(test, "trace"), raw_string_at(test, "message")
    error = error_of(cite, trace) or error_of(cite, message)
    return Observation(name, status, wellformed(raw), cite, in_fixture, aliases, error)


def _read(collector: Collector, document: Document, results: JsonObject) -> None:
    collector.start_run()
    named: Counter[Status] = Counter()
    for test in objects_at(results, "tests"):
        observation = _observe(document, test)
        retried = test.get("flaky") is True and observation.status is Status.PASSED
        if retried:
            collector.add(observation._replace(status=Status.FAILED, raw="flaky"))
        collector.add(observation, same_test=retried)
        named[_STATUSES.get(raw_string_at(test, "status"), Status.ERROR)] += 1
    summary = object_at(results, "summary")
    totals = {
        Status.PASSED: count_at(summary, "passed"),
        Status.FAILED: count_at(summary, "failed"),
        Status.ERROR: count_at(summary, "other"),
        Status.SKIPPED: count_at(summary, "skipped", "pending"),
    }
    collector.summary = document.cite(summary)
    collector.reconcile(totals, named, collector.summary)


def _parse(streams: Sequence[Stream]) -> Report | None:
    if not any_mentions(streams, '"tool"', '"CTRF"'):
        return None
    collector = Collector("ctrf")
    for stream in streams:
        for document in json_documents(stream, _SIGNATURE, "name"):
            if document.root is None:
                text = document.text.string
                collector.unfinished |= '"CTRF"' in text or (
                    '"results"' in text and '"passed"' in text
                )
                continue
            results = object_at(document.root, "results")
            if "summary" in results and "tests" in results:
                _read(collector, document, results)
    return collector.report()


def _alternative_names(observation: Observation) -> Iterable[str]:
    name = plain_name(observation)
    if ".py::" in name:
        yield name.partition(" ")[0]


RUNNER = Runner(
    "ctrf",
    _parse,
    alternative_names=_alternative_names,
    could_name_a_test=could_name_a_test,
)
