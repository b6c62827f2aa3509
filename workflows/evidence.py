"""A project's ratings, with a model's stored encodings, as evidence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from ..core.learning.evidence import Evidence, Flags
from ..core.models.folder import ModelFolder
from ..core.runtime.naming import Namer
from ..storage.db import order, prelabels
from ..storage.db.projects import Project
from ..storage.db.ratings import rating_table
from ..values import DIMENSIONS, Encodings, split_list
from .splits import unit_numbers
from .texts import same_text

MOST_RATINGS = 20_000


@dataclass(frozen=True)
class Ratings:
    """The latest ratings and adjudications that count."""

    table: pd.DataFrame
    """Beside `rating_table`'s columns: `hash`, `unit`, and whether a row `teaches` and whether it `tests`."""

    @classmethod
    def read(cls, connection: Connection, project: Project) -> Ratings:
        table = rating_table(connection, project, "rate", "adjudicate")
        table = table[table["validation"] | (np.arange(len(table))[::-1] < MOST_RATINGS)].reset_index(drop=True)
        drawn = order.validation_items(connection, project)
        hashes = [same_text(text) for text in (*table["text"], *(text for *_, text in drawn))]
        units = unit_numbers(hashes, [*table["group_key"], *(group for _, group, _ in drawn)])
        own_units, settles = units[: len(table)], table["action"] == "adjudicate"
        settled = table["item_id"].isin(table["item_id"][settles])
        counts = ~settled | (settles & ~table["item_id"].where(settles).duplicated(keep="last"))
        teaches = (
            counts & ~np.isin(own_units, units[len(table) :]) & table[[*DIMENSIONS, "emotions"]].notna().any(axis=1)
        )
        return cls(
            table.assign(
                hash=hashes[: len(table)], unit=own_units, teaches=teaches, tests=~settles & ~table["assisted"]
            )
        )


@dataclass(frozen=True)
class Gathered:
    table: pd.DataFrame
    evidence: Evidence
    """Row for row."""

    def rows(self, column: str) -> Flags:
        return self.table[column].to_numpy(bool)

    @property
    def adapts(self) -> Flags:
        """An encoder fits what it was trained on too well for a correction to be learnt there."""
        return self.rows("teaches") & ~self.rows("seen")


def _votes(joined: pd.Series, names: tuple[str, ...]) -> np.ndarray:
    which, distinct = pd.factorize(joined)
    rows = [[name in own for name in names] for own in map(split_list, distinct)]
    return np.array([*rows, [np.nan] * len(names)], float)[which]


def as_evidence(table: pd.DataFrame, project: Project, folder: ModelFolder, encodings: Encodings) -> Gathered:
    """`encodings` has a row for each of the table's."""
    names = project.emotions.names
    in_use = np.where(np.isin(DIMENSIONS, project.study.dimensions), 1, np.nan)
    vad = project.scales.to_unit(table[list(DIMENSIONS)].to_numpy()) * in_use
    shown = project.scales.to_unit(table[[f"shown_{name}" for name in DIMENSIONS]].to_numpy())
    votes, shown_votes = _votes(table["emotions"], names), _votes(table["shown_emotions"], names)
    # A file may say that a pre-label was in view without giving it. Any of its values may then be that pre-label.
    unknown = table["assisted"].to_numpy() & np.isnan(shown).all(1)
    evidence = Evidence(
        table["item_id"].to_numpy(),
        table["unit"].to_numpy(),
        vad,
        np.where(unknown[:, None], vad, shown),
        votes,
        (votes == shown_votes).all(1) | unknown,
        encodings.vad.astype(float),
        *Namer(folder).unadapted(encodings, names),
        encodings.embeddings.astype(np.float32),
    )
    return Gathered(table.assign(seen=table["hash"].isin(folder.manifest.learnt_texts)), evidence)


def gather(
    connection: Connection, project: Project, ratings: Ratings, folder: ModelFolder, model_id: int
) -> Gathered | None:
    """Those of the ratings whose items the model has read. A row is `seen` if the folder has learnt from its text."""
    found = prelabels.encodings_of(connection, model_id, ratings.table["item_id"].unique().tolist())
    if found is None:
        return None
    rows = pd.Index(found.ids).get_indexer(ratings.table["item_id"])
    return as_evidence(ratings.table[rows >= 0], project, folder, found.encodings.take(rows[rows >= 0]))
