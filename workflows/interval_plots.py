"""Figures with their intervals, as dot plots and curves."""

import html
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from ..core.statistics import Estimate
from ..values import DIMENSIONS
from .figures import Figures

# Okabe and Ito's colours, each with its own shape.
MARKERS = (("#0072b2", "circle"), ("#e69f00", "diamond"), ("#009e73", "square"))


def _bars(estimates: Sequence[Estimate]) -> dict[str, object]:
    above, below = [own.high - own.value for own in estimates], [own.value - own.low for own in estimates]
    return {"array": above, "arrayminus": below, "width": 0}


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
            error_x=_bars(list(known.values())),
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


def _lines(series: Mapping[str, Mapping[int, float]], across: str, up: str) -> go.Figure:
    traces = [
        go.Scatter(
            x=list(own),
            y=list(own.values()),
            name=name,
            mode="lines+markers",
            marker={"color": colour, "symbol": symbol, "size": 8},
        )
        for (name, own), (colour, symbol) in zip(series.items(), MARKERS, strict=False)
    ]
    axes = {"xaxis": {"title": across}, "yaxis": {"title": up, "rangemode": "tozero"}}
    return go.Figure(traces, {**axes, "height": 260, "margin": {"t": 10, "b": 10}, "showlegend": True})


def curve_figure(curve: Mapping[int, Mapping[str, Figures]]) -> go.Figure | None:
    """The error against the number of ratings that were learnt from."""
    errors = {
        name: {size: found for size, own in curve.items() if name in own and (found := own[name].known("error"))}
        for name in DIMENSIONS
    }
    if not (errors := {name: own for name, own in errors.items() if own}):
        return None
    values = {name: {size: one.value for size, one in own.items()} for name, own in errors.items()}
    figure = _lines(values, "Ratings adapted to", "Mean error on blind ratings")
    for trace, own in zip(figure.data, errors.values(), strict=True):
        trace.error_y = _bars(list(own.values()))
    return figure.update_xaxes(type="category")


def loss_figure(losses: Sequence[tuple[float, float]]) -> go.Figure:
    series = zip(("training", "held out"), zip(*losses, strict=True), strict=True)
    return _lines({name: dict(enumerate(own, 1)) for name, own in series}, "Epoch", "Loss").update_xaxes(dtick=1)
