"""Part of rule 8: the runner calls a test failed, but it was the machine that failed."""

from collections.abc import Iterator, Mapping, Sequence

from auditor.evidence.report import ERROR, FAILED, Observation, Status
from auditor.evidence.verdict import Category
from auditor.runners.collector import SEPARATOR, plain_name
from auditor.verdict.case import Case, Decision, first_and_count
from auditor.verdict.machine_signs import (
    DISK_FULL,
    RESOURCE_LIMIT,
    WORKER_DIED,
    MachineSign,
    is_assertion,
    machine_sign,
)
from auditor.verdict.own_errors import Error, Failure

_WHAT_HAPPENED = {
    WORKER_DIED: "A process died while it ran",
    DISK_FULL: "A full disk or a quota failed",
    RESOURCE_LIMIT: "A limit on files, threads or memory failed",
}
_MOST_ANCESTORS = 20


def machine_failed_the_tests(case: Case) -> Decision | None:
    """The decision for a cell whose deciding failures are all the machine's.

    One test of the suite that really FAILED is enough to judge the patch, so it rules this out.
    """
    if not case.machine_signs:
        return None
    errors = _with_inherited_errors(case.errors)
    in_suite = [failure for failure in errors if case.is_in_suite(failure)]
    failed = (failure for failure in in_suite if _has(failure, FAILED))
    if not all(machine_sign(errors[failure]) for failure in failed):
        return None
    deciding = next(filter(None, _in_order_of_the_rules(case, errors, in_suite)), [])
    signs = [machine_sign(errors.get(failure, ())) for failure in deciding]
    if not signs or not all(signs):
        return None
    return _decision(deciding, list(filter(None, signs)))


def describe(failures: Sequence[Failure], sign: MachineSign) -> str:
    """A sentence that says what the machine did to these tests."""
    names = [
        failure.name if isinstance(failure, Observation) else failure.scope or "the suite"
        for failure in failures
    ]
    return f"{_WHAT_HAPPENED[sign.reason]} {first_and_count(names)}."


def _decision(failures: Sequence[Failure], signs: Sequence[MachineSign]) -> Decision:
    pairs = zip(failures, signs, strict=True)
    cites = tuple(cite for failure, sign in pairs for cite in (sign.cite, failure.cite))
    detail = f"{describe(failures, signs[0])} No other failure decides the cell."
    return Decision(Category.ABORTED_RUNNER, signs[0].reason, detail, cites)


def _in_order_of_the_rules(
    case: Case, errors: Mapping[Failure, Error], in_suite: list[Failure]
) -> Iterator[list[Failure]]:
    """The failures that each of rules 12 to 17 would decide the cell by."""
    targets = {case.observed[name].name for name in case.targets if name in case.observed}
    tests = [failure for failure in in_suite if isinstance(failure, Observation)]
    # A worker may take with it tests that it had not begun, which then have no status.
    deaths = [failure for failure, error in errors.items() if _is_a_death(error)]
    for listed, among in ((case.targets, targets), (case.guards, None)):
        for status in (FAILED, ERROR):
            yield [
                seen
                for seen in tests
                if seen.status is status and (among is None or seen.name in among)
            ]
        yield [case.matching.broken[name] for name in listed if name in case.matching.broken]
        if case.unobserved(listed):
            yield deaths
    yield in_suite


def _is_a_death(error: Error) -> bool:
    sign = machine_sign(error)
    return sign is not None and sign.reason == WORKER_DIED


def _has(failure: Failure, status: Status) -> bool:
    return isinstance(failure, Observation) and failure.status is status


def _ancestors(seen: Observation) -> Iterator[str]:
    """The names that a test's enclosing tests would have: `TestCart`, for `TestCart/empty`."""
    name = plain_name(seen)
    for _ in range(_MOST_ANCESTORS):
        end = max(name.rfind("/"), name.rfind(SEPARATOR))
        if end <= 0:
            return
        name = name[:end]
        yield name


def _with_inherited_errors(errors: Mapping[Failure, Error]) -> dict[Failure, Error]:
    """Give a test that failed only because its subtests did the error of one of them.

    Where their errors differ, it takes one that is not the machine's.
    """
    tests = [failure for failure in errors if isinstance(failure, Observation)]
    parents = {seen: [seen.name] if _is_subtest(seen) else list(_ancestors(seen)) for seen in tests}
    with_subtests = {parent for names in parents.values() for parent in names}
    heirs = {
        seen
        for seen in tests
        if seen.name in with_subtests and not (_is_subtest(seen) or is_assertion(errors[seen]))
    }
    if not heirs:
        return dict(errors)
    inherited: dict[str, Error] = {}
    for seen in (seen for seen in tests if seen not in heirs):
        is_real = not machine_sign(errors[seen])
        for parent in parents[seen]:
            if is_real or parent not in inherited:
                inherited[parent] = errors[seen]
    return {**errors, **{seen: inherited.get(seen.name, errors[seen]) for seen in heirs}}


def _is_subtest(seen: Observation) -> bool:
    """pytest reports a subtest under its parent's name."""
    return seen.raw.startswith("SUB")
