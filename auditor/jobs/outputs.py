"""Keeps an output from replacing what it was made from."""

import os
from contextlib import suppress

from auditor.errors import InputError
from auditor.settings import CONFIG_FILE, PathLike, load_settings


def refuse_to_overwrite(
    out: PathLike, *, ledger: PathLike | None, config: PathLike | None, key: PathLike | None = None
) -> None:
    inputs = {
        "ledger": load_settings(ledger, config).ledger,
        "configuration": config or CONFIG_FILE,
        "key": key,
    }
    for what, path in inputs.items():
        with suppress(OSError, ValueError):
            if path and os.path.samefile(out, path):
                raise InputError(f"{out} is the {what}.", "Give --out another file.")
