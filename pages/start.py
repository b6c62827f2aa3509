"""Start: from a file, pasted texts or the demo to the first pre-labelled item."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ..storage.files.columns import find_column, text_column
from ..storage.files.delimited import DELIMITERS
from ..storage.files.plain import lines_table
from ..storage.files.reading import open_table
from ..storage.files.table import ReadOptions, Table, cell_texts
from ..values import EMOTION_SETS, AffectoryError, ChoiceNeededError
from ..workflows.access import memberships
from ..workflows.ingest import ImportOptions, import_table
from ..workflows.projects import find_project, free_name, open_database
from ..workflows.ratings_in import has_rating_columns, own_layout
from . import state
from .uploads import on_disk
from .widgets import notice

DEMO = Path(__file__).with_name("demo.csv")
PREVIEW_ROWS = 4
_QUESTIONS = {"encoding": "Encoding", "header": "Line of the column names", "sheet": "Sheet or list"}


def show() -> None:
    st.title("Add texts")
    upload, paste, demo = st.tabs(["Upload a file", "Paste texts", "Try the demo"])
    with upload:
        # No list of types: the reader's own message says more than a refused drop.
        file = st.file_uploader("CSV, TSV, XLSX, JSON, JSON Lines, Parquet, TXT, or a zip of .txt files")
        if file is None:
            st.caption(
                "Nothing leaves this machine. For a file of over 200 MB, run `affectory import FILE --project NAME`."
            )
        else:
            try:
                _from_file(file)
            except AffectoryError as error:
                notice(error, "error")
    with paste, st.form("paste", border=False):
        pasted = st.text_area("One text a line", height=260)
        if st.form_submit_button("Pre-label and review", type="primary"):
            if not pasted.strip():
                raise AffectoryError("There is nothing to add. Paste one or more texts first.")
            table = lines_table("The pasted text", lambda: io.StringIO(pasted, newline=""))
            _import(table, free_name(open_database(), "Pasted texts"), ImportOptions())
    with demo:
        st.write(
            "200 short texts, from diary lines and reviews to plain facts. A language model wrote them for Affectory."
        )
        if st.button("Open the demo", type="primary"):
            with open_table(DEMO) as table:
                _import(table, "Demo" if state.user().is_owner else free_name(open_database(), "Demo"), ImportOptions())


def _import(table: Table, name: str, options: ImportOptions) -> None:
    existed = find_project(open_database(), name=name.strip()) is not None
    with st.spinner("Importing"):
        summary = import_table(open_database(), name, table, options, by=state.user())
    state.view(summary.project)
    st.session_state[state.MESSAGES] = [str(summary)] * (existed or bool(summary.ratings)) + summary.notes
    state.go_to("review")


def _from_file(file: UploadedFile) -> None:
    questions, main = st.container(), st.container()
    more = st.expander("More options")
    with more:
        reading = _reading_options(file.file_id)
    # Each answer may lead to another question, and a wrong one to the same question again.
    asked: set[str] = set()
    while True:
        try:
            with on_disk(file) as path, open_table(path, reading) as table:
                _ = table.sample
                with more:
                    options = _import_options(table, file.file_id)
                with main:
                    _preview_and_import(table, options, file.file_id)
            return
        except ChoiceNeededError as needed:
            if needed.option not in _QUESTIONS or needed.option in asked:
                raise
            asked.add(needed.option)
            with questions:
                notice(needed.cause)
                answer = st.selectbox(
                    _QUESTIONS[needed.option], needed.choices, None, key=f"{file.file_id}_ask_{needed.option}"
                )
            if answer is None:
                return
            reading = replace(reading, **{needed.option: answer})  # type: ignore[arg-type]
        except AffectoryError as error:
            with main:
                notice(error, "error")
            return


def _reading_options(key: str) -> ReadOptions:
    encoding, delimiter, header, sheet, quotes = st.columns(5)
    return ReadOptions(
        encoding=encoding.text_input("Encoding", placeholder="automatic", key=f"{key}_encoding").strip() or None,
        delimiter=delimiter.selectbox("Delimiter", DELIMITERS, None, placeholder="automatic", key=f"{key}_delimiter"),
        header=header.text_input("Header line, or none", placeholder="automatic", key=f"{key}_header").strip() or None,
        sheet=sheet.text_input("Sheet", placeholder="automatic", key=f"{key}_sheet") or None,
        quotes=quotes.selectbox("Quotes", ("csv", "none"), None, placeholder="automatic", key=f"{key}_quotes"),
    )


def _import_options(table: Table, key: str) -> ImportOptions:
    def column(label: str, default: int | None = None) -> str | None:
        return next(places).selectbox(label, table.names, default, placeholder="none", key=f"{key}_{label}")

    places = iter([*st.columns(4), *st.columns(5, vertical_alignment="bottom")])
    plain_id = find_column(table, "id") if len(table.names) > 1 else None
    id_column = next(places).selectbox(
        "Id column",
        [None, *table.names],
        0 if plain_id is None else plain_id + 1,
        lambda name: name or "none (made from the text)",
        key=f"{key}_id",
    )
    return ImportOptions(
        id_column=id_column,
        no_id=id_column is None,
        group_column=column("Group column"),
        order_column=column("Order column"),
        speaker_column=column("Speaker column"),
        scale=next(places).text_input("Scale", placeholder="1..9", key=f"{key}_scale").strip() or None,
        emotions=next(places)
        .text_input(
            "Emotions",
            placeholder="goemotions, or a,b,c",
            help=f"Sets: {', '.join(EMOTION_SETS)}",
            key=f"{key}_emotions",
        )
        .strip()
        or None,
        one_emotion=next(places).checkbox("One emotion an item", key=f"{key}_one") or None,
        sentences=next(places).checkbox("An item for each sentence", key=f"{key}_sentences"),
        any_language=next(places).checkbox("Pre-label any language", key=f"{key}_language"),
    )


def _likely_text_columns(table: Table) -> Sequence[str]:
    try:
        return [table.names[text_column(table, None)]]
    except ChoiceNeededError as needed:
        notice(f"{needed.cause} Check the choice below.")
        return needed.choices


def _preview_and_import(table: Table, options: ImportOptions, key: str) -> None:
    likely = _likely_text_columns(table)
    column_place, name_place, button_place = st.columns(3, vertical_alignment="bottom")
    text = column_place.selectbox("Text column", table.names, table.names.index(likely[0]), key=f"{key}_text")
    name = name_place.text_input("Project", table.name.partition(".")[0], key=f"{key}_name")
    chosen = button_place.button("Pre-label and review", type="primary", width="stretch")
    if any(own.is_lead for own in memberships(open_database(), state.user(), name=name.strip())):
        st.caption("This project exists, so the file is added to it. Texts that it already has are skipped.")
    ratings = has_rating_columns(table) and st.checkbox(
        "Import the file's valence, arousal, dominance and emotions as ratings",
        own_layout(table) is not None,
        key=f"{key}_ratings",
    )
    reference = ratings and st.checkbox(
        "They are reference ratings (gold or self-reports), to score against", key=f"{key}_reference"
    )
    for note in table.notes:
        notice(note)
    # The preview is drawn on a canvas, so no cell or heading is read as markup.
    preview = pd.DataFrame(
        {own: cell_texts(cells[:PREVIEW_ROWS]) for own, cells in zip(table.names, table.sample.cells, strict=False)}
    )
    st.dataframe(preview, hide_index=True, column_order=[text, *preview.columns.drop(text)])
    if chosen:
        _import(table, name, replace(options, text_column=text, ratings=ratings, reference=reference))
