"""An item as one person's card shows it. Nothing here holds another person's answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import msgspec
import numpy as np
from sqlalchemy import Connection

from ..storage.db import decisions, items
from ..storage.db.items import Items, Offer
from ..storage.db.projects import Project
from ..storage.files.table import cell_text
from ..values import DIMENSIONS, Action, Decision, Floats, Vad, split_list
from .access import Member

CONTEXT_ITEMS = 6
CONTEXT_CHARACTERS = 1500
REVIEWING: tuple[Action, ...] = ("rate", "skip", "flag")
SentAction = Literal["rate", "skip", "flag", "undo", "adjudicate"]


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
    action: SentAction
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
    key: str | None
    """An id can give the answer away, so annotators get it only if the lead shows it."""
    text: str
    speaker: str | None
    columns: list[tuple[str, str]]
    context: list[tuple[str | None, str]]
    prelabel: Prelabel | None
    blind: bool
    """Whether a pre-label is withheld, and not just lacking."""
    words: list[str]
    margins: Sequence[float | None] | None
    """Half of the pre-label's 80% intervals, on the unit range."""
    decisions: list[Sent]


def shown_values(project: Project, unit: Floats | Sequence[Sequence[float | None]]) -> list[Vad]:
    """For rows of V, A and D on the unit range."""
    columns = zip(project.scales, np.asarray(unit, float).T, strict=True)
    steps = np.transpose([scale.nearest_step(scale.from_unit(own)) for scale, own in columns])
    rated = np.isin(DIMENSIONS, project.study.dimensions)
    return list(map(tuple, np.where(rated & ~np.isnan(steps), steps, np.array(None)).tolist()))


def _as_sent(decision: Decision) -> Sent:
    answer, shown = decision.answer, decision.shown
    return Sent(
        decision.uid,
        decision.sequence,
        decision.item_id,
        cast(SentAction, decision.action),
        vad=answer.vad if answer else None,
        emotions=answer.emotions if answer else None,
        shown=Prelabel(shown.vad, shown.emotions or (), decision.shown_model) if shown else None,
        note=decision.note,
    )


def _prelabel(project: Project, offer: Offer) -> Prelabel:
    emotions = tuple(name for name in split_list(offer.emotions) if name in project.emotions.names)
    return Prelabel(shown_values(project, [offer.vad])[0], emotions, offer.model)


def _current(project: Project, found: Items, row: int) -> Offer | None:
    emotions, words = found.model_emotions[row], found.model_words[row]
    if emotions is None or words is None:
        return None
    return Offer(project.version.name, tuple(found.model_vad[row].tolist()), emotions, words)


def _shown_columns(project: Project, extra: str | None) -> list[tuple[str, str]]:
    cells = msgspec.json.decode(extra) if extra and project.study.shown_columns else {}
    return [(name, text) for name in project.study.shown_columns if (text := cell_text(cells.get(name)))]


def _context(connection: Connection, project: Project, item: int) -> list[tuple[str | None, str]]:
    return [
        (speaker, text if len(text) <= CONTEXT_CHARACTERS else "…" + text[-CONTEXT_CHARACTERS:])
        for speaker, text in items.earlier_in_group(connection, project, item, CONTEXT_ITEMS)
    ]


def cards_of(
    connection: Connection,
    member: Member,
    ids: Sequence[int],
    actions: Sequence[Action] = REVIEWING,
    *,
    seen_in_plot: bool = False,
) -> list[Card]:
    """What was `seen_in_plot` can no longer be rated blind, so it has a pre-label whatever its other raters had."""
    project = member.project
    found, offers = items.items_with_ids(connection, project, ids), items.offers_of(connection, ids)
    held_back = items.held_back(connection, project, ids)
    made = [_as_sent(own) for own in decisions.own_decisions(connection, member.user.id, ids, actions)]
    shows_key = member.is_lead or "id" in project.study.shown_columns
    cards = {}
    for row, item in enumerate(found.ids):
        own, current = [sent for sent in made if sent.item == item], _current(project, found, row)
        offer = offers.get(item) or (current if seen_in_plot else None)
        if rated := [sent for sent in own if sent.action == "rate"]:
            # A rated item comes back as it was first seen.
            prelabel = rated[0].shown
        else:
            prelabel = _prelabel(project, offer) if offer and item not in held_back else None
        cards[item] = Card(
            item,
            found.keys[row] if shows_key else None,
            found.texts[row],
            found.speakers[row],
            _shown_columns(project, found.extras[row]),
            [] if found.groups[row] is None else _context(connection, project, item),
            prelabel,
            not prelabel and current is not None,
            split_list(offer.words) if offer and prelabel else [],
            offer.margins if offer and prelabel else None,
            own,
        )
    return [cards[item] for item in ids if item in cards]
