"""Models: how far to trust the model, its versions, and fine-tuning."""

import pandas as pd
import streamlit as st

from ..storage.db.jobs import JobKind
from ..storage.db.projects import Project
from ..values import AffectoryError, counted, untrained_note
from ..workflows import jobs, learning, trust, versions
from ..workflows.finetune import start_fine_tuning
from ..workflows.interval_plots import curve_figure, loss_figure
from ..workflows.projects import open_database
from . import own_emotions, state
from .parts import chart, job_progress, table
from .web.downloads import prepared
from .widgets import notice, widget


def _trust(project: Project) -> None:
    database = open_database()
    with st.spinner("Computing"):
        (accuracy,) = trust.accuracy(database, project)
    if any(own.n_items for own in accuracy.fields.values()):
        st.caption(f"Measured on {accuracy.method}, in scale points, with 95% intervals.")
        table(accuracy.rows())
    else:
        st.write("There are no blind ratings to measure the model by yet. Rate on, or draw a validation sample.")
    if accuracy.margins:
        margins = ", ".join(f"{own:.1f} for {name}" for name, own in accuracy.margins.items())
        st.caption(f"Four in five blind verdicts should lie within these distances of their pre-label: {margins}.")
    plot = st.container()
    with st.form(f"validation_{project.uid}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Unrated items to draw", 1, value=100, width=200)
        if st.form_submit_button("Draw a validation sample"):
            drawn = trust.draw_validation(database, project, count)
            state.tell_and_rerun(f"Drew {counted(drawn, 'item')}. They are now at the head of the queue.")
        st.caption(
            f"They are rated blind and never learnt from. Drawn so far: {trust.validation_size(database, project):,}."
        )
    with plot, st.spinner("Computing the learning curve"):
        chart(curve_figure(trust.learning_curve(database, project)))


def _versions(project: Project) -> None:
    database, known = open_database(), versions.history(open_database(), project)
    st.dataframe(
        pd.DataFrame(learning.version_rows(database, project)), hide_index=True, height=min(250, 36 * len(known) + 40)
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox(
            "Version", list(known)[::-1], format_func=lambda own: f"{own}. {known[own].version.name}", width=320
        )
        compares = st.button("Compare with the one in use", disabled=number == project.version.number)
        if st.button("Use and freeze"):
            state.tell_and_rerun(f"The model is now {versions.roll_to(database, project, number).name}, and frozen.")
        downloads = st.button("Download", icon=":material/download:")
    if compares:
        table([row for own in trust.accuracy(database, project, number, None) for row in own.rows()])
    if downloads:
        with prepared(f"{known[number].version.name}.zip", state.user()) as file:
            versions.export_version(database, project, number, file.path)
        widget("download", {"url": file.url}, key="download")
        notice("Unpack it, and name the folder with --model.", "success")


@st.fragment(run_every=2)
def _training(kind: JobKind, title: str) -> None:
    if (member := state.member_in_view()) is None or not member.is_lead:
        return
    database, project = open_database(), member.project
    job = jobs.latest_job(database, project, kind)
    if job and job.is_open:
        job_progress(job, title)
        if st.button("Cancel"):
            jobs.cancel(database, project, kind)
            st.rerun()
    else:
        if job:
            notice(job.message or f"The {title.lower()} was cancelled.", "error" if job.state == "failed" else "info")
        if kind == "finetune" and st.button("Fine-tune", type="primary", disabled=project.frozen):
            try:
                start_fine_tuning(database, project)
            except AffectoryError as error:
                state.tell_and_rerun(str(error))
            st.rerun()
    chart(loss_figure(job.losses) if job and job.losses else None)


def show() -> None:
    project = state.require_lead("see here how the model learns from the ratings").project
    database = open_database()
    st.title("Models")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(
            f"{project.version.name} is " + ("frozen." if project.frozen else "in use, and adapts as ratings come in.")
        )
        if st.button("Unfreeze" if project.frozen else "Freeze", key=f"freeze_{project.frozen}"):
            versions.freeze(database, project, frozen=not project.frozen)
            st.rerun()
    if (job := jobs.latest_job(database, project, "adapt")) and job.state == "failed":
        notice(f"Adapting failed: {job.message}", "error")
    for note in untrained_note(versions.untrained(database, project)):
        notice(f"{note} Ratings will teach it.")
    accuracy, history, tuning, own = st.tabs(
        ["How far to trust it", "Versions", "Fine-tune", "Own emotions"], on_change="rerun", key="models_tab"
    )
    if accuracy.open:
        with accuracy:
            _trust(project)
    if history.open:
        with history:
            _versions(project)
    if tuning.open:
        with tuning:
            st.caption(
                "This trains the whole model on the verdicts, in the background, and can pay off from about 1,000. "
                "The result is adopted only if it beats the adapted model on held-out items."
            )
            _training("finetune", "Fine-tuning")
    if own.open:
        with own:
            st.caption("From a file with only category labels, this trains a model that gives those labels and VAD.")
            with st.container():
                try:
                    own_emotions.show(project)
                except AffectoryError as error:
                    notice(error, "error")
            _training("train", "Training")
