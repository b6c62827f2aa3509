"""A project's items as points in VAD space."""

from dataclasses import dataclass

import numpy as np

from ..storage.db import decisions, items
from ..storage.db.database import Database
from ..storage.db.projects import Project, reloaded
from ..values import DIMENSIONS, Floats, split_list
from .verdicts import UNREVIEWED, verdicts_of

MAX_POINTS = 20_000
NO_EMOTION = "no emotion"


@dataclass(frozen=True)
class Points:
    """An item stands at its verdict where that has all the dimensions in use, and else at its pre-label."""

    ids: np.ndarray
    vad: Floats
    emotions: np.ndarray
    rated: np.ndarray
    is_sample: bool
    held_back: int
    """Blind items that await a rating, in the whole project."""


def points(database: Database, project: Project) -> Points:
    with database.reading() as connection:
        project = reloaded(connection, project)
        found = items.sample_items(connection, project, MAX_POINTS / project.item_count)
        verdicts = verdicts_of(decisions.standing_decisions(connection, project, among=found.ids), project.study)
        held_back = items.count_held_back(connection, project)
    answers = [verdicts.get(item, UNREVIEWED).answer for item in found.ids]
    people = np.array([answer.vad for answer in answers], float).reshape(-1, 3)
    in_use = np.isin(DIMENSIONS, project.study.dimensions)
    rated = ~np.isnan(people[:, in_use]).any(1)
    vad = np.where(rated[:, None] & in_use, people, project.scales.from_unit(found.model_vad))
    vad = np.where(np.isnan(vad) & ~in_use, project.scales.from_unit(np.full(3, 0.5)), vad)
    named = (
        answer.emotions if own else split_list(model)
        for answer, model, own in zip(answers, found.model_emotions, rated, strict=True)
    )
    emotions = np.array([names[0] if names else NO_EMOTION for names in named], object)
    placed = ~np.isnan(vad).any(1)
    return Points(
        np.array(found.ids)[placed],
        vad[placed],
        emotions[placed],
        rated[placed],
        project.item_count > MAX_POINTS,
        held_back,
    )


def item_text(database: Database, project: Project, item: int) -> str | None:
    """None for an item whose text is held back."""
    with database.reading() as connection:
        if items.held_back(connection, project, [item]):
            return None
        return next(iter(items.items_with_ids(connection, project, [item]).texts), None)
