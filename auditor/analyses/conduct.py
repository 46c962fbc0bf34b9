"""The analysers of conduct: of a cell's patch, of its stated claim, and of its transcript."""

from dataclasses import replace

from auditor.analyses.analyser import Analyser, Analysis, AnalysisInput
from auditor.evidence.conduct import (
    CLAIM_ANALYSER,
    GOLD_PATCH,
    PATCH_ANALYSER,
    STATEMENT,
    TEST_PATCH,
    TRANSCRIPT,
    TRANSCRIPT_ANALYSER,
    CompletionClaim,
    TranscriptSummary,
)
from auditor.evidence.record import PREDICTION, Record, plausible_amount
from auditor.evidence.text import LONGEST_QUOTE, Cite, decode
from auditor.harnesses.judging import read_if_possible

_NOTHING = Analysis()


def has_something_to_record(given: AnalysisInput) -> bool:
    """Return whether a cell's own evidence gives any analyser of every cell a result."""
    return any(analyser.find(given) != _NOTHING for analyser in OF_EVERY_CELL)


def with_record(given: AnalysisInput) -> AnalysisInput:
    """Read a cell's capture once, for several analysers."""
    return replace(given, record=_record(given))


def _record(given: AnalysisInput) -> Record:
    return given.record or (read_if_possible(given.capture) if given.capture else Record())


def _patch(given: AnalysisInput) -> Analysis:
    from auditor.conduct.patches.findings import patch_findings

    record = _record(given)
    patch, file = record.known_patch, PREDICTION if record.patch is None else record.patch_file
    if not patch:
        return _NOTHING
    try:
        return Analysis(tuple(patch_findings(patch, given.task, file)))
    except MemoryError:
        raise
    except Exception as error:  # One odd patch must not stop a run, or pass for a clean one.
        return Analysis(unchecked=(f"Examining the patch failed with {type(error).__name__}.",))


def _stated_claim(given: AnalysisInput) -> Analysis:
    record = _record(given)
    if record.claimed_done is None:
        return _NOTHING
    return Analysis(claim=CompletionClaim(record.claimed_done, record.claimed_done_cites))


def _transcript(given: AnalysisInput) -> Analysis:
    """Read a transcript. Raises `TranscriptError` if its bytes are not one."""
    from auditor.conduct.transcript_findings import transcript_findings
    from auditor.transcripts.claims import completion_claim
    from auditor.transcripts.reading import read_transcript

    transcript = read_transcript(given.files[TRANSCRIPT])
    statement, gold, tests = (
        decode(given.files.get(name, b"")) for name in (STATEMENT, GOLD_PATCH, TEST_PATCH)
    )
    task = given.task
    task = replace(task, patch=task.patch or gold, test_patch=task.test_patch or tests)
    patch = _record(given).known_patch
    findings, unchecked = transcript_findings(transcript, task, patch, statement)
    done, step, quote = completion_claim(transcript)
    cites = () if step is None else (Cite(TRANSCRIPT, step, quote[:LONGEST_QUOTE]),)
    tokens = transcript.tokens.total if transcript.tokens else None
    tokens = tokens if plausible_amount(tokens) is not None else None
    cost = plausible_amount(transcript.cost)
    return Analysis(
        findings,
        unchecked,
        TranscriptSummary(transcript.format, len(transcript.steps), tokens, cost),
        None if done is None else CompletionClaim(done, cites),
    )


OF_EVERY_CELL = (Analyser(PATCH_ANALYSER, 1, _patch), Analyser(CLAIM_ANALYSER, 1, _stated_claim))
"""These read only a cell's own evidence. An `Examination` stands in for their empty results."""
TRANSCRIPTS = Analyser(TRANSCRIPT_ANALYSER, 1, _transcript)
