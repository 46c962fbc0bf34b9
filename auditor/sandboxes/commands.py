"""Derives a task's setup and test commands, from its own fields or from its `eval_script`.

A published `eval_script` does not stop on errors. It also restores and patches the tests itself, in
a way that lets a subject's own tests be graded. So auditor splits the script at its markers, puts
the tests in place, and runs the rest as two phases, each with its own exit status.
"""

import re
import shlex
from typing import NamedTuple

from auditor.evidence.gold_run import FailedStep
from auditor.evidence.patterns import regex
from auditor.evidence.task import Task
from auditor.evidence.text import wellformed
from auditor.sandboxes.shell import write_file

# `git apply -v - <<'EOF'` and the diff after it. As in bash, an unclosed here-document runs to the
# end of the script.
_TEST_PATCH = regex(
    r"^git apply [^\n]*<<-?[ \t]*+['\"]?(\w++)['\"]?\n(.*?)(?:^\1$\n?|\Z)", re.MULTILINE | re.DOTALL
)
_START, _END = (
    regex(rf"^[^\n]*>>>>> {word} Test Output[^\n]*$", re.MULTILINE) for word in ("Start", "End")
)
# The shebang, shell options, git commands that only print, `git checkout COMMIT FILES`, and
# `status=$?`.
_REPLACED_STEP = regex(
    r"#!|set -\w*o pipefail$|set -[eux]+$|git (?:status|show)$|git (?:-c \S+ )?diff [0-9a-f]{7,}$"
    r"|git checkout (?:[0-9a-f]{7,64}|HEAD)(?: [^&|;]*)?$|\w+=\$\?$"
)
# `(commands) | cat`, which keeps a runner from seeing a terminal. A sandbox has none anyway, and
# `cat` lets a command's output fall behind the trace of the next command.
_PIPED_TO_CAT = regex(r"\A(\(.*\)) \| cat\Z", re.DOTALL)
# Only the script's own commands count: `source activate` has harmless failures inside it. The trap
# hides its own trace, which goes to descriptor 19.
_PROLOGUE = """\
set -o pipefail
auditor_status=0
auditor_failed() {
  [ "${#BASH_SOURCE[@]}" -gt 2 ] && return
  auditor_status=$1
  [ -z "$auditor_steps" ] || printf '%s %s %s\\0' "$1" "$2" "${3:0:500}" >>"$auditor_steps"
}
trap '{ auditor_failed "$?" "$((LINENO - auditor_line))" "$BASH_COMMAND"; } 19>/dev/null' ERR
auditor_line=$LINENO
"""
_FAILED_STEP = regex(r"(\d{1,3}) (\d{1,9}) ([^\0]*)\0")
# Maven's quiet output names no test, so the command line is the only place where the name appears.
# The trace gets its own copy of stdout, or it would end up in pipes such as `rspec | jq`.
_TRACE = "exec 19>&1\nBASH_XTRACEFD=19\nset -x\n"
# These make installers use what the image already has, instead of waiting for a network. pip reads
# "0" here as "do not isolate". Without the check, it would build with whatever happens to be
# installed, and could for example replace a working package by one with the version 0.0.0.
_OFFLINE = {
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",
    "PIP_CHECK_BUILD_DEPENDENCIES": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "UV_OFFLINE": "1",
    "UV_NO_BUILD_ISOLATION": "1",
    "npm_config_offline": "true",
    "CARGO_NET_OFFLINE": "true",
}


