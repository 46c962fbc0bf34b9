"""Finds the exception or compiler error behind a line that only says that something broke.

This adds cites to a verdict that is already decided, so it can never change one. It runs only for
cells that have an ERROR, a collection error or a crash. Where the log does not tie a cause to the
cited line, none is cited.
"""

from collections.abc import Iterable, Sequence

from auditor.evidence.patterns import regex
from auditor.evidence.text import Cite, Stream

_MOST_EXPLAINED = 5
_MOST_LINES_SEARCHED = 3000
_LONGEST_LINE = 1000

# The first line of a Python error report, such as `ERROR: test_add (shop.tests.CartTests)`.
_PYTHON_REPORT = regex(
    r"_+ ERROR |ERROR: \S+ \(|ImportError while loading conftest"
    r"|(?:INTERNALERROR> )?Traceback \(most recent call last\):"
)
# The start of the next report, or of captured output. pytest's `_ _ _` only separates frames.
_END_OF_REPORT = regex(r"_+ [^_ ]|_+ _[^ ]|_{5}|={5}|!{5}|-+ Captured |Std(?:out|err):$")
# pytest marks the exception: `E   ModuleNotFoundError: No module named 'yaml'`.
_PYTEST_EXCEPTION = regex(r"E {3,}+(?:[\w.]++(?::|$)|fixture '|assert )")
# After one of these lines, the same report goes on to the exception that was finally raised.
_CHAINED = (
    "During handling of the above exception",
    "The above exception was the direct cause",
    "ImportError: Failed to import test module",
)
# pytest's `ERROR tests/test_cart.py::TestCart::test_add`, or the same with the status last.
_PYTEST_STATUS = regex(r"(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:ERROR )?[^\s:]++::(.+)")
# sympy's `test_add E` and `sympy/core/tests/test_add.py[?]   Failed to import`.
_SYMPY_STATUS = regex(r"(test_\w++) .*E\b|(\S+\.py)\[\?\] +Failed to import")
# `FAIL  example.com/shop [build failed]`, or with the elapsed time where the process died.
_GO_PACKAGE_FAILED = regex(r"FAIL\s++(\S++)\s++(?:(\[\w+ failed\])|[\d.]+s$)")
# Jest's `● Test suite failed to run`, and Mocha's `1) "before all" hook in "{root}":`.
_JAVASCRIPT_REPORT = regex(r" *(?:● Test suite failed to run|\d+\) .*\" hook\b.*:$)")
_BUILD_FAILED = regex(
    r"could not compile|COMPILATION ERROR|Compilation fail|:compile\w*+'?(?: FAILED|\.)"
)
# rustc's `error[E0425]: …`, javac's `Cart.java:7: error: …`, Maven's `Cart.java:[7,9] …`, and
# the Kotlin compiler's `e: Cart.kt …`.
_COMPILER_ERROR = regex(
    r"error(?:\[E\d+\])?: (?!could not compile)|\S+:\d+: error: |\[ERROR\] \S+:\[\d+,\d+\] |e: \S"
)


def with_causes(cites: Iterable[Cite], output: Sequence[Stream]) -> tuple[Cite, ...]:
    """The same cites, with each of the first few followed by the line that gives its cause."""
    found: list[Cite] = []
    for number, cite in enumerate(dict.fromkeys(cites)):
        found.append(cite)
        if number >= _MOST_EXPLAINED:
            continue
        for stream in output:
            index = cite.line - stream.first
            if stream.file == cite.file and 0 <= index < len(stream.lines):
                cause = _cause(stream.lines, index)
                if cause is not None:
                    found.append(stream.cite(cause))
    return tuple(found)


def _cause(lines: Sequence[str], index: int) -> int | None:
    """The index of the line that explains `lines[index]`, which is told apart by its shape."""
    line = lines[index][:_LONGEST_LINE]
    if _PYTHON_REPORT.match(line):
        return _python_exception(lines, index)
    if go := _GO_PACKAGE_FAILED.match(line):
        return _go_build_error(lines, go[1]) if go[2] else _go_panic(lines, index)
    if _JAVASCRIPT_REPORT.match(line):
        return next((at for at in _after(lines, index) if lines[at].strip()), None)
    if _BUILD_FAILED.search(line):
        return next((at for at, text in enumerate(lines) if _COMPILER_ERROR.match(text)), None)
    heading = _heading_of_report(lines, line)
    return None if heading is None else _python_exception(lines, heading)


def _after(lines: Sequence[str], index: int) -> range:
    return range(index + 1, min(len(lines), index + _MOST_LINES_SEARCHED))


def _heading_of_report(lines: Sequence[str], status_line: str) -> int | None:
    """pytest and sympy print a test's traceback far from its status, under the test's name."""
    endings: tuple[str, ...]
    if pytest := _PYTEST_STATUS.match(status_line):
        test = pytest[1].partition(" - ")[0].partition(" ERROR")[0].strip().replace("::", ".")
        endings = (f"ERROR at setup of {test}", f"ERROR at teardown of {test}")
    elif sympy := _SYMPY_STATUS.match(status_line):
        test = f".py:{sympy[1]}" if sympy[1] else sympy[2]
        endings = (test,)
    else:
        return None
    headings = [
        index
        for index, line in enumerate(lines)
        if test in line
        and line.startswith(("_", " "))
        and line.rstrip("_").rstrip().endswith(endings)
    ]
    # Tests in different files can share a heading, and then it could be another test's report.
    titles = [lines[index] for index in headings]
    same_test = len(titles) == 2 and "at setup of" in titles[0] and "at teardown of" in titles[1]
    return headings[0] if len(headings) == 1 or same_test else None


def _python_exception(lines: Sequence[str], start: int) -> int | None:
    """The line that names the exception, in the report that begins at `start`."""
    found = None
    searching, in_frames = True, False
    for index in _after(lines, start):
        line = lines[index].removeprefix("INTERNALERROR> ")
        if _END_OF_REPORT.match(line):
            break
        if line.startswith(_CHAINED):
            searching, in_frames = True, False
        elif line.startswith('  File "'):
            in_frames = True
        elif searching and (_PYTEST_EXCEPTION.match(line) or (in_frames and line[:1].isalpha())):
            found, searching = index, False
    return found


def _go_build_error(lines: Sequence[str], package: str) -> int | None:
    """Go prints `# PACKAGE`, and then the compiler's errors for it."""
    headings = (f"# {package} ", f"# {package}_test ")
    for index, line in enumerate(lines[:-1]):
        if line.startswith("# ") and f"{line} ".startswith(headings):
            return index + 1
    return None


def _go_panic(lines: Sequence[str], end: int) -> int | None:
    """The panic that lies between the previous package's result and this package's."""
    for index in range(end - 1, max(-1, end - _MOST_LINES_SEARCHED), -1):
        if lines[index].startswith(("panic: ", "fatal error: ")):
            return index
        if lines[index].startswith(("ok  \t", "FAIL\t", "?   \t")):
            break
    return None
