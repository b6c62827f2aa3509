"""What several pages draw: tables of figures, charts, and a job's progress."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from ..storage.db.jobs import Job
from ..workflows.figures import Row, filled_columns


def table(rows: list[Row]) -> None:
    st.dataframe(pd.DataFrame(filled_columns(rows)), hide_index=True, height="content")


def chart(figure: go.Figure | None) -> None:
    if figure:
        config = {"displaylogo": False, "showSendToCloud": False, "modeBarButtons": [["toImage"]]}
        st.plotly_chart(figure, height=figure.layout.height, config=config)


def _time_left(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def job_progress(job: Job, title: str) -> None:
    left = "" if job.seconds_left is None else f", about {_time_left(job.seconds_left)} left"
    told = f"{job.done:,} of {job.total:,}{left}" if job.total else "starting"
    st.progress(min(job.done / max(job.total, 1), 1.0), f"{title}  \n{told}")
