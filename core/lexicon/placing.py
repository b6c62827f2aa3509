"""Where emotion labels lie in VAD space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...values import Floats
from ..models.folder import bundled_model
from ..runtime.naming import Namer
from .lexicon import Lexicon, built_in_lexicon, quoted_places


class Place(NamedTuple):
    point: Floats
    source: str


def place_label(name: str, lexicon: Lexicon) -> Place:
    """Its rating in the lexicon, else the mean of the feeling words whose embeddings are nearest to its own.

    People's ratings, quoted from NRC-VAD, come before the built-in lexicon's model-labelled ones.
    """
    if name in quoted_places() and (lexicon is built_in_lexicon() or name not in lexicon.rows):
        return Place(np.array(quoted_places()[name]), "NRC-VAD")
    if name in lexicon.rows:
        return Place(lexicon.point(name), "lexicon")
    alike = Namer(bundled_model()).words_like(name)
    points = [(lexicon if word in lexicon.rows else built_in_lexicon()).point(word) for word in alike]
    return Place(np.mean(points, 0), f"embedding, near {', '.join(alike[:3])}")


def label_coordinates(emotions: Sequence[str]) -> Floats:
    """(3, emotions)."""
    points = [place_label(name, built_in_lexicon()).point for name in emotions]
    return np.array(points, np.float32).reshape(-1, 3).T.copy()
