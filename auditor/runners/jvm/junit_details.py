"""Reads the results that JUnit's console launcher prints, in each `--details` mode.

tree      │  └─ CartTest ✔
          │     └─ adds() ✔
flat      Finished:    adds() ([engine:junit-jupiter]/[class:shop.CartTest]/[method:adds()])
verbose   │  │  │   uniqueId: [engine:junit-jupiter]/[class:shop.CartTest]/[method:adds()]
          │  │  │     status: ✔ SUCCESSFUL
"""

from collections.abc import Iterator
from typing import NamedTuple

from auditor.evidence.patterns import regex
from auditor.evidence.report import FAILED, PASSED, SKIPPED, Status
from auditor.evidence.text import Cite, Stream
from auditor.runners.collector import UNNAMED

# A node of the tree: its indentation, and the rest of the line. The Unicode theme comes first.
_NODE = regex(r"((?:[│ ]  )*+)[├└]─ (.*)|((?:[| ] )*+)[+']-- (.*)")
_ROOTS = ("╷", ".")
_PASS_MARKS = (" ✔", " [OK]")
# The mark of a test that failed, was aborted or was skipped. A message follows it.
_OTHER_MARK = regex(r" (✘|\[X\]|■|\[A\]|↷|\[S\])(?: |$)")
# The tree gives the time of a test that took more than ten seconds.
_SLOW = regex(r" \d{5,9} ms\Z")
_FLAT_EVENT = regex(r"(Finished:    |Skipped:     )")
# The class of an exception, in the flat or the verbose mode.
_THROWN = regex(r"[│| ]++(?:=> Exception|caught): ([\w.$]++)")
# The exceptions that abort a test without failing it.
_ABORTS = regex(r"TestAbortedException|AssumptionViolatedException")
_UNIQUE_ID = regex(r"[│| ]++uniqueId: (.*)")
_VERBOSE_STATUS = regex(r"[│| ]++status: \S++ (SUCCESSFUL|FAILED|ABORTED|SKIPPED)")
# A part of a unique id, such as "[class:shop.CartTest]". Brackets within it are percent-encoded.
_SEGMENT = regex(r"\[([\w-]++):([^\[\]]*+)\]")
_ENGINES = ("JUnit Jupiter", "JUnit Vintage")
# Every leaf repeats the titles above it, so these limits keep the work in proportion to the log.
_DEEPEST_TREE = 20
_LONGEST_TITLE = 1000


class Node(NamedTuple):
    """A test, or a container with no test below it."""

    class_name: str
    """Such as `shop.CartTest$WhenEmpty`. The package is `?` if the output leaves it out."""
    method: str
    """Empty for a class. A tree gives only the name that is displayed."""
    title: str
    """The name that is displayed, such as `adds()` or `repetition 1 of 2`."""
    status: Status
    cite: Cite


def in_unknown_package(class_name: str) -> str:
    """`?.CartTest`, for `CartTest` or `shop.CartTest`."""
    return f"{UNNAMED}.{class_name.rpartition('.')[2]}"


def _from_unique_id(unique_id: str, title: str, status: Status, cite: Cite) -> Node:
    class_name = method = ""
    for kind, value in _SEGMENT.findall(unique_id):
        if kind in ("class", "runner"):
            class_name = value
        elif kind == "nested-class":
            class_name += f"${value}"
        elif kind in ("method", "test-template", "test-factory"):
            method = value.partition("(")[0]
        elif kind == "test" and value.endswith(")"):  # JUnit 4: "adds(shop.CartTest)"
            method, _, class_name = value[:-1].rpartition("(")
    return Node(class_name, method.replace("%5B", "[").replace("%5D", "]"), title, status, cite)


def flat_nodes(run: Stream) -> Iterator[Node]:
    """The tests of `--details=flat`, and the containers that failed or were skipped."""
    parents = set()
    for index, line in enumerate(run.lines):
        event = _FLAT_EVENT.search(line) if line.endswith("])") else None
        if not event:
            continue
        title, found, rest = line[event.end() : -1].rpartition(" ([engine:")
        unique_id = "[engine:" + rest
        parents.add(unique_id.rpartition("/[")[0])
        status = PASSED if event[1].startswith("Finished") else SKIPPED
        if thrown := _THROWN.match("".join(run.lines[index + 1 : index + 2])):
            status = SKIPPED if _ABORTS.search(thrown[1]) else FAILED
        # A container finishes after its children.
        if found and (status is FAILED or unique_id not in parents):
            yield _from_unique_id(unique_id, title, status, run.cite(index))


