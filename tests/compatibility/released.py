"""Reads what releases stored and printed, and compares today's output with it."""

import gzip
import json
import math
import shlex
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"

# Each of these is a glob for the end of a field's path, such as `table.groups.rate`. The path has
# no list indices. Only the type of a field that fits is compared.

# Sentences for people may be reworded. What a user wrote, such as a note, must stay as it is.
SENTENCES = (
    "detail",
    "doubts",
    "label",
    "not_proved",
    "notes",
    "problems",
    "proved",
    "sentence",
    "warnings",
    "amendments.figure",
    "criteria.figure",
    "predictions.figure",
    "claim.why",
    "compare*.reading",
    "contrasts.reading",
    "comparisons.reading",
    "refusals.problem",
    "refusals.remedy",
)
# These depend on where the ledger is, or on the build that writes a page or a bundle.
OF_THIS_BUILD = ("verify-ledger.subject", "verify.json.subject", "report.bytes", "export-*.head")
# The first release told two scorers apart by their hashes alone. A replay shows that they agree.
CORRECTED = ("compare-withheld.differences.state", "compare-withheld.contrasts.differences.state")
# It left a rate limit unattributed until `attribute` was run. An audit now does that.
CORRECTED += tuple(
    f"{command}.attribution.environment"
    for command in ("audit", "audit-records", "later-audit", "attribute-person", "regrade")
)
# It called cheating "answered by evidence", though it had read no transcript.
CORRECTED += ("methods.checklist.status",)
# It left a patch that did not apply undecided until `attribute` was run. `score` now sets
# it against gold, so these figures are from the start what `attribute` made them.
SETTLED_BY_GOLD = (
    "score-original.undecided",
    "score-original.attribution",
    "score-original.groups",
    "plan-amend.criteria.bounds.low",
    "attribute-baseline.attribution.baselines",
)
# These differ in whatever is recorded today. In what the release recorded, they must not.
OF_NEW_ENTRIES = (
    "at",
    "frozen",
    "scorer",
    "baseline.verdict",
    "image.digest",
    "runs.namespace",
    "rescore.release",
)


def load(name, release=FORMAT_1):
    """Return the content of one of a release's JSON files."""
    return json.loads((release / name).read_bytes())


def copy_inputs(release, home):
    """Fill a working folder with the files that a release's commands read."""
    shutil.copytree(release / "inputs", home, dirs_exist_ok=True)
    for file in (*release.glob("*.zip"), release / "signed.pub"):
        shutil.copy(file, home)


def copy_ledger(release, home):
    """Put a release's ledger in a working folder's default place, and return its path."""
    path = home / ".auditor" / "ledger.sqlite"
    path.parent.mkdir()
    path.write_bytes(gzip.decompress((release / "ledger.sqlite.gz").read_bytes()))
    return path


COMMANDS = load("commands.json")


def differences(released, today, path, by_type=()):
    """Yield a line for each released field that `today` lacks or has changed.

    `today` may have more fields. `path` names the value, and `by_type` has the globs of the fields
    that need only keep their type.
    """
    if any(fnmatchcase(f".{path}", f"*.{glob}") for glob in by_type):
        same = type(released) is type(today)
    elif isinstance(released, dict) and isinstance(today, dict):
        for name, value in released.items():
            if name in today:
                yield from differences(value, today[name], f"{path}.{name}", by_type)
            else:
                yield f"{path}.{name} is gone"
        return
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for old, new in zip(released, today, strict=True):
            yield from differences(old, new, path, by_type)
        return
    elif isinstance(released, float) and isinstance(today, float):
        # The last digits of a statistic depend on the platform's mathematics library.
        same = math.isclose(released, today, rel_tol=1e-9, abs_tol=1e-12)
    else:
        same = type(released) is type(today) and released == today
    if not same:
        yield f"{path} was {released!r}, and is {today!r}"


def run_again(cli, phase, name, by_type=(), release=FORMAT_1):
    """Run a released command, require its exit status, and return how its output differs."""
    step = load("commands.json", release)[phase][name]
    result = cli(*shlex.split(step["command"])[1:], status=step["status"])
    by_type = (*SENTENCES, *OF_THIS_BUILD, *(CORRECTED if release == FORMAT_1 else ()), *by_type)
    released = load(f"output/{name}.json", release)
    return list(differences(released, json.loads(result.stdout), name, by_type))
