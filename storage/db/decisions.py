"""Decisions, and which of them are in force."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Select, func, select

from ...values import DIMENSIONS, Action, Answer, Decision, join_list, split_list
from . import queue
from .projects import Project
from .tables import decisions, items, standing, users

ANSWER = (*DIMENSIONS, "emotions")
FIELDS = (
    *("uid", "sequence", "action", "kind", "assisted", "shown_model", "seconds", "note", "undoes"),
    *ANSWER,
    *(f"shown_{name}" for name in ANSWER),
)
"""The columns that `stored_fields` fills."""

_UNDONE = """EXISTS (SELECT 1 FROM decisions AS undo
    WHERE undo.item_id = {0}.item_id AND undo.undoes = {0}.uid AND undo.user_id = {0}.user_id)"""

COVERS = """own.project_id = exclusions.project_id AND own.action != 'adjudicate'
    AND (exclusions.user_id IS NULL OR own.user_id = exclusions.user_id)
    AND (exclusions.decision_id IS NULL OR own.id = exclusions.decision_id)
    AND (since IS NULL OR own.action != 'reference' AND own.sequence >= since AND own.sequence < until)"""
"""Whether a row of `exclusions` covers the decision `own`."""

# A person's later decision replaces their earlier one of that action. A rating also ends their skip or flag.
_STANDING = f"""
INSERT INTO standing (decision_id, item_id, set_aside, forgotten)
SELECT own.id, own.item_id, EXISTS (SELECT 1 FROM exclusions WHERE {COVERS}),
    EXISTS (SELECT 1 FROM exclusions WHERE {COVERS} AND since IS NOT NULL)
