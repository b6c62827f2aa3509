"""Measures of a model against people's labels, with intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ..values import Floats

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def pearson(gold: Floats, predicted: Floats) -> Estimate:
    result = stats.pearsonr(gold, predicted)
    return Estimate(float(result.statistic), *map(float, result.confidence_interval()))


def f1_of_each(gold: NDArray[np.bool_], named: NDArray[np.bool_]) -> Floats:
    return 2 * (gold & named).sum(0) / np.maximum(gold.sum(0) + named.sum(0), 1)
