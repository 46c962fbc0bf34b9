import unittest

from rota import shifts


class ShiftTests(unittest.TestCase):
    def test_day_shift(self):
        self.assertEqual(shifts.length((9, 17)), 8)

    def test_overlap(self):
        self.assertTrue(shifts.overlap((9, 17), (12, 20)))

    def test_first_week(self):
        self.assertEqual(shifts.on_duty(["red", "blue"], 0), "red")
