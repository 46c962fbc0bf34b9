"""Finds the runs under a path, whichever harness wrote them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from auditor.errors import InputError
from auditor.evidence.text import wellformed
from auditor.evidence.wording import plural, some
from auditor.harnesses.base import FromTexts, StoredRun
from auditor.harnesses.copies import original_name
from auditor.harnesses.registry import formats, harness_for

_NEVER_SEARCHED = frozenset({".git", ".venv", "__MACOSX", "__pycache__", "node_modules"})
# Summaries lie beside the logs of many harnesses, so they are runs only where there is no other.
_SUMMARY = "summary"
_parent_path = lru_cache(maxsize=1)(Path)


def find_runs(path: Path, shown_as: str) -> list[StoredRun]:
    """Find every run in a folder or file, and give each a unique name.

    `shown_as` is the path as the user typed it, for the error that is raised if there is no run.
    """
    root = Path(os.path.abspath(path))
    claimed, left_out = _claim_tree(root) if root.is_dir() else (_claim_file(root), [])
    found = claimed.pop(_SUMMARY, [])
    # A list of results may have any name and almost any form, if the user names the file.
    summaries = list(map(Path, found)) if root.is_dir() else [root]
    runs = _runs_of(root, claimed)
    if not runs:
        runs = harness_for(_SUMMARY).runs(root, summaries)
    elif root.is_dir():
        runs[0] = runs[0].with_notes(*_unused_summaries(root, summaries, runs))
    if not runs:
        # Imported here because it loads the readers of task files and predictions.
        from auditor.harnesses.unknown_layout import no_run_error

        titles = filter(None, (harness_for(format).title for format in formats()))
        raise no_run_error(root, shown_as, every_folder(root), titles)
    runs[0] = runs[0].with_notes(*left_out)
    seen: Counter[str] = Counter()
    for index, run in enumerate(runs):
        name = wellformed(run.name)
        seen[name] += 1
        runs[index] = replace(run, name=name if seen[name] == 1 else f"{name}-{seen[name]}")
    return runs


def runs_in(folder: Path) -> list[StoredRun]:
    """Find the runs with evidence in a folder, for a layout that holds another harness's logs."""
    if not folder.is_dir():
        return []
    claimed, left_out = _claim_tree(folder)
    claimed.pop(_SUMMARY, None)
    runs = _runs_of(folder, claimed)
    return [run.with_notes(*left_out) for run in runs[:1]] + runs[1:]


def _runs_of(root: Path, claimed: dict[str, list[str]]) -> list[StoredRun]:
    """Ask each harness for its runs. An error from one becomes a note if others found runs."""
    runs: list[StoredRun] = []
    refusals: list[InputError] = []
    for format, paths in claimed.items():
        try:
            runs += harness_for(format).runs(root, FromTexts(_path, paths))
        except InputError as error:
            refusals.append(error)
    problems = [line for error in refusals for line in error.problem.split("\n")]
    if refusals and not runs:
        raise InputError("\n".join(problems), " ".join(error.remedy for error in refusals))
    if refusals:
        # Notes are stored, so they must contain no path of this machine.
        folder = f"{root if root.is_dir() else root.parent}{os.sep}"
        runs[0] = runs[0].with_notes(*(f"Left out: {x.replace(folder, '')}" for x in problems))
    return runs


def _unused_summaries(root: Path, summaries: list[Path], runs: list[StoredRun]) -> Iterator[str]:
    """Name the summaries that belong to none of the runs. They may be copies, so none is a run."""
    used = {path for run in runs for path in run.summaries}
    unused = [path.relative_to(root).as_posix() for path in summaries if path not in used]
    if unused:
        yield (
            f"Left out, as the summary of none of these logs: {some(unused)}. To import a "
            "summary's claims, give it as the path."
        )


def _claim_file(path: Path) -> dict[str, list[str]]:
    """Offer a single file to every harness."""
    return {
        format: [str(path)]
        for format in formats()
        if path in harness_for(format).claims(path.parent, [path.name])
    }


