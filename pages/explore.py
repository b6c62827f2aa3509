"""Explore: the project in VAD space."""

import streamlit as st

from ..values import DIMENSIONS, counted
from ..workflows import explore, jobs
from ..workflows.plots import space_figure
from ..workflows.projects import open_database
from . import state
from .widgets import widget


def show() -> None:
    project = state.require_lead("see them here in valence, arousal and dominance").project
    points = explore.points(open_database(), project)
    job = jobs.latest_job(open_database(), project, "prelabel")
    under_way = job is not None and job.is_open
    if not len(points.ids):
        st.subheader("Nothing to plot yet")
        st.write("An item shows here once it has a pre-label or a rating.")
        if under_way:
            st.button("Look again", type="primary")
        else:
            state.link_to("review", "Rate some items")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = (
            f"A random sample of {len(points.ids):,} of {project.item_count:,} items"
            if points.is_sample
            else counted(len(points.ids), "item")
        )
        unused = " and ".join(name for name in DIMENSIONS if name not in project.study.dimensions)
        st.caption(
            f"{shown}. Dots are the model's pre-labels; diamonds are people's verdicts"
            f"{f', except in {unused}' * bool(unused)}. Drag to turn, and click a point to review it."
            + f" The texts of {counted(points.held_back, 'blind item')} are held back until they are rated."
            * bool(points.held_back)
        )
        if under_way:
            st.button("Show new pre-labels", type="tertiary", icon=":material/refresh:")
    figure = space_figure(points, project.scales).to_json()
    # Plotly's own styles are the document's, and would not reach into a shadow root.
    clicked = widget(
        "space",
        {"project": project.uid, "figure": figure},
        key=f"space_{project.uid}",
        isolated=False,
        event="clicked",
    )
    if clicked:
        st.session_state[state.ASKED_ITEM] = clicked
        state.go_to("review")
