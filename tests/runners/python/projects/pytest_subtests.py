"""Subtests, which pytest 9 has built in and earlier versions get from a plugin."""

import unittest


def test_sizes(subtests):
    for size in (1, 2):
        with subtests.test("one size", size=size):
            assert size == 1


def test_colours(subtests):
    for colour in ("red", "blue"):
        with subtests.test(colour=colour):
            assert colour


class TestCase(unittest.TestCase):
    def test_weights(self):
        for weight in (1, 2):
            with self.subTest(weight=weight):
                assert weight == 1
