"""Learning, as a command or a script asks for it and waits for it."""

from datetime import UTC, datetime

from ..core.runtime.devices import choose_device
from ..storage.db import jobs as stored_jobs
from ..storage.db.database import Database
from ..storage.db.jobs import Job
from ..storage.db.projects import Project
from ..storage.db.versions import Record
from ..values import Progress
from . import jobs, versions


def _outcome(job: Job | None) -> str:
    return (job and job.message) or "It was cancelled, or has finished in the app."


def adapt(database: Database, project: Project) -> str:
    versions.refuse_if_frozen(project)
    with database.writing() as connection:
        stored_jobs.add_job(connection, project.id, "adapt")
    return _outcome(jobs.finish(database, project, "adapt"))


def unlearn(database: Database, project: Project) -> list[str]:
    """After an exclusion, where no server may be running: if the model has learnt from those ratings, replace it."""
    if not versions.version_numbered(database, project, None).tainted:
        return []
    if project.frozen:
        return ["The frozen model has learnt from ratings that are set aside. Unfreeze it to have it replaced."]
    message = adapt(database, project)
    jobs.finish(database, project, "prelabel")
    return [message]


def fine_tune(database: Database, project: Project, device: str, progress: Progress) -> str:
    from .finetune import start_fine_tuning

    device = choose_device(device)
    start_fine_tuning(database, project)
    return _outcome(jobs.finish(database, project, "finetune", device, progress))


def _scores(record: Record) -> str:
    if not record.scores:
        return ""
    changes = ", ".join(f"{name} {old:.2f} to {new:.2f}" for name, (old, new) in record.scores["errors"].items())
    return f"{changes} ({record.scores['method']})"


def version_rows(database: Database, project: Project) -> list[dict[str, object]]:
    """The newest first."""
    in_use = "frozen" if project.frozen else "in use"
    return [
        {
            "N": number,
            "State": in_use * (own.version == project.version),
            "Name": own.version.name,
            "Origin": own.origin + (f" from {own.parent}" if own.origin != "chosen" else ""),
            "Ratings": f"{own.rating_count:,}" + ", some now set aside" * own.tainted,
            "Made (UTC)": f"{datetime.fromtimestamp(own.created_at, UTC):%Y-%m-%d %H:%M}",
            "Error": _scores(own),
        }
        for number, own in reversed(versions.history(database, project).items())
    ]
