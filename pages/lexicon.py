"""Lexicon: the neighbours of a word or a point, and adding a lexicon."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import streamlit as st

from ..core.lexicon.lexicon import Lexicon
from ..core.lexicon.shelf import lexicon_names, open_lexicon
from ..storage.db.projects import Project
from ..storage.files.table import ReadOptions
from ..values import DIMENSIONS, AffectoryError, ChoiceNeededError, Scales, counted
from ..workflows.explore.neighbours import neighbours_chart
from ..workflows.explore.one_text import word_values
from ..workflows.lexicons import add_lexicon
from ..workflows.projects import open_database
from ..workflows.setup import set_up
from ..workflows.words import nearest_words
from . import state
from .charts import draw, load_plotly
from .uploads import on_disk
from .widgets import notice

NEIGHBOURS = 25


def _add() -> None:
    with st.form("add_lexicon", border=False):
        file = st.file_uploader(
            "NRC-VAD, NRC-EIL, Warriner, Glasgow, or a table with word, valence, arousal and dominance"
        )
        name, scale, credit = (
            st.text_input(label, placeholder="automatic") or None for label in ("Name", "Range, such as 1..9", "Credit")
        )
        if st.form_submit_button("Add", type="primary") and file:
            try:
                with on_disk(file) as path:
                    st.session_state["added_lexicon"], notes = add_lexicon(path, ReadOptions(), name, scale, credit)
            except AffectoryError as error:
                asks_scale = isinstance(error, ChoiceNeededError) and error.option == "scale"
                notice(
                    f"{error.cause} Give their range above."
                    if asks_scale and isinstance(error, ChoiceNeededError)
                    else error,
                    "error",
                )
            else:
                state.tell_and_rerun(*notes)


def _choose(project: Project | None) -> Lexicon:
    names = lexicon_names()
    first = st.session_state.get("added_lexicon") or (project and project.study.lexicon)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Lexicon", names, names.index(first) if first in names else 0, width=260)
        if project and st.button("Search it in this project", disabled=name == project.study.lexicon):
            set_up(open_database(), project, lexicon=name)
            state.tell_and_rerun(f"This project now searches {name}. Its pre-labels stay as they are.")
        with st.popover("Add a lexicon"):
            _add()
    lexicon = open_lexicon(name)
    st.text(f"{counted(len(lexicon.words), 'word')}. {lexicon.credit}")
    if lexicon.dimensions != DIMENSIONS:
        st.caption(
            "It rates intensities. A word is drawn at the weighted mean of its emotions' places, "
            "and its neighbours are those with the nearest intensities."
        )
    return lexicon


def show() -> None:
    member = state.member_in_view()
    scales = member.project.scales if member else Scales()
    load_plotly()
    lexicon = _choose(member.project if member else None)
    left, right = st.columns([2, 3], gap="large")
    with left:
        word = st.text_input("A word", placeholder="or move the point below").strip()
        if word and word.lower() not in lexicon.rows:
            notice(f"This lexicon does not have the word {word!r}, so the point counts.", "error")
            word = ""
        if word:
            start = scales.from_unit(lexicon.point(word))
            st.dataframe(pd.DataFrame(word_values([word], lexicon, scales)), hide_index=True)
        else:
            with st.container(horizontal=True):
                start = np.array(
                    [
                        st.slider(
                            name.capitalize(),
                            float(own.low),
                            float(own.high),
                            (own.low + own.high) / 2,
                            (own.high - own.low) / 80,
                            "%g",
                        )
                        for name, own in zip(DIMENSIONS, scales, strict=True)
                    ]
                )
        feelings = st.checkbox("Only feeling words", True)
        found = nearest_words(lexicon, word or start.tolist(), scales, NEIGHBOURS, feelings_only=feelings)
        st.dataframe(pd.DataFrame(map(asdict, found)), hide_index=True, height=300)
    with right:
        draw(neighbours_chart(lexicon, found, start, word or "the point", scales), "neighbours")
