"""Explore: one selection of the project's items, in VAD space, by group, along time and as a table."""

import streamlit as st

from ...values import counted
from ...workflows import jobs
from ...workflows.explore.atlas import open_atlas
from ...workflows.explore.selection import Selection
from ...workflows.projects import open_database
from .. import state
from ..charts import load_plotly
from . import controls, using, views


def _summary(selection: Selection) -> str:
    total, count, unplaced = (
        selection.project.item_count,
        len(selection.rows),
        len(selection.rows) - len(selection.placed),
    )
    return (
        counted(total, "item") if count == total else f"{count:,} of {counted(total, 'item')}"
    ) + f", {unplaced:,} with no values yet" * bool(unplaced)


def _notes(held_back: int) -> str:
    return (
        "Dots are the model's pre-labels and diamonds people's verdicts. "
        "Click a point to review it, or draw a lasso in a projection."
        + f" The texts of {counted(held_back, 'blind item')} are held back until they are rated."
        * bool(held_back)
    )


def show() -> None:
    project = state.require_lead("see them here in valence, arousal and dominance").project
    load_plotly()
    atlas = open_atlas(open_database(), project)
    job = jobs.latest_job(open_database(), project, "prelabel")
    under_way = job is not None and job.is_open
    if not atlas.prelabel_count and not atlas.people.rated.any():
        st.subheader("Nothing to plot yet")
        st.write("An item shows here once it has a pre-label or a rating.")
        if under_way:
            st.button("Look again", type="primary")
        else:
            state.link_to("review", "Rate some items")
        return

    criteria, colouring = controls.choose(atlas)
    selection = Selection(atlas, criteria)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(key="count", width="content"):
            st.text(_summary(selection))
        controls.reminders(atlas, criteria)
        if under_way:
            st.button("Show new pre-labels", type="tertiary", icon=":material/refresh:")
        st.space("stretch")
        using.actions(selection)
    space, groups, trends = st.tabs(
        ["Space", "Compare groups", "Follow over time"], on_change="rerun", key="explore_tab"
    )
    notes = None
    if space.open:
        with space:
            views.space(selection, colouring)
            notes = st.empty()
    if groups.open:
        with groups:
            views.groups(selection)
    if trends.open:
        with trends:
            views.trends(selection)
    using.table(selection)
    if notes:
        notes.caption(_notes(atlas.count_held_back()))
