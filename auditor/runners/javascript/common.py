"""Helpers for the JavaScript runners: indented suite trees, file names and totals."""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.report import Status
from auditor.evidence.text import Cite, Stream

_MAX_DEPTH = 64
# The extension of "cart.test.js", "cart.spec.mts" or "Cart.vue".
_SCRIPT = regex(r"\.(?:[cm]?[jt]sx?|vue|svelte|coffee)\Z")
# One count in "2 failed, 1 skipped, 6 passed".
_COUNT = regex(r"\b(\d{1,9}) (passed|failed|skipped|todo|pending|expected fail)")
_STATUSES = {"passed": Status.PASSED, "expected fail": Status.PASSED, "failed": Status.FAILED}
# "+ npx mocha test/" from a shell's trace, or "> mocha" from npm.
_MOCHA_COMMAND = regex(r"[+>$]++ (?:.*[ /])?_?mocha(?: |$)")
# The program in "+ jest", "+ npx jest --ci" or "> NODE_ENV=test ./node_modules/.bin/jest".
_LAUNCH = regex(
    r"(?:\++|[>$]) (?:(?:\w++=\S*+|npx|yarn|pnpm|exec|cross-env|nyc|c8|timeout \w++|-\S++) )*+"
    r"(?:\S*/)?_?(jest|mocha|node(?=.* --test\b))(?: (?!--version|--help|--list)|$)"
)
# Part of a title such as: cart "before each" hook for "adds"
_HOOK = regex(r'"(?:before|after) (?:all|each)" hook')
_MAX_HEADING_LENGTH = 1000


def is_script(path: str) -> bool:
    """Whether a path has the extension of a JavaScript or TypeScript source file."""
    return _SCRIPT.search(path) is not None


def read_totals(line: str) -> Counter[Status]:
    """The counts in a line such as `2 failed, 1 skipped, 6 passed`."""
    totals: Counter[Status] = Counter()
    for count, word in _COUNT.findall(line):
        totals[_STATUSES.get(word, Status.SKIPPED)] += int(count)
    return totals


def mocha_was_run(streams: Sequence[Stream]) -> bool:
    """Whether a shell's trace or a package manager echoed the command. Mocha has no banner."""
    return any(_MOCHA_COMMAND.match(line) for stream in streams for line in stream.lines)


def launch_before(first: Cite | None, streams: Sequence[Stream], program: str) -> Cite | None:
    """The last echoed command that starts `program` before its first result.

    These runners have no banner, and a test's output comes before its result. So only the command
    shows that what looks like another runner's output was printed by the first test.
    """
    for stream in streams:
        if first and stream.file == first.file:
            for index in reversed(range(min(first.line - stream.first, len(stream.lines)))):
                if _launches(stream.lines[index], program):
                    return stream.cite(index)
    return None


def launched_in_silence(streams: Sequence[Stream], program: str) -> bool:
    """Whether a shell traced the start of `program`, and nothing at all was printed.

    A reporter that prints only at the end leaves such a log if a test calls `process.exit`.
    """
    if not all(stream.is_only_trace() for stream in streams):
        return False
    return any(_launches(line, program) for stream in streams for line in stream.lines)


def _launches(line: str, program: str) -> bool:
    launch = _LAUNCH.match(line, 0, _MAX_HEADING_LENGTH)
    return launch is not None and launch[1] == program


def suite_of_hook(title: str) -> str | None:
    """The suite of a failed hook, which Mocha reports as a test. `None` for a real test."""
    hook = _HOOK.search(title)
    return title[: hook.start()].rstrip() if hook else None


def joined_titles(titles: Sequence[str]) -> Iterable[str]:
    """A test's suites and title, joined in each of the ways that task lists use."""
    return (separator.join(titles) for separator in (" ", " > ", " - "))


def file_name(scope: str) -> str:
    """A test file's name, without its project and its folders."""
    return scope.rpartition(" ")[2].rpartition("/")[2]


def file_contains(scope: str, listed: str) -> bool:
    """Whether a listed test may be in the file `scope`. A title with no file could be in any."""
    file = listed.partition(" ")[0].partition("::")[0]
    if not is_script(file):
        return True
    if listed == scope or listed.startswith(scope + " "):
        return True
    path = scope.rpartition(" ")[2].removeprefix("./")  # Jest may put a project's name first.
    return f"/{path}".endswith(f"/{file}") or (file.startswith("/") and file.endswith(f"/{path}"))


class Outline:
    """The suites that enclose the current line of a tree that is indented by two spaces."""

    def __init__(self) -> None:
        self.suites: list[str] = []

    @staticmethod
    def split(line: str) -> tuple[int, str]:
        """A line's depth and text. The depth is 0 if it cannot be part of a tree."""
        text = line.lstrip(" ")
        depth, odd = divmod(len(line) - len(text), 2)
        return (0 if odd or not text else depth), text

    def enter(self, depth: int, title: str) -> None:
        """Open a suite, closing those at the same depth or deeper. Skipping a level is ignored."""
        # Every test's name repeats its headings, so they are bounded to keep the work linear.
        if depth <= min(len(self.suites) + 1, _MAX_DEPTH):
            self.suites[depth - 1 :] = [title[:_MAX_HEADING_LENGTH]]

    def above(self, depth: int) -> list[str]:
        """The titles of the suites around a test at this depth, outermost first."""
        return self.suites[: depth - 1]
