"""Corpora turned into the windows and targets that a stage trains on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...values import Floats
from ..windows import Window, Windower
from .corpora import Corpus
from .recipe import Diet

BATCHES_SORTED_TOGETHER = 50


@dataclass(frozen=True)
class Examples:
    """A row for each window. Targets are NaN where the window's corpus does not give them."""

    windows: list[Window]
    vad: Floats
    votes: Floats
    weights: Floats

    def batches(self, size: int, random: np.random.Generator) -> list[NDArray[np.intp]]:
        """One epoch, shuffled. Windows of like length share a batch, which saves most of the padding."""
        lengths = np.array([len(window.ids) for window in self.windows])
        shuffled, span = random.permutation(len(lengths)), size * BATCHES_SORTED_TOGETHER
        order = shuffled[np.lexsort((lengths[shuffled], np.arange(len(shuffled)) // span))]
        return [order[start : start + size] for start in random.permutation(np.arange(0, len(order), size))]


def make_examples(
    diets: Mapping[str, Diet], corpora: Mapping[str, Corpus], emotions: Sequence[str], windower: Windower
) -> Examples:
    windows, vad, votes, weights = [], [], [], []
    for name, diet in diets.items():
        corpus = corpora[name]
        own = windower.windows(corpus.texts) * diet.repeats
        texts = [window.text for window in own]
        windows += own
        vad.append(diet.to_unit(corpus.vad[texts]))
        votes.append(corpus.votes[texts] if corpus.emotions else np.full((len(own), len(emotions)), np.nan))
        weights.append(np.full(len(own), diet.weight))
    return Examples(windows, *(np.concatenate(parts, dtype=np.float32) for parts in (vad, votes, weights)))
