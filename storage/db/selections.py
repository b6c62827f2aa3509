"""Stored selections. Each is known by its name, or, where it has none, by the lead who sent it to review."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, func, insert, select

from .columns import Ids, numbers_in
from .projects import Project
from .queue import is_held_back
from .tables import decisions, items, selected, selections, standing


def _which(project: Project, name_or_user: str | int) -> ColumnElement[bool]:
    own = selections.c.name if isinstance(name_or_user, str) else selections.c.user_id
    return (selections.c.project_id == project.id) & (own == name_or_user)


def _members(project: Project, name_or_user: str | int, *columns: Any) -> Select[Any]:
    own = select(selections.c.id).where(_which(project, name_or_user)).scalar_subquery()
    return select(*columns).select_from(selected).where(selected.c.selection_id == own)


def selection_names(connection: Connection, project: Project) -> list[str]:
    query = select(selections.c.name).where(selections.c.project_id == project.id, selections.c.name.is_not(None))
    return list(connection.scalars(query.order_by(selections.c.name)))


def remove_selection(connection: Connection, project: Project, name_or_user: str | int) -> None:
    connection.execute(delete(selections).where(_which(project, name_or_user)))


def store_selection(connection: Connection, project: Project, name_or_user: str | int, ids: Sequence[int]) -> None:
    remove_selection(connection, project, name_or_user)
    row = {
        "project_id": project.id,
        "created_at": time.time(),
        "name" if isinstance(name_or_user, str) else "user_id": name_or_user,
    }
    own = connection.execute(insert(selections).values(row).returning(selections.c.id)).scalar_one()
    connection.exec_driver_sql("INSERT INTO selected SELECT ?, value FROM json_each(?)", (own, str(ids)))


def selected_ids(connection: Connection, project: Project, name: str) -> Ids:
    return numbers_in(connection.scalar(_members(project, name, func.group_concat(selected.c.item_id))))


def next_sent(connection: Connection, project: Project, user_id: int, after: int | None, count: int) -> list[int]:
    """With no `after`, it goes on from the last one that the lead has dealt with since sending them."""
    if after is None:
        since = select(selections.c.created_at).where(_which(project, user_id)).scalar_subquery()
        own = (decisions.c.project_id == project.id, decisions.c.user_id == user_id, decisions.c.received_at > since)
        among = _members(project, user_id, selected.c.item_id).where(selected.c.item_id == decisions.c.item_id).exists()
        after = connection.scalar(select(func.max(decisions.c.item_id)).where(*own, among)) or 0
    query = _members(project, user_id, selected.c.item_id).join(items, items.c.id == selected.c.item_id)
    query = query.where(selected.c.item_id > after, ~is_held_back(project))
    return list(connection.scalars(query.order_by(selected.c.item_id).limit(count)))


def count_sent(connection: Connection, project: Project, user_id: int) -> list[int]:
    """All of them, and those that the lead has rated or flagged."""
    own = (decisions.c.id == standing.c.decision_id, decisions.c.user_id + 0 == user_id)
    done = exists().where(standing.c.item_id == selected.c.item_id, *own, decisions.c.action.in_(("rate", "flag")))
    counts = connection.execute(_members(project, user_id, func.count(), func.count().filter(done))).one()
    return list(counts)
