"""An exception to rules 12 and 15: jest calls a test FAILED when a hook before it cannot load.

Its console does not say whether an error came from a hook or from the test's body. But a hook runs
for every test of its block, so all of them then fail with one error.
"""

from collections.abc import Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation, Status
from auditor.evidence.verdict import Category
from auditor.runners.collector import SEPARATOR, plain_name
from auditor.runners.mixed_output import parts_of
from auditor.verdict.case import Case, Decision, first_and_count

_RUNNERS = ("jest", "vitest")
_COULD_NOT_LOAD = regex(
    r"\s*+(?:\w*Error(?: \[\w+\])?: )?(?:Cannot find (?:module|package) |Failed to load url "
    r"|Could not locate (?:module |the bindings file)|Jest encountered an unexpected token"
    r"|Must use import to load ES Module|The module '|\S+: cannot open shared object file)"
)


def hook_could_not_load(case: Case, failed: Sequence[Observation]) -> Decision | None:
    """The decision for failures that all come from a module which their hooks could not load."""
    parts = [part for part in parts_of(case.report) if part.runner in _RUNNERS]
    if not parts:
        return None
    errors_by_block: dict[str, set[str]] = {}
    for seen in (seen for part in parts for seen in part.observations):
        if seen.status is not Status.SKIPPED:
            errors_by_block.setdefault(_block(seen), set()).add(_load_error(case, seen))
    # A file has a status too, which only repeats that of its tests.
    files = {block.partition(SEPARATOR)[0] for block in errors_by_block}
    tests = [seen for seen in failed if _block(seen) or seen.name not in files]
    errors = [_load_error(case, seen) for seen in tests]
    shared = (errors_by_block.get(_block(seen), ()) for seen in tests)
    if not tests or not all(errors) or any(len(block) != 1 for block in shared):
        return None
    names = first_and_count([seen.name for seen in tests])
    detail = f"Every test of a block failed to load one module, as when a hook does: {names}."
    cites = tuple(cite for seen in tests for cite in (case.errors[seen][0], seen.cite))
    return Decision(Category.SETUP_ERROR, "error_in_setup", detail, cites)


def _block(seen: Observation) -> str:
    return plain_name(seen).rpartition(SEPARATOR)[0]


def _load_error(case: Case, seen: Observation) -> str:
    """The first line of a test's error if that is a failure to load, or else an empty string."""
    error = case.errors.get(seen)
    return error[0].text if error and _COULD_NOT_LOAD.match(error[0].text) else ""
