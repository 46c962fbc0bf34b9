"""Searching a log in its bytes must find what a search of its text would."""

import re

import pytest

from auditor.evidence.text import LONGEST_QUOTE, Cite
from auditor.harnesses.swebench import logged_messages
from auditor.harnesses.swebench.logged_messages import LoggedMessages

INFO = "2025-01-02 03:04:05,678 - INFO - "
WIDE = "\N{ROCKET}" * 500
LOG = f"""{INFO}Applied {WIDE}
{INFO}Applied again
caf\xe9 Error
  raise Applied
  raise Applied
{INFO}Error, and Error
{WIDE}Applied"""


@pytest.fixture(params=[("utf-8", 1), ("utf-8", 2048), ("utf-8-sig", 40), ("utf-16", 40)])
def log(request, monkeypatch):
    encoding, piece_size = request.param
    monkeypatch.setattr(logged_messages, "_PIECE_SIZE", piece_size)
    return LoggedMessages("log", LOG.encode(encoding))


def test_a_phrase_counts_only_at_the_start_of_a_message(log):
    assert log.cite(log.last(b"Applied")) == Cite("log", 2, f"{INFO}Applied again")
    assert log.cite(log.last(b"Error", b"Applied")).line == 6
    assert log.last(b"again") == -1


def test_a_message_ends_at_the_next_entry_or_with_the_file(log):
    at = log.last(b"Applied")
    assert list(log.lines_of_message(at)) == LOG.split("\n")[2:5]
    assert [cite.line for cite in log.cite_message(at)] == [2, 3, 4, 5]
    assert log.message_stream(at).cite(0) == Cite("log", 3, "caf\xe9 Error")
    assert log.find_in_message(b"raise", at) > at
    assert log.find_in_message(b", and", at) == -1
    assert log.end_of_message(log.last(b"Error")) == len(log)


def test_each_match_gives_the_start_of_its_line(log):
    starts = log.lines_with(re.compile("Error"))
    assert [log.line(at) for at in starts] == ["caf\xe9 Error", *[f"{INFO}Error, and Error"] * 2]


def test_text_is_cut_by_characters_and_not_by_bytes(log):
    assert log.cite(0).text == LOG[:LONGEST_QUOTE]
    assert log.text_before(len(log), 20) == LOG[-20:]
