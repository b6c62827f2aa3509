"""One text: what the model makes of it, and why."""

import numpy as np
import pandas as pd
import streamlit as st

from ..core.lexicon.shelf import open_lexicon
from ..storage.db.projects import Project
from ..values import DIMENSIONS, MAX_TEXT_LENGTH, untrained_note
from ..workflows.explore import one_text
from ..workflows.explore.atlas import open_atlas
from ..workflows.explore.similar import closest_rows
from ..workflows.explore.texts import item_table
from ..workflows.projects import open_database
from . import state
from .charts import draw, load_plotly
from .widgets import notice

SIMILAR_ITEMS = 10


def _similar(project: Project, analysis: one_text.Analysis) -> None:
    atlas = open_atlas(open_database(), project)
    if len(rows := closest_rows(atlas, analysis.embedding, np.arange(len(atlas.ids)), SIMILAR_ITEMS)):
        st.subheader("Similar items")
        st.dataframe(item_table(atlas, "both", rows), hide_index=True, column_config={"text": {"width": "large"}})


def show() -> None:
    member = state.member_in_view()
    project = member.project if member else None
    load_plotly()
    with st.form("one_text_form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_area(
            "Type or paste a text", height=80, max_chars=MAX_TEXT_LENGTH, key=state.TEXT, persist_state="session"
        )
        st.form_submit_button("Take it apart", type="primary")
    if not text.strip():
        return
    analysis = one_text.analyse(text, project.name if project else None)
    settings, prelabel = analysis.settings, analysis.prelabel
    values = zip(DIMENSIONS, settings.scales.from_unit(prelabel.vad[0]), strict=True)
    notice(
        f"The model's pre-label: {''.join(f'{name} {value:.1f}, ' for name, value in values if value == value)}"
        f"{', '.join(prelabel.emotions[0]) or 'no emotion'}. Nearest words: {', '.join(prelabel.words[0])}."
    )
    for note in untrained_note(settings.folder.untrained(settings.emotions.names, settings.adaptation)):
        notice(note)
    left, right = st.columns([7, 3])
    with left:
        if chart := one_text.distributions_chart(analysis):
            draw(chart, "distributions")
            if len(settings.folder.manifest.architecture.heads) > 1:
                st.caption(
                    "An expectation is the EMD head's own value. The pre-label also draws on the model's other heads."
                )
    with right:
        draw(one_text.emotions_chart(analysis) if settings.emotions.names else None, "emotions")
    draw(one_text.attention_chart(analysis), "attention")
    lexicon = open_lexicon(project.study.lexicon if project else None)
    st.subheader("Its words in the lexicon")
    st.dataframe(
        pd.DataFrame(one_text.word_values(analysis.words, lexicon, settings.scales)), hide_index=True, placeholder=""
    )
    st.text(lexicon.credit)
    if project:
        _similar(project, analysis)
