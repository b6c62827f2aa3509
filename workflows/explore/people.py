"""What people have said of a project's items, as arrays. After the first time, only new decisions are read."""

import math
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, select

from ...storage.db import columns, decisions, tables
from ...storage.db.projects import Project
from ...values import Vad, join_list
from ..verdicts import Verdict, verdicts_of


class Said(NamedTuple):
    vad: Vad
    emotions: str | None
    status: str
    annotator: str
    correction: float
    """The mean distance from a rating to the pre-label that was in view. NaN where none was."""
    disagreement: float
    """The standard deviation of the ratings, averaged over the dimensions."""


def _mean(values: list[float]) -> float:
    return statistics.fmean(values) if values else math.nan


def _distance(own: Vad, shown: Vad) -> float:
    return math.hypot(*(a - b for a, b in zip(own, shown, strict=True) if a is not None and b is not None))


def _deviation(values: list[float]) -> float:
    mean = _mean(values)
    return math.sqrt(sum((own - mean) ** 2 for own in values) / (len(values) - 1))


def _said(verdict: Verdict) -> Said:
    ratings, emotions = verdict.ratings, verdict.answer.emotions
    names = {own.annotator or "unnamed" for own in ratings}
    given = ([value for own in ratings if own.answer and (value := own.answer.vad[i]) is not None] for i in range(3))
    return Said(
        verdict.answer.vad,
        None if emotions is None else join_list(emotions),
        verdict.status,
        "several" if len(names) > 1 else next(iter(names), "nobody"),
        _mean([_distance(own.answer.vad, own.shown.vad) for own in ratings if own.answer and own.shown]),
        _mean([_deviation(own) for own in given if len(own) > 1]) if len(ratings) > 1 else math.nan,
    )


@dataclass
class Ledger:
    said: dict[int, Said] = field(default_factory=dict)
    _stamp: object = None
    _last: int = 0

    def catch_up(self, connection: Connection, project: Project) -> bool:
        """Whether anything changed."""
        stamp = (columns.circumstances(connection), project.study, project.last_item_id)
        last, own = columns.last_decision(connection), tables.decisions.c
        if stamp == self._stamp and last <= self._last:
            return False
        among = None
        if stamp == self._stamp:
            among = select(own.item_id).where(
                own.id > self._last, own.project_id + 0 == project.id, own.item_id <= project.last_item_id
            )
            for item in connection.scalars(among):
                self.said.pop(item, None)
        else:
            self.said.clear()
        standing = decisions.standing_decisions(connection, project, among=among)
        self.said |= {item: _said(verdict) for item, verdict in verdicts_of(standing, project.study).items()}
        self._stamp, self._last = stamp, last
        return True
