"""Reads a home-made folder of logs, whose paths the user describes with a pattern."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.evidence.record import (
    CLAIMED,
    CONFLICT,
    PREDICTION,
    UNREADABLE,
    USAGE,
    Capture,
    CellKey,
    Record,
)
from auditor.evidence.text import Stream, wellformed
from auditor.evidence.wording import plural, some
from auditor.harnesses.base import Harness, StoredRun, claims_nothing, no_runs, read_files
from auditor.harnesses.copies import original_name
from auditor.harnesses.discovery import every_folder
from auditor.harnesses.script_log import read_script_log
from auditor.harnesses.timestamps import TIMESTAMP
from auditor.harnesses.untraced_output import (
    console_or_report,
    faults_before_tests,
    shell_status,
    streams,
)

_FORMAT = "logs"
_SHARED_FILES = (CLAIMED, CONFLICT, PREDICTION, UNREADABLE, USAGE)
_FIELDS = {"task": "[^/]+", "arm": "[^/]+?", "attempt": "[0-9]{1,9}"}
# A wildcard takes as little as it can, which leaves the task its whole id.
_WILDCARDS = {"**/": "(?:[^/]+/)*?", "**": ".*?", "*": "[^/]*?", "?": "[^/]"}
_TOKEN = regex(r"(\*\*/|\*\*|[*?]|\{[^{}/]*\})")
_REPORT_FILES = (".xml", ".json")
# The pattern starts with a line break and not with `^`, which makes the search many times faster.
_TRACED = regex(
    rf"\n(?:{TIMESTAMP} )?(?:\+ git apply |(?:\+ \S+ ')?>>>>> Start Test Output)".encode()
)
_EXIT_CODE = "exit_code.txt"
_STOPPED = 124
"""The status that `timeout` gives. Those of signals are higher."""
_MOST_NAMED = 20
_EXAMPLE = "Write it as in --logs '{task}/test.log', relative to the path."


@dataclass(frozen=True)
class _Store:
    """Each cell's files, which all lie in one folder."""

    paths: dict[CellKey, list[Path]]

    def load(self, key: CellKey) -> Capture:
        paths = self.paths.get(key)
        if not paths:
            return Capture(_FORMAT, {})
        found = read_files(paths[0].parent, [path.name for path in paths])
        names = {path.name for path in paths}
        # The prefix keeps a log from being taken for one of the files that every format shares.
        return Capture(
            _FORMAT,
            {wellformed(f"logs/{x}") if x in names else x: data for x, data in found.items()},
        )


def fixed_part(pattern: str) -> Path:
    """Return the folder that the pattern names before its first field or wildcard."""
    return Path(os.path.dirname(os.path.expanduser(_TOKEN.split(pattern)[0])))


def logs_run(root: Path, given: Path, pattern: str, tasks: Collection[str] | None) -> StoredRun:
    """Make a run of the files that match. `root` is the folder `given`, or that archive unpacked.

    If `tasks` is known, a file that names any other task is left out.
    """
    root = Path(os.path.abspath(root))
    top = root if root.is_dir() else root.parent
    names = [
        (folder / name).relative_to(top).as_posix()
        for folder, files in every_folder(root)
        for name in files
        if not name.startswith(".")
    ]
    matches = _matches(names, pattern, given)
    if tasks is None:
        logged = {found["task"] for _, found in matches}
        known: Collection[str] = {task for task in logged if original_name(task) not in logged}
    else:
        known = tasks
    cells = {name: found for name, found in matches if found["task"] in known}
    if not cells:
        name, found = matches[0]
        raise InputError(
            wellformed(
                f"No log is of a task in the task file. {name} would be of {found['task']}."
            ),
            "Make {task} stand for the whole of the task's id, and for nothing else.",
        )
    store = _Store(_by_cell(cells, top))
    notes = _notes(names, dict(matches), cells, tasks)
    return StoredRun(top.name, _FORMAT, sorted(store.paths), store.load).with_notes(*notes)


def _matches(names: list[str], pattern: str, given: Path) -> list[tuple[str, re.Match[str]]]:
    """Match the pattern under the path, or else as a path of its own, or in a lone sub-folder."""
    pattern = os.path.expanduser(pattern)
    readings = [os.path.normpath(pattern), os.path.relpath(pattern or ".", given)]
    if len({name.partition("/")[0] for name in names}) == 1:  # As in most archives.
        readings.append(f"*/{readings[0]}")
    for compiled in map(_compiled, readings):
        matches = [(name, found) for name in names if (found := compiled.fullmatch(name))]
        if matches:
            return matches
    listed = f"Its files include {some(names)}." if names else "It has no files."
    raise InputError(wellformed(f"No file in {given} matches {pattern}. {listed}"), _EXAMPLE)


