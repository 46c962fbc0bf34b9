"""Writes JavaScript tests whose outcomes are known, and runs `node --test` on them."""

import json
import random
import re
from collections import defaultdict

from tests.differential.generated import run, worst, write_files
from tests.support.differential import Outcome, Trial

TITLES = ("adds", "issue #12", "a # b", "is ok 1", "✔ ticks", "waits (5ms)", "back\\slash", "é > è")
NOISE = (
    "working",
    "working ",
    "two\nlines\n",
    "ok 1 - ghost\n",
    "not ok 2 - ghost\n1..2\n",
    "✔ ghost (1ms)\n",
    "✖ ghost (1.5ms)\n",
    "▶ ghost\n",
    "# Subtest: ghost\n",
)
# The options and the end of the body.
KINDS = (
    *[(Outcome.PASSED, "{}", "")] * 6,
    (Outcome.FAILED, "{}", "assert.equal(1, 2)"),
    (Outcome.FAILED, "{}", "throw new Error('no\\n✔ ghost (1.5ms)\\nok 1 - ghost')"),
    (Outcome.SKIPPED, "{skip: 'later'}", ""),
    (Outcome.SKIPPED, "{todo: true}", "assert.fail()"),
)
HOOKS = ("before", "beforeEach", "after")
DEATHS = ("process.kill(process.pid, 'SIGKILL')", "process.exit(3)", "process.exit(0)")
HEADER = (
    "const {test, describe, before, beforeEach, after} = require('node:test');\n"
    "const assert = require('node:assert');\n"
)


def _tests(rng, suites, noisy, with_hooks):
    """The source of one level of a file, and each test's outcome under its suites and title."""
    lines, outcomes = [], {}
    for title in rng.sample(TITLES, rng.randint(1, 3)):
        outcome, options, ending = rng.choice(KINDS)
        noise = rng.choice(NOISE) if noisy and rng.random() < 0.3 else ""
        body = f"process.stdout.write({json.dumps(noise)}); {ending}"
        lines.append(f"test({json.dumps(title)}, {options}, () => {{ {body} }});")
        outcomes[*suites, title] = outcome
    for number in range(rng.randint(1, 2) if len(suites) < 2 else 0):
        suite = f"{suites[0]}.{number}" if suites else f"suite{rng.randrange(10**6)}"
        source, inner = _tests(rng, (*suites, suite), noisy, with_hooks)
        if suites and with_hooks and rng.random() < 0.3:
            hook = rng.choice(HOOKS)
            source = f"{hook}(() => {{ throw new Error('no database') }});\n{source}"
            kept = (Outcome.SKIPPED, Outcome.FAILED) if hook == "after" else (Outcome.SKIPPED,)
            inner = {path: was if was in kept else Outcome.BROKEN for path, was in inner.items()}
        lines.append(f"describe({json.dumps(suite)}, () => {{\n{source}\n}});")
        outcomes |= inner
    return "\n".join(lines), outcomes


def node_trial(folder, seed):
    rng = random.Random(seed)
    noisy, with_hooks, plain = rng.random() < 0.6, rng.random() < 0.5, True
    files, truth, by_title = {}, {"ghost": Outcome.NOT_RUN}, defaultdict(list)
    for number in range(rng.randint(1, 3)):
        source, outcomes = _tests(rng, (), noisy, with_hooks)
        fate = rng.choices(("finishes", "dies", "does not load"), (6, 2, 1))[0]
        if fate == "dies":
            # A pause lets the earlier results reach the runner.
            pause = rng.choice(("", "await new Promise(wake => setTimeout(wake, 50));"))
            source += f"\ntest('dies{number}', async () => {{ {pause} {rng.choice(DEATHS)} }});"
            truth[f"dies{number}"] = Outcome.MACHINE
        elif fate == "does not load":
            source, outcomes = (
                f"require('absent');\n{source}",
                dict.fromkeys(outcomes, Outcome.BROKEN),
            )
        files[f"f{number}.test.js"] = HEADER + source
        plain &= fate == "finishes"
        for path, outcome in outcomes.items():
            by_title[path[-1]].append((outcome, fate))
            if len(path) > 1:
                truth[" > ".join(path)] = outcome
    # The results of a file that dies can be lost without a trace, and its namesakes' then stand.
    for title, tests in by_title.items():
        if all(fate != "dies" for _, fate in tests):
            truth[title] = worst(outcome for outcome, _ in tests)
    write_files(folder, files)
    command = ["node", "--test", f"--test-reporter={rng.choice(('tap', 'spec'))}"]
    (stdout, *stderr), status = run(command, folder, rng)
    # TAP that the first test prints looks like an earlier run, unless the command is echoed.
    if "spec" in command[-1] and b"\n1..2\n" in re.split(rb"\.\d{2,}ms\)", stdout)[0]:
        stdout = f"+ {' '.join(command)}\n".encode() + stdout
    return Trial(seed, " ".join(command), (stdout, *stderr), status, truth, plain)
