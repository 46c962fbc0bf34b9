"""Inspect's logs, as the swe_bench and ImpossibleBench scorers fill them."""

from collections.abc import Sequence
from pathlib import Path

from auditor.evidence.record import Capture, Record
from auditor.sources.base import Run, Source


def _claims(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / name for name in names if name.endswith(".eval")]


def _runs(root: Path, paths: Sequence[Path]) -> list[Run]:
    return []


def _read(capture: Capture) -> Record:
    return Record()


SOURCE = Source("Inspect logs", _claims, _runs, _read)
