"""How far a project's annotators agree, and how far the pre-labels pull them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core import agreement
from ..core.resampling import Numbers, Statistic, estimate, sums_by
from ..storage.db.projects import Project
from ..values import Floats, Scale, split_list
from .figures import FEWEST_ITEMS, Figures

MEASURES = {
    "alpha": "Alpha",
    "icc_1": "ICC(1,1)",
    "icc_k": "ICC(1,k)",
    "icc_2_1": "ICC(2,1)",
    "icc_2_k": "ICC(2,k)",
    "split_half_r": "Split-half r",
    "split_half": "Split-half, corrected",
}
_REPEATED = "with two or more such ratings"


@dataclass(frozen=True)
class Agreement:
    fields: dict[str, Figures]
    """For each dimension in use, and for `emotions` as sets."""
    each_emotion: dict[str, Figures]

    def as_json(self) -> dict[str, Any]:
        each = {name: own.as_json() for name, own in self.each_emotion.items()}
        return {**{name: own.as_json() for name, own in self.fields.items()}, "each_emotion": each}


def _repeated(ratings: pd.DataFrame, column: str) -> tuple[pd.DataFrame, Numbers, Numbers]:
    """The ratings that give this field for an item that has another, their items' numbers, and each item's group."""
    given = ratings[ratings[column].notna()]
    given = given[given["item_id"].duplicated(keep=False)]
    _, first, items = np.unique(given["item_id"], return_index=True, return_inverse=True)
    return given, items, given["group"].to_numpy()[first]


def _dimension(ratings: pd.DataFrame, name: str) -> Figures:
    given, items, groups = _repeated(ratings, name)
    if len(groups) < FEWEST_ITEMS:
        return Figures.too_few(len(groups), _REPEATED, "alpha")
    values = given[name].to_numpy()
    statistics: dict[tuple[str, ...], Statistic] = {
        ("alpha",): agreement.interval_alpha(items, values),
        ("icc_1", "icc_k"): agreement.one_way_icc(items, values),
        ("split_half_r", "split_half"): agreement.split_half(items, values),
    }
    if given["annotator"].notna().all() and len(given) == len(groups) * given["annotator"].nunique():
        table = given.pivot(index="item_id", columns="annotator", values=name).to_numpy()
        statistics["icc_2_1", "icc_2_k"] = agreement.two_way_icc(table)
    found = (zip(names, estimate(own, groups), strict=True) for names, own in statistics.items())
    return Figures.of(len(groups), dict(pair for pairs in found for pair in pairs))


def _emotions(ratings: pd.DataFrame, names: Sequence[str]) -> tuple[Figures, dict[str, Figures]]:
    given, items, groups = _repeated(ratings, "emotions")
    if len(groups) < FEWEST_ITEMS:
        return Figures.too_few(len(groups), _REPEATED, "alpha"), {}
    which, joined = pd.factorize(given["emotions"])
    distinct = [split_list(own) for own in joined]
    (masi,) = estimate(agreement.masi_alpha(items, [distinct[own] for own in which]), groups)
    named = np.array([[name in own for name in names] for own in distinct], float)[which]
    alphas, counts = estimate(agreement.interval_alpha(items, named), groups), (sums_by(items, named) > 0).sum(0)
    each = {
        name: Figures.of(count, {"alpha": alpha})
        if count >= FEWEST_ITEMS
        else Figures.too_few(count, "for which anyone named it", "alpha")
        for name, alpha, count in zip(names, alphas, counts.tolist(), strict=True)
    }
    return Figures.of(len(groups), {"alpha": masi}), each


def agreement_of(ratings: pd.DataFrame, project: Project) -> Agreement:
    sets, each = _emotions(ratings, project.emotions.names)
    return Agreement({**{name: _dimension(ratings, name) for name in project.study.dimensions}, "emotions": sets}, each)


def pull_of(ratings: pd.DataFrame, name: str, scale: Scale) -> Figures:
    """The mean distance to the model when it was not shown, less that when it was. Both use rounded pre-labels."""
    unseen = scale.nearest_step(scale.from_unit(ratings[f"model_{name}"]))
    distance = (ratings[name] - ratings[f"shown_{name}"].where(ratings["assisted"], unseen)).abs()
    given = ratings.assign(distance=distance).dropna(subset="distance")
    sides = np.column_stack([~given["assisted"], given["assisted"]]).astype(float)
    for side, which in zip(sides.T, ("rated blind that the model has read", "rated with a pre-label"), strict=True):
        if (count := given["item_id"][side > 0].nunique()) < FEWEST_ITEMS:
            return Figures.too_few(count, which, "pull")

    def formula(sums: Floats, counts: Floats) -> Floats:
        means = sums / counts
        return np.hstack([means[:, :1] - means[:, 1:], means])

    statistic = Statistic([sides * given[["distance"]].to_numpy(), sides], formula)
    found = zip(("pull", "blind", "assisted"), estimate(statistic, given["group"].to_numpy()), strict=True)
    return Figures.of(given["item_id"].nunique(), dict(found))
