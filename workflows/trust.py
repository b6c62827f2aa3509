"""How far to trust a version: its error on blind ratings that it has not learnt from."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..core.learning.adapting import Fit, conformal_margin, cross_validated, predictions
from ..core.learning.evidence import Flags
from ..core.resampling import correlation, estimate
from ..storage.db import order
from ..storage.db import versions as stored_versions
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..storage.db.versions import Version
from ..values import DIMENSIONS, AffectoryError, Floats, join_list
from . import versions
from .evidence import Gathered, Ratings, gather
from .figures import FEWEST_ITEMS, Figures, Row, figure_row
from .quality import by_item
from .scoring import against

COVERAGE = 0.8
FEWEST_FOR_MARGINS = 30
FEWEST_VALIDATED = 20
CURVE_SIZES = (0, 10, 25, 50, 100, 200, 500, 1000, 2000, 5000)
_BLIND = "rated blind"
TITLES = {"error": "Mean error", "bias": "Bias", "r": "r", "r_within": "r within", "r_between": "r between", "f1": "F1"}


@dataclass(frozen=True)
class Accuracy:
    version: Version
    method: str
    fields: dict[str, Figures]
    margins: dict[str, float] = field(default_factory=dict)
    """Half of the 80% interval, in scale points."""

    def as_json(self) -> dict[str, Any]:
        fields = {name: {**own.as_json(), "margin": self.margins.get(name)} for name, own in self.fields.items()}
        count = max(own.n_items for own in self.fields.values())
        return {"model": self.version.name, "version": self.version.number, "method": self.method, "n": count, **fields}

    def rows(self) -> list[Row]:
        return [
            figure_row(own, TITLES, Version=str(self.version.number), Field=name) for name, own in self.fields.items()
        ]


def draw_validation(database: Database, project: Project, count: int) -> int:
    """Gives how many items it drew, which may be fewer."""
    if count < 1:
        raise AffectoryError("A validation sample needs at least one item.")
    with database.lock("import"), database.writing() as connection:
        if drawn := order.draw_validation(connection, project, min(count, project.item_count)):
            return drawn
    raise AffectoryError("Every item, or its group, has been rated or is with an annotator. Import more texts first.")


def validation_size(database: Database, project: Project) -> int:
    with database.reading() as connection:
        return len(order.validation_items(connection, project))


def _as_answers(table: pd.DataFrame, vad: Floats, named: Flags, project: Project) -> pd.DataFrame:
    first = ~table["item_id"].duplicated().to_numpy()
    answers = pd.DataFrame(project.scales.from_unit(vad[first]), table["item_id"][first], list(DIMENSIONS))
    return answers.assign(emotions=[join_list(compress(project.emotions.names, row)) for row in named[first].tolist()])


def _held_out(
    database: Database, project: Project, version: Version, gathered: Gathered, fit: Fit | None = None
) -> tuple[pd.DataFrame, str]:
    """The version's answers for the blind items, each from a model that has not learnt from that item's unit.

    Where the adaptation has, it is fitted again without the unit's fold. A `fit` that was just made has
    such predictions already, though its few choices have seen every fold.
    """
    evidence, table, names = gathered.evidence, gathered.table, project.emotions.names
    with database.reading() as connection:
        adaptation = versions.adaptation_of(connection, version)
        learnt = np.isin(evidence.items, list(stored_versions.lessons_of(connection, version).values()))
    vad, named = predictions(adaptation, evidence, names)
    named = named.copy()
    tests = gathered.rows("tests") & ~np.isin(evidence.units, evidence.units[gathered.rows("seen")])
    unlearnt = ~np.isin(evidence.units, evidence.units[learnt])
    validated = tests & unlearnt & gathered.rows("validation")
    if len(np.unique(evidence.items[validated])) >= FEWEST_VALIDATED:
        tests, method = validated, "the validation sample"
    elif (tests & ~unlearnt).any():
        method = "blind ratings, cross-validated where it has learnt from them"
        if fit:
            rows = np.flatnonzero(gathered.adapts)
            again = ~unlearnt[rows]
            vad[rows[again]], named[rows[again]] = fit.vad[again], fit.named[again]
            tests &= unlearnt | gathered.adapts
        else:
            rows = np.flatnonzero(~unlearnt & ~gathered.rows("seen"))
            folds, teaches = evidence.take(rows).folds(fewest_units=0), (learnt & gathered.adapts)[rows]
            ((vad[rows], named[rows]),) = cross_validated(evidence.take(rows), folds, teaches, [len(rows)], names)
            tests &= unlearnt | bool(folds)
    else:
        method = "blind ratings that it has not learnt from"
    return _as_answers(table[tests], vad[tests], named[tests], project), method


def _gold(gathered: Gathered, project: Project) -> pd.DataFrame:
    return by_item(gathered.table[gathered.rows("tests")], project)


def set_margins(database: Database, project: Project, gathered: Gathered, fit: Fit | None) -> None:
    gold, margins = _gold(gathered, project), [None] * len(DIMENSIONS)
    if len(gold) >= FEWEST_FOR_MARGINS:
        answers = _held_out(database, project, project.version, gathered, fit)[0]
        errors = (
            (answers[name] - gold[name]).dropna().abs() / (scale.high - scale.low)
            for name, scale in zip(DIMENSIONS, project.scales, strict=True)
        )
        margins = [
            conformal_margin(own.to_numpy(), COVERAGE)
            if len(own) >= FEWEST_VALIDATED and name in project.study.dimensions
            else None  # type: ignore[misc]
            for name, own in zip(DIMENSIONS, errors, strict=True)
        ]
    with database.writing() as connection:
        stored_versions.update_version(connection, project.version, margins=margins)


def _within_and_between(figures: Figures, predicted: pd.Series, gold: pd.Series, groups: pd.Series) -> Figures:
    pairs = pd.DataFrame({"predicted": predicted, "gold": gold, "group": groups}).dropna()
    pairs = pairs[pairs["group"] < 0]
    if len(pairs) < FEWEST_ITEMS or not figures.known("error"):
        return figures
    by_group = pairs.groupby("group")[["predicted", "gold"]]
    deviations, means = (
        (pairs[["predicted", "gold"]] - by_group.transform("mean")).to_numpy(),
        by_group.mean().to_numpy(),
    )
    found = {"r_within": estimate(correlation(*deviations.T), pairs["group"].to_numpy())[0]}
    if len(means) >= FEWEST_ITEMS:
        found["r_between"] = estimate(correlation(*means.T), np.arange(len(means)))[0]
    return Figures(figures.n_items, {**figures.estimates, **found}, figures.note)


def _gathered(database: Database, project: Project, version: Version) -> Gathered | None:
    with database.reading() as connection:
        ratings = Ratings.read(connection, project)
        return gather(connection, project, ratings, versions.folder_of(database, version), version.model_id)


def accuracy(database: Database, project: Project, *numbers: int | None) -> list[Accuracy]:
    """Of each version, on the items that all of them can be judged on. No number is the current version."""
    chosen = [versions.version_numbered(database, project, number).version for number in numbers or [None]]
    gathered = [own for version in chosen if (own := _gathered(database, project, version))]
    if len(gathered) < len(chosen):
        nothing = {
            name: Figures.too_few(0, f"{_BLIND} that the model has read", "error", "bias", "r")
            for name in project.study.dimensions
        }
        return [Accuracy(version, "blind ratings", nothing) for version in chosen]
    held_out = [_held_out(database, project, *pair) for pair in zip(chosen, gathered, strict=True)]
    gold = _gold(gathered[0], project)
    gold = gold[np.all([gold.index.isin(answers.index) for answers, _ in held_out], axis=0)]
    results = []
    for version, (answers, method) in zip(chosen, held_out, strict=True):
        fields = against(answers, gold, project, f"{_BLIND} that it has not learnt from")
        for name in project.study.dimensions:
            fields[name] = _within_and_between(fields[name], answers[name], gold[name], gold["group"])
        with database.reading() as connection:
            pairs = zip(DIMENSIONS, project.scales, stored_versions.margins_of(connection, version), strict=True)
        margins = {name: round(own * (scale.high - scale.low), 3) for name, scale, own in pairs if own is not None}
        results.append(Accuracy(version, method, fields, margins))
    return results


def learning_curve(database: Database, project: Project) -> dict[int, dict[str, Figures]]:
    """The blind error of the project's starting point, adapted to its first so many ratings, by cross-validation."""
    if (gathered := _gathered(database, project, versions.starting_point(database, project))) is None:
        return {}
    usable = ~np.isin(gathered.evidence.units, gathered.evidence.units[gathered.rows("seen")])
    evidence, table = gathered.evidence.take(usable), gathered.table[usable]
    teaches, tests, folds = (
        gathered.rows("teaches")[usable],
        gathered.rows("tests")[usable],
        evidence.folds(fewest_units=0),
    )
    if not folds or not tests.any():
        return {}
    most = min(min(int((teaches & ~held).sum()) for held in folds), CURVE_SIZES[-1])
    sizes = sorted({most, *(own for own in CURVE_SIZES if own * 1.2 < most)})
    gold, tested = _gold(gathered, project), table[tests]
    predicted = cross_validated(evidence, folds, teaches, sizes, project.emotions.names)
    return {
        size: against(_as_answers(tested, vad[tests], named[tests], project), gold, project, _BLIND)
        for size, (vad, named) in zip(sizes, predicted, strict=True)
    }
