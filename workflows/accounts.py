"""Setting up accounts, inviting people, and signing in."""

import threading
import unicodedata
from dataclasses import dataclass, replace

import argon2
import limits
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from sqlalchemy import Connection

from ..storage.db import accounts, queue
from ..storage.db import projects as stored
from ..storage.db.accounts import Invitation, Role, User
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..values import AffectoryError

SESSION_SECONDS = 14 * 24 * 3600
INVITATION_SECONDS = 7 * 24 * 3600
SHORTEST_PASSWORD = 10
MAX_NAME_LENGTH = 60

# Failures are counted. One address cannot use up all of a name's attempts, and so lock its owner out.
_LIMITS = {
    ("name", "address"): limits.parse("5 per 5 minutes"),
    ("address",): limits.parse("30 per 5 minutes"),
    ("name",): limits.parse("100 per hour"),
}
_failures = MovingWindowRateLimiter(MemoryStorage())
_hasher = argon2.PasswordHasher()
# One hash at a time bounds the memory that strangers can claim, and keeps parallel guesses within the limits.
_hashing = threading.Lock()


class TooManyAttemptsError(AffectoryError):
    pass


@dataclass(frozen=True)
class Account:
    user: User
    roles: dict[str, Role]
    """By the project's name."""
    sessions: int


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _checked_name(name: str) -> str:
    name = _tidy(name)
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise AffectoryError(f"A name needs 1 to {MAX_NAME_LENGTH} printable characters. Choose another.")
    return name


def _hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise AffectoryError(f"A password needs at least {SHORTEST_PASSWORD} characters. Choose a longer one.")
    with _hashing:
        return _hasher.hash(unicodedata.normalize("NFC", password))


def _matches(hashed: str | None, password: str) -> bool:
    password = unicodedata.normalize("NFC", password)
    if hashed is None:
        _hasher.hash(password)  # An unknown name takes as long as a known one.
        return False
    try:
        return _hasher.verify(hashed, password)
    except argon2.exceptions.VerifyMismatchError:
        return False


def _verified(database: Database, name: str, password: str, address: str) -> User:
    with database.reading() as connection:
        user = accounts.find_user(connection, _tidy(name))
        hashed = accounts.password_hash(connection, user.id) if user else None
    asker = {"name": _tidy(name), "address": address}
    counters = [(limit, repr([(part, asker[part]) for part in parts])) for parts, limit in _LIMITS.items()]
    with _hashing:
        if not all(_failures.test(*counter) for counter in counters):
            raise TooManyAttemptsError("There have been too many wrong attempts. Wait a few minutes, then try again.")
        if _matches(hashed, password) and user:
            return user
        for counter in counters:
            _failures.hit(*counter)
    raise AffectoryError("That name and password do not match.")


def sign_in(database: Database, name: str, password: str, address: str) -> str:
    """Gives the new session's token."""
    user = _verified(database, name, password, address)
    with database.writing() as connection:
        return accounts.start_session(connection, user.id, SESSION_SECONDS)


def sign_out(database: Database, token: str) -> None:
    with database.writing() as connection:
        accounts.end_session(connection, token)


def change_password(database: Database, user: User, old: str, new: str, address: str) -> str:
    """Ends every session, and gives the token of a new one."""
    _verified(database, user.name, old, address)
    hashed = _hash(new)
    with database.writing() as connection:
        accounts.set_password(connection, user, hashed)
        return accounts.start_session(connection, user.id, SESSION_SECONDS)


def has_accounts(database: Database) -> bool:
    with database.reading() as connection:
        return accounts.owner(connection).has_account


def set_up_token(database: Database) -> str:
    """For the link that makes the first account. It replaces any earlier one."""
    with database.writing() as connection:
        if accounts.owner(connection).has_account:
            raise AffectoryError("Accounts are set up already. For a lost password, use `affectory users reset NAME`.")
        accounts.remove_invitations(connection, project_id=None)
        return accounts.add_invitation(connection, INVITATION_SECONDS)


def invite(database: Database, project: Project, role: Role, name: str | None, by: User | None = None) -> str:
    """A token for one person. With the `name` of an imported annotator, their ratings become that person's own."""
    with database.writing() as connection:
        if not accounts.owner(connection).has_account:
            raise AffectoryError("The lead needs an account first. Make it with `affectory users set-up`.")
        values = {"project_id": project.id, "role": role, "name": name and _checked_name(name), "made_by": by and by.id}
        return accounts.add_invitation(connection, INVITATION_SECONDS, **values)


