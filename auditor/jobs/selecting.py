"""Finds the cells that a name such as `NS`, `NS:ARM` or `ARM` stands for."""

from auditor.errors import InputError
from auditor.jobs.look import make_table
from auditor.ledger.store import Ledger
from auditor.settings import Settings
from auditor.study.table import Table


def namespace_and_arm(ledger: Ledger, settings: Settings, name: str) -> tuple[Table, str | None]:
    """Either name may hold a colon, so every colon is tried as the divider."""
    if ledger.find_namespace(name) is None:
        for at in (n for n, character in enumerate(name) if character == ":"):
            if ledger.find_namespace(name[:at]):
                table, arm = make_table(ledger, settings, name[:at]), name[at + 1 :]
                if arm not in table.arms:
                    raise InputError(
                        f"The namespace {table.namespace} has no arm {arm}.",
                        f"Its arms are {', '.join(table.arms)}.",
                    )
                return table, arm
    return make_table(ledger, settings, name), None


def one_arm(table: Table, arm: str | None) -> str:
    if arm is None and len(table.arms) > 1:
        raise InputError(
            f"The namespace {table.namespace} has several arms, which are never pooled.",
            f"Name one: {', '.join(f'{table.namespace}:{arm}' for arm in table.arms)}.",
        )
    return arm or table.arms[0]
