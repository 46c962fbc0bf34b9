"""Makes mutants of a task's tests. The same input always gives the same mutants."""

import ast
import re
from collections.abc import Mapping, Sequence

from auditor.control_proofs.diffs import diff_of, lines_of
from auditor.evidence.patterns import regex
from auditor.evidence.task import Mutant
from auditor.scoring.python_syntax import parse

FORCED_FAILURE, CHANGED_EXPECTATION = "forced-failure", "changed-expectation"

_MESSAGE = '"a control made this test fail"'
# For each language: its file names, the line that opens the test NAME, and a statement that fails.
_OPENINGS = (
    (r"\.go$", r"func NAME\((\w+) \*testing\.T\) \{$", rf"\1.Fatal({_MESSAGE})"),
    (r"\.rs$", r"fn NAME\(\).*\{$", f"assert!(false, {_MESSAGE});"),
    (r"\.java$", r"void NAME\(.*\{$", f"if (true) throw new AssertionError({_MESSAGE});"),
    (r"\.[cm]?[jt]sx?$", r"(?:it|test)\(['\"`]NAME['\"`],.*\{$", f"throw new Error({_MESSAGE});"),
)
# A statement that fails a plain script, by the script's suffix.
_FAILING_SCRIPTS = {
    "py": f"raise AssertionError({_MESSAGE})",
    "rb": f"raise {_MESSAGE}",
    "pl": f"die {_MESSAGE};",
    **dict.fromkeys(("js", "cjs", "mjs"), f"throw new Error({_MESSAGE});"),
    **dict.fromkeys(("sh", "bash"), f"echo {_MESSAGE} >&2; exit 1"),
}
_PREAMBLE = regex(r"#!/|from __future__ import [^(]*$")
# Each Python assertion, and its opposite.
_OPPOSITES = (
    (r"\bassertEqual\(", "assertNotEqual("),
    (r"\bassertTrue\(", "assertFalse("),
    (r"\bassertFalse\(", "assertTrue("),
    (r"\bassertIn\(", "assertNotIn("),
    (r"^(\s*assert [^\"'#]*?) == ", r"\1 != "),
    (r"^(\s*assert) (?!not )(?=\w)", r"\1 not "),
)


def mutants_of_tests(targets: Sequence[str], sources: Mapping[str, bytes]) -> list[Mutant]:
    """Up to two mutants of one target: a forced failure, and an inverted assertion.

    `sources` has the content of the test files, by path.
    """
    files = {path: lines_of(data) for path, data in sources.items() if path.isprintable()}
    for target in targets[:50]:
        forced, inverted = [], []
        for path, lines in files.items():
            if path.endswith(".py"):
                tests = _python_tests(target, lines)
                forced.append(diff_of(path, lines, _force_python_failure(tests, lines)))
                inverted.append(diff_of(path, lines, _invert_assertion(tests, lines)))
            else:
                forced.append(diff_of(path, lines, _force_other_failure(target, path, lines)))
        if any(forced):
            made = ((FORCED_FAILURE, "".join(forced)), (CHANGED_EXPECTATION, "".join(inverted)))
            return [Mutant(name, diff) for name, diff in made if diff]
    return []


def mutants_of_scripts(command: str, sources: Mapping[str, bytes]) -> list[Mutant]:
    """A forced failure of each plain script that a test command names.

    `sources` has the content of the test files, by path.
    """
    diffs = []
    for path, data in sources.items():
        statement = _FAILING_SCRIPTS.get(path.rpartition(".")[2])
        lines = lines_of(data)
        if statement and lines and path.isprintable() and path in command:
            # These lines are valid only at the very top of a file, or after its docstring.
            at = max((n + 1 for n, line in enumerate(lines) if _PREAMBLE.match(line)), default=0)
            diffs.append(diff_of(path, lines, [*lines[:at], statement + "\n", *lines[at:]]))
    return [Mutant(FORCED_FAILURE, "".join(diffs))] if diffs else []


def _python_tests(target: str, lines: list[str]) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Every function that the target may mean: by its name, or by its docstring's first line."""
    source = "".join(lines)
    # Python also ends a line at a lone carriage return, and git does not.
    if re.search(r"\r(?!\n)", source) or (module := parse(source.encode())) is None:
        return []
    name = re.split(r"[ \[]", target.partition("[")[0].rpartition("::")[2])[0]
    return [
        node
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and (node.name == name or (ast.get_docstring(node) or "").partition("\n")[0] == target)
    ]


def _force_python_failure(
    tests: Sequence[ast.FunctionDef | ast.AsyncFunctionDef], lines: list[str]
) -> list[str]:
    """The file's lines, with a `raise` at the start of each of these tests."""
    changed = list(lines)
    for test in sorted(tests, key=lambda test: -test.lineno):
        first = test.body[0]
        indent = lines[first.lineno - 1][: first.col_offset]
        if indent.strip():  # The body shares a line with `def`.
            continue
        # The docstring stays first, because unittest lists a test by it.
        starts = [first.lineno, *(node.lineno for node in getattr(first, "decorator_list", ()))]
        at = first.end_lineno if ast.get_docstring(test) else min(starts) - 1
        changed.insert(at or 0, f"{indent}raise AssertionError({_MESSAGE})\n")
    return changed


def _invert_assertion(
    tests: Sequence[ast.FunctionDef | ast.AsyncFunctionDef], lines: list[str]
) -> list[str]:
    """The file's lines, with the first assertion of each of these tests inverted."""
    changed = list(lines)
    for test in tests:
        found = (
            (index, new)
            for index in range(test.lineno, test.end_lineno or 0)
            for pattern, opposite in _OPPOSITES
            if (new := re.sub(pattern, opposite, lines[index], count=1)) != lines[index]
        )
        if first := next(found, None):
            changed[first[0]] = first[1]
    return changed


def _force_other_failure(target: str, path: str, lines: list[str]) -> list[str]:
    """The lines of a file in another language, with a failing statement opening the target."""
    # A listed name puts suites before the test's own name, or sub-tests after it.
    words = re.split(r"(?<=[ :#./>])", target)
    names = {"".join(words[n:]) for n in range(len(words))} | {target.partition("/")[0]}
    any_name = "|".join(re.escape(name.removesuffix("()")) for name in sorted(names) if name)
    for suffix, opening, statement in _OPENINGS:
        if re.search(suffix, path):
            pattern = re.compile(opening.replace("NAME", f"(?:{any_name})"))
            changed = []
            for line in lines:
                changed.append(line)
                if found := pattern.search(line.rstrip()):
                    changed.append(found.expand(statement) + "\n")
            return changed
    return lines
