"""A selection in VAD space: in 3D, in the three projections, and as histograms."""

import textwrap
from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from ...core.lexicon.shelf import lexicon_names, open_lexicon
from ...core.resampling import Numbers
from ...storage.files.table import unused_name
from ...values import DIMENSIONS, Floats, Scale
from .charts import (
    Chart,
    Columns,
    Figure,
    axis,
    columns_of,
    grid,
    hover_text,
    layout,
    panel,
    plain,
    points,
    scale_axis,
    scene,
)
from .colours import GREY, PALETTE, Colouring
from .selection import Selection, sample_of
from .texts import HELD_BACK, texts_of

LANDMARKS = (
    *("ecstatic", "happy", "proud", "calm", "sleepy"),
    *("sad", "helpless", "afraid", "disgusted", "furious"),
)
PAIRS = tuple(combinations(range(len(DIMENSIONS)), 2))
HEIGHT = 540
CROWD = 2000
MOST_ARROWS = 2000


def _numbers(selection: Selection, colouring: Colouring) -> Columns:
    """Of all the selected items, not only those that are drawn."""
    atlas, rows = selection.atlas, selection.rows
    sides = {"": atlas.people.values, "model_": atlas.model}
    values = {prefix + name: own.vad[rows, i] for prefix, own in sides.items() for i, name in enumerate(DIMENSIONS)}
    colour = unused_name(colouring.title, ["id", *values])
    return {"id": selection.keys(), **values, colour: np.array(colouring.labels, object)[colouring.classes[rows]]}


def _classes(rows: Numbers, colouring: Colouring) -> Iterator[tuple[str, str, Numbers]]:
    classes = colouring.classes[rows]
    places, counts = np.unique(classes, return_counts=True)
    # The rarest are drawn last, and so on top. Sizes keep their order, with the items that have none at the bottom.
    for place in places[
        np.argsort((places + 1) % len(colouring.labels) if colouring.is_sizes else -counts, kind="stable")
    ]:
        yield colouring.labels[place], colouring.colours[place], rows[classes == place]


def _arrows(start: Floats, end: Floats, spans: Floats) -> Floats:
    """One broken line: each arrow's shaft, and the two strokes of its head."""
    along = (end - start) / spans
    length = np.linalg.norm(along, axis=1, keepdims=True)
    back = along / np.maximum(length, 1e-9) * np.minimum(length / 3, 0.03)
    side = np.cross(back, [0.1, 1, 0.1]) * 0.45
    return np.stack(
        [start, end, end - (back + side) * spans, end, end - (back - side) * spans, end * np.nan], axis=1
    ).reshape(-1, 3)


def _landmarks(selection: Selection) -> list[Figure]:
    """As annotations, which no point hides."""
    project = selection.project
    lexicon = open_lexicon(project.study.lexicon if project.study.lexicon in lexicon_names() else None)
    words = [word for word in LANDMARKS if word in lexicon.rows]
    vad = project.scales.from_unit(np.array([lexicon.point(word) for word in words]).reshape(-1, 3))
    return [
        {**dict(zip("xyz", point, strict=True)), "text": f"<b>{word}</b>", "showarrow": False, "captureevents": False}
        for word, point in zip(words, vad, strict=True)
    ]


def _heading(selection: Selection, drawn: Numbers, width: int) -> str:
    count, borrowed = len(selection.placed), " or ".join(selection.borrowed)
    parts = [
        selection.whose,
        f"Where people gave no {borrowed}, it is the model's" * bool(borrowed),
        f"A random {len(drawn):,} of {count:,}" * (len(drawn) < count),
    ]
    return "<br>".join(textwrap.wrap(". ".join(filter(None, parts)), width))


def space_chart(selection: Selection, colouring: Colouring, *, with_texts: bool = False) -> Chart:
    """Without texts, its points carry their item's id, for the page to ask for a text when it is hovered."""
    atlas, vad, arrows = selection.atlas, selection.values.vad, selection.show == "arrows"
    drawn = sample_of(atlas, selection.placed, MOST_ARROWS, MOST_ARROWS) if arrows else selection.drawn
    texts = texts_of(atlas.database, atlas.project, atlas.ids[drawn].tolist()) if with_texts else {}
    by_people, crowded = atlas.people.rated & (selection.show != "prelabels"), len(drawn) > CROWD
    traces = []
    for label, colour, rows in _classes(drawn, colouring):
        legend: Figure = {"name": plain(label, 60), "legendgroup": label}
        for place, rated in enumerate(np.unique(by_people[rows]).tolist()):
            own = rows[by_people[rows] == rated]
            # A circle is many triangles, and at this size it looks the same as a square.
            symbol = "diamond" if rated else "square" if crowded else "circle"
            marker = {"color": colour, "symbol": symbol, "size": 2 + rated if crowded or arrows else 4.5}
            if with_texts:
                hover: Figure = {
                    "hovertext": [hover_text(texts.get(item, HELD_BACK)) for item in atlas.ids[own].tolist()]
                }
            else:
                hover = {"hoverinfo": "none", "customdata": atlas.ids[own], "meta": {"label": label, "rated": rated}}
            traces.append(points(vad[own], marker=marker, showlegend=not place, **legend, **hover))
        if arrows:
            lines = _arrows(
                atlas.model.vad[rows], vad[rows], np.array([own.high - own.low for own in atlas.project.scales])
            )
            traces.append(
                points(
                    lines,
                    mode="lines",
                    line={"color": colour, "width": 3},
                    hoverinfo="skip",
                    showlegend=False,
                    **legend,
                )
            )
    legend = {
        "title": {"text": plain(colouring.title, 24)},
        "itemsizing": "constant",
        "tracegroupgap": 0,
        "font": {"size": 11},
    }
    settings = layout(
        _heading(selection, drawn, 90),
        HEIGHT,
        scene={**scene(atlas.project.scales), "annotations": _landmarks(selection)},
        showlegend=True,
        legend=legend,
    )
    return Chart("space", traces, settings, partial(_numbers, selection, colouring))


