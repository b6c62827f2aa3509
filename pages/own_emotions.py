"""The Models page's tab that trains a model on a file with category labels."""

import pandas as pd
import streamlit as st

from ..storage.db.projects import Project
from ..storage.files.reading import open_table
from ..values import DIMENSIONS, EMOTION_SETS, counted
from ..workflows import own_emotions
from ..workflows.own_emotions_job import start_training
from ..workflows.projects import open_database
from .uploads import on_disk
from .widgets import notice


def show(project: Project) -> None:
    file = st.file_uploader("A table of texts and their labels")
    if file is None:
        return
    with on_disk(file) as path, open_table(path) as table:
        _ = table.sample
        text, label, names = st.columns(3)
        corpus = own_emotions.read_labelled(
            table,
            text.selectbox("Text column", table.names, None, placeholder="automatic", key=f"{file.file_id}_text"),
            label.selectbox("Label column", table.names, None, placeholder="automatic", key=f"{file.file_id}_label"),
            names.text_input(
                "Emotions, where the labels are numbers",
                placeholder="plutchik, or a,b,c",
                help=f"Sets: {', '.join(EMOTION_SETS)}",
            )
            or None,
        )
    for note in table.notes:
        notice(note)
    lexicon, scales = project.study.lexicon, project.scales
    rows = pd.DataFrame(own_emotions.place_rows(corpus, own_emotions.places_of(corpus, lexicon, {}, scales), scales))
    st.caption(
        f"{counted(len(corpus.texts), 'text')}. VAD is learnt from where their labels lie. Edit a value to move one."
    )
    fixed = [name for name in rows if name not in DIMENSIONS]
    edited = st.data_editor(rows, hide_index=True, disabled=fixed, key=f"{file.file_id}_{corpus.emotions}")
    if st.button("Train", type="primary"):
        moved = dict(zip(corpus.emotions, edited[list(DIMENSIONS)].to_numpy(float).tolist(), strict=True))
        places = own_emotions.places_of(corpus, lexicon, moved, scales)
        start_training(open_database(), project, corpus, own_emotions.own_recipe(places))
