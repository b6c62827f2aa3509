"""Items with their texts. A blind item's text is held back for as long as it awaits a rating."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core.resampling import Numbers
from ...storage.db import items
from ...storage.db.database import Database
from ...storage.db.projects import Project
from ...storage.files.table import cell_texts, names_beside
from ...values import DIMENSIONS
from ..export import own_cells
from .atlas import Atlas, Show

HELD_BACK = "A blind item. Its text is held back until it is rated."


def texts_of(database: Database, project: Project, ids: Sequence[int]) -> dict[int, str]:
    """Without those that are held back."""
    with database.reading() as connection:
        found, hidden = items.items_with_ids(connection, project, ids), items.held_back(connection, project, ids)
    return {item: text for item, text in zip(found.ids, found.texts, strict=True) if item not in hidden}


def item_text(database: Database, project: Project, item: int) -> str | None:
    return texts_of(database, project, [item]).get(item)


def item_table(atlas: Atlas, show: Show, rows: Numbers) -> pd.DataFrame:
    """Indexed by item id. A held-back item's own columns are hidden too, as they may say what its text does."""
    project, ids, values, people = atlas.project, atlas.ids[rows].tolist(), atlas.placed(show), atlas.people
    with atlas.database.reading() as connection:
        found, hidden = items.items_with_ids(connection, project, ids), items.held_back(connection, project, ids)
    by_people = people.rated[rows] & (show != "prelabels")
    vad = np.where(by_people[:, None], people.values.vad[rows], values.vad[rows]).round(2)
    codes = np.where(by_people & (people.values.codes[rows] < 0), -1, values.codes[rows])
    ours = {
        **dict(zip(DIMENSIONS, vad.T, strict=True)),
        "emotions": [", ".join(values.sets[code]) if code >= 0 else "" for code in codes],
        "by": np.where(by_people, "people", np.where(np.isnan(vad[:, 0]), "", "model")),
        "status": [people.status.values[code] for code in people.status.codes[rows]],
    }
    names = names_beside([column.name for column in project.columns], ["id", "text", *ours])
    own = {
        "text": found.texts,
        "id": found.keys,
        **dict(zip(names, map(cell_texts, own_cells(project, found)), strict=True)),
    }
    table = pd.DataFrame(own, index=list(found.ids), dtype=object).loc[ids]
    table.loc[list(hidden)] = ""
    table.loc[list(hidden), "text"] = HELD_BACK
    return pd.concat([table[["text"]], pd.DataFrame(ours, index=ids), table.drop(columns="text")], axis=1)
