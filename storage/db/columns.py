"""Whole columns of a project as arrays, in the order of the items' ids.

SQLite joins each column into one text, which is several times as fast as handing over a million rows.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from ...values import DIMENSIONS, LIST_SEPARATOR, Floats
from .projects import Project
from .queue import is_held_back
from .tables import decisions, exclusions, items, prelabels, projects, users

Ids = NDArray[np.int64]
ROWS_A_CHUNK = 50_000
_BITS = 20


def numbers_in(joined: str | None) -> Ids:
    return np.fromstring(joined or "", np.int64, sep=",")


def _own(project: Project) -> str:
    return f"project_id = {project.id:d} AND id <= {project.last_item_id:d}"


def item_ids(connection: Connection, project: Project) -> Ids:
    first = connection.exec_driver_sql(f"SELECT min(id) FROM items WHERE {_own(project)}").scalar_one()
    if project.last_item_id - first + 1 == project.item_count:
        return np.arange(first, project.last_item_id + 1)
    return np.sort(
        numbers_in(connection.exec_driver_sql(f"SELECT group_concat(id) FROM items WHERE {_own(project)}").scalar())
    )


def count_prelabels(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(prelabels.c.version_id == project.version.id)).scalar_one()


def all_prelabels(connection: Connection, project: Project) -> tuple[Ids, Floats, list[str]]:
    """Item ids, V, A and D on the unit range, and the joined emotions. SQLite is slow to write fractions as text."""
    most = 2**_BITS - 1
    packed = " | ".join(f"(CAST({name} * {most} + 0.5 AS INTEGER) << {i * _BITS})" for i, name in enumerate(DIMENSIONS))
    ids, numbers, emotions = connection.exec_driver_sql(
        f"SELECT group_concat(item_id), group_concat(ifnull({packed}, -1)), group_concat(ifnull(emotions, ''), ?) "
        "FROM prelabels WHERE version_id = ? AND item_id <= ?",
        (LIST_SEPARATOR * 2, project.version.id, project.last_item_id),
    ).one()
    values = numbers_in(numbers)[:, None]
    vad = np.where(values < 0, np.nan, (values >> np.arange(3) * _BITS & most) / most)
    return numbers_in(ids), vad, (emotions or "").split(LIST_SEPARATOR * 2) if ids else []


def _joined(connection: Connection, project: Project, ids: Ids, aggregate: str) -> Iterator[Any]:
    for start in range(0, len(ids), ROWS_A_CHUNK):
        chunk = ids[start : start + ROWS_A_CHUNK]
        own = f"id BETWEEN {chunk[0]:d} AND {chunk[-1]:d} AND project_id + 0 = {project.id:d}"
        rows = f"SELECT * FROM items WHERE {own} ORDER BY id"
        yield from msgspec.json.decode(connection.exec_driver_sql(f"SELECT {aggregate} FROM ({rows})").scalar_one())


def item_column(connection: Connection, project: Project, ids: Ids, name: str) -> list[Any]:
    """One of the table's own. `ids` are all of the project's."""
    return list(_joined(connection, project, ids, f"json_group_array({items.c[name].name})"))


def users_column(connection: Connection, project: Project, ids: Ids, name: str) -> list[Any]:
    return [
        own.get(name) for own in _joined(connection, project, ids, "'[' || group_concat(ifnull(extra, '{}')) || ']'")
    ]


def places_in_groups(connection: Connection, project: Project) -> list[str]:
    """The columns that say where items belong, as far as the first items in groups use them."""
    query = select(items.c.speaker).where(items.c.project_id == project.id, items.c.group_key.is_not(None))
    speakers = connection.scalars(query.order_by(items.c.group_key).limit(1000)).all()
    return ["group_key", *["speaker"] * any(speakers), "position"] if speakers else []


def keys_of(connection: Connection, ids: Sequence[int]) -> list[str]:
    query = "SELECT items.key FROM json_each(?) CROSS JOIN items ON items.id = value"
    return list(connection.exec_driver_sql(query, (str(ids),)).scalars())


def items_saying(connection: Connection, project: Project, phrases: Sequence[str]) -> Ids:
    """Those whose text holds every phrase, in any letter case, without those whose text is held back."""
    query = select(func.group_concat(items.c.id)).where(
        items.c.project_id + 0 == project.id, items.c.id <= project.last_item_id
    )
    for phrase in phrases:
        # LIKE is quick, but knows the letter case of ASCII only. It narrows down for the exact test.
        rough, unsure = re.subn(r"[^ -~]|[%_]", "%", phrase)
        query = query.where(items.c.text.like(f"%{rough}%"))
        if unsure:
            query = query.where(func.instr(func.casefold(items.c.text), phrase.casefold()) > 0)
    return numbers_in(connection.scalar(query.where(~is_held_back(project))))


def embedding_chunks(connection: Connection, project: Project) -> Iterator[tuple[Ids, Floats]]:
    """As they are stored, in float16."""
    rows = connection.exec_driver_sql(
        f"SELECT item_id, embedding FROM encodings NOT INDEXED CROSS JOIN items ON id = item_id "
        f"WHERE model_id = ? AND {_own(project)}",
        (project.version.model_id,),
    )
    while chunk := rows.cursor.fetchmany(2000):
        ids, embeddings = zip(*chunk, strict=True)
        yield np.array(ids), np.frombuffer(b"".join(embeddings), "<f2").reshape(len(ids), -1)


def last_decision(connection: Connection) -> int:
    return connection.scalar(select(func.max(decisions.c.id))) or 0


def circumstances(connection: Connection) -> tuple[Any, ...]:
    """While these stay, only a new decision changes a verdict. The ids of a deleted project's decisions come back."""
    return tuple(tuple(connection.scalars(select(own))) for own in (exclusions.c.id, projects.c.id, users.c.name))
