"""Running background jobs, in a server's worker or in a command's own process."""

import importlib
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from ..storage.db import jobs
from ..storage.db.database import Database
from ..storage.db.jobs import Job, JobKind
from ..storage.db.projects import Project
from ..values import AffectoryError, Progress, no_progress
from .projects import find_project, training_path

POLL_SECONDS = 0.2
# Each has a `work(run)`. They are imported late, as most take a second or more.
_MODULES: dict[JobKind, str] = {
    "prelabel": ".prelabel",
    "adapt": ".adapt",
    "finetune": ".finetune",
    "train": ".own_emotions_job",
}
_TITLES: dict[JobKind, str] = {
    "prelabel": "Pre-labelling",
    "adapt": "Adapting",
    "finetune": "Fine-tuning",
    "train": "Training",
}


class StoppedError(Exception):
    """The job was cancelled, or steps aside for another."""


@dataclass(frozen=True)
class Run:
    database: Database
    job: Job
    project: Project
    device: str
    progress: Progress
    takes_turns: bool
    """Whether other projects' jobs wait for this process."""

    def report(self, connection: Connection, **values: object) -> None:
        if not jobs.report(connection, self.job, **values):
            raise StoppedError

    def note(self, **values: object) -> None:
        with self.database.writing() as connection:
            self.report(connection, **values)

    def step_counter(self) -> Progress:
        """For a training, which may start in the middle."""
        started, first = 0.0, None

        def progress(done: int, total: int) -> None:
            nonlocal started, first
            if first is None:
                started, first = time.monotonic(), done
            left = (time.monotonic() - started) / (done - first) * (total - done) if first < done < total else None
            self.note(done=done, total=total, seconds_left=left)
            self.progress(done, total)

        return progress

    @contextmanager
    def workshop(self) -> Iterator[Path]:
        """A training's folder. It outlasts an interrupt or a kill, for the run that goes on, but nothing else."""
        folder = training_path(self.database, self.project, self.job.kind)
        with self.database.lock(folder.name):
            try:
                yield folder
            except Exception:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            shutil.rmtree(folder)


def latest_job(database: Database, project: Project, kind: JobKind) -> Job | None:
    with database.reading() as connection:
        return jobs.latest_job(connection, project.id, kind)


def cancel(database: Database, project: Project, kind: JobKind) -> None:
    with database.writing() as connection:
        jobs.cancel_jobs(connection, project.id, kind)


def has_free_job(database: Database, kind: JobKind, project_id: int | None = None) -> bool:
    with database.reading() as connection:
        return jobs.free_job(connection, kind, project_id) is not None


def finish(
    database: Database, project: Project, kind: JobKind, device: str = "auto", progress: Progress = no_progress
) -> Job | None:
    """Run the project's open job here, or follow it if a server's worker has it."""
    if (job := latest_job(database, project, kind)) is None or not job.is_open:
        return None
    while job and job.is_open:
        if not run_free_job(database, kind, device, progress, project.id):
            progress(job.done, job.total)
            time.sleep(POLL_SECONDS)
        job = latest_job(database, project, kind)
    if job and job.state == "failed":
        raise AffectoryError(f"{_TITLES[kind]} failed, and no item or rating is lost. {job.message}")
    return job


def run_free_job(
    database: Database, kind: JobKind, device: str, progress: Progress = no_progress, project_id: int | None = None
) -> bool:
    """Whether there was one."""
    if not has_free_job(database, kind, project_id):
        return False
    with database.writing() as connection:
        job = jobs.claim_job(connection, kind, project_id)
    if job is None:
        return False
    outcome: dict[str, object] = {"state": "waiting"}
    try:
        with _lease_kept(database, job):
            work, project = (
                importlib.import_module(_MODULES[kind], __package__).work,
                find_project(database, id=job.project_id),
            )
            message = project and work(Run(database, job, project, device, progress, project_id is None))
            outcome = {"state": "done", "message": message}
    except StoppedError:
        pass
    except Exception as error:
        outcome = {"state": "failed", "message": str(error)}
    finally:
        with database.writing() as connection:
            jobs.report(connection, job, lease_until=time.time(), **outcome)
    return True


@contextmanager
def _lease_kept(database: Database, job: Job) -> Iterator[None]:
    """One step can outlast the lease."""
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
