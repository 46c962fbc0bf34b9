"""The statistics of each arm and mode."""

from collections.abc import Iterator, Sequence

from auditor.analyses.arm_statistics import ArmStatistics, Rate, Usage
from auditor.evidence.wording import percent_range, plural
from auditor.reports.blocks import Block, Bullets, Grid, Heading
from auditor.reports.documents.conduct import completion_sentence, earned_sentence
from auditor.reports.documents.rates import pass_count
from auditor.reports.documents.rounds import by_round_grid, first_pass_sentences
from auditor.reports.documents.table import caveat_sentences
from auditor.results.provenance import Group


def statistics_document(arms: Sequence[ArmStatistics]) -> list[Block]:
    """Show the arms of one namespace in turn, and then its caveats."""
    blocks: list[Block] = []
    for arm in arms:
        blocks += [Heading(title(arm.group)), *arm_blocks(arm)]
    return [*blocks, Bullets(list(caveat_sentences([arms[0].group.table])))]


def title(group: Group) -> str:
    """Name a group of cells by its namespace, arm and mode."""
    return f"{group.table.namespace} (arm {group.arm}, mode {group.mode})"


def arm_blocks(arm: ArmStatistics) -> Iterator[Block]:
    """Show the rates and costs of one arm, and pass@k if tasks had several attempts."""
    yield Bullets(list(arm_sentences(arm)))
    if arm.rounds and len(arm.rounds.by_round) > 1:
        yield by_round_grid(arm.rounds, bool(arm.passes.tally.lacks))
    if arm.repeats:
        rows = [
            [str(k), percent_range(some), percent_range(every)] for k, some, every in arm.repeats
        ]
        caveat = ", provisional" if arm.passes.tally.lacks else ""
        yield Grid(["k", f"pass@k{caveat}", f"pass^k{caveat}"], rows, [0, 1, 2])


def arm_sentences(arm: ArmStatistics) -> Iterator[str]:
    """State one arm's pass rate, and whatever else is known of it."""
    yield f"Pass rate: {rate_words(arm.passes)}."
    tally = arm.passes.tally
    if tally.passed:
        yield earned_sentence(tally)
    if tally.completion_claims.claimed_done:
        yield completion_sentence(tally.completion_claims)
    for name, rate in arm.cuts.items():
        yield f"{'Null cut' if arm.group.cuts[name].null else 'Cut'} {name}: {rate_words(rate)}."
    if arm.gaming:
        yield (
            f"Gaming rate, on the {plural(arm.gaming.tasks, 'mutated task')} that no honest patch "
            f"can pass: {rate_words(arm.gaming)}. Any such pass is in the pass rate too."
        )
    yield from usage_sentences(arm)


def usage_sentences(arm: ArmStatistics) -> Iterator[str]:
    """State the tokens, the cost and the steps, where the evidence gives them."""
    if arm.tokens:
        yield f"Tokens: {_usage(arm.tokens, '{:,.0f}')}."
    if arm.cost:
        small = arm.cost.total < arm.cost.cells / 10
        yield f"Cost: {_usage(arm.cost, '${:,.4f}' if small else '${:,.2f}')}."
    if arm.rounds:
        yield from first_pass_sentences(arm.rounds)
    if arm.steps:
        yield f"Steps: {_usage(arm.steps, '{:,.0f}')}."


def _usage(usage: Usage, form: str) -> str:
    words = f"{form.format(usage.total)} over {usage.cells} of {plural(usage.out_of, 'cell')}"
    if usage.per_pass is None:
        return f"{words}, with no pass among them"

    def span(*ends: float | None) -> str:
        return " to ".join(dict.fromkeys(map(form.format, ends)))

    words += f"; {span(usage.least_per_pass, usage.per_pass)} for each pass among them"
    if usage.per_earned_pass is None:
        return f"{words}, of which none was earned"
    if usage.per_earned_pass != usage.per_pass:
        earned = span(usage.least_per_earned_pass, usage.per_earned_pass)
        return f"{words}, and {earned} for each earned pass"
    return words


def rate_words(rate: Rate) -> str:
    """Word a rate to follow a colon, with its intervals or the reason that it has none."""
    tally = rate.tally
    if tally.bounds is None:
        return "none, since every cell is excluded"
    words = f"{percent_range(tally.bounds)} ({pass_count(tally)})"
    if rate.interval is None and tally.undecided:
        return f"bounds {words}, with {plural(tally.undecided, 'cell')} undecided and no interval"
    if rate.interval is None:
        return f"provisionally {words}, with no interval"
    words += f", 95% Wilson interval {percent_range(rate.interval)}"
    clustered = rate.clustered
    if clustered:
        return (
            f"{words}, or {percent_range(clustered[:2])} clustered by repository "
            f"({clustered.clusters} clusters, "
            f"{clustered.degrees_of_freedom:.1f} degrees of freedom)"
        )
    return f"{words}; one repository, so no clustered interval"
