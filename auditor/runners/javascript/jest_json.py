"""Reads Jest's `--json` report, which Vitest's `json` reporter writes too.

    {"numTotalTestSuites": 1, "numPassedTests": 1, "testResults": [
      {"name": "/shop/cart.test.js", "status": "passed", "assertionResults": [
        {"ancestorTitles": ["cart"], "title": "adds", "status": "passed"}]}]}

Each entry of `assertionResults` is a test. A file that failed without a failed test is a breakage.
"""

import re
from collections import Counter
from collections.abc import Sequence

from auditor.evidence.json_access import JsonObject, objects_at, raw_string_at
from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Report, Status
from auditor.evidence.text import Stream, wellformed
from auditor.runners.base import mentions
from auditor.runners.collector import SEPARATOR, Collector
from auditor.runners.documents import (
    Document,
    count_at,
    error_of,
    json_documents,
    one_or_more_strings,
    without_output_before,
)

SIGNATURE = '"numTotalTestSuites"'
_OPENING = regex(r'\{"num(?:Failed|Total)TestSuites":')
WORDS = {"passed": Status.PASSED, "failed": Status.FAILED}


def documents(streams: Sequence[Stream]) -> list[Document]:
    """Every Jest JSON report in the streams, including truncated ones."""
    return [
        document
        for stream in streams
        if mentions(stream, SIGNATURE)
        for document in json_documents(
            without_output_before(stream, _OPENING), re.compile(SIGNATURE), "title"
        )
    ]


def report(documents: Sequence[Document]) -> Report | None:
    """One report for all the documents. A truncated document leaves it without a summary."""
    collector = Collector("jest")
    for document in documents:
        if document.root is None:
            collector.unfinished = True
        else:
            _read(collector, document, document.root)
    return collector.report()


def _read(collector: Collector, document: Document, root: JsonObject) -> None:
    named: Counter[Status] = Counter()
    for file in objects_at(root, "testResults"):
        collector.start_run()
        path, statuses = raw_string_at(file, "name"), Counter[Status]()
        for test in objects_at(file, "assertionResults"):
            word = raw_string_at(test, "status")
            titles = [
                *filter(None, one_or_more_strings(test, "ancestorTitles")),
                raw_string_at(test, "title"),
            ]
            status = WORDS.get(word, Status.SKIPPED)
            name = SEPARATOR.join([path[:1000], *titles])
            cite = document.cite(test)
            error = error_of(cite, "\n".join(one_or_more_strings(test, "failureMessages")))
            collector.add(Observation(name, status, wellformed(word), cite, error=error))
            statuses[status] += 1
        if file.get("status") == "failed" and not statuses[Status.FAILED]:
            error = error_of(document.cite(file), raw_string_at(file, "message"))
            collector.add_breakage(path, document.cite(file), error)
            if statuses:
                cite = document.cite(file)
                collector.add(Observation(path, Status.ERROR, "failed", cite, in_fixture=True))
        named += statuses
    totals = {
        Status.PASSED: count_at(root, "numPassedTests"),
        Status.FAILED: count_at(root, "numFailedTests"),
        Status.SKIPPED: count_at(root, "numPendingTests", "numTodoTests"),
    }
    collector.summary = document.cite(root)
    collector.reconcile(totals, named, collector.summary)
    if root.get("wasInterrupted") is True:
        collector.mark_crashed(collector.summary)
