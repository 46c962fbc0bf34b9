"""Reads the screens that `tb` copies from tmux, with their prompts and their wrapped lines."""

import re
from collections import deque
from collections.abc import Sequence
from itertools import chain

from auditor.evidence.paged_lines import editable
from auditor.evidence.patterns import regex
from auditor.evidence.text import Stream
from auditor.harnesses.setup_signs import COMMAND_FAILED
from auditor.harnesses.subject_errors import api_failed, hit_own_limit, telling_words, was_cut_off

_WIDTH = 160


def _wrappable(text: str) -> re.Pattern[str]:
    """Match `text` wherever the screen's edge breaks it. tmux drops a space at the edge."""
    return regex("\n?".join(" ?" if letter == " " else re.escape(letter) for letter in text))


# The harness types this after each command, to learn when the command has ended.
_TYPED = _wrappable("; tmux wait -S done")
_TEST_COMMAND = _wrappable("/run-tests.sh; tmux wait -S done")
_AGENTS_SHELL = ("/installed-agent/", "/agent.cast")
_PROMPT = regex(r"[#$%>]\s*$")
# Output with no last newline leaves the prompt at the end of its last line.
_GLUED_PROMPT = regex(r"(?<=\S)root@[\w.-]++:\S{1,200}# ?$")
_RESULT_WORDS = ("PASSED ", "FAILED ", "ERROR ", "XFAIL ", "XPASS ", "SKIPPED ")
_PROGRESS = regex(r"\[ *\d+%\]$")

_LAST_LINES = 6
_LONGEST_REFUSAL = 3
# How a program reports an error, unlike an agent's prose, which may discuss rate limits too.
_ERROR_REPORT = regex(
    r'(?:^\W{0,4}|\bERROR\b.{0,60}?|"result": ?")'
    r"(?:[\w.]{0,80}(?:Error|Exception)\b|API Error|Invalid API key|Credit balance)"
)


def tests_output(pane: Stream) -> Stream | None:
    """Return what follows the test command, or `None` if the command never reached the screen.

    Some tasks run their tests in the agent's shell, below any test runs of the agent's own.
    """
    after = _after_last(_TEST_COMMAND, pane)
    if after is not None:
        return _with_whole_names(_with_prompt_apart(after))
    # Long output pushes the command out of the history, and everything of the agent's with it.
    shared = _after_last(_TYPED, pane) is not None or pane.mentions(_AGENTS_SHELL)
    return None if shared else _with_whole_names(pane)


def ends_at_prompt(pane: Stream) -> bool:
    """Whether the last command on the screen had ended."""
    return any(_PROMPT.search(cite.text) for cite in pane.cite_end())


def what_stopped(pane: Stream) -> str:
    """Return the words that show an installed agent was cut off, or "" if its screen has none.

    The harness never learns such an agent's exit status, so it records no failure for these.
    """
    printed = _after_last(_TYPED, pane) or pane
    lines = printed.with_lines(filter(str.strip, printed.lines)).lines
    ended = ends_at_prompt(printed)
    if ended:
        lines = lines[:-1]
    if ended and printed is not pane and lines:
        crashed = lines[0].startswith("Traceback (") and was_cut_off(lines[0])
        if crashed and _ERROR_REPORT.match(lines[-1]) and len(lines) < 100:
            return "" if hit_own_limit(lines[-1]) else telling_words(f"{lines[0]}\n{lines[-1]}")
        if len(lines) <= _LONGEST_REFUSAL:
            for line in lines:
                if COMMAND_FAILED.match(line) or "ModuleNotFoundError" in line:
                    return line[:_WIDTH]
    last = _unwrapped(lines[-10 * _LAST_LINES :])[-_LAST_LINES:]
    errors = "\n".join(
        line[found.start() :] for line in last if (found := _ERROR_REPORT.search(line))
    )
    return telling_words(errors) if api_failed(errors) else ""


def _after_last(command: re.Pattern[str], pane: Stream) -> Stream | None:
    """The lines below the last match. A long pane comes in pieces, which a match may straddle."""
    below, lines_before, overlap = None, 0, ""
    for piece in pane.texts():
        text = overlap + piece
        for found in deque(command.finditer(text), 1):
            below = lines_before + text.count("\n", 0, found.end()) + 1
        overlap = f"{text[-_WIDTH:]}\n"
        lines_before += text.count("\n") + 1 - overlap.count("\n")
    return None if below is None else pane.part(below)


def _with_prompt_apart(output: Stream) -> Stream:
    for last in output.cite_end():
        index = last.line - output.first
        if prompt := _GLUED_PROMPT.search(output.lines[index]):
            printed = output.lines[index][: prompt.start()]
            return output.with_lines(chain(output.lines[:index], [printed, prompt[0]]))
    return output


def _unwrapped(lines: Sequence[str]) -> list[str]:
    return "".join(line if len(line) == _WIDTH else f"{line}\n" for line in lines).splitlines()


def _with_whole_names(output: Stream) -> Stream:
    """Join each of pytest's results that the screen's edge broke, keeping the lines' numbers.

    Long names that differ only at their ends would otherwise read as one test.
    """
    lines = editable(output.lines)
    pieces: dict[int, list[str]] = {}
    start = None  # The index of the result that the previous line left unfinished.
    for index, line in enumerate(output.lines):
        if start is not None and not line.startswith((*_RESULT_WORDS, "===", "!!!")):
            pieces.setdefault(start, [lines[start]]).append(line)
            lines[index] = ""
        else:
            is_result = line.startswith(_RESULT_WORDS) or "::" in line.partition(" ")[0]
            start = index if is_result else None
        if len(line) != _WIDTH or line.endswith("...") or _PROGRESS.search(line):
            start = None
    for index, broken in pieces.items():
        lines[index] = "".join(broken)
    return Stream(output.file, lines, output.first)
