"""A word or a point among its neighbours in a lexicon, in 3D."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from functools import partial

import numpy as np

from ...core.lexicon.lexicon import Lexicon
from ...values import Floats, Scales
from ..words import Word
from .charts import Chart, columns_of, layout, plain, points, scene
from .colours import GREY, PALETTE

MOST_LABELLED = 15


def neighbours_chart(lexicon: Lexicon, found: Sequence[Word], start: Floats, label: str, scales: Scales) -> Chart:
    """`start` is on the scales. The lexicon's feeling words are the ground."""
    rows, names = lexicon.feeling_rows, [plain(own.word) for own in found]
    ground = points(
        scales.from_unit(lexicon.vad[rows]),
        marker={"color": GREY, "size": 2},
        hovertext=[plain(lexicon.words[row]) for row in rows],
        hoverinfo="text",
    )
    vad = np.array([(own.valence, own.arousal, own.dominance) for own in found]).reshape(-1, 3)
    labels = {"mode": "markers+text", "text": [own * (place < MOST_LABELLED) for place, own in enumerate(names)]}
    near = points(vad, marker={"color": PALETTE[0], "size": 5}, hovertext=names, hoverinfo="text", **labels)
    centre = points(
        start[None],
        marker={"color": PALETTE[2], "size": 7, "symbol": "diamond"},
        mode="markers+text",
        text=[plain(label)],
        hoverinfo="text",
    )
    numbers = partial(columns_of, [own.name for own in fields(Word)], [astuple(own) for own in found])
    # The view closes in on the neighbours, or their names would cover each other.
    around, view = np.vstack([vad, start]), scene(scales)
    for letter, own, scale in zip("xyz", around.T, scales, strict=True):
        margin = 0.15 * np.ptp(own) + 0.01 * (scale.high - scale.low)
        view[f"{letter}axis"]["range"] = [own.min() - margin, own.max() + margin]
    return Chart("neighbours", [ground, near, centre], layout(plain(lexicon.credit, 80), 520, scene=view), numbers)
