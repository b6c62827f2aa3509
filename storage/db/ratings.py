"""The ratings that count, as one table for statistics and learning."""

import pandas as pd
from sqlalchemy import Connection, func, select

from ...values import DIMENSIONS, Action
from .decisions import ANSWER
from .projects import Project
from .queue import current_prelabel
from .tables import decisions, items, offers, prelabels, standing, users
from .versions import has_learnt


def rating_table(connection: Connection, project: Project, *actions: Action) -> pd.DataFrame:
    """A row for each such decision, the oldest first.

    `group` numbers the items' groups, with one of its own for an item that has none. The `model_*` values are on the
    unit range, and come from a model that had not learnt from the item: the one that was current when the item was
    handed out, else today's if it has not.
    """
    own = ("id", "item_id", "action", "kind", "assisted", "seconds", *ANSWER, *(f"shown_{name}" for name in ANSWER))
    query = (
        select(*(decisions.c[name] for name in own), users.c.name.label("annotator"), items.c.text, items.c.group_key)
        .add_columns((items.c.draw < 0).label("validation"))
        .add_columns(*(func.coalesce(offers.c[name], prelabels.c[name]).label(f"model_{name}") for name in ANSWER))
        .select_from(decisions.join(standing).join(items, items.c.id == decisions.c.item_id))
        .outerjoin(users, users.c.id == decisions.c.user_id)
        .outerjoin(offers, offers.c.item_id == items.c.id)
        .outerjoin(prelabels, current_prelabel(project) & ~has_learnt(project.version, items.c.id))
        .where(project.owns(decisions), ~standing.c.set_aside, decisions.c.action.in_(actions))
        .order_by(decisions.c.sequence, decisions.c.id)
    )
    result = connection.execute(query)
    table = pd.DataFrame(result.all(), columns=list(result.keys()), dtype=object)
    numbers = ["seconds", *(prefix + name for prefix in ("", "shown_", "model_") for name in DIMENSIONS)]
    table = table.astype(
        {"id": int, "item_id": int, "assisted": bool, "validation": bool, **dict.fromkeys(numbers, float)}
    )
    groups = pd.factorize(table["group_key"])[0]
    return table.assign(group=table["item_id"].where(groups < 0, -1 - groups))
