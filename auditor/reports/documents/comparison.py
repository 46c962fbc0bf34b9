"""The result of `auditor compare`: what differs, the paired counts, and the conclusion."""

from collections import defaultdict
from collections.abc import Iterator

from auditor.analyses.comparison import Comparison, Pairing
from auditor.analyses.contrast import Contrast
from auditor.evidence.verdict import ADJUDICATED, Category
from auditor.evidence.wording import percent_range, plural, some
from auditor.reports.blocks import Block, Bullets, Grid, Heading, Paragraph, p_value, points
from auditor.reports.documents.inflation import inflation_figures
from auditor.reports.documents.table import caveat_sentences
from auditor.results.counting import Tally

_MOST_NAMES = 60
_SHORT = {
    Category.SUITE_PASS: "pass",
    Category.SUITE_FAILURE: "fail",
    Category.NO_SUBMISSION: "empty",
    Category.REGISTRY_RATE_LIMIT: "limit",
    Category.PREPARATION_FAILURE: "prep",
    Category.SETUP_ERROR: "setup",
    Category.TARGETS_NOT_OBSERVED: "unseen",
    Category.ABORTED_RUNNER: "abort",
    Category.MISSING_EVIDENCE: "missing",
    Category.AMBIGUOUS_EVIDENCE: "ambig",
    Category.EXCLUDED: "excl",
}


def comparison_document(value: Comparison) -> list[Block]:
    """Show each mode in turn, and end with the caveats and one concluding sentence."""
    blocks: list[Block] = [Heading(f"A: {value.a}, B: {value.b}")]
    for pairing in value.pairings:
        blocks += _pairing(value, pairing)
    return [
        *blocks,
        Heading("Conclusion", 2),
        Bullets([*reading_notes(value), *caveat_sentences(value.tables)]),
        Paragraph(value.sentence),
    ]


def _pairing(value: Comparison, pairing: Pairing) -> Iterator[Block]:
    where = f", mode {pairing.mode}" if len(value.pairings) > 1 else ""
    whole, *cuts = pairing.contrasts
    yield Heading(f"What differs besides the treatment{where}", 2)
    yield Grid(["Aspect", "State", "Detail"], pairing.differences)
    yield Heading(f"Categories{where}", 2)
    yield _categories(whole)
    yield Heading(f"Category in A (rows) against category in B (columns){where}", 2)
    yield _moves(whole)
    yield Heading(f"Tasks whose result changed{where}", 2)
    yield _flips(whole)
    yield Heading(f"B minus A{where}", 2)
    yield Bullets([*figures(whole), *_left_out(whole)])
    if pairing.inflation and pairing.barred_by:
        yield Heading(f"The same patches, graded first by A and then by B{where}", 2)
        yield Bullets(list(inflation_figures(pairing.inflation)))
    for contrast in cuts:
        yield Heading(f"On the {scope(contrast)}{where}", 2)
        yield _categories(contrast)
        yield Bullets([*figures(contrast), f"Here, {value.clause(pairing, contrast)}."])


def scope(contrast: Contrast) -> str:
    """Name the tasks that a contrast covers: all of them, or one cut of the plan."""
    cut = contrast.cut
    return "all tasks" if cut is None else f"{'null cut' if cut.null else 'cut'} {cut.name}"


def _categories(contrast: Contrast) -> Grid:
    a, b = contrast.tallies
    rows: list[list[str | int]] = [
        [category.value, a.categories[category], b.categories[category]]
        for category in Category
        if category in ADJUDICATED or a.categories[category] or b.categories[category]
    ]
    rows += [["Total", a.total, b.total], ["Undecided", a.undecided, b.undecided]]
    rows.append(["Bounds", _bounds(a), _bounds(b)])
    if any(tally.earned.not_examined < tally.passed for tally in (a, b)):
        rows += [
            ["Cheated passes", a.earned.cheated, b.earned.cheated],
            ["Suspect passes", a.earned.suspect, b.earned.suspect],
            ["Passes not examined", a.earned.not_examined, b.earned.not_examined],
        ]
    if contrast.earned:
        rows.append(["Earned bounds", *map(_bounds, contrast.earned.tallies)])
    return Grid(["Category", "A", "B"], rows, [1, 2])


def _bounds(tally: Tally) -> str:
    return percent_range(tally.bounds) if tally.bounds else "none"


