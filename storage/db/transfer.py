"""Copying a whole project from one database into another, under new ids."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, type_coerce, union
from sqlalchemy.types import NullType

from . import accounts, tables
from .projects import Project, list_projects, new_uid, update_project, user_id
from .versions import model_id

ROWS_A_CHUNK = 2000
_OWN_IDS = {
    "item_id": tables.items,
    "version_id": tables.versions,
    "decision_id": tables.decisions,
    "selection_id": tables.selections,
    "project_id": tables.projects,
}
_LEFT_BEHIND = {"users", "models", "jobs", "reservations", "bookmarks", "members", "sessions", "invitations"}


def _rows_of(table: Table, project: Project) -> ColumnElement[bool]:
    if table is tables.projects:
        return table.c.id == project.id
    if table is tables.items or {"project_id", "item_id"} <= set(table.c.keys()):
        return project.owns(table)
    if "project_id" in table.c:
        return table.c.project_id == project.id
    if table in (tables.prelabels, tables.lessons):
        return table.c.version_id.in_(select(tables.versions.c.id).filter_by(project_id=project.id))
    return table.c.item_id.in_(select(tables.items.c.id).where(project.owns()))


def copy_project(source: Connection, project: Project, target: Connection, name: str) -> int:
    """Gives the copy's id. It has a new uid: a browser's unsent decisions name item ids, which mean nothing here."""
    copied = [table for table in tables.metadata.sorted_tables if table.name not in _LEFT_BEHIND]
    shifts = {}
    for table in copied:
        if "id" in table.c:
            lowest = source.scalar(select(func.min(table.c.id)).where(_rows_of(table, project))) or 1
            shifts[table] = (target.scalar(select(func.max(table.c.id))) or 0) + 1 - lowest
    named = (select(table.c.user_id).where(_rows_of(table, project)) for table in copied if "user_id" in table.c)
    own_users = select(tables.users).where(tables.users.c.id.in_(union(*named)))
    own_models = select(tables.models).join(tables.versions).where(tables.versions.c.project_id == project.id)
    new_ids: dict[str, dict[int | None, int | None]] = {
        "user_id": {None: None} | {row.id: user_id(target, row.name) for row in source.execute(own_users)},
        "model_id": {row.id: model_id(target, row.digest, row.name) for row in source.execute(own_models)},
    }
    for table in copied:
        # Cells go from one driver to the other as they are stored.
        stored = select(*(type_coerce(column, NullType()) for column in table.c)).where(_rows_of(table, project))
        statement = str(insert(table).compile(target))
        for chunk in source.execute(stored).partitions(ROWS_A_CHUNK):
            cells: dict[str, Sequence[Any]] = dict(zip(table.c.keys(), zip(*chunk, strict=True), strict=True))
            for column, owner in (*_OWN_IDS.items(), ("id", table)):
                if column in cells:
                    cells[column] = [None if own is None else own + shifts[owner] for own in cells[column]]
            cells |= {
                column: [known[own] for own in cells[column]] for column, known in new_ids.items() if column in cells
            }
            if table is tables.projects:
                cells |= {"name": [name], "uid": [new_uid()]}
            target.exec_driver_sql(statement, list(zip(*cells.values(), strict=True)))
    update_project(
        target, project.id + shifts[tables.projects], last_item_id=project.last_item_id + shifts[tables.items]
    )
    return project.id + shifts[tables.projects]


def copy_accounts(source: Connection, target: Connection) -> bool:
    """Only into a database that has no projects, where no name can be somebody else's. Gives whether it did."""
    if not accounts.owner(source).has_account or accounts.owner(target).has_account or list_projects(target):
        return False
    for user in accounts.all_accounts(source):
        own = user if user.is_owner else accounts.User(user_id(target, user.name), user.name)
        accounts.set_password(target, own, accounts.password_hash(source, user.id))
    return True


def copy_members(source: Connection, project: Project, target: Connection, copy_id: int) -> None:
    for user, role in accounts.members_of(source, project.id).items():
        accounts.set_role(target, copy_id, user_id(target, user.name), role)
