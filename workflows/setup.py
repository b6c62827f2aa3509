"""Changing a project's set-up."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from sqlalchemy import Connection

from ..storage.db import decisions, order, queue
from ..storage.db import projects as stored
from ..storage.db.database import Database
from ..storage.db.projects import Project
from ..study import ENDS, Study
from ..values import DIMENSIONS, AffectoryError, EmotionSet, Scales
from . import versions


def showable_columns(project: Project) -> list[str]:
    return list(dict.fromkeys(["id", *(column.name for column in project.columns)]))


def _among(names: Iterable[str] | str, known: Iterable[str], noun: str) -> tuple[str, ...]:
    """In the order of `known`, whatever their letter case. One text holds names between commas."""
    spelt = {name.lower(): name for name in known}
    if isinstance(names, str):
        names = [names] if names.lower() in spelt else names.split(",")
    wanted = {name.strip().lower() for name in names} - {""}
    if unknown := wanted - set(spelt):
        raise AffectoryError(f"There is no {noun} {min(unknown)!r}. Choose from: {', '.join(spelt.values())}.")
    return tuple(name for lowered, name in spelt.items() if lowered in wanted)


def _described(study: Study, emotions: Iterable[str], descriptions: Mapping[str, str]) -> Study:
    _among(descriptions, [*ENDS, *emotions], "end of a dimension or emotion")
    given = {name.strip().lower(): text.strip() for name, text in descriptions.items()}
    notes = {**study.emotion_notes, **{name: text for name, text in given.items() if name not in ENDS}}
    ends = {name: given.get(name, study.ends[name]) or plain for name, plain in ENDS.items()}
    return replace(study, ends=ends, emotion_notes={name: text for name, text in notes.items() if text})


def refuse_changes(connection: Connection, project: Project, scales: Scales, emotions: EmotionSet) -> None:
    dropped = set(project.emotions.names) - set(emotions.names)
    if (scales != project.scales or dropped) and decisions.has_ratings(connection, project):
        locked = f"scale is {project.scales}" if scales != project.scales else f"emotions include {min(dropped)}"
        raise AffectoryError(
            f"The project's {locked}, which its first rating locked. Keep that, or import into a new project."
        )


def set_up(database: Database, project: Project, describe: Mapping[str, str] | None = None, **changes: Any) -> Study:
    """`changes`: fields of `Study`, or `emotions`. `describe`: texts for emotions, and ends like `arousal.high`."""
    _among(changes, {own.name for own in fields(Study)} - {"ends", "emotion_notes"} | {"emotions"}, "setting")
    written = changes.pop("emotions", None)
    if changes.get("lexicon", project.study.lexicon) != project.study.lexicon:
        from ..core.lexicon.shelf import open_lexicon

        open_lexicon(changes["lexicon"])
    if "dimensions" in changes:
        changes["dimensions"] = _among(changes["dimensions"], DIMENSIONS, "dimension")
    if "shown_columns" in changes:
        changes["shown_columns"] = _among(changes["shown_columns"], showable_columns(project), "column")
    with database.lock("import"), database.writing() as connection:
        project = stored.reloaded(connection, project)
        emotions = project.emotions if written is None else EmotionSet.parse(written)
        refuse_changes(connection, project, project.scales, emotions)
        old, new = (
            project.study,
            _described(replace(project.study, **changes), [*project.emotions.names, *emotions.names], describe or {}),
        )
        stored.update_project(connection, project.id, study=asdict(new), emotions=emotions.names)
        if old.order != new.order:
            order.reorder(connection, project, new.order)
        elif old.demand != new.demand:
            queue.rebuild_queue(connection, project)
    if EmotionSet(emotions.names, new.one_emotion) != project.emotions:
        versions.rename_emotions(database, project)
    return new
