"""Fetches the source of a task that has no image, as a repository with one commit."""

import os
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from auditor.evidence.digest import digest_bytes, digest_json
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.files.scratch import scratch_folder
from auditor.sandboxes.base import PhaseError
from auditor.sandboxes.cache import cached, call
from auditor.sandboxes.downloads import download_sdist

_IGNORED_NAMES = (".git", "__pycache__", ".pytest_cache", ".auditor")
# A URL, or git's short form for SSH, `user@host:path`.
GIT_URL = regex(r"(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_ARCHIVES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar", ".zip")
# A fixed author and date give the same commit on every machine.
GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "auditor" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "auditor@localhost" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")},
}


class SourceTree(NamedTuple):
    """A cached git repository with a task's source, and the digest of its files."""

    folder: Path
    digest: str


def source_tree(task: Task, relative_to: Path) -> SourceTree:
    """Fetch a task's source from its sdist, git repository or folder, and cache it.

    The git history is left out, because it contains the fix.
    """
    local = relative_to / task.source
    if task.sdist:
        files = _sdist(task, relative_to)
    elif GIT_URL.match(task.source):
        files = _checkout(task.source, task.base_commit)
    elif task.base_commit and (local / ".git").exists():
        files = _checkout(str(local.absolute()), task.base_commit)
    elif local.is_dir():
        files = local
    else:
        raise PhaseError("image_unavailable", f"The source folder {task.source} does not exist.")
    digest = digest_json(sorted(_listing(files)))
    return SourceTree(cached("trees", digest, lambda folder: _commit(files, folder)), digest)


def _listing(root: Path) -> Iterator[tuple[str, str, str]]:
    """Yield the path, kind and digest of every file and link, to be hashed together."""
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in _IGNORED_NAMES]
        for path in (
            Path(parent, name) for name in (*folders, *files) if name not in _IGNORED_NAMES
        ):
            name = os.fsencode(path.relative_to(root)).decode("utf-8", "backslashreplace")
            if path.is_symlink():
                yield name, "link", digest_bytes(os.fsencode(path.readlink()))
            elif path.is_file():
                kind = "program" if path.stat().st_mode & 0o100 else "file"
                yield name, kind, digest_bytes(path.read_bytes())


def _commit(files: Path, folder: Path) -> None:
    ignore = shutil.ignore_patterns(*_IGNORED_NAMES)
    shutil.copytree(files, folder, symlinks=True, ignore=ignore, dirs_exist_ok=True)
    call("copy the source", "chmod", "-R", "u+w", folder)
    for arguments in (
        ("init", "--quiet", "--template="),
        ("add", "--all", "--force"),
        ("-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message=base"),
        ("repack", "-adq", "--window=0"),
    ):
        env = {"PATH": os.environ.get("PATH", os.defpath), **GIT_ENV}
        call("commit the source", "git", "-C", folder, *arguments, env=env)


def _checkout(url: str, commit: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{7,64}", commit):
        detail = "A git source needs a base_commit that is a commit hash."
        raise PhaseError("image_unavailable", detail)

    def build(folder: Path) -> None:
        env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
        call("clone the source", "git", "clone", "-q", "--no-checkout", "--", url, folder, env=env)
        git = ("git", "-C", folder, "-c", "core.autocrlf=false")
        call(f"check out {commit}", *git, "checkout", "--quiet", "--detach", commit, env=env)
        shutil.rmtree(folder / ".git")

    return cached("checkouts", digest_json([url, commit]), build)


def _sdist(task: Task, relative_to: Path) -> Path:
    wanted = task.sdist_sha256.removeprefix("sha256:").lower()
    if not re.fullmatch(r"[0-9a-f]{64}", wanted):
        raise PhaseError("image_unavailable", "An sdist needs its SHA-256 in sdist_sha256.")

    def build(folder: Path) -> None:
        with scratch_folder() as temporary:
            archive = relative_to / task.sdist
            if "://" in task.sdist or not task.sdist.endswith(_ARCHIVES):
                archive = download_sdist(task.sdist, wanted, temporary)
            try:
                found = digest_bytes(archive.read_bytes())
                if found != f"sha256:{wanted}":
                    detail = f"{task.sdist} has {found}, and the task says sha256:{wanted}."
                    raise PhaseError("image_unavailable", detail)
                _unpack(archive, folder)
            except (FileNotFoundError, tarfile.TarError, zipfile.BadZipFile) as error:
                detail = f"{task.sdist} is missing, or is no archive."
                raise PhaseError("image_unavailable", detail) from error

    folder = cached("sdists", wanted, build)
    children = list(folder.iterdir())
    return children[0] if len(children) == 1 and children[0].is_dir() else folder


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack an sdist. Unlike a stored run, a source tree needs its links and execute bits."""
    if zipfile.is_zipfile(archive):
        shutil.unpack_archive(archive, folder, "zip")
    elif hasattr(tarfile, "data_filter"):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
    else:  # Before Python 3.11.4 only tar itself keeps members inside the folder.
        call("unpack the sdist", "tar", "-x", "--no-same-owner", "-f", archive, "-C", folder)
