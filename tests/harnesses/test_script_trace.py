"""The steps of a trace are the same whether they are kept or made afresh for each pass."""

import pytest

from auditor.evidence.text import Cite
from auditor.harnesses import script_steps, script_trace
from auditor.harnesses.script_trace import APPLY, Steps, read_trace

LOG = """+ source /opt/conda/bin/activate
++ export PATH
+ cd /testbed
+ cat notes
no newline+ git apply -v -
Applied patch a.py cleanly.
+ eval true
+ : '>>>>> Start Test Output'
+ pytest"""


@pytest.fixture(autouse=True, params=[0, 100])
def _most_steps_kept(request, monkeypatch):
    monkeypatch.setattr(script_trace, "_MOST_STEPS_KEPT", request.param)


def steps_of(log, wanted=None):
    trace = read_trace("log", log.split("\n"))
    return Steps(trace, trace.marker, wanted)


def commands(steps):
    return [step.command for step in steps]


def test_each_command_has_its_output_and_silent_conda_is_left_out():
    steps = steps_of(LOG)
    assert [(step.cite, step.output.lines) for step in steps] == [
        (Cite("log", 3, "+ cd /testbed"), []),
        (Cite("log", 4, "+ cat notes"), ["no newline"]),
        (Cite("log", 5, "+ git apply -v -"), ["Applied patch a.py cleanly."]),
    ]
    assert commands(steps.with_output()) == ["+ cat notes", "+ git apply -v -"]
    assert commands(steps.with_output("+ c")) == ["+ cat notes"]
    assert commands(steps.after(next(iter(steps)))) == ["+ cat notes", "+ git apply -v -"]
    assert steps.last().command == "+ git apply -v -"


def test_only_the_wanted_commands_are_steps():
    assert commands(steps_of(LOG, APPLY.match)) == ["+ git apply -v -"]
    silent, none = steps_of(LOG, "+ cd /testbed".__eq__), steps_of(LOG, "+ make".__eq__)
    assert (bool(silent), bool(none), none.last()) == (True, False, None)


def test_many_refused_patches_share_one_search_for_supplied_files(monkeypatch):
    searches = []
    monkeypatch.setattr(script_steps, "_supplied_paths", lambda steps: searches.append(1) or set())
    refusal = "+ git apply --reject -\nerror: a.png: patch does not apply\n"
    faults = script_steps.step_faults(steps_of(f"{refusal * 3}>>>>> Start Test Output"))
    assert (len(faults), len(searches)) == (3, 1)
