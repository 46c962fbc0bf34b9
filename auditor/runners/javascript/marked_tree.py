"""Reads the trees of suites and marked tests that Karma's and Jasmine's reporters print."""

from collections.abc import Iterable, Mapping

from auditor.evidence.patterns import regex
from auditor.evidence.report import Breakage, Observation, Status
from auditor.evidence.text import Stream
from auditor.runners.collector import SEPARATOR, name_parts
from auditor.runners.console_runs import ConsoleRun
from auditor.runners.javascript.common import Outline, joined_titles, suite_of_hook

# The end of "adds (12ms)", "adds (0.01 sec)" or "adds (slow: 1.2 secs)".
_TIMING = regex(r" \((?:\d++ms|(?:slow: )?(?:\d++ mins? )?[\d.]++ secs?)\)\Z")
_SKIPPED = " (skipped)"


def read_marked_tree(run: ConsoleRun, tree: Stream, marks: Mapping[str, Status]) -> None:
    """Add a tree's tests to a run. A hook that failed is also a breakage of its outermost suite."""
    outline = Outline()
    for index, line in enumerate(tree.lines):
        depth, text = outline.split(line)
        mark, _, title = text.partition(" ")
        if not depth or text.startswith("\t"):
            continue
        if mark not in marks:
            outline.enter(depth, text.rstrip())
            continue
        status, title = marks[mark], _TIMING.sub("", title)
        if title.endswith(_SKIPPED):
            status, title = Status.SKIPPED, title.removesuffix(_SKIPPED)
        suites = outline.above(depth)
        test = Observation(SEPARATOR.join([*suites, title.strip()]), status, mark, tree.cite(index))
        if status is Status.FAILED and suite_of_hook(title) is not None:
            test = test._replace(status=Status.ERROR, in_fixture=True)
            run.breakages.append(Breakage("".join(suites[:1]), test.cite))
        run.tests.append(test)


def alternative_names(observation: Observation) -> Iterable[str]:
    """A test's own title, and its suites and title joined as task lists join them."""
    titles = name_parts(observation)
    return (titles[-1], *joined_titles(titles))