FROM decisions AS own
WHERE own.item_id IN ({{items}}) AND own.action != 'undo' AND NOT {_UNDONE.format("own")}
AND NOT EXISTS (SELECT 1 FROM decisions AS later INDEXED BY ix_decisions_item
    WHERE later.item_id = own.item_id AND later.user_id = own.user_id
    AND (later.sequence, later.id) > (own.sequence, own.id)
    AND (later.action = own.action OR later.action = 'rate' AND own.action IN ('skip', 'flag'))
    AND NOT {_UNDONE.format("later")})"""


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


def update_standing(connection: Connection, item_ids: str) -> None:
    """`item_ids` is SQL, written here and never by a user."""
    connection.exec_driver_sql(f"DELETE FROM standing WHERE item_id IN ({item_ids})")
    connection.exec_driver_sql(_STANDING.format(items=item_ids))


def store_decisions(connection: Connection, project: Project, user_id: int, made: Sequence[Decision]) -> None:
    """A decision that is already stored is ignored."""
    if not made:
        return
    columns = ("project_id", "item_id", "user_id", "received_at", *FIELDS)
    connection.exec_driver_sql(
        f"INSERT INTO decisions ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) ON CONFLICT DO NOTHING",
        [(project.id, own.item_id, user_id, time.time(), *stored_fields(own)) for own in made],
    )
    ids = [own.item_id for own in made]
    written = ", ".join(f"{item:d}" for item in ids)
    update_standing(connection, written)
    queue.update_queue(connection, project, written)
    queue.keep_reservations(connection, project, user_id, ids)
    if undone := [own.item_id for own in made if own.action == "undo"]:
        queue.move_bookmarks_before(connection, project, undone)


def standing_decisions(
    connection: Connection,
    project: Project,
    first: int = 0,
    last: int | None = None,
    among: Sequence[int] | Select[Any] | None = None,
) -> Iterator[Decision]:
    """Of the items with ids from `first` to `last`, or `among` some. Item by item, and the oldest first.

    What the lead has set aside is left out.
    """
    # "+ 0" makes SQLite go by the item, not through all of the project's decisions.
    query = (
        _select()
        .join(standing, standing.c.decision_id == decisions.c.id)
        .where(decisions.c.project_id + 0 == project.id, ~standing.c.set_aside)
    )
    query = query.where(
        standing.c.item_id.between(first, last or project.last_item_id)
        if among is None
        else standing.c.item_id.in_(among)
    )
    return map(_decision, connection.execute(query.order_by(standing.c.item_id, decisions.c.sequence, decisions.c.id)))


def contested_decisions(connection: Connection, project: Project) -> Iterator[Decision]:
    """Item by item: those of the items that are flagged or settled, or that have all of their several ratings."""
    counting = project.owns(decisions), ~standing.c.set_aside, decisions.c.action.in_(("rate", "flag", "adjudicate"))
    contested = (
        select(items.c.id)
        .select_from(decisions.join(standing).join(items, items.c.id == decisions.c.item_id))
        .where(*counting)
        .group_by(items.c.id)
        .having((func.max(decisions.c.action != "rate") == 1) | ((func.count() > 1) & ~queue.is_waiting()))
    )
    return standing_decisions(connection, project, among=contested)


def own_decisions(
    connection: Connection, user_id: int, item_ids: Sequence[int], actions: Sequence[Action]
) -> list[Decision]:
    """What one person did about some items and has not undone, the oldest first. A forgotten period is left out."""
    own = decisions.c.user_id + 0 == user_id, decisions.c.item_id.in_(item_ids)
    query = _select().where(*own).order_by(decisions.c.sequence, decisions.c.id)
    made = [_decision(row) for row in connection.execute(query)]
    forgotten = select(decisions.c.item_id, func.max(decisions.c.sequence)).join(standing)
    until = dict(connection.execute(forgotten.where(*own, standing.c.forgotten).group_by(decisions.c.item_id)).all())
    undone = {own.undoes for own in made}
    return [
        own
        for own in made
        if own.action in actions and own.uid not in undone and own.sequence > until.get(own.item_id, 0)
    ]


def _own_standing(project: Project, user_id: int, actions: Sequence[Action]) -> Select[Any]:
    """The latest first."""
    query = _select().join(standing, standing.c.decision_id == decisions.c.id).order_by(decisions.c.sequence.desc())
    own = decisions.c.user_id == user_id, decisions.c.action.in_(actions), ~standing.c.forgotten
    return query.where(project.owns(decisions), *own)


def recent_items(
    connection: Connection, project: Project, user_id: int, count: int, actions: Sequence[Action]
) -> list[int]:
    """The items that a person dealt with last, the latest last."""
    return list(dict.fromkeys(connection.scalars(_own_standing(project, user_id, actions).limit(count))))[::-1]


def search_own(
    connection: Connection, project: Project, user_id: int, letters: str, first: int, count: int
) -> list[tuple[str, Decision]]:
    """A person's ratings and flags with their texts, where the text, an emotion or the note holds the letters."""
    query = _own_standing(project, user_id, ("rate", "flag")).join(items, items.c.id == decisions.c.item_id)
    if letters:
        searched = func.printf("%s\n%s\n%s", items.c.text, decisions.c.emotions, decisions.c.note)
        query = query.where(func.instr(func.casefold(searched), letters.casefold()) > 0)
    rows = connection.execute(query.add_columns(items.c.text).offset(first).limit(count))
    return [(row[-1], _decision(row[:-1])) for row in rows]


def last_sequence(connection: Connection, project: Project, user_id: int) -> int:
    query = select(func.max(decisions.c.sequence)).where(
        decisions.c.project_id == project.id, decisions.c.user_id == user_id
    )
    return connection.scalar(query) or 0


def has_ratings(connection: Connection, project: Project) -> bool:
    query = select(decisions.c.id).where(
        project.owns(decisions), decisions.c.action.in_(("rate", "adjudicate", "reference"))
    )
    return connection.scalar(query.limit(1)) is not None


def annotators(connection: Connection, project: Project) -> list[str]:
    """In the order in which they began."""
    query = select(users.c.name).join(decisions).where(project.owns(decisions)).group_by(users.c.id)
    return list(connection.scalars(query.order_by(func.min(decisions.c.id))))
