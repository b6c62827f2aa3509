"""Who is asking, and what they may do in which project."""

from dataclasses import dataclass

from ..storage.db import accounts
from ..storage.db import projects as stored
from ..storage.db.accounts import Role, User
from ..storage.db.database import Database
from ..storage.db.projects import Project


@dataclass(frozen=True)
class Member:
    project: Project
    user: User
    role: Role

    @property
    def is_lead(self) -> bool:
        return self.role == "lead"


def identify(database: Database, token: str | None, *, shared: bool) -> User | None:
    """The session's user. Only while there are no accounts, and the server is not `shared`, is anyone the owner."""
    with database.reading() as connection:
        if token and (user := accounts.session_user(connection, token)):
            return user
        owner = accounts.owner(connection)
        return None if shared or owner.has_account else owner


def memberships(database: Database, user: User, **key: str | int) -> list[Member]:
    """The newest project first. With a `name`, `uid` or `id`, only that project."""
    with database.reading() as connection:
        projects, roles = stored.list_projects(connection, **key), accounts.roles_of(connection, user.id)
    return [
        Member(project, user, "lead" if user.is_owner else roles[project.id])
        for project in projects
        if user.is_owner or project.id in roles
    ]


def leads_any(database: Database, user: User) -> bool:
    """Such a person may start projects."""
    with database.reading() as connection:
        return user.is_owner or "lead" in accounts.roles_of(connection, user.id).values()
