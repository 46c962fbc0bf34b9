"""Every outcome that pytest has. This also runs on Python 3.6 with pytest 3."""

import pytest


@pytest.fixture
def no_stock():
    raise RuntimeError("no stock")


@pytest.fixture
def jammed_till():
    yield
    raise RuntimeError("jammed")


def test_adds():
    print("\ntest_shop.py::test_rounds PASSED")
    print("PASSED test_shop.py::test_never_ran")


def test_rounds():
    print("PASSED test_shop.py::test_rounds")
    raise AssertionError("off by [1] - again")


@pytest.mark.parametrize("label", ["x 1", "x 2", "a - b", "c] - [d", "two\nlines", "/tmp/q/r.txt"])
def test_label(label):
    assert label not in ("x 1", "a - b", "c] - [d")


class TestTill:
    def test_opens(self):
        pass

    def test_needs_stock(self, no_stock):
        pass

    def test_closes(self, jammed_till):
        pass

    def test_counts(self, jammed_till):
        raise AssertionError


@pytest.mark.skip(reason="closed")
def test_skipped():
    pass


@pytest.mark.xfail(reason="known")
def test_xfail():
    raise AssertionError


@pytest.mark.xfail(reason="mended since")
def test_xpass():
    pass


@pytest.mark.xfail(strict=True)
def test_strict_xpass():
    pass


@pytest.mark.xfail(run=False, reason="hangs")
def test_not_run():
    pass
