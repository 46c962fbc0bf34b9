"""The lines by which tools say that a setup step failed. Every harness uses this one table.

A line proves less the less is known about who printed it, so the signs come in three groups.
"""

import re

from auditor.evidence.patterns import regex

# A package manager gave up. These count anywhere before a test runner starts.
_PACKAGE_MANAGERS = {
    "pip": (
        r"ERROR: (?:Could not (?:find a version|install packages|build wheels|open requirements)"
        r"|No matching distribution|Cannot install |ResolutionImpossible|THESE PACKAGES DO NOT"
        r"|Failed to build installable wheels|Package \S+ requires a different Python)"
        r"|error: (?:metadata-generation-failed|externally-managed-environment"
        r"|subprocess-exited-with-error|legacy-install-failure|failed-wheel-build-for-install)"
        r"|pip\._vendor\.[\w.]+BackendUnavailable"
    ),
    "uv": (
        r" *(?:error:|\xd7) (?:Failed to (?:download|fetch|install|build|prepare|resolve)"
        r"|No solution found|No interpreter found|Request failed after)"
    ),
    "conda": (
        r"(?:Conda(?:HTTP|SSL|Verification)|PackagesNotFound|(?:LibMamba)?Unsatisfiable)Error\b"
        r"|ResolvePackageNotFound|(?:critical|error) +libmamba "
    ),
    "poetry": (
        r" *(?:Cannot install \S+\.$|Unable to find installation candidates"
        r"|pyproject\.toml changed significantly|All attempts to connect to \S+ failed)"
        r"|Because .{1,400} version solving failed"
    ),
    "pipenv and pdm": r"\[(?:pipenv\.exceptions\.\w+|CandidateNotFound|InstallationError)\]: ",
    "apt": (
        r"E: (?:Unable to|Failed to|Could not|Unmet dependencies|dpkg was|Sub-process"
        r"|Package \S+ has no|Version \S+ for|You don't have enough free space)"
    ),
    "apk and dnf": (
        r"ERROR: (?:unable to select packages|unsatisfiable constraints)"
        r"|Error: (?:Unable to find a match|Failed to download metadata)"
    ),
    "npm": r"npm (?:ERR!|error) (?:network|code E(?!LIFECYCLE))",
    "yarn and pnpm": (
        r"error (?:An unexpected error occurred: |Couldn't find (?:package|any versions)"
        r"|Error: (?:getaddrinfo|connect) E|Your lockfile needs|Found incompatible module)"
        r"|\W{0,3}ERR_PNPM_(?!RECURSIVE_(?:RUN|EXEC))|➤ YN00(?:01|09|28|35): "
    ),
    "go": (
        r"go: .{0,600}(?:dial tcp|i/o timeout|unknown revision|missing go\.sum entry"
        r"|module lookup disabled|: [45]\d\d [A-Z])"
    ),
    "cargo": r"error: (?:failed to (?:download|get `|select a version|fetch)|no matching package)",
    "bundler": (
        r"Could not (?:find gem |fetch specs from |reach host )|Gem::Ext::BuildError"
        r"|An error occurred while installing |Bundler::(?:HTTPError|GemNotFound)"
    ),
    "gem": r"ERROR: +(?:Could not find a valid gem|Error installing |While executing gem)",
    "composer": (
        r"Your requirements could not be resolved to an installable set"
        r"| *curl error \d+ while downloading "
    ),
    # A host with no dot in its name may be a service that the subject was to set up.
    "downloads": (
        r"[\d\s:.kM-]*+curl: \(6\) Could not resolve host: [\w-]++\."
        r"|wget: unable to resolve host address \W[\w-]++\."
    ),
}

# A command is missing or a download failed. A test script's own checks of the subject's work print
# these too, so in a log with no trace they count only if no test runner started.
_COMMANDS = {
    "shell": (
        r"\S+: (?:line )?\d+: .*: "
        r"(?:(?:command )?not found|No such file or directory|Permission denied)$"
        r"|\S*sh: \S+: command not found$"
    ),
    "python": r"\S*python[\d.]*: No module named ",
    "pip and uv": r" *error: (?:subprocess-exited-with-error|Failed to spawn)",
    "conda": (
        r"Conda\w*Error|Environment(?:Name|Location)NotFound|CommandNotFoundError: "
        r"|Could not find conda environment"
    ),
    "curl": r"[\d\s:.kM-]*+curl: \(\d+\) ",  # It may follow the progress meter.
    "wget": (
        r"wget: (?:unable to resolve|bad address|can't connect|server returned error)"
        r"|[\d: -]{19} ERROR [45]\d\d: |Giving up\.$"
    ),
    "git": r"fatal: (?:unable to access |clone of |early EOF|Could not read from remote)",
}

