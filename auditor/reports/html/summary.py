"""The top of the page: the conclusion, the picture of the bounds, and the category table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from auditor.analyses.comparison import Comparison
from auditor.evidence.verdict import Category
from auditor.evidence.wording import percent, percent_range, plural
from auditor.reports.blocks import Bullets, Verbatim
from auditor.reports.documents.categories import category_grid
from auditor.reports.documents.conduct import earned_sentence
from auditor.reports.documents.rates import rate_sentence, why_provisional
from auditor.reports.documents.table import claim_sentences, table_document
from auditor.reports.figures.bounds import bounds_figure
from auditor.reports.figures.canvas import Clean
from auditor.reports.figures.difference import difference_figure, has_difference
from auditor.reports.figures.panel import Panel
from auditor.reports.html.catalogue import Catalogue
from auditor.reports.html.markup import Element, Node, Raw, from_block, html_table, tag
from auditor.results.table import Table

_WIDE, _MEDIUM, _NARROW = 1028, 680, 346


def figure(draw: Callable[[int], str]) -> Element:
    """Draw a figure at three widths. CSS shows one, because scaling would shrink the text."""
    widths = {"wide": _WIDE, "medium": _MEDIUM, "narrow": _NARROW}
    return tag("figure", *(tag(f"div.{name}", Raw(draw(w))) for name, w in widths.items()))


def mark(category: str) -> Element:
    """Return a category's small tile, which screen readers skip."""
    return tag(f"span.mark.{category}", aria_hidden="true")


def conclusion(panels: Sequence[Panel], compared: Comparison | None) -> str:
    """Return the page's headline: the comparison, or what is known of the pass rate."""
    if compared:
        return compared.sentence
    if len(panels) != 1:
        return f"There is no single rate: {len(panels)} groups of cells are reported separately."
    table, tally = panels[0].table, panels[0].tally
    if tally.bounds is None:
        return rate_sentence(table, tally)
    rate, interval = table.rate_of(tally), table.interval_of(tally)
    if rate is not None and interval is not None:
        return (
            f"The pass rate is {percent(rate)}, with a 95% interval of {percent_range(interval)}."
        )
    low, high = map(percent, tally.bounds)
    cells = plural(tally.total, "cell")
    if tally.undecided:
        return (
            f"The pass rate lies between {low} and {high}: "
            f"{tally.undecided} of {cells} could have gone either way."
        )
    passed = f"{tally.passed} of {cells} passed ({low})"
    if tally.lacks:
        return f"{passed}: provisional, because {why_provisional(tally)}."
    return f"{passed}, but the namespace is unfinished."


def opening(
    tables: Sequence[Table],
    panels: Sequence[Panel],
    compared: Comparison | None,
    remarks: Sequence[str],
    clean: Clean,
) -> Element:
    """Return the first screen: the headline, the caveats and the figure of the bounds."""
    single = len(panels) == 1
    leads = [*(claim_sentences(tables[0]) if single else ()), *remarks]
    if single and tables[0].earned.cheated:
        leads.insert(0, earned_sentence(tables[0].tally))
    difference = None
    if compared and has_difference(compared):
        difference = figure(partial(difference_figure, compared, clean=clean))
    return tag(
        "section.opening",
        tag("p.subject", " and ".join(table.namespace for table in tables)),
        headline(clean(conclusion(panels, compared))),
        *(tag("p.lead", sentence) for sentence in leads),
        tag("ul.badges", *_badges(tables, compared)),
        tag(
            "div.card",
            figure(partial(bounds_figure, panels, clean=clean)),
            difference,
            _counts(panels[0]) if single else None,
        ),
        id="conclusion",
    )


def headline(sentence: str) -> Element:
    """Set the reason, which follows a colon, in lighter type."""
    claim, colon, reason = sentence.partition(": ")
    size = "h1.long" if len(claim) > 80 else "h1"
    return tag(size, claim + colon, tag("span", reason) if reason else None)


def _badges(tables: Sequence[Table], compared: Comparison | None) -> Iterator[Element]:
    """The caveats that nobody should miss. The sentences by the table give each in full."""
    caveats: dict[str, Callable[[Table], object]] = {
        "Unfinished": lambda table: not table.finished,
        "Cheated passes": lambda table: table.earned.cheated,
        "Provisional": lambda table: table.tally.lacks,
        f"Waived: {', '.join(tables[0].policy.waive)}": lambda table: table.policy.waive,
        "Departs from its plan": lambda table: table.departures,
        "Post-observation exclusions": lambda table: any(
            exclusion.post_observation for exclusion in table.exclusions
        ),
        "Second try": lambda table: table.registration and table.registration.first_tries,
        "Not pre-registered": lambda table: not table.preregistered,
    }
    for label, applies in caveats.items():
        names = [table.namespace for table in tables if applies(table)]
        if names:
            where = "" if len(names) == len(tables) else f" ({', '.join(names)})"
            yield tag("li", tag("a.badge.caveat", label + where, href="#categories"))
    if compared and compared.unattributed:
        yield tag("li", tag("a.badge.caveat", "Attribution not run", href="#comparison"))
    if all(table.preregistered for table in tables):
        amended = ", amended" if any(table.amendments for table in tables) else ""
        yield tag("li", tag("a.badge", f"Pre-registered{amended}", href="#categories"))


def _counts(panel: Panel) -> Element:
    tally = panel.tally
    counts = {
        "Cells": (tally.total, "attempts at a task"),
        "Adjudicated": (tally.adjudicated, "the tests passed or failed"),
        "Unadjudicated": (tally.unadjudicated, "no pass or failure is proved"),
        "Counted": (tally.counted, "adjudicated, and not provisional"),
    }
    return tag(
        "dl.counts",
        *(
            tag("div", tag("dt", name), tag("dd.count", count), tag("dd", meaning))
            for name, (count, meaning) in counts.items()
        ),
    )


def categories(table: Table, catalogue: Catalogue) -> Iterator[Node]:
    """Yield the category table, whose rows link to their cells, and the notes under it."""
    grid = category_grid(table)
    single = len(table.groups) == 1
    rows: list[list[Node]] = []
    for category, *counts, meaning in grid.rows:
        name = Category(str(category))
        named = tag("a.category", mark(name), name, href=catalogue.filter(table, category=name))
        shares = (_share(name, int(n), table.total) if single else n for n in counts)
        rows.append([named, *shares, meaning])
    if single:
        yield tag("div.categories", html_table(grid.headers, rows))
    else:
        yield tag("div.groups", html_table(grid.headers, rows, grid.numeric))
    yield tag("h3.minor", "Notes on the table")
    for block in table_document(table):
        if isinstance(block, Bullets | Verbatim):
            yield from_block(block)


def _share(category: Category, count: int, total: int) -> Element:
    width = f"{100 * count / total if total else 0:.2f}%"
    bar = tag(f"rect.bar.{category}", width=width, height="100%")
    return tag("span.share", tag("b", count), tag("svg", bar, aria_hidden="true"))
