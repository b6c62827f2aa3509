"""From encodings to pre-labels: which emotions to name, and the nearest feeling words."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ...values import EmotionSet, Encodings, Floats, Prelabels
from ..models.adaptation import Adaptation
from ..models.folder import WORDS, ModelFolder
from .predictor import Predictor, open_runtime

WORDS_A_TEXT = 5
WORD_FRAME = "I feel {}."
NEAR_SHARE = 0.5
TEXTS_IN_CACHE = 256
SHARPNESS = 20
"""Of the softmax that turns cosines into scores. It was chosen on dev splits."""


def named_emotions(probabilities: Floats, thresholds: Floats, *, multi_label: bool = True) -> NDArray[np.bool_]:
    """Those that reach their threshold, and always the one that comes closest to doing so."""
    if not probabilities.shape[1]:
        return np.zeros(probabilities.shape, bool)
    ratios = probabilities / thresholds
    return (ratios >= 1) & multi_label | _highest(ratios)


def _highest(scores: Floats) -> NDArray[np.bool_]:
    return np.arange(scores.shape[1]) == scores.argmax(1)[:, None]


@lru_cache(maxsize=16)
def _embeddings_of(model: Path, digest: str, words: tuple[str, ...]) -> Floats:
    """Always on the CPU, so that every process places a word alike."""
    folder = ModelFolder.open(model)
    return Predictor(folder, open_runtime(folder, "cpu")).read([WORD_FRAME.format(own) for own in words]).embeddings


class Namer:
    def __init__(self, folder: ModelFolder) -> None:
        placed = load_file(folder.path / WORDS)
        embeddings = placed["embeddings"].astype(float)
        self._folder, self._manifest = folder, folder.manifest
        self._emotions = folder.emotions
        self._words = np.array(folder.lexicon.feeling_words, object)
        self._word_points = placed["vad"].astype(float)
        self._centre = embeddings.mean(0)
        self._word_directions = self._directions(embeddings)

    def prelabels(
        self,
        encodings: Encodings,
        emotions: EmotionSet | None = None,
        adaptation: Adaptation | None = None,
        words: Sequence[Sequence[str]] | None = None,
    ) -> Prelabels:
        """Only `emotions` are named. The adaptation is by default the folder's own; the words do not depend on it."""
        adaptation = adaptation or self._manifest.adaptation
        emotions = emotions or EmotionSet(self._folder.adapted_emotions)
        names = emotions.names
        scores, named = self.adapted(encodings, names, adaptation)
        if emotions.single and names:
            named = _highest(scores)
        ranked = np.argsort(np.where(named, -scores, np.inf), axis=1, kind="stable")[:, : named.sum(1).max()].tolist()
        return Prelabels(
            adaptation.adapted_vad(encodings.vad, encodings.embeddings),
            [[names[i] for i in row[:count]] for row, count in zip(ranked, named.sum(1).tolist(), strict=True)],
            self.nearest_words(encodings) if words is None else words,
        )

    def adapted(
        self, encodings: Encodings, names: Sequence[str], adaptation: Adaptation
    ) -> tuple[Floats, NDArray[np.bool_]]:
        scores, named = self.unadapted(encodings, names)
        if corrections := adaptation.emotions:
            scores = corrections.scored(scores, encodings.embeddings, names)
            named = corrections.named(scores)
        return scores, named

    def unadapted(self, encodings: Encodings, names: Sequence[str]) -> tuple[Floats, NDArray[np.bool_]]:
        """A score from 0 to 1 for each of these emotions, and which are named.

        Where the set is not the model's own, the nearest-word method fills in: the emotion whose word is closest in
        meaning is named if the model was not trained on it, or if the model names nothing in the set. A text that
        points away from all of them gets none.
        """
        thresholds = np.array(list(self._manifest.thresholds.values()))
        own = named_emotions(encodings.probabilities, thresholds, multi_label=self._manifest.architecture.multi_label)
        places = np.array([self._emotions.index(name) if name in self._emotions else -1 for name in names], int)
        scores = np.pad(encodings.probabilities, ((0, 0), (0, 1)))[:, places]
        named = np.pad(own, ((0, 0), (0, 1)))[:, places]
        if set(names) == set(self._emotions):
            return scores, named
        cosines, untrained = self._directions(encodings.embeddings) @ self._directions_of(names).T, places < 0
        likeness = np.exp(SHARPNESS * cosines)
        likeness /= likeness.sum(1, keepdims=True) + 1
        nearest = _highest(cosines) & (cosines > 0) & (untrained | ~named.any(1, keepdims=True))
        return np.where(untrained, likeness, (scores + likeness) / 2), named | nearest

    def _directions(self, embeddings: Floats) -> Floats:
        centred = embeddings - self._centre
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    def _directions_of(self, words: Sequence[str]) -> Floats:
        return self._directions(_embeddings_of(self._folder.path, self._folder.digest, tuple(words)))

    def words_like(self, word: str) -> list[str]:
        """The feeling words that are closest in meaning."""
        return self._words[np.argsort(-self._word_directions @ self._directions_of([word])[0])[:WORDS_A_TEXT]].tolist()

    def nearest_words(self, encodings: Encodings) -> list[list[str]]:
        """Of the words that the model places near the text in VAD space, those closest to it in meaning."""
        starts = range(0, len(encodings.vad), TEXTS_IN_CACHE)
        parts = (slice(start, start + TEXTS_IN_CACHE) for start in starts)
        return [words for own in parts for words in self._nearest(encodings.vad[own], encodings.embeddings[own])]

    def _nearest(self, vad: Floats, embeddings: Floats) -> list[list[str]]:
        distances = np.square(self._word_points).sum(1) - 2 * vad @ self._word_points.T
        last_near = int(NEAR_SHARE * (len(self._words) - 1))
        likeness = (embeddings - self._centre) @ self._word_directions.T
        likeness[distances > np.partition(distances, last_near, axis=1)[:, last_near, None]] = -1e9
        rows, best = np.arange(len(vad)), []
        for _ in self._words[:WORDS_A_TEXT]:
            best.append(likeness.argmax(1))
            likeness[rows, best[-1]] = -np.inf
        return self._words[np.transpose(best)].tolist()
