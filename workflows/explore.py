"""A project's items as points in VAD space."""

from dataclasses import dataclass

import numpy as np

from ..storage.db import decisions, items
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..values import Floats, split_list
from .verdicts import UNREVIEWED, verdicts_of

MAX_POINTS = 20_000
NO_EMOTION = "no emotion"


@dataclass(frozen=True)
class Points:
    """An item stands at its verdict where that has all three dimensions, and else at its pre-label."""

    ids: np.ndarray
    vad: Floats
    emotions: np.ndarray
    rated: np.ndarray
    is_sample: bool


def points(database: Database, project: Project) -> Points:
    with database.reading() as connection:
        found = items.sample_items(connection, project, MAX_POINTS / project.item_count)
        verdicts = verdicts_of(decisions.standing_decisions(connection, project, among=found.ids))
    answers = [verdicts.get(item, UNREVIEWED).answer for item in found.ids]
    people = np.array([answer.vad for answer in answers], float).reshape(-1, 3)
    rated = ~np.isnan(people).any(1)
    vad = np.where(rated[:, None], people, project.scales.from_unit(found.model_vad))
    named = (
        answer.emotions if own else split_list(model)
        for answer, model, own in zip(answers, found.model_emotions, rated, strict=True)
    )
    emotions = np.array([names[0] if names else NO_EMOTION for names in named], object)
    placed = ~np.isnan(vad).any(1)
    return Points(
        np.array(found.ids)[placed], vad[placed], emotions[placed], rated[placed], project.item_count > MAX_POINTS
    )


def item_text(database: Database, project: Project, item: int) -> str | None:
    with database.reading() as connection:
        return next(iter(items.items_with_ids(connection, project, [item]).texts), None)
