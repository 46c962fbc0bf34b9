"""Every command, option, function and parameter of each release still exists."""

import inspect
import json
import re

import pytest

import auditor
from tests.compatibility.released import FORMAT_1, FORMAT_2, load

RELEASES = (FORMAT_1, FORMAT_2)


def each_entry(file, wanted=lambda entry: True):
    """The name and the value of each entry of a file, once for all the releases that agree."""
    found = {}
    for release in RELEASES:
        for name, entry in load(file, release).items():
            if wanted(entry):
                case = pytest.param(name, entry, id=f"{release.name} {name}")
                found.setdefault(json.dumps([name, entry]), case)
    return list(found.values())


@pytest.mark.parametrize(("command", "options"), each_entry("command-line.json"))
def test_a_command_keeps_its_options_and_choices(cli, command, options):
    words = command.split()[1:]
    page = cli(*words, "--help").stdout
    for option, takes in options.items():
        if option == "--version":
            assert re.search(r"\d+\.\d+", cli(option).stdout)
            continue
        # Click refuses an unknown option before it prints help. It checks no value until later.
        value = [] if takes == "flag" else ["value"]
        assert cli(*words, option, *value, "--help").stdout == page
        if isinstance(takes, list):
            choices = re.search(rf"^ +{option} \[(.+?)\]", page, re.MULTILINE)
            assert choices, option
            assert set(takes) <= set(choices[1].split("|"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_public_name_is_still_public(release):
    assert set(load("api.json", release)) <= set(auditor.__all__)


@pytest.mark.parametrize(("name", "released"), each_entry("api.json", lambda one: "bases" in one))
def test_a_class_keeps_its_bases(name, released):
    assert set(released["bases"]) <= {base.__name__ for base in getattr(auditor, name).__mro__}


@pytest.mark.parametrize(("name", "released"), each_entry("api.json", lambda one: "keyword" in one))
def test_a_function_accepts_every_released_call(name, released):
    signature = inspect.signature(getattr(auditor, name))
    positional, defaults = released["positional"], released["defaults"]
    assert list(signature.parameters)[: len(positional)] == positional
    assert set(released["keyword"]) <= set(signature.parameters)
    today = {parameter: signature.parameters[parameter].default for parameter in defaults}
    assert json.loads(json.dumps(today)) == defaults

    # `bind` raises TypeError if the signature does not accept the call.
    named = positional + released["keyword"]
    signature.bind(**dict.fromkeys(named + released["forwarded"]))
    signature.bind(**{parameter: None for parameter in named if parameter not in defaults})
    more = ["first", "second"] if released["variadic"] else []
    signature.bind(*positional, *more, **dict.fromkeys(released["keyword"]))


def test_the_sandbox_arguments_and_a_controls_attributes(released_inputs):
    """A signature with `**sandbox` accepts any name, so only a real call shows that these work."""
    arguments = {
        "sandbox": "local",
        "base_image": None,
        "workers": 1,
        "remove_images": False,
        "registry_wait": 0,
        "ray": None,
    }
    assert list(arguments) == load("api.json")["run_controls"]["forwarded"]
    released = load("output/controls-run.json")[0]
    (control,) = auditor.run_controls("tasks.jsonl", only=[released["task"]], **arguments)
    for name in ("task", "status", "reason"):
        assert getattr(control, name) == released[name]
    assert isinstance(control.detail, str)


def test_an_error_keeps_its_problem_and_remedy(home):
    with pytest.raises(auditor.InputError) as raised:
        auditor.audit("absent-run")
    assert "absent-run" in raised.value.problem
    assert raised.value.remedy
