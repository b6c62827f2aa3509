"""Importing a table into a project: all of it, or nothing."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from ..storage.db import accounts, jobs
from ..storage.db import projects as stored
from ..storage.db.accounts import User
from ..storage.db.database import Database, transaction
from ..storage.db.projects import Project
from ..storage.db.staging import Clash, Tally, staging
from ..storage.files.columns import find_column, require_column, text_column
from ..storage.files.table import Column, Table
from ..values import EMOTION_SETS, AffectoryError, EmotionSet, Progress, Scales, counted, no_progress, untrained_note
from . import versions
from .gathering import Gatherer
from .projects import checked_name, keep_model
from .ratings_in import RatingReader, has_rating_columns, own_layout, scale_in_file
from .setup import refuse_changes
from .splitting import Roles, split_rows
from .texts import language_message


@dataclass(frozen=True)
class ImportOptions:
    text_column: str | None = None
    id_column: str | None = None
    no_id: bool = False
    group_column: str | None = None
    order_column: str | None = None
    speaker_column: str | None = None
    turns_column: str | None = None
    sentences: bool = False
    scale: str | None = None
    emotions: str | None = None
    one_emotion: bool | None = None
    ratings: bool = False
    reference: bool = False
    annotator: str | None = None
    model: str | Path | None = None
    prelabel: bool = True
    any_language: bool = False

    @property
    def named_columns(self) -> tuple[str | None, ...]:
        return (
            self.text_column,
            self.turns_column,
            self.id_column,
            self.group_column,
            self.order_column,
            self.speaker_column,
        )


@dataclass(frozen=True)
class ImportSummary:
    project: Project
    added: int
    already_there: int
    ratings: int
    prelabelling: bool
    """Whether a job is waiting to pre-label the items."""
    notes: list[str]

    def __str__(self) -> str:
        ratings = f" and {counted(self.ratings, 'rating')}" if self.ratings else ""
        skipped = (
            f" Skipped {counted(self.already_there, 'duplicate')} that it already has." if self.already_there else ""
        )
        return f"Added {counted(self.added, 'item')}{ratings} to {self.project.name!r}.{skipped}"


def find_roles(table: Table, options: ImportOptions) -> tuple[Table, Roles]:
    """The table with a row an item, and its columns' roles."""

    def named(option: str) -> int | None:
        name = getattr(options, option)
        return None if name is None else require_column(table, name, option)

    first = table.sample
    turns = named("turns_column")
    text = text_column(table, options.text_column) if turns is None else turns
    if options.text_column is None and turns is None and len(table.names) > 1 and find_column(table, "text") is None:
        table.note(f"Took the texts from the column {table.names[text]!r}. Name another with --text-column.")
    key = named("id_column")
    if key is None and not options.no_id and (plain := find_column(table, "id")) != text:
        key = plain
    roles = Roles(text, key, named("group_column"), named("order_column"), named("speaker_column"))
    if roles.order is not None and roles.group is None:
        raise AffectoryError("An order is an order within a group. Name the group's column with --group-column.")
    has_turns = turns is not None or any(isinstance(cell, list) for cell in first.cells[text])
    if not has_turns and not options.sentences:
        return table, roles
    if options.ratings:
        raise AffectoryError(
            "A row's rating does not apply to each of its turns or sentences. Import them without --ratings."
        )
    return split_rows(table, roles, turns=has_turns, sentences=options.sentences)


def _settings(
    connection: Connection, project: Project | None, table: Table, options: ImportOptions
) -> tuple[Scales, EmotionSet]:
    in_file = scale_in_file(table) if options.ratings else None
    scales = Scales.parse(options.scale) if options.scale else project.scales if project else in_file or Scales()
    emotions = (
        EmotionSet.parse(options.emotions)
        if options.emotions
        else project.emotions
        if project
        else EMOTION_SETS["goemotions"]
    )
    if in_file and [(own.low, own.high) for own in in_file] != [(own.low, own.high) for own in scales]:
        raise AffectoryError(
            f"The ratings in {table.name} are on the scale {in_file}, not {scales}. "
            "Import them into a project with that scale."
        )
    if project:
        refuse_changes(connection, project, scales, emotions)
        if options.model:
            raise AffectoryError(
                f"{project.name!r} has its model already. Change it with `affectory prelabel --model`."
            )
    return scales, emotions


def _clash_error(table: Table, clash: Clash) -> AffectoryError:
    other = "the project" if clash.earlier_place is None else f"{table.unit} {clash.earlier_place}"
    return AffectoryError(
        f"{table.at(clash.place)} has the id {clash.key[:60]!r}, which {other} has for another text. "
        "Give each text its own id, name another column with --id-column, or use --no-id."
    )


def _new_project(
    database: Database,
    connection: Connection,
    name: str,
    scales: Scales,
    emotions: EmotionSet,
    model: str | Path | None,
) -> Project:
    from ..core.models.folder import ModelFolder

    folder = ModelFolder.open(model)
    keep_model(database, folder.path, folder.digest)
    with transaction(connection):
        adaptation = folder.manifest.adaptation.model_dump_json()
        return stored.create_project(connection, name, scales, emotions, folder.digest, folder.name, adaptation)


