"""Ratings that the lead has set aside. The decisions stay as they are; only their standing changes."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, func, insert, literal_column, select, text

from .decisions import COVERS, update_standing
from .projects import Project
from .queue import forget_bookmarks, update_queue
from .tables import decisions, exclusions, items, standing, users


@dataclass(frozen=True)
class Exclusion:
    """It covers the decisions that meet all of its conditions. Times are in microseconds; `until` is outside."""

    id: int
    reason: str
    annotator: str | None
    since: int | None
    until: int | None
    item_key: str | None
    rating_count: int


def _covered_items(project: Project, exclusion_id: int) -> str:
    return f"""SELECT own.item_id FROM exclusions JOIN decisions AS own ON {COVERS}
        WHERE exclusions.id = {exclusion_id:d} AND own.item_id <= {project.last_item_id:d}"""


def _update(connection: Connection, project: Project, item_ids: str) -> None:
    update_standing(connection, item_ids)
    update_queue(connection, project, item_ids)
    forget_bookmarks(connection, project)


def add_exclusion(connection: Connection, project: Project, reason: str, **conditions: int | None) -> int:
    values = {"project_id": project.id, "reason": reason, "created_at": time.time(), **conditions}
    exclusion_id: int = connection.execute(insert(exclusions).values(values).returning(exclusions.c.id)).scalar_one()
    _update(connection, project, _covered_items(project, exclusion_id))
    return exclusion_id


def remove_exclusion(connection: Connection, project: Project, exclusion_id: int) -> None:
    connection.exec_driver_sql(f"CREATE TEMP TABLE covered AS {_covered_items(project, exclusion_id)}")
    connection.execute(delete(exclusions).where(exclusions.c.id == exclusion_id))
    _update(connection, project, "SELECT item_id FROM covered")
    connection.exec_driver_sql("DROP TABLE covered")


def list_exclusions(connection: Connection, project: Project) -> list[Exclusion]:
    own = decisions.alias("own")
    count = (
        select(func.count())
        .select_from(own.join(standing, standing.c.decision_id == own.c.id))
        .where(text(COVERS), literal_column("own.action").in_(("rate", "reference")))
        .scalar_subquery()
    )
    query = (
        select(exclusions.c.id, exclusions.c.reason, users.c.name, exclusions.c.since, exclusions.c.until, items.c.key)
        .add_columns(count)
        .outerjoin(users, users.c.id == exclusions.c.user_id)
        .outerjoin(decisions, decisions.c.id == exclusions.c.decision_id)
        .outerjoin(items, items.c.id == decisions.c.item_id)
        .where(exclusions.c.project_id == project.id)
    )
    return [Exclusion(*row) for row in connection.execute(query.order_by(exclusions.c.id))]


def count_set_aside(connection: Connection, project: Project) -> int:
    query = select(func.count()).select_from(decisions.join(standing)).where(project.owns(decisions))
    return connection.execute(query.where(standing.c.set_aside, decisions.c.action == "rate")).scalar_one()


def is_set_aside(connection: Connection, project: Project, user_id: int) -> bool:
    """Whether all that this person does here is."""
    unlimited = (exclusions.c[name].is_(None) for name in ("since", "until", "decision_id"))
    own = exists().where(exclusions.c.project_id == project.id, exclusions.c.user_id == user_id, *unlimited)
    return bool(connection.scalar(select(own)))


def counting_ratings(connection: Connection, project: Project, item_key: str) -> list[tuple[int, str | None]]:
    """The ids and annotators of an item's ratings and flags that count, the oldest first."""
    query = (
        select(decisions.c.id, users.c.name)
        .select_from(items.join(decisions).join(standing).outerjoin(users))
        .where(project.owns(), items.c.key == item_key, decisions.c.action.in_(("rate", "flag", "reference")))
        .where(~standing.c.set_aside)
    )
    return [(row.id, row.name) for row in connection.execute(query.order_by(decisions.c.sequence, decisions.c.id))]