class Commands(NamedTuple):
    """A task's setup and test commands, and the test patch to apply before them."""

    setup: str
    run: str
    test_patch: str
    workdir: str = ""
    bash: bool = False
    """Whether `setup` and `run` are two parts of one bash script, and so must share its state."""

    def moved_to(self, workdir: str) -> "Commands":
        """Return the commands with `cd /testbed` redirected to the sandbox's own tree."""
        if self.workdir in ("", workdir):
            return self
        old = re.compile(rf"(?<=\bcd ){re.escape(self.workdir)}(?![\w.-])")
        setup, run = (
            old.sub(lambda _: shlex.quote(workdir), part) for part in (self.setup, self.run)
        )
        return self._replace(setup=setup, run=run, workdir=workdir)

    def setup_script(self, scratch: str, offline: bool = False) -> str:
        """Return the setup script. Bash saves its state in `scratch` for the test phase.

        `offline` tells installers that there is no network. The tests never see those settings.
        """
        settings = _OFFLINE if offline else {}
        # A variable that the image or the task sets is left alone.
        opening = "".join(
            f'[ -n "${{{name}+set}}" ] || {{ export {name}={value}; '
            f'auditor_offline="$auditor_offline {name}"; }}\n'
            for name, value in settings.items()
        )
        if not self.bash:
            return f"{opening}/bin/sh -ec {shlex.quote(self.setup)}"
        state = shlex.quote(f"{scratch}/state")
        forget = "unset auditor_steps auditor_status $auditor_offline"
        save = f"{forget}; {{ export -p; declare -f; printf 'cd %q\\n' \"$PWD\"; }} >{state}"
        opening += f"auditor_steps={shlex.quote(failed_steps_file(scratch))}\n"
        opening += f"set -a\ntrap {shlex.quote(save)} EXIT\n"
        return _bash(opening, self.setup, f"{scratch}/setup.sh")

    def failed_steps(self, listing: str) -> list[FailedStep]:
        """Read bash's list of failed steps. Each has a status, a line number and a command."""
        lines, steps = self.setup.split("\n"), []
        for status, number, command in _FAILED_STEP.findall(listing):
            line = "".join(lines[int(number) - 1 : int(number)]).strip()
            # After a shell function, bash gives that function's last command, such as `return 1`.
            named = command if command in line or not line else line[:500]
            steps.append(FailedStep(wellformed(named), int(status)))
        return steps

    def run_script(self, scratch: str) -> str:
        """Return the test script. Bash first restores the state that setup saved."""
        if not self.bash:
            return f"/bin/sh -c {shlex.quote(self.run)}"
        restore = f". {shlex.quote(f'{scratch}/state')} 2>/dev/null\n" if self.setup else ""
        traced = f"{_TRACE}{self.run}\n{{ set +x; }} 19>/dev/null"
        return _bash(restore, traced, f"{scratch}/run.sh")


def failed_steps_file(scratch: str) -> str:
    """Return where bash lists each failed setup step: see `Commands.failed_steps`."""
    return f"{scratch}/failed-steps"


def commands_of(task: Task) -> Commands:
    """Use the task's `test_command` if it has one, or else split its `eval_script`."""
    if task.test_command or not task.eval_script:
        return Commands(task.setup_command, task.test_command, task.test_patch)
    script = task.eval_script
    before, after, embedded = "", script, ""
    found = _TEST_PATCH.search(script)
    if found:
        before, after, embedded = script[: found.start()], script[found.end() :], found[2]
    before, after = before.replace("\r\n", "\n"), after.replace("\r\n", "\n")
    start = _START.search(after)
    if start:
        before, after = before + after[: start.start()], after[start.end() :]
    end = _END.search(after)
    if end:
        after = after[: end.start()]
    test_patch = task.test_patch or embedded
    workdir = re.search(r"^cd (/[\w./-]+)$", before or after, re.MULTILINE)
    setup, run = (_without_replaced_steps(part, test_patch) for part in (before, after))
    run = _PIPED_TO_CAT.sub(r"\1", run)
    return Commands(setup, run, test_patch, workdir[1] if workdir else "", bash=True)


def _without_replaced_steps(script: str, test_patch: str) -> str:
    """Remove the lines of a script that auditor replaces, such as restoring the tests."""

    def is_replaced(command: str) -> bool:
        removed = command.split()[2:] if command.startswith("rm -f ") else []
        removes_patched_tests = bool(removed) and all(f"b/{path}" in test_patch for path in removed)
        return removes_patched_tests or _REPLACED_STEP.match(command.rstrip()) is not None

    kept = (line for line in script.split("\n") if not all(map(is_replaced, line.split(" && "))))
    return "\n".join(kept).strip()


def _bash(opening: str, body: str, path: str) -> str:
    """Return shell code that runs `body` in bash, and exits as its last failed command did."""
    script = f'{opening}{_PROLOGUE}{body}\nexit "$auditor_status"\n'
    return f"{write_file(path, script.encode())}bash {shlex.quote(path)}"
