"""Handing out the items that still need a rating."""

import time
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select
from sqlalchemy.dialects.sqlite import insert

from .projects import Project
from .tables import decisions, items, prelabels, queue, reservations, standing

RESERVED_SECONDS = 15 * 60
IN_ORDER = (queue.c.rank, queue.c.position, queue.c.item_id)


def _skipped_by(user_id: int) -> ColumnElement[bool]:
    # Any other decision takes an item out of the queue.
    own = (decisions.c.id == standing.c.decision_id) & (decisions.c.user_id + 0 == user_id)
    return exists().where(standing.c.item_id == queue.c.item_id, own)


def hand_out(
    connection: Connection,
    project: Project,
    user_id: int,
    count: int,
    held: Collection[int],
    *,
    skipped: bool,
    wait: bool,
) -> list[int]:
    """Reserve the next items for one person, who has the `held` ones already.

    With `wait`, it stops at the first item whose pre-label is yet to come. A group stays in order that way.
    """
    now = time.time()
    here = reservations.c.project_id == project.id
    connection.execute(delete(reservations).where(here, reservations.c.expires_at < now))
    taken = exists().where(here, reservations.c.rank == queue.c.rank, reservations.c.user_id != user_id)
    ready = items.c.other_language | exists().where(prelabels.c.item_id == items.c.id)
    query = (
        select(queue.c.item_id, queue.c.rank, ready)
        .join(items, items.c.id == queue.c.item_id)
        .where(project.owns(queue), queue.c.item_id.not_in(held), ~taken, _skipped_by(user_id) == skipped)
    )
    handed = []
    for row in connection.execute(query.order_by(*IN_ORDER).limit(count)).all():
        if wait and not row[2]:
            break
        handed.append(row)
    if handed:
        values = [
            {"project_id": project.id, "rank": row.rank, "user_id": user_id, "expires_at": now + RESERVED_SECONDS}
            for row in handed
        ]
        connection.execute(insert(reservations).prefix_with("OR REPLACE"), values)
    return [row.item_id for row in handed]


def count_waiting(connection: Connection, project: Project) -> int:
    return connection.execute(select(func.count()).where(project.owns(queue))).scalar_one()


def count_skipped(connection: Connection, project: Project, user_id: int) -> int:
    own = (project.owns(decisions), decisions.c.user_id == user_id, decisions.c.action == "skip")
    place = (queue.c.project_id == project.id, queue.c.rank == items.c.rank, queue.c.item_id == items.c.id)
    query = select(func.count()).select_from(decisions.join(standing).join(items, items.c.id == decisions.c.item_id))
    return connection.execute(
        query.where(*own, exists().where(*place, queue.c.position == items.c.position))
    ).scalar_one()
