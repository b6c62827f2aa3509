"""Backups: a zip of the database, or of one project in it, and of the models and lexicons in use."""

import re
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection

from ..core.lexicon.shelf import lexicon_names, lexicon_path, shelf
from ..core.models.folder import FILES, ModelFolder
from ..storage.db import projects as stored
from ..storage.db.database import FILE_NAME, Database, transaction
from ..storage.db.projects import Project
from ..storage.db.staging import adding_items
from ..storage.db.transfer import copy_accounts, copy_members, copy_project
from ..storage.files.writing import whole_or_nothing
from ..values import AffectoryError
from .projects import checked_name, keep_model, model_path

_KEPT_FILE = re.compile(rf"models/[0-9a-f]{{64}}/({'|'.join(map(re.escape, FILES))})|lexicons/[\w-]+\.json")


def backup_name() -> str:
    return time.strftime("affectory-%Y-%m-%d-%H%M%S.zip")


def back_up(database: Database, output: Path, project: Project | None = None) -> list[str]:
    """Everything comes from one moment, and nobody who is rating has to wait. Gives the projects' names."""
    with whole_or_nothing(output) as draft, closing(Database(draft.with_name(f"{draft.name}.parts"))) as copy:
        if project is None:
            database.copy_to(copy.path)
        else:
            with database.reading() as source, copy.writing() as target:
                copy_project(source, stored.reloaded(source, project), target, project.name)
        with copy.reading() as connection:
            names, digests = [own.name for own in stored.list_projects(connection)], stored.model_digests(connection)
            lexicons = {own.study.lexicon for own in stored.list_projects(connection)} & set(lexicon_names()[1:])
        if not names:
            raise AffectoryError("There are no projects to back up. Check AFFECTORY_HOME.")
        copy.close()
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(copy.path, FILE_NAME)
            for name in lexicons:
                archive.write(lexicon_path(name), f"lexicons/{name}.json")
            for digest in digests:
                for name in ModelFolder.open(model_path(database, digest)).files:
                    archive.write(model_path(database, digest) / name, f"models/{digest}/{name}", zipfile.ZIP_STORED)
    return names


@contextmanager
def _unpacked(backup: Path, near: Path) -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=near) as folder:
        try:
            with zipfile.ZipFile(backup) as archive:
                parts = [
                    archive.getinfo(FILE_NAME),
                    *(own for own in archive.infolist() if _KEPT_FILE.fullmatch(own.filename)),
                ]
                if sum(own.file_size for own in parts) > shutil.disk_usage(folder).free:
                    raise AffectoryError(
                        f"There is not enough free disk space to unpack {backup.name}. Free some first."
                    )
                archive.extractall(folder, parts)
        except (zipfile.BadZipFile, KeyError, zlib.error) as error:
            raise AffectoryError(
                f"{backup.name} is not a whole Affectory backup. Name a file made by `affectory backup`."
            ) from error
        with closing(Database(Path(folder))) as old:
            yield old


def _chosen(source: Connection, only: str | None, new_name: str | None) -> dict[str, Project]:
    held = stored.list_projects(source)[::-1]
    chosen = [own for own in held if only in (None, own.name)]
    names = ", ".join(repr(own.name) for own in held)
    if not chosen:
        raise AffectoryError(f"The backup has no project {only!r}. It has: {names}.")
    if new_name is not None and len(chosen) > 1:
        raise AffectoryError(f"--as names one project, and the backup has several: {names}. Choose one with --project.")
    return {own.name if new_name is None else checked_name(new_name): own for own in chosen}


def restore(database: Database, backup: Path, only: str | None = None, new_name: str | None = None) -> list[str]:
    """Adds the backup's projects beside those that are here, and overwrites none. Gives their names."""
    with _unpacked(backup, database.home) as old, old.reading() as source, adding_items(database) as target:
        chosen = _chosen(source, only, new_name)
        for name in chosen:
            if stored.find_project(target, name=name):
                raise AffectoryError(
                    f"There is already a project {name!r}, so nothing was restored. "
                    "Rename it, or restore with --project and --as NAME."
                )
        with transaction(target):
            with_accounts = only is None and copy_accounts(source, target)
            for name, project in chosen.items():
                copy_id = copy_project(source, project, target, name)
                if with_accounts:
                    copy_members(source, project, target, copy_id)
            for digest in set(stored.model_digests(source)) & set(stored.model_digests(target)):
                if not re.fullmatch("[0-9a-f]{64}", digest):
                    raise AffectoryError(f"{backup.name} is damaged. Use another backup.")
                keep_model(database, model_path(old, digest), digest)
            for path in old.home.glob("lexicons/*.json"):
                if path.stem not in lexicon_names():
                    shelf().mkdir(exist_ok=True)
                    shutil.move(path, shelf())
    return list(chosen)
