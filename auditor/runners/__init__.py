"""One module for each test runner: lines in, observations out. Nothing here does I/O."""

from collections.abc import Sequence

from auditor.evidence.report import Report
from auditor.evidence.text import Stream
from auditor.runners import (
    cargo,
    ctest,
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
from auditor.runners.several import read_all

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
        junit.RUNNER,
        ctrf.RUNNER,
        gradle.RUNNER,
        maven.RUNNER,
        ctest.RUNNER,
    )
}


def read_output(streams: Sequence[Stream]) -> Report | None:
    """The report of the runner that wrote this output, or `None` if no known runner did.

    A runner that starts while another is still going was started by one of its tests, and does
    not count. Runners that ran one after another make one report.
    """
    return read_all(list(RUNNERS.values()), streams)
