"""Words with coordinates in VAD space, and the search for their neighbours."""

import csv
import json
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...values import DIMENSIONS, AffectoryError, Floats

BUILT_IN = Path(__file__).with_name("builtin.json")


@dataclass(frozen=True)
class Neighbour:
    word: str
    point: Floats
    distance: float


@dataclass(frozen=True)
class Lexicon:
    """`points` has a row for each word, from 0 to 1: V, A and D, or the intensities of emotions."""

    credit: str
    words: tuple[str, ...]
    points: Floats
    feeling_words: tuple[str, ...]
    dimensions: tuple[str, ...] = DIMENSIONS

    @classmethod
    def load(cls, path: Path) -> Lexicon:
        stored = json.loads(path.read_bytes())
        points = np.array(list(stored["words"].values()), dtype=np.float32)
        dimensions = tuple(stored.get("dimensions", DIMENSIONS))
        return cls(stored["credit"], tuple(stored["words"]), points, tuple(stored["feeling_words"]), dimensions)

    def save(self, path: Path) -> None:
        written = partial(json.dumps, separators=(",", ":"))
        head = written({"credit": self.credit, "dimensions": self.dimensions, "feeling_words": self.feeling_words})
        points = self.points.astype(float).round(3).tolist()
        # A line for each word keeps the file readable and its diffs small.
        lines = ",\n".join(f"{written(word)}:{written(point)}" for word, point in zip(self.words, points, strict=True))
        path.write_text(f'{head[:-1]},\n"words":{{{lines}}}}}\n', encoding="utf-8")

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @property
    def unknown(self) -> float:
        """The value of a word that it lacks: the middle of a dimension, or no intensity."""
        return 0.5 if self.dimensions == DIMENSIONS else 0.0

    @cached_property
    def vad(self) -> Floats:
        """A word with intensities lies at the mean of its emotions' places, weighted by them."""
        if self.dimensions == DIMENSIONS:
            return self.points
        places = np.array([quoted_places().get(name, [0.5] * 3) for name in self.dimensions], np.float32)
        weights = self.points + 1e-9
        return weights @ places / weights.sum(1, keepdims=True)

    @cached_property
    def feeling_rows(self) -> NDArray[np.intp]:
        return np.array([self.rows[word] for word in self.feeling_words if word in self.rows], np.intp)

    def row(self, word: str) -> int:
        row = self.rows.get(word.strip().lower())
        if row is None:
            raise AffectoryError(
                f"The lexicon does not have the word {word!r}. Check its spelling, or try a commoner word."
            )
        return row

    def point(self, word: str) -> Floats:
        return self.vad[self.row(word)]

    def nearest(self, near: Floats | str, count: int, *, feelings_only: bool) -> list[Neighbour]:
        """Exact Euclidean search, nearest first: from a point in VAD space, or from a word in the lexicon's own."""
        rows = self.feeling_rows if feelings_only else np.arange(len(self.words))
        if isinstance(near, str):
            rows = rows[rows != self.row(near)]
            distances = np.linalg.norm(self.points[rows] - self.points[self.row(near)], axis=1)
        else:
            distances = np.linalg.norm(self.vad[rows] - near, axis=1)
        nearest = np.argsort(distances, kind="stable")[:count]
        return [Neighbour(self.words[rows[i]], self.vad[rows[i]], float(distances[i])) for i in nearest]

    def shuffled(self, seed: int) -> Lexicon:
        """A control: the same words and values, paired at random."""
        return replace(self, points=np.random.default_rng(seed).permutation(self.points))


def stretched(vad: Floats) -> Floats:
    """Park et al. 2021, section 6: before the search, each dimension is stretched over all the texts, from 0 to 1."""
    return (vad - vad.min(0)) / np.maximum(np.ptp(vad, axis=0), 1e-12)


@cache
def quoted_places() -> dict[str, list[float]]:
    """Where NRC-VAD has the labels of the usual emotion sets."""
    _, _, *rows = csv.reader(Path(__file__).with_name("label_coordinates.csv").read_text("utf-8").splitlines())
    return {label: list(map(float, point)) for label, *point in rows}


@cache
def built_in_lexicon() -> Lexicon:
    return Lexicon.load(BUILT_IN)
