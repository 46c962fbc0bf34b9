"""Finds the line of a failed step's output that shows why it failed.

Tools often end with a line that only says that they failed, such as pip's
`error: subprocess-exited-with-error`, and print the cause some way above it. This module only
chooses what a fault cites. It never decides whether there was a fault.
"""

from auditor.evidence.patterns import regex
from auditor.evidence.text import Cite, Stream

_LINES_SEARCHED = 200
_CHARACTERS_SEARCHED = 400
_CAUSE = regex(
    "|".join(
        (
            # A Python exception with a message, except one that only reports a child's exit status.
            r"(?![\w.]*CalledProcessError)[\w.]*(?:Error|Exception|NotFound): \S",
            r"\S*python[\d.]*: No module named ",
            # pip, uv and conda, when they cannot find or resolve a package.
            r"ERROR: (?:Could not (?:find|install|open)|No matching distribution|Cannot install"
            r"|Package \S+ requires|.* is not a (?:valid|supported) )",
            r"Because .* (?:depends on|was not found)|Caused by: |EnvironmentNameNotFound",
            # Compilers: `cart.c:3:10: fatal error: ...`, `error[E0432]: ...`, `cart.go:3:9: ...`.
            r"\S+:\d+(?::\d+)?: (?:fatal )?error: |error\[E\d+\]: |\S+\.go:\d+:\d+: ",
            # The shell, curl, apt and npm.
            r".*: (?:(?:command )?not found|No such file or directory|Permission denied)$",
            r".*No space left on device|curl: \(\d+\) |E: |npm (?:ERR!|error) code E(?!LIFECYCLE)",
            # git and patch.
            r"error: (?:patch failed: |corrupt patch|patch fragment|No valid patches|unrecognized"
            r"|.*: (?:patch does not apply|already exists in|does not exist in))",
            r"fatal: |patch: \*\*\*\* |Hunk #\d+ FAILED|can't find file to patch|Skipped patch ",
            # Docker.
            r".*(?:Error response from daemon|failed to solve|Cannot connect to the Docker daemon"
            r"|unknown (?:shorthand )?flag)",
        )
    )
)


def lead_with_cause(cites: tuple[Cite, ...], *outputs: Stream) -> tuple[Cite, ...]:
    """Put the line of `outputs` that shows the cause in front of `cites`, and keep all of those.

    The cites are returned as they are if the first one shows a cause already, or if no line does.
    """
    if cites and _shows_cause(cites[0].text):
        return cites
    for output in outputs:
        cause = _last_cause(output)
        if cause:
            return (cause, *(cite for cite in cites if cite[:2] != cause[:2]))
    return cites


def _last_cause(output: Stream) -> Cite | None:
    """Cite the first line of the last group of adjacent lines that show a cause.

    An earlier group may be an error that the step recovered from. Within a group, the later lines
    follow from the first: a download fails, and then the downloaded program is not found.
    """
    found = None
    for index in reversed(range(len(output.lines))[-_LINES_SEARCHED:]):
        if _shows_cause(output.lines[index]):
            found = index
        elif found is not None:
            break
    return None if found is None else output.cite(found)


def _shows_cause(line: str) -> bool:
    # pip and uv indent and frame what they quote, and an extract puts it in quotation marks.
    text = line[:_CHARACTERS_SEARCHED].lstrip(' \t"│├╰─▶').rstrip(' ",')
    return not text.startswith("+") and _CAUSE.match(text) is not None
