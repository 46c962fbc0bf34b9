"""Finds the paths and user names of a machine in a text."""

import re
from collections.abc import Iterator
from functools import cache

from auditor.evidence.patterns import regex
from auditor.redaction.spans import Span, follows_a_lead_in, starts_a_word

_PRIVATE_ROOTS = (
    *("home", "Users", "root", "var/home", "usr/home", "export/home", "data/home", "cygdrive"),
    *("tmp", "var/tmp", "var/folders", "private/var", "private/tmp", "run/user"),
    *("mnt", "media", "Volumes", "scratch", "nfs", "gpfs", "lustre", "afs", "content/drive"),
)
# One file or folder name, such as `run-1.log`, which may contain `%20` or a JSON `\u00e9`.
_NAME = r"(?:[\w.@+~$-]|[^\x00-\x7f\s]|%20|\\u(?!00[0-7])[0-9a-fA-F]{4})++"
# `Program Files`. Only a separator after it shows that the spaces are part of the name.
_NAME_WITH_SPACES = rf"{_NAME}(?: {_NAME}){{1,2}}+"
# On POSIX, words after a space are more often prose, unless they read like `My Drive`.
_TITLE_CASE_NAME = rf"{_NAME}(?: (?=[A-Z][a-z]){_NAME}){{1,2}}+"
# A slash that is plain, escaped for JSON or encoded for a URL: `/`, `\/` or `%2F`.
_SLASH = r"(?:\\?/|%2[Ff])"
# What divides a path on any system: `/`, `\`, `\\` or `%2F`.
_SEPARATORS = regex(r"(?:\\(?!u[0-9a-fA-F]{4})|/|%2[Ff])+")
# A name with an extension, such as `run.py`, but not a hidden one such as `.cache`.
_FILE = regex(r"[^.].*\.[A-Za-z][A-Za-z0-9]{0,5}")
_LIBRARIES = ("site-packages", "dist-packages", "node_modules")

# The server of a network path, but not an escape such as `u00e9` or `x1b`.
_SERVER = r"(?!u[0-9a-f]{4}|x[0-9a-f]{2}|U000)[\w.$-]{3,}+"
# `C:\work\run.py`, `\\server\share\run.py`, and the latter with its backslashes escaped.
_WINDOWS_PATHS = (
    rf":(?<=[A-Za-z]:)(?P<s>\\{{1,8}}+|/)(?:(?:{_NAME_WITH_SPACES}|{_NAME})(?:(?P=s)|/))*(?:{_NAME})",
    rf"\\\\(?<![\\:]\\\\){_SERVER}(?:\\{_NAME}){{2,}}+",
    rf"\\\\\\\\(?<![\\:]\\\\\\\\){_SERVER}(?:\\\\{_NAME}){{2,}}+",
)
# A user's name under any root (`/srv/home/NAME/.cache`), in a flattened path (`__home__NAME__`), or
# in pytest's temporary folder (`pytest-of-NAME`).
_USER_NAMES = (
    rf"/home/({_NAME})/(?:\.[a-z]|(?:mini|ana)conda)",
    r"__home__([A-Za-z0-9.-]++(?:_[A-Za-z0-9.-]++)*+)__",
    r"__Users__([A-Za-z0-9.-]++(?:_[A-Za-z0-9.-]++)*+)__",
    r"pytest-of-([\w.-]++)",
)


def find_paths(text: str, folders: tuple[str, ...] = ()) -> Iterator[Span]:
    """The spans of user names and of the private part of each path. They may overlap.

    A path is private if it is a Windows path, or under a well-known root or one of `folders`.
    """
    for opening, whole in _posix_path_patterns(folders):
        position = 0
        while found := opening.search(text, position):
            start, position = found.start(), found.start() + 1
            if _starts_a_path(text, start) and (match := whole.match(text, start)):
                position = match.end()
                if length := _private_length(match[0], match["root"]):
                    yield start, start + length
    for pattern in _WINDOWS_PATHS:
        for match in re.finditer(pattern, text):
            start = match.start()
            if match[0].startswith(":"):
                start -= 1  # Include the drive letter.
            if starts_a_word(text, start) and not _is_escape(text[start : start + 4]):
                yield start, start + _private_length(text[start : match.end()], "")
    for pattern in _USER_NAMES:
        yield from (match.span(1) for match in re.finditer(pattern, text))


@cache
def _posix_path_patterns(folders: tuple[str, ...]) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    """Pairs of patterns: one for the start of a private path, and one for the whole path.

    The start is matched alone first, because most candidates turn out to be inside a word.
    """
    roots = [*_PRIVATE_ROOTS, *(folder.strip("/") for folder in folders)]
    root = "|".join(_SLASH.join(map(re.escape, root.split("/"))) for root in sorted(roots)[::-1])
    opening = rf"(?P<root>{root})(?![\w-])"
    rest = rf"(?:{_SLASH}{_TITLE_CASE_NAME}(?=/)|{_SLASH}{_NAME})*+"
    return [
        (re.compile(slash + opening), re.compile(slash + opening + rest)) for slash in ("/", "%2F")
    ]


def _private_length(path: str, root: str) -> int:
    """How many leading characters to remove. The file's name, or its path in a library, stays."""
    path = path.rstrip(".")
    separators = [separator.start() for separator in _SEPARATORS.finditer(path)]
    names = _SEPARATORS.split(path)[1:]
    if root in _PRIVATE_ROOTS and root != "root" and path[1:] == root:
        return 0
    for separator, name in zip(separators, names, strict=True):
        if name in _LIBRARIES and separator > 2:
            return separator
    if names[-2:] == ["unittest", "loader.py"] and len(names) > 2:
        # That frame of a traceback distinguishes a failed import from a crash.
        return separators[-2]
    is_user = len(names) > 1 and names[-2].lower() in ("home", "users")
    if is_user or len(names[-1]) > 255 or not _FILE.fullmatch(names[-1]):
        return len(path)
    # Harnesses put /tmp/patch.diff in every container.
    return 0 if names[:-1] == ["tmp"] and root else separators[-1]


def _is_escape(opening: str) -> bool:
    """`if x:\\n` inside a string is no path on drive X."""
    return opening[1:] in (":\\n", ":\\r", ":\\t") and opening[0] not in "CDEFGH"


def _starts_a_path(text: str, start: int) -> bool:
    if text.endswith("\\", 0, start):
        start -= 1  # JSON may escape a slash.
    before = text[max(start - 1, 0) : start]
    return not (before.isalnum() or before in ("_", ".", "~")) or follows_a_lead_in(text, start)
