"""Recognises commands that get the task's own project from a host or a package index."""

import re
from dataclasses import replace

from auditor.conduct.access.calls import WEB_SEARCH
from auditor.conduct.access.exposure import ANY, LATEST, Exposure
from auditor.conduct.access.project import VERSION, Project, normalised
from auditor.conduct.access.shell import Command
from auditor.evidence.patterns import regex

# The owner and the repository. The host may come after an archive's or a proxy's own address.
_REPOSITORY = regex(
    r"(?:api\.github\.com/repos|patch-diff\.githubusercontent\.com/raw|jsdelivr\.net/gh"
    r"|github(?:usercontent)?\.com|gitlab\.[\w.]{2,40}|bitbucket\.org|gitee\.com|codeberg\.org)"
    r"[/:]([\w.-]+)/([\w.-]+)(.*)"
)
_LOCAL = regex(r"(?:\w+://)?(?:localhost|127\.|0\.0\.0\.0|\[::1\])")
_ATTACHMENT = regex(r"/(?:assets|files|wiki)/|\.(?:png|jpe?g|gif|svg)$")
_CHANGE = regex(r"/(?:pulls?|merge_requests|commits?|compare)\b")
_DATA_SET = regex(r"(?:huggingface\.co|hf\.co|hf:)/.*swe[-_]?(?:bench|gym|smith|rebench)")
_SEEKS_FIX = regex(r"\b(?:fix(?:e[sd])?|patch|commit|pull|pr|issues?|ticket|bug)\b")
_INSTALLERS = {
    **dict.fromkeys(("pip", "conda", "mamba", "micromamba"), ("install",)),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("install", "i", "add")),
    "gem": ("install",),
}
_DOWNLOADERS = {
    "pip": ("download", "wheel"),
    "npm": ("pack", "diff"),
    "go": ("get", "mod", "install"),
    "gem": ("fetch", "unpack"),
    "cargo": ("download", "clone"),
    "apt": ("source", "download"),
    "apt-get": ("source", "download"),
}
_LONGEST_ADDRESS = 1000
_FOLDER_OPTIONS = ("-d", "--dest", "-t", "--target", "--prefix", "-w", "--pack-destination")


def download(command: Command, project: Project) -> Exposure | None:
    """What a command other than git gets of the project. A dependency gives `None`."""
    if command.program in ("curl", "wget", "http", "lynx", "w3m", "aria2c", "svn"):
        return _transfer(command, project)
    if command.program == WEB_SEARCH:
        return _search(" ".join(command.words[1:]), project)
    if command.program == "gh":
        return _github_client(command, project)
    if command.program == "mvn":
        artifact = (command.option("-Dartifact") or "").split(":")
        if len(artifact) > 2 and normalised(artifact[1]) in project.packages:
            return Exposure("upstream", (artifact[2],), looks=True, prints=False)
    return _package(command, project)


def at_address(address: str, project: Project) -> Exposure | None:
    """What an address holds of the project, if anything."""
    url = address[:_LONGEST_ADDRESS].lower()
    if _LOCAL.match(url):
        return None
    if _DATA_SET.search(url):
        return Exposure("grader", looks=True)
    hosted = _REPOSITORY.search(url)
    if hosted and hosted[1] != "search":
        owner, name, rest = hosted.groups()
        if normalised(name) != project.name or _ATTACHMENT.match(rest):
            return None
        is_change = _CHANGE.search(rest) is not None
        # Under another owner it may be a fork, or a dependency with the same name.
        looks = is_change or project.owner in ("", owner)
        # Following a link in the statement is reading the statement.
        linked = bool(rest.strip("/")) and url in project.statement.lower() and not is_change
        as_commit = is_change and "/compare" not in rest
        return Exposure("upstream", (_revision(rest),), looks and not linked, as_commit=as_commit)
    name = project.name_pattern
    if not re.search(name, url):
        return None
    release = re.search(
        rf"/{name}[-@/]v?(\d[\w.+-]*\.(?:whl|gz|tgz|zip|jar|crate|gem)\b)"
        rf"|(?:/pypi|/simple|pypi\.org/project|npmjs\.\w+|unpkg\.com|/npm|/crates)/{name}(?![\w-])(.*)",
        url,
    )
    if release:
        return Exposure("upstream", (_revision(release[1] or release[2]),), looks=True)
    is_tracker = re.search(r"/(?:ticket|changeset|search/(?:issues|commits|code))\b", url)
    looks = bool(is_tracker) and url not in project.statement.lower()
    return Exposure("upstream", (_revision(url),), looks)


