"""Dealing cards to an annotator, and storing what comes back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from ..storage.db import accounts, decisions, exclusions, items, jobs, queue, selections
from ..storage.db.database import Database
from ..storage.db.projects import reloaded
from ..values import DIMENSIONS, AffectoryError, Answer, Decision, Kind, Vad
from .access import Member
from .cards import REVIEWING, Card, Sent, cards_of

CARDS_AHEAD = 60
CARDS_BEHIND = 30


@dataclass(frozen=True)
class Deal[AnyCard: Card]:
    cards: list[AnyCard] = field(default_factory=list)
    most_ahead: int = CARDS_AHEAD
    prelabelling: bool = False
    paused: bool = False
    """The lead has set this annotator aside."""
    version: int | None = None


@dataclass(frozen=True)
class Opening[AnyCard: Card]:
    """What a card needs when its page opens: the items dealt with last, and the one that was asked for."""

    history: list[AnyCard]
    asked: AnyCard | None
    last_sequence: int
    reserved_seconds: int = queue.RESERVED_SECONDS


@dataclass(frozen=True)
class Standing:
    """`done` are the items that need nothing more from this person."""

    total: int
    done: int
    skipped: int = 0


def open_review(database: Database, member: Member, asked: int | None) -> Opening[Card]:
    """Anyone may ask for an item that they have dealt with, and a lead for any that the plot shows with its text."""
    project, user_id = member.project, member.user.id
    with database.writing() as connection:
        wanted = list(items.owned_ids(connection, project, [asked or 0]))
        is_new = not decisions.own_decisions(connection, user_id, wanted, ("rate", "flag"))
        if is_new and (not member.is_lead or items.held_back(connection, project, wanted)):
            wanted = []
        member = replace(member, project=reloaded(connection, project))
        queue.fix_offers(connection, member.project, user_id, wanted)
    with database.reading() as connection:
        history = cards_of(
            connection, member, decisions.recent_items(connection, project, user_id, CARDS_BEHIND, REVIEWING)
        )
        cards = cards_of(connection, member, wanted, seen_in_plot=is_new and member.is_lead)
        return Opening(history, cards[0] if cards else None, decisions.last_sequence(connection, project, user_id))


def deal(database: Database, member: Member, held: Collection[int], ahead: int = 0, *, skipped: bool) -> Deal[Card]:
    """The next cards. The browser `held` some already, `ahead` of them unseen. `skipped` asks for the skipped ones."""
    project, user_id = member.project, member.user.id
    with database.reading() as connection:
        if exclusions.is_set_aside(connection, project, user_id):
            return Deal(paused=True)
        job = jobs.latest_job(connection, project.id, "prelabel")
        prelabelling = job is not None and job.is_open
        # Nobody holds more than their share of what is left, or the others would sit idle.
        team = len(accounts.members_of(connection, project.id))
        most = (
            CARDS_AHEAD if team == 1 else max(1, queue.count_waiting(connection, project, CARDS_AHEAD * team) // team)
        )
    with database.writing() as connection:
        member = replace(member, project=reloaded(connection, project))
        ids = queue.hand_out(
            connection, member.project, user_id, max(most - ahead, 0), held, skipped=skipped, wait=prelabelling
        )
    with database.reading() as connection:
        cards = cards_of(connection, member, ids)
        if (
            not held
            and project.study.order == "random"
            and not any(items.items_with_ids(connection, project, ids).groups)
        ):
            # A newcomer's first card should show what a pre-label is.
            first = next((own for own in cards if own.prelabel), None)
            cards.sort(key=lambda own: own is not first)
        return Deal(cards, most, prelabelling, version=member.project.version.number)


def standing_of(database: Database, member: Member) -> Standing:
    project = member.project
    with database.reading() as connection:
        settled, skipped = queue.count_own_waiting(connection, project, member.user.id)
        return Standing(
            project.item_count, project.item_count - queue.count_waiting(connection, project) + settled, skipped
        )


def open_selection(database: Database, member: Member) -> Opening[Card]:
    with database.reading() as connection:
        return Opening([], None, decisions.last_sequence(connection, member.project, member.user.id))


def deal_selection(database: Database, member: Member, held: Collection[int], ahead: int) -> Deal[Card]:
    """What a lead has sent to their own review from Explore, whether or not it needs another rating."""
    with database.writing() as connection:
        member = replace(member, project=reloaded(connection, member.project))
        ids = selections.next_sent(
            connection, member.project, member.user.id, max(held, default=None), max(CARDS_AHEAD - ahead, 0)
        )
        queue.fix_offers(connection, member.project, member.user.id, ids)
    with database.reading() as connection:
        return Deal(cards_of(connection, member, ids, seen_in_plot=True), version=member.project.version.number)


def standing_of_selection(database: Database, member: Member) -> Standing:
    with database.reading() as connection:
        return Standing(*selections.count_sent(connection, member.project, member.user.id))


def own_ratings(database: Database, member: Member, letters: str, first: int, count: int) -> list[tuple[str, Decision]]:
    """A person's ratings and flags with their texts, the latest first."""
    with database.reading() as connection:
        return decisions.search_own(connection, member.project, member.user.id, letters.strip(), first, count)


