"""Team: who works on the project, and inviting more."""

from dataclasses import replace
from typing import get_args
from urllib.parse import urlsplit

import pandas as pd
import streamlit as st

from ..storage.db.accounts import Role
from ..values import counted, is_loopback
from ..workflows import accounts
from ..workflows.access import Member
from ..workflows.address import served_address
from ..workflows.projects import open_database
from . import state
from .widgets import notice

ROLES: tuple[Role, ...] = get_args(Role)[::-1]


def _link(token: str) -> None:
    address, here = served_address(), urlsplit(st.context.url or "")
    if not address.public_url and not is_loopback(here.hostname or "localhost"):
        # The machine's own name may mean nothing to the others, while the lead's way to it works.
        address = replace(address, public_url=f"{here.scheme}://{here.netloc}")
    st.code(address.link(token), None, wrap_lines=True)


def _working_alone() -> None:
    st.write("You work alone here, with no sign-in. A team needs accounts, and an address that the others can reach:")
    st.code("affectory serve --host 0.0.0.0\naffectory serve --public-url https://ratings.example.org", "bash")
    st.write("Either prints a link that sets up your account. For people who take turns at this machine, start here.")
    if st.button("Set up accounts"):
        st.link_button("Choose a name and password", f"/join/{accounts.set_up_token(open_database())}", type="primary")


def _invite(lead: Member) -> None:
    with st.form("invite"):
        role = st.selectbox("Invite someone as", ROLES)
        name = st.text_input(
            "Name", placeholder="Their own choice", help="An imported annotator's name gives them those ratings."
        )
        if st.form_submit_button("Make a link", type="primary"):
            _link(accounts.invite(open_database(), lead.project, role, name.strip() or None, lead.user))
            st.caption("Send it to one person. It works once, within seven days, and is not shown again.")


def _change(lead: Member, names: list[str]) -> None:
    with st.form("member"):
        name = st.selectbox("Member", names)
        actions: dict[str, Role | None] = {"Make annotator": "annotator", "Make lead": "lead", "Remove": None}
        with st.container(horizontal=True):
            for label, role in actions.items():
                if st.form_submit_button(label):
                    accounts.set_role(open_database(), lead.project, name, role)
                    state.tell_and_rerun(f"{name} is now {role}." if role else f"Removed {name}. Their ratings stay.")
        with st.container(horizontal=True):
            if st.form_submit_button("Sign them out"):
                accounts.end_sessions(open_database(), name)
                notice(f"{name} is signed out in every browser.", "success")
            # The account may belong to other projects too.
            resets = lead.user.is_owner and st.form_submit_button("Link for a new password")
        if resets:
            _link(accounts.reset_token(open_database(), name))


def show() -> None:
    lead = state.require_lead("invite annotators here")
    st.title("Team")
    if not lead.user.has_account:
        _working_alone()
        return
    left, right = st.columns(2, gap="large")
    with right:
        _invite(lead)
    members, invitations = accounts.team_of(open_database(), lead.project)
    with left:
        st.dataframe(pd.DataFrame({"Name": [own.name for own in members], "Role": members.values()}), hide_index=True)
        if names := [own.name for own in members if not own.is_owner]:
            _change(lead, names)
    if invitations and right.button(f"Withdraw the unused links ({len(invitations)})"):
        accounts.withdraw_invitations(open_database(), lead.project)
        state.tell_and_rerun(f"Withdrew {counted(len(invitations), 'link')}.")
