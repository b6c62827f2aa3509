"""From encodings to pre-labels: which emotions to name, and the nearest feeling words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ...values import Encodings, Floats, Prelabels
from ..models.adaptation import Adaptation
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

    def prelabels(
        self,
        encodings: Encodings,
        emotions: Sequence[str] | None = None,
        adaptation: Adaptation | None = None,
        words: Sequence[Sequence[str]] | None = None,
    ) -> Prelabels:
        """Only `emotions` are named. The adaptation is by default the folder's own; the words do not depend on it."""
        adaptation = adaptation or self._manifest.adaptation
        corrections, probabilities = adaptation.emotions, encodings.probabilities
        names = emotions or (list(corrections.scores) if corrections else self._emotions)
        scores = self.columns(probabilities, names)
        if corrections:
            scores = corrections.scored(scores, encodings.embeddings, names)
        named = corrections.named(scores) if corrections else self.columns(self.named(probabilities), names)
        ranked = np.argsort(np.where(named, -scores, np.inf), axis=1, kind="stable")[:, : named.sum(1).max()].tolist()
        return Prelabels(
            adaptation.adapted_vad(encodings.vad, encodings.embeddings),
            [[names[i] for i in row[:count]] for row, count in zip(ranked, named.sum(1).tolist(), strict=True)],
            self.nearest_words(encodings) if words is None else words,
        )

    def columns(self, table: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """From a column for each of the model's emotions to one for each name. Those that it lacks are 0."""
        places = [self._emotions.index(name) if name in self._emotions else -1 for name in names]
        return np.pad(table, ((0, 0), (0, 1)))[:, places]

    def named(self, probabilities: Floats) -> NDArray[np.bool_]:
        thresholds = np.array(list(self._manifest.thresholds.values()))
        return named_emotions(probabilities, thresholds, multi_label=self._manifest.architecture.multi_label)

    def nearest_words(self, encodings: Encodings) -> list[list[str]]:
        """Of the words that the model places near the text in VAD space, those closest to it in meaning."""
        distances = np.square(self._word_points).sum(1) - 2 * encodings.vad @ self._word_points.T
        near = ~(distances > np.quantile(distances, NEAR_SHARE, axis=1, keepdims=True))
        cosines = _directions(encodings.embeddings - self._centre) @ self._word_directions.T
        return self._words[np.argsort(np.where(near, -cosines, 2), axis=1)[:, :WORDS_A_TEXT]].tolist()
