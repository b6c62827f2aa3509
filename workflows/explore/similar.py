"""Texts that are close in meaning, by the cosine of their stored embeddings. The search is exact."""

from collections.abc import Iterable

import numpy as np

from ...core.resampling import Numbers
from ...storage.db import columns, items, prelabels
from ...storage.db.columns import Ids
from ...values import AffectoryError, Floats
from .atlas import Atlas

MOST_KEPT = 250_000
"""Items whose embeddings stay in memory. More are read again for each search."""


def _unit(embeddings: Floats, centre: Floats) -> Floats:
    """An encoder's embeddings all point much the same way, so they are compared around their mean."""
    centred = embeddings.astype(np.float32) - centre
    return centred / np.sqrt(np.einsum("ij,ij->i", centred, centred) + 1e-12)[:, None]


def _cosines(atlas: Atlas, embedding: Floats) -> Floats:
    """NaN for an item that the model has not read."""
    cosines, project = np.full(len(atlas.ids), np.nan), atlas.project
    with atlas.database.reading() as connection:
        if (first := next(columns.embedding_chunks(connection, project), None)) is None:
            return cosines
        centre = first[1].mean(0, dtype=np.float32)
        chunks: Iterable[tuple[Ids, Floats]] = (
            (ids, _unit(own, centre)) for ids, own in columns.embedding_chunks(connection, project)
        )
        if len(atlas.ids) <= MOST_KEPT:
            stamp = (project.version.model_id, project.last_item_id, atlas.prelabel_count)
            chunks = atlas.memory.keep("embeddings", stamp, lambda: list(chunks))
        direction = _unit(embedding[None], centre)[0]
        for ids, own in chunks:
            cosines[atlas.rows_of(ids)] = own @ direction
    return cosines


def closest_rows(atlas: Atlas, embedding: Floats, among: Numbers, count: int) -> Numbers:
    """The closest first. That a held-back text is among them would tell what it says."""
    cosines = atlas.memory.keep("cosines", (atlas.stamp, embedding.tobytes()), lambda: _cosines(atlas, embedding))
    among = among[~np.isnan(cosines[among])]
    ranked, found = among[np.argsort(-cosines[among])], among[:0]
    with atlas.database.reading() as connection:
        for start in range(0, len(ranked), 2 * count):
            rows = ranked[start : start + 2 * count]
            hidden = items.held_back(connection, atlas.project, atlas.ids[rows].tolist())
            found = np.concatenate([found, rows[~np.isin(atlas.ids[rows], list(hidden))]])
            if len(found) >= count:
                break
    return found[:count]


def embedding_of(atlas: Atlas, item: int) -> Floats:
    with atlas.database.reading() as connection:
        if found := prelabels.encodings_of(connection, atlas.project.version.model_id, [int(item)]):
            return found.encodings.embeddings[0]
    raise AffectoryError("The model has not read this item yet, so it has no embedding. Pre-label it first.")


def get_ready(atlas: Atlas, item: int) -> None:
    """The first search has to read the embeddings. A page calls this while a person decides on one."""
    closest_rows(atlas, embedding_of(atlas, item), np.arange(0), 1)
