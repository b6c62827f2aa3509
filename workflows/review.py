"""What the review card is given, and what it sends back."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, cast

from sqlalchemy import Connection

from ..storage.db import decisions, items, jobs, queue
from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..storage.db.tables import LOCAL_USER
from ..values import DIMENSIONS, AffectoryError, Answer, Decision, Kind, Vad, split_list
from .prelabel import PRELABEL

CARDS_AHEAD = 60
CARDS_BEHIND = 30
CONTEXT_ITEMS = 6
CONTEXT_CHARACTERS = 1500


@dataclass(frozen=True)
class Prelabel:
    """As the card shows it: rounded to the scales' steps."""

    vad: Vad
    emotions: tuple[str, ...]
    model: str | None


@dataclass(frozen=True)
class Sent:
    """A decision as the card sends it, and as it gets its earlier ones back."""

    uid: str
    sequence: int
    item: int
    action: Literal["rate", "skip", "flag", "undo"]
    vad: Vad | None = None
    emotions: tuple[str, ...] | None = None
    shown: Prelabel | None = None
    seconds: float | None = None
    note: str | None = None
    undoes: str | None = None
    scales: str | None = None
    """Those that the card had. They can change until the first rating is stored."""


@dataclass(frozen=True)
class Card:
    item: int
    key: str
    text: str
    speaker: str | None
    context: list[tuple[str | None, str]]
    prelabel: Prelabel | None
    words: list[str]
    decisions: list[Sent]


@dataclass(frozen=True)
class Deal:
    """More cards, and how the project stands."""

    cards: list[Card]
    total: int
    waiting: int
    skipped: int
    prelabelling: bool


@dataclass(frozen=True)
class Opening:
    """What a card needs when its page opens: the items dealt with last, and the one that was asked for."""

    history: list[Card]
    asked: Card | None
    last_sequence: int


def shown_values(project: Project, unit: Sequence[float]) -> Vad:
    values = (
        scale.nearest_step(float(scale.from_unit(own))) if not math.isnan(own) else None
        for scale, own in zip(project.scales, unit, strict=True)
    )
    return cast(Vad, tuple(values))


def _as_sent(decision: Decision) -> Sent:
    answer, shown = decision.answer, decision.shown
    return Sent(
        decision.uid,
        decision.sequence,
        decision.item_id,
        cast(Literal["rate", "skip", "flag"], decision.action),
        vad=answer.vad if answer else None,
        emotions=answer.emotions if answer else None,
        shown=Prelabel(shown.vad, shown.emotions or (), decision.shown_model) if shown else None,
        note=decision.note,
    )


def _cards(connection: Connection, project: Project, user_id: int, ids: Sequence[int]) -> list[Card]:
    found = items.items_with_ids(connection, project, ids)
    made = [_as_sent(own) for own in decisions.own_decisions(connection, user_id, ids)]
    cards = {}
    for row, item in enumerate(found.ids):
        own = [sent for sent in made if sent.item == item]
        prelabel = None
        if rated := [sent for sent in own if sent.action == "rate"]:
            # A rated item comes back as it was first seen, even if a model has labelled it since.
            prelabel = rated[0].shown
        elif found.model_words[row] is not None:
            emotions = tuple(name for name in split_list(found.model_emotions[row]) if name in project.emotions.names)
            prelabel = Prelabel(shown_values(project, found.model_vad[row].tolist()), emotions, project.version.name)
        earlier = (
            items.earlier_in_group(connection, project, item, CONTEXT_ITEMS) if found.groups[row] is not None else []
        )
        context = [
            (speaker, text if len(text) <= CONTEXT_CHARACTERS else "…" + text[-CONTEXT_CHARACTERS:])
            for speaker, text in earlier
        ]
        words = split_list(found.model_words[row]) if prelabel else []
        cards[item] = Card(item, found.keys[row], found.texts[row], found.speakers[row], context, prelabel, words, own)
    return [cards[item] for item in ids if item in cards]


def open_review(database: Database, project: Project, asked: int | None, user: str = LOCAL_USER) -> Opening:
    with database.reading() as connection:
        user_id = stored.user_id(connection, user)
        history = _cards(
            connection, project, user_id, decisions.recent_items(connection, project, user_id, CARDS_BEHIND)
        )
        cards = _cards(connection, project, user_id, [asked] if asked else [])
        return Opening(history, cards[0] if cards else None, decisions.last_sequence(connection, project, user_id))


def deal(database: Database, project: Project, held: Collection[int], *, skipped: bool, user: str = LOCAL_USER) -> Deal:
    """The next cards, other than those that the browser `held` already. `skipped` asks for those set aside."""
    with database.writing() as connection:
        user_id = stored.user_id(connection, user)
        job = jobs.latest_job(connection, project.id, PRELABEL)
        prelabelling = job is not None and job.is_open
        ids = queue.hand_out(connection, project, user_id, CARDS_AHEAD, held, skipped=skipped, wait=prelabelling)
    with database.reading() as connection:
        counts = (queue.count_waiting(connection, project), queue.count_skipped(connection, project, user_id))
        return Deal(_cards(connection, project, user_id, ids), project.item_count, *counts, prelabelling)


def _checked(project: Project, sent: Sent) -> Decision:
    decision = Decision(
        sent.uid, sent.sequence, sent.item, sent.action, seconds=sent.seconds, note=sent.note, undoes=sent.undoes
    )
    if not 0 < sent.sequence < 2**53:
        raise AffectoryError("The decision's sequence number is out of range.")
    if sent.action != "rate":
        return decision
    if sent.scales not in (None, str(project.scales)):
        raise AffectoryError("The project's scales have changed. Reload the page and rate the item again.")
    for name, scale, value in zip(DIMENSIONS, project.scales, sent.vad or (None,) * 3, strict=True):
        if value is None or value not in scale:
            raise AffectoryError(
                f"The {name} must be from {scale.low:g} to {scale.high:g}. Reload the page and rate the item again."
            )
    if unknown := set(sent.emotions or ()) - set(project.emotions.names):
        raise AffectoryError(f"The project has no emotion {min(unknown)!r}. Reload the page and rate the item again.")
    answer = Answer(cast(Vad, sent.vad), tuple(dict.fromkeys(sent.emotions or ())))
    if sent.shown is None:
        return decision._replace(answer=answer, kind="blind")
    shown = Answer(sent.shown.vad, sent.shown.emotions)
    kind: Kind = "corrected" if answer.differences(shown) else "accepted"
    return decision._replace(answer=answer, kind=kind, assisted=True, shown=shown, shown_model=sent.shown.model)


def save(database: Database, project: Project, sent: Sequence[Sent], user: str = LOCAL_USER) -> dict[str, str]:
    """Stores what is sound, however late it comes. Gives the reason for each refused decision, by its uid."""
    refused, sound = {}, []
    with database.writing() as connection:
        own_items = items.owned_ids(connection, project, [own.item for own in sent if 0 < own.item < 2**53])
        for own in sent:
            try:
                if own.item not in own_items:
                    raise AffectoryError("The item is not in this project.")
                sound.append(_checked(project, own))
            except AffectoryError as error:
                refused[own.uid] = str(error)
        decisions.store_decisions(connection, project, stored.user_id(connection, user), sound)
    return refused
