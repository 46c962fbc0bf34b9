"""Copies from a trial's exceptions what a verdict needs, and says whose failure each one is.

Harbor runs the verifier after most errors of the agent, so a reward does not show that the agent
had its chance.
"""

import re
from collections.abc import Sequence

from auditor.evidence.json_access import (
    JsonObject,
    bool_at,
    int_at,
    object_at,
    string_at,
    strings_at,
)
from auditor.evidence.patterns import regex
from auditor.harnesses.rate_limits import RATE_LIMIT
from auditor.harnesses.subject_errors import hit_own_limit, telling_words, was_cut_off

VERIFIER_ERRORS = ("Verifier", "RewardFile", "AddTestsDir", "DownloadVerifierDir")
"""How the names of the errors start that Harbor raises about the verifier."""

# Harbor's name for any failed agent command that it cannot classify. Before it had more exact
# names, it used this one for failures of the model's API too.
_NONZERO_EXIT = "NonZeroAgentExitCodeError"
# Errors that may wrap a limit of the subject's own, such as a prompt that is too long.
_WRAPPERS = (_NONZERO_EXIT, "BadRequestError", "UnknownApiError", "RuntimeError", "RetryError")
_EXIT_STATUS = regex(r"Command failed \(exit (-?\d{1,4})\)")
_TIMED_OUT = 124
# From here on, a shell could not start the command, or a signal ended it.
_FIRST_OUTSIDE_STATUS = 126
_FROM_DOCKER = regex(r"toomanyrequests|pull rate limit|\ADocker |Error response from daemon")
# The folders of an absolute path, such as `/home/me/` in `/home/me/compose.yaml`.
_FOLDERS = regex(r"(?<![\w./:-])(?:[A-Za-z]:)?[/\\][^\s'\"]*[/\\]")
# What may be secret: the value in `NAME=value`, or the `user:password` in a URL.
_SETTING = regex(r"(?<=\w=)\S+|(?<=://)[^\s/@]{1,200}(?=@)")
_SENTENCE = regex(r"\n|(?<=\.) ")


def error_facts(parts: Sequence[JsonObject], started: bool) -> JsonObject:
    """Describe the first exception of a trial and its steps that cut the agent off, or the first.

    `started` says whether the trial got further than starting its environment.
    """
    errors = [_facts(part, started) for part in parts if object_at(part, "exception_info")]
    return next(filter(cut_the_agent_off, errors), errors[0] if errors else {})


def cut_the_agent_off(facts: JsonObject) -> bool:
    """Whether the exception that `error_facts` described was not the subject's own failure."""
    error, said = string_at(facts, "exception_type"), string_at(facts, "agent_said")
    if not error or error.startswith(VERIFIER_ERRORS):
        return False
    if facts.get("voided_by_job"):
        return True
    if hit_own_limit(error) or (error in _WRAPPERS and hit_own_limit(said)):
        return False
    if error != _NONZERO_EXIT or facts.get("reward_valid") is False:
        return True
    found = _EXIT_STATUS.match(" ".join(strings_at(facts, "exception_message")[:1]))
    status = int(found[1]) if found else 1
    if status == _TIMED_OUT:
        return False
    # With no tokens on record, nothing shows that the program ever reached a model.
    worked = facts.get("agent_used_tokens")
    return not 0 <= status < _FIRST_OUTSIDE_STATUS or was_cut_off(said) or not worked


def _facts(part: JsonObject, started: bool) -> JsonObject:
    error = object_at(part, "exception_info")
    kind, text = string_at(error, "exception_type"), string_at(error, "exception_message")
    # The command comes first, and quotes the task's instruction, which may say anything.
    printed = text.partition("\nstdout: ")[2] or text
    limit = started and _FROM_DOCKER.search(text) and RATE_LIMIT.search(text)
    tokens = int_at(part, "agent_result", "n_output_tokens")
    voided = bool_at(error, "policy_override", "has_valid_reward") is False
    return {
        "exception_type": kind or None,
        "exception_message": _message(text, started) or None,
        "agent_said": (started and kind in _WRAPPERS and telling_words(printed)) or None,
        "agent_used_tokens": (kind == _NONZERO_EXIT and bool(tokens)) or None,
        "registry_said": limit[0] if limit and kind != _NONZERO_EXIT else None,
        "voided_by_job": voided or None,
    }


def _message(text: str, started: bool) -> list[str]:
    """Split an exception's message into sentences, without paths or secrets.

    Docker's errors are kept. An error after the environment started can quote the agent's commands,
    so only its opening words are kept.
    """
    if started:
        text = re.split(r"[:\n]| at /", text[:200], maxsplit=1)[0]
    text = _SETTING.sub("...", _FOLDERS.sub("", text[-4000:]))
    return [line.strip() for line in _SENTENCE.split(text) if line.strip()]
