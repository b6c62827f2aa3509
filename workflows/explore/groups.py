"""Comparing the values of a column: by mean, interval and effect size, and by emotion profile."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.resampling import FEWEST_GROUPS, Numbers, Statistic, estimate, pooled, varying
from ...values import DIMENSIONS, Floats
from .atlas import WHOSE, Show, Values
from .charts import Chart, Columns, axis, columns_of, grid, layout, named_axis, panel, plain
from .colours import PALETTE, emotion_colours
from .fields import EMPTY, Field
from .selection import Selection

MOST_VALUES = 30
CLASSES = MOST_VALUES + 1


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


def _in_order(field: Field, codes: list[int]) -> list[int]:
    """Numbers and dates by size, and others by the alphabet."""
    if (numbers := field.numbers) is None:
        return sorted(codes, key=lambda code: field.values[code].casefold())
    return [codes[i] for i in np.argsort([numbers[np.argmax(field.codes == code)] for code in codes], kind="stable")]


def _sums(vad: Floats, units: Numbers, classes: Numbers) -> Floats:
    """(count, sum and sum of squares; units; classes; dimensions). The last class is the rarer values."""
    cells, filled = units * CLASSES + classes, np.nan_to_num(vad)
    size = (units.max() + 1) * CLASSES
    sums = [[np.bincount(cells, own, size) for own in term.T] for term in (~np.isnan(vad), filled, filled**2)]
    return np.reshape(sums, (3, len(DIMENSIONS), -1, CLASSES)).transpose(0, 2, 3, 1)


def _estimates(sums: Floats, count: int, against: int | None) -> tuple[Floats, Floats]:
    """The means and effect sizes of the first `count` classes. One that few units have gets no interval."""

    def others(own: Floats) -> Floats:
        """Classes are the axis before the last."""
        return own.sum(-2, keepdims=True) - own[..., :count, :] if against is None else own[..., [against], :]

    def formula(*terms: Floats) -> Floats:
        whole = np.reshape(terms, (3, -1, CLASSES, len(DIMENSIONS)))
        own = whole[:, :, :count]
        return np.stack([own[1] / own[0], _hedges_g(own, others(whole))], axis=1).reshape(own.shape[1], -1)

    found = estimate(Statistic([own.reshape(len(own), -1) for own in sums], formula), np.arange(sums.shape[1]))
    means, effects = np.reshape([(own.value, own.low, own.high) for own in found], (2, count, -1, 3))
    few, few_others = ((own > 0).sum(0) < FEWEST_GROUPS for own in (sums[0, :, :count], others(sums[0])))
    means[few, 1:] = effects[few | few_others, 1:] = np.nan
    return means, effects


def _shares(values: Values, rows: Numbers, classes: Numbers, emotions: tuple[str, ...]) -> Floats:
    width = len(values.sets) + 1
    counts = np.bincount(classes * width + values.codes[rows] + 1, minlength=CLASSES * width)
    answered = counts.reshape(CLASSES, width)[:, 1:]
    return answered @ values.naming(emotions)[:-1] / np.where(answered.any(1), answered.sum(1), np.nan)[:, None]


def compare(selection: Selection, column: str, whose: Show, against: str | None = None) -> Comparison | None:
    """`whose` is prelabels or verdicts. The effect size is Hedges' g, against one value or else all other items."""
    atlas, field = selection.atlas, selection.atlas.column(column)
    values, emotions = atlas.model if whose == "prelabels" else atlas.people.values, atlas.project.emotions.names
    rows = selection.rows[(values.codes[selection.rows] >= 0) | ~np.isnan(values.vad[selection.rows]).all(1)]
    if not (found := field.commonest(rows)):
        return None
    codes = _in_order(field, found[:MOST_VALUES])
    labels, count, places = [field.values[code] for code in codes], len(codes), np.full(len(field.values), MOST_VALUES)
    places[codes] = np.arange(count)
    classes, against = places[field.codes[rows]], against if against in labels else None
    units, by_group = _units(selection, rows, classes)
    sums = _sums(values.vad[rows], pooled(units), classes)
    return Comparison(
        column,
        whose,
        against,
        labels,
        len(found) - count,
        by_group,
        sums[0].sum(0)[:count],
        *_estimates(sums, count, None if against is None else labels.index(against)),
        emotions,
        _shares(values, rows, classes, emotions)[:count],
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
            "marker": {"color": colours[name], "size": 26 * np.sqrt(filled[:, i] / filled.max(initial=1e-9))},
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
