"""Finds transcripts before anything is written, and matches them to the cells of namespaces.

Matching needs every name first, and the transcripts of a run can exceed memory. So they wait in a
temporary folder, compressed as the ledger stores them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from auditor.config.settings import PathLike
from auditor.errors import InputError
from auditor.evidence.cell import Namespace
from auditor.evidence.conduct import LeftOut
from auditor.evidence.digest import digest_bytes
from auditor.evidence.record import CellKey
from auditor.evidence.text import wellformed
from auditor.files.packing import pack
from auditor.files.scratch import scratch_folder
from auditor.pipeline.arguments import checked_path

if TYPE_CHECKING:
    from auditor.ledger.store import Ledger
    from auditor.transcripts.model import Source, Unreadable


class WaitingTranscript(NamedTuple):
    """A transcript that was found, and is not yet in the ledger."""

    name: str
    digest: str
    packed_file: Path


@dataclass
class Matched:
    """The transcripts that were found for one namespace."""

    by_cell: dict[CellKey, WaitingTranscript] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass
class _Search:
    found: dict[Source, WaitingTranscript] = field(default_factory=dict)
    unreadable: list[Unreadable] = field(default_factory=list)


class TranscriptIntake:
    """The transcripts that one command has found. Those of an earlier search take precedence."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._searches: list[_Search] = []

    def search(self, path: Path, *, is_run: bool = False) -> bool:
        """Gather the transcripts in a file, folder or archive, and return whether it has any."""
        # An audit imports these while its workers judge, and not before they can start.
        from auditor.transcripts.finding import find_transcripts
        from auditor.transcripts.model import Unreadable

        search = _Search()
        for one in find_transcripts(path, is_run=is_run):
            if isinstance(one, Unreadable):
                search.unreadable.append(one)
                continue
            search.found[one.source] = self.set_aside(_name(one.source), one.data)
        if search.found or search.unreadable:
            self._searches.append(search)
        return bool(search.found or search.unreadable)

    def set_aside(self, name: str, data: bytes) -> WaitingTranscript:
        """Keep a transcript's bytes on disk until they are recorded."""
        digest = digest_bytes(data)
        file = self._folder / digest.removeprefix("sha256:")
        file.write_bytes(pack(data))
        return WaitingTranscript(name, digest, file)

    def __bool__(self) -> bool:
        return bool(self._searches)

    def match(self, runs: Mapping[str, Sequence[CellKey]]) -> dict[str, Matched]:
        """Share the transcripts among runs that were found together, which are given by name.

        One that is left out is reported with the runs that its path names, or else with them all.
        """
        matched: dict[str, Matched] = defaultdict(Matched)
        seen_digests: set[str] = set()
        seen_unreadable: tuple[str, ...] = ()
        for search in self._searches:
            from auditor.transcripts.matching import match_transcripts

            matching = match_transcripts(search.found, runs)
            for (run, key), source in matching.matched.items():
                new = search.found[source]
                if matched[run].by_cell.setdefault(key, new).digest != new.digest:
                    matched[run].left_out.append(second_transcript(new.name, key))
            # The user may have named a folder inside the run, which is then searched twice.
            strays = [
                (one.source, LeftOut(_name(one.source), "unmatched", wellformed(one.reason)))
                for one in matching.unmatched
                if search.found[one.source].digest not in seen_digests
            ]
            strays += (
                (one.source, LeftOut(_name(one.source), "unreadable", wellformed(one.problem)))
                for one in search.unreadable
                if not f"/{_name(one.source)}".endswith(seen_unreadable)
            )
            for source, stray in strays:
                named = [run for run in runs if run == source.run or run in source.names]
                for run in named or runs:
                    matched[run].left_out.append(stray)
            seen_digests.update(one.digest for one in search.found.values())
            seen_unreadable += tuple(f"/{_name(one.source)}" for one in search.unreadable)
        return matched

    def match_namespace(self, ledger: Ledger, header: Namespace) -> Matched:
        """Match the transcripts to the planned cells of one namespace."""
        keys = [cell.key for cell in ledger.roster(header.roster)] if self else []
        return self.match({header.name: keys})[header.name]


@contextmanager
def transcripts_at(path: PathLike | None) -> Iterator[TranscriptIntake]:
    """Gather the transcripts that the user named, if any. More can be searched for inside."""
    checked_path("--transcripts", path)
    with scratch_folder() as folder:
        intake = TranscriptIntake(folder)
        if path is not None and not intake.search(Path(path)):
            raise InputError(
                f"{path} holds no transcript in a format that auditor reads.",
                "Give the folder or archive that the agent wrote. Convert another format to ATIF.",
            )
        yield intake


def second_transcript(name: str, key: CellKey) -> LeftOut:
    """Describe a transcript that is left out because its cell has another."""
    return LeftOut(name, "second", f"The cell of {key.task} already has another transcript.")


def _name(source: Source) -> str:
    return wellformed(source.origin)
