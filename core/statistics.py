"""Measures of a model against people's labels, with intervals."""

from collections.abc import Callable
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


def macro_f1(gold: NDArray[np.bool_], named: NDArray[np.bool_]) -> Estimate:
    return _bootstrap(lambda rows: float(f1_of_each(gold[rows], named[rows]).mean()), len(gold))


def micro_f1(gold: NDArray[np.bool_], named: NDArray[np.bool_]) -> Estimate:
    return _bootstrap(lambda rows: float(f1_of_each(gold[rows].ravel(), named[rows].ravel())), len(gold))


def _bootstrap(measure: Callable[[NDArray[np.intp]], float], count: int) -> Estimate:
    rows = np.arange(count)
    result = stats.bootstrap((rows,), measure, n_resamples=RESAMPLES, batch=50, method="percentile", rng=0)
    return Estimate(measure(rows), *map(float, result.confidence_interval))
