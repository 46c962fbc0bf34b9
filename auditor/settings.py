"""What `audit.toml`, the environment and the caller ask for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from auditor.scoring.limits import Limits
from auditor.verdict.counting import Policy

PathLike = str | os.PathLike[str]

CONFIG_FILE = "audit.toml"


@dataclass(frozen=True)
class Settings:
    ledger: str = ".auditor/ledger.sqlite"
    policy: Policy = field(default_factory=Policy)
    images: Mapping[str, str] = field(default_factory=dict)
    exclusions: Mapping[str, str] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    redact: tuple[str, ...] = ()
    plan: Mapping[str, Any] | None = None
    """`[plan]`, with its defaults filled in."""
    plan_tasks: str | None = None
    """Where the plan's tasks are. It is kept apart, because no hash may depend on a path."""


def load_settings(ledger: PathLike | None = None, config: PathLike | None = None) -> Settings:
    settings = Settings()
    if config is not None or os.path.lexists(CONFIG_FILE):
        from auditor.config import read_config  # pydantic loads only when there is a file.

        settings = read_config(Path(CONFIG_FILE if config is None else config))
    location = ledger or os.environ.get("AUDITOR_LEDGER")
    return replace(settings, ledger=os.fspath(location)) if location else settings
