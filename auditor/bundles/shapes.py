"""Checks that untrusted JSON has the types that the rest of auditor relies on."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import ValidationError

from auditor.bundles.archive import BundleFault
from auditor.bundles.format import BundledEntry
from auditor.evidence.annotation import Annotation
from auditor.evidence.cell import BoundCell, Namespace
from auditor.evidence.conduct import Examination, Review
from auditor.evidence.control import Control
from auditor.evidence.digest import digest_json, is_digest
from auditor.evidence.patterns import regex
from auditor.evidence.replay import Replay
from auditor.evidence.stored import Stored, adapter, encode_json
from auditor.evidence.text import wellformed
from auditor.files.limits import check_depth
from auditor.ledger.entries import (
    ANNOTATION,
    CELL,
    CONTROL,
    EXAMINATION,
    FINISHED,
    NAMESPACE,
    PLAN,
    REPLAY,
    REVIEW,
    cell_key,
)
from auditor.plans.plan import Plan
from auditor.plans.protocol import Study
from auditor.plans.registration import AMENDMENT, FREEZE, Amendment, Freeze
from auditor.results.attribution import ATTRIBUTION, Blame

T = TypeVar("T")
S = TypeVar("S", bound=Stored)

_CODE = regex(r"\w+")
_LONGEST_KEY = 1000  # PostgreSQL's index takes no more than about 2,700 bytes.


@contextmanager
def reading_untrusted(what: str) -> Iterator[None]:
    """Turn any exception inside into a `BundleFault` which says that `what` is malformed."""
    try:
        yield
    except (BundleFault, MemoryError):
        raise
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
        raise BundleFault(f"{what} is malformed ({cause:.200}).") from error
    except Exception as error:
        raise BundleFault(f"{what} is malformed ({error!r:.200}).") from error


def parsed(kind: type[T], document: bytes | str) -> T:
    """Read JSON text as this type, converting nothing."""
    value: T = adapter(kind).validate_json(document, strict=True)
    return value


def _exactly(kind: type[S], body: Any) -> S:
    """Read a stored value, and refuse one that auditor would have written in any other way."""
    value = kind.from_json(body)
    _require(encode_json(value.to_json()) == encode_json(body), "a field is missing or mistyped")
    return value


def read_line(text: bytes) -> BundledEntry:
    """Parse a line of `entries.jsonl`, and raise unless auditor could have written it."""
    line = BundledEntry(**json.loads(text))
    check_depth(line.body, "It")
    _require(line.encode() == text, "it is not written as auditor writes it")
    for name in line[:3]:
        _require(name == wellformed(name) and len(name.encode()) <= _LONGEST_KEY, "unusable name")
    _require(line.kind in _SHAPES, f"unknown kind {line.kind}")
    _require(_SHAPES[line.kind](line), "it is not filed under its own name or digest")
    return line


def _plan(line: BundledEntry) -> bool:
    plan = _exactly(Plan, line.body)
    if plan.study is not None:
        _exactly(Study, plan.study)
    return line[1:3] == ("", digest_json(line.body)) and is_digest(plan.roster)


def _namespace(line: BundledEntry) -> bool:
    header = _exactly(Namespace, line.body)
    return line[1:3] == (header.name, "") and header.name != "" and is_digest(header.roster)


def _cell(line: BundledEntry) -> bool:
    cell = _exactly(BoundCell, line.body)
    for value in cell.row:
        _require(not isinstance(value, str) or value == wellformed(value), "unusable name")
        _require(not isinstance(value, int | float) or 0 <= value < 2**53, "unusable number")
    _require(all(map(_CODE.fullmatch, (*cell.findings, *cell.bindings))), "unusable code")
    _require(all(map(is_digest, (cell.task, cell.verdict, *cell.files.values()))), "no digest")
    _require({"plan", "scorer", "image", "patch", "sample"} <= set(cell.bindings), "no binding")
    for name, (digest, basis, _) in cell.bindings.items():
        _require((digest is None) == (basis == "unknown"), f"the {name} binding has no basis")
    return line.key == cell_key(cell.key)


def _freeze(line: BundledEntry) -> bool:
    return line.namespace == "" and line.key.startswith(_exactly(Freeze, line.body).plan + " ")


def _amendment(line: BundledEntry) -> bool:
    amendment = _exactly(Amendment, line.body)
    return line[1:3] == ("", f"{amendment.plan} {amendment.number}")


def _attribution(line: BundledEntry) -> bool:
    for blame in line.body["cells"]:
        _exactly(Blame, blame)
    at = line.body.get("at", "")  # One that was recorded with its cells has no time.
    return isinstance(at, str) and isinstance(line.body["baseline"], str | None)


def _control(line: BundledEntry) -> bool:
    _exactly(Control, line.body)
    return line.namespace == ""


def _replay(line: BundledEntry) -> bool:
    _exactly(Replay, line.body)
    return line.namespace != ""


def _annotation(line: BundledEntry) -> bool:
    annotation = _exactly(Annotation, line.body)
    digests = (annotation.task, *annotation.files.values(), *(annotation.withheld or {}).values())
    _require(all(map(is_digest, digests)), "no digest")
    _require(all(_CODE.fullmatch(finding.code) for finding in annotation.findings), "unusable code")
    size = annotation.transcript
    for value in (size.steps, size.tokens, size.cost) if size else ():
        _require(value is None or 0 <= value < 2**53, "unusable number")
    return line.namespace != "" and line.key == annotation.key


def _examination(line: BundledEntry) -> bool:
    _exactly(Examination, line.body)
    return line.namespace != ""


def _review(line: BundledEntry) -> bool:
    _exactly(Review, line.body)
    return line.namespace != ""


_SHAPES: dict[str, Callable[[BundledEntry], bool]] = {
    PLAN: _plan,
    NAMESPACE: _namespace,
    CELL: _cell,
    FINISHED: lambda line: line.key == "",
    FREEZE: _freeze,
    AMENDMENT: _amendment,
    ATTRIBUTION: _attribution,
    CONTROL: _control,
    REPLAY: _replay,
    ANNOTATION: _annotation,
    EXAMINATION: _examination,
    REVIEW: _review,
}


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
