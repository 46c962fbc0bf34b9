"""The interval that every table prints. It needs no SciPy, so tables start fast."""

from math import sqrt
from statistics import NormalDist


def wilson(passes: float, total: float, confidence: float = 0.95) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (passes + z * z / 2) / (total + z * z)
    half = z * sqrt(passes * (total - passes) / total + z * z / 4) / (total + z * z)
    return (centre - half if passes else 0.0), (centre + half if passes < total else 1.0)
