"""Following V, A and D along a date or an order."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...core.resampling import Numbers
from ...values import DIMENSIONS, AffectoryError, Floats
from .atlas import WHOSE, Show
from .charts import Chart, axis, columns_of, grid, layout, panel, plain, scale_axis
from .colours import PALETTE
from .selection import Selection

MOST_POINTS = 150


def _means(along: Floats, vad: Floats) -> pd.DataFrame:
    """A point for each place. Where there are too many, neighbouring places share one."""
    distinct, places = np.unique(along, return_inverse=True)
    table = pd.DataFrame(vad, columns=list(DIMENSIONS)).assign(along=along)
    grouped = table.groupby(places * min(MOST_POINTS, len(distinct)) // len(distinct))
    return grouped.mean().assign(items=grouped.size())


def trend_chart(
    selection: Selection, along: str, whose: Show, per: str | None = None, lines: Sequence[str] = ()
) -> Chart | None:
    """A line for each of these values of `per`, or one for all items."""
    atlas, field = selection.atlas, selection.atlas.column(along)
    if (places := field.numbers) is None:
        raise AffectoryError(
            f"The column {along!r} holds neither numbers nor dates written as 2027-01-31. Choose another."
        )
    vad, rows = (atlas.model if whose == "prelabels" else atlas.people.values).vad, selection.rows
    rows = rows[~np.isnan(places[rows]) & ~np.isnan(vad[rows]).all(1)]
    parts: dict[str, Numbers] = (
        {own: rows[atlas.column(per).among([own])[rows]] for own in lines} if per else {"all": rows}
    )
    used = [i for i in range(len(DIMENSIONS)) if not np.isnan(vad[rows, i]).all()]
    traces, table = [], []
    for (label, own), colour in zip(parts.items(), PALETTE, strict=False):
        if not len(own):
            continue
        means = _means(places[own], vad[own])
        x = (
            pd.to_datetime(means["along"], unit="ms").dt.strftime("%Y-%m-%d %H:%M:%S")
            if field.is_dates
            else means["along"]
        )
        style = {
            "type": "scatter",
            "mode": "lines+markers",
            "line": {"color": colour, "width": 1.5},
            "marker": {"size": 4},
        }
        for place, i in enumerate(used):
            legend = {"name": plain(label), "legendgroup": label, "showlegend": not place}
            traces.append({**style, **legend, "x": x.tolist(), "y": means[DIMENSIONS[i]].to_numpy(), **panel(place)})
        table += [
            (label, WHOSE[whose], at, *row) for at, row in zip(x, means[["items", *DIMENSIONS]].to_numpy(), strict=True)
        ]
    if not traces:
        return None
    across = axis(along, type="date" if field.is_dates else "linear")
    scales = list(atlas.project.scales)
    panels = [
        ({**across, **({"matches": "x"} if place else {})}, scale_axis(DIMENSIONS[i], scales[i]))
        for place, i in enumerate(used)
    ]
    legend = {"title": {"text": plain(per or "")}, "tracegroupgap": 0}
    settings = layout(
        f"{WHOSE[whose]}: means", 40 + 170 * len(used), showlegend=bool(per), legend=legend, **grid(panels)
    )
    return Chart(
        "trend", traces, settings, partial(columns_of, ("line", "whose", "along", "items", *DIMENSIONS), table)
    )
