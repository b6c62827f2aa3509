"""Projects and users."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from ...study import Study
from ...values import EmotionSet, Scales
from ..files.table import Column
from .tables import FIRST_USER, imports, items, metadata, models, projects, queue, users, versions
from .versions import VERSION, Version, add_version, make_current


@dataclass(frozen=True)
class Project:
    id: int
    uid: str
    name: str
    archived: bool
    scales: Scales
    emotions: EmotionSet
    columns: tuple[Column, ...]
    """The user's own, besides the id and the text."""
    study: Study
    item_count: int
    last_item_id: int
    version: Version
    frozen: bool

    def owns(self, table: Any = items) -> ColumnElement[bool]:
        """The rows that are this project's, without those of an import that is still under way."""
        return (table.c.project_id == self.id) & (table.c["id" if table is items else "item_id"] <= self.last_item_id)


def _load(connection: Connection, *conditions: ColumnElement[bool]) -> list[Project]:
    version = (own.label(f"version_{own.name}") for own in VERSION)
    query = select(projects, *version).join_from(projects, versions).join(models).where(versions.c.current, *conditions)
    return [
        Project(
            row.id,
            row.uid,
            row.name,
            row.archived,
            Scales.parse(row.scales),
            EmotionSet(tuple(row.emotions), row.study.get("one_emotion", False)),
            tuple(Column(name, kind) for name, kind in row.columns),
            msgspec.convert(row.study, Study),
            row.item_count,
            row.last_item_id,
            Version(*row[-len(VERSION) :]),
            row.frozen,
        )
        for row in connection.execute(query.order_by(projects.c.id.desc()))
    ]


def list_projects(connection: Connection, **key: str | int) -> list[Project]:
    """Newest first. A project does not show until its first import has finished."""
    return _load(connection, projects.c.item_count > 0, *(projects.c[name] == value for name, value in key.items()))


def find_project(connection: Connection, **key: str | int) -> Project | None:
    """By `name`, `uid` or `id`."""
    return next(iter(list_projects(connection, **key)), None)


def reloaded(connection: Connection, project: Project) -> Project:
    """As this transaction sees it. The version can change at any moment, and its pre-labels with it."""
    return find_project(connection, id=project.id) or project


def create_project(
    connection: Connection,
    name: str,
    scales: Scales,
    emotions: EmotionSet,
    digest: str,
    model_name: str,
    adaptation: str,
) -> Project:
    values = {
        "uid": new_uid(),
        "name": name,
        "created_at": time.time(),
        "scales": str(scales),
        "emotions": emotions.names,
        "study": asdict(Study()),
    }
    project_id = connection.execute(insert(projects).values(values).returning(projects.c.id)).scalar_one()
    make_current(connection, project_id, add_version(connection, project_id, digest, model_name, adaptation))
    return _load(connection, projects.c.id == project_id)[0]


def new_uid() -> str:
    return secrets.token_hex(8)


def update_project(connection: Connection, project_id: int, **values: object) -> None:
    connection.execute(update(projects).where(projects.c.id == project_id).values(values))


def delete_project(connection: Connection, project_id: int) -> None:
    """Also forgets the names and models that nothing else refers to."""
    connection.execute(delete(projects).where(projects.c.id == project_id))
    keys = (key for table in metadata.sorted_tables for key in table.foreign_keys if key.references(users))
    unused = (users.c.id.not_in(select(key.parent).where(key.parent.is_not(None))) for key in keys)
    connection.execute(delete(users).where(users.c.id != FIRST_USER, users.c.password_hash.is_(None), *unused))
    connection.execute(delete(models).where(models.c.id.not_in(select(versions.c.model_id))))


def remove_unfinished(connection: Connection) -> None:
    """What an import left behind when it was killed. Its items are the last in the table."""
    last_shown = connection.scalar(select(func.max(projects.c.last_item_id))) or 0
    if connection.scalar(select(items.c.id).where(items.c.id > last_shown).limit(1)):
        connection.execute(delete(queue).where(queue.c.item_id > last_shown))
        connection.execute(delete(items).where(items.c.id > last_shown))
    connection.execute(delete(projects).where(projects.c.item_count == 0))


def model_digests(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(models.c.digest)).all()


def user_id(connection: Connection, name: str) -> int:
    """Adds the user if the name is new."""
    known = connection.scalar(select(users.c.id).where(users.c.name == name))
    return known or connection.execute(insert(users).values(name=name).returning(users.c.id)).scalar_one()


def imported_sources(connection: Connection, project: Project) -> list[str]:
    query = select(imports.c.source).where(imports.c.project_id == project.id).order_by(imports.c.id)
    return list(dict.fromkeys(connection.scalars(query)))
