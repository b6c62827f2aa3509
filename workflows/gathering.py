"""Turning a table's batches into the rows of an import."""

from collections.abc import Sequence
from itertools import compress
from typing import cast

from ..storage.db.staging import Rows, Stage
from ..storage.files.records import json_lines
from ..storage.files.table import Batch, Cell, Table, cell_text, cell_texts
from ..values import AffectoryError, counted
from . import layouts
from .ratings_in import RatingReader, microseconds, number, own_layout
from .splitting import Roles
from .texts import LanguageSample, has_text, text_hash, texts_of


class Gatherer:
    def __init__(self, table: Table, roles: Roles, ratings: RatingReader | None) -> None:
        self._table, self._roles, self._ratings = table, roles, ratings
        self._layout = own_layout(table) if ratings else None
        self.language = LanguageSample()
        self._without_text: list[int] = []
        self._without_text_count = 0

    def notes(self) -> list[str]:
        if not self._without_text:
            return []
        places = ", ".join(map(str, self._without_text)) + ", …" * (self._without_text_count > len(self._without_text))
        return [f"Left out {counted(self._without_text_count, 'row')} with no text ({self._table.unit} {places})."]

    def own_columns(self) -> dict[int, str]:
        """The user's other columns. Our own export's `source_` names become what they were."""
        used = {self._roles.text, self._roles.key, *(self._ratings.columns().values() if self._ratings else ())}
        names = {i: name for i, name in enumerate(self._table.names) if i not in used}
        ours = [*layouts.names(*layouts.IDENTITY), *self._layout] if self._layout else []
        return {
            i: bare if (bare := name.removeprefix("source_")).lower() in ours and bare not in names.values() else name
            for i, name in names.items()
        }

    def stage(self, stage: Stage, batch: Batch) -> None:
        texts = texts_of(self._table, batch, self._roles.text)
        if not all(map(str.strip, texts)):
            filled = list(map(has_text, texts))
            self._without_text_count += filled.count(False)
            self._without_text = [
                *self._without_text,
                *(p for p, own in zip(batch.places, filled, strict=True) if not own),
            ][:5]
            batch = Batch(
                list(compress(batch.places, filled)), [list(compress(cells, filled)) for cells in batch.cells]
            )
            texts = list(compress(texts, filled))
        self.language.add(texts)
        roles = self._roles
        given, groups, speakers = (self._labels(batch, column) for column in (roles.key, roles.group, roles.speaker))
        keys, hashed = _keys(given or [None] * len(texts), texts)
        annotators, ratings = self._ratings.read(batch) if self._ratings else (None, [])
        rows = Rows(
            place=batch.places,
            key=keys,
            text=texts,
            hashed=hashed,
            extra=self._extras(batch),
            group_key=groups,
            position=None
            if roles.order is None
            else list(map(self._position, batch.places, batch.cells[roles.order], strict=True)),
            speaker=speakers,
            annotator=annotators,
        )
        stage.add(rows, ratings)

    def _labels(self, batch: Batch, column: int | None) -> list[str | None] | None:
        if column is None:
            return None
        return [text if text.strip() else None for text in cell_texts(batch.cells[column])]

    def _extras(self, batch: Batch) -> list[str] | None:
        own = self.own_columns()
        if not own:
            return None
        return json_lines(list(own.values()), [batch.cells[i] for i in own]).decode().split("\n")[:-1]

    def _position(self, place: int, cell: Cell) -> float | None:
        for read in (number, microseconds):
            try:
                return read(cell_text(cell))
            except ValueError:
                continue
        raise AffectoryError(
            f"{self._table.at(place)} has the order {cell_text(cell)[:40]!r}. "
            "Use numbers, or dates such as 2026-03-01 14:30."
        )


def _keys(given: Sequence[str | None], texts: Sequence[str]) -> tuple[Sequence[str], list[int] | None]:
    """Each row's id, and which of them are made from their text."""
    if all(given):
        return cast(Sequence[str], given), None
    keys = [key or text_hash(text) + "-1" for key, text in zip(given, texts, strict=True)]
    return keys, [0 if key else 1 for key in given]
