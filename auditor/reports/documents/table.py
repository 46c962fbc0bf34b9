"""The category table, and the sentences under it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from auditor.evidence.codes import DATASET_DIFFERS, DECLARED_STATUSES
from auditor.evidence.rounds import CALLED_AGAIN
from auditor.evidence.wording import percent, plural, some
from auditor.reports.blocks import Block, Bullets, Grid, Heading, Verbatim
from auditor.reports.documents.categories import category_grid, group_name, repository_grid
from auditor.reports.documents.conduct import cheated_sentences, conduct_sentences, earned_sentences
from auditor.reports.documents.rates import rate_sentence, why_provisional
from auditor.reports.documents.registration import registration_sentences
from auditor.reports.documents.rounds import round_sentences
from auditor.reports.documents.task_findings import (
    cutoff_sentences,
    reliance_sentences,
    without_sentences,
)
from auditor.reports.documents.totals import breakdown, breakdown_by_group, total_sentence
from auditor.results.attribution import SUSPECT_TASK
from auditor.results.table import Table

_UNFINISHED = "Unfinished: run the same command again to record the missing cells."
_REMEDIES = "`auditor check` says how to make the cells count."


def table_document(table: Table, by: str | None = None, format: str = "text") -> list[Block]:
    """Return the table with its notes. `by` splits the rows by repository.

    CSV gets a row for every category, so that files line up. LaTeX gets what a paper needs:
    percentages, a caption and a label.
    """
    header = table.header
    for_paper = format == "latex"
    if by:
        grid = repository_grid(table, shares=for_paper)
    else:
        grid = category_grid(table, every_row=format == "csv", shares=for_paper)
    if for_paper:
        grid = _with_caption(grid, table, by)
    title = f"{header.name} ({header.harness}, suite {header.suite or 'by task'})"
    blocks: list[Block] = [Heading(title), grid, Bullets(list(sentences(table)))]
    if table.tally.lacks:
        waive = json.dumps(sorted({*table.policy.waive, *table.tally.lacks}))
        advice = "# Or count them as they are, with this in audit.toml:"
        blocks.append(Verbatim([advice, "[policy]", f"waive = {waive}"]))
    return blocks


def _with_caption(grid: Grid, table: Table, by: str | None) -> Grid:
    """A table floats away from its notes, so the caption repeats the gravest caveats."""
    split = "repository and category" if by else "category"
    caption = f"The {plural(table.total, 'cell')} of {table.namespace}, by {split}."
    if table.tally.lacks or not table.finished:
        caption += " The figures are provisional."
    if table.without:
        caption += f" Left out post-observation: {', '.join(table.without.names)}."
    if table.policy.waive:
        caption += f" {_waiver_sentence(table)}"
    label = f"{table.namespace}-by-{by}" if by else table.namespace
    return grid._replace(caption=caption, label=label)


def sentences(table: Table, rates: bool = True) -> Iterator[str]:
    """Yield everything that must be read with the table, most important first."""
    tally = table.tally
    # A lone percentage is easily quoted without its caveat, so the two share a sentence.
    caveat_in_rate = rates and len(table.groups) == 1 and bool(tally.lacks) and not tally.undecided
    if not table.finished:
        yield _UNFINISHED
    if len(table.groups) == 1:
        yield total_sentence(tally)
        yield from breakdown(tally)
        if caveat_in_rate:
            figure = rate_sentence(table, tally).removesuffix(".")
            yield f"{figure}, provisional, because {why_provisional(tally)}."
        elif rates:
            yield rate_sentence(table, tally)
    else:
        yield from _group_sentences(table, rates)
    yield from without_sentences(table)
    yield from cutoff_sentences(table)
    yield from _attempt_sentences(table)
    yield from round_sentences(table)
    if rates:
        yield from earned_sentences(table)
    yield from conduct_sentences(table)
    yield from reliance_sentences(table)
    yield from attribution_sentences(table)
    yield from exclusion_sentences(table)
    yield from claim_sentences(table)
    yield from _provenance(table)
    yield from table.header.notes
    yield from table.remarks
    yield from policy_sentences(table)
    if caveat_in_rate:
        yield _REMEDIES
    else:
        yield from provisional_sentences(table)


def _group_sentences(table: Table, rates: bool) -> Iterator[str]:
    groups = [(group_name(table, *key), tally) for key, tally in table.groups.items()]
    for name, tally in groups:
        sentence = f"{name}: {total_sentence(tally)}"
        yield f"{sentence} {rate_sentence(table, tally)}" if rates else sentence
    yield from breakdown_by_group(groups)


def _attempt_sentences(table: Table) -> Iterator[str]:
    if any(len(set(tally.attempts.values())) > 1 for tally in table.groups.values()):
        yield (
            "The tasks have unequal numbers of attempts. The pass rate weighs each cell equally, "
            "while pass@1 and differences between arms weigh each task equally."
        )


def attribution_sentences(table: Table) -> Iterator[str]:
    """Say how many cells were attributed to the patch and to the environment, and on what basis."""
    blames, baselines = table.blames, table.attributions.baselines
    if not blames and not baselines:
        return
    counts = Counter(blame.to for blame in blames)
    against = f" against {some(baselines)}" if baselines else ""
    sentence = (
        f"Attributed{against}: {counts['patch']} to the patch, "
        f"{counts['environment']} to the environment."
    )
    images = [blame.same_image for blame in blames if blame.same_image]
    if images:
        sentence += (
            f" Of the {len(images)} that rest on the baseline, the image was provably the same "
            f"in {images.count('proved')}."
        )
    by_hand = [blame.cell.task for blame in blames if blame.rule == "person"]
    if by_hand:
        sentence += f" Decided by a person: {some(by_hand)}."
    suspect = list(dict.fromkeys(b.cell.task for b in blames if b.rule == SUSPECT_TASK))
    if suspect:
        sentence += f" Excused post-observation as suspect tasks, with no gold: {some(suspect)}."
    yield sentence
    offline = list(dict.fromkeys(b.cell.task for b in blames if b.rule == "no_network"))
    if offline:
        yield (
            f"Gold fails too where the tests could not reach the network: {some(offline)}. "
            "Score these with a network, or exclude them."
        )


def exclusion_sentences(table: Table) -> Iterator[str]:
    """Name the excluded tasks. One excluded after the results also shows the category it hides."""
    planned, late = [], []
    for exclusion in table.exclusions:
        if exclusion.post_observation:
            hidden = ", ".join(exclusion.hides)
            late.append(f"{exclusion.task} ({exclusion.reason}; hides {hidden})")
        else:
            planned.append(f"{exclusion.task} ({exclusion.reason})")
    for when, tasks in (("by the frozen plan", planned), ("post-observation", late)):
        if tasks:
            count = plural(len(tasks), "task")
            yield f"Excluded {when}, outside the total: {count}: {some(tasks, 5)}."


def claim_sentences(table: Table) -> Iterator[str]:
    """Compare what the original scorer claimed with the evidence, if it claimed anything."""
    claims = table.claims
    if not claims.resolved + claims.unresolved:
        return
    sentence = f"The original scorer claimed {claims.resolved} resolved of {table.total}."
    if len(table.groups) > 1:
        counts = Counter(
            (cell.row.arm, cell.row.mode) for cell in table.included if cell.row.claimed
        )
        by_group = (
            f"{group_name(table, *key)} {counts[key]} of {tally.total}"
            for key, tally in table.groups.items()
        )
        sentence = f"The original scorer claimed as resolved: {'; '.join(by_group)}."
    if claims.not_borne_out:
        tasks = list(dict.fromkeys(claims.not_borne_out))  # A task can have several attempts.
        sentence += f" The logs do not prove a pass for {some(tasks)}."
    elif claims.resolved:
        sentence += " The evidence confirms those passes."
    if claims.missed_passes:
        sentence += f" Passed, though claimed unresolved: {some(claims.missed_passes)}."
    if claims.unresolved_without_verdict:
        count = plural(claims.unresolved_without_verdict, "unadjudicated cell")
        sentence += f" The scorer called {count} unresolved."
    yield sentence


def _provenance(table: Table) -> Iterator[str]:
    """Say where the test lists, the cells and the plan came from, and list the findings."""
    header, findings = table.header, dict(table.findings)
    if header.tasks is None:
        yield (
            "No task file was given, so any test lists are only declared by the run itself. "
            "To check them, run the audit again with --tasks FILE."
        )
    differing = findings.pop(DATASET_DIFFERS, 0)
    if differing:
        yield (
            f"The dataset revision differs: in {plural(differing, 'cell')} the run used other "
            "test lists than those in the task file."
        )
    without_log = findings.pop(DECLARED_STATUSES, 0)
    if without_log:
        yield (
            f"No log was kept for {plural(without_log, 'cell')}, whose test statuses are only "
            "declared."
        )
    if header.not_attempted:
        count = plural(header.not_attempted, "task")
        yield f"Not attempted, and not in the total: {count} of {header.tasks}."
        tally = table.tally
        if len(table.groups) == 1 and tally.total:
            whole = tally.total + header.not_attempted * min(tally.attempts.values())
            yield (
                f"With those in the total, the passes shown would be {tally.passed} of {whole} "
                f"({percent(tally.passed / whole)})."
            )
    if findings:
        listed = (f"{code} in {plural(count, 'cell')}" for code, count in sorted(findings.items()))
        yield f"Findings: {', '.join(listed)}."
    if header.derivation.get("kind") == "repair":
        carried = sum(cell.row.carried for cell in table.cells)
        yield (
            f"A repair of {header.parent}: {plural(carried, 'cell')} carried over, "
            f"{header.size - carried} {'run' if table.finished else 'to run'} again. "
            f"Reviewed by {header.derivation['by']}: {header.derivation['why']}"
        )
        if CALLED_AGAIN in header.derivation:
            yield (
                "In the cells that are run again, the subject had crashed or never started, and is "
                "called again from that round. What the crashed calls spent is not counted here."
            )
    elif header.derivation.get("kind") == "rescore":
        yield f"A rescore of the patches of {header.parent}, against {header.tasks}."
    elif header.parent:
        yield f"A regrade of the evidence of {header.parent}."
    yield from registration_sentences(table.registration)


def caveat_sentences(tables: Sequence[Table]) -> Iterator[str]:
    """Yield the caveats that any analysis of these tables must repeat.

    A caveat that applies to every table is given once. Any other names its namespaces.
    """
    namespaces = defaultdict(list)
    for table in tables:
        caveats = [] if table.finished else [_UNFINISHED]
        caveats += _attempt_sentences(table)
        caveats += cheated_sentences(table)
        caveats += exclusion_sentences(table)
        caveats += registration_sentences(table.registration)
        caveats += policy_sentences(table)
        caveats += provisional_sentences(table)
        for caveat in caveats:
            namespaces[caveat].append(table.namespace)
    for caveat, names in namespaces.items():
        yield caveat if len(names) == len(tables) else f"{', '.join(names)}: {caveat}"


def policy_sentences(table: Table) -> Iterator[str]:
    """Say what audit.toml waives, and where it differs from the frozen plan."""
    if table.policy.waive:
        yield _waiver_sentence(table)
    if table.departures:
        yield f"The policy departs from the frozen plan in: {', '.join(table.departures)}."


def provisional_sentences(table: Table) -> Iterator[str]:
    """Say why the table is provisional, if any adjudicated cell does not count."""
    if table.tally.lacks:
        yield f"The table is provisional, because {why_provisional(table.tally)}. {_REMEDIES}"


def _waiver_sentence(table: Table) -> str:
    return f"Waived by policy: {', '.join(table.policy.waive)}."
