"""Encodings and pre-labels."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, exists, func, select, tuple_

from ...values import Encodings, Prelabels, join_list
from .database import Database
from .projects import Project
from .queue import IN_ORDER
from .tables import items, prelabels, queue

FIRST_BATCH = 32
LARGEST_BATCH = 256


def _lacks_prelabel(project: Project) -> ColumnElement[bool]:
    current = exists().where(prelabels.c.item_id == items.c.id, prelabels.c.version_id == project.version.id)
    return ~items.c.other_language & ~current


def count_unlabelled(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(project.owns(), _lacks_prelabel(project))).scalar_one()


def count_other_language(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(project.owns(), items.c.other_language)).scalar_one()


def ignore_language(connection: Connection, project: Project) -> None:
    connection.execute(items.update().where(project.owns(), items.c.other_language).values(other_language=False))


def unlabelled_batches(database: Database, project: Project) -> Iterator[tuple[list[int], list[str]]]:
    """Ids and texts: the queue in its order, then the rest. The first batch is small, so review starts soon."""
    queued = select(items.c.id, items.c.text, *IN_ORDER).join_from(queue, items, items.c.id == queue.c.item_id)
    rest = select(items.c.id, items.c.text, items.c.id.label("place"))
    size = FIRST_BATCH
    for query, order in ((queued.where(project.owns(queue)), IN_ORDER), (rest.where(project.owns()), (items.c.id,))):
        following = query
        while True:
            with database.reading() as connection:
                rows = connection.execute(following.where(_lacks_prelabel(project)).order_by(*order).limit(size)).all()
            if not rows:
                break
            yield [row.id for row in rows], [row.text for row in rows]
            following = query.where(tuple_(*order) > tuple(rows[-1][2:]))
            size = min(size * 2, LARGEST_BATCH)


def store_prelabels(
    connection: Connection, project: Project, ids: Sequence[int], encodings: Encodings, labels: Prelabels
) -> None:
    """An encoding is a little-endian float16 embedding, and float32 V, A, D and emotion probabilities."""
    embeddings = encodings.embeddings.astype("<f2")
    outputs = np.hstack([encodings.vad, encodings.probabilities]).astype("<f4")
    connection.exec_driver_sql(
        "INSERT OR REPLACE INTO encodings (item_id, model_id, embedding, outputs) VALUES (?, ?, ?, ?)",
        [(own, project.version.model_id, embeddings[i].tobytes(), outputs[i].tobytes()) for i, own in enumerate(ids)],
    )
    connection.exec_driver_sql(
        "INSERT OR REPLACE INTO prelabels (item_id, version_id, valence, arousal, dominance, emotions, words) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (own, project.version.id, *vad, join_list(emotions), join_list(words))
            for own, vad, emotions, words in zip(ids, labels.vad.tolist(), labels.emotions, labels.words, strict=True)
        ],
    )
