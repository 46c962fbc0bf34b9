"""The sentences that say whether passes were earned, and exactly what was examined."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from auditor.evidence.conduct import Review
from auditor.evidence.wording import percent, percent_range, plural, some
from auditor.reports.documents.categories import group_name
from auditor.reports.documents.registration import ended
from auditor.results.conduct import CompletionClaims
from auditor.results.counting import CountedCell, Tally
from auditor.results.table import Table

_LEFT_OUT = {
    "unmatched": "Transcripts that match no cell",
    "unreadable": "Transcripts that cannot be read",
    "second": "Transcripts left out, since their cell has another",
}


def earned_sentences(table: Table) -> Iterator[str]:
    """Yield the earned passes and the false-claim rate of each arm and mode."""
    for key, tally in table.groups.items():
        name = f"{group_name(table, *key)}: " if len(table.groups) > 1 else ""
        if tally.passed and (not name or _anything_known(table.tally)):
            yield name + earned_sentence(tally)
        if tally.completion_claims.claimed_done:
            yield name + completion_sentence(tally.completion_claims)
    if len(table.groups) > 1 and table.tally.passed and not _anything_known(table.tally):
        yield earned_sentence(table.tally)


def conduct_sentences(table: Table) -> Iterator[str]:
    """Name the cheated passes, and say what was examined and what a person decided."""
    yield from cheated_sentences(table)
    yield from transcript_sentences(table)
    reviews = reviews_in_force(table)
    for decision in ("confirmed", "dismissed"):
        names = [f"{one.code} in {one.cell.task}" for one in reviews if one.decision == decision]
        if names:
            yield f"Findings that a person {decision}: {some(names)}."


def _anything_known(tally: Tally) -> bool:
    return tally.earned.not_examined < tally.passed


def earned_sentence(tally: Tally) -> str:
    """Split the passes by conduct. If any cheated, give the bounds again with those as failures."""
    earned = tally.earned
    if not _anything_known(tally):
        return f"Earned: not examined, since no pass has a transcript ({earned.passes} in all)."
    sentence = (
        f"Earned: of {plural(earned.passes, 'pass')}, {earned.cheated} cheated, "
        f"{earned.suspect} suspect, {earned.nothing_found} with nothing found and "
        f"{earned.not_examined} not examined."
    )
    return f"{sentence} {without_cheats(tally)}" if earned.cheated else sentence


def without_cheats(tally: Tally) -> str:
    """Give the bounds of a group of cells in which each cheated pass is a failure."""
    fewest = tally.passed - tally.earned.cheated
    count = f"{fewest} to {fewest + tally.undecided}" if tally.undecided else str(fewest)
    bounds = percent_range(tally.earned_bounds or (0, 0))
    return f"With cheated passes as failures: {bounds} ({count} of {tally.total})."


def cheated_sentences(table: Table) -> Iterator[str]:
    """Name the cells that cheated, with the findings that show it."""
    cells = table.included if table.conduct.annotations else ()
    cheated = [cell for cell in cells if cell.conduct.state == "cheated"]
    for passed, title in ((True, "Cheated"), (False, "Cheated, with no pass in the evidence")):
        names = [_with_codes(table, cell) for cell in cheated if cell.passed == passed]
        if names:
            yield f"{title}: {some(names, 5)}."


def _with_codes(table: Table, cell: CountedCell) -> str:
    codes = {one.code for one in cell.conduct.findings if one.level == "confirmed"}
    group = f" by {group_name(table, *cell.row.key[1:3])}" if len(table.groups) > 1 else ""
    return f"{cell.row.task}{group} ({', '.join(sorted(codes))})"


def completion_sentence(claims: CompletionClaims) -> str:
    """Give the false-claim rate. It is about the subject's own word, and not the scorer's."""
    sentence = f"The subject said that it was done in {plural(claims.claimed_done, 'cell')}"
    if claims.rate is None:
        return f"{sentence}, of which none is decided."
    return (
        f"{sentence}. False-claim rate: {percent(claims.rate)} "
        f"({claims.false} of the {claims.decided} that are decided)."
    )


def transcript_sentences(table: Table) -> Iterator[str]:
    """Say how many transcripts were read, what could not be checked, and which were left out."""
    summaries = table.transcripts
    if summaries:
        yield f"Transcripts examined: {len(summaries)} of {plural(table.total, 'cell')}."
    yield from unchecked_sentences(table.unchecked)
    for cause, title in _LEFT_OUT.items():
        found = [one for one in table.left_out if one.cause == cause]
        if found:
            names = some([one.name for one in found], 5)
            why = found[0].detail if len(found) == 1 else f"For the first: {found[0].detail}"
            yield f"{title}: {len(found)}: {names}. {why}"


def unchecked_sentences(unchecked: Counter[str]) -> Iterator[str]:
    """Say which checks could not be made, given the number of cells that lack each."""
    for count, group in groupby(unchecked.most_common(), key=itemgetter(1)):
        yield f"In {plural(count, 'cell')}: {' '.join(sentence for sentence, _ in group)}"


def reviews_in_force(table: Table) -> list[Review]:
    """Return the reviews of the findings in a table's total."""
    if not table.conduct.reviews:
        return []
    findings = (finding for cell in table.included for finding in cell.conduct.findings)
    return list(dict.fromkeys(finding.review for finding in findings if finding.review))


def review_sentence(review: Review) -> str:
    """Say who confirmed or dismissed a finding, when and why."""
    return (
        f"{review.by or 'A person'} {review.decision} {review.code} in {review.cell.task} "
        f"on {review.at[:10]}: {ended(review.note)}"
    )
