"""Agreement between raters.

Every function takes one entry for each rating. `items` numbers the ratings' items from 0, with no gaps, and each
item has two or more ratings.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from ..values import Floats
from .resampling import Numbers, Statistic, sums_by, varying

_SETS_AT_A_TIME = 500


def _moments(items: Numbers, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each item's count, mean and variance (over n), as columns. Means are taken from the grand mean."""
    centred = (values - values.mean(0)).reshape(len(items), -1)
    counts = np.bincount(items)[:, None].astype(float)
    means = sums_by(items, centred) / counts
    return counts, means, sums_by(items, (centred - means[items]) ** 2) / counts


def interval_alpha(items: Numbers, values: Floats) -> Statistic:
    """Krippendorff's alpha, for each column of `values`. On 0 and 1 it is also the nominal alpha."""
    n, mean, variance = _moments(items, values)

    def formula(count: Floats, total: Floats, squares: Floats, within: Floats) -> Floats:
        expected = varying(squares - total**2 / count, squares) / (count - 1)
        return 1 - within / count / expected

    return Statistic([n, n * mean, n * (variance + mean**2), n * variance * n / (n - 1)], formula)


def _masi_similarity(left: Floats, right: Floats) -> Floats:
    """Passonneau 2006: Jaccard, times 1 for equal sets, 2/3 where one holds the other, and else 1/3."""
    shared, own, other = left @ right.T, left.sum(1)[:, None], right.sum(1)
    return shared / (own + other - shared) * (1 + (shared == own) + (shared == other)) / 3


def masi_alpha(items: Numbers, sets: Sequence[Collection[str]]) -> Statistic:
    """Krippendorff's alpha with the MASI distance. Two raters who name nothing agree."""
    distinct: dict[frozenset[str], int] = {}
    which = [distinct.setdefault(frozenset(own or [""]), len(distinct)) for own in sets]
    names = sorted({name for own in distinct for name in own})
    members = np.array([[name in own for name in names] for own in distinct], float)
    counts = sparse.csr_array((np.ones(len(items)), (items, which)))

    def similar_pairs(tallies: sparse.csr_array | Floats) -> Floats:
        """For each row, the summed similarity of all ordered pairs of its ratings, each with itself included."""
        blocks = (slice(start, start + _SETS_AT_A_TIME) for start in range(0, len(members), _SETS_AT_A_TIME))
        parts = (tallies[:, own] * (tallies @ _masi_similarity(members, members[own])) for own in blocks)
        return sum(part.sum(1) for part in parts)[:, None]  # type: ignore[index]

    def formula(count: Floats, within: Floats, tallies: Floats) -> Floats:
        return 1 - (count - 1) * within / varying(count**2 - similar_pairs(tallies), count)

    n = np.bincount(items)[:, None].astype(float)
    parts = (counts[start : start + 10_000] for start in range(0, len(n), 10_000))
    return Statistic([n, (n**2 - np.vstack([similar_pairs(part) for part in parts])) / (n - 1), counts], formula)


def one_way_icc(items: Numbers, values: Floats) -> Statistic:
    """Shrout & Fleiss's ICC(1,1) and ICC(1,k). Where items have unequal counts, k is the usual adjusted mean."""
    n, mean, variance = _moments(items, values)

    def formula(
        units: Floats, count: Floats, n_squared: Floats, total: Floats, means: Floats, within: Floats
    ) -> Floats:
        between, error = varying(means - total**2 / count, means) / (units - 1), within / (count - units)
        k = (count - n_squared / count) / (units - 1)
        return np.hstack([(between - error) / (between + (k - 1) * error), (between - error) / between])

    return Statistic([np.ones_like(n), n, n**2, n * mean, n * mean**2, n * variance], formula)


def two_way_icc(table: Floats) -> Statistic:
    """Shrout & Fleiss's ICC(2,1) and ICC(2,k), for a row an item and a column a rater, with no gaps."""
    table, k = table - table.mean(), table.shape[1]

    def formula(n: Floats, by_rater: Floats, row_squares: Floats, squares: Floats) -> Floats:
        level = by_rater.sum(1, keepdims=True) ** 2 / (n * k)
        rows, raters = row_squares / k - level, (by_rater**2).sum(1, keepdims=True) / n - level
        error = (squares - level - rows - raters) / ((n - 1) * (k - 1))
        between, bias = varying(rows, squares) / (n - 1), (raters / (k - 1) - error) / n
        return (between - error) / np.hstack([between + (k - 1) * error + k * bias, between + bias])

    sums = [table.sum(1, keepdims=True) ** 2, (table**2).sum(1, keepdims=True)]
    return Statistic([np.ones((len(table), 1)), table, *sums], formula)


def split_half(items: Numbers, values: Floats) -> Statistic:
    """The correlation between the means of two halves of each item's ratings, and its Spearman-Brown correction.

    The moments are their exact expectations over all random splits, so no seed is involved.
    """
    n, mean, variance = _moments(items, values)
    smaller = n // 2
    larger = n - smaller
    wobble = variance / (n - 1)
    squares = mean**2 + wobble * (smaller / larger + larger / smaller) / 2

    def formula(count: Floats, total: Floats, squares: Floats, products: Floats) -> Floats:
        r = (products - total**2 / count) / varying(squares - total**2 / count, squares)
        return np.hstack([r, 2 * r / (1 + r)])

    return Statistic([np.ones_like(n), mean, squares, mean**2 - wobble], formula)
