"""Jobs are rows. Whoever works on one holds a lease, and a job whose lease has run out is free again."""

import secrets
import time
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, insert, select, update

from .tables import jobs

LEASE_SECONDS = 6
JobKind = Literal["prelabel", "adapt", "finetune", "train"]
State = Literal["waiting", "running", "done", "failed", "cancelled"]
_OPEN = jobs.c.state.in_(("waiting", "running"))


@dataclass(frozen=True)
class Job:
    id: int
    project_id: int
    kind: JobKind
    state: State
    done: int
    total: int
    seconds_left: float | None
    device: str | None
    message: str | None
    """Why it failed, or what came of it."""
    losses: list[tuple[float, float]] | None
    owner: str | None
    lease_until: float

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "running")


def _job(row: Row[Any] | None) -> Job | None:
    return Job(**row._asdict()) if row else None


def latest_job(connection: Connection, project_id: int, kind: JobKind) -> Job | None:
    query = select(jobs).where(jobs.c.project_id == project_id, jobs.c.kind == kind)
    return _job(connection.execute(query.order_by(jobs.c.id.desc()).limit(1)).first())


def add_job(connection: Connection, project_id: int, kind: JobKind) -> None:
    """It takes the place of the last one, whose worker would not know of what has been added since it began."""
    connection.execute(delete(jobs).filter_by(project_id=project_id, kind=kind))
    connection.execute(insert(jobs).values(project_id=project_id, kind=kind, state="waiting"))


def note_ratings(connection: Connection, project_id: int, count: int) -> None:
    """Asks for an adaptation once enough have come in. That job sets how many the next one takes."""
    query = "UPDATE projects SET adapt_in = adapt_in - ? WHERE id = ? RETURNING adapt_in"
    if connection.exec_driver_sql(query, (count, project_id)).scalar_one() <= 0:
        job = latest_job(connection, project_id, "adapt")
        if not (job and job.is_open):
            add_job(connection, project_id, "adapt")


def cancel_jobs(connection: Connection, project_id: int, kind: JobKind) -> None:
    connection.execute(
        update(jobs).where(jobs.c.project_id == project_id, jobs.c.kind == kind, _OPEN).values(state="cancelled")
    )


def free_job(connection: Connection, kind: JobKind, project_id: int | None = None) -> int | None:
    """The open job that has gone longest without a worker."""
    query = select(jobs.c.id).where(jobs.c.kind == kind, _OPEN, jobs.c.lease_until < time.time())
    if project_id is not None:
        query = query.where(jobs.c.project_id == project_id)
    return connection.scalar(query.order_by(jobs.c.lease_until, jobs.c.id).limit(1))


def claim_job(connection: Connection, kind: JobKind, project_id: int | None = None) -> Job | None:
    lease = {"state": "running", "owner": secrets.token_hex(8), "lease_until": time.time() + LEASE_SECONDS}
    claim = update(jobs).where(jobs.c.id == free_job(connection, kind, project_id)).values(lease)
    return _job(connection.execute(claim.returning(jobs)).first())


def report(connection: Connection, job: Job, **values: object) -> bool:
    """Renews the lease. False if the job was cancelled or has gone to another worker."""
    held = (jobs.c.id == job.id, jobs.c.owner == job.owner, jobs.c.state == "running")
    return (
        connection.execute(
            update(jobs).where(*held).values({"lease_until": time.time() + LEASE_SECONDS, **values})
        ).rowcount
        == 1
    )
