"""Pre-labelling a table with no database."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from ..core.ahead import one_ahead
from ..core.models.adaptation import Adaptation
from ..core.models.folder import ModelFolder
from ..core.runtime.naming import Namer
from ..core.runtime.predictor import Predictor, open_runtime
from ..storage.files.columns import text_column
from ..storage.files.table import Batch, Cell, Column, Table
from ..values import AffectoryError, EmotionSet, Encodings, Prelabels, Scales
from . import layouts
from .texts import LanguageSample, has_text, language_message, texts_of

Columns = list[Sequence[Cell]]


class Labeller:
    """A loaded model."""

    def __init__(self, folder: ModelFolder, device: str, cores: int | None = None) -> None:
        self.predictor = predictor = Predictor(folder, open_runtime(folder, device, cores))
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
    name: str
    """The model's, or that of a project's version."""
    scales: Scales
    margins: Sequence[float | None]
    emotions: EmotionSet
    adaptation: Adaptation

    @property
    def columns(self) -> list[Column]:
        return [*layouts.MODEL, *layouts.intervals_for(self.margins)]


def settings_of(options: LabelOptions) -> Settings:
    if options.project is None:
        scales, folder = Scales.parse(options.scale) if options.scale else Scales(), ModelFolder.open(options.model)
        names = EmotionSet.parse(options.emotions).names if options.emotions else folder.adapted_emotions
        emotions = EmotionSet(names, options.one_emotion)
        return Settings(folder, folder.name, scales, folder.manifest.margins, emotions, folder.manifest.adaptation)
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


class Labellers(Protocol):
    """Where the work is done: in this process, or on a cluster."""

    place: str
    texts_a_call: int

    def columns(self, batches: Iterable[Sequence[str]]) -> Iterator[Columns]:
        """The cells of `Settings.columns` for each batch of texts, in order."""


class InProcess:
    def __init__(self, settings: Settings, labeller: Labeller) -> None:
        self._settings, self._labeller = settings, labeller
        self.place, self.texts_a_call = f"the {labeller.device}", labeller.predictor.runtime.texts_a_call

    def columns(self, batches: Iterable[Sequence[str]]) -> Iterator[Columns]:
        """A GPU would wait for the naming and the writing. On a CPU the model has all the cores busy anyway."""
        if self._labeller.predictor.runtime.on_gpu:
            return one_ahead(self._named, one_ahead(self._encoded, batches))
        return map(self._named, map(self._encoded, batches))

    def _encoded(self, texts: Sequence[str]) -> tuple[int, list[int], Encodings | None]:
        rows = [row for row, text in enumerate(texts) if has_text(text)]
        return len(texts), rows, self._labeller.encode([texts[row] for row in rows]) if rows else None

    def _named(self, encoded: tuple[int, list[int], Encodings | None]) -> Columns:
        (count, rows, encodings), settings = encoded, self._settings
        vad = np.full((count, 3), np.nan)
        emotions: list[Cell] = [None] * count
        words, model = emotions.copy(), emotions.copy()
        if encodings:
            labels = self._labeller.namer.prelabels(encodings, settings.emotions, settings.adaptation)
            vad[rows] = labels.vad
            for row, named, nearest in zip(rows, labels.emotions, labels.words, strict=True):
                emotions[row], words[row], model[row] = named, nearest, settings.name
        intervals = layouts.interval_columns(vad, settings.margins, settings.scales)
        return [*layouts.scaled_columns(vad, settings.scales), emotions, words, model, *intervals]


def in_process(settings: Settings, device: str) -> InProcess:
    return InProcess(settings, load_labeller(settings.folder.path, device))


class Checked:
    """A table that has been read through once, so that nothing is written for a bad file."""

    def __init__(self, table: Table, options: LabelOptions) -> None:
        self.table = table
        self._column = text_column(table, options.text_column)
        self.text_column, self.row_count = table.names[self._column], 0
        sample = LanguageSample()
        for batch in table.batches():
            sample.add(texts_of(table, batch, self._column))
            self.row_count += len(batch.places)
        if not options.any_language and (language := sample.other_language()):
            raise AffectoryError(f"{language_message(table.name, language)} Use --any-language to label it anyway.")

    def texts(self, size: int, noted: deque[Batch] | None = None) -> Iterator[list[str]]:
        for batch in self.table.batches(size):
            if noted is not None:
                noted.append(batch)
            yield texts_of(self.table, batch, self._column)

    def labelled(self, labellers: Labellers) -> Iterator[tuple[Batch, Columns]]:
        """Each batch of the table, with the model's columns."""
        waiting: deque[Batch] = deque()
        for columns in labellers.columns(self.texts(labellers.texts_a_call, waiting)):
            yield waiting.popleft(), columns
