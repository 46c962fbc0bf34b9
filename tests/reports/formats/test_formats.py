"""Names from logs stay text in every format."""

import csv
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from auditor.evidence.wording import percent
from auditor.reports.blocks import (
    FORMATS,
    Bullets,
    Grid,
    Heading,
    Paragraph,
    Verbatim,
    printable,
    render,
)
from tests.support.runs import RATE_LIMITED, StoredRun, pytest_output, script_output
from tests.support.services import unavailable

NAMES = [
    "=HYPERLINK(1)",
    '-2+3,"x"',
    "@SUM(1)",
    "<img src=x onerror=alert(1)> ]]> &amp;",
    "[a](b) ![c](d) | *e* _f_ `g` ``` $h$",
    r"\input{secret} \end{tabular} % # & ~ ^^5c --- \\[1]",
    "\x1b[2J\x1b]0;title\x07\x9b\x08\u202e",
    "a\n::error::forged\r%0A",
    "::stop-commands::x ##[error]y ##vso[task.complete]",
    "[red]x[ :smile: 価格 😀 ð",
]
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def outputs(cli, home):
    """What each command prints in a format, for a run with hostile names in every place."""
    test = "t.py::test[" + " ".join(NAMES[:6]) + "]"
    run = StoredRun(home, NAMES[3], NAMES[5])
    run.add("a__b-1", script_output(pytest_output({test: "FAILED"})), FAIL_TO_PASS=[test])
    for name in NAMES:
        run.add(f"{name}__x-1", None, RATE_LIMITED, claimed=True, repo=name)
    reason = json.dumps(" ".join(NAMES), ensure_ascii=False)
    (home / "audit.toml").write_text(f'[[exclusions]]\ntask = "@SUM(1)__x-1"\nreason = {reason}')
    cli("audit", "logs", "--tasks", run.tasks)

    def printed(format):
        commands = []
        if format in (*FORMATS, "json"):
            commands += [["table"], ["table", "--by", "repository"], ["cells"]]
        if format in ("text", "markdown", "json"):
            commands += [["explain", "a__b-1"], ["explain", f"{NAMES[8]}__x-1"]]
        if format not in ("latex", "csv"):
            commands += [["check"]]
        texts = [
            cli(name, run.name, *rest, "--format", format, status=int(name == "check")).stdout
            for name, *rest in commands
        ]
        assert not CONTROLS.search("".join(texts))
        return texts

    return printed


def test_text_gives_no_order_to_a_terminal_or_a_ci_server(outputs):
    text = "".join(outputs("text"))
    assert r"\x1b[2J" in text
    assert NAMES[9] in text
    assert not re.search(r"^\s*::|##(vso)?\[", text, re.MULTILINE)


def test_json_keeps_names_exactly(outputs):
    cells = json.loads(outputs("json")[2])
    assert {cell["repository"] for cell in cells} >= set(NAMES)


def inline_tokens(markdown):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    assert not any(token.type == "html_block" for token in tokens)
    return [child for token in tokens for child in token.children or ()]


def test_markdown_holds_no_markup_of_theirs(outputs):
    tokens = inline_tokens("\n".join(outputs("markdown")))
    assert {token.type for token in tokens} == {"text"}
    assert {token.content for token in tokens} >= {f"{printable(name)}__x-1" for name in NAMES}


@given(st.text("\\`*_[]()<>|~&#+-=!1. a\n", min_size=1).filter(lambda text: text.strip()))
def test_markdown_gives_back_any_text(text):
    blocks = [Heading(text), Paragraph(text), Bullets([text]), Grid([text], [[text]])]
    shown = [token.content for token in inline_tokens(render(blocks, "markdown"))]
    assert shown == [printable(text).strip()] * 5


def test_csv_holds_no_formula_and_no_order_to_a_ci_server(outputs):
    for text in outputs("csv"):
        rows = list(csv.reader(io.StringIO(text)))
        assert len(set(map(len, rows))) == 1
        assert not any(field.startswith(tuple("=+-@")) for row in rows for field in row)
        assert not re.search(r"^\s*::|##(vso)?\[", text, re.MULTILINE)
    assert "'=HYPERLINK(1)__x-1" in text


def test_junit_is_well_formed(outputs):
    (suite,) = ElementTree.fromstring(outputs("junit")[0])
    assert suite.get("name") == NAMES[3]
    assert len(suite) == len(NAMES) + 2


def test_annotations_cannot_be_forged(outputs):
    lines = outputs("github")[0].splitlines()
    assert [line.split("::")[1].rpartition(" ")[2] for line in lines] == [
        "registry_rate_limit",
        "no_image",
        "no_controls",
    ]
    assert "%250A" in lines[0]


def test_latex_keeps_the_quotes_of_code_straight():
    assert r"name = \symbol{34}a\_b\symbol{34}" in render([Verbatim(['name = "a_b"'])], "latex")


def test_latex_compiles(outputs, home):
    if not shutil.which("pdflatex"):
        unavailable("pdflatex is not installed")
    every = "".join(map(chr, range(0x250)))
    blocks = [Heading(every), Bullets([]), Bullets(NAMES), Verbatim(["", every, *NAMES])]
    body = "\n".join([*outputs("latex"), render(blocks, "latex")])
    assert "-{}-{}-" in body
    (home / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper.tex"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:]


def test_text_wraps_prose_and_keeps_names_whole():
    name = "tests/" + "long_" * 30
    assert name in render([Grid(["Status", "Target"], [["FAILED", name]])], "text")
    wrapped = render([Grid(["Category", "Meaning"], [["a", "word " * 50]])], "text")
    assert max(map(len, wrapped.splitlines())) <= 100


def test_only_none_and_all_are_shown_as_0_and_100_percent():
    assert list(map(percent, (0, 0.0001, 0.9999, 1))) == ["0.0%", "0.01%", "99.99%", "100.0%"]
