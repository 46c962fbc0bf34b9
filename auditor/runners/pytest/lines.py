"""Reads the two places where pytest names tests: `-v` lines, and the short summary of `-r`."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from operator import attrgetter

from auditor.evidence.patterns import regex
from auditor.evidence.report import (
    BAD,
    ERROR,
    FAILED,
    PASSED,
    SKIPPED,
    Observation,
    plain_observation,
)
from auditor.evidence.text import Cite, Stream
from auditor.runners.pytest.sessions import Session

_STATUS = {
    "PASSED": PASSED,
    "XPASS": PASSED,
    "XFAIL": PASSED,
    "xfail": PASSED,
    "SUBXFAIL": PASSED,
    "FAILED": FAILED,
    "FAIL": FAILED,
    "SUBFAIL": FAILED,
    "SUBFAILED": FAILED,
    "ERROR": ERROR,
    "SKIPPED": SKIPPED,
    "SKIP": SKIPPED,
}
# The word of the totals line that counts each status word. All others count as "failed".
COUNTED_AS = {
    "PASSED": "passed",
    "XPASS": "xpassed",
    "XFAIL": "xfailed",
    "xfail": "xfailed",
    "SUBXFAIL": "xfailed",
    "ERROR": "error",
    "SKIPPED": "skipped",
    "SKIP": "skipped",
}
_WORD = r"(SUB[A-Z]{4,7}|PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|xfail)"
# A status in a `-v` line: "PASSED" at its end, "SKIPPED (slow)" or "SUBFAILED[empty]".
_STATUS_IN_LINE = regex(_WORD + r"(?:$| \(|(?:(?<=ED)|(?<=SUBXFAIL))[(\[]|(?<=SUB....) )")
# What pytest prints at the right margin: "[ 50%]", "[1/2]", "1.2ms" or "1m 5s".
_PROGRESS_OR_DURATION = regex(r"\[[ \d%/]{3,20}\]|\d[\d.]{0,8}[mu]?s|\d+m \d+s")
# Under xdist: "[gw0] [ 50%] PASSED test_cart.py::test_adds".
_WORKER = regex(r"\[gw\d+\] (?:\[[ \d%/]+\] )?(.*)")
# The word in "SUBFAILED[empty] test_cart.py::test_adds" or "[empty] SUBFAIL test_cart.py::...".
_SUBTEST = regex(r"(?:^|[\])] )(SUBFAIL(?:ED)?|SUBXFAIL)\b")
# The path that starts a test id: "tests/test_cart.py::". It may contain up to four spaces.
_ID = regex(r"[^\s:]+(?: [^\s:]+){0,4}\.\w{1,12}::")
# The path that starts "tests/test_cart.py ..F".
_FILE = regex(r"[^\s:]+\.\w+(?: |$)")
# The reason of an xfail that never ran: "[NOTRUN]", or "[NOT..." if `-v` cut it to fit the line.
_NOT_RUN = regex(r"\[NOTRUN\]|^\[[NOTRU]{0,6}\.\.\.")
# A script that runs several projects may put a label before each id: "[libs/cart] test_cart.py".
_LABELLED = regex(r"\[[^\s\]]++\] [^\s:]+\.\w++(?:::| |$)")
_MAX_ID_ENDINGS = 20


def outcome_of(item: Observation) -> str:
    """The word under which the totals line counts an observation."""
    return COUNTED_AS.get(item.raw, "failed")


def count_outcomes(items: Sequence[Observation]) -> Counter[str]:
    """Count observations as the totals line does."""
    kinds: Counter[str] = Counter()
    for word, count in Counter(map(attrgetter("raw"), items)).items():
        kinds[COUNTED_AS.get(word, "failed")] += count
    return kinds


def title_of(name: str) -> str:
    """A test's title above its traceback: `TestCart.test_adds` for `a.py::TestCart::test_adds`."""
    path, bracket, parameters = name.partition("::")[2].partition("[")
    return path.replace("::", ".") + bracket + parameters


def observe(name: str, word: str, note: str, cite: Cite) -> Observation:
    """Build an observation from pytest's status word and the note, such as a reason, after it."""
    if word == "PASSED" and "::()::" not in name:  # The fast path for most lines.
        return plain_observation(name, PASSED, word, cite)
    not_run = word.upper() == "XFAIL" and _NOT_RUN.search(note)
    status = SKIPPED if not_run else _STATUS[word]
    if "::()::" in name:  # pytest 3 names the instance in its summary, but not under -v
        plain = name.replace("::()::", "::")
        return Observation(plain, status, word, cite, in_fixture=word == "ERROR", aliases=(name,))
    return Observation(name, status, word, cite, in_fixture=word == "ERROR")


def _split_id(text: str, separator: str, titles: Container[str] = ()) -> tuple[str, str]:
    """Split text into a test id and what follows the separator.

    Both parts may contain brackets and the separator, as in `a.py::test[x - y] - assert [1]`. Of
    the possible splits, one whose id has a traceback title is preferred, then the least penalised.
    """
    path = _ID.match(text, 0, 500)
    after = path.end() if path and ".py " not in path[0] else 0
    end = text.find(separator, after)
    if end < 0:
        return text, ""
    if "[" in text[after:end]:
        ends: list[int] = []
        while end >= 0 and len(ends) < _MAX_ID_ENDINGS:
            if (end := text.find("]" + separator, ends[-1] if ends else after)) >= 0:
                ends.append(end + 1)
        if text.endswith("]") or not ends:
            ends.append(len(text))
        ends.sort(key=lambda position: _split_penalty(text, position))
        titled = (position for position in ends if title_of(text[:position]) in titles)
        end = next(titled, ends[0])
    return text[:end], text[end + len(separator) :]


