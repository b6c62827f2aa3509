"""Review and Adjudicate: one card, driven by the keyboard."""

from dataclasses import asdict

import streamlit as st

from ..values import DIMENSIONS
from ..workflows import versions
from ..workflows.access import Member
from ..workflows.projects import open_database
from . import state
from .widgets import widget


def _card(member: Member, mode: str, source: str | None = None) -> None:
    project, study = member.project, member.project.study
    scales = [
        {
            "name": name,
            "used": name in study.dimensions,
            "ends": [study.ends[f"{name}.{end}"] for end in ("low", "high")],
            **asdict(scale),
        }
        for name, scale in zip(DIMENSIONS, project.scales, strict=True)
    ]
    settings = {
        "mode": mode,
        "source": source or mode,
        "project": project.uid,
        "user": member.user.id,
        "isLead": member.is_lead,
        "scales": scales,
        "scalesWritten": str(project.scales),
        "emotions": project.emotions.names,
        "oneEmotion": project.emotions.single,
        "untrained": versions.untrained(open_database(), project),
        "question": study.question,
        "guidelines": study.guidelines,
        "emotionNotes": list(study.emotion_notes.items()),
        "asked": st.session_state.pop(state.ASKED_ITEM, None),
    }
    if page := widget("review/card", settings, key=f"{source or mode}_{project.uid}", event="page"):
        state.go_to(page)


def show() -> None:
    member = state.require_member("correct the model's pre-labels here")
    sent = member.is_lead and st.session_state.get(state.SENT) == member.project.uid
    if sent and st.button("You are reviewing a selection. Back to the queue", type="tertiary", icon=":material/undo:"):
        del st.session_state[state.SENT]
        st.rerun()
    _card(member, "review", "selection" if sent else None)


def show_adjudication() -> None:
    _card(state.require_lead("settle flagged and disputed items here"), "adjudicate")
