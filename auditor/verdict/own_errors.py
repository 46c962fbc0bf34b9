"""Finds each failed test's own error, as opposed to whatever the test printed.

A parser that knows the error puts it in `Observation.error`. For the other runners it is looked up
here, since they all print a failure alike: a heading that ends with the test's name, the error,
and then a stack trace. Go alone differs, and has a function of its own.
"""

import json
from collections.abc import Iterator, Sequence

from auditor.evidence.json_access import raw_string_at
from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Report, failures_among
from auditor.evidence.text import Cite, Stream, wellformed
from auditor.runners.collector import name_parts, plain_name
from auditor.runners.mixed_output import parts_of

Failure = Observation | Breakage
Error = tuple[Cite, ...]

_MOST_LINES = 12
_MOST_WORDS = 40
_LONGEST_HEADING = 1000
# These parsers have already said all that the log shows.
_PARSED = ("pytest", "unittest", "sympy", "junit", "ctrf")
_HEADING = regex(
    # JavaScript, Ruby, PHP, TAP and JUnit's console.
    r"\s*+(?:● |FAIL  |\d++\) |✖ |not ok \d++ |JUnit (?:Jupiter|Vintage):)(?P<title>.+)"
    r"| *+thread '(?P<thread>[^']++)' (?:\(\d++\) )?panicked at "  # Rust.
    r"|---- (?P<section>\S++) stdout ----"
    r"|(?:\[\w++\] )?(?P<maven>\S++) [ -]++Time elapsed.*<<< (?:ERROR|FAILURE)"
    r"|(?P<gradle>\S.* > .+) FAILED$"
)
# Where an error ends: a stack frame, a quoted line of source, or the end of a YAML block.
_END = regex(
    r"\s*+(?:at |❯ |# [./]|>? *+\d++ ?\||[Ss]tack\b|note: |\.\.\.$|ok \d|⎯{3}|failures:$)"  # noqa: RUF001
)
_TIMING = regex(r" \([\d.]++ ?m?s\)$")
_WORD = regex(r"\w+")
# `=== RUN   TestAdds` or `--- FAIL: TestAdds (0.00s)`, after which that test's messages come.
_GO_TEST = regex(r"\s*+(?:=== (?:RUN|CONT|NAME) ++|--- [A-Z]{4}: )(\S++)")
# `    cart_test.go:12: no room`, or a panic.
_GO_MESSAGE = regex(r"( ++)\S+\.go:\d++:(?: |$)|panic: ")


def own_errors(report: Report, output: Sequence[Stream]) -> dict[Failure, Error]:
    """The error of every failure and breakage. It is empty where the log does not show one."""
    errors: dict[Failure, Error] = {}
    for part in parts_of(report):
        failed = failures_among(part.observations)
        failures: list[Failure] = [*failed, *part.breakages]
        found: dict[Cite, Error] = {}
        if part.runner not in _PARSED and not all(failure.error for failure in failures):
            look_up = _go_errors if part.runner == "go" else _errors_under_headings
            found = look_up(failed, output)
        for failure in failures:
            errors[failure] = failure.error or found.get(failure.cite._replace(text="")) or ()
    return errors


def _errors_under_headings(
    failed: Sequence[Observation], output: Sequence[Stream]
) -> dict[Cite, Error]:
    """The error under each heading, by the heading's line and by the line of its test's status."""
    errors: dict[Cite, Error] = {}
    by_ending: dict[tuple[str, ...], list[Error]] = {}
    for heading, title, error in (found for stream in output for found in _headings(stream)):
        errors[heading] = error
        words = _words(title)
        for start in range(len(words)):
            by_ending.setdefault(words[start:], []).append(error)
    namesakes: dict[tuple[str, ...], list[Observation]] = {}
    for seen in failed:
        words, own = _words(plain_name(seen)), len(_words(name_parts(seen)[-1]))
        endings = (words[start:] for start in range(len(words) - own + 1))
        namesakes.setdefault(next(filter(by_ending.__contains__, endings), ()), []).append(seen)
    for ending, tests in namesakes.items():
        # A runner may name a failure twice, and then gives the error the second time.
        under_headings = [error for error in by_ending.get(ending, ()) if error]
        if len(under_headings) >= len(tests):
            for seen, error in zip(tests, under_headings[-len(tests) :], strict=True):
                errors[seen.cite._replace(text="")] = error
    return errors


