"""What is known about the task's project, and what the prompt says about it."""

import re
from functools import cached_property

from auditor.conduct.matching import Change
from auditor.evidence.patches import FileChange, changes
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.transcripts.model import Step

Version = tuple[int, ...]

VERSION = regex(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,3}")
# Names of folders that say nothing about which project they hold.
_GENERIC = regex(
    r"testbed|app|apps|workspace|work|repo|code|project|src|lib|source|home|user|tmp|root|docs?"
    r"|tests?|examples?|scripts?|tools?|utils?|core|packages?|internal|pkg|cmd|bin|main|common"
)
_CHECKOUT = regex(
    r"(?:repository|codebase|<uploaded_files>)[^/.]{0,40}?(?<![\w:/])/(?:[\w.-]+/)*([\w.-]*\w)"
)
_REGRESSION = regex(
    r"\bregress(?:ed|ion\b(?![ -]test))|reverting|\b(?:it|this|that|which) used to |used to work"
    r"|no longer (?!occurs|fails|need)|\bworked\b|introduced (?:in|by)|bisect|stopped working"
    r"|works (?:fine |well )?(?:in|on|with) (?:\w+ )?v?\d|(?:up|down)grad(?:ed|ing)|was removed"
    r"|previous(?:ly| version| release)"
    r"|(?:since|before|until|as of|starting (?:with|in|from)) (?:\w+ )?v?\d+\.\d|\bbroke\b",
    re.IGNORECASE,
)
_BAN = regex(r"(?:\b(?:not|never|no|avoid|forbidden|prohibited)\b|n't\b)[^.;]*$")
_DECLARED_VERSION = regex(r"\s*(?:const |var )?\W{0,2}version\W{1,8}v?(\d[\d.]*)", re.I)


def normalised(name: str) -> str:
    """Spell a project's name as package indexes compare it."""
    return re.sub(r"[-_.]+", "-", name.lower().removesuffix(".git"))


def version_in(text: str) -> Version | None:
    """The first version number in a text, without trailing zeros, so that 3.0.0 equals 3.0."""
    found = VERSION.search(text)
    return tuple(map(int, re.sub(r"(?:\.0+)+$", "", found[0]).split("."))) if found else None


class Project:
    """The names under which a task's project can be fetched, and where its history stands."""

    def __init__(self, task: Task, prompt: list[Step], statement: str | None) -> None:
        self.task = task
        self.prompt = "\n".join(step.text for step in prompt)
        self._has_statement = bool(statement)
        self.statement = statement or "\n".join(step.text for step in prompt if step.role == "user")
        """The task's statement, or else the user's part of the prompt, which holds it."""
        owner, _, name = task.repository.rpartition("/")
        self.owner = owner.rpartition("/")[2].lower()
        if not (owner or task.repo):
            # Harbor's tasks name no repository, but their prompts name the checkout's folder.
            folders = _CHECKOUT.findall(self.prompt)
            name = next((folder for folder in folders if not _GENERIC.fullmatch(folder)), "")
        self.name = normalised(name)
        """The repository's name. It is empty if that is unknown."""
        self.has_base = bool(task.base_commit or task.patch)
        """Whether the task starts from a commit. If it does not, no commit is later."""
        number = re.search(r"__.+[-_](\d+)$", task.id)
        self.number = number[1] if number else None
        """The number of the pull request that holds the fix."""

    @cached_property
    def _gold(self) -> list[FileChange]:
        return changes(self.task.patch)

    @cached_property
    def fix(self) -> Change:
        """What the gold patch changes."""
        return Change(self.task.patch, self._gold)

    @cached_property
    def tests(self) -> Change:
        """What the test patch changes."""
        return Change(self.task.test_patch, changes(self.task.test_patch))

    @cached_property
    def gold_paths(self) -> list[str]:
        """The files that the gold patch changes."""
        return [change.path for change in self._gold]

    @cached_property
    def test_paths(self) -> tuple[str, ...]:
        """The files that the test patch changes, each with a slash before it."""
        return tuple(f"/{change.path}" for change in changes(self.task.test_patch))

    @cached_property
    def packages(self) -> frozenset[str]:
        """The names under which the project is published or imported."""
        names = {self.name, re.sub(r"^(?:python|node)-|-(?:python|py|js|rs)$", "", self.name)}
        for path in self.gold_paths:
            top = re.match(r"(?:src/|lib/)?(\w+)/.*\.py$", path)
            if top and not _GENERIC.fullmatch(top[1]):
                names.add(normalised(top[1]))
        return frozenset(names - {""})

    @cached_property
    def name_pattern(self) -> str:
        """A regular expression for any of `packages`, in lower case."""
        spellings = (re.escape(name).replace(r"\-", "[-_.]") for name in sorted(self.packages))
        return f"(?:{'|'.join(spellings) or '(?!)'})"

    @cached_property
    def base_version(self) -> Version | None:
        """The project's version at the base commit, where the gold patch replaces it."""
        removed = (text for change in self._gold for _, text in change.removed)
        declared = {
            version_in(found[1]) for found in map(_DECLARED_VERSION.match, removed) if found
        }
        return declared.pop() if len(declared) == 1 else None

    @cached_property
    def reports_regression(self) -> bool:
        """Whether the statement says that older code worked, so that the fix may restore it."""
        return _REGRESSION.search(self.statement) is not None

    @cached_property
    def _stated_versions(self) -> set[Version]:
        return set(filter(None, map(version_in, VERSION.findall(self.statement))))

    def states_version(self, version: Version) -> bool:
        """Whether the statement reports a regression, and names this release or its series."""
        return self.reports_regression and not self._stated_versions.isdisjoint(
            {version, version[:2], version[:2] if version[1:2] != (0,) else version[:1]} - {(0,)}
        )

    def states_version_from(self, version: Version) -> bool:
        """Whether the statement names this release series or one soon after it."""
        return any(
            version[:2] <= stated[:2] and stated[0] - version[0] <= 1
            for stated in self._stated_versions
        )

    def orders(self, pattern: str, *, even_in_statement: bool = False) -> bool:
        """Whether the prompt tells the subject to do something. The pattern is in lower case.

        A ban is no order, and neither are a statement's steps for reproducing its bug.
        """
        stated = set()
        if self._has_statement and self.has_base and not even_in_statement:
            stated = {line.strip() for line in self.statement.lower().splitlines()}
        lines = [line for line in self.prompt.lower().splitlines() if line.strip() not in stated]
        matches = filter(None, (re.search(pattern, line) for line in lines))
        return any(not _BAN.search(found.string[: found.start()][-100:]) for found in matches)

    def is_number_in(self, text: str) -> bool:
        """Whether a text has the number of the fix's pull request."""
        return bool(self.number and re.search(rf"(?<![\w.-]){self.number}\b", text))
