"""The grid of a category table: how many cells fell in each category, and what that means."""

from auditor.evidence.verdict import ADJUDICATED, Category
from auditor.evidence.wording import percent
from auditor.reports.blocks import Grid
from auditor.results.counting import Tally
from auditor.results.table import Table

# Each sentence must be true for every reason of its category. For example, a setup_error can
# have a FAILED test, when a failed install may have caused it, and a skipped target has a status.
INTERPRETATIONS = {
    Category.SUITE_PASS: "Every target passed, and no other test of the suite failed.",
    Category.SUITE_FAILURE: "The tests ran, and a named test FAILED.",
    Category.NO_SUBMISSION: "The agent finished with an empty patch.",
    Category.REGISTRY_RATE_LIMIT: "Pulling the image hit the registry's rate limit.",
    Category.PREPARATION_FAILURE: "The image, the container or a patch was not put in place.",
    Category.SETUP_ERROR: "A setup step failed, or a test gave ERROR or did not load.",
    Category.TARGETS_NOT_OBSERVED: "No pass or failure could be read for a required test.",
    Category.ABORTED_RUNNER: "The test run timed out, crashed or was cut short.",
    Category.MISSING_EVIDENCE: "The test output is missing, or generating the patch failed.",
    Category.AMBIGUOUS_EVIDENCE: "The evidence is contradictory, or cannot prove a result.",
}


def category_grid(table: Table, *, every_row: bool = False, shares: bool = False) -> Grid:
    """Return a row for each category, with a column of counts for each arm and mode.

    Passes and failures always get a row. Other empty categories get one only with `every_row`.
    With `shares`, each count is followed by its percentage of that column's total.
    """
    headers = ["Category"]
    for key in table.groups:
        headers.append(group_name(table, *key) if len(table.groups) > 1 else "Cells")
        if shares:
            headers.append("Share")
    rows: list[list[str | int]] = []
    for category, meaning in INTERPRETATIONS.items():
        if every_row or category in ADJUDICATED or table.tally.categories[category]:
            counts: list[str | int] = []
            for tally in table.groups.values():
                counts += _count(tally, category, shares)
            rows.append([category.value, *counts, meaning])
    return Grid([*headers, "Interpretation"], rows, range(1, len(headers)))


def repository_grid(table: Table, *, shares: bool = False) -> Grid:
    """Return a row for each category that occurs in each repository, arm and mode."""
    rows: list[list[str | int]] = []
    for (repository, arm, mode), tally in table.repositories.items():
        name = repository
        if len(table.groups) > 1:
            name += f", {group_name(table, arm, mode)}"
        for category, meaning in INTERPRETATIONS.items():
            if tally.categories[category]:
                rows.append([name, category.value, *_count(tally, category, shares), meaning])
    counts = ["Cells", "Share"] if shares else ["Cells"]
    headers = ["Repository", "Category", *counts, "Interpretation"]
    return Grid(headers, rows, range(2, len(headers) - 1))


def group_name(table: Table, arm: str, mode: str) -> str:
    """Name a group of cells by whichever of its arm and mode varies within the table."""
    arms, modes = (set(names) for names in zip(*table.groups, strict=True))
    if len(arms) == 1:
        return mode
    return arm if len(modes) == 1 else f"{arm} {mode}"


def _count(tally: Tally, category: Category, with_share: bool) -> list[str | int]:
    count = tally.categories[category]
    if not with_share:
        return [count]
    return [count, percent(count / tally.total) if tally.total else ""]
