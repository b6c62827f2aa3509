"""The three views of the selection."""

import pandas as pd
import streamlit as st

from ...values import counted
from ...workflows.explore import groups as comparing
from ...workflows.explore.atlas import Show
from ...workflows.explore.colours import PALETTE, Colouring
from ...workflows.explore.selection import Selection
from ...workflows.explore.space import histograms_chart, projections_chart, space_chart
from ...workflows.explore.trends import trend_chart
from .. import state
from ..charts import draw
from .controls import MOST_OFFERED, kept, projections_key

SIDES: dict[Show, str] = {"prelabels": "The model's pre-labels", "verdicts": "People's verdicts"}
NO_COLUMNS = "The items have no other columns. Import a file with some, such as a condition, a writer or a date."
NO_VALUES = "No selected item has such values."


def space(selection: Selection, colouring: Colouring) -> None:
    project = selection.project
    # Made before any is sent, so that the browser draws them in one go.
    in_3d, flat, counts = (
        space_chart(selection, colouring),
        projections_chart(selection, colouring),
        histograms_chart(selection),
    )
    left, middle, right = st.columns([5.6, 2.3, 2.1], gap="xsmall")
    with left:
        done = draw(
            in_3d,
            f"space_{project.uid}",
            project=project.uid,
            for_file=lambda: space_chart(selection, colouring, with_texts=True),
        )
    with middle:
        draw(flat, projections_key(project))
    with right:
        draw(counts, f"histograms_{project.uid}")
    if "item" in done:
        state.review_item(done["item"])


def _whose(selection: Selection) -> Show:
    """Statistics never mix the two. The choice starts at whichever most of the items show."""
    people = selection.show != "prelabels" and (selection.show != "both" or selection.atlas.people.rated.mean() >= 0.5)
    return st.selectbox(
        "Values", SIDES, int(people), SIDES.__getitem__, **kept(selection.project, f"whose_{selection.show}")
    )


def groups(selection: Selection) -> None:
    atlas, project = selection.atlas, selection.project
    if not atlas.columns:
        st.write(NO_COLUMNS)
        return
    with st.container(horizontal=True):
        column = st.selectbox("Compare the values of", atlas.columns, **kept(project, "compared"))
        whose, field = _whose(selection), atlas.column(column)
        offered = sorted(field.values[code] for code in field.commonest(selection.rows)[: comparing.MOST_VALUES])
        against = st.selectbox("Effect sizes against", offered, None, placeholder="The rest")
    if (comparison := comparing.compare(selection, column, whose, against)) is None:
        st.write(NO_VALUES)
        return
    if comparison.left_out:
        st.caption(f"These are the commonest values. {counted(comparison.left_out, 'other')} count among the rest.")
    if comparison.counts.any():
        draw(comparing.means_chart(comparison), "means")
        draw(comparing.effects_chart(comparison), "effects")
        st.caption(f"An interval takes five or more {'groups' if comparison.by_group else 'items'}.")
    if (comparison.shares > 0).any():
        draw(comparing.profile_chart(comparison), "profile")
    with st.expander("The figures"):
        st.dataframe(pd.DataFrame(comparison.numbers()).round(3), hide_index=True)


def trends(selection: Selection) -> None:
    atlas, project = selection.atlas, selection.project
    if not (names := list(atlas.columns)):
        st.write(NO_COLUMNS)
        return
    timed = next((name for name in names if any(own in name.lower() for own in ("date", "time", "day"))), None)
    along, per = timed or atlas.name_of("position") or names[0], atlas.name_of("speaker") or atlas.name_of("group_key")
    with st.container(horizontal=True):
        along = st.selectbox("Along", names, names.index(along), **kept(project, "along"))
        whose = _whose(selection)
        ways = {"all items": None} | {f"each {name}": name for name in names}
        per = ways[st.selectbox("A line for", ways, list(ways.values()).index(per), **kept(project, "per"))]
        lines: list[str] = []
        if per:
            offered = [
                atlas.column(per).values[code] for code in atlas.column(per).commonest(selection.rows)[:MOST_OFFERED]
            ]
            lines = st.multiselect("Lines", offered, offered[:3], max_selections=len(PALETTE), accept_new_options=True)
    if atlas.column(along).numbers is None:
        st.write("This column holds neither numbers nor dates written as 2027-01-31. Choose another.")
    elif chart := trend_chart(selection, along, whose, per, lines):
        draw(chart, "trend")
    else:
        st.write(NO_VALUES)
