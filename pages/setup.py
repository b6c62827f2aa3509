"""Set-up: what annotators are asked and see, and how many of them rate an item."""

from typing import Any

import pandas as pd
import streamlit as st

from ..storage.db.projects import Project
from ..study import MAX_RATERS, ORDERS, QUESTIONS, Study
from ..values import DIMENSIONS, EMOTION_SETS
from ..workflows.projects import open_database
from ..workflows.setup import set_up, showable_columns
from . import state


def _task(project: Project) -> dict[str, Any]:
    study = project.study
    left, right = st.columns(2, gap="large")
    return {
        "perspective": left.selectbox(
            "Whose emotion is rated", QUESTIONS, list(QUESTIONS).index(study.perspective), QUESTIONS.__getitem__
        ),
        "dimensions": left.multiselect("Dimensions in use", DIMENSIONS, study.dimensions),
        "shown_columns": left.multiselect(
            "Columns that annotators see", showable_columns(project), study.shown_columns, placeholder="None"
        ),
        "order": left.selectbox("Order of the queue", ORDERS, list(ORDERS).index(study.order), ORDERS.__getitem__),
        "guidelines": right.text_area("Guidelines, which the card shows on the # key", study.guidelines, height=290),
    }


def _emotions(project: Project) -> dict[str, Any]:
    known = {own.names: name for name, own in EMOTION_SETS.items()}
    now = known.get(project.emotions.names, ", ".join(project.emotions.names))
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    chosen = left.selectbox(
        "Emotions: a set, or type your own between commas", dict.fromkeys([now, *EMOTION_SETS]), accept_new_options=True
    )
    changes = {"one_emotion": right.checkbox("One emotion for each item, not several", project.study.one_emotion)}
    return changes | ({} if chosen == now else {"emotions": chosen})


def _sharing(study: Study) -> dict[str, Any]:
    def share(label: str, value: float, about: str) -> float:
        with next(places):
            chosen = st.number_input(label, 0.0, 100.0, float(value), 5.0, "%g")
            st.caption(about)
        return chosen

    places = iter(st.columns(4))
    with next(places):
        raters = st.number_input("Ratings per item", 1, MAX_RATERS, study.raters)
        st.caption("Agreement needs two or more.")
    return {
        "raters": raters,
        "overlap": share(
            "Items that get them all, %", study.overlap, "The blind ones are among them. The others get one."
        ),
        "blind": share("Items rated blind, %", study.blind, "Only these show what people think without the model."),
        "vote_threshold": share("Votes for an emotion, %", study.vote_threshold, "What it takes to enter the verdict."),
    }


def _descriptions(project: Project) -> dict[str, str]:
    study = project.study
    emotions = {name: study.emotion_notes.get(name, "") for name in project.emotions.names}
    described: dict[str, str] = {}
    for place, title, known in zip(st.columns(2, gap="large"), ("End", "Emotion"), (study.ends, emotions), strict=True):
        table = pd.DataFrame({title: list(known), "Description": list(known.values())})
        edited = place.data_editor(table, height=248, hide_index=True, disabled=[title])
        described |= dict(zip(known, edited["Description"].fillna(""), strict=True))
    return described


def show() -> None:
    project = state.require_lead("set up the study here").project
    st.title("Set-up")
    with st.form(f"set_up_{project.uid}", border=False):
        changes = _task(project) | _emotions(project) | _sharing(project.study)
        with st.expander("Describe the ends of the dimensions, and the emotions"):
            described = _descriptions(project)
        if st.form_submit_button("Save", type="primary"):
            set_up(open_database(), project, described, **changes)
            state.tell_and_rerun("Saved. Annotators get the changes when they next open Review.")
