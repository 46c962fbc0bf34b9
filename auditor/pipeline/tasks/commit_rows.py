"""Reads a commit into a task row, with its diff split into the gold patch and the test patch."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from auditor.errors import InputError
from auditor.events import LOGGER
from auditor.evidence.patches import file_sections, paths_of
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.evidence.text import decode, wellformed
from auditor.files.scratch import scratch_folder
from auditor.integrity.edits import is_test_file
from auditor.integrity.protected import protection
from auditor.reports.blocks import printable
from auditor.sandboxes.base import PhaseError
from auditor.sandboxes.cache import call
from auditor.sandboxes.source_tree import GIT_URL
from auditor.scoring.suite_files import SuiteFiles

# Lower down, a folder named `test` or `testing` may be source, as `django/test` is.
_TEST_FOLDER = regex(r"^(?:test|testing|spec)/|(?:^|/)(?:testdata|__snapshots__)/")
_SUBMODULE = regex(r"^(?:index \S+|(?:new|deleted) file mode) 160000$", re.MULTILINE)


def row_of_commit(repo: str, commit: str, test_files: Sequence[str]) -> dict[str, Any]:
    """Return the fields that a commit gives. A merge is taken as a change to its first parent.

    `test_files` has globs that say which changed files are tests, in place of their names.
    """
    with _repository(repo) as (folder, source):
        found = _git(
            folder,
            f"{repo} has no commit {commit}",
            *("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"),
        )
        full = decode(found).strip()
        facts = _git(
            folder, f"{commit} cannot be read", "rev-list", "-1", "--format=%P%n%aI%n%B", full
        )
        _, parents, date, message = wellformed(decode(facts)).split("\n", 3)
        if not parents:
            raise InputError(
                f"{commit} has no parent in {repo}, so there is no code before the fix.",
                "Choose a later commit. In a shallow clone, run `git fetch --unshallow` first.",
            )
        base = parents.split()[0]
        gold, tests = _split(list(_file_diffs(folder, base, full)), test_files)
    if not gold:
        raise InputError(
            f"{commit} changes no file but tests, so it has no gold patch.",
            "Choose a commit that fixes something, or name its tests with --test-files.",
        )
    parts = re.split("[/:]", source.rstrip("/").removesuffix(".git").rstrip("/"))
    name = "/".join(parts[-2:]) if GIT_URL.match(source) and "file://" not in source else parts[-1]
    return {
        "instance_id": f"{name.replace('/', '__')}-{full[:7]}",
        "repo": name,
        "source": source,
        "base_commit": base,
        "created_at": date,
        "problem_statement": message.strip(),
        "patch": gold,
        "test_patch": tests,
    }


@contextmanager
def _repository(repo: str) -> Iterator[tuple[Path, str]]:
    """Yield a folder in which git can read the repository, and the `source` that names it."""
    if GIT_URL.match(repo):
        if "://" in repo and urlsplit(repo).password:
            raise InputError(
                "The repository's URL has a password, which the task file would publish.",
                "Leave it out, and let git's credential helper supply it.",
            )
        with scratch_folder() as clone:
            _git(clone, f"{repo} cannot be cloned", "clone", "-q", "--bare", "--", repo, ".")
            yield clone, repo
        return
    folder, problem = Path(repo).expanduser().absolute(), f"{repo} is not a git repository"
    if _git(folder, problem, "rev-parse", "--is-bare-repository").strip() == b"true":
        yield folder, f"file://{os.path.realpath(folder)}"
    else:
        top = os.fsdecode(_git(folder, problem, "rev-parse", "--show-toplevel").rstrip(b"\n"))
        yield Path(top), top


def _git(folder: Path, problem: str, *arguments: str) -> bytes:
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    try:
        return call("read the commit", "git", "-C", folder, *arguments, env=env)
    except PhaseError as error:
        said = decode(error.output).strip().partition("\n")[0] or error.detail
        raise InputError(f"{problem}. git says: {said}", "Check REPO and COMMIT.") from None


def _file_diffs(folder: Path, base: str, commit: str) -> Iterator[str]:
    """Yield the diff of each changed file. `diff-tree` ignores the user's settings for diffs."""

    def parts(*settings: str) -> list[bytes]:
        options = ("-r", "-p", "--binary", "--no-renames", base, commit)
        diff = _git(folder, f"{commit} cannot be read", *settings, "diff-tree", *options)
        return file_sections(diff)[1:]

    as_binary: list[bytes] = []
    for index, part in enumerate(parts()):
        try:
            text = part.decode()
        except UnicodeDecodeError:  # A row holds only UTF-8, so this needs git's binary encoding.
            with tempfile.NamedTemporaryFile("w", buffering=1) as attributes:
                attributes.write("* -diff\n")
                as_binary = as_binary or parts("-c", f"core.attributesFile={attributes.name}")
            text = wellformed(decode(as_binary[index]))
        if _SUBMODULE.search(text):
            LOGGER.warning(printable(f"The submodule {min(paths_of(text))} is left out."))
        else:
            yield text


def _split(diffs: Sequence[str], globs: Sequence[str]) -> tuple[str, str]:
    """Return the gold patch and the test patch.

    With no globs, the tests are the files that `reset` mode would restore for such a task.
    """
    paths = paths_of(*diffs)
    if globs:
        try:
            tests = set(filter(protection(tuple(globs)), paths))
        except (ValueError, re.error) as error:
            remedy = "Write each as in .gitignore, such as checks/ or *.snap."
            raise InputError(f"--test-files has a malformed glob ({error}).", remedy) from None
    else:
        plain = {path for path in paths if is_test_file(path) or _TEST_FOLDER.search(path)}
        known = "".join(diff for diff in diffs if paths_of(diff) & plain)
        tests = set(SuiteFiles(Task(""), known).among(paths))
    return (
        "".join(diff for diff in diffs if not paths_of(diff) & tests),
        "".join(diff for diff in diffs if paths_of(diff) & tests),
    )
