"""Figures with their intervals, as dot plots."""

import html
from collections.abc import Mapping

import plotly.graph_objects as go

from .figures import Figures

# Okabe and Ito's colours, each with its own shape.
MARKERS = (("#0072b2", "circle"), ("#e69f00", "diamond"), ("#009e73", "square"))


def interval_figure(series: Mapping[str, Mapping[str, Figures]], measure: str, title: str) -> go.Figure | None:
    """A row for each name and a colour for each series. None if there is no figure to draw."""
    rows = list(dict.fromkeys(name for own in series.values() for name in own if own[name].known(measure)))
    if not rows:
        return None
    figure = go.Figure()
    for place, ((label, own), (colour, symbol)) in enumerate(zip(series.items(), MARKERS, strict=False)):
        known = {rows.index(name): found for name in own if (found := own[name].known(measure))}
        figure.add_scatter(
            x=[one.value for one in known.values()],
            y=[row + (place - (len(series) - 1) / 2) * 0.25 for row in known],
            error_x={
                "array": [one.high - one.value for one in known.values()],
                "arrayminus": [one.value - one.low for one in known.values()],
                "width": 0,
            },
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
            name=label,
            hovertemplate="%{x:.2f}",
        )
    # Plotly reads a label as HTML.
    labels = {"tickvals": list(range(len(rows))), "ticktext": [html.escape(name, quote=False) for name in rows]}
    return figure.update_layout(
        xaxis={"title": title, "rangemode": "tozero", "showgrid": True, "zeroline": True},
        yaxis={**labels, "range": [len(rows) - 0.5, -0.5], "showgrid": False, "zeroline": False},
        height=90 + 15 * len(series) * len(rows),
        margin={"t": 10, "b": 10},
        showlegend=True,
    )