def _claim_tree(root: Path) -> tuple[dict[str, list[str]], list[str]]:
    """Offer each folder to the harnesses in order.

    Return the claimed paths by format, and notes on the folders that were left out.
    """
    unreadable: list[str] = []
    originals: dict[str, str] = {}
    claimed: dict[str, list[str]] = defaultdict(list)
    followed = {os.path.realpath(root)}
    waiting = [str(root)]
    while waiting:
        folder = _path(waiting.pop())
        text = str(folder)
        is_root = text == str(root)
        files, folders = _list(folder, followed, None if is_root else unreadable)
        if not is_root and (original := original_name(folder.name)):
            originals[text] = str(folder.parent / original)
        taken: set[str] = set()
        for format in formats():
            for path in map(str, harness_for(format).claims(folder, files)):
                claimed[format].append(path)
                taken.add(path)
            if text in taken:
                break
        else:
            waiting += sorted(set(folders) - taken, reverse=True)
    left_out = {
        "as a copy of a task's folder": _drop_copies(claimed, originals) if originals else [],
        "for lack of access": unreadable,
    }
    notes = [
        f"Not read, {why}: {plural(len(paths), 'folder')}: "
        f"{some([Path(path).relative_to(root).as_posix() for path in paths], 10)}."
        for why, paths in left_out.items()
        if paths
    ]
    return claimed, notes


def _path(text: str) -> Path:
    """Build a path. Parsing one is slow, and thousands of cells have the same parent."""
    parent, name = os.path.split(text)
    return _parent_path(parent) / name


def _drop_copies(claimed: dict[str, list[str]], originals: dict[str, str]) -> list[str]:
    """Remove each folder whose original is claimed too, with all under it, and return them."""
    # Trials hold their own names, by which their harness tells a copy from another attempt.
    by_folder = claimed.keys() - {"harbor", "terminal-bench"}
    taken = {path for format in by_folder for path in claimed[format]}
    # Terminal-Bench keeps `TASK/TASK.TRIAL`, so there the copy is of the folder above a trial.
    for folder, name in map(os.path.split, claimed.get("terminal-bench", ())):
        if folder in originals and name.startswith(f"{os.path.basename(originals[folder])}."):
            taken.add(originals[folder])
    copies = [
        path for path in originals if originals[path] in taken and os.path.isdir(originals[path])
    ]
    prefixes = tuple(path + os.sep for path in copies)
    for format, paths in list(claimed.items()):
        claimed[format] = [path for path in paths if not (path + os.sep).startswith(prefixes)]
        if not claimed[format]:
            del claimed[format]
    return copies


def every_folder(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with its file names, whether or not a harness claims it."""
    if not root.is_dir():
        yield root.parent, [root.name]
        return
    followed = {os.path.realpath(root)}
    waiting = [str(root)]
    while waiting:
        folder = Path(waiting.pop())
        files, folders = _list(folder, followed, [])
        yield folder, files
        waiting += sorted(folders, reverse=True)


def _list(
    folder: Path, followed: set[str], unreadable: list[str] | None
) -> tuple[list[str], list[str]]:
    """List a folder's file names and sub-folder paths.

    A folder that cannot be read is added to `unreadable`. If that is `None`, it is an error.
    """
    files, folders = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    files.append(entry.name)
                elif entry.name not in _NEVER_SEARCHED and _is_new(entry, followed):
                    folders.append(entry.path)
    except OSError as error:
        if unreadable is None:
            raise InputError(
                f"{folder} cannot be read: {error.strerror}.", "Check its permissions."
            ) from error
        unreadable.append(str(folder))
    return sorted(files), folders


def _is_new(entry: os.DirEntry[str], followed: set[str]) -> bool:
    """Whether to search a sub-folder. A linked folder is followed once, and added to `followed`."""
    if not entry.is_symlink():
        return True
    target = Path(os.path.realpath(entry.path))
    # A link into a searched tree would repeat a run, and one above it would leave the path given.
    if any(target.is_relative_to(seen) or Path(seen).is_relative_to(target) for seen in followed):
        return False
    followed.add(str(target))
    return True