# Any tool may print these, so they count only in the output of a step that is known to be setup.
_ANY_TOOL = {
    # pip's dependency resolver and ld.so also say `ERROR:` of things that do not fail the step.
    "errors": (
        r"ERROR: (?!pip's (?:legacy )?dependency resolver|After October 2020 |ld\.so: "
        r"|\S+ \S+ (?:has requirement|requires) )|error(?:\[E\d+\])?: |E: "
    ),
    "python": r"Traceback \(most recent call last\)|\w*(?:Syntax|Indentation)Error: ",
    "signals": r"\S+: line \d+: +\d+ (?:Killed|Segmentation fault)",
    "builds": (
        r"g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\)$)|ninja: build stopped|configure: error: "
        r"|-- Configuring incomplete|\[\w+\] BUILD FAILURE|FAILURE: Build failed"
        r"|\[ERROR\] Failed to execute goal |\S+\.go:\d+:\d+: |\S+ (?:- )?error TS\d+: "
    ),
    "package scripts": r"npm (?:ERR!|error) |error Command failed|\W{0,3}ELIFECYCLE\b",
    "files": r"(?:cp|mv): cannot (?:stat|create) |\S+: .*: No space left on device$",
}


def _any_of(*groups: dict[str, str]) -> re.Pattern[str]:
    return regex("|".join(sign for group in groups for sign in group.values()))


INSTALL_FAILED = _any_of(_PACKAGE_MANAGERS)
"""Matches a line by which a package manager gives up."""
COMMAND_FAILED = _any_of(_PACKAGE_MANAGERS, _COMMANDS)
"""Matches those, and a command that is missing or a download that failed."""
STEP_FAILED = _any_of(_PACKAGE_MANAGERS, _COMMANDS, _ANY_TOOL)
"""Matches every sign. Use it only on the output of a setup step."""

RECOVERED = regex(
    r"Successfully installed |Finished processing dependencies|Remainder of file ignored"
    r"|Installed \d+ packages? in |Warning: (?:Transient p|P)roblem"  # uv, and curl before a retry.
)
"""Matches a line that shows that a step carried on after an error."""

_ACTIVATION_SCRIPT = (
    r"\S*(?:activate|conda\.sh|nvm\.sh|sdkman-init\.sh|bashrc|profile|profile\.d/[\w.-]+"
    r"|(?:\.cargo|\.local/bin)/env|scripts/rvm)"
)
ACTIVATION_FAILED = regex(
    rf"\S+: (?:line )?\d+: (?:{_ACTIVATION_SCRIPT}: No such file|conda: (?:command )?not found)"
    r"|Environment(?:Name|Location)NotFound|CommandNotFoundError: |CondaError: Run 'conda init'"
    r"|Could not find conda environment"
)
"""Matches the complaint that an environment could not be activated."""

# An unknown command may be a build script, so only commands that are known not to be are listed.
_INCIDENTAL_COMMAND = regex(
    rf"(?:source|\.) {_ACTIVATION_SCRIPT}(?: |$)"
    r"|(?:\S*/)?(?:conda|mamba|micromamba) (?:activate|deactivate|init|info|list|env list|shell)"
    r"|(?:nvm|rvm|sdk) use|(?:pyenv|rbenv|asdf) (?:activate|global|init|local|shell)|module load"
    r"|\S+ (?:--version|-version|-V|version)$"
    r"|(?:\S+ -m |uv )?pip[\d.]* (?:list|freeze|show)"
    r"|(?:deactivate|ls|pwd|which|whoami|printenv|date|uname|free|df|nproc|nvidia-smi|locale-gen"
    r"|workon|clear|tput|hostname|id|lscpu|lsb_release|ps|pgrep|pkill|killall|tree"
    r"|ulimit|export|unset|local|return|hash|case|'\[')(?: |$)|__conda|ask_conda="
)
_SHELL_COMPLAINS = regex(_COMMANDS["shell"])


def is_incidental(command: str, errors: list[str]) -> bool:
    """Whether a failed step neither builds nor installs, given the lines that show its failure.

    The lines matter too, because an install's output can arrive after the next command's trace.
    """
    return _INCIDENTAL_COMMAND.match(command) is not None and all(
        _SHELL_COMPLAINS.match(line) or ACTIVATION_FAILED.match(line) for line in errors
    )
