"""Review: one card, driven by the keyboard."""

from dataclasses import asdict

import streamlit as st

from ..values import DIMENSIONS
from . import state
from .widgets import widget


def show() -> None:
    project = state.require_project("correct the model's pre-labels here")
    settings = {
        "project": project.uid,
        "scales": [{"name": name, **asdict(scale)} for name, scale in zip(DIMENSIONS, project.scales, strict=True)],
        "scalesWritten": str(project.scales),
        "emotions": project.emotions.names,
        "asked": st.session_state.pop(state.ASKED_ITEM, None),
    }
    if page := widget("review/card", settings, key=f"card_{project.uid}", event="page"):
        state.go_to(page)
