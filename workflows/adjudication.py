"""The items that a lead has to settle: flagged ones, then those whose ratings lie furthest apart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import fsum, sqrt

from sqlalchemy import Connection

from ..storage.db import decisions
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..values import DIMENSIONS, Answer, Vad
from .access import Member
from .cards import Card, cards_of
from .review import CARDS_AHEAD, CARDS_BEHIND, Deal, Opening, Standing
from .verdicts import UNREVIEWED, Verdict, verdict_of, verdicts_of

FAR_APART = 0.25
"""Of a scale's range."""


@dataclass(frozen=True)
class Opinion:
    annotator: str | None
    vad: Vad | None
    emotions: tuple[str, ...] | None
    flag: str | None


@dataclass(frozen=True)
class Dispute(Card):
    opinions: list[Opinion]
    proposal: dict[str, object]
    """The ratings' verdict, on the scales' steps."""


def gap(verdict: Verdict, project: Project) -> float:
    """The root mean square distance between two raters, as a share of the scale, on the worst dimension."""
    gaps = [0.0]
    for i, (name, scale) in enumerate(zip(DIMENSIONS, project.scales, strict=True)):
        values = [value for own in verdict.ratings if own.answer and (value := own.answer.vad[i]) is not None]
        if name in project.study.dimensions and len(values) > 1:
            mean = fsum(values) / len(values)
            variance = fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
            gaps.append(round(sqrt(2 * variance) / (scale.high - scale.low), 9))
    return max(gaps)


def _disputed(connection: Connection, project: Project) -> tuple[list[int], int]:
    """The open ones in their order, and how many are settled. Unless flagged, an item waits for all its raters."""
    verdicts = verdicts_of(decisions.contested_decisions(connection, project), project.study)
    places = {
        item: (not own.flags, -gap(own, project)) for item, own in verdicts.items() if own.status != "adjudicated"
    }
    disputed = [
        item
        for item, (_, closeness) in places.items()
        if verdicts[item].flags or -closeness >= FAR_APART or verdicts[item].emotion_status == "no agreement"
    ]
    return sorted(disputed, key=places.__getitem__), len(verdicts) - len(places)


def _proposal(answer: Answer, project: Project) -> dict[str, object]:
    vad = [
        float(scale.nearest_step(value)) if value is not None and name in project.study.dimensions else None
        for name, scale, value in zip(DIMENSIONS, project.scales, answer.vad, strict=True)
    ]
    return {"vad": vad, "emotions": answer.emotions or ()}


def _disputes(connection: Connection, lead: Member, ids: Sequence[int]) -> list[Dispute]:
    project = lead.project
    verdicts = verdicts_of(decisions.standing_decisions(connection, project, among=ids), project.study)
    disputes = []
    for card in cards_of(connection, lead, ids, ("adjudicate",)):
        verdict = verdicts.get(card.item, UNREVIEWED)
        opinions = [Opinion(own.annotator, *own.answer, None) for own in verdict.ratings if own.answer]
        opinions += [Opinion(own.annotator, None, None, own.note or "") for own in verdict.flags]
        proposal = _proposal(verdict_of(verdict.ratings, project.study).answer, project)
        # People's ratings are weighed here. The model has no vote.
        plain = replace(card, prelabel=None, blind=False, words=[], margins=None)
        disputes.append(Dispute(**vars(plain), opinions=opinions, proposal=proposal))
    return disputes


def open_adjudication(database: Database, lead: Member) -> Opening[Dispute]:
    with database.reading() as connection:
        recent = decisions.recent_items(connection, lead.project, lead.user.id, CARDS_BEHIND, ("adjudicate",))
        last = decisions.last_sequence(connection, lead.project, lead.user.id)
        return Opening(_disputes(connection, lead, recent), None, last)


def deal_disputes(database: Database, lead: Member, held: Collection[int]) -> Deal[Dispute]:
    with database.reading() as connection:
        disputed, known = _disputed(connection, lead.project)[0], set(held)
        return Deal(_disputes(connection, lead, [item for item in disputed if item not in known][:CARDS_AHEAD]))


def standing_of_disputes(database: Database, lead: Member) -> Standing:
    with database.reading() as connection:
        disputed, settled = _disputed(connection, lead.project)
    return Standing(len(disputed) + settled, settled)
