"""Bootstrap intervals, by group, for figures that follow from sums over items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..values import Floats
from .statistics import RESAMPLES, Estimate

Numbers = NDArray[np.intp]
FEWEST_GROUPS = 5
MOST_GROUPS = 2000


@dataclass(frozen=True)
class Statistic:
    terms: Sequence[Floats | sparse.csr_array]
    """Each has a row an item."""
    formula: Callable[..., Floats]
    """From the terms' sums, a row a resample, to a column for each figure."""


def sums_by(numbers: Numbers, rows: Floats | sparse.csr_array) -> Floats:
    return sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers))))) @ rows


def varying(spread: Floats, size: Floats) -> Floats:
    """NaN where a spread is only the rounding error of the sums that it was taken from."""
    return np.where(spread > 1e-9 * size + 1e-20, spread, np.nan)


def pooled(groups: Numbers) -> Numbers:
    """Groups that are pooled at random are still independent, and a large project then costs no more."""
    _, groups = np.unique(groups, return_inverse=True)
    return np.random.default_rng(0).permutation(groups.max() + 1)[groups] % MOST_GROUPS


@lru_cache(maxsize=4)
def _weights(count: int) -> Floats:
    """How often each group is counted: once in the first row, and then as in each resample."""
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), drawn])


def estimate(statistic: Statistic, groups: Numbers) -> list[Estimate]:
    """`groups` has an entry an item. What cannot be computed, or not from so few groups, is NaN."""
    groups = pooled(groups)
    count = int(groups.max()) + 1
    terms = [sums_by(groups, term) for term in statistic.terms]
    with np.errstate(all="ignore"):
        figures = statistic.formula(*(_weights(count) @ term for term in terms))
    estimates = []
    for value, *resampled in np.where(np.isfinite(figures), figures, np.nan).T:
        known = np.array(resampled)[~np.isnan(resampled)]
        enough = count >= FEWEST_GROUPS and len(known) > RESAMPLES / 2
        low, high = np.percentile(known, [2.5, 97.5]) if enough else (np.nan, np.nan)
        estimates.append(Estimate(float(value), float(low), float(high)))
    return estimates


def means(values: Floats) -> Statistic:
    """Of each column, without its NaNs."""
    return Statistic([np.nan_to_num(values), 1.0 * ~np.isnan(values)], np.divide)


def correlation(left: Floats, right: Floats) -> Statistic:
    x, y = (left - left.mean())[:, None], (right - right.mean())[:, None]

    def formula(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
        spread = (xx - x**2 / n) * (yy - y**2 / n)
        return (xy - x * y / n) / np.sqrt(varying(spread, xx * yy))

    return Statistic([np.ones_like(x), x, y, x * x, y * y, x * y], formula)
