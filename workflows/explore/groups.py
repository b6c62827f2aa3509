"""Comparing the values of a column: by mean, interval and effect size, and by emotion profile."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.resampling import FEWEST_GROUPS, Numbers, Statistic, estimate, pooled, varying
from ...values import DIMENSIONS, Floats
from .atlas import WHOSE, Show
from .charts import Chart, Columns, axis, columns_of, grid, layout, named_axis, panel, plain
from .colours import PALETTE, emotion_colours
from .fields import EMPTY
from .selection import Selection

MOST_VALUES = 30


def _hedges_g(own: Floats, other: Floats) -> Floats:
    """Each is counts, sums and sums of squares."""
    (n, total, squares), (m, other_total, other_squares) = own, other
    spread = varying(squares - total**2 / n + other_squares - other_total**2 / m, squares + other_squares)
    return (total / n - other_total / m) / np.sqrt(spread / (n + m - 2)) * (1 - 3 / (4 * (n + m) - 9))


def _units(selection: Selection, rows: Numbers, classes: Numbers) -> tuple[Numbers, bool]:
    """What is resampled, and whether that is groups. Where each value is one group, only its items can be."""
    if (name := selection.atlas.name_of("group_key")) is None:
        return rows, False
    groups = selection.atlas.column(name)
    units = np.where(groups.among([EMPTY])[rows], -1 - rows, groups.codes[rows])
    shown = classes < MOST_VALUES
    one_each = len(np.unique(units[shown] * MOST_VALUES + classes[shown])) == len(np.unique(classes[shown]))
    return (rows, False) if one_each else (units, True)


@dataclass(frozen=True)
class Comparison:
    column: str
    whose: Show
    against: str | None
    labels: list[str]
    left_out: int
    """Rarer values. They count among the rest."""
    by_group: bool
    counts: Floats
    """(values, dimensions)."""
    means: Floats
    effects: Floats
    """These two are (values, dimensions, the figure and its 95% interval)."""
    emotions: tuple[str, ...]
    shares: Floats
    """(values, emotions): of the items with an answer on emotions."""

    def numbers(self) -> Columns:
        names = (
            "value",
            "dimension",
            "whose",
            "items",
            "mean",
            "mean_low",
            "mean_high",
            "g",
            "g_low",
            "g_high",
            "against",
        )
        rows = [
            (
                label,
                name,
                WHOSE[self.whose],
                int(self.counts[k, i]),
                *self.means[k, i],
                *self.effects[k, i],
                self.against or "the rest",
            )
            for i, name in enumerate(DIMENSIONS)
            for k, label in enumerate(self.labels)
            if self.counts[k, i]
        ]
        return columns_of(names, rows)


def compare(selection: Selection, column: str, whose: Show, against: str | None = None) -> Comparison | None:
    """`whose` is prelabels or verdicts. The effect size is Hedges' g, against one value or else all other items."""
    atlas, field = selection.atlas, selection.atlas.column(column)
    values = atlas.model if whose == "prelabels" else atlas.people.values
    rows = selection.rows[(values.codes[selection.rows] >= 0) | ~np.isnan(values.vad[selection.rows]).all(1)]
    if not (found := field.commonest(rows)):
        return None
    codes = sorted(
        found[:MOST_VALUES],
        key=lambda code: (
            0 if field.numbers is None else np.nan_to_num(field.numbers[np.argmax(field.codes == code)]),
            field.values[code].casefold(),
        ),
    )
    labels, width = [field.values[code] for code in codes], MOST_VALUES + 1
    places = np.full(len(field.values), MOST_VALUES)
    places[codes] = np.arange(len(codes))
    classes, against = places[field.codes[rows]], against if against in labels else None

    units, by_group = _units(selection, rows, classes)
    units, vad = pooled(units), values.vad[rows]
    cells, size, given = units * width + classes, (units.max() + 1) * width, ~np.isnan(vad)
    sums = np.array(
        [
            [np.bincount(cells, own, size) for own in term.T]
            for term in (given, np.nan_to_num(vad), np.nan_to_num(vad) ** 2)
        ]
    )
    sums = sums.reshape(3, len(DIMENSIONS), -1, width).transpose(0, 2, 3, 1)  # Terms, units, values, dimensions.

    def formula(*terms: Floats) -> Floats:
        whole = np.array(terms).reshape(3, -1, width, len(DIMENSIONS))
        own = whole[:, :, : len(labels)]
        other = whole.sum(2, keepdims=True) - own if against is None else own[:, :, [labels.index(against)]]
        return np.stack([own[1] / own[0], _hedges_g(own, other)], axis=1).reshape(own.shape[1], -1)

    estimates = estimate(Statistic([own.reshape(len(own), -1) for own in sums], formula), np.arange(sums.shape[1]))
    means, effects = np.array([(own.value, own.low, own.high) for own in estimates]).reshape(2, len(labels), -1, 3)
    present = sums[0] > 0
    few = present.sum(0)[: len(labels)] < FEWEST_GROUPS
    others = (
        (present.sum(1, keepdims=True) > present).sum(0)[: len(labels)] < FEWEST_GROUPS
        if against is None
        else few[labels.index(against)]
    )
    means[few, 1:] = effects[few | others, 1:] = np.nan

    emotions = atlas.project.emotions.names
    sets = np.bincount(
        classes * (len(values.sets) + 1) + values.codes[rows] + 1, minlength=width * (len(values.sets) + 1)
    )
    answered = sets.reshape(width, -1)[: len(labels), 1:]
    shares = answered @ values.naming(emotions)[:-1] / np.where(answered.any(1), answered.sum(1), np.nan)[:, None]
    counts = sums[0].sum(0)[: len(labels)]
    return Comparison(
        column, whose, against, labels, len(found) - len(labels), by_group, counts, means, effects, emotions, shares
    )


