"""The items that still need ratings, and handing them out."""

import math
import time
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update
from sqlalchemy.dialects.sqlite import insert

from ...study import MAX_RATERS
from .projects import Project
from .tables import bookmarks, decisions, items, offers, prelabels, queue, reservations, standing

RESERVED_SECONDS = 15 * 60
IN_ORDER = (queue.c.rank, queue.c.position, queue.c.item_id)
_FIRST_RANK = -(2**63)


def waiting_sql(project: Project, among: str, *, unrated: bool = False) -> str:
    """Rows for the queue. `among` is a condition on `items`, written here and never by a user.

    A flag takes the place of a rating, and an adjudicated item needs none. `Study.demand` is read from the table,
    as the caller's copy may be older than its transaction.
    """
    raters, share = (
        f"(SELECT {setting} FROM projects WHERE id = {project.id:d})"
        for setting in (
            "json_extract(study, '$.raters')",
            "max(json_extract(study, '$.overlap'), json_extract(study, '$.blind')) / 100.0",
        )
    )
    needed = f"project_id, rank, position, id, iif(draw < {share}, {raters}, 1)"
    if unrated:
        return f"SELECT {needed} FROM items WHERE {among}"
    return f"""SELECT * FROM (SELECT {needed} - (
            SELECT total(iif(action = 'adjudicate', {MAX_RATERS}, action IN ('rate', 'flag')))
            FROM standing JOIN decisions ON decisions.id = decision_id
            WHERE standing.item_id = items.id AND NOT set_aside) AS missing
        FROM items WHERE {among} LIMIT -1) WHERE missing > 0"""


def update_queue(connection: Connection, project: Project, item_ids: str) -> None:
    """`item_ids` is SQL. Whoever may have brought an item back must also move the bookmarks."""
    places = f"SELECT project_id, rank, position, id FROM items WHERE id IN ({item_ids})"
    connection.exec_driver_sql(f"DELETE FROM queue WHERE (project_id, rank, position, item_id) IN ({places})")
    connection.exec_driver_sql(f"INSERT INTO queue {waiting_sql(project, f'id IN ({item_ids})')}")


def rebuild_queue(connection: Connection, project: Project) -> None:
    connection.execute(delete(queue).where(project.owns(queue)))
    own = f"project_id = {project.id:d} AND id <= {project.last_item_id:d}"
    connection.exec_driver_sql(f"INSERT INTO queue {waiting_sql(project, own)} ORDER BY 2, 3, 4")
    forget_bookmarks(connection, project)


def forget_bookmarks(connection: Connection, project: Project) -> None:
    connection.execute(delete(bookmarks).where(bookmarks.c.project_id == project.id))


def move_bookmarks_before(connection: Connection, project: Project, item_ids: Sequence[int]) -> None:
    first = select(func.min(items.c.rank)).where(items.c.id.in_(item_ids)).scalar_subquery()
    connection.execute(
        update(bookmarks).where(bookmarks.c.project_id == project.id, bookmarks.c.rank > first).values(rank=first)
    )


def _decided_by(user: int | ColumnElement[int], *actions: str) -> ColumnElement[bool]:
    """Of a row of the queue. What was done in a period that is set aside does not count."""
    # "+ 0" makes SQLite go by the item, not through all of the person's decisions.
    own = (decisions.c.id == standing.c.decision_id, decisions.c.user_id + 0 == user, ~standing.c.forgotten)
    action = decisions.c.action.in_(actions or ("rate", "flag", "skip"))
    return exists().where(standing.c.item_id == queue.c.item_id, *own, action).correlate_except(standing, decisions)


def _bookmark(connection: Connection, project: Project, user_id: int) -> int:
    """The rank of the first waiting item that a person has not dealt with. Their backlog is passed only once."""
    own = (bookmarks.c.project_id == project.id, bookmarks.c.user_id == user_id)
    start = func.coalesce(select(bookmarks.c.rank).where(*own).scalar_subquery(), _FIRST_RANK)
    query = select(queue.c.rank).where(project.owns(queue), queue.c.rank >= start, ~_decided_by(user_id))
    rank = connection.scalar(query.order_by(queue.c.rank).limit(1))
    rank = -_FIRST_RANK - 1 if rank is None else rank
    connection.execute(
        insert(bookmarks).prefix_with("OR REPLACE").values(project_id=project.id, user_id=user_id, rank=rank)
    )
    return rank


def current_prelabel(project: Project) -> ColumnElement[bool]:
    """Joins a row of `items` to its pre-label from the version in use."""
    return (prelabels.c.version_id == project.version.id) & (prelabels.c.item_id == items.c.id)


def _ranks_of(item_ids: Sequence[int]) -> str:
    return f"SELECT rank FROM items WHERE id IN ({', '.join(f'{item:d}' for item in item_ids)})"


