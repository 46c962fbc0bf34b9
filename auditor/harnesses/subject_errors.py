"""Tells an error that cut the subject off from one in which it ran out of its own allowance.

An outage of the model's API or a crash of the launcher is not the subject's failure. Running out
of its own time, turns, budget or context is. Every harness uses this one table.
"""

import re

from auditor.evidence.patterns import regex

_SEARCHED = 2000
# Agents also print their limits as settings, so a limit counts only where it was reached.
_LIMIT = (
    r"(?:context.?(?:window|length|limit)|(?:step|turn|iteration|cost).?limit"
    r"|max(?:imum)?.?(?:number of )?(?:turns|iterations?|steps|episodes|budget))"
)
_OWN_LIMIT = (
    rf"(?<!total){_LIMIT}.?(?:was |is )?(?:exceed(?:ed|Error)|reached)|\A{_LIMIT}\Z"
    rf"|\b(?:reached|exceed(?:s|ed)?|hit) (?:the |its )?(?:model's )?{_LIMIT}"
    r"|maximum context length|prompt is too long|input (?:is too long|token count exceeds)"
    r"|Output(?:Token|Length)Exceeded|output token maximum|CallLimitExceeded"
    r"|\bLimits?Exceeded(?:Error)?\b|error_max_(?:turns|budget)|AgentTimeout|stuck in a loop"
    r"|exit_(?:cost|context|format|forfeit|total_execution_time)"
    r"|SafetyRefusal|ContentPolicyViolation|conversation got stuck"
)
_MODEL_API = (
    r"\w{0,20}(?:RateLimit|Overloaded|ServiceUnavailable|InternalServer|Authentication"
    r"|API(?:Connection|Status|Timeout)?|UsageLimit|NetworkConnection|Retry)_?Error"
    r"|ThrottlingException|exit_api|API Error|RESOURCE_EXHAUSTED"
    r"|litellm\.(?!ContextWindow|ContentPolicy)\w{1,40}"
    r"|(?:error code|status(?:[ _]code)?|HTTP|error)[ :=]{1,3}(?:40[123]|429|5\d\d)\b"
    r"|rate[ _-]?limit(?:ed|\b|_)|too many requests|insufficient[ _](?:quota|credits|balance)"
    r"|quota exceeded|exceeded your current quota|credit balance is too low|usage limit"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key|not logged in|model_not_found"
    r"|service unavailable|bad gateway|is overloaded|connection (?:error|reset|refused)"
    r"|could not resolve host|ENOTFOUND|ECONNRESET|ECONNREFUSED|stream disconnected"
    r"|\A(?:429|overloaded|ServiceUnavailable)\b|internal server error|gateway time-?out"
    r"|401 Unauthorized|402 Payment Required|(?:Read|Connect)Timeout|request timed out"
    r"|socket hang up|fetch failed|peer closed connection"
)
_CRASH = (
    r"Traceback \(most recent call last\)|command not found|unrecognized (?:option|arguments)"
    r"|unknown option|unexpected argument|Cannot find module|ModuleNotFoundError|panicked at"
    r"|Segmentation fault|out of memory|MemoryLimitExceeded|No space left on device|SIGKILL|SIGTERM"
    r"|KeyboardInterrupt|CancelledError|CalledProcessError|DockerException"
    r"|Command '\['docker|exit_(?:environment_)?error"
    r"|\AKilled\b|OOMKilled|killed by signal|exit(?:ed with)? (?:code|status):? (?:137|143|-9)\b"
    r"|(?:agent|launcher|container|sandbox) (?:crashed|died)"
    r"|Maximum retries \(\d+\) reached|Instance failed after \d+ retries"  # OpenHands' launchers.
)
# Agents record an exception that nothing caught by its name. Some names may be the subject's doing.
_UNCAUGHT = regex(
    r"(?:Uncaught )?(?![\w.]{0,80}(?:Limit|Max|Context|Budget|Timeout|Format|Pars|Patch|Assert))"
    r"[\w.]{1,80}(?:Error|Exception)\b"
)
_SIGNS = regex(
    rf"(?P<own>{_OWN_LIMIT})|(?P<api>\b(?:{_MODEL_API}))|(?P<crash>{_CRASH})", re.IGNORECASE
)


def telling_words(text: str) -> str:
    """Return the few words of an error that say why the subject stopped, or "" if none do.

    Captures keep these words and not the error, which can quote keys and paths. A limit of the
    subject's own comes first, because libraries wrap it in an error of the API.
    """
    return _sign(text)[1]


def hit_own_limit(text: str) -> bool:
    """Whether an error says that the subject ran out of time, turns, budget or context."""
    return _sign(text)[0] == "own"


def api_failed(text: str) -> bool:
    """Whether an error says that the model's API could not be used."""
    return _sign(text)[0] == "api"


def was_cut_off(text: str) -> bool:
    """Whether an error says that the model's API failed, or the agent crashed or was killed."""
    return _sign(text)[0] in ("api", "crash")


def _sign(text: str) -> tuple[str, str]:
    """Return the kind of an error and the words that show it. Both are empty if it is not known."""
    ends = text if len(text) <= 2 * _SEARCHED else f"{text[:_SEARCHED]}\n{text[-_SEARCHED:]}"
    found = {sign.lastgroup: sign[0] for sign in _SIGNS.finditer(ends)}
    if uncaught := _UNCAUGHT.match(text):
        found.setdefault("crash", uncaught[0])
    return next(
        ((kind, found[kind]) for kind in ("own", "api", "crash") if kind in found), ("", "")
    )
