"""The Python API. The keyword options are the command's, with underscores."""

# Without this, `inspect.signature` fails on the types that are imported only for checking.
from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .storage.files.frames import Texts, as_frame, frame_table
from .storage.files.reading import ENDINGS, open_table
from .storage.files.table import Cell, Column, ReadOptions, Table, names_beside
from .study import Study
from .values import AffectoryError, no_progress
from .workflows import layouts
from .workflows.label import Checked, LabelOptions, in_process, settings_of

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from .storage.db.projects import Project as StoredProject
    from .workflows.explore.atlas import Show
    from .workflows.ingest import ImportSummary

type Source = Texts | os.PathLike[str]
_DTYPES = {"number": "float64", "integer": "Int64", "boolean": "boolean"}


def _frame(columns: Sequence[Column], batches: Iterable[Sequence[Sequence[Cell]]]) -> pd.DataFrame:
    cells: list[list[Cell]] = [[] for _ in columns]
    for batch in batches:
        for gathered, more in zip(cells, batch, strict=True):
            gathered += more
    series = (
        pd.Series(own, dtype=_DTYPES.get(column.kind, object)) for column, own in zip(columns, cells, strict=True)
    )
    return pd.DataFrame(dict(zip(layouts.names(*columns), series, strict=True)))


def _take_read_options(options: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{own.name: options.pop(own.name) for own in fields(ReadOptions) if own.name in options})


def label(texts: Source, **options: Any) -> pd.DataFrame:
    """Pre-label texts, a DataFrame or a `Path`. Gives the same rows with the `model_*` columns added.

    Options: text_column, model, device, scale, project, any_language, and those for reading a file.
    """
    reading = _take_read_options(options)
    chosen = LabelOptions(**options)
    if isinstance(texts, str) and texts.lower().endswith(ENDINGS):
        raise AffectoryError(f"{texts[-60:]!r} could be a file or a text. Pass a Path for a file, or a list of texts.")

    def model_columns(table: Table) -> pd.DataFrame:
        settings, checked = settings_of(chosen), Checked(table, chosen)
        return _frame(settings.columns, (own for _, own in checked.labelled(in_process(settings, chosen.device))))

    if isinstance(texts, os.PathLike):
        with open_table(Path(texts), reading, [chosen.text_column]) as table:
            model = model_columns(table)
            frame = _frame(table.columns, (batch.cells for batch in table.batches()))
    else:
        frame = as_frame(texts)
        model = model_columns(frame_table(frame)) if len(frame) else _frame(layouts.MODEL, ())
    written = [str(name) for name in frame.columns]
    renamed = {
        old: new for old, new in zip(written, names_beside(written, list(model.columns)), strict=True) if old != new
    }
    return frame.rename(columns=renamed).assign(**{str(name): column.array for name, column in model.items()})


