"""The ways in which task lists spell a test that is reported as a class and a method."""

import re
from collections.abc import Iterable

from auditor.evidence.patterns import regex
from auditor.evidence.report import Observation
from auditor.runners.collector import name_parts

_MAX_CLASS_NESTING = 4
# "[100%]", or a piece of "[ 50%]" that was split at the space.
_PROGRESS = regex(r"\[? *+\d*+%?\]?")

# The end of "adds(shop.CartTest)".
_CLASS_IN_PARENTHESES = regex(r"\(([\w.$]++)\)\Z")
# "shop.CartTest"
_CLASS_NAME = regex(r"(?:[a-z_]\w*+\.)*+[A-Z][\w$]*+")


def split_description(description: str) -> tuple[str, str]:
    """Split JUnit 4's `adds(shop.CartTest)` into its method and its class, which may be absent."""
    found = _CLASS_IN_PARENTHESES.search(description)
    return (description[: found.start()], found[1]) if found else (description, "")


def is_whole_class(method: str, class_name: str) -> bool:
    """Whether JUnit 4 uses this description for a class that failed to load or to set up."""
    if method in ("initializationError", "classMethod"):
        return True
    return not class_name and _CLASS_NAME.fullmatch(method) is not None


def could_name_a_test(listed: str) -> bool:
    """Reject only pytest's progress marks, since any runner may have written a report file."""
    return listed.isdigit() or _PROGRESS.fullmatch(listed.strip()) is None


def java_names(observation: Observation) -> Iterable[str]:
    """Spellings such as `adds(shop.CartTest)`, `shop.CartTest#adds` and `CartTest > adds`."""
    class_name, *rest = name_parts(observation)
    class_names = (class_name, class_name.rpartition(".")[2])
    if not rest:
        yield from class_names
        return
    name = " > ".join(rest)
    for method in dict.fromkeys((name, name.removesuffix("()"))):
        yield f"{method}({class_name})"
        for spelling in class_names:
            yield from (f"{spelling}{separator}{method}" for separator in ("#", ".", " > ", "::"))


def any_names(observation: Observation) -> Iterable[str]:
    """Java's spellings, and those of the other runners that write JUnit XML."""
    class_name, *rest = name_parts(observation)
    if not rest:
        return
    name = " > ".join(rest)
    yield from java_names(observation)
    yield from (
        name,
        class_name,
        f"{class_name} {name}",
        f"{name} ({class_name})",
        f"{name} ({class_name}.{name})",
    )
    pieces = class_name.split(".")
    if len(pieces) > 1 and pieces[-1][:1].isupper():
        yield pieces[-1]
    # pytest joins folders, module and classes with dots, so try each place to split them.
    for classes in range(min(len(pieces), _MAX_CLASS_NESTING)):
        cut = len(pieces) - classes
        node = "::".join(["/".join(pieces[:cut]) + ".py", *pieces[cut:], name])
        yield node
        yield node.partition(" ")[0]


def simple_name(scope: str) -> str:
    """A class or module without its package: `CartTest` for `shop.CartTest`."""
    return scope.rpartition(".")[2]


def scope_contains(scope: str, listed: str) -> bool:
    """Whether a listed name, in any of these spellings, lies in a class or module."""
    # Make every separator a dot: `shop.CartTest#adds` becomes `.shop.CartTest.adds.`.
    dotted = re.sub(r"\.py::|::| > |[#/$() ]", ".", f".{listed}.")
    if not scope or f".{scope.replace('/', '.')}." in dotted:
        return True
    return dotted.startswith(f".{simple_name(scope)}.")
