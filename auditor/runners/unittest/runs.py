"""Finds unittest's top-level runs in a stream: their started tests, failure blocks and totals."""

from dataclasses import dataclass, field

from auditor.evidence.patterns import regex
from auditor.evidence.text import Stream

# What follows the method in "test_adds (shop.CartTest) ... ". The dots are on the next line if the
# test has a docstring.
# Installers write `shop (pyproject.toml) ...` and `shop (1.2) ...`, which are not tests.
_TEST_LOCATION = regex(
    r" \((?!(?:pyproject\.toml|setup\.py|setup\.cfg)\)|v?\d[\d.]*\w?\)|\d+\.\d)"
    r"([\w.<>]++)\)(?: \.\.\.(?: |$)|$)"
)
# "test_adds (shop.CartTest) ... ok", the most common line.
_SIMPLE_PASS = regex(r"(\w++ \(\w++\.[\w.]++\)) \.\.\. ok")
# The start of "test_adds (shop.CartTest) ...", which cannot be a docstring.
_TEST_START = regex(r"\S++ \(\w++\.[\w.<>]++\)(?: \.\.\.|$)")
# "FAIL: test_rounds (shop.CartTest)"
_BLOCK = regex(r"(FAIL|ERROR|UNEXPECTED SUCCESS): (\S.{0,300}? \([^\s()]+\))(?: |$)")
# The progress line without `-v`: "..F.s".
_DOTS = regex(r"[.sxuFE]+")
# "Ran 2 tests in 0.001s"
_RAN = regex(r"Ran (\d{1,9}) tests? in [\d.]+s")
# "OK", "OK (skipped=1)" or "FAILED (failures=1, errors=2)"
_RESULT = regex(r"(?:OK|FAILED(?= )|NO TESTS RAN)(?: \(([a-z =,\d]{1,200})\))?")
_WORDS = ("ok", "FAIL", "ERROR", "expected failure", "unexpected success")
_FIXTURE_FRAMES = tuple(
    f", in {name}"
    for name in ("setUp", "tearDown", "asyncSetUp", "asyncTearDown", "_pre_setup", "_post_teardown")
)
# The headings of what `--buffer` kept of a failed test's output.
_BUFFERED = ("Stdout:", "Stderr:")
_BLOCK_BAR = "=" * 70
_DASHED_LINE = "-" * 70

FIXTURES = ("setUpClass ", "setUpModule ", "tearDownClass ", "tearDownModule ")


@dataclass(slots=True)
class StartedTest:
    """A test whose name was printed, with every word after it that could be its status."""

    name: str
    index: int
    aliases: tuple[str, ...] = ()
    words: list[tuple[str, int]] = field(default_factory=list)
    trailing_word: tuple[str, int] | None = None
    """A status word that directly follows output with no final newline, as in `loadingok`."""
    replays_output: bool = False
    """It failed under `--buffer`, so what it had printed comes after its status."""


@dataclass(slots=True)
class FailureBlock:
    """The heading of a traceback after the tests, such as `FAIL: test_adds (shop.CartTest)`."""

    word: str
    name: str
    index: int
    aliases: tuple[str, ...] = ()
    in_fixture: bool = False
    stop: int | None = None
    """The index at which its traceback ends. `None` if the log ends first."""


@dataclass(slots=True)
class UnittestRun:
    """One run. `end` is the index of its OK or FAILED line, or `None` if it never finished."""

    tests: list[StartedTest] = field(default_factory=list)
    blocks: list[FailureBlock] = field(default_factory=list)
    ran: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    end: int | None = None
    names: dict[str, int] = field(default_factory=dict)
    """How many times each test was started."""