def _merged_columns(project: Project, table: Table, own: dict[int, str]) -> list[tuple[str, str]]:
    columns = {column.name: replace(column) for column in project.columns}
    for index, name in own.items():
        columns.setdefault(name, Column(name)).widen(table.columns[index].kind)
    return [(column.name, column.kind) for column in columns.values()]


def import_table(
    database: Database,
    name: str,
    table: Table,
    options: ImportOptions,
    progress: Progress = no_progress,
    by: User | None = None,
) -> ImportSummary:
    """Makes the project if it is new, led `by` that user. Pre-labelling is left as a waiting job."""
    name = checked_name(name)
    options = replace(options, ratings=options.ratings or options.reference or table.holds_ratings)
    if options.annotator is not None and not options.ratings:
        raise AffectoryError("--annotator names who made the file's ratings. Add --ratings to import them.")
    table, roles = find_roles(table, options)
    with staging(database) as (stage, connection):
        project = stored.find_project(connection, name=name)
        guest = by if by and not by.is_owner else None
        if project and guest and accounts.roles_of(connection, guest.id).get(project.id) != "lead":
            raise AffectoryError(f"The name {name!r} is taken by a project that you do not lead. Choose another.")
        scales, emotions = _settings(connection, project, table, options)
        reader = None
        if options.ratings:
            adopts = not project and not options.emotions and own_layout(table) is not None
            reader = RatingReader(
                table, scales, emotions, options.annotator, new_emotions=adopts, reference=options.reference
            )
            stage.holds_verdicts = reader.holds_verdicts
        gatherer = Gatherer(table, roles, reader)
        for batch in table.batches():
            gatherer.stage(stage, batch)
            progress(stage.row_count, 0)
        if not stage.row_count:
            raise AffectoryError(
                f"The column {table.names[roles.text]!r} of {table.name} has no texts. Name another with --text-column."
            )
        if reader and not has_rating_columns(table):
            raise AffectoryError(
                f"{table.name} has no column valence, arousal, dominance or emotions. "
                "Rename its rating columns, or leave out --ratings."
            )
        if clash := stage.match(project):
            raise _clash_error(table, clash)
        tally = stage.tally()
        language = gatherer.language.other_language() if tally.new_items and not options.any_language else None
        emotions = EmotionSet(tuple(reader.emotions)) if reader else emotions

        project = project or _new_project(database, connection, name, scales, emotions, options.model)
        ratings = stage.copy_new_items(project, other_language=language is not None)
        with transaction(connection):
            refuse_changes(connection, project, scales, emotions)
            ratings = stage.reveal(project, table.name, tally.new_items, ratings)
            columns = _merged_columns(project, table, gatherer.own_columns() if tally.new_items else {})
            stored.update_project(
                connection, project.id, columns=columns, scales=str(scales), emotions=emotions.names, archived=False
            )
            if options.one_emotion is not None:
                study = replace(stored.reloaded(connection, project).study, one_emotion=options.one_emotion)
                stored.update_project(connection, project.id, study=asdict(study))
            if guest:
                accounts.set_role(connection, project.id, guest.id, "lead")
            if prelabelling := options.prelabel and not language:
                jobs.add_job(connection, project.id, "prelabel")
            if ratings:
                jobs.add_job(connection, project.id, "adapt")
        read_ratings, replaced = stage.count_ratings()
        before, project = project, stored.reloaded(connection, project)
    if before.item_count and before.emotions != project.emotions:
        versions.rename_emotions(database, project)

    notes = [*table.notes, *gatherer.notes(), *_repeat_notes(tally, has_ratings=reader is not None)]
    if prelabelling and (options.emotions or not before.item_count):
        notes += untrained_note(versions.untrained(database, project))
    if reader:
        notes += _rating_notes(read_ratings - ratings, replaced, reader.filled_rows)
    elif has_rating_columns(table):
        notes.append("The file's rating columns are kept as plain columns, not as ratings (--ratings).")
    if language:
        notes.append(
            f"{language_message(table.name, language)} Its items get no pre-labels, but people can rate them. "
            "To pre-label them anyway, use `affectory prelabel --any-language` or the Project page."
        )
    return ImportSummary(project, tally.new_items, tally.known_items, ratings, prelabelling, notes)


def _repeat_notes(tally: Tally, *, has_ratings: bool) -> Iterator[str]:
    if tally.repeated_rows and not has_ratings:
        yield f"Left out {counted(tally.repeated_rows, 'row')} that repeated an earlier row's id and text."
    if tally.repeats_that_differ:
        rows = counted(tally.repeats_that_differ, "repeated row")
        yield f"In {rows} the other columns differ. Each item keeps those of its first row."


def _rating_notes(known: int, replaced: int, filled: int) -> Iterator[str]:
    if known:
        remedy = "If another person made them, name that person with --annotator."
        yield f"Left out {counted(known, 'rating')} that the project already has. {remedy}"
    if replaced:
        yield f"In {counted(replaced, 'case')} one annotator rated an item again. The later rating counts."
    if filled:
        yield f"Left out the values of {counted(filled, 'row')} that were filled from the model."
