"""Drawing a chart, with the files that it can be saved as."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from ..workflows.explore.charts import Chart
from . import state
from .web.downloads import prepared
from .widgets import widget


def load_plotly() -> None:
    with st.container(key="unseen"):
        widget("plot/library", {}, key="plotly")


def draw(
    chart: Chart | None, key: str, *, project: str | None = None, for_file: Callable[[], Chart] | None = None
) -> Any:
    """Gives what the person did: a `lasso`, or, with a `project`, a clicked `item`. `for_file` is the chart as HTML."""
    if chart is None:
        return {}
    in_3d = "scene" in chart.layout
    settings = {
        "key": key,
        "name": chart.name,
        "about": f"{chart.name}: {re.sub('<.*?>', ' ', chart.layout['title']['text'])}",
        "figure": chart.json(),
        "height": chart.layout["height"],
        "formats": ["png", "csv", "html" if in_3d else "svg"],
        "lasso": chart.layout.get("dragmode") == "lasso",
        "project": project,
    }
    # Plotly's own styles are the document's, and would not reach into a shadow root.
    event = widget("plot/plot", settings, key=key, isolated=False, event="event") or {}
    if (ending := event.get("save")) in ("csv", "html"):
        with prepared(f"{chart.name}.{ending}", state.user()) as file:
            if ending == "csv":
                chart.write_numbers(file.path)
            else:
                (for_file() if for_file else chart).write_html(file.path)
        widget("download", {"url": file.url}, key="download")
    return event
