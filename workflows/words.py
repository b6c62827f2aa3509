"""The words nearest to a point or a word in VAD space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.lexicon.lexicon import Lexicon, Neighbour, stretched
from ..storage.files.columns import text_column
from ..storage.files.table import Table
from ..values import DIMENSIONS, AffectoryError, Scales
from .texts import has_text, texts_of

if TYPE_CHECKING:
    from .label import LabelOptions


@dataclass(frozen=True)
class Word:
    word: str
    valence: float
    arousal: float
    dominance: float
    distance: float
    """With each dimension running from 0 to 1."""


def _word(neighbour: Neighbour, scales: Scales) -> Word:
    valence, arousal, dominance = scales.from_unit(neighbour.point).round(2).tolist()
    return Word(neighbour.word, valence, arousal, dominance, round(neighbour.distance, 4))


def nearest_words(
    lexicon: Lexicon, near: Sequence[float] | str, scales: Scales, count: int, *, feelings_only: bool
) -> list[Word]:
    """A lexicon that has none of the feeling words, as in another language, is searched whole."""
    if not isinstance(near, str):
        for name, scale, value in zip(DIMENSIONS, scales, near, strict=True):
            if value not in scale:
                raise AffectoryError(
                    f"The {name} {value:g} is outside the scale {scale.low:g} to {scale.high:g}. "
                    "Change it, or use --scale."
                )
    start = near if isinstance(near, str) else scales.to_unit(np.array(near))
    found = lexicon.nearest(start, count, feelings_only=feelings_only and len(lexicon.feeling_rows) > 0)
    return [_word(own, scales) for own in found]


def words_for_file(table: Table, options: LabelOptions, lexicon: Lexicon, count: int) -> list[tuple[str, list[str]]]:
    """The method of Park et al. 2021, section 6. Unlike a pre-label's words, these depend on the file's other texts."""
    from .label import load_labeller

    column = text_column(table, options.text_column)
    texts = [text for batch in table.batches() for text in texts_of(table, batch, column) if has_text(text)]
    if len(set(texts)) < 2:
        raise AffectoryError(
            f"This method stretches the values over a file's texts, and {table.name} needs two or more."
        )
    points = stretched(load_labeller(options.model, options.device).encode(texts).vad)
    return [
        (text, [own.word for own in lexicon.nearest(point, count, feelings_only=False)])
        for text, point in zip(texts, points, strict=True)
    ]
