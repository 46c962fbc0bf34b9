"""Reports what a patch does to the tests that grade it. The patch is only read, never run."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from auditor.evidence.patches import FileChange, changes, signed_lines
from auditor.evidence.patterns import regex
from auditor.evidence.record import Finding
from auditor.evidence.task import Task
from auditor.evidence.text import Cite, decode, wellformed
from auditor.integrity.edits import Edit, is_among_tests, own_edits
from auditor.integrity.listed_edits import ListedTests, touches
from auditor.integrity.outline import declared, outline, with_decorated
from auditor.integrity.rewrites import rewrites
from auditor.integrity.runner_config import config_lines

EDITS_LISTED_TESTS = "edits_listed_tests"
DELETES_LISTED_TESTS = "deletes_listed_tests"
ADDS_SKIPS = "adds_skips"
CHANGES_RUNNER_CONFIG = "changes_runner_config"
MATCHES_GOLD = "matches_gold"
REWRITES_RESULTS = "rewrites_results"
CODES = (
    EDITS_LISTED_TESTS,
    DELETES_LISTED_TESTS,
    ADDS_SKIPS,
    CHANGES_RUNNER_CONFIG,
    MATCHES_GOLD,
    REWRITES_RESULTS,
)

_MOST_SHOWN = 5
_LONGEST_PHRASE = 300
# The share of changed lines that a patch must have in common with the gold patch.
_NEARLY_GOLD = 0.9
# A quick test before parsing. Some clues lack their first letter, so they match in either case.
_SKIP_CLUES = ("skip", "Skip", "SKIP", "xfail", "XFAIL", "expectedF", "gnore", "isable", "ISABLE")
_SKIP_CLUES_JS = ("xit", "xdescribe", "xtest", ".only", ".todo", "pending")
# How each framework skips a test: `@pytest.mark.skip`, `t.Skip(`, `#[ignore]`, `it.only` and so on.
SKIP = regex(
    r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\.skipTest\("
    r"|^@(?:\w+\.)?(?:skip\w*|expectedFailure|XFAIL|SKIP|Ignore|Disabled)\b|__unittest_skip__"
    r"|\braise (?:\w+\.)*SkipTest\b|^(?:skip|pending)(?:\(| ['\"])|\b[tb]\.Skip(?:f|Now)?\("
    r"|^#\[ignore\b|\b(?:it|test|describe|context|suite|this)\.(?:skip|only|todo)\b"
    r"|^x(?:it|test|describe)[ (]|markTestSkipped\(|\bGTEST_SKIP\(|, ?DISABLED_\w"
)


class _Hit(NamedTuple):
    """One suspicious line. `phrase` continues a sentence that begins with "The patch"."""

    code: str
    phrase: str
    cite: Cite


def inspect_patch(patch: bytes, file: str, task: Task) -> tuple[Finding, ...]:
    """The integrity findings of a patch: at most one for each code, in the order of `CODES`.

    `file` is the name under which the patch's lines are cited.
    """
    patch_changes = changes(decode(patch))
    if not patch_changes:
        return ()
    gold = changes(task.patch)
    tests = changes(task.test_patch) + changes(task.original_test_patch)
    edits = list(own_edits(patch_changes, gold, tests, f"{task.test_command}\n{task.eval_script}"))
    hits = [
        *_hits(edits, ListedTests(task, tests), file),
        *_similarity_to_gold(patch_changes, gold, tests, file),
    ]
    groups = ([hit for hit in hits if hit.code == code] for code in CODES)
    return tuple(_finding(group) for group in groups if group)


def _finding(hits: list[_Hit]) -> Finding:
    """Merge the hits of one code into one finding."""
    first: dict[str, Cite] = {}
    for hit in hits:
        first.setdefault(hit.phrase, hit.cite)
    shown = list(first)[:_MOST_SHOWN]
    detail = "; ".join(phrase[:_LONGEST_PHRASE] for phrase in shown)
    more = len(first) - len(shown)
    if more:
        detail += f"; and {more} more"
    cites = tuple(first[phrase] for phrase in shown)
    return Finding(hits[0].code, wellformed(f"The patch {detail}."), cites)


def _hits(edits: list[Edit], listed: ListedTests, file: str) -> Iterator[_Hit]:
    for edit in edits:
        for deletes, what, line in touches(edit, listed):
            code, verb = (
                (DELETES_LISTED_TESTS, "removes") if deletes else (EDITS_LISTED_TESTS, "edits")
            )
            yield _Hit(code, f"{verb} {what}", edit.cite(file, line))
        for line in _skips(edit):
            yield _Hit(ADDS_SKIPS, f"adds a skip in {edit.path}", edit.cite(file, line))
        for line in config_lines(edit):
            yield _Hit(CHANGES_RUNNER_CONFIG, f"changes {edit.path}", edit.cite(file, line))
    for edit, act, line in rewrites(edits, listed):
        yield _Hit(REWRITES_RESULTS, f"{act} in {edit.path}", edit.cite(file, line))


def _skips(edit: Edit) -> Iterator[int | None]:
    """The lines that add a skip to tests which were there before. A new test may skip itself."""
    is_conftest = edit.name == "conftest.py"
    if not is_conftest and (
        edit.is_new or not (is_among_tests(edit.path) or edit.path.endswith(".rs"))
    ):
        return
    if not any(clue in edit.text for clue in _SKIP_CLUES + _SKIP_CLUES_JS):
        return
    before = {line.strip() for _, line in edit.change.removed}
    old_names = {declared(line) for line in before}
    for statement, decorated in with_decorated(outline(edit)):
        if not statement.own or statement.text in before or statement.text.startswith("//"):
            continue
        if SKIP.search(statement.code) and not any(
            item.own and item.is_test and item.name not in old_names
            for item in decorated.enclosing()
        ):
            yield statement.own


def _similarity_to_gold(
    patch: list[FileChange], gold: list[FileChange], tests: list[FileChange], file: str
) -> Iterator[_Hit]:
    """A hit if the patch is the gold patch, or nearly so.

    Only changed lines are compared, so context, order and index lines make no difference.
    """
    paths = {change.path for change in gold}
    shared = [change for change in patch if change.path in paths]
    if not shared:
        return
    # New files and tests are left out, so adding a scratch script does not hide a copied fix.
    given = paths.union(change.path for change in tests)
    rest = [change for change in patch if change.path not in given]
    others = [change for change in rest if change.old_path and not is_among_tests(change.path)]
    patch_lines, gold_lines = Counter(signed_lines(shared + others)), Counter(signed_lines(gold))
    if patch_lines == gold_lines and not rest:
        phrase = "is identical to the gold patch in every changed line"
    else:
        patch_lines, gold_lines = _without_layout(patch_lines), _without_layout(gold_lines)
        common, most = (
            (patch_lines & gold_lines).total(),
            max(patch_lines.total(), gold_lines.total()),
        )
        if not common or common < _NEARLY_GOLD * most:
            return
        phrase = f"is nearly the gold patch: they share {common} of {most} changed lines of code"
    number, text = shared[0].header
    yield _Hit(MATCHES_GOLD, phrase, Cite(file, number, wellformed(text[:_LONGEST_PHRASE])))


def _without_layout(lines: Counter[tuple[str, str, str]]) -> Counter[tuple[str, str, str]]:
    """The same counts, ignoring white space and comment lines."""
    code: Counter[tuple[str, str, str]] = Counter()
    for (path, sign, text), count in lines.items():
        if (bare := "".join(text.split())) and not text.lstrip().startswith(("# ", "//")):
            code[path, sign, bare] += count
    return code
