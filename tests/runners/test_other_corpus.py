"""Published logs and lists, read in place."""

import gzip
import json
from collections import Counter

import pytest

from tests.support.corpus import shared, unpacked
from tests.support.other_runners import assert_gives, is_sound, outcomes, read


def trials():
    """For each log: the report, what its targets and guards get, and the harness's own counts."""
    root = unpacked("runners/other-languages") / "other-languages"
    found = []
    for task in sorted((root / "dataset").iterdir()):
        lists = json.loads((task / "tests/config.json").read_bytes())
        targets = [name for kind in ("f2p", "s2p", "n2p") for name in lists[f"{kind}_tests"]]
        guards = list(lists["p2p_tests"])
        for folder in sorted((root / "trajectories" / task.name).glob("*/run_*")):
            report = read(
                (folder / "verifier/test-stdout.md").read_bytes().decode(errors="replace")
            )
            result = json.loads((folder / "result.json").read_bytes())["verifier_result"]
            got = outcomes(report, targets + guards) if report else {}
            found.append(
                {
                    "runner": report.runner if report else None,
                    "sound": is_sound(report),
                    "crashed": bool(report and report.crash),
                    "targets": Counter(got.get(name) for name in targets),
                    "guards": Counter(got.get(name) for name in guards),
                    "hit": result["diagnostics"]["targets_hit"],
                    "claimed": result["scores"]["score_binary"] == 1,
                }
            )
    return found


def test_published_logs_agree_with_their_harness():
    everything = trials()
    assert Counter(trial["runner"] for trial in everything) == {
        "go": 71,
        "jest": 17,
        "cargo": 16,
        "vitest": 9,
        "mocha": 9,
        "gradle": 9,
        "ctest": 18,
        None: 4,
    }
    known = [trial for trial in everything if trial["runner"]]
    assert Counter((trial["sound"], trial["crashed"]) for trial in known) == {
        (True, False): 131,
        (False, True): 18,
    }
    differing = [trial for trial in known if trial["targets"]["PASSED"] != trial["hit"]]
    assert [trial["hit"] for trial in differing] == [0] * 9

    # Under gold every listed test passes, so it should in each trial that the harness passed.
    passed = [trial for trial in known if trial["claimed"]]
    listed = sum((trial["targets"] + trial["guards"] for trial in passed), Counter())
    assert (len(passed), listed) == (73, {"PASSED": 65_825, "broken": 120, "debris": 49})

    failed = [trial for trial in known if not trial["claimed"]]
    clean = [t for t in failed if set(t["targets"] + t["guards"]) <= {"PASSED", "debris"}]
    assert (len(failed), [trial["runner"] for trial in clean]) == (76, ["go", "mocha", "mocha"])


def go_log(names):
    tests = "".join(f"=== RUN   {name}\n--- PASS: {name} (0.00s)\n" for name in names)
    return f"{tests}PASS\nok  \tshop\t0.1s\n"


def cargo_log(names):
    tests = "".join(f"test {name} ... ok\n" for name in names)
    totals = f"{len(names)} passed; 0 failed; 0 ignored; 0 measured"
    return f"running {len(names)} tests\n{tests}\ntest result: ok. {totals}\n"


def jest_log(names):
    tests = "".join(f"    ✓ {name} (3 ms)\n" for name in names)
    return f"PASS a.js\n  suite\n{tests}\nTest Suites: 1 passed\nTests:       {len(names)} passed\n"


def vitest_log(names):
    tests = "".join(f" ✓ {name} 3ms\n" for name in names)
    return f" RUN  v2.1.9 /a\n{tests}      Tests  {len(names)} passed ({len(names)})\n"


def tap_log(names):
    return "".join(f"ok {n} {name}\n" for n, name in enumerate(names, 1)) + f"1..{len(names)}\n"


def gradle_log(names):
    return "".join(f"{name} PASSED\n" for name in names) + "BUILD SUCCESSFUL in 1s\n"


def maven_log(names):
    totals = "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s"
    return "".join(
        f"+ mvnd test -Dtest={name}\n[INFO]  T E S T S\n"
        f"[INFO] {totals} -- in {name.partition('#')[0]}\n[INFO] BUILD SUCCESS\n"
        for name in names
    )


@pytest.mark.parametrize(
    ("parser", "write"),
    [
        ("gotest", go_log),
        ("cargo", cargo_log),
        ("jest", jest_log),
        ("immutable_js", jest_log),
        ("vitest", vitest_log),
        ("tap", tap_log),
        ("gradle_custom", gradle_log),
        ("maven", maven_log),
    ],
)
def test_every_multilingual_name_survives_its_runners_format(parser, write):
    with gzip.open(shared("corpus/tasks/multilingual.jsonl.gz")) as file:
        rows = [json.loads(line) for line in file if f'"parse_log_{parser}"'.encode() in line]
    assert rows
    for row in rows:
        lists = [row["FAIL_TO_PASS"], row["PASS_TO_PASS"]]
        names = [n for one in lists for n in (json.loads(one) if isinstance(one, str) else one)]
        assert_gives(read(write(names)), dict.fromkeys(names, "PASSED"))
