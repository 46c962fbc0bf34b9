"""Every outcome that sympy's runner has."""

from sympy.testing.pytest import XFAIL, skip, slow


def test_adds():
    pass


def test_boasts():
    print("ok")
    raise AssertionError


def test_chatters():
    print("thinking\nF")


def test_raises():
    raise KeyError("x")


def test_skipped():
    skip("not ok")


@slow
def test_slow():
    pass


@XFAIL
def test_xfail():
    raise AssertionError


@XFAIL
def test_xpass():
    pass


def test_last():
    pass
