"""Reads the output of the runners that are not Python's."""

from pathlib import Path

import pytest

from auditor.evidence.text import Stream
from auditor.runners import (
    RUNNERS,
    cargo,
    ctrf,
    go,
    gradle,
    jest,
    junit,
    maven,
    mocha,
    read_output,
    tap,
    vitest,
)
from auditor.verdict.matching import match

FOLDER = Path(__file__).resolve().parents[1] / "runners" / "other"
CAPTURES = sorted(path.name for path in FOLDER.iterdir() if path.name != "cargo-stderr.txt")
OTHERS = [m.RUNNER for m in (go, cargo, jest, vitest, mocha, tap, junit, ctrf, gradle, maven)]


def registered(action, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        for runner in OTHERS:
            patch.setitem(RUNNERS, runner.name, runner)
        return action(*arguments)


def capture(name):
    """What a real tool printed for a small project, less stack frames and machine details."""
    return (FOLDER / name).read_text(encoding="utf-8")


def streams(*outputs):
    return [Stream.of(f"log{number}", text.encode()) for number, text in enumerate(outputs)]


def read(*outputs):
    return registered(read_output, streams(*outputs))


def matched(names, report):
    return registered(match, names, report)


def outcomes(report, names):
    """What a list of these names gets: a status, `broken`, `debris` or `missing` for each."""
    matching = matched(names, report)
    found = dict.fromkeys(names, "missing")
    found |= dict.fromkeys(matching.broken, "broken") | dict.fromkeys(matching.debris, "debris")
    return found | {name: str(item.status) for name, item in matching.observed.items()}


def is_sound(report):
    """Whether the report is whole and at one with itself."""
    if report is None or report.summary is None:
        return False
    return not (report.crash or report.contradictions or matched([], report).conflicts)


def assert_gives(report, expected):
    assert is_sound(report)
    assert outcomes(report, list(expected)) == expected
