"""For pytest-rerunfailures."""

TRIES = []


def test_flaky():
    TRIES.append(1)
    assert len(TRIES) > 1


def test_broken():
    raise AssertionError