def _account(connection: Connection, name: str) -> User:
    if (user := accounts.find_user(connection, _tidy(name))) and user.has_account:
        return user
    raise AffectoryError(f"There is no account {name!r}. `affectory users` lists them.")


def reset_token(database: Database, name: str) -> str:
    with database.writing() as connection:
        return accounts.add_invitation(connection, INVITATION_SECONDS, name=_account(connection, name).name)


def _invitation(connection: Connection, token: str) -> Invitation:
    if invitation := accounts.find_invitation(connection, token):
        return invitation
    raise AffectoryError("This link has been used, or has expired. Sign in, or ask the lead for a new one.")


def invitation_for(database: Database, token: str) -> Invitation:
    with database.reading() as connection:
        return _invitation(connection, token)


def _new_account(connection: Connection, invitation: Invitation, name: str) -> User:
    known, owner = accounts.find_user(connection, name), accounts.owner(connection)
    is_set_up = invitation.project_id is None and invitation.name is None
    if known and not (known == owner if is_set_up else invitation.name and not (invitation.role and known.has_account)):
        raise AffectoryError("That name is taken. Choose another.")
    # The owner keeps what they rated before there were accounts.
    return replace(owner, name=name) if is_set_up else User(stored.user_id(connection, name), name)


def accept(database: Database, token: str, name: str, password: str, address: str) -> str:
    """Use a link, with a new account or one that exists. Gives the new session's token."""
    with database.reading() as connection:
        invitation = _invitation(connection, token)
        name = invitation.name or _checked_name(name)
        known = accounts.find_user(connection, name)
    joins = invitation.role and known and known.has_account
    try:
        user, hashed = (_verified(database, name, password, address), None) if joins else (None, _hash(password))
    except TooManyAttemptsError:
        raise
    except AffectoryError as error:
        raise AffectoryError("That name has an account, with another password." if joins else str(error)) from error
    with database.writing() as connection:
        accounts.remove_invitations(connection, id=_invitation(connection, token).id)
        if user is None:
            user = _new_account(connection, invitation, name)
            accounts.set_password(connection, user, hashed)
        if invitation.project_id and accounts.roles_of(connection, user.id).get(invitation.project_id) != "lead":
            accounts.set_role(connection, invitation.project_id, user.id, invitation.role)
        return accounts.start_session(connection, user.id, SESSION_SECONDS)


def team_of(database: Database, project: Project) -> tuple[dict[User, Role], list[Invitation]]:
    with database.reading() as connection:
        return accounts.members_of(connection, project.id), accounts.open_invitations(connection, project.id)


def withdraw_invitations(database: Database, project: Project) -> None:
    with database.writing() as connection:
        accounts.remove_invitations(connection, project_id=project.id)


def set_role(database: Database, project: Project, name: str, role: Role | None) -> None:
    """With no role, the person leaves the project. Their ratings stay."""
    with database.writing() as connection:
        if (user := _account(connection, name)).is_owner:
            raise AffectoryError(f"{user.name!r} owns the server, and so leads every project.")
        accounts.set_role(connection, project.id, user.id, role)
        if role is None:
            queue.release(connection, project, user.id)


def end_sessions(database: Database, name: str) -> None:
    with database.writing() as connection:
        accounts.end_sessions(connection, _account(connection, name).id)


def remove_account(database: Database, name: str) -> None:
    """The person's ratings stay, under their name."""
    with database.writing() as connection:
        if (user := _account(connection, name)).is_owner:
            raise AffectoryError(f"{user.name!r} owns the server. That account cannot be removed.")
        for project_id in accounts.roles_of(connection, user.id):
            accounts.set_role(connection, project_id, user.id, None)
        accounts.set_password(connection, user, None)


def all_accounts(database: Database) -> list[Account]:
    with database.reading() as connection:
        names = {own.id: own.name for own in stored.list_projects(connection)}
        return [
            Account(
                user,
                {names[own]: role for own, role in accounts.roles_of(connection, user.id).items() if own in names},
                accounts.count_sessions(connection, user.id),
            )
            for user in accounts.all_accounts(connection)
        ]
