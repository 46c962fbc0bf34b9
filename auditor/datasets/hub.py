"""Downloads one split of a data set from the Hugging Face Hub, at a single commit."""

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from auditor.errors import InputError, UnavailableError
from auditor.evidence.patterns import regex

ALIASES = {
    "verified": "SWE-bench/SWE-bench_Verified",
    "lite": "SWE-bench/SWE-bench_Lite",
    "full": "SWE-bench/SWE-bench",
    "multilingual": "SWE-bench/SWE-bench_Multilingual",
    "multimodal": "SWE-bench/SWE-bench_Multimodal",
    "pro": "ScaleAI/SWE-bench_Pro",
}

# OWNER/NAME, with `:SPLIT` either before or after `@REVISION`.
_SPEC = regex(
    r"(?P<id>\w[\w.-]*(?:/\w[\w.-]*)?)"
    r"(?::(?P<split>\w[\w.-]*))?(?:@(?P<revision>[\w./-]+))?(?::(?P<last>\w[\w.-]*))?",
    re.ASCII,
)
_FORMATS = (".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_FILE_SUFFIXES = (*_FORMATS, ".gz", ".bz2", ".xz", ".zst", ".zip", ".txt", ".xlsx", ".arrow")
# The end of a shard's name, such as `-00000-of-00002` with an optional hash after it.
_SHARD = regex(r"(?:-\d+(?:-of-\d+)?(?:-[0-9a-f]+)?|_\d{1,3}|_0\d+)$")
# The words that the `datasets` library takes for the name of a split.
_SPLITS = (
    "train",
    "training",
    "validation",
    "valid",
    "dev",
    "val",
    "test",
    "testing",
    "eval",
    "evaluation",
)
_ANY_SHARD = regex(r"(?:part|data|shard|chunk)?[-_.]?\d.*")
_NOT_ROWS = (
    "config.json",
    "dataset_info.json",
    "dataset_infos.json",
    "dataset_dict.json",
    "state.json",
)
_TIMEOUT_SECONDS = 30


class Dataset(NamedTuple):
    """A reference to one split on the Hub. A `revision` of None means the default branch."""

    id: str
    split: str = "test"
    revision: str | None = None

    @property
    def origin(self) -> str:
        """The name shown to users: the id, followed by the split unless that is `test`."""
        return self.id if self.split == "test" else f"{self.id}:{self.split}"


def dataset_named(spec: str) -> Dataset | None:
    """Parse an alias or `[hf:]OWNER/NAME[:SPLIT][@REVISION]`.

    Return None if `spec` could be a mistyped path, so that a typo never reaches the network.
    """
    match = _SPEC.fullmatch(spec.removeprefix("hf:"))
    if match is None or (match["split"] and match["last"]):
        return None
    name = match["id"]
    if name.lower() in ALIASES:
        name = ALIASES[name.lower()]
    elif "/" not in name or (not spec.startswith("hf:") and _looks_like_a_path(name)):
        return None
    return Dataset(name, match["split"] or match["last"] or "test", match["revision"])


def _looks_like_a_path(name: str) -> bool:
    # A suffix that merely starts like a known one, as in `tasks.jsonll`, is a typo too.
    suffixes = Path(name.lower()).suffixes
    known = any(suffix.startswith(_FILE_SUFFIXES) for suffix in suffixes)
    return known or os.path.exists(name.partition("/")[0])


def download(dataset: Dataset) -> tuple[str, dict[str, Path]]:
    """Download a split. Return its commit, and each file's local path by its name on the Hub."""
    from huggingface_hub import HfApi

    api = HfApi(endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None)
    with _translated_errors(dataset):
        info = api.dataset_info(dataset.id, revision=dataset.revision, timeout=_TIMEOUT_SECONDS)
        if not info.sha:
            raise ValueError("the answer names no commit")
    names = sorted(sibling.rfilename for sibling in info.siblings or ())
    configs = info.card_data.get("configs") if info.card_data else None
    splits = _declared_splits(configs, names, dataset) or _implied_splits(names)
    if not splits.get(dataset.split):
        offered = ", ".join(sorted(split for split in splits if splits[split])) or "none"
        raise InputError(
            f"{dataset.id} has no split named {dataset.split!r} in a format that can be read.",
            f"Choose one as {dataset.id}:SPLIT. It has: {offered}.",
        )
    with _translated_errors(dataset):
        # Download by commit, because a branch could move between one file and the next.
        return info.sha, {
            name: Path(
                api.hf_hub_download(dataset.id, name, repo_type="dataset", revision=info.sha)
            )
            for name in splits[dataset.split]
        }


def _declared_splits(configs: Any, names: list[str], dataset: Dataset) -> dict[str, list[str]]:
    """Return the files of each split that the data set's card lists for its default config."""
    configs = [item for item in _as_list(configs) if isinstance(item, Mapping)]
    defaults = [item for item in configs if item.get("default")]
    defaults += [item for item in configs if item.get("config_name") == "default"]
    if len(configs) > 1 and not defaults:
        raise InputError(
            f"{dataset.id} has several configurations, and none is the default.",
            "Download the file that you want, and give its path.",
        )
    splits: dict[str, list[str]] = {}
    for config in (defaults or configs)[:1]:
        for entry in _as_list(config.get("data_files")):
            # The Hub calls a bare list of files `train`.
            entry = entry if isinstance(entry, Mapping) else {"split": "train", "path": entry}
            files = splits.setdefault(str(entry.get("split")), [])
            for pattern in _as_list(entry.get("path")):
                glob = f"{config.get('data_dir') or ''}/{pattern}".lstrip("./")
                files += [name for name in names if _readable_suffix(name) and _matches(name, glob)]
    return splits


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _matches(name: str, glob: str) -> bool:
    """Match a path as a shell does: `*` stays inside one folder, and `**` crosses folders."""
    if "**" in glob:
        return fnmatch.fnmatchcase(name, glob.replace("**/", "*"))
    return name.count("/") == glob.count("/") and fnmatch.fnmatchcase(name, glob)


def _readable_suffix(name: str) -> str | None:
    return next((suffix for suffix in _FORMATS if name.removesuffix(".gz").endswith(suffix)), None)


def _implied_splits(names: list[str]) -> dict[str, list[str]]:
    """Infer the splits from file names, for a data set whose card declares none.

    `test.jsonl`, `data/test-00000-of-00002.parquet` and `test/part-0.parquet` are all `test`.
    """
    splits: dict[str, list[str]] = {}
    for suffix in reversed(_FORMATS):  # Where a split comes in several formats, the first wins.
        found: dict[str, list[str]] = {}
        for name in names:
            *folders, file = name.split("/")
            hidden = any(part.startswith((".", "__")) for part in (*folders, file))
            if _readable_suffix(name) == suffix and file not in _NOT_ROWS and not hidden:
                stem = file.removesuffix(".gz").removesuffix(suffix)
                found.setdefault(_split_of(folders, stem), []).append(name)
        splits |= found
    return splits


def _split_of(folders: list[str], stem: str) -> str:
    """Name a file's split by the last usual word in its path, or else by its own name."""
    own = _SHARD.sub("", stem)
    usual = [name for name in (*folders, own) if name.lower() in _SPLITS]
    if usual:
        return usual[-1].lower()
    return folders[-1] if folders and _ANY_SHARD.fullmatch(stem) else own


@contextmanager
def _translated_errors(dataset: Dataset) -> Iterator[None]:
    """Turn the Hub client's exceptions into errors that give a cause and a remedy."""
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise InputError(
            f"{dataset.id} is gated.", "Accept its terms on the Hugging Face Hub, and set HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"{dataset.id} has no revision {dataset.revision!r}.", "Give a commit, tag or branch."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"{dataset.id} is neither a file nor a data set on the Hugging Face Hub.",
            "Check the spelling. For a private data set, set HF_TOKEN.",
        ) from error
    except Exception as error:
        # Releases of the library use different HTTP clients, which raise different exceptions.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UnavailableError(
            f"{dataset.id} could not be downloaded from the Hugging Face Hub: {cause}",
            "Check the network and HF_ENDPOINT, or give the path of a task file.",
        ) from error
