"""Reading items with their pre-labels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, func, select, tuple_
from sqlalchemy.dialects.sqlite import insert

from ...values import DIMENSIONS, Floats
from .projects import Project
from .queue import current_prelabel, is_held_back
from .tables import items, offers, prelabels, splits, versions

ITEMS_A_CHUNK = 2000


class Items(NamedTuple):
    """Some items, column by column. The pre-label's fields are None, or NaN, where there is none."""

    ids: Sequence[int]
    keys: Sequence[str]
    texts: Sequence[str]
    extras: Sequence[str | None]
    """The user's other columns, as a JSON object."""
    groups: Sequence[str | None]
    speakers: Sequence[str | None]
    model_emotions: Sequence[str | None]
    model_words: Sequence[str | None]
    model_vad: Floats

    def take(self, rows: Sequence[int]) -> Items:
        return Items._make([*([column[row] for row in rows] for column in self[:-1]), self.model_vad[list(rows)]])


def _select(project: Project) -> Select[Any]:
    own = (items.c[name] for name in ("id", "key", "text", "extra", "group_key", "speaker"))
    model = (prelabels.c[name] for name in ("emotions", "words", *DIMENSIONS))
    return select(*own, *model).outerjoin(prelabels, current_prelabel(project)).order_by(items.c.id)


def _items(rows: Sequence[Sequence[Any]]) -> Items:
    *columns, valence, arousal, dominance = list(zip(*rows, strict=True)) or [()] * 11
    return Items._make([*columns, np.array([valence, arousal, dominance], float).T])


def _owned_among(project: Project, ids: Sequence[int]) -> ColumnElement[bool]:
    # "+ 0" makes SQLite go by the ids, not through all of the project's items.
    return items.c.id.in_([own for own in ids if own <= project.last_item_id]) & (items.c.project_id + 0 == project.id)


def items_with_ids(connection: Connection, project: Project, ids: Sequence[int]) -> Items:
    return _items(connection.execute(_select(project).where(_owned_among(project, ids))).all())


class Offer(NamedTuple):
    """The pre-label that an item's raters are shown, on the unit range."""

    model: str
    vad: tuple[float | None, ...]
    emotions: str
    words: str
    margins: Sequence[float | None] = (None, None, None)


def offers_of(connection: Connection, ids: Sequence[int]) -> dict[int, Offer]:
    query = select(offers, versions.c.name, versions.c.margins).join(versions)
    query = query.where(offers.c.item_id.in_(ids), ~offers.c.hidden)
    return {
        row.item_id: Offer(row.name, (row.valence, row.arousal, row.dominance), row.emotions, row.words, row.margins)
        for row in connection.execute(query)
    }


def held_back(connection: Connection, project: Project, ids: Sequence[int]) -> set[int]:
    among = select(func.json_each(str(list(ids))).table_valued("value"))
    return set(connection.scalars(select(items.c.id).where(items.c.id.in_(among), is_held_back(project))))


def count_held_back(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(project.owns(), is_held_back(project))).scalar_one()


def texts_with_ids(connection: Connection, ids: Iterable[int]) -> Sequence[str]:
    query = "SELECT text FROM items WHERE id IN (SELECT value FROM json_each(?))"
    return connection.exec_driver_sql(query, (str(list(ids)),)).scalars().all()


def owned_ids(connection: Connection, project: Project, ids: Sequence[int]) -> set[int]:
    return set(connection.scalars(select(items.c.id).where(_owned_among(project, ids))))


def item_chunks(connection: Connection, project: Project) -> Iterator[Items]:
    """All items, in the order of their import."""
    return map(_items, connection.execute(_select(project).where(project.owns())).partitions(ITEMS_A_CHUNK))


def earlier_in_group(
    connection: Connection, project: Project, item_id: int, count: int
) -> list[tuple[str | None, str]]:
    """The speakers and texts of the items just before this one."""
    own = connection.execute(select(items.c.group_key, items.c.position).where(items.c.id == item_id)).one()
    before = tuple_(items.c.position, items.c.id) < (own.position, item_id)
    query = select(items.c.speaker, items.c.text).where(project.owns(), items.c.group_key == own.group_key, before)
    rows = connection.execute(query.order_by(items.c.position.desc(), items.c.id.desc()).limit(count)).all()
    return [(speaker, text) for speaker, text in reversed(rows)]


def stored_splits(connection: Connection, project: Project, seed: int) -> dict[int, str]:
    query = select(splits.c.item_id, splits.c.split).join(items).where(project.owns(), splits.c.seed == seed)
    return dict(connection.execute(query).all())


def store_splits(connection: Connection, seed: int, chosen: dict[int, str]) -> None:
    if chosen:
        rows = [{"item_id": item_id, "seed": seed, "split": split} for item_id, split in chosen.items()]
        connection.execute(insert(splits).prefix_with("OR REPLACE"), rows)
