"""Changing a project's model version, freezing it, and taking it away as a folder."""

import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from ..storage.db import items, jobs, prelabels, queue, versions
from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..storage.db.versions import Record, Version
from ..storage.files.writing import whole_folder
from ..values import AffectoryError
from .projects import keep_model, model_path, refreshed
from .texts import same_text

if TYPE_CHECKING:
    from ..core.models.adaptation import Adaptation
    from ..core.models.folder import ModelFolder


def folder_of(database: Database, version: Version) -> ModelFolder:
    from ..core.models.folder import ModelFolder

    return ModelFolder.open(model_path(database, version.digest))


def adaptation_of(connection: Connection, version: Version) -> Adaptation:
    from ..core.models.adaptation import Adaptation

    return Adaptation.model_validate_json(versions.adaptation_of(connection, version))


def history(database: Database, project: Project) -> dict[int, Record]:
    with database.reading() as connection:
        return versions.records(connection, project.id)


def version_numbered(database: Database, project: Project, number: int | None) -> Record:
    """With no number, the current one."""
    found = history(database, project)
    if (record := found.get(project.version.number if number is None else number)) is None:
        raise AffectoryError(f"The project has no version {number}. Choose one from 1 to {max(found)}.")
    return record


def starting_point(database: Database, project: Project) -> Version:
    """The current version's nearest ancestor that has learnt nothing here."""
    found = history(database, project)
    record = found[project.version.number]
    while record.origin != "chosen" and record.parent:
        record = found[record.parent]
    return record.version


def refuse_if_frozen(project: Project) -> None:
    if project.frozen:
        raise AffectoryError(
            "The project's model is frozen. Unfreeze it on the Models page, or with `affectory models unfreeze`."
        )


def switch_to(database: Database, project: Project, version: Version, *, unless_changed: bool = False) -> bool:
    """Pre-label from the stored encodings, out of sight, and then make the version current in one step.

    With `unless_changed`, it gives up if the lead has frozen or changed the model since `project` was read.
    """
    from ..core.runtime.naming import Namer

    namer = Namer(folder_of(database, version))
    with database.lock(f"version-{project.id}"):
        with database.reading() as connection:
            adaptation, after = adaptation_of(connection, version), 0
        while True:
            with database.reading() as connection:
                shared = queue.anyone_is_rating(connection)
                size = prelabels.ROWS_BESIDE_ANNOTATORS if shared else prelabels.ROWS_A_CHUNK
                chunk = prelabels.stored_encodings(connection, project, version.model_id, after, size)
                emotions = stored.reloaded(connection, project).emotions
            labels = chunk and namer.prelabels(chunk.encodings, emotions, adaptation, chunk.words)
            with database.writing() as connection:
                started, now = time.monotonic(), stored.reloaded(connection, project)
                if gave_up := unless_changed and (
                    now.version != project.version or (now.frozen and version != now.version)
                ):
                    break
                if chunk and labels:
                    prelabels.store_prelabels(connection, version, chunk.ids, labels)
                    after = chunk.last_row
                if not prelabels.stored_encodings(connection, project, version.model_id, after, 1):
                    versions.make_current(connection, project.id, version)
                    if version.model_id != now.version.model_id:
                        jobs.add_job(connection, project.id, "prelabel")
                    break
            time.sleep((time.monotonic() - started) * shared)
        while True:
            with database.writing() as connection:
                if not prelabels.remove_some_outdated(connection, project, size):
                    return not gave_up
            time.sleep(0.01 * shared)


def rename_emotions(database: Database, project: Project) -> None:
    """After the emotion set has changed: pre-label again, from the stored encodings."""
    while not switch_to(database, project := refreshed(database, project), project.version, unless_changed=True):
        pass


def untrained(database: Database, project: Project) -> list[str]:
    """The project's emotions that the nearest-word method names, until ratings have taught the model."""
    with database.reading() as connection:
        adaptation = adaptation_of(connection, project.version)
    return folder_of(database, project.version).untrained(project.emotions.names, adaptation)


def register(database: Database, project: Project, folder: ModelFolder, **values: Any) -> Version:
    """A model folder as a new version, not yet current."""
    adaptation = folder.manifest.adaptation
    with database.lock("import"):
        keep_model(database, folder.path, folder.digest)
        with database.writing() as connection:
            values = {"parent": project.version.number, **values}
            return versions.add_version(
                connection, project.id, folder.digest, folder.name, adaptation.model_dump_json(), **values
            )


def change_model(database: Database, project: Project, model: str | Path) -> None:
    from ..core.models.folder import ModelFolder

    if (folder := ModelFolder.open(model)).digest != project.version.digest:
        refuse_if_frozen(project)
        switch_to(database, project, register(database, project, folder))


def offered_models(database: Database, project: Project, device: str) -> dict[str, str]:
    """What `--model` calls them, and their names: those that come with Affectory and would be a step up."""
    from ..core.models.folder import bundled_model, large_model
    from ..core.runtime.devices import choose_device

    known = {own.version.digest for own in history(database, project).values()}
    if large_model().digest in known:
        return {}
    folders = {"bundled": bundled_model()} | ({} if choose_device(device) == "cpu" else {"large": large_model()})
    return {own: folder.name for own, folder in folders.items() if folder.digest not in known}


def freeze(database: Database, project: Project, *, frozen: bool) -> None:
    with database.writing() as connection:
        stored.update_project(connection, project.id, frozen=frozen)
        if not frozen:
            jobs.add_job(connection, project.id, "adapt")


def roll_to(database: Database, project: Project, number: int) -> Version:
    """It freezes the model, or the next adaptation would undo this."""
    version = version_numbered(database, project, number).version
    freeze(database, project, frozen=True)
    switch_to(database, project, version)
    return version


def export_version(database: Database, project: Project, number: int | None, output: Path) -> str:
    """A folder or a zip with the adaptation in it. Gives the version's name."""
    from ..core.models.folder import MANIFEST

    record = version_numbered(database, project, number)
    version, folder = record.version, folder_of(database, record.version)
    with database.reading() as connection:
        learnt = items.texts_with_ids(connection, set(versions.lessons_of(connection, version).values()))
        changes = {
            "adaptation": adaptation_of(connection, version),
            "margins": versions.margins_of(connection, version),
            "learnt_texts": tuple(sorted({*folder.manifest.learnt_texts, *map(same_text, learnt)})),
        }
    with whole_folder(output) as draft:
        for name in folder.files:
            shutil.copyfile(folder.path / name, draft / name)
        if (manifest := folder.manifest.model_copy(update=changes)) != folder.manifest:
            (draft / MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
    return version.name