def _intervals(comparison: Comparison, name: str, figures: Floats, title: str, measure: str) -> Chart:
    used = [i for i in range(len(DIMENSIONS)) if comparison.counts[:, i].any()]
    labels = [
        f"{label[:28]} ({int(count):,})"
        for label, count in zip(comparison.labels, comparison.counts.max(1), strict=True)
    ]
    traces, panels = [], []
    for place, i in enumerate(used):
        value, low, high = figures[:, i].T
        bars = {"array": high - value, "arrayminus": value - low, "width": 0, "color": PALETTE[0]}
        dots = {
            "type": "scatter",
            "mode": "markers",
            "marker": {"color": PALETTE[0], "size": 8},
            "hovertemplate": "%{x:.2f}<extra></extra>",
        }
        traces.append({**dots, "x": value, "y": list(range(len(labels))), "error_x": bars, **panel(place)})
        names = named_axis("" if place else f"{comparison.column} (items)", labels, downwards=True)
        panels.append(
            (axis(measure.format(DIMENSIONS[i]), zeroline=name != "means"), {**names, "showticklabels": not place})
        )
    heading = f"{WHOSE[comparison.whose]}: {title}, with 95% intervals by {'group' if comparison.by_group else 'item'}"
    return Chart(
        name,
        traces,
        layout(heading, 110 + 22 * len(labels), dragmode=False, **grid(panels, across=True, gap=0.1)),
        comparison.numbers,
    )


def means_chart(comparison: Comparison) -> Chart:
    return _intervals(comparison, "means", comparison.means, "means", "Mean {}")


def effects_chart(comparison: Comparison) -> Chart:
    title = f"effect sizes against {plain(comparison.against or 'the rest')}"
    return _intervals(comparison, "effect-sizes", comparison.effects, title, "Hedges' g, {}")


def profile_chart(comparison: Comparison) -> Chart:
    """A disc's area is the share of a value's items that have the emotion."""
    shares, labels, colours = comparison.shares, comparison.labels, emotion_colours(comparison.emotions)
    filled = np.nan_to_num(shares)
    traces = [
        {
            **{"type": "scatter", "mode": "markers", "x": [i] * len(labels), "y": list(range(len(labels)))},
            "marker": {"color": colours[name], "size": 26 * np.sqrt(filled[:, i] / max(filled.max(), 1e-9))},
            **{"hovertext": [f"{plain(name)}: {own:.1%}" for own in filled[:, i]], "hoverinfo": "text"},
        }
        for i, name in enumerate(comparison.emotions)
    ]
    heading = (
        f"{WHOSE[comparison.whose]}: the share of items with each emotion. The largest disc is {filled.max():.0%}."
    )
    axes = {
        "xaxis": {**named_axis("Emotion", comparison.emotions), "tickangle": -45},
        "yaxis": named_axis(comparison.column, labels, downwards=True),
    }
    rows = [
        (label, name, WHOSE[comparison.whose], shares[k, i])
        for k, label in enumerate(labels)
        for i, name in enumerate(comparison.emotions)
    ]
    numbers = partial(columns_of, ("value", "emotion", "whose", "share"), rows)
    return Chart("emotion-profile", traces, layout(heading, 150 + 28 * len(labels), dragmode=False, **axes), numbers)
