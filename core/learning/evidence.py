"""Ratings as evidence for a model: what each says, field by field, and how much it weighs."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from ...values import Floats
from ..resampling import Numbers

Flags = NDArray[np.bool_]
FOLDS = 5
FEWEST_UNITS = 3
# How alike the errors are of two ratings of one item, and of two items of one group.
ITEM_CORRELATION = 0.5
GROUP_CORRELATION = 0.15


def _discount(numbers: Numbers, correlation: float) -> Floats:
    """One over Kish's design effect."""
    _, which, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return 1 / (1 + (sizes[which] - 1) * correlation)


@dataclass(frozen=True)
class Evidence:
    """A row a rating. Values are on the unit range, and NaN where a field was not rated."""

    items: Numbers
    units: Numbers
    """Items of one group, or with one text, are one unit, which no fold or split divides."""
    vad: Floats
    shown: Floats
    """NaN where no pre-label was in view."""
    votes: Floats
    """0 or 1 for each of the project's emotions."""
    votes_accepted: Flags
    model_vad: Floats
    model_probabilities: Floats
    """0 for an emotion that the model lacks."""
    model_named: Flags
    embeddings: Floats

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Flags | Numbers) -> Evidence:
        return replace(self, **{own.name: getattr(self, own.name)[rows] for own in fields(self)})

    @property
    def firm(self) -> Flags:
        """For V, A, D and the emotions: whether the value is a person's own, and no pre-label left standing."""
        own_votes = ~np.isnan(self.votes).any(1) & ~self.votes_accepted
        return np.column_stack([~np.isnan(self.vad) & (self.vad != self.shown), own_votes])

    def item_weights(self) -> Floats:
        return _discount(self.items, ITEM_CORRELATION)

    def weights(self) -> Floats:
        """They sum to the number of independent ratings that these are worth."""
        _, first, which = np.unique(self.items, return_index=True, return_inverse=True)
        return self.item_weights() * _discount(self.units[first], GROUP_CORRELATION)[which]

    def folds(self, *, fewest_units: int = FEWEST_UNITS) -> list[Flags]:
        """Each fold's held-out rows. A study's first ratings may all be of one group; then they go by item."""
        _, by = np.unique(self.units if len(np.unique(self.units)) >= fewest_units else self.items, return_inverse=True)
        if (count := min(FOLDS, int(by.max(initial=0)) + 1)) < 2:
            return []
        return [np.isin(np.arange(len(by)), held) for _, held in GroupKFold(count).split(by, groups=by)]

    def losses(self, vad: Floats, named: Flags) -> Floats:
        """For V, A and D the absolute error, and for the emotions 1 - F1. NaN where the rating is not firm."""
        sizes = self.votes.sum(1) + named.sum(1)
        f1 = np.where(sizes == 0, 1, 2 * (self.votes * named).sum(1) / np.maximum(sizes, 1))
        return np.where(self.firm, np.column_stack([abs(vad - self.vad), 1 - f1]), np.nan)
