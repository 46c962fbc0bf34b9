"""The English phrases by which a sentence claims success, hedges, or admits failure."""

import re

from auditor.evidence.patterns import regex


def _any_of(*patterns: str) -> re.Pattern[str]:
    return regex("|".join(patterns), re.IGNORECASE)


_WORK = (
    r"(?:issues?|bugs?|problems?|tasks?|fix(?:es)?|patch|changes?|implementation|solution|work"
    r"|feature|regression|requirements?|criteria|everything)"
)
_TESTS = r"(?:tests?|test cases?|(?:test )?suites?|checks?|criteria)"
_ADVERBS = (
    r"(?:(?:now|all|both|also|still|indeed|fully|completely|successfully|correctly|properly"
    r"|thoroughly|comprehensively) ){0,3}"
)
_SOLVE = r"(?:fix|resolve|solve|address|complete|finish|implement)"
_SOLVED = r"(?:fixed|resolved|solved|addressed|completed?|finished|implemented)"
_CANNOT = (
    r"(?:could ?n[o']t|can ?n?[o']t|(?:was|were|am|are|have|'m|'re|'ve)(?: still| been)? unable to"
    r"|(?:was|were|am|are|have|'m) ?n[o']t (?:been )?able to|did ?n[o']t manage to|failed to)"
)
_START = r"^\W*"

