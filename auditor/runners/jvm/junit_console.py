"""Reads the console launcher of JUnit 5 and later.

    └─ JUnit Jupiter ✔
       └─ CartTest ✔
          ├─ adds() ✔
          └─ rounds() ✘ expected: <2> but was: <3>
    Failures (1):
      JUnit Jupiter:CartTest:rounds()
        MethodSource [className = 'shop.CartTest', methodName = 'rounds', methodParameterTypes = '']
        => org.opentest4j.AssertionFailedError: expected: <2> but was: <3>
    Test run finished after 303 ms
    [         1 tests successful      ]
    [         1 tests failed          ]

A tree's failures are read from the closing list, which names their classes and methods. The tree
itself leaves out packages, so a class that passed there is named `?.CartTest`, and matches a listed
`CartTest` of any package.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from auditor.evidence.patterns import regex
from auditor.evidence.report import ERROR, FAILED, PASSED, SKIPPED, Observation, Report, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.base import Runner, mentions
from auditor.runners.collector import SEPARATOR, UNNAMED, Collector, has_a_letter, name_parts
from auditor.runners.jvm import junit_details, junit_names
from auditor.runners.jvm.junit_details import Node

_BANNER = "Thanks for using JUnit!"
_FLAT_BANNER = "Test execution started. Number of static tests: "
_VERBOSE_BANNER = "Test plan execution started. Number of static tests: "
_FINISHED = "Test run finished after "
_FAILURES = regex(r"Failures \(\d++\):")
# "    MethodSource [className = 'shop.CartTest', methodName = 'rounds', ..."
_SOURCE = regex(r"    \w++ \[className = '([^']*+)'(?:, methodName = '([^']*+)')?")
# "[         1 tests failed          ]", which is the last of twelve such counts.
_COUNT = regex(r"\[ *+(\d{1,9}) ((?:tests|containers) \w++) *+\]")
# The package in a listed name such as "shop.CartTest#adds" or "adds(shop.CartTest)".
_PACKAGE = regex(r"(?<![\w.])(?:[a-z_]\w*+\.)++(?=[A-Z])")
_MOST_COLONS_IN_A_TITLE = 8


def _name(class_name: str, method: str, title: str) -> str:
    """The class, the method, and then the title if it says more than the method does."""
    repeats_method = title == method or title.startswith(f"{method}(")
    if not method or repeats_method:
        return SEPARATOR.join((class_name, title) if method else (class_name,))
    return SEPARATOR.join((class_name, method, title))


def _failures(closing_list: Stream) -> Iterator[tuple[str, str, str, Cite]]:
    """Each failure's titles joined by colons, its class, its method and its first line."""
    heading = source = None
    for index, line in enumerate(closing_list.lines):
        if line.startswith("    => ") and heading is not None:
            class_name, method = source.groups("") if source else ("", "")
            yield closing_list.lines[heading][2:], class_name, method, closing_list.cite(heading)
            heading = None
        elif line.startswith("  ") and line[2:3].strip():
            heading, source = index, None
        else:
            source = source or _SOURCE.match(line)


def _last_title(path: str, titles: set[str]) -> str:
    """The end of `JUnit Jupiter:CartTest:rounds()`, though a title can contain colons too."""
    pieces = path.rsplit(":", _MOST_COLONS_IN_A_TITLE)
    endings = (":".join(pieces[at:]) for at in range(1, len(pieces)))
    return next((ending for ending in endings if ending in titles), pieces[-1])


def _tree_results(run: Stream) -> list[tuple[Node, tuple[str, ...]]]:
    """The tree's passes and skips, and the listed failures with the titles that they show."""
    lists = (index for index, line in enumerate(run.lines) if _FAILURES.fullmatch(line))
    end = max(lists, default=len(run.lines))
    failures = list(_failures(run.part(end)))
    tree = run.part(0, end) if failures else run  # A heading with no entries is a test's output.
    leaves = junit_details.tree_nodes(tree, {path for path, *_ in failures})
    titles = {leaf.title for leaf in leaves if leaf.status is FAILED}
    results: list[tuple[Node, tuple[str, ...]]]
    results = [(leaf, ()) for leaf in leaves if leaf.status is not FAILED]
    for path, class_name, method, cite in failures:
        _, *shown = path.split(":")
        if not class_name and len(shown) > 1:  # The engine's tests are not methods.
            class_name, method = junit_details.in_unknown_package(shown[0]), shown[1]
        node = Node(class_name, method, _last_title(path, titles), FAILED, cite)
        results.append((node, (" > ".join(shown),)))
    return results


