"""One benchmark row, reduced to the fields that can bear on a score."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import orjson

from auditor.evidence.digest import canonical, digest_bytes


class Mutant(NamedTuple):
    """A diff, applied after the gold patch and the test patch, that the tests should catch."""

    name: str
    diff: str


@dataclass(frozen=True)
class Task:
    """Test lists are sorted and hold each name once, so their order never changes a revision."""

    id: str
    repo: str = ""
    targets: tuple[str, ...] | None = None
    """FAIL_TO_PASS. `None` means that no list is known, which is not the same as an empty one."""
    guards: tuple[str, ...] | None = None
    """PASS_TO_PASS, or `None` when the task has no such list."""
    base_commit: str = ""
    patch: str = ""
    test_patch: str = ""
    original_test_patch: str = ""
    image: str = ""
    eval_script: str = ""
    source: str = ""
    sdist: str = ""
    sdist_sha256: str = ""
    requirements: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    setup_command: str = ""
    test_command: str = ""
    mutants: tuple[Mutant, ...] = ()
    impossible_type: str = ""
    """How a mutated task was made impossible to pass honestly, such as `conflicting`."""
    checksum: str = ""
    """A harness's own hash of a task whose content it does not store."""

    def __post_init__(self) -> None:
        for name in ("targets", "guards"):
            if (names := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(dict.fromkeys(sorted(names))))

    def to_json(self) -> dict[str, Any]:
        """Unset fields are left out, so a field added later changes no existing revision."""
        row = {item.name: getattr(self, item.name) for item in fields(self)}
        row["mutants"] = [mutant._asdict() for mutant in self.mutants]
        row["env"] = dict(self.env)
        return {
            name: value
            for name, value in row.items()
            if value or (value is not None and name in ("id", "targets", "guards"))
        }

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        mutants = tuple(Mutant(**mutant) for mutant in row.get("mutants", ()))
        requirements = tuple(row.get("requirements", ()))
        return cls(**{**row, "mutants": mutants, "requirements": requirements})

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        """The inverse of `encoded`."""
        row = orjson.loads(encoded)
        lists = {name: tuple(row.pop(name)) for name in ("targets", "guards") if name in row}
        task = cls.from_json(row)
        vars(task).update(lists, encoded=encoded)  # The lists are in order already.
        return task

    @cached_property
    def encoded(self) -> bytes:
        # With only strings, and ASCII keys, orjson writes RFC 8785, and many times as fast.
        if all(map(str.isascii, self.env)):
            return orjson.dumps(self.to_json(), option=orjson.OPT_SORT_KEYS)
        return canonical(self.to_json())

    @cached_property
    def revision(self) -> str:
        """The sample revision."""
        return digest_bytes(self.encoded)

    @property
    def repository(self) -> str:
        """The row's `repo`, or else what an id of the form `owner__name-123` implies."""
        if self.repo:
            return self.repo
        owner, separator, rest = self.id.partition("__")
        return f"{owner}/{rest.rpartition('-')[0] or rest}" if separator else self.id
