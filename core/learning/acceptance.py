"""What an accepted value says.

People accept a pre-label that is near enough, and some accept anything. Taken at its word, an accepted value would
hold a model to its own errors. Left out, it would leave only the large errors, and the model would overshoot. So it
is read as a censored observation: the person's own value lay within a tolerance of it, unless they did not look.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ...values import Floats

ROUNDS = 25
USUAL_TOLERANCE = 1.5 / 8
LEAST_TOLERANCE = 0.5 / 8
USUAL_SD = 0.14
OFFSET_SD, SLOPE_SD = 0.15, 0.3
"""What teams differ by, before any rating is seen. The line is shrunk towards "no change" accordingly."""


class Line(NamedTuple):
    offset: float
    slope: float
    targets: Floats
    """The ratings, with what the person probably thought in place of each accepted value."""
    trust: Floats
    """For each rating, the probability that the person looked."""


def _tolerance(corrections: Floats) -> float:
    """Just under the smallest correction that people bother to make."""
    if len(corrections) < 5:
        return USUAL_TOLERANCE
    return float(np.clip(np.quantile(corrections, 0.1) - LEAST_TOLERANCE, LEAST_TOLERANCE, 2 * USUAL_TOLERANCE))


def _density(z: Floats) -> Floats:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def fit_line(outputs: Floats, ratings: Floats, shown: Floats, weights: Floats) -> Line:
    """Ratings on a model's outputs, by expectation-maximisation."""
    accepted, assisted = ratings == shown, ~np.isnan(shown)
    tolerance = _tolerance(abs(ratings - shown)[assisted & ~accepted])
    centre = np.average(outputs, weights=weights)
    design = np.column_stack([np.ones_like(outputs), outputs - centre])
    targets, unknown, trust, careless, sd = ratings.copy(), np.zeros_like(ratings), 1.0 - accepted, 0.3, USUAL_SD
    for _ in range(ROUNDS if accepted.any() else 2):
        weighted = design.T * weights * trust
        shrinkage = np.diag((sd / np.array([OFFSET_SD, SLOPE_SD])) ** 2)
        shift, tilt = np.linalg.solve(weighted @ design + shrinkage, weighted @ (targets - outputs))
        fitted = outputs + design @ (shift, tilt)
        squares = (weights * trust) @ ((targets - fitted) ** 2 + unknown)
        sd = np.sqrt((squares + 3 * USUAL_SD**2) / (weights @ trust + 3))

        low, high = ((shown[accepted] + side * tolerance - fitted[accepted]) / sd for side in (-1, 1))
        within = ndtr(high) - ndtr(low) + 1e-12
        mean = (_density(low) - _density(high)) / within
        targets[accepted] = fitted[accepted] + sd * mean
        unknown[accepted] = sd**2 * (1 + (low * _density(low) - high * _density(high)) / within - mean**2).clip(0, 1)
        trust[accepted] = (1 - careless) * within / (careless + (1 - careless) * within)
        careless = ((1 - trust).sum() + 0.5) / (assisted.sum() + 2)
    return Line(float(shift - tilt * centre), float(1 + tilt), targets, trust)
