"""Finding projects and looking after them."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.jobs import JobKind
from ..storage.db.projects import Project
from ..storage.files.writing import whole_or_nothing
from ..storage.home import home_folder
from ..values import AffectoryError

MAX_NAME_LENGTH = 120
TRAININGS: tuple[JobKind, ...] = ("finetune", "train")

_database_in = cache(Database)


def open_database() -> Database:
    return _database_in(home_folder())


def all_projects(database: Database) -> list[Project]:
    with database.reading() as connection:
        return stored.list_projects(connection)


def find_project(database: Database, **key: str | int) -> Project | None:
    with database.reading() as connection:
        return stored.find_project(connection, **key)


def refreshed(database: Database, project: Project) -> Project:
    """As it is now."""
    with database.reading() as connection:
        return stored.reloaded(connection, project)


def project_named(database: Database, name: str) -> Project:
    if project := find_project(database, name=name.strip()):
        return project
    known = ", ".join(repr(project.name) for project in all_projects(database))
    raise AffectoryError(
        f"There is no project {name!r}. "
        + (f"The projects are: {known}." if known else "Make one with `affectory import`.")
    )


def checked_name(name: str) -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise AffectoryError(f"A project's name needs 1 to {MAX_NAME_LENGTH} printable characters. Choose another.")
    return name


def free_name(database: Database, wanted: str) -> str:
    wanted = "".join(filter(str.isprintable, wanted)).strip()[: MAX_NAME_LENGTH - 10] or "Texts"
    taken = {project.name for project in all_projects(database)}
    return next(name for name in (wanted, *(f"{wanted} {n}" for n in range(2, len(taken) + 3))) if name not in taken)


def model_path(database: Database, digest: str) -> Path:
    return database.home / "models" / digest


def training_path(database: Database, project: Project, kind: JobKind = "finetune") -> Path:
    """Where a training keeps its texts and its state until it ends. Its name is also that of its lock."""
    return database.home / "training" / f"{kind}-{project.uid}"


def keep_model(database: Database, source: Path, digest: str) -> None:
    """Projects use their own copy of a model, so that no upgrade and no moved folder changes them."""
    from ..core.models.folder import ModelFolder

    target = model_path(database, digest)
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        with whole_or_nothing(target) as draft:
            draft.mkdir()
            for name in ModelFolder.open(source).files:
                shutil.copyfile(source / name, draft / name)


def rename_project(database: Database, project: Project, name: str) -> None:
    name = checked_name(name)
    with database.lock("import"), database.writing() as connection:
        if name != project.name and stored.find_project(connection, name=name):
            raise AffectoryError(f"There is already a project {name!r}. Choose another name.")
        stored.remove_unfinished(connection)
        stored.update_project(connection, project.id, name=name)


def archive_project(database: Database, project: Project, *, archived: bool) -> None:
    with database.writing() as connection:
        stored.update_project(connection, project.id, archived=archived)


def delete_project(database: Database, project: Project, typed_name: str) -> None:
    """Its texts go from the database, from its log, and from the copies that were made before upgrades."""
    if typed_name.strip() != project.name:
        raise AffectoryError("That is not the project's name, so nothing was deleted. Type the name exactly.")
    with database.lock("import"):
        with database.writing() as connection:
            stored.delete_project(connection, project.id)
            in_use = stored.model_digests(connection)
        for folder in model_path(database, "").glob("*"):
            if folder.name not in in_use:
                shutil.rmtree(folder)
    # A training ends at its next step, now that its job is gone.
    for folder in (training_path(database, project, kind) for kind in TRAININGS):
        with database.lock(folder.name):
            shutil.rmtree(folder, ignore_errors=True)
    for copy in database.upgrade_copies():
        with closing(sqlite3.connect(copy, isolation_level=None)) as old:
            old.execute("PRAGMA foreign_keys=ON")
            old.execute("DELETE FROM projects WHERE uid = ?", (project.uid,))
            old.execute("VACUUM")
    database.empty_log()
