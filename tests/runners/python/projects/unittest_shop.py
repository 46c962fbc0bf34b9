"""Every outcome that unittest has. This also runs on Python 3.6."""

import sys
import unittest


def say(text):
    sys.stderr.write(text)


class Basket(unittest.TestCase):
    def test_adds(self):
        pass

    def test_boasts(self):
        say("ok\n")
        self.fail()

    def test_chatters(self):
        say("loading\nERROR\nFAIL: no reply\nstill loading")

    def test_described(self):
        """An empty basket costs nothing (Basket.total)"""

    def test_described_failure(self):
        """A full basket costs something."""
        self.fail()

    @unittest.expectedFailure
    def test_expected(self):
        self.fail()

    def test_raises(self):
        raise KeyError("sku")

    def test_sizes(self):
        """Every size fits."""
        for size in (1, 2, 3):
            with self.subTest(size=size):
                assert size == 1

    def test_sizes_again(self):
        pass

    @unittest.skip("closed")
    def test_skipped(self):
        pass

    @unittest.expectedFailure
    def test_unexpected(self):
        pass

    def test_wraps(self):
        pass


class Cellar(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise RuntimeError("flooded")

    def test_dry(self):
        pass


class Door(unittest.TestCase):
    def setUp(self):
        raise RuntimeError("locked")

    def test_opens(self):
        pass