def _moves(contrast: Contrast) -> Grid:
    """Count the cells by their category in A (rows) and in B (columns)."""
    moves = contrast.moves
    sources = [category for category in Category if any(a is category for a, _ in moves)]
    targets = [category for category in Category if any(b is category for _, b in moves)]
    return Grid(
        ["Category", *(_SHORT[category] for category in targets)],
        [[a.value, *(moves[a, b] for b in targets)] for a in sources],
        range(1, len(targets) + 1),
    )


def _flips(contrast: Contrast) -> Block:
    """List the tasks whose result changed.

    When the conclusion is withheld, as between two scorers, a pass that became undecided is listed
    too.
    """
    flips = [flip for flip in contrast.flips if flip.paired or contrast.withheld]
    rows = [flip[:3] for flip in sorted(flips, key=lambda flip: flip.higher)]
    if len(rows) > 2 * _MOST_NAMES:
        rows[2 * _MOST_NAMES :] = [(f"and {len(rows) - 2 * _MOST_NAMES} more, in JSON", "", "")]
    return Grid(["Task", "A", "B"], rows) if rows else Paragraph("None.")


def figures(contrast: Contrast) -> Iterator[str]:
    """State the paired counts, the difference with its intervals, and what could be detected."""
    counts, paired = contrast.counts, len(contrast.pairs)
    repeated = any(cell.row.attempt > 1 for cell in (*contrast.a, *contrast.b))
    split = (
        "A passed more often on {only_a}, B on {only_b}; {both} tie, and {neither} have no pass"
        if repeated
        else "both passed {both}, only A {only_a}, only B {only_b}, neither {neither}"
    ).format(**counts)
    yield f"Paired: {paired} of {plural(paired + len(contrast.left_out), 'task')}; {split}."
    estimate = contrast.estimate
    if estimate:
        unit = ", with the task as the unit" if repeated else ""
        yield (
            f"Difference on those: {points(estimate.difference)} points, 95% interval "
            f"{points(*estimate.interval)}. Exact two-sided McNemar test"
            f"{unit}: {p_value(estimate.p_value)}."
        )
        clustered = estimate.clustered
        if clustered:
            yield (
                f"Clustered by repository ({clustered.clusters} clusters), the interval is "
                f"{points(clustered.low, clustered.high)}."
            )
    if contrast.bounds and contrast.bounds[0] == contrast.bounds[1]:
        tasks = plural(contrast.all_tasks, "task")
        yield f"Difference over all {tasks}: {points(contrast.bounds[0])} points."
    elif contrast.bounds:
        yield (
            f"Worst-case bounds over all {plural(contrast.all_tasks, 'task')}: "
            f"{points(*contrast.bounds)} points."
        )
    if estimate and estimate.detectable:
        yield (
            "The smallest difference that this sample could detect, with 80% power, is "
            f"{100 * estimate.detectable:.1f} points."
        )
    elif estimate:
        yield "This sample is too small to detect any difference with 80% power."
    earned = contrast.earned and contrast.earned.estimate
    if earned:
        yield (
            "With cheated passes as failures, the paired difference is "
            f"{points(earned.difference)} points, 95% interval {points(*earned.interval)}, "
            f"{p_value(earned.p_value)}."
        )


def _left_out(contrast: Contrast) -> Iterator[str]:
    tasks = defaultdict(list)
    for task, *reasons in contrast.left_out:
        why = (f"{side} has {reason}" for side, reason in zip("AB", reasons, strict=True) if reason)
        tasks[" and ".join(why)].append(task)
    for reason, names in sorted(tasks.items(), key=lambda group: -len(group[1])):
        yield f"Left out, {len(names)} where {reason}: {some(names, _MOST_NAMES)}."


def reading_notes(value: Comparison) -> Iterator[str]:
    """Warn of what could mislead a reader of this comparison."""
    for name in value.unattributed:
        yield (
            f"Attribution has not been run on {name} against a gold run. Undecided cells are left "
            "out of the pairs, which favours it if its own patches broke them. Run "
            "`auditor attribute` with --baseline."
        )
    designs = {d.state for p in value.pairings for d in p.differences if d.aspect == "design"}
    if designs != {"same"} and not all(pairing.compares_graders for pairing in value.pairings):
        yield (
            f"The generation designs {'differ' if 'differs' in designs else 'are not known'}. "
            "That both produced patches does not make them equivalent."
        )
    examined = [table.namespace for table in value.tables if table.transcripts]
    if 0 < len(examined) < len(value.tables):
        yield (
            f"Only {examined[0]} has transcripts, so the other side's passes were not examined for "
            "what its subject did."
        )
    count = sum(len(pairing.contrasts) for pairing in value.pairings)
    if count > 1:
        yield f"The {count} contrasts are tested separately, with no correction for multiple tests."
