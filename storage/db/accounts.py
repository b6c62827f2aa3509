"""Accounts, their roles in projects, their sessions and invitations. Tokens are stored only as hashes."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, update

from .tables import FIRST_USER, invitations, members, projects, sessions, users

Role = Literal["lead", "annotator"]
_HAS_ACCOUNT = users.c.password_hash.is_not(None)


@dataclass(frozen=True)
class User:
    id: int
    name: str
    has_account: bool = False

    @property
    def is_owner(self) -> bool:
        """Whoever set the server up, or works on it alone. The owner leads every project."""
        return self.id == FIRST_USER


@dataclass(frozen=True)
class Invitation:
    """To join a project in a role. With no project, to set the password of the user of that name."""

    id: int
    project_id: int | None
    project_name: str | None
    role: Role | None
    name: str | None
    expires_at: float


def _users(connection: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    query = select(users.c.id, users.c.name, _HAS_ACCOUNT).where(*conditions).order_by(users.c.id)
    return [User(*row) for row in connection.execute(query)]


def find_user(connection: Connection, name: str) -> User | None:
    return next(iter(_users(connection, users.c.name == name)), None)


def owner(connection: Connection) -> User:
    return _users(connection, users.c.id == FIRST_USER)[0]


def all_accounts(connection: Connection) -> list[User]:
    return _users(connection, _HAS_ACCOUNT)


def password_hash(connection: Connection, user_id: int) -> str | None:
    return connection.scalar(select(users.c.password_hash).where(users.c.id == user_id))


def set_password(connection: Connection, user: User, hashed: str | None) -> None:
    """Ends the user's sessions, and the links that would set another password."""
    connection.execute(update(users).where(users.c.id == user.id).values(name=user.name, password_hash=hashed))
    connection.execute(delete(invitations).where(invitations.c.project_id.is_(None), invitations.c.name == user.name))
    end_sessions(connection, user.id)


def roles_of(connection: Connection, user_id: int) -> dict[int, Role]:
    """By project id."""
    query = select(members.c.project_id, members.c.role).where(members.c.user_id == user_id)
    return dict(connection.execute(query).all())


def members_of(connection: Connection, project_id: int) -> dict[User, Role]:
    """The owner first."""
    query = select(users.c.id, users.c.name, members.c.role).join(members).where(members.c.project_id == project_id)
    others = connection.execute(query.where(users.c.id != FIRST_USER).order_by(users.c.name))
    return {owner(connection): "lead", **{User(row.id, row.name, has_account=True): row.role for row in others}}


def set_role(connection: Connection, project_id: int, user_id: int, role: Role | None) -> None:
    connection.execute(delete(members).where(members.c.project_id == project_id, members.c.user_id == user_id))
    if role:
        connection.execute(insert(members).values(project_id=project_id, user_id=user_id, role=role))
    if role != "lead":
        # Or a lead who was removed could come back by a link of their own.
        connection.execute(
            delete(invitations).where(invitations.c.project_id == project_id, invitations.c.made_by == user_id)
        )


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _new_token(connection: Connection, table: Table, seconds: float, **values: object) -> str:
    token = secrets.token_urlsafe(32)
    connection.execute(delete(table).where(table.c.expires_at < time.time()))
    connection.execute(insert(table).values(token_hash=_hashed(token), expires_at=time.time() + seconds, **values))
    return token


def start_session(connection: Connection, user_id: int, seconds: float) -> str:
    return _new_token(connection, sessions, seconds, user_id=user_id)


def session_user(connection: Connection, token: str) -> User | None:
    """Plain SQL, as this runs at every request."""
    row = connection.exec_driver_sql(
        "SELECT id, name FROM sessions JOIN users ON id = user_id WHERE token_hash = ? AND expires_at > ?",
        (_hashed(token), time.time()),
    ).first()
    return User(row.id, row.name, has_account=True) if row else None


def end_session(connection: Connection, token: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.token_hash == _hashed(token)))


def end_sessions(connection: Connection, user_id: int) -> None:
    connection.execute(delete(sessions).where(sessions.c.user_id == user_id))


def count_sessions(connection: Connection, user_id: int) -> int:
    live = (sessions.c.user_id == user_id, sessions.c.expires_at > time.time())
    return connection.execute(select(func.count()).where(*live)).scalar_one()


def add_invitation(connection: Connection, seconds: float, **values: object) -> str:
    return _new_token(connection, invitations, seconds, **values)


def _invitations(connection: Connection, condition: ColumnElement[bool]) -> list[Invitation]:
    own = invitations.c
    query = select(own.id, own.project_id, projects.c.name, own.role, own.name, own.expires_at).outerjoin(projects)
    return [Invitation(*row) for row in connection.execute(query.where(condition, own.expires_at > time.time()))]


def find_invitation(connection: Connection, token: str) -> Invitation | None:
    return next(iter(_invitations(connection, invitations.c.token_hash == _hashed(token))), None)


def open_invitations(connection: Connection, project_id: int) -> list[Invitation]:
    return _invitations(connection, invitations.c.project_id == project_id)


def remove_invitations(connection: Connection, **key: int | None) -> None:
    connection.execute(delete(invitations).filter_by(**key))
