"""The quality report: what the Quality page, `affectory agreement` and the datasheet show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..storage.db import exclusions
from ..storage.db.database import Database
from ..storage.db.projects import Project, reloaded
from ..storage.db.ratings import rating_table
from ..values import DIMENSIONS, join_list, split_list
from .agreement import MEASURES, Agreement, agreement_of, pull_of
from .figures import Figures, Row, figure_row
from .scoring import Annotator, against, annotators_of
from .verdicts import voted_emotions


@dataclass(frozen=True)
class Quality:
    n_ratings: int
    n_set_aside: int
    agreement: dict[str, Agreement]
    """For `blind` and `assisted` ratings apart, and for `all` together."""
    pull: dict[str, Figures]
    annotators: dict[str, Annotator]
    model_against_reference: dict[str, Figures]

    def as_json(self) -> dict[str, Any]:
        return {
            **self.agreement["all"].as_json(),
            **{condition: self.agreement[condition].as_json() for condition in ("blind", "assisted")},
            "pull": {name: own.as_json() for name, own in self.pull.items()},
            "annotators": {name: own.as_json() for name, own in self.annotators.items()},
            "model_against_reference": {name: own.as_json() for name, own in self.model_against_reference.items()},
            "n_ratings": self.n_ratings,
            "n_set_aside": self.n_set_aside,
        }

    def agreement_rows(self) -> list[Row]:
        """`all` is left out where it only repeats one of the others."""
        conditions = list(self.agreement)[: 2 if self.agreement["all"].as_json() in self._apart() else 3]
        return [
            figure_row(own, MEASURES, Ratings=condition, Field=name)
            for condition in conditions
            for name, own in self.agreement[condition].fields.items()
        ]

    def _apart(self) -> list[dict[str, Any]]:
        return [self.agreement[condition].as_json() for condition in ("blind", "assisted")]

    def emotion_rows(self) -> list[Row]:
        return [
            figure_row(own, MEASURES, Ratings=condition, Emotion=name)
            for condition in ("blind", "assisted")
            for name, own in self.agreement[condition].each_emotion.items()
            if own.n_items
        ]

    def pull_rows(self) -> list[Row]:
        titles = {"blind": "Distance, blind", "assisted": "Distance, assisted", "pull": "Pull"}
        return [figure_row(own, titles, Dimension=name) for name, own in self.pull.items()]

    def pace_rows(self) -> list[Row]:
        return [
            {
                "Annotator": name,
                "Ratings": own.n_ratings,
                "Median seconds": "too few timed" if own.median_seconds is None else f"{own.median_seconds:.1f}",
                "Accepted": "too few pre-labels" if own.share_accepted is None else f"{own.share_accepted:.0%}",
            }
            for name, own in self.annotators.items()
        ]

    def offset_rows(self) -> list[Row]:
        return [
            figure_row(figures, {"offset": "Offset", "spread": "Spread"}, Annotator=name, Dimension=dimension)
            for name, own in self.annotators.items()
            for dimension, figures in own.against_others.items()
        ]

    def reference_rows(self) -> list[Row]:
        scored = [("the model", self.model_against_reference)]
        scored += [(name, own.against_reference) for name, own in self.annotators.items()]
        titles = {"error": "Mean error", "bias": "Bias", "r": "r", "f1": "F1"}
        return [
            figure_row(own, titles, Who=name, Field=field)
            for name, fields in scored
            for field, own in fields.items()
            if own.n_items
        ]


def by_condition(ratings: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "blind", ratings[~ratings["assisted"]]
    yield "assisted", ratings[ratings["assisted"]]


def by_item(ratings: pd.DataFrame, project: Project) -> pd.DataFrame:
    """A row an item, combined as a verdict is, with its group and the model's values on the project's scales."""
    items = ratings.groupby("item_id")
    combined = items[list(DIMENSIONS)].mean().join(items[["group", "model_emotions"]].first())
    ballots: dict[int, list[list[str]]] = {}
    for item, joined in ratings[["item_id", "emotions"]].dropna().itertuples(index=False):
        ballots.setdefault(item, []).append(split_list(joined))
    voted = {item: join_list(voted_emotions(own, project.study)) for item, own in ballots.items()}
    model = [f"model_{name}" for name in DIMENSIONS]
    combined[model] = project.scales.from_unit(items[model].first().to_numpy())
    return combined.assign(emotions=pd.Series(voted, dtype=object))


def _model_against(reference: pd.DataFrame, project: Project) -> dict[str, Figures]:
    if reference.empty:
        return {}
    gold = by_item(reference, project)
    model = gold.filter(like="model_").rename(columns=lambda name: name.removeprefix("model_"))
    return against(model, gold, project, "with a reference and a pre-label")


def quality(database: Database, project: Project) -> Quality:
    with database.reading() as connection:
        project = reloaded(connection, project)
        table = rating_table(connection, project, "rate", "reference")
        set_aside = exclusions.count_set_aside(connection, project)
    ratings, reference = (table[table["action"] == action] for action in ("rate", "reference"))
    agreement = {condition: agreement_of(own, project) for condition, own in by_condition(ratings)}
    alone = next((name for name, own in by_condition(ratings) if len(own) == len(ratings)), None)
    return Quality(
        len(ratings),
        set_aside,
        {**agreement, "all": agreement[alone] if alone else agreement_of(ratings, project)},
        {name: pull_of(ratings, name, getattr(project.scales, name)) for name in project.study.dimensions},
        annotators_of(ratings, by_item(reference, project), project),
        _model_against(reference[~reference["assisted"]], project),
    )
