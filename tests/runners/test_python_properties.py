import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.verdict.matching import match, near_matches
from tests.support.python_runners import CAPTURED, assert_no_summary_when_cut, captured, read

LINES = sorted({line for name in CAPTURED for line in captured(name).splitlines()})
PIECES = st.sampled_from(LINES) | st.binary(max_size=12)


def read_and_match(data):
    """Whatever is cited must be there."""
    if (report := read(data)) is None:
        return
    names = ["", "[", "a (b)", *(item.name[:-2] for item in report.observations)]
    assert set(match(names, report).observed) <= set(names)
    assert len(near_matches(names[-1], report)) <= 3
    for item in (*report.observations, *report.breakages):
        assert 1 <= item.cite.line <= data.count(b"\n") + 1


@given(st.lists(st.tuples(PIECES, st.sampled_from([b"\n", b"\n", b"\r\n", b""])), max_size=40))
def test_no_bytes_crash_a_parser(pieces):
    read_and_match(b"".join(piece + end for piece, end in pieces))


@given(st.sampled_from(CAPTURED), st.integers(0, 6000), st.integers(0, 200), PIECES)
def test_no_damage_crashes_a_parser(name, at, length, piece):
    log = captured(name)
    at %= len(log)
    read_and_match(log[:at] + piece + log[at + length :])


@pytest.mark.parametrize("name", CAPTURED)
def test_a_log_cut_before_its_summary_has_none(name):
    assert_no_summary_when_cut(captured(name))


@pytest.mark.parametrize(
    "log",
    [
        b"",
        b'Traceback (most recent call last):\n  File "run.py", line 1\nSyntaxError: bad\n',
        b"Unpacking libshop (1.2) ...\nSetting up libshop (1.2) ...\n",
        b"ERROR: file not found\n[ 50%] Built target shop\n3 packages in 0.51s\n",
        b"PASSED test_shop.py::test_a\n",
    ],
)
def test_output_of_no_known_runner(log):
    assert read(log) is None
