"""Pre-labelling a table with no database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..core.models.adaptation import Adaptation
from ..core.models.folder import ModelFolder
from ..core.runtime.naming import Namer
from ..core.runtime.predictor import Predictor, open_runtime
from ..storage.files.columns import text_column
from ..storage.files.table import Batch, Cell, Column, Table, names_beside
from ..storage.files.writing import check_ending, write_table
from ..values import AffectoryError, EmotionSet, Prelabels, Progress, Scales, untrained_note
from . import layouts
from .texts import LanguageSample, has_text, language_message, texts_of


class Labeller:
    """A loaded model."""

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self.predictor = predictor = Predictor(folder, open_runtime(folder, device))
        self.encode = predictor.encode
        self.namer = Namer(folder)
        self.folder, self.name = folder, folder.name
        self.device = predictor.runtime.description

    def __call__(self, texts: Sequence[str]) -> Prelabels:
        return self.namer.prelabels(self.encode(texts))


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
    emotions: str | None = None
    one_emotion: bool = False
    project: str | None = None
    any_language: bool = False


@dataclass(frozen=True)
class Settings:
    folder: ModelFolder
    name: str | None
    """Of the version, where it is a project's."""
    scales: Scales
    margins: Sequence[float | None]
    emotions: EmotionSet
    adaptation: Adaptation


def settings_of(options: LabelOptions) -> Settings:
    if options.project is None:
        scales, folder = Scales.parse(options.scale) if options.scale else Scales(), ModelFolder.open(options.model)
        names = EmotionSet.parse(options.emotions).names if options.emotions else folder.adapted_emotions
        emotions = EmotionSet(names, options.one_emotion)
        return Settings(folder, None, scales, folder.manifest.margins, emotions, folder.manifest.adaptation)
    if options.model or options.scale or options.emotions or options.one_emotion:
        raise AffectoryError(
            "A project has its own model and scales, and its own emotions. Leave those out, or --project."
        )
    from ..storage.db.versions import margins_of
    from .projects import open_database, project_named
    from .versions import adaptation_of, folder_of

    database = open_database()
    project = project_named(database, options.project)
    with database.reading() as connection:
        margins, adaptation = margins_of(connection, project.version), adaptation_of(connection, project.version)
    folder = folder_of(database, project.version)
    return Settings(folder, project.version.name, project.scales, margins, project.emotions, adaptation)


class Labelling:
    """A table that has been read through once, so that nothing is written for a bad file."""

    def __init__(self, table: Table, options: LabelOptions) -> None:
        self._settings = settings_of(options)
        self.columns = [*layouts.MODEL, *layouts.intervals_for(self._settings.margins)]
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
        self.labeller = load_labeller(self._settings.folder.path, options.device)
        self.model_name = self._settings.name or self.labeller.name
        self.untrained = self._settings.folder.untrained(self._settings.emotions.names, self._settings.adaptation)

    def batches(self, progress: Progress) -> Iterator[tuple[Batch, list[Sequence[Cell]]]]:
        """Each batch of the table, with the model's `columns`."""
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
            encodings = self.labeller.encode([texts[row] for row in rows])
            labels = self.labeller.namer.prelabels(encodings, self._settings.emotions, self._settings.adaptation)
            vad[rows] = labels.vad
            for row, named, nearest in zip(rows, labels.emotions, labels.words, strict=True):
                emotions[row], words[row], model[row] = named, nearest, self.model_name
        scales = self._settings.scales
        intervals = layouts.interval_columns(vad, self._settings.margins, scales)
        return [*layouts.scaled_columns(vad, scales), emotions, words, model, *intervals]


def label_file(
    table: Table, output: Path | None, options: LabelOptions, progress: Progress, *, exact: bool
) -> list[str]:
    """Gives notes for the user."""
    check_ending(output)
    labelling = Labelling(table, options)
    own_names = names_beside(table.names, layouts.names(*labelling.columns))
    own = [Column(name, column.kind) for name, column in zip(own_names, table.columns, strict=True)]
    batches = (batch.cells + model for batch, model in labelling.batches(progress))
    notes = write_table(output, [*own, *labelling.columns], batches, exact=exact)
    labeller = labelling.labeller
    return [
        *table.notes,
        *notes,
        *untrained_note(labelling.untrained),
        f"Labelled the column {labelling.text_column!r} with {labelling.model_name} on the {labeller.device}.",
    ]
