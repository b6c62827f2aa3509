"""The columns that Affectory writes, and reads back."""

from collections.abc import Sequence

import numpy as np

from ..storage.files.table import Cell, Column
from ..values import DIMENSIONS, Floats, Scales

DECIMALS = 3


def _answer(prefix: str = "") -> list[Column]:
    return [*(Column(prefix + name, "number") for name in DIMENSIONS), Column(prefix + "emotions", "names")]


IDENTITY = (Column("id", "text"), Column("text", "text"))
MODEL = (*_answer("model_"), Column("model_words", "names"), Column("model_name", "text"))
INTERVALS = tuple(Column(f"model_{name}_{end}", "number") for name in DIMENSIONS for end in ("low", "high"))
FILLED = Column("filled_from_model", "boolean")
ITEMS = (
    *_answer(),
    Column("status", "text"),
    Column("n_ratings", "integer"),
    Column("n_blind", "integer"),
    *MODEL,
    Column("emotion_status", "text"),
    Column("emotion_votes", "names"),
    Column("flag_note", "text"),
    Column("scale", "text"),
)
RATINGS = (
    Column("annotator", "text"),
    Column("rated_at", "text"),
    Column("seconds", "number"),
    Column("kind", "text"),
    *_answer(),
    Column("changed", "names"),
    Column("prelabel_shown", "boolean"),
    *_answer("shown_"),
    Column("model_name", "text"),
    Column("emotion_status", "text"),
    Column("scale", "text"),
)


def names(*columns: Column) -> list[str]:
    return [column.name for column in columns]


def scaled_columns(unit: Floats, scales: Scales) -> list[Sequence[Cell]]:
    """A model's V, A and D as three columns, empty where it gave none."""
    values = scales.from_unit(unit).round(DECIMALS) + 0.0
    return list(np.where(np.isnan(values), None, values).T.tolist())  # type: ignore[call-overload]


def intervals_for(margins: Sequence[float | None]) -> Sequence[Column]:
    return () if all(own is None for own in margins) else INTERVALS


def interval_columns(unit: Floats, margins: Sequence[float | None], scales: Scales) -> list[Sequence[Cell]]:
    """The `INTERVALS`, or no columns for a model that has none."""
    if not intervals_for(margins):
        return []
    ends = (scaled_columns((unit + side * np.array(margins, float)).clip(0, 1), scales) for side in (-1, 1))
    return [column for pair in zip(*ends, strict=True) for column in pair]
