"""A project's model versions: a model folder, an adaptation on top, and what each has learnt from."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, exists, func, insert, select, update
from sqlalchemy.dialects import sqlite

from .tables import decisions, lessons, models, standing, versions

Origin = Literal["chosen", "adapted", "fine-tuned"]


@dataclass(frozen=True)
class Version:
    id: int
    number: int
    name: str
    model_id: int
    digest: str


@dataclass(frozen=True)
class Record:
    version: Version
    parent: int | None
    origin: Origin
    created_at: float
    rating_count: int
    tainted: bool
    """Whether it has learnt from a rating that is now set aside."""
    scores: dict[str, Any]


VERSION = (versions.c.id, versions.c.number, versions.c.name, versions.c.model_id, models.c.digest)


def model_id(connection: Connection, digest: str, name: str) -> int:
    connection.execute(sqlite.insert(models).values(digest=digest, name=name).on_conflict_do_nothing())
    return connection.execute(select(models.c.id).where(models.c.digest == digest)).scalar_one()


def add_version(
    connection: Connection,
    project_id: int,
    digest: str,
    model_name: str,
    adaptation: str,
    origin: Origin = "chosen",
    decision_ids: Iterable[int] = (),
    **values: object,
) -> Version:
    """It is not current yet. `adaptation` is JSON."""
    number = 1 + (connection.scalar(select(func.max(versions.c.number)).filter_by(project_id=project_id)) or 0)
    own = {
        "number": number,
        "name": f"{model_name}-v{number}" if origin == "adapted" else model_name,
        "model_id": model_id(connection, digest, model_name),
    }
    rest = {"project_id": project_id, "origin": origin, "adaptation": adaptation, "created_at": time.time(), **values}
    added = connection.execute(insert(versions).values(own | rest).returning(versions.c.id)).scalar_one()
    if learnt := [(added, decision) for decision in set(decision_ids)]:
        connection.exec_driver_sql("INSERT INTO lessons VALUES (?, ?)", learnt)
    return Version(added, digest=digest, **own)  # type: ignore[arg-type]


def make_current(connection: Connection, project_id: int, version: Version) -> None:
    connection.execute(update(versions).filter_by(project_id=project_id).values(current=versions.c.id == version.id))


def adaptation_of(connection: Connection, version: Version) -> str:
    return connection.execute(select(versions.c.adaptation).filter_by(id=version.id)).scalar_one()


def update_version(connection: Connection, version: Version, **values: object) -> None:
    connection.execute(update(versions).filter_by(id=version.id).values(values))


def margins_of(connection: Connection, version: Version) -> tuple[float | None, ...]:
    return tuple(connection.execute(select(versions.c.margins).filter_by(id=version.id)).scalar_one())


def records(connection: Connection, project_id: int) -> dict[int, Record]:
    """By number, the oldest first."""
    own = lessons.c.version_id == versions.c.id
    count = select(func.count()).where(own).scalar_subquery()
    tainted = exists().where(own, standing.c.decision_id == lessons.c.decision_id, standing.c.set_aside)
    query = select(
        *VERSION, versions.c.parent, versions.c.origin, versions.c.created_at, count, tainted, versions.c.scores
    )
    rows: Iterable[Any] = connection.execute(
        query.join(models).where(versions.c.project_id == project_id).order_by(versions.c.number)
    )
    return {row.number: Record(Version(*row[: len(VERSION)]), *row[len(VERSION) :]) for row in rows}


def _lessons(version: Version) -> Select[int, int]:
    return (
        select(decisions.c.id, decisions.c.item_id)
        .join(lessons, lessons.c.decision_id == decisions.c.id)
        .where(lessons.c.version_id == version.id)
    )


def lessons_of(connection: Connection, version: Version) -> dict[int, int]:
    """The decisions that it has learnt from, each with its item."""
    return dict(connection.execute(_lessons(version)).all())


def has_learnt(version: Version, item_id: ColumnElement[int]) -> ColumnElement[bool]:
    """The items are listed once. Asked for each item, SQLite would go through all the lessons each time."""
    return item_id.in_(_lessons(version).with_only_columns(decisions.c.item_id).correlate(None))
