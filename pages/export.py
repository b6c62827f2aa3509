"""Export: the project as a file."""

import streamlit as st

from ..workflows.export import ExportOptions, annotators, export, saved_selections
from ..workflows.projects import open_database
from . import state
from .web.downloads import prepared
from .widgets import notice, widget

LAYOUTS = {
    "items": ("Items", "A row for each item: your columns, the verdict and the pre-label."),
    "ratings": ("Ratings", "A row for each rating: who, when, and what was shown."),
    "references": ("Reference ratings", "A row for each gold rating or self-report."),
    "training": ("Training set", "Train, dev and test files with a datasheet, in a zip."),
    "label-studio": ("Label Studio", "Tasks with predictions, and their labelling configuration, in a zip."),
}
FORMATS = {"csv": "CSV", "tsv": "TSV", "xlsx": "XLSX", "jsonl": "JSON Lines", "parquet": "Parquet"}
ONLY = {None: "All items", "reviewed": "Reviewed", "corrected": "Corrected", "flagged": "Flagged"}


def show() -> None:
    project = state.require_lead("download them here with their ratings").project
    st.title("Export")
    left, right = st.columns(2, gap="large")
    layout = left.radio(
        "Layout", LAYOUTS, format_func=lambda name: LAYOUTS[name][0], captions=[about for _, about in LAYOUTS.values()]
    )
    one_table = layout in ("items", "ratings", "references")
    with right:
        ending = st.radio("Format", FORMATS, format_func=FORMATS.__getitem__, horizontal=True, disabled=not one_table)
        which, whose = st.columns(2)
        only = which.selectbox("Items", ONLY, format_func=ONLY.__getitem__, placeholder=ONLY[None])
        annotator = whose.selectbox("Annotator", annotators(open_database(), project), None, placeholder="Everyone")
        saved = st.selectbox("Saved selection", saved_selections(open_database(), project), None, placeholder="None")
        ids = st.text_area("Only these ids, one a line", placeholder="All", height=68)
        anonymise = st.checkbox("Replace annotators' names by codes", disabled=layout in ("items", "label-studio"))
        can_fill = layout in ("items", "training")
        fill = st.checkbox("Fill unreviewed items from the model, marked as such", disabled=not can_fill) and can_fill
    if st.button("Download", type="primary", icon=":material/download:"):
        selection = [key for key in ids.splitlines() if key.strip()] or None
        options = ExportOptions(layout, only, annotator, selection, anonymise, fill, selection=saved)
        with (
            st.spinner("Writing the file"),
            prepared(f"{project.name}-{layout}.{ending if one_table else 'zip'}", state.user()) as file,
        ):
            *notes, written = export(open_database(), project, file.path, options)
        widget("download", {"url": file.url}, key="download")
        notice(written, "success")
        for note in notes:
            notice(note)