def verbose_nodes(run: Stream) -> Iterator[Node]:
    """The tests of `--details=verbose`, and the containers that failed or were skipped."""
    latest_title = title = unique_id = ""
    container_failure = None
    for index, line in enumerate(run.lines):
        if node := _NODE.match(line):
            latest_title = node[2] or node[4] or ""
            # A container has no id and no status. Its title follows its exception.
            name, finished, _ = latest_title.rpartition(" finished after ")
            if container_failure and finished:
                class_name = in_unknown_package(name) if name.isidentifier() else ""
                yield Node(class_name, "", name, FAILED, container_failure)
                container_failure = None
        elif found := _UNIQUE_ID.match(line):
            title, unique_id = latest_title, found[1]
        elif unique_id and (found := _VERBOSE_STATUS.fullmatch(line)):
            status = {"SUCCESSFUL": PASSED, "FAILED": FAILED}.get(found[1], SKIPPED)
            yield _from_unique_id(unique_id, title, status, run.cite(index))
            unique_id = ""
        elif not unique_id and (thrown := _THROWN.match(line)) and not _ABORTS.search(thrown[1]):
            container_failure = run.cite(index)


def _split_mark(text: str, path: str, failed_paths: set[str]) -> tuple[str, Status] | None:
    """Split `rounds() ✘ got ✔` into a title and a status. `path` names the node's parents."""
    mark = _OTHER_MARK.search(text)
    passed = text.endswith(_PASS_MARKS)
    if mark:
        title = _SLOW.sub("", text[: mark.start()])
        if mark[1] not in ("✘", "[X]"):
            return title, SKIPPED
        if not passed or path + title in failed_paths:
            return title, FAILED
    return (_SLOW.sub("", text.rpartition(" ")[0]), PASSED) if passed else None


def _from_titles(titles: list[str], status: Status, cite: Cite) -> Node:
    """Work out a class and a method from the titles on the way to a leaf, the engine's first."""
    engine = max(at for at, title in enumerate(titles) if not at or title in _ENGINES)
    below = titles[engine + 1 :]
    if len(below) < 2:
        classes, method = below, ""
    elif titles[engine] == "JUnit Vintage":
        # Suites lie above the class, and the sets of a parameterized test, such as "[0]", below.
        classes = [title for title in below[:-1] if not title.startswith("[")][-1:]
        method = below[-1]
    else:
        methods = (at for at, title in enumerate(below) if at and title.endswith(")"))
        at = next(methods, len(below) - 1)
        classes, method = below[:at], below[at]
    class_name = in_unknown_package("$".join(classes)) if classes else ""
    return Node(class_name, method, titles[-1], status, cite)


def tree_nodes(run: Stream, failed_paths: set[str]) -> list[Node]:
    """The leaves of the last tree. Tests print before it, and may print trees of their own.

    `failed_paths` has each failure as the closing list names it: its titles, joined by colons.
    """
    leaves: list[Node] = []
    titles: list[str] = []
    for index, line in enumerate(run.lines):
        node = _NODE.match(line)
        if not node:
            continue
        text, depth = (
            (node[2], len(node[1]) // 3) if node[2] else (node[4], len(node[3] or "") // 2)
        )
        above = run.lines[index - 1] if index else ""
        if depth == 0 and above.endswith(_ROOTS) and not above.startswith(tuple("│├|+")):
            leaves, titles = [], []
        # The further lines of a message are indented more deeply than a child would be.
        if depth > min(len(titles), _DEEPEST_TREE):
            continue
        path = "".join(f"{title}:" for title in titles[:depth]) if failed_paths else ""
        if split := _split_mark(text or "", path, failed_paths):
            if depth == len(titles) and leaves:
                leaves.pop()  # It has a child.
            titles[depth:] = [split[0][:_LONGEST_TITLE]]
            leaves.append(_from_titles(titles, split[1], run.cite(index)))
    return leaves
