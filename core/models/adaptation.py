"""An adaptation: what a team's ratings add to a model's outputs. It is only coefficients, and needs no encoder."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...values import Floats
from .architecture import Settings


class Correction(Settings):
    """`offset + slope * output + weights · embedding`. With no weights, it is only a line."""

    offset: float
    slope: float
    weights: tuple[float, ...] = ()

    def __call__(self, outputs: Floats, embeddings: Floats) -> Floats:
        line = self.offset + self.slope * outputs
        return line + embeddings @ np.array(self.weights, embeddings.dtype) if self.weights else line


class EmotionCorrections(Settings):
    scores: dict[str, Correction]
    threshold: float
    always_one: bool

    def scored(self, probabilities: Floats, embeddings: Floats, names: Sequence[str]) -> Floats:
        """`probabilities` has a column for each name. An emotion that was added to the project since keeps its own."""
        parts = [self.scores.get(name, Correction(offset=0, slope=1)) for name in names]
        weights = np.array([own.weights or np.zeros(embeddings.shape[1]) for own in parts], embeddings.dtype)
        return [own.offset for own in parts] + probabilities * [own.slope for own in parts] + embeddings @ weights.T

    def named(self, scores: Floats) -> NDArray[np.bool_]:
        return (scores >= self.threshold) | self.always_one & (scores == scores.max(1, keepdims=True))


class Adaptation(Settings):
    """What is left out stays as the model gives it."""

    vad: tuple[Correction | None, Correction | None, Correction | None] = (None, None, None)
    emotions: EmotionCorrections | None = None

    def adapted_vad(self, vad: Floats, embeddings: Floats) -> Floats:
        columns = [own(vad[:, i], embeddings) if own else vad[:, i] for i, own in enumerate(self.vad)]
        return np.column_stack(columns).clip(0, 1)