def _words(title: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_TIMING.sub("", title[-_LONGEST_HEADING:]))[-_MOST_WORDS:])


def _headings(stream: Stream) -> Iterator[tuple[Cite, str, Error]]:
    """Each heading's line, its title, and the error under it."""
    lines = stream.lines
    headings = [
        (index, match)
        for index, line in enumerate(lines)
        if (match := _HEADING.match(line, 0, _LONGEST_HEADING))
    ]
    stop = len(lines)
    error: Error = ()
    found = []
    for index, match in reversed(headings):
        title, body = match[match.lastgroup or 0], range(index + 1, stop)
        if match["thread"]:  # Before Rust 1.73 the message is on the same line.
            body = range(index + lines[index].endswith(":"), stop)
        elif match["section"]:  # A test that returns an error prints it after its own output.
            end = next((at for at in body if lines[at] == "failures:"), stop)
            starts = [at for at in range(index, end) if lines[at].startswith("Error: ")]
            body = range(starts[-1] if starts else end, end)
        elif match["maven"]:  # Older versions write `adds(shop.CartTest)`.
            title = " ".join(reversed(title.split("(")))
        elif lines[index].lstrip()[0].isdigit():
            title, body = _whole_title(lines, title, body)
        # Vitest stacks the headings of tests that failed with the same error.
        if body or not lines[index].startswith(" FAIL  "):
            error = _up_to_the_stack(stream, body)
        found.append((stream.cite(index)._replace(text=""), title, error))
        stop = index
    return reversed(found)


def _whole_title(lines: Sequence[str], title: str, body: range) -> tuple[str, range]:
    """Mocha and minitest go on with a title on further lines, and end it with a colon."""
    if title.endswith(":") and title not in ("Error:", "Failure:"):
        return title, body
    for index in body[:_MOST_LINES]:
        line = lines[index].strip()
        if not line or line == "Message:":
            break
        if line.endswith(":"):
            return " ".join([title, *lines[body.start : index + 1]]), range(index + 1, body.stop)
    return title, body


def _up_to_the_stack(stream: Stream, body: range) -> Error:
    error = []
    for index in body[: 2 * _MOST_LINES]:
        line = stream.lines[index]
        if _END.match(line):
            break
        if line.strip() and not line.lstrip().startswith("Failure/Error:"):  # RSpec's source line.
            error.append(stream.cite(index))
    return tuple(error[:_MOST_LINES])


def _go_errors(failed: Sequence[Observation], output: Sequence[Stream]) -> dict[Cite, Error]:
    """Go prints `t.Log` and `t.Error` alike, so a test's last message is taken as its error."""
    errors: dict[Cite, Error] = {}
    tests = {(seen.cite.file, seen.cite.line): name_parts(seen)[-1] for seen in failed}
    for stream in output:
        messages: dict[str, list[Cite]] = {}
        of_failures: dict[Cite, list[Cite]] = {}
        test = indent = ""
        for index, line in enumerate(stream.lines):
            cite = stream.cite(index)
            if line.startswith("{") and '"Output"' in line:
                test, line = _go_event(line)
                cite = cite._replace(text=line[: len(cite.text)])
            if named := _GO_TEST.match(line):
                test, indent = named[1], ""
                if "=== RUN" in line:
                    messages.pop(test, None)
            elif message := _GO_MESSAGE.match(line, 0, _LONGEST_HEADING):
                messages.setdefault(test, [])[:] = [cite]
                indent = f"{message[1] or ' ' * 80} "
            elif indent and line.startswith(indent) and test in messages:
                messages[test].append(cite)
            elif line.startswith(("ok  \t", "FAIL\t")) and '"Output"' not in stream.lines[index]:
                messages, test, indent = {}, "", ""
            if (cite.file, cite.line) in tests:
                # Without `-v` the messages follow the status, so this list is filled in later.
                own = messages.setdefault(tests[cite.file, cite.line], [])
                of_failures[cite._replace(text="")] = own
        errors.update((line, tuple(own[:_MOST_LINES])) for line, own in of_failures.items())
    return errors


def _go_event(line: str) -> tuple[str, str]:
    """The test and the text of an event of `go test -json`."""
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return "", ""
    return raw_string_at(event, "Test"), wellformed(raw_string_at(event, "Output").rstrip("\n"))