def find_runs(stream: Stream) -> list[UnittestRun]:
    """The top-level runs in a stream, in order. The last one may be unfinished."""
    lines = stream.lines
    run = UnittestRun()
    runs = [run]
    last_read = -1
    for index, line in enumerate(lines):
        if index <= last_read or not line:
            continue
        first = line[0]
        if first == " " and run.blocks:  # Tracebacks are most of a log.
            if line.endswith(_FIXTURE_FRAMES):
                run.blocks[-1].in_fixture = True
        elif first == "R" and (closing := _read_totals(stream, index)):
            ran, counts, last_read = closing
            if not _drop_inner_run(run, ran, counts):
                _end_block(run, index)
                _drop_printed_names(run, stream, index, ran)
                run.ran, run.counts, run.end = ran, counts, last_read
                run = UnittestRun()
                runs.append(run)
        elif (
            first in "FEU"
            and _follows_a_bar(stream, index)
            and (block := _read_block(stream, index))
        ):
            _end_block(run, index)
            run.blocks.append(block)
        elif run.blocks:
            if first == "U" and (block := _read_block(stream, index)):
                _end_block(run, index)
                run.blocks.append(block)
            elif line in _BUFFERED:
                _end_block(run, index)
        elif line[-1] == "k" and (simple_pass := _SIMPLE_PASS.fullmatch(line)):
            _begin(run, StartedTest(simple_pass[1], index, (), [("ok", index)]))
        elif line in _BUFFERED and run.tests:
            test = run.tests[-1]
            test.replays_output = any(word in ("FAIL", "ERROR") for word, _ in test.words)
        elif run.tests or " (" in line:  # Before the first test, only a test's name matters.
            last_read = _read_progress(run, stream, index)
    return runs if run.tests or run.blocks else runs[:-1]


def _end_block(run: UnittestRun, index: int) -> None:
    if run.blocks and run.blocks[-1].stop is None:
        run.blocks[-1].stop = index


def _drop_printed_names(run: UnittestRun, stream: Stream, closing: int, ran: int) -> None:
    """Forget the test names of a run that printed dots: without `-v`, only tests print names."""
    before = (run.blocks[0].index if run.blocks else closing) - 2
    last_lines = stream.lines[max(before, 0) : before + 1]
    if len(run.names) < ran and any(block.name not in run.names for block in run.blocks):
        # `-v` would have named that failure, so output may have come after the last of the dots.
        last_lines = stream.lines[max(run.tests[0].index - 1, 0) : before + 1] if run.tests else ()
    if any(map(_DOTS.fullmatch, last_lines)):
        run.tests.clear()
        run.names.clear()


def _begin(run: UnittestRun, test: StartedTest) -> None:
    if run.tests and not run.tests[-1].words and run.tests[-1].name == test.name:
        run.tests[-1] = test  # It printed its own name.
        return
    run.tests.append(test)
    run.names[test.name] = run.names.get(test.name, 0) + 1


def _read_totals(stream: Stream, index: int) -> tuple[int, dict[str, int], int] | None:
    """The number of tests run, the other counts, and the index of the OK or FAILED line."""
    lines = stream.lines
    ran = _RAN.fullmatch(lines[index])
    if not ran:
        return None
    for position in range(index + 1, min(index + 20, len(lines))):
        if result := _RESULT.fullmatch(lines[position]):
            pairs = (part.partition("=") for part in (result[1] or "").split(", "))
            return (
                int(ran[1]),
                {word: int(number) for word, _, number in pairs if number.isdigit()},
                position,
            )
    return None


def _follows_a_bar(stream: Stream, index: int) -> bool:
    return index > 0 and stream.lines[index - 1].endswith(_BLOCK_BAR)


def _read_block(stream: Stream, index: int) -> FailureBlock | None:
    match = _BLOCK.match(stream.lines[index])
    if not match:
        return None
    following = stream.lines[index + 1 : index + 3]
    described = len(following) == 2 and following[1] == _DASHED_LINE
    return FailureBlock(match[1], match[2], index, (following[0].strip(),) if described else ())