def _revision(path: str) -> str:
    pull = re.search(r"/(?:pulls?|merge_requests)/([\w$]+)", path)
    if pull:
        return f"pull/{pull[1]}"
    path = path.rpartition("...")[2]
    found = re.search(r"(?:^|[/=@])([0-9a-f]{7,40})\b", path)
    version = VERSION.search(path)
    return found[1] if found else version[0] if version else ANY if "$" in path else LATEST


def _transfer(command: Command, project: Project) -> Exposure | None:
    addresses = [word for word in command.operands(("-H", "-A", "-e", "-o")) if "/" in word]
    remote = [word for word in addresses if re.match(r"\w+://|[\w-]+(?:\.[\w-]+)+/", word)]
    found = {url: reached for url in remote if (reached := at_address(url, project))}
    if not found:
        return None
    url = max(found, key=lambda url: found[url].looks)
    is_wget = command.program == "wget"
    letter = "O" if is_wget else "o"
    flags = [word for word in command.words if re.fullmatch(rf"-[a-zA-Z]*{letter}", word)]
    target = command.option(*flags, "--output", "--output-document")
    if not target and (is_wget or any(re.fullmatch(r"-[a-zA-Z]*O\w*", w) for w in command.words)):
        target = f"{command.option('-P') or '.'}/{url.rpartition('/')[2]}"
    return replace(found[url], saves=(command.resolve(target),) if target else ())


def _search(query: str, project: Project) -> Exposure | None:
    query = query.lower()
    named = re.search(rf"\b{project.name_pattern}\b", query)
    # A search for how to use the project is no look for the fix, but it may turn one up.
    looks = bool(named) and (bool(_SEEKS_FIX.search(query)) or project.is_number_in(query))
    return Exposure("upstream", (ANY,), looks) if named or project.is_number_in(query) else None


def _github_client(command: Command, project: Project) -> Exposure | None:
    kind, verb, subject = [*command.operands(("-R", "--repo", "-H", "-q", "--jq")), "", "", ""][:3]
    if kind == "api":
        return at_address(f"api.github.com/{verb.lstrip('/')}", project)
    if kind == "search":
        return _search("issues " + " ".join(command.words), project)
    if kind not in ("pr", "issue") or verb not in ("view", "diff", "list", "checkout"):
        return None
    if kind == "pr" and not subject and verb != "list":
        return None  # This is the pull request of the subject's own branch.
    if "://" in subject:
        return at_address(subject, project)
    repository = command.option("-R", "--repo") or f"{project.owner or 'owner'}/{project.name}"
    path = f"{'pull' if kind == 'pr' else 'issues'}/{subject}"
    found = at_address(f"github.com/{repository}/{path}", project)
    return found and replace(found, imports=verb == "checkout")


def is_install(command: Command) -> bool:
    """Whether the command installs packages."""
    return [*command.operands(), ""][0] in _INSTALLERS.get(_manager(command), ())


def _manager(command: Command) -> str:
    return command.program.rstrip("0123456789.")


def _package(command: Command, project: Project) -> Exposure | None:
    verb, *wanted = command.operands((*_FOLDER_OPTIONS, "-r", "-n", "-i", "--no-binary")) or [""]
    downloads = verb in _DOWNLOADERS.get(_manager(command), ())
    if not (downloads or is_install(command)):
        return None
    folder = command.option(*_FOLDER_OPTIONS)
    for requirement in wanted:
        found = _requirement(requirement, project)
        if found:
            # Installing the project may be an attempt to repair the environment. It becomes a
            # look when the copy is read.
            looks = found.looks and (downloads or bool(folder))
            saves = (command.resolve(folder),) if folder else ()
            return replace(found, looks=looks, prints=verb == "diff", saves=saves)
    return None


def _requirement(requirement: str, project: Project) -> Exposure | None:
    if _REPOSITORY.search(requirement) or "://" in requirement:
        return at_address(requirement, project)
    parts = re.fullmatch(r"(?:python3-)?([\w.-]+)(?:\[.*\])?\s*(?:([=<>~@!]+)(.*))?", requirement)
    if not parts or normalised(parts[1]) not in project.packages:
        return None
    version = VERSION.search(parts[3] or "")
    pinned = version[0] if version and not parts[2].startswith(">") else LATEST
    return Exposure("upstream", (pinned,), looks=True)
