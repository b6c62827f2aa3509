"""A chart: a Plotly figure as plain data, and the numbers behind it. Plotly's own classes are too slow for a filter."""

import html
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...storage.files.table import Column
from ...storage.files.writing import write_table
from ...values import DIMENSIONS, Scale, Scales

Figure = dict[str, Any]
Columns = Mapping[str, Sequence[Any] | np.ndarray]
CONFIG = {"displaylogo": False, "showSendToCloud": False}
HOVER_CHARACTERS = 400


def plain(text: str, most: int = 40) -> str:
    """Plotly reads every label as HTML."""
    return html.escape(text if len(text) <= most else text[: most - 1] + "…", quote=False)


def hover_text(text: str) -> str:
    return "<br>".join(plain(line, 80) for line in textwrap.wrap(text[:HOVER_CHARACTERS], 60))


def axis(title: str, **settings: Any) -> Figure:
    return {"title": {"text": plain(title, 60), "standoff": 4}, "automargin": True, "zeroline": False, **settings}


def scale_axis(name: str, scale: Scale) -> Figure:
    return axis(name.capitalize(), range=scale.from_unit([-0.04, 1.04]))


def named_axis(title: str, labels: Sequence[str], *, downwards: bool = False) -> Figure:
    """By place, as Plotly would take a label such as 2020 for a number."""
    ends = [-0.6, len(labels) - 0.4]
    return axis(
        title,
        tickvals=list(range(len(labels))),
        ticktext=list(map(plain, labels)),
        range=ends[:: -1 if downwards else 1],
    )


def layout(title: str, height: int, **settings: Any) -> Figure:
    """`title` says whose values the chart shows."""
    heading = {
        "text": title,
        "font": {"size": 12},
        "x": 0.01,
        "xanchor": "left",
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 16 if "<br>" in title else 6},
    }
    margin = {"l": 10, "r": 10, "b": 10, "t": 30 + 16 * title.count("<br>")}
    return {
        "title": heading,
        "height": height,
        "margin": margin,
        "template": {"layout": {}},
        "showlegend": False,
        **settings,
    }


def scene(scales: Scales) -> Figure:
    axes = {
        f"{letter}axis": {
            "title": {"text": name.capitalize()},
            "range": scale.from_unit([-0.03, 1.03]),
            "showspikes": False,
        }
        for letter, name, scale in zip("xyz", DIMENSIONS, scales, strict=True)
    }
    return {**axes, "aspectmode": "cube", "camera": {"eye": {"x": 0.6, "y": -2.3, "z": 0.85}, "center": {"z": -0.15}}}


def points(vad: np.ndarray, **settings: Any) -> Figure:
    return {"type": "scatter3d", "mode": "markers", **dict(zip("xyz", vad.T.round(3), strict=True)), **settings}


def panel(place: int) -> Figure:
    """Puts a trace in one of a grid's panels."""
    return {"xaxis": f"x{place + 1 if place else ''}", "yaxis": f"y{place + 1 if place else ''}"}


def grid(panels: Sequence[tuple[Figure, Figure]], *, across: bool = False, gap: float = 0.3) -> Figure:
    """Layout settings for panels, each with its two axes, below or beside each other."""
    shape = (
        {"rows": 1, "columns": len(panels), "xgap": gap} if across else {"rows": len(panels), "columns": 1, "ygap": gap}
    )
    axes = {
        f"{letter}axis{place + 1 if place else ''}": own
        for place, pair in enumerate(panels)
        for letter, own in zip("xy", pair, strict=True)
    }
    return {"grid": {**shape, "pattern": "independent"}, **axes}


def columns_of(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Columns:
    cells = list(zip(*rows, strict=True)) or [()] * len(names)
    return {
        name: own if own and isinstance(own[0], str) else np.array(own) for name, own in zip(names, cells, strict=True)
    }


@dataclass(frozen=True)
class Chart:
    name: str
    data: Sequence[Figure]
    layout: Figure
    numbers: Callable[[], Columns]

    def json(self) -> str:
        return msgspec.json.encode(
            {"data": self.data, "layout": self.layout}, enc_hook=lambda own: own.tolist()
        ).decode()

    def figure(self) -> Any:
        import plotly.graph_objects as go

        return go.Figure(msgspec.json.decode(self.json()))

    def write_html(self, path: Path) -> None:
        """One file that needs no network."""
        self.figure().update_layout(height=None).write_html(path, CONFIG, include_plotlyjs=True)

    def write_numbers(self, path: Path) -> None:
        columns, cells = [], []
        for name, own in self.numbers().items():
            numeric = isinstance(own, np.ndarray) and own.dtype.kind in "fiu"
            columns.append(Column(name, "number" if numeric else "text"))
            cells.append(
                [None if cell != cell else cell for cell in np.round(own, 4).tolist()] if numeric else list(own)
            )
        write_table(path, columns, [cells])
