"""Builds the Streamlit app: its navigation, routes and middleware. `affectory serve` runs it."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from affectory.pages.navigation import run_page
from affectory.pages.web.guard import Guard
from affectory.pages.web.routes import ROUTES
from affectory.workflows.projects import open_database
from affectory.workflows.worker import workers_running


def main() -> None:
    # Given a callable, Streamlit does not serve the files in pages/ by itself.
    run_page()


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    open_database()
    # Each of a save's queries gives up the interpreter, and would wait 5 ms for it while a page imports a file.
    sys.setswitchinterval(0.0005)
    with workers_running():
        yield


app = st.App(main, routes=ROUTES, middleware=[Middleware(Guard)], lifespan=lifespan)
# Only now does Streamlit know to look for .streamlit/config.toml beside this file.
st.config.get_config_options(force_reparse=not st.config.is_manually_set("server.showEmailPrompt"))
