"""Project: its model, its backup, and renaming, archiving or deleting it."""

import streamlit as st

from ..storage.db.projects import Project
from ..values import counted
from ..workflows import jobs, prelabel, projects, versions
from ..workflows.access import memberships
from ..workflows.backups import back_up, backup_name
from ..workflows.projects import open_database
from ..workflows.worker import workers_device
from . import state
from .web.downloads import prepared
from .widgets import notice, widget

_OFFERS = {
    "bundled": "Affectory now ships with {}.",
    "large": "This computer's GPU can run {}, which rates valence and arousal better. It downloads 1.4 GB.",
}


def show() -> None:
    if state.member_in_view():
        st.title("Project")
    _archived()
    project = state.require_lead("look after the project here").project
    st.text(
        f"{counted(project.item_count, 'item')}, rated on {project.scales.brief()} with "
        f"{counted(len(project.emotions.names), 'emotion')}."
    )
    _prelabels(project)
    left, right = st.columns(2, gap="large")
    with left:
        _rename(project)
        _back_up(project)
    with right:
        _archive(project)
        _delete(project)


def _prelabels(project: Project) -> None:
    database = open_database()
    left, job = prelabel.coverage(database, project), jobs.latest_job(database, project, "prelabel")
    idle = not (job and job.is_open)
    if left.unlabelled and idle and st.button(f"Pre-label the {counted(left.unlabelled, 'item')} without a pre-label"):
        prelabel.start_prelabelling(database, project)
        st.rerun()
    if left.other_language:
        notice(
            f"The model reads only English, so it left out {counted(left.other_language, 'item')} from files in other "
            "languages."
        )
        if st.button("Pre-label them anyway"):
            prelabel.start_prelabelling(database, project, any_language=True)
            st.rerun()
    for model, name in versions.offered_models(database, project, workers_device()).items():
        notice(f"This project uses {project.version.name}. {_OFFERS[model].format(name)} Changing keeps every rating.")
        if st.button(f"Change to the {model} model"):
            prelabel.start_prelabelling(database, project, model=model)
            st.rerun()


def _rename(project: Project) -> None:
    with st.form(f"rename_{project.uid}"):
        name = st.text_input("Name", project.name)
        if st.form_submit_button("Rename"):
            projects.rename_project(open_database(), project, name)
            st.rerun()


def _back_up(project: Project) -> None:
    with st.container(border=True):
        st.write("A backup holds the texts, every decision and the model. `affectory restore FILE` brings it back.")
        if st.button("Download a backup"):
            with st.spinner("Writing the backup"), prepared(backup_name(), state.user()) as file:
                back_up(open_database(), file.path, project)
            widget("download", {"url": file.url}, key="download")


def _archive(project: Project) -> None:
    with st.container(border=True):
        st.write("An archived project leaves the list and stays whole. You can bring it back here.")
        if st.button("Archive", key=f"archive_{project.uid}"):
            projects.archive_project(open_database(), project, archived=True)
            st.rerun()


def _archived() -> None:
    led = (own.project for own in memberships(open_database(), state.user()) if own.is_lead)
    archived = {own.name: own for own in led if own.archived}
    if archived:
        with st.expander("Archived projects"):
            name = st.selectbox("Archived project", archived)
            if st.button("Bring back"):
                projects.archive_project(open_database(), archived[name], archived=False)
                state.view(archived[name])
                st.rerun()


def _delete(project: Project) -> None:
    with st.form(f"delete_{project.uid}"):
        typed = st.text_input("To delete the project with its texts and ratings for good, type its name")
        if st.form_submit_button("Delete"):
            projects.delete_project(open_database(), project, typed)
            state.tell_and_rerun(f"Deleted {project.name!r}.")
