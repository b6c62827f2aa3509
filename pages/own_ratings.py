"""My ratings: list and search one's own ratings, and open one to change it."""

from datetime import UTC, datetime

import pandas as pd
import streamlit as st

from ..values import DIMENSIONS, Decision
from ..workflows.projects import open_database
from ..workflows.review import own_ratings
from ..workflows.verdicts import NOT_RATED
from . import state

ROWS_A_PAGE = 200


def _row(text: str, own: Decision, dimensions: tuple[str, ...]) -> dict[str, object]:
    vad, emotions = own.answer or NOT_RATED
    return {
        "Text": text[:500],
        **{name.capitalize(): value for name, value in zip(DIMENSIONS, vad, strict=True) if name in dimensions},
        "Emotions": ", ".join(emotions or ()),
        "Kind": own.kind or f"flag: {own.note or 'no note'}",
        "When (UTC)": f"{datetime.fromtimestamp(own.sequence / 1e6, UTC):%Y-%m-%d %H:%M}",
    }


def show() -> None:
    member = state.require_member("find your own ratings here")
    st.title("My ratings")
    search, paging = st.columns([5, 1])
    letters = search.text_input("Search the texts, emotions and notes")
    page = paging.number_input("Page", 1, 10**6, key=f"page_{letters}")
    found = own_ratings(open_database(), member, letters, (page - 1) * ROWS_A_PAGE, ROWS_A_PAGE)
    if not found:
        st.write("Nothing found." if letters or page > 1 else "You have not rated anything here yet.")
        state.link_to("review", "Rate some items")
        return
    st.caption("The latest first. Click a row to change it on its card.")
    # A click refers to the rows as they were drawn. More ratings may have come in since.
    drawn = st.session_state.get("own_rows", [])
    st.session_state["own_rows"] = [own.item_id for _, own in found]
    table = st.dataframe(
        pd.DataFrame(_row(text, own, member.project.study.dimensions) for text, own in found),
        height=460 if len(found) > 12 else "auto",
        hide_index=True,
        column_config={"Text": st.column_config.TextColumn(width=400)},
        on_select="rerun",
        selection_mode="single-cell",
        placeholder="",
    )
    for row, _ in table.selection.cells:
        st.session_state[state.ASKED_ITEM] = drawn[row]
        state.go_to("review")
    if st.button("Change the first one", help="For the keyboard: search until the item comes first."):
        st.session_state[state.ASKED_ITEM] = found[0][1].item_id
        state.go_to("review")
