"""Pre-labelling a project's items, as a job that a command or the server's worker runs."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..storage.db import jobs, prelabels
from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.jobs import Job
from ..storage.db.projects import Project
from ..values import AffectoryError, Progress, no_progress
from .projects import find_project, keep_model, model_path

PRELABEL = "prelabel"
POLL_SECONDS = 0.2
TURN_SECONDS = 5


@dataclass(frozen=True)
class Coverage:
    """The items that have no pre-label from the project's current model."""

    unlabelled: int
    other_language: int


def coverage(database: Database, project: Project) -> Coverage:
    with database.reading() as connection:
        return Coverage(
            prelabels.count_unlabelled(connection, project), prelabels.count_other_language(connection, project)
        )


def latest_job(database: Database, project: Project) -> Job | None:
    with database.reading() as connection:
        return jobs.latest_job(connection, project.id, PRELABEL)


def newer_bundled_model(project: Project) -> str | None:
    """The bundled model's name, if the project uses another."""
    from ..core.models.folder import bundled_model

    return None if bundled_model().digest == project.version.digest else bundled_model().name


def start_prelabelling(
    database: Database, project: Project, *, model: str | Path | None = None, any_language: bool = False
) -> None:
    """With `model`, the project changes to it and every item is pre-labelled again."""
    from ..core.models.folder import ModelFolder

    if model is not None and (folder := ModelFolder.open(model)).digest != project.version.digest:
        with database.lock("import"):
            keep_model(database, folder.path, folder.digest)
            with database.writing() as connection:
                stored.use_model(connection, project.id, folder.digest, folder.name)
    with database.writing() as connection:
        if any_language:
            prelabels.ignore_language(connection, project)
        jobs.add_job(connection, project.id, PRELABEL)


def cancel_prelabelling(database: Database, project: Project) -> None:
    with database.writing() as connection:
        jobs.cancel_jobs(connection, project.id, PRELABEL)


def finish_prelabelling(database: Database, project: Project, device: str, progress: Progress) -> Job | None:
    """Run the project's open job here, or follow it if a server's worker has it."""
    while (job := latest_job(database, project)) and job.is_open:
        if not run_free_job(database, device, progress, project.id):
            progress(job.done, job.total)
            time.sleep(POLL_SECONDS)
    if job and job.state == "failed":
        raise AffectoryError(f"The items are stored, but pre-labelling failed: {job.error}")
    return job


def run_free_job(
    database: Database, device: str, progress: Progress = no_progress, project_id: int | None = None
) -> bool:
    """Whether there was one."""
    with database.reading() as connection:
        if jobs.free_job(connection, PRELABEL, project_id) is None:
            return False
    with database.writing() as connection:
        job = jobs.claim_job(connection, PRELABEL, project_id)
    if job is None:
        return False
    outcome = {"state": "waiting"}
    try:
        with _lease_kept(database, job):
            if _prelabel(database, job, device, progress, takes_turns=project_id is None):
                outcome = {"state": "done"}
    except Exception as error:
        outcome = {"state": "failed", "error": str(error)}
    finally:
        with database.writing() as connection:
            jobs.report(connection, job, lease_until=time.time(), **outcome)
    return True


@contextmanager
def _lease_kept(database: Database, job: Job) -> Iterator[None]:
    """One batch of long texts can outlast the lease."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(jobs.LEASE_SECONDS / 3):
            with database.writing() as connection:
                jobs.report(connection, job)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _prelabel(database: Database, job: Job, device: str, progress: Progress, *, takes_turns: bool) -> bool:
    """False if it stopped early. With `takes_turns`, a huge project does not keep a new one waiting."""
    from .label import load_labeller

    project = find_project(database, id=job.project_id)
    left = coverage(database, project).unlabelled if project else 0
    if not project or not left:
        return True
    labeller = load_labeller(model_path(database, project.version.digest), device)
    first, done, total, started = job.done, job.done, job.done + left, time.monotonic()
    for ids, texts in prelabels.unlabelled_batches(database, project):
        encodings, labels = labeller(texts, project.emotions.names)
        done += len(ids)
        elapsed = time.monotonic() - started
        with database.writing() as connection:
            seconds_left = elapsed / (done - first) * (total - done)
            if not jobs.report(
                connection, job, done=done, total=total, seconds_left=seconds_left, device=labeller.device
            ):
                return False
            prelabels.store_prelabels(connection, project, ids, encodings, labels)
            others_wait = takes_turns and elapsed > TURN_SECONDS and jobs.free_job(connection, PRELABEL) is not None
        progress(done, total)
        if others_wait:
            return False
    return True
