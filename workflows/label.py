"""Pre-labelling a table with no database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..core.models.folder import ModelFolder
from ..core.runtime.naming import Namer
from ..core.runtime.predictor import Predictor, open_runtime
from ..storage.files.columns import text_column
from ..storage.files.table import Batch, Cell, Column, Table, names_beside
from ..storage.files.writing import check_ending, write_table
from ..values import AffectoryError, Encodings, Prelabels, Progress, Scales
from . import layouts
from .texts import LanguageSample, has_text, language_message, texts_of


class Labeller:
    """A loaded model."""

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self._predictor = Predictor(folder, open_runtime(folder, device))
        self._namer = Namer(folder)
        self.name = folder.name
        self.device = self._predictor.runtime.description

    def __call__(self, texts: Sequence[str], emotions: Sequence[str] | None = None) -> tuple[Encodings, Prelabels]:
        encodings = self._predictor.encode(texts)
        return encodings, self._namer.prelabels(encodings, emotions)


@lru_cache(maxsize=2)
def _loaded(path: Path, written_at: int, device: str) -> Labeller:
    return Labeller(ModelFolder.open(path), device)


def load_labeller(model: str | Path | None, device: str) -> Labeller:
    path = ModelFolder.open(model).path.resolve()
    return _loaded(path, path.stat().st_mtime_ns, device)


@dataclass(frozen=True)
class LabelOptions:
    text_column: str | None = None
    model: str | Path | None = None
    device: str = "auto"
    scale: str | None = None
    project: str | None = None
    any_language: bool = False


def _settings(options: LabelOptions) -> tuple[str | Path | None, Scales, Sequence[str] | None]:
    """The model, the scales, and the emotions that may be named."""
    if options.project is None:
        return options.model, Scales.parse(options.scale) if options.scale else Scales(), None
    if options.model or options.scale:
        raise AffectoryError("A project has its own model and scales. Leave out --model and --scale, or --project.")
    from .projects import model_path, open_database, project_named

    database = open_database()
    project = project_named(database, options.project)
    return model_path(database, project.version.digest), project.scales, project.emotions.names


class Labelling:
    """A table that has been read through once, so that nothing is written for a bad file."""

    def __init__(self, table: Table, options: LabelOptions) -> None:
        model, self._scales, self._emotions = _settings(options)
        self._table = table
        self._column = text_column(table, options.text_column)
        self._row_count = 0
        sample = LanguageSample()
        for batch in table.batches():
            sample.add(texts_of(table, batch, self._column))
            self._row_count += len(batch.places)
        if not options.any_language and (language := sample.other_language()):
            raise AffectoryError(f"{language_message(table.name, language)} Use --any-language to label it anyway.")
        self.text_column = table.names[self._column]
        self.labeller = load_labeller(model, options.device)

    def batches(self, progress: Progress) -> Iterator[tuple[Batch, list[Sequence[Cell]]]]:
        """Each batch of the table, with its `layouts.MODEL` columns."""
        done = 0
        for batch in self._table.batches():
            progress(done, self._row_count)
            yield batch, self._model_columns(texts_of(self._table, batch, self._column))
            done += len(batch.places)
        progress(done, self._row_count)

    def _model_columns(self, texts: Sequence[str]) -> list[Sequence[Cell]]:
        rows = [row for row, text in enumerate(texts) if has_text(text)]
        vad = np.full((len(texts), 3), np.nan)
        emotions: list[Cell] = [None] * len(texts)
        words, model = emotions.copy(), emotions.copy()
        if rows:
            _, labels = self.labeller([texts[row] for row in rows], self._emotions)
            vad[rows] = labels.vad
            for row, named, nearest in zip(rows, labels.emotions, labels.words, strict=True):
                emotions[row], words[row], model[row] = named, nearest, self.labeller.name
        return [*layouts.scaled_columns(vad, self._scales), emotions, words, model]


def label_file(
    table: Table, output: Path | None, options: LabelOptions, progress: Progress, *, exact: bool
) -> list[str]:
    """Gives notes for the user."""
    check_ending(output)
    labelling = Labelling(table, options)
    own_names = names_beside(table.names, layouts.names(*layouts.MODEL))
    own = [Column(name, column.kind) for name, column in zip(own_names, table.columns, strict=True)]
    batches = (batch.cells + model for batch, model in labelling.batches(progress))
    notes = write_table(output, [*own, *layouts.MODEL], batches, exact=exact)
    labeller = labelling.labeller
    return [
        *table.notes,
        *notes,
        f"Labelled the column {labelling.text_column!r} with {labeller.name} on the {labeller.device}.",
    ]
