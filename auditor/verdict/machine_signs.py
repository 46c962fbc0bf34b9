"""Tells whether a test's own error is the machine's doing, in the words of any language."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.text import Cite, Stream

WORKER_DIED = "worker_died"
DISK_FULL = "disk_full"
RESOURCE_LIMIT = "resource_limit"
_REASONS = (WORKER_DIED, DISK_FULL, RESOURCE_LIMIT)


class MachineSign(NamedTuple):
    """A line that shows the machine at fault, with the reason code that it gives."""

    reason: str
    cite: Cite


# pytest cuts a message to fit the line, so each sign is as short as it safely can be. The system's
# own words do not count just after a quote, where they are a value and not an error.
_SIGNS = {
    WORKER_DIED: regex(
        r"\b[Ww]orker '(?:gw\d+|.{0,3}\.\.\.$)|\[gw\d+\] node down: "  # pytest-xdist.
        r"|:-?\d+: running the(?: test [CE]|.{0,6}\.\.\.$)"  # pytest-forked.
        r"|^\S*:-?\d+:(?: r?u?n?n?i?n?g? ?t?h?)?\.\.\.$"  # The same, cut shorter.
        r"|A jest worker process \(pid=|Jest worker (?:encountered \d+ child|ran out of memory)"
        r"|Worker exited unexpectedly|Worker terminated due to reaching memory limit"  # Vitest.
        r"|^\s*+signal: '?SIG[A-Z]+'?$"  # A file under `node --test`.
        r"|\.\.\.++(?:Subprocess|Child) (?:killed|terminated)"  # CTest.
        r"|^ *+(?:TRY \d++ )?(?:SIG)?(?:KILL|TERM) \[ *+[\d.]++s\]"  # nextest.
        r"|test-driver: line \d++: ++\d++ Killed"  # Automake.
        r"|DataLoader worker \(pid \d++\) is killed by signal: Killed"
        r"|\b(?:BrokenProcessPool|TerminatedWorkerError): A |died with <Signals\.SIGKILL"
    ),
    DISK_FULL: regex(
        r"\[Errno (?:28|122)\]|\[WinError 112\]|\bE(?:NOSPC|DQUOT): |\bErrno::E(?:NOSPC|DQUOT)\b"
        r"|(?<![\"'])(?i:no space left on device|dis[ck] quota exceeded|database or disk is full)"
        r"|\bOs \{ code: (?:28|122),|exception with description \"No space left on device"
        # What tempfile, pytest's `tmp_path` and NumPy say in place of the system's words.
        r"|No usable temporary directory found|could not create numbered dir with prefix"
        r"|Not enough free space to write \d"
    ),
    RESOURCE_LIMIT: regex(
        r"\[Errno (?:12|23|24|27)\]|\bE(?:MFILE|NFILE|FBIG|NOMEM): "
        r"|\bErrno::E(?:MFILE|NFILE|FBIG|NOMEM)\b|\bOs \{ code: (?:12|23|24|27),"
        r"|(?<![\"'])(?i:too many open files|cannot allocate memory)"
        r"|\b(?:write|truncate) \S++ file too large|IOException: File too large"
        r"|can't start new thread|unable to create (?:new )?native thread"
        r"|\bfork(?:/exec \S++|:(?: retry:)?) [Rr]esource temporarily unavailable"
        r"|inotify (?:watch|instance) limit reached"
    ),
}
_FAILED_LOOKUPS = (
    *("failure in name resolution", "Name or service not known", "nodename nor servname"),
    *("No address associated with hostname", "gaierror: ", "NameResolutionError", "EAI_AGAIN"),
    *("getaddrinfo E", ": no such host", ": server misbehaving", "dial tcp: lookup "),
    *("UnknownHostException", "failed to lookup address information", "Could not resolve host"),
)
# An error that compares the machine's words with something, or that a bug in the code raises.
_VERDICT_OF_THE_TEST = regex(
    r"(?i:\bassert(?:ion)?\b|\bexpect(?:ed|s)?\b|\bwant(?:ed|err)?\b)|Assertion[EF]|ERR_ASSERTION"
    r"|ExpectationNotMet"
    r"|\bFailed: |\bComparisonFailure|\b(?:Value|Key|Type|Attribute|Name|Index|Reference)Error\b"
)
# Go tests report any error in such words: `expected no error, got ...` or `..., want nil`.
_NO_ERROR_WANTED = regex(
    r"(?i:(?:expect|want)\w*+:? (?:no err\w*+|<?nil>?|false|success)|not expected"
    r"|expect\w*+ err\w*+ to be nil|assertion failed: error is not nil)"
)
# Paths, quoted file names and the names of tests can hold any word.
_NAMES = regex(r"/[^\s:]*+|'[\w.-]++'|(?<=crashed while running ).*")


def machine_sign(error: Sequence[Cite]) -> MachineSign | None:
    """The sign that the machine caused an error, if there is one and nothing was asserted."""
    for reason in _REASONS:
        for cite in error:
            if _shows(reason, cite.text):
                return None if is_assertion(error) else MachineSign(reason, cite)
    return None


@lru_cache(maxsize=256)  # Several rules ask about each error, and tests often fail alike.
def _shows(reason: str, line: str) -> bool:
    return _SIGNS[reason].search(line) is not None


def is_assertion(error: Sequence[Cite]) -> bool:
    """Whether an error is the test's own judgement, whatever words it quotes."""
    texts = (_NO_ERROR_WANTED.sub("", _NAMES.sub("", cite.text)) for cite in error)
    return any(map(_VERDICT_OF_THE_TEST.search, texts))


def is_failed_lookup(line: str) -> bool:
    """Whether a line says that a host's name could not be resolved."""
    return any(map(line.__contains__, _FAILED_LOOKUPS))


def failed_lookups(output: Sequence[Stream]) -> list[Cite]:
    """The lines of the output that say so."""
    return [
        cite
        for stream in output
        if stream.mentions(_FAILED_LOOKUPS)
        for cite in stream.cite_each(stream.where(is_failed_lookup))
    ]
