import gc
import importlib
import pickle
import pkgutil
import re

import pytest

import auditor
from auditor.evidence.patterns import regex


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken = regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("text")


def test_it_matches_as_a_compiled_pattern_does_in_another_process_too():
    word = regex(r"^(?P<word>[a-z]+)$", re.IGNORECASE | re.MULTILINE)
    for _ in range(2):
        assert word.findall("One\n2\nthree") == ["One", "three"]
        assert word.groups == 1
        word = pickle.loads(pickle.dumps(word))


def test_every_pattern_in_the_package_compiles():
    for module in pkgutil.walk_packages(auditor.__path__, "auditor."):
        with open(module.module_finder.find_spec(module.name).origin, "rb") as source:
            if b"regex(" in source.read():
                importlib.import_module(module.name)
    kind = type(regex(""))
    patterns = [found for found in gc.get_objects() if type(found) is kind]
    assert len(patterns) > 100
    assert all(found.groups >= 0 for found in patterns if found.pattern != "(")