def _split_penalty(text: str, end: int) -> tuple[bool, bool]:
    """A sort key against ending an id here: its brackets are unpaired, or more brackets follow."""
    more_brackets_follow = text.startswith((" - [", " - ]"), end) and not text.startswith(
        " - [XPASS", end
    )
    return text.count("[", 0, end) != text.count("]", 0, end), more_brackets_follow


def _failed_subtest(text: str) -> tuple[str, str] | None:
    """A failed or xfailed subtest's word, and the text from its id on. `None` for other lines.

    The subtest's description comes before or after the word, depending on the version.
    """
    if "SUB" not in text or not (match := _SUBTEST.search(text)):
        return None
    rest = text[match.end() :]
    colons = rest.find(".py::")
    return match[1], rest[rest.rfind(" ", 0, max(colons, 1)) + 1 :]


def short_summary(stream: Stream, session: Session) -> Iterator[Observation]:
    """The results under `short test summary info`.

    A collection error is returned as an ERROR whose name is its file, folder or class.
    """
    titles = {title for _, title, _ in session.headings}
    lines = stream.lines
    for index in session.short_summary:
        word, _, rest = lines[index].partition(" ")
        if word == "PASSED":
            if "::" in rest or _FILE.match(rest):
                yield observe(rest.rstrip(), word, "", stream.cite(index))
            continue
        if word not in _STATUS:
            word, rest = _failed_subtest(lines[index]) or ("", "")
        # Skips are grouped by reason and have no id.
        if not word or (rest.startswith("[") and not _LABELLED.match(rest, 0, 500)):
            continue
        in_setup = rest.startswith("at setup of ")
        rest = rest.removeprefix("at setup of ").removeprefix("at teardown of ")
        name, note = _split_id(rest, " " if word == "XPASS" else " - ", titles)
        if in_setup:
            note = "[NOTRUN]"  # An xfail whose fixture raised never reached its body either.
        elif word == "XFAIL" and index + 1 < len(lines) and lines[index + 1].startswith("  "):
            note += lines[index + 1]
        item = observe(name.rstrip(), word, note, stream.cite(index))
        if note and item.status in BAD:
            file, number, text = item.cite
            item = item._replace(error=(Cite(file, number, note[: len(text)]),))
        yield item


def _without_progress(line: str) -> str:
    line = line.rstrip()
    if line.endswith("%]", 0, -7):  # pytest-pretty repeats the progress after a failure.
        line = line[:-7] if line.endswith(line[-13:-7]) else line
    position = line.rfind("[") if line.endswith("]") else line.rfind("  ") + 2
    return (
        line[:position].rstrip()
        if position > 1 and _PROGRESS_OR_DURATION.fullmatch(line, position)
        else line
    )


def _from_worker(text: str, cite: Cite) -> Observation | None:
    word, _, rest = text.partition(" ")
    if word not in _STATUS:
        word, rest = _failed_subtest(text) or ("", "")
    return observe(rest.partition(" <- ")[0].rstrip(), word, "", cite) if word else None


def _begins_test(line: str) -> bool:
    """Whether a line starts with a test id.

    If the path has spaces, the line must also have a status. Otherwise it may be only a sentence
    that mentions a test.
    """
    path = _ID.match(line, 0, 500)
    return path is not None and (
        " " not in path[0] or _STATUS_IN_LINE.search(line, path.end()) is not None
    )


def verbose_results(stream: Stream, session: Session) -> tuple[list[Observation], Counter[str]]:
    """The statuses that `-v` printed, and how many lines it began with each test's name."""
    found: list[Observation] = []
    started: Counter[str] = Counter()
    current_test = ""  # Under `-s` or live logging, output comes between a name and its status.
    has_status = False
    for index in session.progress:
        line = stream.lines[index]
        if line.startswith("[gw") and (worker := _WORKER.match(line)):
            if item := _from_worker(worker[1], stream.cite(index)):
                found.append(item)
            continue
        if "::" in line and _begins_test(line):
            current_test, rest = _split_id(_without_progress(line), " ")
            has_status = False
            started[current_test.replace("::()::", "::")] += 1
        elif current_test:
            rest = _without_progress(line)
        elif index > session.collected_at and _FILE.match(line, 0, 500):
            break  # One line for each file: any name further on is a test's own output.
        else:
            continue
        if not (ending := _STATUS_IN_LINE.search(rest)) or ending[1] not in _STATUS:
            continue
        item = observe(current_test, ending[1], rest[ending.end() :], stream.cite(index))
        if not has_status:
            found.append(item)
        elif ending.start() == 0 and found[-1].status is PASSED:
            found[-1] = item  # A later word may take a pass away, but never grant one.
        elif ending.start() == 0 and item.status is PASSED:
            found.append(item)  # The totals must then settle which of the two pytest wrote.
        has_status = True
    return found, started
