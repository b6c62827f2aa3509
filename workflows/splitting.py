"""Rows that hold several items: a list of turns, or a text of several sentences."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from ..storage.files.table import Cell, Column, NumberedRow, Table, cell_text, unused_name
from ..values import AffectoryError
from .texts import has_text, text_hash

_TEXT_KEYS = ("text", "content", "utterance", "message", "value")
_SPEAKER_KEYS = ("speaker", "role", "author", "name", "from")


@dataclass(frozen=True)
class Roles:
    """Which of a table's columns says what."""

    text: int
    key: int | None = None
    group: int | None = None
    order: int | None = None
    speaker: int | None = None


def _turns(cell: Cell) -> Iterator[tuple[Cell, str]]:
    """Speakers and texts. A spreadsheet holds the list as JSON."""
    turns = json.loads(cell) if isinstance(cell, str) and has_text(cell) else cell or []
    if not isinstance(turns, list):
        raise ValueError
    for turn in turns:
        if not isinstance(turn, dict):
            yield None, cell_text(turn)
        elif text_key := next((key for key in _TEXT_KEYS if key in turn), None):
            yield next((turn[key] for key in _SPEAKER_KEYS if key in turn), None), cell_text(turn[text_key])
        else:
            raise ValueError


def _pieces(cell: Cell, *, turns: bool, sentences: bool) -> list[tuple[Cell, str]]:
    pieces = list(_turns(cell)) if turns else [(None, cell_text(cell))]
    if sentences:
        import sentencex

        pieces = [(speaker, part.strip()) for speaker, text in pieces for part in sentencex.segment("en", text)]
    return [piece for piece in pieces if has_text(piece[1])] or [(None, "")]


def split_rows(table: Table, roles: Roles, *, turns: bool, sentences: bool) -> tuple[Table, Roles]:
    """A row for each piece. The pieces of one row are a group, unless a column names a wider one."""
    speakers = False
    for batch in table.batches():
        cells = batch.cells[roles.text] if turns else ()
        speakers |= any(key in cell_text(cell) for cell in cells for key in map('"{}":'.format, _SPEAKER_KEYS))
    added = (
        [Column("group", "text")] * (roles.group is None)
        + [Column("order", "integer")]
        + [Column("speaker", "text")] * speakers
    )
    columns = [
        Column(own.name, "text" if i in (roles.text, roles.key) else own.kind) for i, own in enumerate(table.columns)
    ]
    columns += [Column(unused_name(own.name, table.names, "item_"), own.kind) for own in added]

    def rows() -> Iterator[NumberedRow]:
        for batch in table.batches():
            for place, row in zip(batch.places, map(list, zip(*batch.cells, strict=True)), strict=True):
                whole = row[roles.text]
                key = "" if roles.key is None else cell_text(row[roles.key]).strip()
                try:
                    pieces = _pieces(whole, turns=turns, sentences=sentences)
                except ValueError:
                    raise AffectoryError(
                        f"{table.at(place)} has no list of turns. "
                        "Each turn must be a text, or an object with a text field."
                    ) from None
                group = [key or f"{text_hash(cell_text(whole))[:8]}-{next(unnamed)}"] * (roles.group is None)
                for order, (speaker, text) in enumerate(pieces, 1):
                    row[roles.text] = text
                    if key and roles.key is not None:
                        row[roles.key] = f"{key}/{order}"
                    yield place, [*row, *group, order, *[speaker and cell_text(speaker)] * speakers]

    unnamed = count(1)
    split = Table(table.name, columns, rows, table.unit, kinds_known=True, notes=table.notes)
    group = len(table.columns) if roles.group is None else roles.group
    return split, Roles(roles.text, roles.key, group, roles.order, len(columns) - 1 if speakers else roles.speaker)