def _compiled(pattern: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for index, token in enumerate(_TOKEN.split(pattern)):
        field = token[1:-1]
        if index % 2 == 0:
            parts.append(re.escape(token))
        elif token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif field in _FIELDS:
            parts.append(f"(?P={field})" if field in seen else f"(?P<{field}>{_FIELDS[field]})")
            seen.add(field)
        else:
            raise InputError(
                f"--logs has {token}, and knows only {{task}}, {{arm}} and {{attempt}}.", _EXAMPLE
            )
    if "task" not in seen:
        raise InputError("--logs needs {task} where the task's id is in each path.", _EXAMPLE)
    return re.compile("".join(parts), re.DOTALL)


def _by_cell(matches: dict[str, re.Match[str]], top: Path) -> dict[CellKey, list[Path]]:
    """Group the files by cell. Attempts count from 1, so if any is 0 they all move up."""
    fields = {name: found.groupdict() for name, found in matches.items()}
    shift = any(int(one.get("attempt", 1)) == 0 for one in fields.values())
    paths: dict[CellKey, list[Path]] = defaultdict(list)
    for name, one in fields.items():
        task, arm = wellformed(one["task"]), wellformed(one.get("arm", "unknown"))
        others = paths[CellKey(task, arm, attempt=int(one.get("attempt", 1)) + shift)]
        if others and others[0].parent != (top / name).parent:
            first = others[0].relative_to(top).as_posix()
            raise InputError(
                wellformed(f"{first} and {name} would be logs of the same cell."),
                "Tell them apart with {arm} or {attempt} in the pattern, or name one folder.",
            )
        others.append(top / name)
    return dict(paths)


def _notes(
    names: list[str],
    matches: dict[str, re.Match[str]],
    cells: dict[str, re.Match[str]],
    tasks: Collection[str] | None,
) -> Iterator[str]:
    def listed(items: list[str], noun: str) -> str:
        return f"{plural(len(items), noun)}: {some(items, _MOST_NAMED)}."

    unmatched = [name for name in names if name not in matches]
    if unmatched:
        yield f"Left out, because the pattern does not match {listed(unmatched, 'file')}"
    strays = [name for name in matches if name not in cells]
    if strays:
        why = "another log is the original of" if tasks is None else "the task file has no task for"
        yield f"Left out, because {why} {listed(strays, 'file')}"
    if tasks is None:
        yield "With no task file, every test that a log reports is a target."
        return
    logged = {found["task"] for found in cells.values()}
    missing = [task for task in tasks if task not in logged]
    if missing:
        yield f"No log matches {listed(missing, 'task')}"


def capture_of(output: bytes, exit_code: int | None, patch: bytes | None) -> Capture:
    """Make a capture of one log that a caller hands over, with what else is known of its run."""
    files = {"output.txt": output}
    if exit_code is not None:
        files[_EXIT_CODE] = b"%d\n" % exit_code
    if patch is not None:
        files[PREDICTION] = patch
    return Capture(_FORMAT, files)


def read(capture: Capture) -> Record:
    """Read a cell's logs, as a traced evaluation script's if one is, and else as plain output."""
    files = capture.files
    names = sorted(name for name in files if name not in (*_SHARED_FILES, _EXIT_CODE))
    status, status_cite = None, None
    if _EXIT_CODE in files:
        status = shell_status(int(files[_EXIT_CODE]))
        status_cite = Stream.of(_EXIT_CODE, files[_EXIT_CODE]).cite(0)
    if len(names) == 1 and _is_traced(files[names[0]]):
        script = read_script_log(names[0], files[names[0]])
        # A script exits as its last command did, which says nothing of the tests unless it was
        # stopped from outside.
        if script.exit_code is None and status is not None and status >= _STOPPED:
            script = script._replace(exit_code=status, exit_cite=status_cite)
        return Record(**script._asdict(), every_test_is_target=True)
    reports = [name for name in names if name.lower().endswith(_REPORT_FILES)]
    console = streams(files, *(name for name in names if name not in reports))
    output, conflicting_record = console_or_report(console, streams(files, *reports))
    if not output and status is not None:
        output = (Stream(names[0], ()),)  # The command ran, and printed nothing.
    return Record(
        conflicting_record=conflicting_record,
        faults=tuple(faults_before_tests(output)),
        output=output,
        exit_code=status,
        exit_cite=status_cite,
        every_test_is_target=True,
    )


def _is_traced(log: bytes) -> bool:
    # The pattern starts with a newline, which the first line lacks.
    return bool(_TRACED.match(b"\n" + log[:1000]) or _TRACED.search(log))


HARNESS = Harness("", claims_nothing, no_runs, read)
