"""One module for each test runner: lines in, observations out. Nothing here does I/O."""

import math
from collections.abc import Sequence

from auditor.evidence.report import Report
from auditor.evidence.text import Cite, Stream
from auditor.runners import (
    cargo,
    ctrf,
    go,
    gradle,
    jest,
    junit,
    maven,
    mocha,
    pytest,
    sympy,
    tap,
    unittest,
    vitest,
)
from auditor.runners.base import Runner

RUNNERS: dict[str, Runner] = {
    runner.name: runner
    for runner in (
        pytest.RUNNER,
        unittest.RUNNER,
        sympy.RUNNER,
        go.RUNNER,
        cargo.RUNNER,
        jest.RUNNER,
        vitest.RUNNER,
        mocha.RUNNER,
        tap.RUNNER,
        junit.RUNNER,  # Before the console output of the tools that write it: ties go to the first.
        ctrf.RUNNER,
        gradle.RUNNER,
        maven.RUNNER,
    )
}


def read_output(streams: Sequence[Stream]) -> Report | None:
    """The report of the runner that wrote this output, or `None` if no known runner did.

    A runner that starts while another is still going was started by one of its tests, and does
    not count. Of runners that ran one after another, the one that names most tests is taken.
    """
    reports = [report for runner in RUNNERS.values() if (report := runner.parse(streams))]
    if len(reports) < 2:
        return reports[0] if reports else None
    spans = [_span(report, streams) for report in reports]
    outermost = [
        report
        for report, (start, stop) in zip(reports, spans, strict=True)
        if not any(begin < start < end or (begin == start and stop < end) for begin, end in spans)
    ]
    return max(outermost, key=lambda report: len(report.observations))


_Place = tuple[float, int]


def _span(report: Report, streams: Sequence[Stream]) -> tuple[_Place, _Place]:
    def place(cite: Cite | None) -> _Place:
        for number, stream in enumerate(streams):
            if (
                cite
                and cite.file == stream.file
                and 0 <= cite.line - stream.first < len(stream.lines)
            ):
                return number, cite.line
        return math.inf, 0

    first = report.observations[0].cite if report.observations else report.summary
    return place(report.start or first), place(report.summary)
