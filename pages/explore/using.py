"""The selection as a table, and what can be done with it."""

import streamlit as st

from ...values import AffectoryError, counted
from ...workflows.explore.selection import Selection
from ...workflows.explore.similar import get_ready
from ...workflows.explore.texts import item_table, item_text
from ...workflows.export import ExportOptions, export
from .. import state
from ..export import FORMATS
from ..web.downloads import prepared
from ..widgets import notice, widget
from .controls import chosen

ROWS_A_PAGE = 100


def actions(selection: Selection) -> None:
    project, empty = selection.project, not len(selection.rows)
    if st.button("Review these", disabled=empty):
        if not selection.send_to_review(state.user().id):
            state.tell_and_rerun("These are all blind items, which come up only in the queue.")
        st.session_state[state.SENT] = project.uid
        state.go_to("review")
    if st.button("Put first in the queue", disabled=empty):
        state.tell_and_rerun(
            f"{counted(selection.put_first(), 'item')} that still need ratings now come first, for everyone."
        )
    with st.popover("Save or export", disabled=empty):
        with st.form("saving", border=False):
            name = st.text_input("Name of the selection")
            if st.form_submit_button("Save"):
                try:
                    selection.save(name)
                except AffectoryError as error:
                    notice(error, "error")
                else:
                    state.tell_and_rerun(f"Saved as {name.strip()!r}. It is under More, and on the Export page.")
        ending = st.radio("Format", FORMATS, format_func=FORMATS.__getitem__, horizontal=True)
        if st.button("Download the selection", icon=":material/download:"):
            with prepared(f"{project.name}-selection.{ending}", state.user()) as file:
                notes = export(selection.atlas.database, project, file.path, ExportOptions(ids=selection.keys()))
            widget("download", {"url": file.url}, key="download")
            for note in notes:
                notice(note)


def table(selection: Selection) -> None:
    if not (pages := -(-len(selection.rows) // ROWS_A_PAGE)):
        return
    above = st.container(horizontal=True, vertical_alignment="center")
    page = (
        above.number_input("Page of the table", 1, pages, width=140, label_visibility="collapsed") if pages > 1 else 1
    )
    rows = selection.rows[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE]
    shown = item_table(selection.atlas, selection.show, rows)
    picked = st.dataframe(
        shown,
        hide_index=True,
        column_config={"text": st.column_config.TextColumn(width="large")},
        placeholder="",
        on_select="rerun",
        selection_mode="single-row",
        key=f"table_{hash(rows.tobytes())}",
    )["selection"]["rows"]
    item = int(shown.index[picked[0]]) if picked else 0
    text = item_text(selection.atlas.database, selection.project, item) if item else None
    was_read = text is not None and selection.atlas.model.codes[selection.atlas.rows_of([item])[0]] >= 0
    with above:
        st.caption(f"of {pages:,} pages. " * (pages > 1) + "Tick a row to", width="content")
        if st.button("Find texts like it", disabled=not was_read):
            chosen(selection.project)["like"] = item
            st.rerun()
        if st.button("Take it apart", disabled=text is None):
            st.session_state[state.TEXT] = text
            state.go_to("one-text")
        if st.button("Review it", disabled=text is None):
            state.review_item(item)
    if was_read:
        get_ready(selection.atlas, item)
