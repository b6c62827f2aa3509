"""What the pages share: the project in view, and the way from one page to another."""

from typing import NoReturn

import streamlit as st

from ..storage.db.projects import Project
from ..workflows.projects import all_projects, open_database

PROJECT = "project"
PAGES = "pages"
ASKED_ITEM = "asked_item"
MESSAGES = "messages"


def listed_projects() -> list[Project]:
    return [project for project in all_projects(open_database()) if not project.archived]


def project_in_view() -> Project | None:
    """The one chosen, else the one in the address, else the newest."""
    projects = listed_projects()
    wanted = st.session_state.get(PROJECT) or st.query_params.get(PROJECT)
    return next((own for own in projects if own.uid == wanted), projects[0] if projects else None)


def view(project: Project) -> None:
    st.session_state[PROJECT] = project.uid


def go_to(page: str) -> NoReturn:
    st.switch_page(st.session_state[PAGES][page])


def link_to(page: str, label: str) -> None:
    if st.button(label, type="primary"):
        go_to(page)


def require_project(purpose: str) -> Project:
    """The project in view. Where there is none, the page says what to do and ends."""
    if (project := project_in_view()) is None:
        st.subheader("No texts yet")
        st.write(f"Add a file, paste some texts or open the demo. Then {purpose}.")
        link_to("start", "Add texts")
        st.stop()
    return project
