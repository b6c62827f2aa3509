"""One text, taken apart: what the model makes of it, and why."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.lexicon.lexicon import Lexicon
from ...core.runtime.explaining import Attention, attention_of, words_of
from ...values import DIMENSIONS, MAX_TEXT_LENGTH, AffectoryError, Floats, Prelabels, Scales
from ..label import LabelOptions, Settings, load_labeller, settings_of
from .charts import Chart, Columns, axis, columns_of, grid, layout, named_axis, panel, plain
from .colours import GREY, PALETTE, emotion_colours

MOST_WORDS = 60


@dataclass(frozen=True)
class Analysis:
    settings: Settings
    prelabel: Prelabels
    scores: Floats
    """Of the project's emotions, with what ratings have taught."""
    distributions: Floats
    attention: Attention | None
    words: list[str]
    embedding: Floats


def analyse(text: str, project: str | None) -> Analysis:
    """With a project's model, scales and emotions, or else the bundled ones."""
    if len(text) > MAX_TEXT_LENGTH:
        raise AffectoryError(
            f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. Shorten it."
        )
    settings = settings_of(LabelOptions(project=project))
    labeller = load_labeller(settings.folder.path, "cpu")
    readings, namer = labeller.predictor.read([text]), labeller.namer
    encodings, attention = (
        readings.calibrated(settings.folder.manifest.calibration),
        attention_of(labeller.predictor, text),
    )
    return Analysis(
        settings,
        namer.prelabels(encodings, settings.emotions, settings.adaptation),
        namer.adapted(encodings, settings.emotions.names, settings.adaptation)[0][0].clip(0, 1),
        readings.distributions[0],
        attention,
        attention.words if attention else words_of(text),
        encodings.embeddings[0],
    )


def distributions_chart(analysis: Analysis) -> Chart | None:
    """Figure 1 of Park et al. 2021: each distribution over the emotions as that dimension sorts them."""
    folder, scales = analysis.settings.folder, analysis.settings.scales
    if (coordinates := folder.coordinates) is None:
        return None
    colours, traces, panels, table = emotion_colours(folder.emotions), [], [], []
    for place, (name, scale) in enumerate(zip(DIMENSIONS, scales, strict=True)):
        order = np.argsort(coordinates[place], kind="stable")
        emotions, values = [folder.emotions[i] for i in order], scale.from_unit(coordinates[place, order])
        shares = analysis.distributions[place, order] / analysis.distributions[place].sum()
        expected, ranks = float(shares @ values), np.arange(len(order))
        hover = {
            "hovertext": [f"{plain(own)}, at {value:.1f}" for own, value in zip(emotions, values, strict=True)],
            "hoverinfo": "text+y",
        }
        bars = {"type": "bar", "x": ranks, "y": shares, "marker": {"color": [colours[own] for own in emotions]}}
        mark = {
            "x": [np.interp(expected, values, ranks)] * 2,
            "y": [0, shares.max() * 1.1],
            "text": ["", f"E = {expected:.2f}"],
        }
        line = {
            "type": "scatter",
            "mode": "lines+text",
            "line": {"color": GREY, "dash": "dash"},
            "hoverinfo": "skip",
            "textposition": "top center",
            "cliponaxis": False,
        }
        traces += [{**bars, **hover, **panel(place)}, {**line, **mark, **panel(place)}]
        across = {**named_axis(f"Emotions, from low to high {name}", emotions), "tickangle": -40, "showgrid": False}
        panels.append((across, axis("Probability", range=[0, shares.max() * 1.3])))
        table += [(name, *row, expected) for row in zip(emotions, values, shares, strict=True)]
    numbers = partial(columns_of, ("dimension", "emotion", "place", "probability", "expectation"), table)
    heading = "The model's three EMD distributions, normalised, with their expectations"
    return Chart("distributions", traces, layout(heading, 620, dragmode=False, **grid(panels, gap=0.55)), numbers)


def emotions_chart(analysis: Analysis) -> Chart:
    names, order = analysis.settings.emotions.names, np.argsort(-analysis.scores, kind="stable")
    labels, colours = [names[i] for i in order], emotion_colours(names)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": analysis.scores[order],
        "y": np.arange(len(order)),
        "hoverinfo": "x",
    }
    axes = {
        "xaxis": axis("Probability", range=[0, 1]),
        "yaxis": {**named_axis("Emotion", labels, downwards=True), "showgrid": False},
    }
    settings = layout("The model's emotions", max(620, 16 * len(labels)), dragmode=False, **axes)
    return Chart(
        "emotions",
        [{**bars, "marker": {"color": [colours[own] for own in labels]}}],
        settings,
        lambda: {"emotion": labels, "probability": analysis.scores[order]},
    )


def attention_chart(analysis: Analysis) -> Chart | None:
    """Of a long text, the words that get the most, in their order."""
    if (attention := analysis.attention) is None:
        return None
    kept = np.sort(np.argsort(-attention.on_words, kind="stable")[:MOST_WORDS])
    keys = analysis.settings.folder.lexicon.dimensions[: len(attention.on_lexicon)]
    parts = {
        "words": ([attention.words[i] for i in kept], attention.on_words[kept]),
        "the lexicon": ([f"lexicon: {name}" for name in keys], attention.on_lexicon),
        "start and end": (["(start and end)"], np.array([attention.on_markers])),
    }
    labels, weights = (
        [own for names, _ in parts.values() for own in names],
        np.concatenate([own for _, own in parts.values()]),
    )
    colours = [colour for (names, _), colour in zip(parts.values(), (*PALETTE[:2], GREY), strict=True) for _ in names]
    bars = {"type": "bar", "x": np.arange(len(labels)), "y": weights, "marker": {"color": colours}, "hoverinfo": "y"}
    axes = {"xaxis": {**named_axis("Key", labels), "tickangle": -40, "showgrid": False}, "yaxis": axis("Attention")}
    heading = "The model's attention (KEA)" + f": the {MOST_WORDS} words with the most" * (
        len(attention.words) > MOST_WORDS
    )
    every: Columns = {
        "key": [*attention.words, *labels[len(kept) :]],
        "attention": np.concatenate([attention.on_words, weights[len(kept) :]]),
    }
    return Chart("attention", [bars], layout(heading, 280, dragmode=False, **axes), lambda: every)


def word_values(words: list[str], lexicon: Lexicon, scales: Scales) -> Columns:
    """Each word once. It is NaN where the lexicon lacks it. Intensities stay on 0 to 1."""
    distinct = list(dict.fromkeys(word.lower() for word in words if word[0].isalnum()))
    values = np.pad(lexicon.points, ((0, 1), (0, 0)), constant_values=np.nan)[
        [lexicon.rows.get(own, -1) for own in distinct]
    ]
    values = scales.from_unit(values) if lexicon.dimensions == DIMENSIONS else values.astype(float)
    return {"word": distinct, **dict(zip(lexicon.dimensions, values.T.round(2), strict=True))}
