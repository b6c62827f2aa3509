"""Decisions, and what follows from them: which are in force, and which items still need a rating."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Select, func, select

from ...values import DIMENSIONS, Answer, Decision, join_list, split_list
from .projects import Project
from .tables import decisions, standing, users

ANSWER = (*DIMENSIONS, "emotions")
FIELDS = (
    *("uid", "sequence", "action", "kind", "assisted", "shown_model", "seconds", "note", "undoes"),
    *ANSWER,
    *(f"shown_{name}" for name in ANSWER),
)
"""The columns that `stored_fields` fills."""

_UNDONE = """EXISTS (SELECT 1 FROM decisions AS undo
    WHERE undo.item_id = {0}.item_id AND undo.undoes = {0}.uid AND undo.user_id = {0}.user_id)"""

# A person's later decision replaces their earlier one of that action. A rating also ends their skip or flag.
_STANDING = f"""
INSERT INTO standing (decision_id, item_id)
SELECT own.id, own.item_id FROM decisions AS own
WHERE own.item_id IN ({{items}}) AND own.action != 'undo' AND NOT {_UNDONE.format("own")}
AND NOT EXISTS (SELECT 1 FROM decisions AS later INDEXED BY ix_decisions_item
    WHERE later.item_id = own.item_id AND later.user_id = own.user_id
    AND (later.sequence, later.id) > (own.sequence, own.id)
    AND (later.action = own.action OR later.action = 'rate' AND own.action IN ('skip', 'flag'))
    AND NOT {_UNDONE.format("later")})"""

NEEDS_RATING = """NOT EXISTS (SELECT 1 FROM standing JOIN decisions ON decisions.id = decision_id
    WHERE standing.item_id = items.id AND action != 'skip')"""
_PLACE_IN_QUEUE = "SELECT project_id, rank, position, id FROM items WHERE id IN ({items})"


def stored_fields(decision: Decision) -> tuple[Any, ...]:
    own = decision
    head = (
        own.uid,
        own.sequence,
        own.action,
        own.kind,
        own.assisted,
        own.shown_model,
        own.seconds,
        own.note,
        own.undoes,
    )
    return (*head, *_stored_answer(own.answer), *_stored_answer(own.shown))


def _stored_answer(answer: Answer | None) -> tuple[Any, ...]:
    if answer is None:
        return (None,) * len(ANSWER)
    return (*answer.vad, None if answer.emotions is None else join_list(answer.emotions))


@lru_cache(4096)
def _answer(
    valence: float | None, arousal: float | None, dominance: float | None, emotions: str | None
) -> Answer | None:
    if valence is arousal is dominance is None and emotions is None:
        return None
    return Answer((valence, arousal, dominance), None if emotions is None else tuple(split_list(emotions)))


def _decision(row: Sequence[Any]) -> Decision:
    item_id, annotator, uid, sequence, action, kind, assisted, shown_model, seconds, note, undoes, *answers = row
    answer, shown = _answer(*answers[:4]), _answer(*answers[4:])
    return Decision(
        uid, sequence, item_id, action, annotator, answer, kind, assisted, shown, shown_model, seconds, note, undoes
    )


def _select() -> Select[Any]:
    return select(decisions.c.item_id, users.c.name, *(decisions.c[name] for name in FIELDS)).outerjoin(users)


def update_standing(connection: Connection, items: str) -> None:
    """`items` is SQL, written here and never by a user, that gives item ids."""
    connection.exec_driver_sql(f"DELETE FROM standing WHERE item_id IN ({items})")
    connection.exec_driver_sql(_STANDING.format(items=items))


def update_queue(connection: Connection, items: str) -> None:
    places = _PLACE_IN_QUEUE.format(items=items)
    connection.exec_driver_sql(f"DELETE FROM queue WHERE (project_id, rank, position, item_id) IN ({places})")
    connection.exec_driver_sql(f"INSERT INTO queue (project_id, rank, position, item_id) {places} AND {NEEDS_RATING}")


def store_decisions(connection: Connection, project: Project, user_id: int, made: Sequence[Decision]) -> None:
    """A decision that is already stored is ignored."""
    if not made:
        return
    columns = ("project_id", "item_id", "user_id", "received_at", *FIELDS)
    connection.exec_driver_sql(
        f"INSERT INTO decisions ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) ON CONFLICT DO NOTHING",
        [(project.id, own.item_id, user_id, time.time(), *stored_fields(own)) for own in made],
    )
    items = ", ".join(f"{own.item_id:d}" for own in made)
    update_standing(connection, items)
    update_queue(connection, items)


def standing_decisions(
    connection: Connection,
    project: Project,
    first: int = 0,
    last: int | None = None,
    among: Sequence[int] | None = None,
) -> Iterator[Decision]:
    """Of the items with ids from `first` to `last`, or `among` some. Item by item, and the oldest first."""
    # "+ 0" makes SQLite go by the item, not through all of the project's decisions.
    query = (
        _select()
        .join(standing, standing.c.decision_id == decisions.c.id)
        .where(decisions.c.project_id + 0 == project.id)
    )
    query = query.where(
        standing.c.item_id.between(first, last or project.last_item_id)
        if among is None
        else standing.c.item_id.in_(among)
    )
    return map(_decision, connection.execute(query.order_by(standing.c.item_id, decisions.c.sequence, decisions.c.id)))


def own_decisions(connection: Connection, user_id: int, item_ids: Sequence[int]) -> list[Decision]:
    """What one person did about some items and has not undone, the oldest first."""
    query = _select().where(decisions.c.user_id == user_id, decisions.c.item_id.in_(item_ids))
    made = [_decision(row) for row in connection.execute(query.order_by(decisions.c.sequence, decisions.c.id))]
    undone = {own.undoes for own in made}
    return [own for own in made if own.action != "undo" and own.uid not in undone]


def recent_items(connection: Connection, project: Project, user_id: int, count: int) -> list[int]:
    """The items that a person dealt with last, the latest last."""
    query = select(decisions.c.item_id).join(standing, standing.c.decision_id == decisions.c.id)
    query = query.where(project.owns(decisions), decisions.c.user_id == user_id)
    return list(dict.fromkeys(connection.scalars(query.order_by(decisions.c.sequence.desc()).limit(count))))[::-1]


def last_sequence(connection: Connection, project: Project, user_id: int) -> int:
    query = select(func.max(decisions.c.sequence)).where(
        decisions.c.project_id == project.id, decisions.c.user_id == user_id
    )
    return connection.scalar(query) or 0


def has_ratings(connection: Connection, project: Project) -> bool:
    query = select(decisions.c.id).where(project.owns(decisions), decisions.c.action == "rate")
    return connection.scalar(query.limit(1)) is not None


def annotators(connection: Connection, project: Project) -> list[str]:
    """In the order in which they began."""
    query = select(users.c.name).join(decisions).where(project.owns(decisions)).group_by(users.c.id)
    return list(connection.scalars(query.order_by(func.min(decisions.c.id))))
