"""The frame around every page: the menu, the project in view, and how pre-labelling is going."""

import html
import importlib
from collections.abc import Callable

import streamlit as st

from ..values import AffectoryError
from ..workflows import jobs, prelabel
from ..workflows.access import Member, leads_any
from ..workflows.projects import open_database
from . import state
from .parts import job_progress
from .widgets import ASSETS, notice, widget

# By their paths. Buttons on them act in the script, never in a callback, which would run before the role is checked.
EVERYONES_PAGES = {
    "review": ("review.show", "Review", "keyboard"),
    "my-ratings": ("own_ratings.show", "My ratings", "history"),
}
LEADS_PAGES = {
    "adjudicate": ("review.show_adjudication", "Adjudicate", "balance"),
    "explore": ("explore.show", "Explore", "view_in_ar"),
    "one-text": ("one_text.show", "One text", "troubleshoot"),
    "lexicon": ("lexicon.show", "Lexicon", "dictionary"),
    "quality": ("quality.show", "Quality", "fact_check"),
    "models": ("models.show", "Models", "model_training"),
    "export": ("export.show", "Export", "download"),
    "setup": ("setup.show", "Set-up", "tune"),
    "team": ("team.show", "Team", "group"),
    "project": ("project.show", "Project", "folder"),
}


def _late(function: str) -> Callable[[], None]:
    """Some pages' libraries take seconds to import, which the first card should not wait for."""
    module, name = function.split(".")
    return lambda: getattr(importlib.import_module(f".{module}", __package__), name)()


@st.fragment(run_every=1)
def _prelabelling() -> None:
    if (member := state.member_in_view()) is None or not member.is_lead:
        return
    current = member.project
    job = jobs.latest_job(open_database(), current, "prelabel")
    if job and job.is_open:
        job_progress(job, "Pre-labelling")
        if st.button("Stop", type="tertiary", icon=":material/stop_circle:"):
            jobs.cancel(open_database(), current, "prelabel")
    elif job and job.state != "done":
        notice(
            f"Pre-labelling failed: {job.message}" if job.message else "Pre-labelling was stopped.",
            "error" if job.message else "info",
        )
        if st.button("Go on pre-labelling"):
            prelabel.start_prelabelling(open_database(), current)
    with st.container(key="model"):
        st.text(f"Model: {current.version.name}" + (f"\nRuns on: {job.device}" if job and job.device else ""))


def _sidebar(member: Member) -> None:
    current = member.project
    projects = {own.project.uid: own.project for own in state.listed_projects()} | {current.uid: current}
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
    if member.is_lead:
        _prelabelling()
        with st.container(key="unseen_foresee"):
            widget("plot/foresee", {}, key="foresee")


def _pages(member: Member | None) -> dict[str, st.Page]:
    """Only those that this person may open: Streamlit runs no other."""
    if leads := leads_any(open_database(), state.user()):
        first = st.Page(_late("start.show"), title="Start", icon=":material/add_circle:", default=True)
    else:
        first = st.Page(lambda: state.go_to("review"), title="Affectory", default=True, visibility="hidden")
    allowed = EVERYONES_PAGES | (LEADS_PAGES if (member.is_lead if member else leads) else {})
    return {"start": first} | {
        path: st.Page(_late(show), title=title, icon=f":material/{icon}:", url_path=path)
        for path, (show, title, icon) in allowed.items()
    }


def run_page() -> None:
    st.set_page_config("Affectory", str(ASSETS / "icon.svg"), "wide", initial_sidebar_state=240)
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=str(ASSETS / "icon.svg"))
    st.html(ASSETS / "app.css")
    user, member = state.user(), state.member_in_view()
    pages = st.session_state[state.PAGES] = _pages(member)
    page = st.navigation(list(pages.values()), expanded=True)
    with st.sidebar:
        if member:
            state.view(member.project)
            if st.query_params.get(state.PROJECT) != member.project.uid:
                st.query_params[state.PROJECT] = member.project.uid
            _sidebar(member)
        if user.has_account:
            st.html(f'<a class="account" href="/account">{html.escape(user.name)} · sign out</a>')
        widget("unsaved", {"project": member and member.project.uid, "user": user.id}, key="unsaved")
    # Always there, so that the page below keeps its place, and its widgets their state, when messages go.
    with st.container(key="messages"):
        for message in st.session_state.pop(state.MESSAGES, []):
            notice(message)
    try:
        page.run()
    except AffectoryError as error:
        notice(error, "error")