def _read_tests(collector: Collector, run: Stream) -> Counter[Status]:
    """Record a run's tests, and count the results that it names."""
    results: list[tuple[Node, tuple[str, ...]]]
    if mentions(run, _FLAT_BANNER):
        results = [(node, ()) for node in junit_details.flat_nodes(run)]
    elif mentions(run, _VERBOSE_BANNER):
        results = [(node, ()) for node in junit_details.verbose_nodes(run)]
    else:
        results = _tree_results(run)
    # A class fails as a whole in its set-up or tear-down, and an engine if it cannot find tests.
    broken = {
        node.class_name: node.cite
        for node, _ in results
        if node.status is FAILED and node.method in ("", "initializationError")
    }
    for class_name, cite in broken.items():
        collector.add_breakage(class_name.removeprefix(f"{UNNAMED}."), cite)
        if class_name:
            collector.add(Observation(class_name, ERROR, "FAILED", cite, in_fixture=True))
    # Without its package, a test that passed may be a namesake of one in the broken class.
    in_doubt = {*broken, *map(junit_details.in_unknown_package, broken)}
    for (class_name, method, title, status, cite), aliases in results:
        is_test = method not in ("", "initializationError")
        doubtful = class_name in in_doubt or junit_details.in_unknown_package(class_name) in broken
        if status is SKIPPED or (is_test and (status is FAILED or not doubtful)):
            name = _name(class_name, method, title)
            collector.add(Observation(name, status, status.value, cite, aliases=aliases))
    return Counter(node.status for node, _ in results if node.method or node.status is FAILED)


def _read_run(collector: Collector, run: Stream, counts: dict[str, int]) -> None:
    """Record a run that ends with its table of counts."""
    collector.start_run()
    named = _read_tests(collector, run)
    passes, failures = named[PASSED], named[FAILED]
    collector.summary = cite = run.cite(len(run.lines) - 1)
    passed, failed = counts.get("tests successful", 0), counts["tests failed"]
    errors = counts.get("containers failed", 0)
    skipped = counts.get("tests skipped", 0) + counts.get("tests aborted", 0)
    collector.add_totals({PASSED: passed, FAILED: failed, ERROR: errors, SKIPPED: skipped})
    # A test factory that makes no tests looks like a test, but is counted as a container.
    if passes > passed + counts.get("containers successful", 0):
        collector.add_contradiction(f"{passes} passes are named, but {passed} are counted", cite)
    elif failures != failed + errors and (passes or failures):
        detail = f"{failures} failures are named, but {failed + errors} are counted"
        collector.add_contradiction(detail, cite)


def _read_stream(collector: Collector, stream: Stream) -> Cite | None:
    """Record the runs in a stream, and return the first banner, if there is one."""
    first_banner = None
    begin, running, announced = 0, False, False
    counts: dict[str, int] | None = None
    for index, line in enumerate(stream.lines):
        if _BANNER in line or line.startswith((_FLAT_BANNER, _VERBOSE_BANNER)):
            first_banner = first_banner or stream.cite(index)
            collector.unfinished |= announced and _BANNER in line
            running, announced = True, announced or _BANNER in line
        elif line.startswith(_FINISHED):
            running, counts = True, {}
        elif counts is not None and (count := _COUNT.fullmatch(line)):
            counts[count[2]] = int(count[1])
            if count[2] == "tests failed":
                _read_run(collector, stream.part(begin, index + 1), counts)
                begin, running, announced, counts = index + 1, False, False, None
    collector.unfinished |= running
    return first_banner


def _parse(streams: Sequence[Stream]) -> Report | None:
    collector = Collector("junit-console")
    banners = [
        _read_stream(collector, stream)
        for stream in streams
        if mentions(stream, _BANNER, _FINISHED, " Number of static tests: ")
    ]
    report = collector.report()
    return report and replace(report, start=next(filter(None, banners), None))


def _alternative_names(observation: Observation) -> Iterable[str]:
    """Java's spellings of the class, of the method with and without parameters, and of a title."""
    class_name, *rest = name_parts(observation)
    spellings: list[list[str]] = [[]]
    if rest:
        bare = rest[0].partition("(")[0] if rest[0].endswith(")") else rest[0]
        spellings += [rest, rest[:1], rest[-1:], [bare], [f"{bare}()"]]
        yield " > ".join((*class_name.rpartition(".")[2].split("$"), *rest))
        yield from (bare, f"{bare}()", rest[-1])
    for parts in spellings:
        name = SEPARATOR.join((class_name, *parts))
        yield from junit_names.java_names(observation._replace(name=name))


def _without_package(listed: str) -> str:
    return _PACKAGE.sub(f"{UNNAMED}.", listed, count=1)


RUNNER = Runner(
    "junit-console",
    _parse,
    alternative_names=_alternative_names,
    could_name_a_test=has_a_letter,
    scope_contains=junit_names.scope_contains,
    scope_clue=junit_names.simple_name,
    normalize_listed_name=_without_package,
)
