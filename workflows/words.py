"""The words nearest to a point or a word in VAD space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.lexicon.lexicon import built_in_lexicon
from ..values import DIMENSIONS, AffectoryError, Scales


@dataclass(frozen=True)
class Word:
    word: str
    valence: float
    arousal: float
    dominance: float
    distance: float
    """With each dimension running from 0 to 1."""


def nearest_words(near: Sequence[float] | str, scales: Scales, count: int, *, feelings_only: bool) -> list[Word]:
    lexicon = built_in_lexicon()
    if isinstance(near, str):
        point, itself = lexicon.point(near), near.strip().lower()
    else:
        for name, scale, value in zip(DIMENSIONS, scales, near, strict=True):
            if value not in scale:
                raise AffectoryError(
                    f"The {name} {value:g} is outside the scale {scale.low:g} to {scale.high:g}. "
                    "Change it, or use --scale."
                )
        point, itself = scales.to_unit(np.array(near)), None
    found = [own for own in lexicon.nearest(point, count + 1, feelings_only=feelings_only) if own.word != itself][
        :count
    ]
    points = (scales.from_unit(own.point).round(2).tolist() for own in found)
    return [Word(own.word, v, a, d, round(own.distance, 4)) for own, (v, a, d) in zip(found, points, strict=True)]
