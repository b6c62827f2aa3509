"""What the pages share: who is asking, the project in view, and the way from one page to another."""

from typing import NoReturn

import streamlit as st

from ..storage.db.accounts import User
from ..storage.db.projects import Project
from ..workflows.access import Member, leads_any, memberships
from ..workflows.projects import open_database
from .web.guard import COOKIE, user_of

PROJECT = "project"
PAGES = "pages"
ASKED_ITEM = "asked_item"
SENT = "sent"
"""The project whose selection the Review page deals, in place of the queue."""
TEXT = "one_text"
MESSAGES = "messages"


def user() -> User:
    """Looked up on every call, so that an ended session or a changed role counts at once."""
    if (found := user_of(st.context.cookies.get(COOKIE))) is None:
        st.html('<p>You are signed out. <a href="/sign-in">Sign in</a></p>')
        st.stop()
    return found


def listed_projects() -> list[Member]:
    return [own for own in memberships(open_database(), user()) if not own.project.archived]


def member_in_view() -> Member | None:
    """In the project that was chosen, else the one in the address, else the newest."""
    listed = listed_projects()
    wanted = st.session_state.get(PROJECT) or st.query_params.get(PROJECT)
    return next((own for own in listed if own.project.uid == wanted), listed[0] if listed else None)


def view(project: Project) -> None:
    st.session_state[PROJECT] = project.uid


def go_to(page: str) -> NoReturn:
    pages = st.session_state[PAGES]
    st.switch_page(pages.get(page, pages["review"]))


def review_item(item: int) -> NoReturn:
    st.session_state[ASKED_ITEM] = item
    st.session_state.pop(SENT, None)
    go_to("review")


def link_to(page: str, label: str) -> None:
    if st.button(label, type="primary"):
        go_to(page)


def tell_and_rerun(*messages: str) -> NoReturn:
    st.session_state[MESSAGES] = messages
    st.rerun()


def require_member(purpose: str) -> Member:
    """Where there is no project in view, the page says what to do and ends."""
    if (member := member_in_view()) is None:
        if leads_any(open_database(), user()):
            st.subheader("No texts yet")
            st.write(f"Add a file, paste some texts or open the demo. Then {purpose}.")
            link_to("start", "Add texts")
        else:
            st.subheader("You are in no project")
            st.write("Ask a project's lead for an invitation link.")
        st.stop()
    return member


def require_lead(purpose: str) -> Member:
    if not (member := require_member(purpose)).is_lead:
        go_to("review")
    return member
