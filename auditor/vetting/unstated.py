"""Finds names and messages that the tests demand, and that a subject could only guess.

Only the two patches are read, so "new" means that no unchanged or removed line of either has it.
It may still exist elsewhere in the project, which is why the finding is never more than suspect.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from auditor.conduct.matching import WORD, code_files
from auditor.evidence.annotation import AnnotationFinding
from auditor.evidence.patches import changes
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.evidence.text import LONGEST_QUOTE, Cite
from auditor.evidence.wording import some
from auditor.vetting.code_tokens import HunkSide, Token, runs_of, sides_of
from auditor.vetting.inputs import GOLD, TEST_PATCH

_DEFINITION = regex(
    r"\b(?:def|class|fn|function|interface|struct|enum|trait|type|func(?: ?\([^()]*+\))?) ++"
    r"(?:self\.)?(\w++)"
    r"|^(?:export |pub |const |var |let |static )*+(\w++) *+(?::[^=]*+)?=(?!=)"
    r"|\b(?:public|protected) [^=(]*?\b(\w++)\("
)
_ATTRIBUTE = regex(r"\b(?:self|this)\.(\w++) *+=(?!=)")
_CONSTRUCTORS = frozenset({"__init__", "constructor"})
_SIGNATURE = regex(r"\bdef (\w++)\((.*)")
_RAISED = regex(
    r"\b(?:raise |throw new |warn\([^()]{0,200}?)(?:\w++\.)*+(\w+(?:Error|Exception|Warning))\b"
)
_PARAMETER = regex(r"(\w++)(?:: [^,=]*+)? ?=(?!=)")
_ASSIGNED = regex(r"^\s*+(\w++) *+=(?!=)|\bas (\w++)")
# An option such as `--co`, or a code such as `fields.E009`.
_KEY = regex(r"--?[a-zA-Z][\w-]*+|[\w.]*[A-Z]\d{3,}")
# Most keys are those of data that exists. A setting is one that the author chose.
_SETTING = regex(r"(?i)config|setting|\b(?:add|register|define|declare)\w{0,40}\(")
_PLACEHOLDER = regex(r"%(?:\(\w*+\))?[sdrv]|\$?\{[^{}]*+\}")
# Wording that an author chose. A path, a media type or markup is fixed by someone else.
_LABEL = regex(r"[A-Z][a-z]{3,}+|[A-Za-z]{2,}+(?:[ -][a-z]{2,}+){1,2}")
_MESSAGE = 3
"""This many words in a row are not the same by chance."""
_MOST_CITED = 5


class _Demand(NamedTuple):
    what: str
    in_tests: int
    in_gold: int
    """Like `in_tests`, a line number of that patch."""


def unstated_findings(task: Task, stated: str) -> Iterator[AnnotationFinding]:
    """Yield one finding for all that the tests need and that the text `stated` does not give."""
    gold_files, test_files = code_files(changes(task.patch)), changes(task.test_patch)
    gold, tests = sides_of(gold_files, "+"), sides_of(test_files, "+")
    hunks = [hunk for file in (*gold_files, *test_files) for hunk in file.hunks]
    old = (line for hunk in hunks for line in (hunk.heading, *hunk.lines) if line[:1] != "+")
    known = "\n".join([stated, *old])
    demands = [*_names(gold, tests, known), *_keys(gold, tests, known)]
    removed = (line for file in gold_files for _, line in file.removed)
    demands += list(_messages(gold, tests, known)) or _labels(gold, tests, known)
    demands += _exceptions(gold, tests, "\n".join([stated, *removed]))
    unique = list({demand.what: demand for demand in reversed(demands)}.values())[::-1]
    if unique:
        quoted = some([f'"{demand.what}"' for demand in unique], _MOST_CITED)
        detail = f"The tests need {quoted}, which the gold patch adds and the statement lacks."
        lines = {TEST_PATCH: task.test_patch.split("\n"), GOLD: task.patch.split("\n")}
        cites = dict.fromkeys(
            Cite(name, number, lines[name][number - 1][:LONGEST_QUOTE])
            for demand in unique[:_MOST_CITED]
            for name, number in ((TEST_PATCH, demand.in_tests), (GOLD, demand.in_gold))
        )
        yield AnnotationFinding("tests_need_unstated", "suspect", detail, tuple(cites))


def _names(gold: list[HunkSide], tests: list[HunkSide], known: str) -> Iterator[_Demand]:
    """Functions, classes, attributes and parameters that gold defines and the tests use."""
    used = {token.text for side in tests for token in side.tokens}
    defined = dict(_defined(gold, used))
    own = {name for name, _ in _defined(tests, used)}
    for _, code in (row for side in tests for row in side.code):
        own.update(name for match in _ASSIGNED.findall(code) for name in match)
    for use, line in _first_uses(tests).items():
        name = use.rpartition(".")[2]  # A mock names what it replaces in a string.
        is_new = name in defined and name not in own and not name.endswith("__")
        if is_new and not _is_given(name, known):
            yield _Demand(name, line, defined[name])


def _defined(sides: list[HunkSide], used: set[str]) -> Iterator[tuple[str, int]]:
    """Yield each name with its line. A parameter counts only if its function is `used`."""
    for side in sides:
        # Any method may assign to an attribute that exists, but a constructor introduces one.
        constructs = any(token.text in _CONSTRUCTORS for token in side.tokens)
        for number, whole in side.code:
            code = whole[:LONGEST_QUOTE]
            names = [name for match in _DEFINITION.findall(code) for name in match]
            names += _ATTRIBUTE.findall(code) if constructs else ()
            for function, parameters in _SIGNATURE.findall(code):
                if function in used or function in _CONSTRUCTORS:
                    names += _PARAMETER.findall(parameters)
            yield from ((name, number) for name in names if name)


def _is_given(name: str, text: str) -> bool:
    """`--skip-checks` and "skip checks" both give the name `skip_checks`."""
    parts = map(re.escape, re.findall(r"[^\W_]+", name))
    return re.search(rf"(?i)(?<![^\W_]){'[-_ ]?'.join(parts)}(?![^\W_])", text) is not None


def _keys(gold: list[HunkSide], tests: list[HunkSide], known: str) -> Iterator[_Demand]:
    """Options, settings and error codes that gold spells in a string."""
    settings = {number for side in gold for number, code in side.code if _SETTING.search(code)}
    keys = {
        token.string: token.line
        for token in _added(gold)
        if token.string
        and (_KEY.fullmatch(token.string) or (token.line in settings and "_" in token.text))
    }
    for key, line in _first_uses(tests).items():
        if key in keys and not _is_given(key.rpartition(".")[2], known):
            yield _Demand(key, line, keys[key])


def _labels(gold: list[HunkSide], tests: list[HunkSide], known: str) -> Iterator[_Demand]:
    """Wording that is too short for `_messages`, and is all that a string of gold says."""
    strings = {token.string: token.line for token in _added(gold) if token.string}
    expected = [token for token in _added(tests) if token.string]
    by_word = {token.text: token for token in reversed(expected)}
    for string, line in strings.items():
        for label in (part.strip(" :.") for part in _PLACEHOLDER.split(string)):
            use = by_word.get(WORD.findall(label)[-1]) if _LABEL.fullmatch(label) else None
            if use and label in (use.string or "") and not _is_given(label, known):
                yield _Demand(label, use.line, line)


def _exceptions(gold: list[HunkSide], tests: list[HunkSide], known: str) -> Iterator[_Demand]:
    """Kinds of error that gold raises and the tests expect. Another fix may well choose another."""
    uses = _first_uses(tests)
    for side in gold:
        for name in _RAISED.findall("\n".join(code for _, code in side.code)):
            if name in uses and name not in known:
                line = next(number for number, code in side.code if name in code)
                yield _Demand(name, uses[name], line)


def _first_uses(tests: list[HunkSide]) -> dict[str, int]:
    """Return the first added line that has each name or whole string."""
    uses: dict[str, int] = {}
    for token in _added(tests):
        uses.setdefault(token.string or token.text, token.line)
    return uses


def _messages(gold: list[HunkSide], tests: list[HunkSide], known: str) -> Iterator[_Demand]:
    """Words in a row that stand in strings of both patches."""
    said = set(runs_of(WORD.findall(known.lower()), _MESSAGE))
    in_gold = {
        run: token.line
        for words in _sentences(gold)
        for token, run in zip(words, runs_of(_lowered(words), _MESSAGE), strict=False)
        if token.changed and run not in said
    }
    for words in _sentences(tests):
        runs = list(runs_of(_lowered(words), _MESSAGE))
        shared = [i for i, run in enumerate(runs) if run in in_gold and words[i].changed]
        if shared:
            first, last = shared[0], min(shared[-1] + _MESSAGE, shared[0] + 8)
            what = " ".join(token.text for token in words[first:last])
            what += " ..." if last < shared[-1] + _MESSAGE else ""
            yield _Demand(what, words[first].line, in_gold[runs[first]])


def _sentences(sides: list[HunkSide]) -> Iterator[list[Token]]:
    """Yield the words of neighbouring strings, since a long message is wrapped over several."""
    for side in sides:
        for is_text, tokens in groupby(side.tokens, _is_in_text):
            if is_text:
                yield [token for token in tokens if token.text[0].isalpha()]


def _is_in_text(token: Token) -> bool:
    """Markup such as LaTeX has backslashes before its words, and no author chooses those."""
    return " " in (token.string or "") and f"\\{token.text}" not in (token.string or "")


def _lowered(tokens: list[Token]) -> list[str]:
    return [token.text.lower() for token in tokens]


def _added(sides: list[HunkSide]) -> Iterator[Token]:
    return (token for side in sides for token in side.tokens if token.changed)
