"""A long log is held in pages, which must read exactly as the list of a short log does."""

import json
import random
import tracemalloc

import pytest

import auditor
from auditor.evidence import paged_lines, text
from auditor.evidence.paged_lines import PagedLines, editable
from auditor.evidence.text import Stream
from auditor.harnesses.terminal_bench import panes
from tests.golden import cases
from tests.support import layouts, runs

PIECES = (
    *(b"\n", b"\n", b"\n\n", b"\r\n", b" \n", b"\r", b"ok", b"a longer word", b"\x1b[31m", b"\x1b"),
    *(b"\xff", b"\xe2\x82", "\N{ROCKET}\N{REPLACEMENT CHARACTER}".encode()),
)


def page_everything(monkeypatch, size):
    monkeypatch.setattr(text, "_MOST_LISTED_BYTES", 0)
    for module in (text, paged_lines):
        monkeypatch.setattr(module, "PAGE_SIZE", size)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    file, _ = cases.runners(tmp_path_factory.mktemp("logs"))
    records = map(json.loads, file.read_text().splitlines())
    return {one["task"]: one["stdout"] for one in records if "targets" not in one}


@pytest.mark.parametrize("long_line_bytes", [4, 1000])
def test_pages_read_as_a_list_does(monkeypatch, long_line_bytes):
    monkeypatch.setattr(paged_lines, "_LONG_LINE_BYTES", long_line_bytes)
    chance = random.Random(1)
    files = [b"".join(chance.choices(PIECES, k=chance.randint(1, 60))) for _ in range(200)]
    files += [
        one.decode(errors="replace").replace("\n", end).encode(encoding)
        for one in files[:20]
        for encoding, end in (("utf-16", "\n"), ("utf-8-sig", "\n"), ("utf-8", "  \n"))
    ]
    listed = [Stream.of("log", data) for data in files]
    page_everything(monkeypatch, 8)
    for data, expected in zip(files, listed, strict=True):
        stream = Stream.of("log", data)
        assert type(stream.lines) is PagedLines
        assert list(stream.lines) == expected.lines
        start, stop = chance.randint(-5, 9), chance.choice([None, -1, 4, 12])
        part, wanted = stream.part(start, stop), expected.part(start, stop)
        assert "\n".join(part.texts()) == wanted.text
        at = chance.randint(0, len(expected.text))
        for phrase in (expected.text[at : at + 12] or "x", "\nok", "ok\n"):
            assert part.mentions([phrase]) == (phrase in wanted.text)
        edited, lines = editable(part.lines), list(wanted.lines)
        for index in chance.choices(range(len(lines)), k=len(lines)):
            edited[index] = lines[index] = f"line {index}"
        assert edited == lines
        assert editable(edited) == lines
        assert [part.lines[index] for index in range(len(lines))] == wanted.lines


def test_a_long_line_is_cleaned_as_a_short_one_is(monkeypatch):
    data = b"a\n\x1b[32m 50%\r\xe2\x1b[0m\x82\xac done\r\x1b[K\r\nb"
    expected = ["a", " 50%\r\ufffd\ufffd\ufffd done", "b"]
    assert Stream.of("log", data).lines == expected
    page_everything(monkeypatch, 8)
    assert list(Stream.of("log", data).lines) == expected


def test_copies_share_a_long_line_until_one_edits_it(monkeypatch):
    page_everything(monkeypatch, 8)
    monkeypatch.setattr(paged_lines, "_LONG_LINE_BYTES", 8)
    lines = PagedLines.of(["a", "x" * 20, "b"])
    copy = editable(lines)
    assert copy[1] is lines[1]
    copy[1] = "y" * 20
    assert (list(copy), list(lines)) == (["a", "y" * 20, "b"], ["a", "x" * 20, "b"])


def test_every_runner_gives_the_same_verdict_from_pages(logs, monkeypatch):
    every = [*logs.values(), *map(runs.script_output, list(logs.values())[::5])]
    expected = [auditor.judge(log, {}).verdict for log in every]
    page_everything(monkeypatch, 200)
    assert [auditor.judge(log, {}).verdict for log in every] == expected


def test_a_command_on_a_screen_is_found_wherever_the_pages_end(monkeypatch):
    page_everything(monkeypatch, 8)
    command = layouts.TEST_COMMAND
    for edge in range(1, len(command) - 1):
        screen = f"{command}earlier\n{'x' * 3 * edge}\n{command[:edge]}\n{command[edge:]}a\nb\n"
        output = panes.tests_output(Stream.of("pane", screen.encode()))
        assert (output.first, list(output.lines)) == (6, ["a", "b"]), edge


def bytes_for_each_byte(log, at, noise):
    """How much the peak of memory rises for each further byte of noise at this place."""

    def peak(count):
        data = (log[:at] + noise * count + log[at:]).encode()
        tracemalloc.start()
        try:
            auditor.judge(data, {})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    auditor.judge(log, {})  # Whatever is loaded on first use is no part of the growth.
    return (peak(2400) - peak(1200)) / (1200 * len(noise.encode()))


@pytest.mark.parametrize(
    ("noise", "before"),
    [
        ("xy\n", "collected"),
        ("\n\n\n", "collected"),
        ("\N{ROCKET} x\n", "+ : '>>>>> End"),
        ("\x1b[0mx\r\n", "+ pytest"),
        ("PASSED a.py::test\n", "collected"),
        ("ERROR: no route\n", "Successfully"),
        ("+ sleep 1\n", "+ git apply"),
    ],
)
def test_noise_in_a_script_takes_little_memory(monkeypatch, noise, before):
    page_everything(monkeypatch, 512)
    monkeypatch.setattr(text, "MOST_CITED", 100)
    monkeypatch.setattr("auditor.harnesses.script_trace._MOST_STEPS_KEPT", 100)
    assert bytes_for_each_byte(runs.PASSING, runs.PASSING.index(before), noise) < 3


@pytest.mark.parametrize(
    ("name", "after", "noise"),
    [
        ("django5", " ... ok\n", "ok\n"),
        ("sympy-verbose", " ok\n", "xy\n"),
        ("cargo-mixed.txt", " ... ok\n", "xy\n"),
        ("googletest-mixed", "[ RUN ", "xy\n"),
        ("doctest-xml-mixed", "<TestCase", "xy\n"),
        ("mocha-spec.txt", "cart", "xy\n"),
    ],
)
def test_what_a_test_prints_takes_little_memory(logs, monkeypatch, name, after, noise):
    page_everything(monkeypatch, 512)
    at = logs[name].index("\n", logs[name].index(after)) + 1
    assert bytes_for_each_byte(logs[name], at, noise) < 3


def test_a_log_of_many_short_lines_is_paged_although_it_is_small():
    assert type(Stream.of("log", b"\n" * 300_000).lines) is PagedLines
    assert type(Stream.of("log", b"\n" * 1000).lines) is list
