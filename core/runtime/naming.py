"""From encodings to pre-labels: which emotions to name, and the nearest feeling words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ...values import Encodings, Floats, Prelabels
from ..models.folder import WORDS, ModelFolder

WORDS_A_TEXT = 5
WORD_FRAME = "I feel {}."
NEAR_SHARE = 0.5


def named_emotions(probabilities: Floats, thresholds: Floats, *, multi_label: bool = True) -> NDArray[np.bool_]:
    """Those that reach their threshold, and always the one that comes closest to doing so."""
    if not probabilities.shape[1]:
        return np.zeros(probabilities.shape, bool)
    ratios = probabilities / thresholds
    return (ratios >= 1) & multi_label | (np.arange(ratios.shape[1]) == ratios.argmax(1)[:, None])


def _directions(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Namer:
    def __init__(self, folder: ModelFolder) -> None:
        placed = load_file(folder.path / WORDS)
        embeddings = placed["embeddings"].astype(float)
        self._manifest = folder.manifest
        self._emotions = folder.emotions
        self._words = np.array(folder.lexicon.feeling_words, object)
        self._word_points = placed["vad"].astype(float)
        self._centre = embeddings.mean(0)
        self._word_directions = _directions(embeddings - self._centre)

    def prelabels(self, encodings: Encodings, allowed: Sequence[str] | None = None) -> Prelabels:
        return Prelabels(
            encodings.vad, self._name_emotions(encodings.probabilities, allowed), self._nearest_words(encodings)
        )

    def _name_emotions(self, probabilities: Floats, allowed: Sequence[str] | None) -> list[list[str]]:
        thresholds = np.array(list(self._manifest.thresholds.values()))
        named = named_emotions(probabilities, thresholds, multi_label=self._manifest.architecture.multi_label)
        if allowed is not None:
            named &= np.isin(self._emotions, allowed)
        ranked = np.argsort(np.where(named, -probabilities, 1), axis=1, kind="stable").tolist()
        return [[self._emotions[i] for i in row[:count]] for row, count in zip(ranked, named.sum(1), strict=True)]

    def _nearest_words(self, encodings: Encodings) -> list[list[str]]:
        """Of the words that the model places near the text in VAD space, those closest to it in meaning."""
        distances = np.square(self._word_points).sum(1) - 2 * encodings.vad @ self._word_points.T
        near = ~(distances > np.quantile(distances, NEAR_SHARE, axis=1, keepdims=True))
        cosines = _directions(encodings.embeddings - self._centre) @ self._word_directions.T
        return self._words[np.argsort(np.where(near, -cosines, 2), axis=1)[:, :WORDS_A_TEXT]].tolist()
