"""Adapting a project's model to its ratings, from the stored encodings."""

import numpy as np

from ..core.learning.adapting import FEWEST_FIRM, Fit, adapt, improved
from ..storage.db import projects as stored
from ..storage.db import versions as stored_versions
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..values import DIMENSIONS, counted
from . import trust, versions
from .evidence import Gathered, Ratings, gather
from .jobs import Run
from .projects import refreshed

FEWEST_BETWEEN = 5
GROWTH_BETWEEN = 0.1
FIELDS = (*DIMENSIONS, "emotions")


def scores_of(old: np.ndarray, new: np.ndarray, project: Project, method: str) -> dict[str, object]:
    """Mean losses before and after, in scale points and as 1 - F1, for the fields that have any."""
    spans = [*(own.high - own.low for own in project.scales), 1]
    errors = {
        name: [round(float(np.nanmean(own[:, i]) * spans[i]), 3) for own in (old, new)]
        for i, name in enumerate(FIELDS)
        if not np.isnan(new[:, i]).all()
    }
    return {"method": method, "errors": errors}


def _untainted(database: Database, project: Project) -> Project:
    """Goes back to the nearest ancestor that has learnt from nothing that is now set aside."""
    history = versions.history(database, project)
    record = history[project.version.number]
    while record.tainted and record.parent:
        record = history[record.parent]
    if record.version != project.version:
        versions.switch_to(database, project, record.version, unless_changed=True)
    return refreshed(database, project)


def _adapt(database: Database, project: Project, gathered: Gathered, fit: Fit) -> str:
    version, names = project.version, project.emotions.names
    evidence, table = gathered.evidence.take(gathered.adapts), gathered.table[gathered.adapts]
    if evidence.firm.sum(0).max() < FEWEST_FIRM:
        return f"Nothing changed: adapting takes {FEWEST_FIRM} corrected, blind or imported ratings to learn from."
    with database.reading() as connection:
        current, lessons = versions.adaptation_of(connection, version), stored_versions.lessons_of(connection, version)
    better = improved(current, fit, evidence, names, ~np.isin(evidence.items, list(lessons.values())))
    if better == current:
        return f"Nothing changed: no adaptation to {counted(len(evidence), 'rating')} did better in cross-validation."
    losses = evidence.losses(evidence.model_vad, evidence.model_named), evidence.losses(fit.vad, fit.named)
    scores = scores_of(*losses, project, "cross-validation, against no adaptation")
    name = versions.folder_of(database, version).name
    with database.writing() as connection:
        added = stored_versions.add_version(
            connection,
            project.id,
            version.digest,
            name,
            better.model_dump_json(),
            "adapted",
            [*lessons, *table["id"].tolist()],
            parent=version.number,
            scores=scores,
        )
    if not versions.switch_to(database, project, added, unless_changed=True):
        return "Nothing changed: the lead froze or changed the model meanwhile."
    return f"Adapted to {counted(len(evidence), 'rating')}. The model is now {added.name}."


def work(run: Run) -> str:
    """A frozen model stays, but its intervals follow the blind ratings."""
    database = run.database
    project = run.project if run.project.frozen else _untainted(database, run.project)
    went_back = f"Went back to {project.version.name}, from before the ratings that are set aside. " * (
        project.version != run.project.version
    )
    folder = versions.folder_of(database, project.version)
    with database.reading() as connection:
        ratings = Ratings.read(connection, project)
        gathered = gather(connection, project, ratings, folder, project.version.model_id)
    with database.writing() as connection:
        stored.update_project(
            connection, project.id, adapt_in=max(FEWEST_BETWEEN, int(len(ratings.table) * GROWTH_BETWEEN))
        )
    if gathered is None:
        remedy = "Run `affectory prelabel` first." if len(ratings.table) else "Rate some first."
        return f"{went_back}Nothing to adapt to: no item has both a rating and a pre-label. {remedy}"
    fit = None if project.frozen else adapt(gathered.evidence.take(gathered.adapts), project.emotions.names)
    message = _adapt(database, project, gathered, fit) if fit else "The model is frozen."
    if (now := refreshed(database, project)).version.model_id == project.version.model_id:
        trust.set_margins(database, now, gathered, fit)
    return went_back + message
