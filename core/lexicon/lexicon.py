"""Words with coordinates in VAD space, and the search for their neighbours."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ...values import AffectoryError, Floats

BUILT_IN = Path(__file__).with_name("builtin.json")
UNKNOWN = 0.5


@dataclass(frozen=True)
class Neighbour:
    word: str
    point: Floats
    distance: float


@dataclass(frozen=True)
class Lexicon:
    """`points` has a row for each word, with V, A and D from 0 to 1."""

    credit: str
    words: tuple[str, ...]
    points: Floats
    feeling_words: tuple[str, ...]

    @classmethod
    def load(cls, path: Path) -> Lexicon:
        stored = json.loads(path.read_bytes())
        points = np.array(list(stored["words"].values()), dtype=np.float32)
        return cls(stored["credit"], tuple(stored["words"]), points, tuple(stored["feeling_words"]))

    def save(self, path: Path) -> None:
        stored = {
            "credit": self.credit,
            "feeling_words": self.feeling_words,
            "words": dict(zip(self.words, self.points.astype(float).round(3).tolist(), strict=True)),
        }
        # A line for each word keeps the file readable and its diffs small.
        lines = json.dumps(stored, separators=(",", ":")).replace("],", "],\n")
        path.write_text(lines + "\n", encoding="utf-8")

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def point(self, word: str) -> Floats:
        row = self.rows.get(word.strip().lower())
        if row is None:
            raise AffectoryError(
                f"The lexicon does not have the word {word!r}. Check its spelling, or try a commoner word."
            )
        return self.points[row]

    def nearest(self, point: Floats, count: int, *, feelings_only: bool) -> list[Neighbour]:
        """Exact Euclidean search, nearest first."""
        words = self.feeling_words if feelings_only else self.words
        points = self.points[[self.rows[word] for word in words]]
        distances = np.linalg.norm(points - point, axis=1)
        nearest = np.argsort(distances, kind="stable")[:count]
        return [Neighbour(words[row], points[row], float(distances[row])) for row in nearest]


@cache
def built_in_lexicon() -> Lexicon:
    return Lexicon.load(BUILT_IN)
