"""Encodings and pre-labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, exists, func, select, tuple_

from ...values import Encodings, Prelabels, join_list, split_list
from .database import Database
from .projects import Project, reloaded
from .queue import IN_ORDER, current_prelabel
from .tables import items, prelabels, queue, versions
from .versions import Version

FIRST_BATCH = 32
ROWS_A_CHUNK = 10_000
ROWS_BESIDE_ANNOTATORS = 2000


def _lacks_prelabel(project: Project) -> ColumnElement[bool]:
    return ~items.c.other_language & ~exists().where(current_prelabel(project))


def count_unlabelled(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(project.owns(), _lacks_prelabel(project))).scalar_one()


def count_other_language(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(project.owns(), items.c.other_language)).scalar_one()


def ignore_language(connection: Connection, project: Project) -> None:
    connection.execute(items.update().where(project.owns(), items.c.other_language).values(other_language=False))


def unlabelled_batches(database: Database, project: Project, largest: int) -> Iterator[tuple[list[int], list[str]]]:
    """Ids and texts: the queue in its order, then the rest. The first batch is small, so review starts soon."""
    queued = select(items.c.id, items.c.text, *IN_ORDER).join_from(queue, items, items.c.id == queue.c.item_id)
    rest = select(items.c.id, items.c.text, items.c.id.label("place"))
    size, largest = min(FIRST_BATCH, largest), min(largest, ROWS_BESIDE_ANNOTATORS)
    for query, order in ((queued.where(project.owns(queue)), IN_ORDER), (rest.where(project.owns()), (items.c.id,))):
        following = query
        while True:
            with database.reading() as connection:
                lacking = _lacks_prelabel(reloaded(connection, project))
                rows = connection.execute(following.where(lacking).order_by(*order).limit(size)).all()
            if not rows:
                break
            yield [row.id for row in rows], [row.text for row in rows]
            following = query.where(tuple_(*order) > tuple(rows[-1][2:]))
            size = min(size * 2, largest)


class Encoded(NamedTuple):
    ids: Sequence[int]
    encodings: Encodings
    words: Sequence[Sequence[str]]
    last_row: int


def store_encodings(
    connection: Connection, model_id: int, ids: Sequence[int], encodings: Encodings, words: Sequence[Sequence[str]]
) -> None:
    """An encoding is a little-endian float16 embedding, and float32 V, A, D and emotion probabilities."""
    embeddings = encodings.embeddings.astype("<f2")
    outputs = np.hstack([encodings.vad, encodings.probabilities]).astype("<f4")
    connection.exec_driver_sql(
        "INSERT OR REPLACE INTO encodings (item_id, model_id, embedding, outputs, words) VALUES (?, ?, ?, ?, ?)",
        [
            (own, model_id, embeddings[i].tobytes(), outputs[i].tobytes(), join_list(words[i]))
            for i, own in enumerate(ids)
        ],
    )


def _encoded(connection: Connection, rest: str, *values: object) -> Encoded | None:
    query = f"SELECT item_id, embedding, outputs, words, encodings.rowid FROM encodings {rest}"
    if not (rows := connection.exec_driver_sql(query, values).all()):
        return None
    ids, embeddings, outputs, words, places = zip(*rows, strict=True)
    vad, probabilities = np.split(np.frombuffer(b"".join(outputs), "<f4").reshape(len(ids), -1), [3], axis=1)
    vectors = np.frombuffer(b"".join(embeddings), "<f2").reshape(len(ids), -1).astype(np.float32)
    return Encoded(ids, Encodings(vad.astype(float), probabilities, vectors), list(map(split_list, words)), places[-1])


def encodings_of(connection: Connection, model_id: int, ids: Sequence[int]) -> Encoded | None:
    return _encoded(
        connection, "WHERE model_id = ? AND item_id IN (SELECT value FROM json_each(?))", model_id, str(list(ids))
    )


def stored_encodings(
    connection: Connection, project: Project, model_id: int, after_row: int, count: int
) -> Encoded | None:
    """In the order in which they were stored, so that a reader also meets those that come in meanwhile."""
    rest = """NOT INDEXED CROSS JOIN items ON items.id = item_id
        WHERE encodings.rowid > ? AND model_id = ? AND project_id = ? ORDER BY encodings.rowid LIMIT ?"""
    return _encoded(connection, rest, after_row, model_id, project.id, count)


def store_prelabels(connection: Connection, version: Version, ids: Sequence[int], labels: Prelabels) -> None:
    connection.exec_driver_sql(
        "INSERT OR REPLACE INTO prelabels (version_id, item_id, valence, arousal, dominance, emotions, words) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (version.id, own, *vad, join_list(emotions), join_list(words))
            for own, vad, emotions, words in zip(ids, labels.vad.tolist(), labels.emotions, labels.words, strict=True)
        ],
    )


def remove_some_outdated(connection: Connection, project: Project, count: int) -> bool:
    """Whether there were any."""
    others = select(versions.c.id).where(versions.c.project_id == project.id, ~versions.c.current)
    some = select(prelabels.c.version_id, prelabels.c.item_id).where(prelabels.c.version_id.in_(others)).limit(count)
    key = tuple_(prelabels.c.version_id, prelabels.c.item_id)
    return bool(connection.execute(prelabels.delete().where(key.in_(some.correlate(None)))).rowcount)
