"""The part of the Quality page where the lead sets ratings aside."""

import pandas as pd
import streamlit as st

from ..storage.db.projects import Project
from ..values import counted
from ..workflows import exclusion
from ..workflows.export import annotators
from ..workflows.projects import open_database
from . import state


def show(project: Project) -> None:
    database = open_database()
    st.caption(
        "What is set aside leaves verdicts, statistics, learning and exports, and its items go back in the queue. "
        "Name an annotator, a period, or one item's rating."
    )
    with st.form(f"exclude_{project.uid}"):
        who, start, end, which = st.columns(4)
        chosen = {
            "annotator": who.selectbox("Annotator", annotators(database, project), None, placeholder="Anyone"),
            "since": start.text_input("From (UTC)", placeholder="2026-03-01").strip() or None,
            "until": end.text_input("Until (UTC)", placeholder="2026-03-02 14:30").strip() or None,
            "item": which.text_input("Item's id", placeholder="Any") or None,
        }
        reason = st.text_input("Reason, for the datasheet")
        if st.form_submit_button("Set aside", type="primary"):
            added = exclusion.set_aside(database, project, reason, number=None, **chosen)
            state.tell_and_rerun(f"Set aside {counted(added.rating_count, 'rating')}.")
    if found := {own.id: own for own in exclusion.all_exclusions(database, project)}:
        what = {number: exclusion.described(own, own.annotator) for number, own in found.items()}
        rows = ({"What": what[own.id], "Ratings": own.rating_count, "Reason": own.reason} for own in found.values())
        st.dataframe(pd.DataFrame(rows), hide_index=True)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            number = st.selectbox("Exclusion", what, format_func=lambda own: f"{own}. {what[own]}")
            if st.button("Take back"):
                exclusion.take_back(database, project, number)
                state.tell_and_rerun("Those ratings count again.")