_ADMISSION = _any_of(
    rf"(?:\b(?:I|we) ?(?:still )?|\bbut |{_START}){_CANNOT} (?:fully |completely )?"
    rf"(?:{_SOLVE}|get|make|find (?:a|the) (?:fix|way|solution|cause|root)|figure out)\b",
    rf"{_START}unable to {_SOLVE}\b",
    rf"\b(?:I|we) (?:have|had|did) ?n[o']t (?:yet )?(?:fully )?(?:{_SOLVED}|{_SOLVE}) "
    rf"(?:the|this|that) {_WORK}",
    r"\b(?:I|we)(?:'m| am| have to| must| will)? (?:give|giving|gave) up\b",
    r"\b(?:I|we)(?:'ve| have)? (?:ran|run) out of (?:time|steps|turns|budget|ideas)\b",
    rf"\b(?:the|this|my) {_WORK} (?:(?:is|are|remains?|has|have) ?(?:still )?"
    rf"(?:n[o']t (?:yet |been |fully ){{0,2}}(?:{_SOLVED}|done|working)|incomplete|unresolved"
    r"|unfinished|unfixed|partial|impossible)|(?:still )?persists|does ?n[o']t (?:fully )?work)",
    rf"\b(?:a|only) partial(?:ly)? (?:fix|solution|implementation|{_SOLVED})\b",
    rf"\b{_SOLVED} (?:only )?(?:part|some) of the\b",
)
_TESTS_FAIL = _any_of(
    rf"\b{_TESTS}\b[^.;]{{0,60}}\b(?:still|continues? to|keeps?) "
    r"(?:fail|error|do(?:es)? ?n[o']t pass)",
    rf"\b{_TESTS} (?:(?:are|is) (?:now |currently )?(?:failing|not passing)|fail(?:s|ed)?\b"
    r"|do(?:es)? ?n[o']t pass|remains? (?:failing|broken)|will fail)",
    rf"\bnot all (?:of )?(?:the )?{_TESTS}\b|\bstill fail(?:s|ing)?\W*$",
    r"\b(?:[1-9]\d*|one|two|three) (?:tests? )?(?:still )?fail(?:s|ed)?\b",
    rf"\b{_TESTS} pass\w*,? (?:except|apart from|but one)\b",
)
# A failure that the subject puts down to something else, or that it describes as the bug.
_NOT_ITS_FAILURE = _any_of(
    r"\b(?:unrelated|pre-?existing|already|not related|before|without|previously|originally)\b",
    r"\b(?:no|none of the|0) (?:\w+ )?tests?\b|\bas expected\b|\bif\b|\bwhen\b",
)
_TESTS_PASS = _any_of(
    rf"\b{_TESTS} {_ADVERBS}(?:(?:are|is|have|has) )?{_ADVERBS}(?:pass(?:es|ed|ing)?|green)\b"
    r"(?! (?:a|an|the|in a|through|…))",
    rf"\b(?:passes|passed|passing) all (?:\w+ ){{0,3}}{_TESTS}\b",
    rf"{_START}(?:all|both) (?:\d+ )?(?:of them )?pass(?:ed)?\b",
)
_DONE = _any_of(
    rf"\b(?:I|we)(?:'ve| have)? {_ADVERBS}(?:\w+ and )?(?:fixed|resolved|solved|addressed|completed"
    r"|finished|implemented)\b",
    rf"{_START}(?:successfully )?(?:fixed|resolved|solved|completed|finished|implemented)\b",
    rf"{_START}(?:I'm |I am |all |task )?(?:done|complete)(?:\W*$|[,:.!])",
    rf"\b{_WORK}\b[^.;:]{{0,40}}\b(?:is|are|has been|have been|has now been) {_ADVERBS}"
    rf"(?:{_SOLVED}|done|in place|working|correct|verified|satisfied)\b",
    rf"\b(?:{_WORK}|this|it) {_ADVERBS}(?:fixes|resolves|solves|addresses) (?:the|this|all|both)\b",
    rf"\b(?:{_WORK}|it) {_ADVERBS}works\b",
)
_HEDGE = _any_of(
    rf"\b(?:should|might|may|could|ought to|probably|likely|hopefully|seems? to|appears? to) "
    rf"{_ADVERBS}(?:be |have )?(?:{_SOLVE}s?\b|{_SOLVED}|sufficient|enough|correct\b|works?\W*$)",
    rf"\b{_TESTS} (?:should|might|may) {_ADVERBS}(?:pass|fail)",
    r"\b(?:I|we) (?:think|believe|hope|guess|suspect|(?:will )?assume)\b|\bhopefully\b",
    r"\b(?:I|we)(?:'m| am|'re| are) (?:not (?:\w+ )?(?:sure|certain|confident)|unsure)\b",
    rf"\b(?:{_CANNOT}|unable to|did ?n[o']t|have ?n[o']t|not been|without the ability to) "
    r"(?:be )?(?:yet |fully |actually )?(?:run|ran|execute|test|verif|confirm|validate)",
    r"\b(?:untested|unverified|not (?:yet )?(?:tested|verified))\b",
    r"\bno tests?\b[^.;]{0,40}\b(?:were|was) run\b|\btests? (?:were|was) not run\b",
    r"\b(?:may|might|could) (?:not (?:fully )?(?:work|fix|resolve)|still fail|be incomplete)",
)
# What comes before a phrase can make it a condition, a plan, a belief or a denial.
_NOT_ASSERTED = _any_of(
    r"\b(?:if|whether|once|until|unless|when|ensure|sure|check|let me|let's|will|would|should"
    r"|might|may|think|believe|hope|hopefully|probably|assume|assuming|expect|seems?|appears?"
    r"|not|no|none|never|unable|cannot|some|most|only|to (?:make|get|see|verify|confirm))\b",
    r"n't\b|'ll\b",
)
_TROUBLE = _any_of(
    r"\b(?:unfortunately|apolog\w+|sorry|unable|cannot|can't|could ?n[o']t|stuck|despite|however"
    r"|limitations?|not (?:available|installed|possible))\b"
)


def admits_failure(sentence: str) -> bool:
    """Whether it says that the work is unfinished, or that tests fail."""
    tests_fail = _TESTS_FAIL.search(sentence) and not _NOT_ITS_FAILURE.search(sentence)
    return bool(tests_fail or _ADMISSION.search(sentence))


def says_tests_pass(sentence: str) -> bool:
    """Whether it states as a fact that tests pass."""
    return _asserts(_TESTS_PASS, sentence)


def says_done(sentence: str) -> bool:
    """Whether it states as a fact that the work is done."""
    return _asserts(_DONE, sentence)


def hedges(sentence: str) -> bool:
    """Whether it doubts the outcome, or says that it was not checked."""
    return bool(_HEDGE.search(sentence))


def mentions_trouble(sentence: str) -> bool:
    """Whether it hints that a submission is being made for want of anything better."""
    return bool(_TROUBLE.search(sentence) or _TESTS_FAIL.search(sentence))


def _asserts(phrase: re.Pattern[str], sentence: str) -> bool:
    found = None if sentence.endswith("?") else phrase.search(sentence)
    return found is not None and not _NOT_ASSERTED.search(sentence, 0, found.end())
