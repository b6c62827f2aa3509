"""Plotly figures."""

import html
import zlib

import numpy as np
import plotly.graph_objects as go
from plotly.colors import qualitative

from ..values import DIMENSIONS, Scales
from .explore import NO_EMOTION, Points

# Related emotions share a hue.
_COLOURS = {
    **{"joy": "#f2b705", "amusement": "#d9c94a", "excitement": "#ff9419", "pride": "#b8860b"},
    **{"love": "#f265a8", "caring": "#f5a3c7", "desire": "#c2378a", "gratitude": "#23a86b"},
    **{"admiration": "#7cc242", "approval": "#9fd6a0", "optimism": "#4d8f2a", "relief": "#52d6b0"},
    **{"surprise": "#12bfe0", "curiosity": "#0f8f9c", "realization": "#8ad3e0", "confusion": "#6b93a3"},
    **{"sadness": "#2f6fe0", "grief": "#3949ab", "disappointment": "#7ba7f0", "remorse": "#5b7ab8"},
    **{"fear": "#8b3fd1", "nervousness": "#bb8df0", "embarrassment": "#9c6b9e"},
    **{"anger": "#e02f2f", "annoyance": "#f0805f", "disapproval": "#b05a48", "disgust": "#80752b"},
    **{"neutral": "#9a9aa8", NO_EMOTION: "#70707c"},
}


def colour_of(emotion: str) -> str:
    return _COLOURS.get(emotion) or qualitative.Dark24[zlib.crc32(emotion.encode()) % len(qualitative.Dark24)]


def space_figure(points: Points, scales: Scales) -> go.Figure:
    """Points carry their item's id and no text."""
    names, counts = np.unique(points.emotions, return_counts=True)
    size = 5 if len(points.ids) < 2000 else 2.5
    traces = []
    for name in names[np.argsort(-counts, kind="stable")]:
        own = points.emotions == name
        for place, rated in enumerate(np.unique(points.rated[own])):
            rows = own & (points.rated == rated)
            x, y, z = points.vad[rows].T.astype(np.float32)
            marker = {
                "color": colour_of(name),
                "size": size,
                "symbol": "diamond" if rated else "circle",
                "opacity": 0.9,
            }
            # Plotly reads a name as HTML.
            legend = {"name": html.escape(name, quote=False), "legendgroup": name, "showlegend": place == 0}
            meta = {"emotion": name, "rated": bool(rated)}
            traces.append(
                go.Scatter3d(
                    x=x,
                    y=y,
                    z=z,
                    customdata=points.ids[rows].tolist(),
                    mode="markers",
                    marker=marker,
                    meta=meta,
                    **legend,
                )
            )
    axes = {
        f"{axis}axis": {"title": name.capitalize(), "range": scale.from_unit([-0.03, 1.03]).tolist()}
        for axis, name, scale in zip("xyz", DIMENSIONS, scales, strict=True)
    }
    scene = {
        **axes,
        "aspectmode": "cube",
        "camera": {"eye": {"x": 0.6, "y": -1.95, "z": 0.65}, "center": {"z": -0.17}},
    }
    layout = {
        "scene": scene,
        "template": "none",
        "uirevision": "kept",
        "showlegend": True,
        "legend": {"itemsizing": "constant", "tracegroupgap": 0},
    }
    return go.Figure(traces, {**layout, "margin": dict.fromkeys("lrtb", 0)})
