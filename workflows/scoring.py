"""Each annotator against the others, and annotators and the model against reference ratings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.resampling import Statistic, correlation, estimate, means
from ..storage.db.projects import Project
from ..values import Floats, split_list
from .figures import FEWEST_ITEMS, Figures


@dataclass(frozen=True)
class Annotator:
    n_ratings: int
    median_seconds: float | None
    share_accepted: float | None
    """Of the ratings made with a pre-label in view."""
    against_others: dict[str, Figures]
    against_reference: dict[str, Figures]

    def as_json(self) -> dict[str, Any]:
        return {
            name: {field: own.as_json() for field, own in value.items()} if isinstance(value, dict) else value
            for name, value in vars(self).items()
        }


def errors_of(predicted: Floats, gold: Floats, groups: np.ndarray, which: str) -> Figures:
    """Mean absolute error, bias and Pearson's r, where both values are given."""
    given = ~np.isnan(predicted + gold)
    predicted, gold, groups = predicted[given], gold[given], groups[given]
    if len(gold) < FEWEST_ITEMS:
        return Figures.too_few(len(gold), which, "error", "bias", "r")
    error, bias = estimate(means(np.column_stack([abs(predicted - gold), predicted - gold])), groups)
    (r,) = estimate(correlation(predicted, gold), groups)
    return Figures.of(len(gold), {"error": error, "bias": bias, "r": r})


def f1_of(named: pd.Series, gold: pd.Series, groups: np.ndarray, which: str) -> Figures:
    """Micro F1 of joined emotions. "No emotion" counts as one label."""
    given = (named.notna() & gold.notna()).to_numpy()
    if given.sum() < FEWEST_ITEMS:
        return Figures.too_few(int(given.sum()), which, "f1")
    sets = {own: set(split_list(own) or [""]) for own in pd.concat([named[given], gold[given]]).unique()}
    pairs = [(sets[own], sets[other]) for own, other in zip(named[given].tolist(), gold[given].tolist(), strict=True)]
    counts = np.array([(2 * len(own & other), len(own) + len(other)) for own, other in pairs], float)
    (f1,) = estimate(Statistic([counts[:, :1], counts[:, 1:]], np.divide), groups[given])
    return Figures.of(len(pairs), {"f1": f1})


def against(answers: pd.DataFrame, gold: pd.DataFrame, project: Project, which: str) -> dict[str, Figures]:
    """Both tables have an item's id for their index. `gold` has a row an item, and its group."""
    answers = answers[answers.index.isin(gold.index)]
    gold = gold.loc[answers.index]
    groups = gold["group"].to_numpy()
    scores = {
        name: errors_of(answers[name].to_numpy(), gold[name].to_numpy(), groups, which)
        for name in project.study.dimensions
    }
    return {**scores, "emotions": f1_of(answers["emotions"], gold["emotions"], groups, which)}


def _against_others(own: pd.DataFrame, totals: pd.DataFrame, name: str) -> Figures:
    """The offset from the others' mean, and the ratio of one's own SD to that of their single ratings."""
    own = own[own[name].notna()]
    values, (count, total, squares) = own[name].to_numpy(), totals.loc[own["item_id"]].to_numpy().T
    shared = count > 1
    if shared.sum() < FEWEST_ITEMS:
        return Figures.too_few(int(shared.sum()), "that others rated too", "offset", "spread")
    values, others = values[shared], count[shared] - 1
    terms = [values, values**2, (total[shared] - values) / others, (squares[shared] - values**2) / others]

    def formula(n: Floats, own: Floats, own_squares: Floats, other: Floats, other_squares: Floats) -> Floats:
        theirs = other_squares - other**2 / n
        ratio = abs(own_squares - own**2 / n) / np.where(theirs > 1e-9 * other_squares, theirs, np.nan)
        return np.hstack([(own - other) / n, np.sqrt(ratio)])

    statistic = Statistic([term[:, None] for term in (np.ones(len(values)), *terms)], formula)
    offset, spread = estimate(statistic, own["group"].to_numpy()[shared])
    return Figures.of(len(values), {"offset": offset, "spread": spread})


def annotators_of(ratings: pd.DataFrame, reference: pd.DataFrame, project: Project) -> dict[str, Annotator]:
    """The named ones, in the order in which they began."""
    totals = {
        name: pd.DataFrame({"n": ratings[name].notna() * 1.0, "sum": ratings[name], "squares": ratings[name] ** 2})
        .groupby(ratings["item_id"])
        .sum()
        for name in project.study.dimensions
    }
    annotators = {}
    for name, own in ratings.groupby("annotator", sort=False):
        timed, offered = own["seconds"].dropna(), own["kind"][own["kind"].isin(("accepted", "corrected"))]
        annotators[name] = Annotator(
            len(own),
            float(timed.median()) if len(timed) >= FEWEST_ITEMS else None,
            float((offered == "accepted").mean()) if len(offered) >= FEWEST_ITEMS else None,
            {dimension: _against_others(own, sums, dimension) for dimension, sums in totals.items()},
            against(own.set_index("item_id"), reference, project, "with a reference") if len(reference) else {},
        )
    return annotators
