"""Short logs in which everything that auditor must read is written under the line that says it.

Each file in `tests/runners/annotated` holds several. A log starts at a `## ` line, which states the
behaviour that it shows. Lines that start with `⇒` or `?` are not part of the log:

    ## A test that the totals do not count is a contradiction
    ok 1 adds
    ⇒ PASSED (ok) adds                  A status, the runner's own word, and the test's name.
    # pass 0
    ⇒ summary                           The line that the report cites as its summary.
    ⇒ totals_disagree: 1 passes are named, but 0 are counted
    1..1
    ⇒⇒ tap, finished, counts nothing    The runner, whether it finished, and its totals.
    ? adds → PASSED                     What a task gets if it lists that name.

`~~ another stream` starts a second file of output. `␣` is a space at the end of a line, `⇥` a tab
and `␍` a carriage return. Empty lines at the end of a log are left out.

Where a runner prints no count of passes, the parser derives one, which may be only a bound.

A model wrote the logs in each runner's format, and read each annotation against the log's title.
They are not captures, and most leave out the lines that no parser reads.
"""

import re
from collections import defaultdict
from pathlib import Path

from auditor.evidence.text import Stream
from auditor.runners.registry import read_output
from tests.support.other_runners import outcomes

FOLDER = Path(__file__).resolve().parents[1] / "runners" / "annotated"
_NEXT_STREAM = "~~ another stream"
_LISTED = re.compile(r"\? (.*) → ")
_INVISIBLE = str.maketrans("␣⇥␍", " \t\r")


def logs_in(path):
    """Yield the title and the lines of each log in a file."""
    for block in f"\n{path.read_text(encoding='utf-8')}".split("\n## ")[1:]:
        title, *lines = block.rstrip("\n").split("\n")
        yield title, lines


def annotate(lines):
    """Read the log in these lines, and return it with fresh annotations in place of its own."""
    outputs = [[]]
    for line in lines:
        if line == _NEXT_STREAM:
            outputs.append([])
        elif not (line.startswith("⇒") or _LISTED.match(line)):
            outputs[-1].append(line)
    streams = [
        Stream(f"log{number}", [line.translate(_INVISIBLE) for line in output])
        for number, output in enumerate(outputs)
    ]
    report = read_output(streams)
    notes = defaultdict(list)
    for cite, note in _notes(report) if report else ():
        notes[cite.file, cite.line].append((cite.text, note))
    annotated = []
    for stream, output in zip(streams, outputs, strict=True):
        annotated += [_NEXT_STREAM] if annotated else []
        for index, line in enumerate(output):
            annotated.append(line)
            for text, note in notes.pop((stream.file, index + 1), ()):
                is_whole_line = text == stream.cite(index).text
                annotated.append(f"⇒ {note}" + ("" if is_whole_line else f", quoting {text!r:.60}"))
    assert not notes, "The report cites lines that the log does not have."
    annotated.append(f"⇒⇒ {_outline(report) if report else 'no runner'}")
    for name in (listed[1] for listed in map(_LISTED.match, lines) if listed):
        annotated.append(f"? {name} → {outcomes(report, [name])[name]}")
    return annotated


def _notes(report):
    """Yield each line that a report cites, with what the report says about it."""
    for name in ("start", "summary", "crash"):
        if cite := getattr(report, name):
            yield cite, name
    for seen in report.observations:
        name = seen.name if seen.name == seen.name.strip() else repr(seen.name)
        place = {False: "", True: ", in a fixture"}[seen.in_fixture]
        aliases = f", also {list(seen.aliases)}" if seen.aliases else ""
        yield seen.cite, f"{seen.status} ({seen.raw}) {name}{place}{aliases}"
        yield from ((cite, f"error of {name}") for cite in seen.error)
        if seen.doubt:
            yield seen.doubt, f"doubt about {name}"
    for broken in report.breakages:
        scope = "every test" if broken.scope == "" else repr(broken.scope)
        yield broken.cite, f"{broken.cause.value}: {scope}"
        yield from ((cite, f"error of {scope}") for cite in broken.error)
    for problem in report.contradictions:
        *others, last = problem.cites
        yield from ((cite, "contradicted") for cite in others)
        yield last, f"{problem.reason}: {problem.detail}"


def _outline(report):
    facts = [report.runner, "finished" if report.summary else "unfinished"]
    if report.runs != 1:
        facts.append(f"{report.runs} runs")
    if report.totals is not None:
        totals = sorted(report.totals.items())
        counts = " ".join(f"{count} {status.lower()}" for status, count in totals if count != 0)
        facts.append(f"counts {counts or 'nothing'}")
    return ", ".join(facts)