class Project:
    """A project, by name. It comes into being with its first `add`."""

    def __init__(self, name: str) -> None:
        from .workflows.projects import checked_name, open_database

        self.name = checked_name(name)
        self._database = open_database()

    def __repr__(self) -> str:
        return f"<Affectory project {self.name!r}>"

    def _stored(self) -> StoredProject:
        from .workflows.projects import project_named

        return project_named(self._database, self.name)

    def add(self, texts: Source, *, device: str = "auto", **options: Any) -> ImportSummary:
        """Import a list of texts, a DataFrame or a file, and pre-label what is new unless `prelabel=False`."""
        from .workflows import jobs
        from .workflows.ingest import ImportOptions, import_table

        reading = _take_read_options(options)
        chosen = ImportOptions(**options)
        with _table(texts, reading, chosen.named_columns) as table:
            summary = import_table(self._database, self.name, table, chosen)
        if summary.prelabelling:
            jobs.finish(self._database, summary.project, "prelabel", device)
        return summary

    def prelabel(self, *, model: str | Path | None = None, device: str = "auto", any_language: bool = False) -> None:
        """Pre-label the items that have no pre-label from the current model."""
        from .workflows import jobs
        from .workflows.prelabel import start_prelabelling

        start_prelabelling(self._database, self._stored(), model=model, any_language=any_language)
        jobs.finish(self._database, self._stored(), "prelabel", device)

    def set_up(self, **changes: Any) -> Study:
        """Change the options of `affectory setup`, and give the set-up. `guidelines` is a text, `describe` a dict."""
        from .workflows.setup import set_up

        return set_up(self._database, self._stored(), **changes)

    def agreement(self) -> dict[str, Any]:
        """What `affectory agreement --json` prints."""
        from .workflows.quality import quality

        return quality(self._database, self._stored()).as_json()

    def exclude(self, reason: str, **conditions: Any) -> int:
        """Set ratings aside by annotator, since, until, item or number. Gives the number that `take_back` needs."""
        from .workflows.exclusion import set_aside
        from .workflows.learning import unlearn

        added = set_aside(self._database, self._stored(), reason, **conditions)
        unlearn(self._database, self._stored())
        return added.id

    def take_back(self, exclusion: int) -> None:
        """Let the ratings of an exclusion count again."""
        from .workflows.exclusion import take_back

        take_back(self._database, self._stored(), exclusion)

    def adapt(self) -> str:
        """Adapt the model to the ratings. Says what came of it."""
        from .workflows.learning import adapt

        return adapt(self._database, self._stored())

    def finetune(self, *, device: str = "auto") -> str:
        """Fine-tune the model on the verdicts, and pre-label again if the result is adopted. Says what came of it."""
        from .workflows import jobs, learning

        message = learning.fine_tune(self._database, self._stored(), device, no_progress)
        jobs.finish(self._database, self._stored(), "prelabel", device)
        return message

    def evaluate(self) -> dict[str, Any]:
        """What `affectory evaluate --project --json` prints."""
        from .workflows.trust import accuracy

        return accuracy(self._database, self._stored())[0].as_json()

    def plot(
        self, show: Show = "both", colour: str = "emotion", *, selection: str | None = None, search: str = ""
    ) -> go.Figure:
        """The 3D plot, with texts on hover. `show`: both, prelabels, verdicts or arrows. `colour`: as in Explore."""
        from .workflows.explore.atlas import open_atlas
        from .workflows.explore.colours import OURS, colouring
        from .workflows.explore.selection import Criteria, Selection
        from .workflows.explore.space import space_chart
        from .workflows.export import check_selection

        atlas = open_atlas(self._database, self._stored())
        with self._database.reading() as connection:
            check_selection(connection, atlas.project, selection)
        chosen = Selection(atlas, Criteria(show, search=search, saved=selection))
        colours = colouring(atlas, show, colour, is_column=colour in atlas.columns and colour not in OURS)
        return space_chart(chosen, colours, with_texts=True).figure()

    def to_frame(self, layout: str = "items", **options: Any) -> pd.DataFrame:
        """The `items`, `ratings` or `references` layout. Options: only, annotator, ids, selection, anonymise, fill."""
        from .workflows.export import ExportOptions, Selection, table_of

        project = self._stored()
        with self._database.reading() as connection:
            return _frame(*table_of(Selection(connection, project, ExportOptions(layout, **options))))

    def export(self, output: str | Path, layout: str = "items", **options: Any) -> list[str]:
        """Write a layout to a file or folder. Gives the notes that the command would print."""
        from .workflows.export import ExportOptions, export

        return export(self._database, self._stored(), Path(output), ExportOptions(layout, **options))


@contextmanager
def _table(texts: Source, reading: ReadOptions, expected: Sequence[str | None]) -> Iterator[Table]:
    if isinstance(texts, str | os.PathLike):
        with open_table(Path(texts), reading, expected) as table:
            yield table
    else:
        yield frame_table(as_frame(texts))


def open_project(name: str) -> Project:
    """The project of that name in `AFFECTORY_HOME`."""
    return Project(name)
