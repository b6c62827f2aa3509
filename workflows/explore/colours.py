"""Colours. Any two differ by at least 10 in CIELAB, also as people with each kind of colour blindness see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise

import numpy as np

from ...core.resampling import Numbers
from ...values import AffectoryError, Floats
from .atlas import Atlas, Show
from .fields import FEW_VALUES, Field, written
from .selection import NO_EMOTION

GREY = "#9a9aa0"
# The first ones lie furthest apart.
EMOTION_COLOURS = {
    **{"sadness": "#0072b2", "joy": "#f0c800", "anger": "#d5300a", "surprise": "#56c4f0", "disgust": "#3d6b4a"},
    **{"fear": "#8a3ffc", "love": "#ff9ec4", "admiration": "#a5e178", "realization": "#b487f0", "remorse": "#4b3cb4"},
    **{"amusement": "#b4874b", "relief": "#d2d2a5", "excitement": "#e18700", "disapproval": "#a5002d"},
    **{"gratitude": "#69a578", "curiosity": "#871e87", "confusion": "#966996", "caring": "#ff78d2"},
    **{"grief": "#5a00ff", "desire": "#e12dc3", "annoyance": "#ff6978", "nervousness": "#6900d2"},
    **{"approval": "#b45a78", "optimism": "#5ac33c", "disappointment": "#c369ff", "pride": "#a53c1e"},
    **{"embarrassment": "#964be1", "neutral": GREY, NO_EMOTION: "#5a4b69"},
}
_SPARE = "#d23c5a #69f05a #d2b4a5 #96e1ff #d2a569 #b40f78 #0ff0e1 #784b5a #8796b4 #87f03c #c3e196"
PALETTE = (*list(EMOTION_COLOURS.values())[:-2], *_SPARE.split())
NOT_RATED = "#8796b4"
STEPS = ("#f5dc50", "#f0a03c", "#dc5a46", "#aa2878", "#7832d2", "#3c3c96")
"""For sizes, from light to dark."""
STATUSES = ("unreviewed", "accepted", "corrected", "rated", "flagged", "adjudicated")
OURS = ("emotion", "status", "annotator", "size of the correction", "disagreement")


def emotion_colours(emotions: Sequence[str]) -> dict[str, str]:
    """The bundled model's emotions have their own. Others take, in the order of their set, those that are left."""
    known = {name: EMOTION_COLOURS[name] for name in (*emotions, NO_EMOTION) if name in EMOTION_COLOURS}
    left = cycle([own for own in PALETTE if own not in (*known.values(), NOT_RATED)])
    return {name: known.get(name) or next(left) for name in (*emotions, NO_EMOTION)}


@dataclass(frozen=True)
class Colouring:
    """`classes` has a place among the `labels` for each of the project's items, so that no filter changes a colour."""

    title: str
    classes: Numbers
    labels: Sequence[str]
    colours: Sequence[str]
    is_sizes: bool = False


def _by_value(title: str, field: Field, plain: str | None = None, order: Sequence[str] = ()) -> Colouring:
    labels = (
        list(order)
        or [field.values[code] for code in field.commonest()[: FEW_VALUES + 1] if field.values[code] != plain][
            :FEW_VALUES
        ]
    )
    places = {label: place for place, label in enumerate(labels)}
    classes = np.array([places.get(own, len(labels) + (own != plain)) for own in field.values])[field.codes]
    return Colouring(
        title, classes, [*labels, plain or "", "(others)"], [*PALETTE[: len(labels)], GREY, EMOTION_COLOURS[NO_EMOTION]]
    )


def _by_size(title: str, sizes: Floats, *, is_date: bool = False) -> Colouring:
    """In classes of about equally many items."""
    known = sizes[~np.isnan(sizes)]
    edges = np.unique(np.quantile(known, np.linspace(0, 1, len(STEPS) + 1))) if len(known) else np.zeros(1)
    ends = [written(own, is_date=is_date) for own in edges]
    labels = [f"{low} to {high}" for low, high in pairwise(ends)] or ends
    classes = np.where(np.isnan(sizes), len(labels), np.searchsorted(edges[1:-1], sizes, side="right"))
    colours = [STEPS[round(own)] for own in np.linspace(0, len(STEPS) - 1, len(labels))]
    return Colouring(title, classes, [*labels, "none"], [*colours, GREY], is_sizes=True)


def _colouring(atlas: Atlas, show: Show, by: str, is_column: bool) -> Colouring:
    people = atlas.people
    if is_column:
        field = atlas.column(by)
        continuous = field.is_continuous and atlas.columns[by] not in ("group_key", "speaker")
        return (
            _by_size(by, field.numbers, is_date=field.is_dates)
            if continuous and field.numbers is not None
            else _by_value(by, field)
        )
    if by == "emotion":
        colours, values = emotion_colours(atlas.project.emotions.names), atlas.placed(show)
        places = {name: place for place, name in enumerate(colours)}
        firsts = [places.get(own[0] if own else NO_EMOTION, len(places) - 1) for own in values.sets]
        return Colouring(
            by, np.array([*firsts, len(places)])[values.codes], [*colours, "not rated"], [*colours.values(), NOT_RATED]
        )
    if by == "status":
        return _by_value(by, people.status, STATUSES[0], STATUSES[1:])
    if by == "annotator":
        return _by_value(by, people.annotator, "nobody")
    if by == "disagreement":
        return _by_size("SD of the ratings", people.disagreement)
    if by not in OURS:
        raise AffectoryError(f"Cannot colour by {by!r}. Choose one of: {', '.join([*OURS, *atlas.columns])}.")
    # Where no pre-label was in view, it is how far off today's one is.
    squares = np.square(people.values.vad - atlas.model.vad)
    apart = np.where(np.isnan(squares).all(1), np.nan, np.sqrt(np.nansum(squares, 1)))
    return _by_size("correction, in points", np.where(np.isnan(people.correction), apart, people.correction))


def colouring(atlas: Atlas, show: Show, by: str, *, is_column: bool) -> Colouring:
    return atlas.memory.keep(
        "colouring", (atlas.stamp, show, by, is_column), lambda: _colouring(atlas, show, by, is_column)
    )
