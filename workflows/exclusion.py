"""Setting aside an annotator, a period or one rating, and taking that back."""

import re
import time
from datetime import datetime, timedelta

from sqlalchemy import Connection

from ..storage.db import accounts, decisions, exclusions, jobs, queue
from ..storage.db.database import Database
from ..storage.db.exclusions import Exclusion
from ..storage.db.projects import Project
from ..values import AffectoryError
from .ratings_in import EPOCH, microseconds

_DAY = timedelta(days=1) // timedelta(microseconds=1)


def _moment(written: str, *, end: bool) -> int:
    """A bare date at the end of a period takes in that whole day."""
    try:
        return microseconds(written) + _DAY * bool(end and re.fullmatch(r"\d{4}-?\d\d-?\d\d", written.strip()))
    except ValueError:
        raise AffectoryError(f"{written!r} is not a time. Write 2026-03-01, or 2026-03-01T14:30 in UTC.") from None


def _user_id(connection: Connection, project: Project, name: str) -> int:
    names = {
        *decisions.annotators(connection, project),
        *(own.name for own in accounts.members_of(connection, project.id)),
    }
    if name not in names or (user := accounts.find_user(connection, name)) is None:
        raise AffectoryError(f"Nobody called {name!r} works here. Name one of: {', '.join(sorted(names))}.")
    return user.id


def _rating_id(connection: Connection, project: Project, item: str, annotator: str | None, number: int | None) -> int:
    found = exclusions.counting_ratings(connection, project, item)
    chosen = [own for own, name in found if annotator in (None, name)]
    if not chosen:
        by = "" if annotator is None else f" by {annotator!r}"
        raise AffectoryError(f"No rating{by} counts for an item with the id {item!r}. Check the id.")
    if (number is None and len(chosen) > 1) or not 1 <= (number or 1) <= len(chosen):
        raise AffectoryError(
            f"That item has {len(chosen)} such ratings. Name the annotator, or the rating's number, the oldest being 1."
        )
    return chosen[(number or 1) - 1]


def set_aside(
    database: Database,
    project: Project,
    reason: str,
    *,
    annotator: str | None = None,
    since: str | None = None,
    until: str | None = None,
    item: str | None = None,
    number: int | None = None,
) -> Exclusion:
    """A period that has no end ends now."""
    if not reason.strip():
        raise AffectoryError("Give a reason. It goes in the datasheet.")
    is_period = since is not None or until is not None
    if (item is not None and is_period) or (item is None and (number or (annotator is None and not is_period))):
        raise AffectoryError("Name an annotator, a period, or one item's rating.")
    with database.writing() as connection:
        conditions = {"user_id": None if annotator is None else _user_id(connection, project, annotator)}
        if item is not None:
            conditions["decision_id"] = _rating_id(connection, project, item, annotator, number)
        elif is_period:
            start, now = _moment(since, end=False) if since else 0, time.time_ns() // 1000
            # Or the ratings that replace those of the period would be set aside as they come in.
            end = min(_moment(until, end=True), now) if until else now
            if end <= start:
                raise AffectoryError("The period must begin before it ends, and before now. Times are in UTC.")
            conditions |= {"since": start, "until": end}
        elif conditions["user_id"]:
            queue.release(connection, project, conditions["user_id"])
        added = exclusions.add_exclusion(connection, project, reason.strip(), **conditions)
        jobs.add_job(connection, project.id, "adapt")
        return next(own for own in exclusions.list_exclusions(connection, project) if own.id == added)


def take_back(database: Database, project: Project, number: int) -> None:
    with database.writing() as connection:
        if number not in (own.id for own in exclusions.list_exclusions(connection, project)):
            raise AffectoryError(f"The project has no exclusion {number}. `affectory exclude` lists them.")
        exclusions.remove_exclusion(connection, project, number)
        jobs.add_job(connection, project.id, "adapt")


def all_exclusions(database: Database, project: Project) -> list[Exclusion]:
    with database.reading() as connection:
        return exclusions.list_exclusions(connection, project)


def _written(moment: int) -> str:
    return datetime.strftime(EPOCH + timedelta(microseconds=moment), "%Y-%m-%d %H:%M")


def described(exclusion: Exclusion, annotator: str | None) -> str:
    """`annotator` is the name to show."""
    by = "" if annotator is None else f" by {annotator}"
    if exclusion.item_key is not None:
        return f"The rating of item {exclusion.item_key}{by}"
    if exclusion.until is None:
        return f"All ratings{by}"
    start = f" from {_written(exclusion.since)}" if exclusion.since else ""
    return f"Ratings{by}{start} until {_written(exclusion.until)} UTC"
