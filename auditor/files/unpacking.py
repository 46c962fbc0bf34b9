"""Writes an archive's members to a folder, within the limits on size, count and depth.

Only regular files and folders are created, so no member can escape the folder through a link.
"""

import errno
import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from auditor.errors import InputError, UnavailableError
from auditor.evidence.patterns import regex
from auditor.files import limits

CHUNK = 2**20

_DRIVE = regex(r"^[A-Za-z]:/")


class Destination:
    """The folder that one archive is unpacked into, with running totals of what was added."""

    def __init__(self, archive: str, root: Path, scratch: Path) -> None:
        """`scratch` is a path outside `root`, used to compare members that share a name."""
        self.archive = archive
        self._root = root
        self._scratch = scratch
        self._folders: set[tuple[str, ...]] = {()}
        self._members = self._bytes = 0

    def refusal(self, fault: str, remedy: str = "") -> InputError:
        """Build the error that rejects the archive. `fault` follows the archive's name."""
        return InputError(
            f"{self.archive} {fault}.",
            remedy or "If you trust it, unpack it yourself and give the folder.",
        )

    def check_totals(self, members: int = 0, size: int = 0) -> None:
        """Raise InputError if this many members or unpacked bytes would exceed the limits."""
        if members > limits.MOST_MEMBERS:
            raise self.refusal(f"holds more than {limits.MOST_MEMBERS:,} files and folders")
        if size > limits.LARGEST_ARCHIVE:
            raise self.refusal(f"unpacks to more than {limits.spelled(limits.LARGEST_ARCHIVE)}")

    def count(self, members: int = 1, size: int = 0) -> None:
        """Add to the running totals, and raise InputError if they exceed the limits."""
        self._members += members
        self._bytes += size
        self.check_totals(self._members, self._bytes)

    def add_folder(self, name: str) -> None:
        """Create the folder for a directory member, and any missing parents."""
        self.count()
        parts = self._parts(name)
        if parts:
            with self._writing(name):
                self._make_parents(parts)
                self._root.joinpath(*parts).mkdir(exist_ok=True)
                self._folders.add(parts)

    def add_file(self, name: str, size: int, chunks: Iterable[bytes]) -> None:
        """Write a file member from `chunks`, which must yield at most `size` bytes.

        An oversized member is not read (see `is_kept`). A name may appear twice in an archive only
        if both members have the same content.
        """
        kept = is_kept(name, size)
        self.count(size=size if kept else 0)
        parts = self._parts(name)
        if not parts:
            return
        target = self._root.joinpath(*parts)
        with self._writing(name):
            self._make_parents(parts)
            repeated = target.exists()
            with (self._scratch if repeated else target).open("wb") as file:
                if kept:
                    file.writelines(chunks)
                else:
                    # A sparse file takes no space, and fails the size check as the real one would.
                    file.truncate(limits.LARGEST_FILE + 1)
            if repeated:
                filecmp.clear_cache()
                if not filecmp.cmp(self._scratch, target, shallow=False):
                    raise FileExistsError

    def add_copy(self, name: str, original: str) -> None:
        """Unpack a hard link as a copy. Skip it unless it points to an earlier file member."""
        try:
            source = self._root.joinpath(*self._parts(original))
        except InputError:
            source = self._root
        if os.path.isfile(source):
            self.add_file(name, source.stat().st_size, _chunks_of(source))
        else:
            self.count()

    def _parts(self, name: str) -> tuple[str, ...]:
        """Split a member's name into path parts below the root, refusing unsafe names.

        The result is empty for members to skip: the root itself, and macOS metadata files.
        """
        plain = _DRIVE.sub("", name.replace("\\", "/"))
        parts = tuple(part for part in plain.split("/") if part not in ("", "."))
        if ".." in parts or "\0" in plain or (os.name == "nt" and ":" in plain):
            raise self.refusal(f"has a member that would land outside it: {name[:200]!r}")
        if len(parts) > limits.DEEPEST_PATH:
            raise self.refusal(f"nests folders more than {limits.DEEPEST_PATH} deep")
        is_metadata = "__MACOSX" in parts or (parts and parts[-1].startswith(("._", ".DS_Store")))
        return () if is_metadata else parts

    def _make_parents(self, parts: tuple[str, ...]) -> None:
        for depth in range(1, len(parts)):
            if parts[:depth] not in self._folders:
                self.count()
                self._root.joinpath(*parts[:depth]).mkdir(exist_ok=True)
                self._folders.add(parts[:depth])

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        """Turn a failure to write this member into an error with a remedy."""
        try:
            yield
        except FileExistsError:
            raise self.refusal(
                f"has two different members at {name[:200]!r}",
                "Pack the run again, with each file once.",
            ) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise UnavailableError(
                    f"There is no room to unpack {self.archive}.",
                    "Free some disk space, or set TMPDIR to a folder that has more.",
                ) from error
            if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ):
                raise self.refusal(f"has a name that cannot be used: {name[:200]!r}") from error
            raise


def is_kept(name: str, size: int) -> bool:
    """Return whether a member's content is unpacked, which depends on its size.

    An Inspect log (`.eval`) may exceed the limit, because it is read one member at a time.
    """
    return size <= limits.LARGEST_FILE or name.lower().endswith(".eval")


def _chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            yield chunk