def projections_chart(selection: Selection, colouring: Colouring) -> Chart:
    """The items outside the selection stay as a grey ground."""
    atlas, vad, scales = selection.atlas, selection.values.vad, list(selection.project.scales)
    outside = ~np.isnan(vad[:, 0])
    outside[selection.rows] = False
    ground = ("not selected", GREY, sample_of(atlas, np.flatnonzero(outside), 3000, 3000))
    size = 2 if len(selection.drawn) > CROWD else 4
    traces = [
        {
            **{"type": "scatter", "mode": "markers", "x": vad[rows, across].round(2), "y": vad[rows, up].round(2)},
            "marker": {"color": colour, "size": size, "opacity": 0.2 if rows is ground[2] else 0.85},
            **{"name": plain(label), "showlegend": not place, **panel(place)},
        }
        for label, colour, rows in [ground, *_classes(selection.drawn, colouring)]
        for place, (across, up) in enumerate(PAIRS)
    ]
    panels = [(scale_axis(DIMENSIONS[x], scales[x]), scale_axis(DIMENSIONS[y], scales[y])) for x, y in PAIRS]
    settings = layout(
        _heading(selection, selection.drawn, 38),
        HEIGHT,
        dragmode="lasso",
        legend={"title": {"text": plain(colouring.title, 24)}},
        **grid(panels),
    )
    return Chart("projections", traces, settings, partial(_numbers, selection, colouring))


def _edges(scale: Scale, verdicts: Floats) -> Floats:
    """Where people's values are whole steps of a short scale, a bar is one step, which leaves no gaps."""
    steps, given = round((scale.high - scale.low) / scale.step), verdicts[~np.isnan(verdicts)]
    bars = steps if steps <= 20 and len(given) and (given == scale.nearest_step(given)).all() else 24
    return scale.from_unit((np.arange(bars + 2) - 0.5) / bars)


def histograms_chart(selection: Selection) -> Chart:
    """Of all the selected items. People's values and the model's are counted apart."""
    atlas, rows, scales = selection.atlas, selection.rows, selection.project.scales
    sides = {
        "model": (atlas.model, rows[~atlas.people.rated[rows]] if selection.show == "both" else rows),
        "people": (atlas.people.values, rows),
    }
    left_out = {"prelabels": "people", "verdicts": "model"}.get(selection.show)
    verdicts = atlas.people.values.vad[atlas.people.rated & (left_out != "people")]
    bins = list(map(_edges, scales, verdicts.T, strict=True))
    traces: list[Figure] = []
    table = []
    for (whose, (values, own)), colour in zip(sides.items(), PALETTE, strict=False):
        for place, (name, edges) in enumerate(zip(DIMENSIONS, bins, strict=True)):
            counts = np.histogram(values.vad[own, place], len(edges) - 1, (edges[0], edges[-1]))[0] * (
                whose != left_out
            )
            if counts.any():
                middles = (edges[:-1] + edges[1:]) / 2
                bars = {"type": "bar", "x": middles, "y": counts, "marker": {"color": colour}}
                traces.append({**bars, "name": whose, **panel(place)})
                table += [(whose, name, *bar) for bar in zip(edges[:-1], edges[1:], counts, strict=True)]
    panels = [
        (axis(name.capitalize(), range=edges[[0, -1]]), axis("Items", tickformat="~s"))
        for name, edges in zip(DIMENSIONS, bins, strict=True)
    ]
    # A legend would not fit.
    drawn = {trace["name"]: trace["marker"]["color"] for trace in traces}
    key = " ".join(f'<span style="color:{colour}">■</span> {whose}' for whose, colour in drawn.items())
    mode = "group" if selection.show == "arrows" else "stack"
    settings = layout(f"All selected items<br>{key}", HEIGHT, barmode=mode, bargap=0.08, dragmode=False, **grid(panels))
    return Chart(
        "histograms", traces, settings, partial(columns_of, ("whose", "dimension", "from", "to", "items"), table)
    )
