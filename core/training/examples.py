"""Corpora turned into the windows and targets that a stage trains on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...values import Floats
from ..windows import Windower, Windows
from .corpora import Corpus
from .recipe import Diet

BATCHES_SORTED_TOGETHER = 50


@dataclass(frozen=True)
class Examples:
    """A row for each window. Targets are NaN where the window's corpus does not give them."""

    windows: Windows
    vad: Floats
    votes: Floats
    weights: Floats
    embeddings: Floats
    """A teacher's. Without one there are no columns."""

    def batches(self, size: int, random: np.random.Generator) -> list[NDArray[np.intp]]:
        """One epoch, shuffled. Windows of like length share a batch, which saves most of the padding."""
        lengths = self.windows.lengths
        shuffled, span = random.permutation(len(lengths)), size * BATCHES_SORTED_TOGETHER
        order = shuffled[np.lexsort((lengths[shuffled], np.arange(len(shuffled)) // span))]
        return [order[start : start + size] for start in random.permutation(np.arange(0, len(order), size))]


def times_shown(votes: Floats, rare: float) -> NDArray[np.intp]:
    """For each text, the root of `rare` over the share of its rarest emotion (Gupta et al. 2019), and at least once."""
    named = votes > 0.5
    factors = np.sqrt(rare * len(votes) / named.sum(0).clip(1))
    return (named * factors).max(1, initial=1).round().astype(np.intp)


def make_examples(
    diets: Mapping[str, Diet], corpora: Mapping[str, Corpus], emotions: Sequence[str], windower: Windower
) -> Examples:
    windows = windower.windows([text for name in diets for text in corpora[name].texts])
    width = max(taught.shape[1] if (taught := corpora[name].embeddings) is not None else 0 for name in diets)
    chosen, vad, votes, weights, embeddings, first = [], [], [], [], [], 0
    for name, diet in diets.items():
        corpus = corpora[name]
        own = np.arange(*np.searchsorted(windows.texts, [first, first + len(corpus.texts)]))
        own = np.tile(own.repeat(times_shown(corpus.votes, diet.rare)[windows.texts[own] - first]), diet.repeats)
        texts = windows.texts[own] - first
        first += len(corpus.texts)
        chosen.append(own)
        vad.append(diet.to_unit(corpus.vad[texts]))
        votes.append(corpus.votes[texts] if corpus.emotions else np.full((len(own), len(emotions)), np.nan))
        weights.append(np.full(len(own), diet.weight))
        embeddings.append(np.full((len(own), width), np.nan) if corpus.embeddings is None else corpus.embeddings[texts])
    targets = (np.concatenate(parts, dtype=np.float32) for parts in (vad, votes, weights, embeddings))
    return Examples(windows.take(np.concatenate(chosen)), *targets)
