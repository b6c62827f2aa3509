"""Pre-labelling a project's items, as a job that a command or the server's worker runs."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..storage.db import decisions, jobs, prelabels
from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.projects import Project
from . import versions
from .jobs import Run, StoppedError
from .projects import model_path

TURN_SECONDS = 5


@dataclass(frozen=True)
class Coverage:
    """The items that have no pre-label from the project's current version."""

    unlabelled: int
    other_language: int


def coverage(database: Database, project: Project) -> Coverage:
    with database.reading() as connection:
        project = stored.reloaded(connection, project)
        return Coverage(
            prelabels.count_unlabelled(connection, project), prelabels.count_other_language(connection, project)
        )


def start_prelabelling(
    database: Database, project: Project, *, model: str | Path | None = None, any_language: bool = False
) -> None:
    """With `model`, the project changes to it and every item is pre-labelled again."""
    if model is not None:
        versions.change_model(database, project, model)
    with database.writing() as connection:
        if any_language:
            prelabels.ignore_language(connection, project)
        jobs.add_job(connection, project.id, "prelabel")


def work(run: Run) -> None:
    from .label import load_labeller

    database, project = run.database, run.project
    if not (left := coverage(database, project).unlabelled):
        return
    labeller, model_id = (
        load_labeller(model_path(database, project.version.digest), run.device),
        project.version.model_id,
    )
    first, done, total, started = run.job.done, run.job.done, run.job.done + left, time.monotonic()
    adaptations = {}
    for ids, texts in prelabels.unlabelled_batches(database, project, labeller.predictor.runtime.texts_a_call // 4):
        encodings = labeller.encode(texts)
        words = labeller.namer.nearest_words(encodings)
        # The first call places any untrained emotions, which nobody's save should have to wait for.
        labeller.namer.unadapted(encodings.take(np.arange(1)), project.emotions.names)
        done += len(ids)
        elapsed = time.monotonic() - started
        with database.writing() as connection:
            # The model may have been adapted meanwhile.
            project = stored.reloaded(connection, project)
            if project.version.model_id != model_id:
                raise StoppedError
            if project.version not in adaptations:
                adaptations[project.version] = versions.adaptation_of(connection, project.version)
            seconds_left = elapsed / (done - first) * max(total - done, 0)
            run.report(connection, done=done, total=total, seconds_left=seconds_left, device=labeller.device)
            labels = labeller.namer.prelabels(encodings, project.emotions, adaptations[project.version], words)
            prelabels.store_encodings(connection, model_id, ids, encodings, words)
            prelabels.store_prelabels(connection, project.version, ids, labels)
            # A huge project must not keep a new one waiting.
            others_wait = run.takes_turns and elapsed > TURN_SECONDS and jobs.free_job(connection, "prelabel")
        run.progress(done, total)
        if others_wait:
            raise StoppedError
    with database.writing() as connection:
        if decisions.has_ratings(connection, project):
            jobs.add_job(connection, project.id, "adapt")