def _answer(member: Member, sent: Sent) -> Answer:
    """A dimension may be missing: the lead can have changed those in use since the card was dealt."""
    project, vad, again = member.project, sent.vad or (None,) * 3, "Reload the page and rate the item again."
    if sent.scales not in (None, str(project.scales)):
        raise AffectoryError(f"The project's scales have changed. {again}")
    if all(value is None for value in vad):
        raise AffectoryError(f"The rating has no values. {again}")
    for name, scale, value in zip(DIMENSIONS, project.scales, vad, strict=True):
        if value is not None and value not in scale:
            raise AffectoryError(f"The {name} must be from {scale.low:g} to {scale.high:g}. {again}")
    if unknown := set(sent.emotions or ()) - set(project.emotions.names):
        raise AffectoryError(f"The project has no emotion {min(unknown)!r}. {again}")
    return Answer(vad, tuple(dict.fromkeys(sent.emotions or ())))


def _checked(member: Member, sent: Sent) -> Decision:
    decision = Decision(
        sent.uid, sent.sequence, sent.item, sent.action, seconds=sent.seconds, note=sent.note, undoes=sent.undoes
    )
    if not 0 < sent.sequence < 2**53:
        raise AffectoryError("The decision's sequence number is out of range.")
    if sent.action == "adjudicate":
        if not member.is_lead:
            raise AffectoryError("Only a lead can settle an item.")
        return decision._replace(answer=sent.vad and _answer(member, sent))
    if sent.action != "rate":
        return decision
    answer = _answer(member, sent)
    if sent.shown is None:
        return decision._replace(answer=answer, kind="blind")
    # Only what was rated was in view.
    seen = (None if own is None else theirs for own, theirs in zip(answer.vad, sent.shown.vad, strict=True))
    shown = Answer(cast(Vad, tuple(seen)), sent.shown.emotions)
    kind: Kind = "corrected" if answer.differences(shown) else "accepted"
    return decision._replace(answer=answer, kind=kind, assisted=True, shown=shown, shown_model=sent.shown.model)


def save(database: Database, member: Member, sent: Sequence[Sent]) -> dict[str, str]:
    """Stores what is sound, however late it comes. Gives the reason for each refused decision, by its uid."""
    refused, sound = {}, []
    with database.writing() as connection:
        own_items = items.owned_ids(connection, member.project, [own.item for own in sent if 0 < own.item < 2**53])
        for own in sent:
            try:
                if own.item not in own_items:
                    raise AffectoryError("The item is not in this project.")
                sound.append(_checked(member, own))
            except AffectoryError as error:
                refused[own.uid] = str(error)
        decisions.store_decisions(connection, member.project, member.user.id, sound)
        if rated := sum(own.answer is not None for own in sound):
            jobs.note_ratings(connection, member.project.id, rated)
    return refused
