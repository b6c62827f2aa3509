"""The frame around every page: the menu, the project in view, and how pre-labelling is going."""

import streamlit as st

from ..storage.db.projects import Project
from ..values import AffectoryError
from ..workflows import prelabel
from ..workflows.projects import open_database
from . import explore, export, project, review, start, state
from .widgets import ASSETS, notice, widget


def _time_left(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@st.fragment(run_every=1)
def _prelabelling(current: Project) -> None:
    job = prelabel.latest_job(open_database(), current)
    if job and job.is_open:
        told = (
            f"{job.done:,} of {job.total:,}, about {_time_left(job.seconds_left or 0)} left"
            if job.total
            else "starting"
        )
        st.progress(min(job.done / max(job.total, 1), 1.0), f"Pre-labelling  \n{told}")
        st.button(
            "Stop",
            on_click=prelabel.cancel_prelabelling,
            args=(open_database(), current),
            type="tertiary",
            icon=":material/stop_circle:",
        )
    elif job and job.state != "done":
        notice(
            f"Pre-labelling failed: {job.error}" if job.error else "Pre-labelling was stopped.",
            "error" if job.error else "info",
        )
        st.button("Go on pre-labelling", on_click=prelabel.start_prelabelling, args=(open_database(), current))
    with st.container(key="model"):
        st.text(f"Model: {current.version.name}" + (f"\nRuns on: {job.device}" if job and job.device else ""))


def _sidebar(current: Project) -> None:
    projects = {own.uid: own for own in state.listed_projects()}
    # A key for each project, so that the box follows when a page changes the project in view.
    chosen = st.selectbox(
        "Project",
        projects,
        list(projects).index(current.uid),
        lambda uid: projects[uid].name,
        key=f"choice_{current.uid}_{current.name}",
    )
    if chosen != current.uid:
        del st.session_state[f"choice_{current.uid}_{current.name}"]
        state.view(projects[chosen])
        st.rerun()
    _prelabelling(current)


def run_page() -> None:
    st.set_page_config("Affectory", str(ASSETS / "icon.svg"), "wide", initial_sidebar_state=240)
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=str(ASSETS / "icon.svg"))
    st.html(ASSETS / "app.css")
    pages = st.session_state[state.PAGES] = {
        "start": st.Page(start.show, title="Start", icon=":material/add_circle:", default=True),
        "review": st.Page(review.show, title="Review", icon=":material/keyboard:", url_path="review"),
        "explore": st.Page(explore.show, title="Explore", icon=":material/view_in_ar:", url_path="explore"),
        "export": st.Page(export.show, title="Export", icon=":material/download:", url_path="export"),
        "project": st.Page(project.show, title="Project", icon=":material/folder:", url_path="project"),
    }
    page = st.navigation(list(pages.values()))
    if current := state.project_in_view():
        state.view(current)
        if st.query_params.get(state.PROJECT) != current.uid:
            st.query_params[state.PROJECT] = current.uid
        with st.sidebar:
            _sidebar(current)
            widget("unsaved", {"project": current.uid}, key="unsaved")
    # Always there, so that the page below keeps its place, and its widgets their state, when messages go.
    with st.container(key="messages"):
        for message in st.session_state.pop(state.MESSAGES, []):
            notice(message)
    try:
        page.run()
    except AffectoryError as error:
        notice(error, "error")