def _reserve(connection: Connection, project: Project, user_id: int, ranks: str) -> None:
    connection.exec_driver_sql(
        f"""INSERT INTO reservations SELECT ?, rank, ?, ?, ? FROM ({ranks}) WHERE true
        ON CONFLICT DO UPDATE SET expires_at = excluded.expires_at""",
        (project.id, user_id, time.time(), time.time() + RESERVED_SECONDS),
    )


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
    here = reservations.c.project_id == project.id
    connection.execute(delete(reservations).where(here, reservations.c.expires_at < time.time()))
    # Where several people hold a group, an item that needs fewer of them goes to those who came first.
    own = reservations.alias()
    own_since = select(own.c.since).where(
        own.c.project_id == project.id, own.c.rank == queue.c.rank, own.c.user_id == user_id
    )
    earlier = reservations.c.since < func.coalesce(own_since.correlate(queue).scalar_subquery(), math.inf)
    yet_to_answer = ~_decided_by(reservations.c.user_id, "rate", "flag")
    holders = (
        select(func.count()).where(here, reservations.c.rank == queue.c.rank, earlier, yet_to_answer).scalar_subquery()
    )
    ready = items.c.other_language | exists().where(current_prelabel(project))
    if skipped:
        wanted = _decided_by(user_id, "skip") & ~_decided_by(user_id, "rate", "flag")
    else:
        wanted = (queue.c.rank >= _bookmark(connection, project, user_id)) & ~_decided_by(user_id)
    query = (
        select(queue.c.item_id, ready)
        .join(items, items.c.id == queue.c.item_id)
        .where(project.owns(queue), queue.c.item_id.not_in(held), wanted, queue.c.missing > holders)
    )
    handed = []
    for item_id, is_ready in connection.execute(query.order_by(*IN_ORDER).limit(count)).all():
        if wait and not is_ready:
            break
        handed.append(item_id)
    if handed:
        fix_offers(connection, project, user_id, handed)
        _reserve(connection, project, user_id, _ranks_of(handed))
    return handed


def fix_offers(connection: Connection, project: Project, user_id: int, item_ids: Sequence[int]) -> None:
    """Note what the items' cards show. That stays as it is once someone has rated it, and while another holds it."""
    rated = exists().where(
        standing.c.item_id == items.c.id,
        decisions.c.id == standing.c.decision_id,
        decisions.c.action == "rate",
        ~standing.c.forgotten,
    )
    held = exists().where(
        reservations.c.project_id == project.id, reservations.c.rank == items.c.rank, reservations.c.user_id != user_id
    )
    free = select(items.c.id).where(items.c.id.in_(item_ids), ~rated, ~held)
    connection.execute(delete(offers).where(offers.c.item_id.in_(free)))
    shown = (prelabels.c[own.name] for own in list(offers.c)[2:])
    new = select(items.c.id, is_held_back(project), *shown).outerjoin_from(items, prelabels, current_prelabel(project))
    new = new.where(items.c.id.in_(item_ids))
    connection.execute(insert(offers).prefix_with("OR IGNORE").from_select(list(offers.c), new))


def is_waiting() -> ColumnElement[bool]:
    """Of a row of `items`."""
    place = (queue.c[name] == items.c[name] for name in ("project_id", "rank", "position"))
    return exists().where(*place, queue.c.item_id == items.c.id).correlate(items)


def is_held_back(project: Project) -> ColumnElement[bool]:
    """A blind item that still awaits a rating. No page shows its text beside its pre-label."""
    return (items.c.draw < project.study.blind_below) & is_waiting()


def keep_reservations(connection: Connection, project: Project, user_id: int, decided: Sequence[int]) -> None:
    """After a person's decisions: renew what they hold, give up what they have finished, and hold what they undid.

    Plain SQL, as this runs at every save.
    """
    now, own = time.time(), f"project_id = {project.id:d} AND user_id = {user_id:d}"
    unfinished = f"""SELECT rank FROM queue WHERE project_id = {project.id:d} AND rank IN ({_ranks_of(decided)})
        AND NOT EXISTS (SELECT 1 FROM standing JOIN decisions ON decisions.id = decision_id
            WHERE standing.item_id = queue.item_id AND user_id + 0 = {user_id:d} AND NOT forgotten)"""
    connection.exec_driver_sql(
        f"DELETE FROM reservations WHERE {own} AND rank IN ({_ranks_of(decided)}) AND rank NOT IN ({unfinished})"
    )
    connection.exec_driver_sql(
        f"UPDATE reservations SET expires_at = ? WHERE {own} AND expires_at BETWEEN ? AND ?",
        (now + RESERVED_SECONDS, now, now + RESERVED_SECONDS - 60),
    )
    _reserve(connection, project, user_id, unfinished)


def release(connection: Connection, project: Project, user_id: int) -> None:
    connection.execute(
        delete(reservations).where(reservations.c.project_id == project.id, reservations.c.user_id == user_id)
    )


def anyone_is_rating(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(reservations.c.expires_at > time.time()))))


def count_waiting(connection: Connection, project: Project, at_most: int | None = None) -> int:
    rows = select(queue.c.rank).where(project.owns(queue)).limit(at_most).subquery()
    return connection.execute(select(func.count()).select_from(rows)).scalar_one()


def count_own_waiting(connection: Connection, project: Project, user_id: int) -> tuple[int, int]:
    """The waiting items that a person has rated or flagged, and those that they have only skipped."""
    own = (
        select(func.min(decisions.c.action == "skip").label("skipped"))
        .select_from(decisions.join(standing).join(items, items.c.id == decisions.c.item_id))
        .where(project.owns(decisions), decisions.c.user_id == user_id, ~standing.c.forgotten, is_waiting())
        .where(decisions.c.action.in_(("rate", "flag", "skip")))
        .group_by(decisions.c.item_id)
        .subquery()
    )
    count, skipped = connection.execute(select(func.count(), func.count().filter(own.c.skipped == 1))).one()
    return count - skipped, skipped
