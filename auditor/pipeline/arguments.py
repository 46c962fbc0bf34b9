"""Validates the names and choices that a caller passes to the API."""

from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path
from types import NoneType

from auditor.config.settings import PathLike
from auditor.datasets.tasks import TaskSet
from auditor.errors import InputError
from auditor.evidence.control import CONTROL_NAMESPACES
from auditor.vetting.dates import DateError, read_date


def checked_name(what: str, name: str | None) -> None:
    """Raise `InputError` unless the name is `None`, or is safe to store and print."""
    checked_type(what, name, str, NoneType)
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= 200):
        raise InputError(
            f"{name!r} cannot be used as the {what}.", "Give 1 to 200 printable characters."
        )
    if what == "namespace" and name and name.startswith(CONTROL_NAMESPACES):
        raise InputError(
            f"Names that begin with {CONTROL_NAMESPACES} are reserved for the runs of controls.",
            "Choose another name.",
        )


def checked_date(option: str, value: date | str | None) -> date | None:
    """Return the day that a value names, or raise `InputError` unless it names exactly one."""
    try:
        return None if value is None else read_date(str(value))
    except DateError as error:
        raise InputError(
            f"{option}: {str(value)!r} {error}.", "Write the year, month and day, as in 2024-04-30."
        ) from None


def checked_choice(what: str, value: str | None, choices: Collection[str]) -> None:
    """Raise `InputError` unless the value is `None` or one of the choices."""
    checked_type(what, value, str, NoneType)
    if value is not None and value not in choices:
        raise InputError(f"There is no {what} {value!r}.", f"Choose from {', '.join(choices)}.")


def checked_type(what: str, value: object, *types: type) -> None:
    """Raise `InputError` unless the value has one of the types. `True` is not a number here."""
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        wanted = " or ".join("None" if one is NoneType else one.__name__ for one in types)
        raise InputError(f"The {what} is of type {type(value).__name__}.", f"Give {wanted}.")


def checked_path(what: str, path: PathLike | None) -> None:
    """Raise `InputError` unless the path is `None` or exists. `what` is its name in the remedy."""
    if path is not None and not Path(path).exists():
        raise InputError(f"{path}: no such file or folder.", f"Check {what}.")


def checked_count(option: str, value: object, least: int) -> None:
    """Raise `InputError` unless the value is a whole number, and no less than `least`."""
    if type(value) is not int or value < least:
        raise InputError(f"{option} is {value!r}.", f"Give a whole number from {least} up.")


def checked_share(option: str, value: float | str) -> float:
    """Read a share from 0 to 1, which may be written as a percentage."""
    checked_type(option, value, str, float, int)
    text = str(value).strip().replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(
            f"{option}: {value!r} is not a share from 0 to 1.",
            "Write a fraction such as 0.05, or a percentage with its sign, such as 5%.",
        )
    return share


def chosen_tasks(tasks: TaskSet, only: Sequence[str]) -> list[str]:
    """Return the ids that `only` names, or else every id. Refuse one that the file lacks."""
    if unknown := [task for task in only if task not in tasks]:
        raise InputError(f"{tasks.origin} has no task {unknown[0]}.", "Check --task.")
    return list(dict.fromkeys(only or tasks))
