"""Writes the files that the user asks for, so that a failure never leaves half of one."""

import errno
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from auditor.errors import InputError
from auditor.evidence.patterns import regex
from auditor.files.scratch import claimed, clear_leftovers

# These stand for a file that is already open. Replacing that file would detach it from the shell.
_OPEN_DESCRIPTOR = regex(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+")


def write_output(path: str | os.PathLike[str], text: str) -> int:
    """Write text as UTF-8 in the way that `open_output` does, and return its size in bytes."""
    with open_output(path) as file:
        return file.write(text.encode())


@contextmanager
def open_output(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a temporary file, whose content goes to `path` only if the block succeeds.

    A regular file is replaced in one step, and keeps its permissions. A symbolic link is followed.
    A device or a pipe is written to. Missing folders are made. Any `OSError` becomes an
    `InputError` that names the path.
    """
    try:
        with _writer_for(Path(path)) as file:
            yield file
    except OSError as error:
        problem = f"{os.fspath(path)} cannot be written: {error.strerror or error}."
        raise InputError(problem, "Choose another place.") from error


def _writer_for(path: Path) -> AbstractContextManager[BinaryIO]:
    target = Path(os.path.realpath(path))
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        target.parent.mkdir(parents=True, exist_ok=True)
        return _replacing(target, None)
    if stat.S_ISDIR(mode):
        raise InputError(f"{path} is a folder, not a regular file.", "Give the name of a file.")
    if not stat.S_ISREG(mode) or _OPEN_DESCRIPTOR.fullmatch(path.as_posix()):
        return _copying_into(path, "ab")
    if not os.access(target, os.W_OK):  # Renaming would get around the file's own protection.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not os.access(target.parent, os.W_OK):
        return _copying_into(target, "wb")
    return _replacing(target, stat.S_IMODE(mode))


@contextmanager
def _replacing(target: Path, permissions: int | None) -> Iterator[BinaryIO]:
    """Write beside the target, because a rename is atomic only within one file system."""
    clear_leftovers(target.parent, ".auditor-*.partial")
    partial = target.with_name(f".auditor-{secrets.token_hex(4)}.partial")
    with ExitStack() as stack:
        stack.callback(_remove, partial)
        with partial.open("xb") as file:
            stack.enter_context(claimed(partial))
            if permissions is not None:
                with suppress(OSError):  # Some file systems have no permissions to set.
                    partial.chmod(permissions)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            partial.replace(target)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            shutil.copyfile(partial, target)  # A file that is mounted into a container stays put.


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def _copying_into(path: Path, mode: str) -> Iterator[BinaryIO]:
    """Write in place once all the content is ready. Until then, a zip has a file to seek in."""
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        with path.open(mode) as destination:
            shutil.copyfileobj(file, destination)
