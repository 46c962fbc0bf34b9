"""What is printed about rounds: those of an arm, and those of one cell."""

from collections.abc import Iterator, Sequence

from auditor.evidence.rounds import Round
from auditor.evidence.wording import percent_range, plural
from auditor.reports.blocks import Grid, dollars
from auditor.reports.documents.categories import group_name
from auditor.results.rounds import RoundFigures
from auditor.results.table import Table


def round_sentences(table: Table) -> Iterator[str]:
    """Say how the subject was called, and how many cells had passed after each round."""
    header = table.header
    if header.subject and header.rounds:
        subject = header.subject
        feedback = f", with feedback at the level {subject.feedback}" if header.rounds > 1 else ""
        yield (
            f"auditor ran the subject for at most {plural(header.rounds, 'round')} of "
            f"{subject.seconds} s{feedback}, in an order drawn from the seed {subject.seed}."
        )
    if any(len(figures.by_round) > 1 for figures in table.rounds.values()):
        for key, figures in table.rounds.items():
            name = f" in {group_name(table, *key)}" if len(table.groups) > 1 else ""
            counts = ", ".join(f"{one.passed} by round {one.round}" for one in figures.by_round)
            yield f"Passes{name}: {counts}."


def first_pass_sentences(figures: RoundFigures) -> Iterator[str]:
    """State the tokens and the cost up to the first pass."""
    for name, amount, form in (("Tokens", figures.tokens, _count), ("Cost", figures.cost, _money)):
        if amount:
            yield (
                f"{name} to the first pass: mean {form(amount.mean)}, median "
                f"{form(amount.median)}, over {plural(amount.passes, 'pass')}."
            )


def by_round_grid(figures: RoundFigures, provisional: bool) -> Grid:
    """Give each round a row, with the pass rate so far and what the round took."""
    rate = "Pass rate, provisional" if provisional else "Pass rate"
    rows = [
        [
            str(one.round),
            str(one.ran),
            str(one.passed),
            percent_range(one.bounds),
            _count(one.tokens),
            _money(one.cost),
        ]
        for one in figures.by_round
    ]
    return Grid(["Round", "Cells", "Passed so far", rate, "Tokens", "Cost"], rows, range(6))


def cell_rounds_grid(rounds: Sequence[Round]) -> Grid:
    """Give each round of one cell a row."""
    rows = [
        [str(number), one.category.value, one.reason, _count(one.tokens), _money(one.cost)]
        for number, one in enumerate(rounds, 1)
    ]
    return Grid(["Round", "Category", "Reason", "Tokens", "Cost"], rows, [0, 3, 4])


def _count(amount: float | None) -> str:
    return "unknown" if amount is None else f"{amount:,.0f}"


def _money(amount: float | None) -> str:
    return dollars(amount) or "unknown"
