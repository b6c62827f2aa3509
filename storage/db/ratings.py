"""The ratings that count, as one table for statistics."""

import pandas as pd
from sqlalchemy import Connection, select

from ...values import DIMENSIONS
from .decisions import ANSWER
from .projects import Project
from .tables import decisions, items, prelabels, standing, users


def rating_table(connection: Connection, project: Project) -> pd.DataFrame:
    """A row for each rating and reference rating, the oldest first.

    `group` numbers the items' groups, with one of its own for an item that has none. The `model_*` values are on
    the unit range.
    """
    own = ("item_id", "action", "kind", "assisted", "seconds", *ANSWER, *(f"shown_{name}" for name in ANSWER))
    current = (prelabels.c.item_id == items.c.id) & (prelabels.c.version_id == project.version.id)
    query = (
        select(*(decisions.c[name] for name in own), users.c.name.label("annotator"), items.c.group_key)
        .add_columns(*(prelabels.c[name].label(f"model_{name}") for name in ANSWER))
        .select_from(decisions.join(standing).join(items, items.c.id == decisions.c.item_id))
        .outerjoin(users, users.c.id == decisions.c.user_id)
        .outerjoin(prelabels, current)
        .where(project.owns(decisions), ~standing.c.set_aside, decisions.c.action.in_(("rate", "reference")))
        .order_by(decisions.c.sequence, decisions.c.id)
    )
    result = connection.execute(query)
    table = pd.DataFrame(result.all(), columns=list(result.keys()), dtype=object)
    numbers = ["seconds", *(prefix + name for prefix in ("", "shown_", "model_") for name in DIMENSIONS)]
    table = table.astype({"item_id": int, "assisted": bool, **dict.fromkeys(numbers, float)})
    groups = pd.factorize(table.pop("group_key"))[0]
    return table.assign(group=table["item_id"].where(groups < 0, -1 - groups))