def _read_progress(run: UnittestRun, stream: Stream, index: int) -> int:
    """Read a `-v` line, and the next if it is a docstring. Returns the index of the last one."""
    line, position = stream.lines[index], 0
    if line.startswith("  ") and run.tests and line.startswith(run.tests[-1].name, 2):
        # A subtest, from Python 3.11. Its test's docstring is repeated on the next line.
        following = stream.lines[index + 1] if index + 1 < len(stream.lines) else ""
        if any(following.startswith(f"{alias} ... ") for alias in run.tests[-1].aliases):
            line, index = following, index + 1
        _collect_status_word(run.tests[-1], line, index)
        return index
    if line[0] in "+-" and not run.tests:
        return index  # An echoed diff.
    while " (" in line and (match := _TEST_LOCATION.search(line, position)):
        token = line[max(position, line.rfind(" ", position, match.start()) + 1) : match.start()]
        method = token.rpartition("...")[2]
        own = match[1].rpartition(".")[2]
        # A module that did not load is named in full: `tests.test_cart (….tests.test_cart)`.
        if own.startswith("test") and method.endswith(own) and not match[1].endswith(f".{method}"):
            method = own
        test = StartedTest(f"{method} ({match[1]})", index)
        if match[0][-1] != ")":
            if not method or not ("." in match[1] or test.name.startswith(FIXTURES)):
                break
            if "test" not in test.name.lower() and not line.endswith(_WORDS):
                break  # Package managers write `name (version) ...` too.
            if line[0] == " " and not run.tests and "..." not in token:
                break  # An echoed diff's context.
            end = match.end(1) + 1
            if len(test.name) < end < 1000:
                # Public lists include whatever came before the name on its line.
                test.aliases = (line[:end].strip(),)
            position = match.end()
        elif method and (described := _docstring(stream, index + 1, match[1])):
            index += 1
            line = stream.lines[index]
            test.aliases, position = described
        else:
            break
        _begin(run, test)
    if run.tests:
        _collect_status_word(run.tests[-1], line[position:], index)
    return index


def _docstring(stream: Stream, index: int, location: str) -> tuple[tuple[str, ...], int] | None:
    """The docstring that a line may begin with, and where the text after it starts."""
    if index >= len(stream.lines) or _TEST_START.match(stream.lines[index]):
        return None
    line = stream.lines[index]
    first = f"{line} ".find(" ... ")
    if first < 0 or not ("." in location or line.startswith("Doctest: ")):
        return None
    whole = line.rpartition(" ... ")[0] or line[:first]
    shortest, longest = line[:first].strip(), whole.strip()
    return (shortest,) if shortest == longest else (shortest, longest), first + len(" ... ")


def _collect_status_word(test: StartedTest, text: str, index: int) -> None:
    last = text.rpartition(" ... ")[2]
    if last in _WORDS:
        _add_word(test.words, last, index)
    elif last.endswith(("'", '"')) and ("skipped '" in last or 'skipped "' in last):
        _add_word(test.words, "skipped", index)
    elif last.endswith(_WORDS):
        test.trailing_word = next(word for word in _WORDS if last.endswith(word)), index


def _add_word(words: list[tuple[str, int]], word: str, index: int) -> None:
    """A test may print millions. Only the first of each kind, and the very last, can decide."""
    if len(words) > len(_WORDS) and any(earlier == words[-1][0] for earlier, _ in words[:-1]):
        words.pop()
    words.append((word, index))


def _drop_inner_run(run: UnittestRun, ran: int, counts: dict[str, int]) -> bool:
    """If these totals end a run that a test started, forget that run and return true."""
    failures = counts.get("failures", 0) + counts.get("errors", 0)
    keep = len(run.blocks)
    while keep and (failures or run.blocks[keep - 1].word == "UNEXPECTED SUCCESS"):
        keep -= 1
        if run.blocks[keep].word != "UNEXPECTED SUCCESS":
            failures -= 1
    if keep:  # More blocks than failures: these totals are quoted in a failure's message.
        del run.blocks[keep:]
        return True
    failed = {block.name for block in run.blocks}

    def still_running(test: StartedTest) -> bool:
        has_status = (test.words or test.trailing_word) and not test.replays_output
        return not (has_status or test.name in failed)

    inner = 0
    if not (run.tests and still_running(run.tests[-1])):
        if not 0 < ran < len(run.names) or not still_running(run.tests[-ran - 1]):
            return False
        if any(len(test.words) > 1 and test.words[-1][0] == "ok" for test in run.tests[-ran:]):
            return False  # It has ended after all: its word came after a name that it printed.
        inner = ran
    for _ in range(inner):
        name = run.tests.pop().name
        run.names[name] -= 1
        if not run.names[name]:
            del run.names[name]
    run.blocks.clear()
    return True
