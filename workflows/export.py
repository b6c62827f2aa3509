"""A project as a table, in the `items`, `ratings` or `references` layout."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import compress
from operator import attrgetter
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from ..storage.db import decisions, exclusions, items, selections
from ..storage.db.database import Database
from ..storage.db.items import Items
from ..storage.db.projects import Project, reloaded
from ..storage.db.versions import margins_of
from ..storage.files.columns import require_column
from ..storage.files.reading import open_table
from ..storage.files.table import Cell, Column, cell_texts, names_beside
from ..storage.files.writing import write_table
from ..values import AffectoryError, Answer, Decision, counted, split_list
from . import layouts
from .ratings_in import EPOCH
from .verdicts import NOT_RATED, UNREVIEWED, Verdict, emotion_status, verdicts_of, votes_of

Cells = list[Sequence[Cell]]

FILTERS: dict[str, Callable[[Verdict], bool]] = {
    "reviewed": lambda verdict: verdict.is_reviewed,
    "corrected": lambda verdict: any(rating.kind == "corrected" for rating in verdict.ratings),
    "flagged": lambda verdict: verdict.status == "flagged",
}


@dataclass(frozen=True)
class ExportOptions:
    layout: str = "items"
    only: str | None = None
    annotator: str | None = None
    ids: Collection[str] | None = None
    anonymise: bool = False
    fill: bool = False
    exact: bool = False
    seed: int = 0
    selection: str | None = None
    """The name of one that was saved in Explore."""


def ids_in(path: Path) -> set[str]:
    """A selection: a table's `id` column, or the lines of a text file."""
    with open_table(path, expected=["id"]) as table:
        column = 0 if len(table.sample.cells) == 1 else require_column(table, "id", "ids")
        return {key for batch in table.batches() for key in cell_texts(batch.cells[column])}


def annotators(database: Database, project: Project) -> list[str]:
    with database.reading() as connection:
        return decisions.annotators(connection, project)


def saved_selections(database: Database, project: Project) -> list[str]:
    with database.reading() as connection:
        return selections.selection_names(connection, project)


def check_selection(connection: Connection, project: Project, name: str | None) -> None:
    if name is not None and name not in (names := selections.selection_names(connection, project)):
        raise AffectoryError(
            f"There is no saved selection {name!r}. The saved ones are: {', '.join(names) or 'none yet'}."
        )


class Selection:
    """The items that an export's filters let through, with their verdicts, all read at one moment."""

    def __init__(self, connection: Connection, project: Project, options: ExportOptions) -> None:
        self.connection, self.project, self.options = connection, reloaded(connection, project), options
        self.margins = margins_of(connection, self.project.version)
        if options.only is not None and options.only not in FILTERS:
            raise AffectoryError(f"There is no filter {options.only!r}. Use one of: {', '.join(FILTERS)}.")
        names = decisions.annotators(connection, project) if options.annotator or options.anonymise else []
        if options.annotator is not None and options.annotator not in names:
            raise AffectoryError(
                f"Nobody called {options.annotator!r} has rated here. The annotators are: "
                f"{', '.join(names) or 'none yet'}."
            )
        self._codes: dict[str, str] = {}
        if options.anonymise:
            # Someone can be set aside, and so be named in the datasheet, before they have rated anything.
            excluded = (own.annotator for own in exclusions.list_exclusions(connection, project) if own.annotator)
            coded = dict.fromkeys([*names, *excluded])
            self._codes = {name: f"annotator_{number}" for number, name in enumerate(coded, 1)}
        self.unknown_ids = set(options.ids or ())
        check_selection(connection, project, options.selection)
        self._saved = (
            None
            if options.selection is None
            else set(selections.selected_ids(connection, project, options.selection).tolist())
        )

    def shown_name(self, annotator: str | None) -> str | None:
        return self._codes.get(annotator or "", annotator)

    def without_names(self, text: str) -> str:
        """The lead's own words, with the codes in place of any annotator's name."""
        codes = {name.casefold(): code for name, code in self._codes.items()}
        names = "|".join(map(re.escape, sorted(self._codes, key=len, reverse=True)))
        pattern = re.compile(rf"(?<!\w)({names})(?!\w)", re.IGNORECASE)
        return pattern.sub(lambda found: codes.get(found[0].casefold(), "someone"), text) if names else text

    def chunks(self) -> Iterator[tuple[Items, list[Verdict]]]:
        options, wanted = self.options, set(self.options.ids or ())
        has_rows = attrgetter("references" if options.layout == "references" else "is_reviewed")
        for chunk in items.item_chunks(self.connection, self.project):
            standing = decisions.standing_decisions(self.connection, self.project, chunk.ids[0], chunk.ids[-1])
            counting = (own for own in standing if options.annotator in (None, own.annotator))
            found = verdicts_of(counting, self.project.study)
            verdicts = [found.get(item, UNREVIEWED) for item in chunk.ids]
            if options.only or options.annotator or options.ids is not None or self._saved is not None:
                self.unknown_ids -= set(chunk.keys)
                keep = [
                    (options.ids is None or key in wanted)
                    and (self._saved is None or item in self._saved)
                    and (FILTERS[options.only](verdict) if options.only else not options.annotator or has_rows(verdict))
                    for item, key, verdict in zip(chunk.ids, chunk.keys, verdicts, strict=True)
                ]
                chunk, verdicts = chunk.take(list(compress(range(len(keep)), keep))), list(compress(verdicts, keep))
            if verdicts:
                yield chunk, verdicts
        if self.unknown_ids:
            raise AffectoryError(f"The project has no item with the id {min(self.unknown_ids)!r}. Check the selection.")


def own_cells(project: Project, chunk: Items) -> Cells:
    """The user's other columns."""
    if not project.columns:
        return []
    records = msgspec.json.decode("[" + ",".join(extra or "{}" for extra in chunk.extras) + "]")
    return [[record.get(column.name) for record in records] for column in project.columns]


def _lists(joined: Sequence[str | None]) -> list[Cell]:
    return [None if own is None else split_list(own) for own in joined]


def answer_cells(answers: Sequence[Answer | None]) -> Cells:
    given = [answer or NOT_RATED for answer in answers]
    vad = zip(*(answer.vad for answer in given), strict=True)
    return [*vad, [None if answer.emotions is None else list(answer.emotions) for answer in given]]


def model_cells(project: Project, chunk: Items) -> Cells:
    names = [None if words is None else project.version.name for words in chunk.model_words]
    return [
        *layouts.scaled_columns(chunk.model_vad, project.scales),
        _lists(chunk.model_emotions),
        _lists(chunk.model_words),
        names,
    ]


def filled_answers(verdicts: Sequence[Verdict], model: Cells) -> tuple[list[Answer], list[bool]]:
    """The verdicts with the model's values for the unreviewed ones, and which those are."""
    filled = [
        verdict.status in ("unreviewed", "flagged") and not verdict.is_reviewed and name is not None
        for verdict, name in zip(verdicts, model[-1], strict=True)
    ]
    answers = [
        Answer((model[0][i], model[1][i], model[2][i]), tuple(model[3][i])) if filled[i] else verdict.answer
        for i, verdict in enumerate(verdicts)
    ]
    return answers, filled


def _votes(verdict: Verdict) -> list[str]:
    """Such as joy:2/3, of three people who rated emotions."""
    ballots = verdict.ballots
    return [f"{name}:{votes}/{len(ballots)}" for name, votes in votes_of(ballots).most_common()]


def _item_cells(selection: Selection, chunk: Items, verdicts: Sequence[Verdict]) -> Cells:
    project, model = selection.project, model_cells(selection.project, chunk)
    answers, filled = (
        filled_answers(verdicts, model) if selection.options.fill else ([own.answer for own in verdicts], None)
    )
    return [
        chunk.keys,
        chunk.texts,
        *own_cells(project, chunk),
        *answer_cells(answers),
        [own.status for own in verdicts],
        [len(own.ratings) for own in verdicts],
        [own.blind_count if own.ratings else 0 for own in verdicts],
        *model,
        [own.emotion_status for own in verdicts],
        [_votes(own) if own.ratings else None for own in verdicts],
        ["\n".join(flag.note for flag in own.flags if flag.note) or None if own.flags else None for own in verdicts],
        [project.scales.brief()] * len(verdicts),
        *layouts.interval_columns(chunk.model_vad, selection.margins, project.scales),
        *([filled] if filled else []),
    ]


def _rated_at(rating: Decision) -> str:
    return (EPOCH + timedelta(microseconds=rating.sequence)).isoformat(timespec="microseconds")


def _rating_cells(selection: Selection, chunk: Items, verdicts: Sequence[Verdict]) -> Cells:
    corrected_only = selection.options.only == "corrected"
    pairs = [
        (row, own)
        for row, verdict in enumerate(verdicts)
        for own in (verdict.references if selection.options.layout == "references" else verdict.ratings)
        if own.kind == "corrected" or not corrected_only
    ]
    if not pairs:
        return []
    chunk, ratings = chunk.take([row for row, _ in pairs]), [own for _, own in pairs]
    return [
        chunk.keys,
        chunk.texts,
        *own_cells(selection.project, chunk),
        [selection.shown_name(own.annotator) for own in ratings],
        [_rated_at(own) for own in ratings],
        [own.seconds for own in ratings],
        [own.kind for own in ratings],
        *answer_cells([own.answer for own in ratings]),
        [own.answer.differences(own.shown) if own.answer and own.shown else None for own in ratings],
        [own.assisted for own in ratings],
        *answer_cells([own.shown for own in ratings]),
        [own.shown_model for own in ratings],
        [emotion_status(own.answer or NOT_RATED) for own in ratings],
        [selection.project.scales.brief()] * len(ratings),
    ]


def table_of(selection: Selection) -> tuple[list[Column], Iterator[Cells]]:
    options, own = selection.options, selection.project.columns
    if options.layout == "items":
        ours, reserved, cells = (
            [*layouts.ITEMS, *layouts.intervals_for(selection.margins), *[layouts.FILLED] * options.fill],
            [*layouts.ITEMS, *layouts.INTERVALS, layouts.FILLED],
            _item_cells,
        )
    elif options.layout not in ("ratings", "references"):
        raise AffectoryError(f"{options.layout!r} is not a layout of one table. Use items, ratings or references.")
    elif options.fill:
        raise AffectoryError("A value from the model is not a rating. Use --fill with the items or training layout.")
    else:
        ours, reserved, cells = list(layouts.RATINGS), list(layouts.RATINGS), _rating_cells
    names = names_beside([column.name for column in own], layouts.names(*layouts.IDENTITY, *reserved))
    columns = [*layouts.IDENTITY, *(Column(name, column.kind) for name, column in zip(names, own, strict=True)), *ours]
    return columns, filter(None, (cells(selection, chunk, verdicts) for chunk, verdicts in selection.chunks()))


def export(database: Database, project: Project, output: Path, options: ExportOptions) -> list[str]:
    """Gives notes for the user, of which the last says what was written."""
    if options.layout == "training":
        from .export_training import export_training

        return export_training(database, project, output, options)
    with database.reading() as connection:
        selection = Selection(connection, project, options)
        if options.layout == "label-studio":
            from .export_label_studio import export_label_studio

            return export_label_studio(selection, output)
        columns, batches = table_of(selection)
        sizes: list[int] = []

        def counting() -> Iterator[Cells]:
            for batch in batches:
                sizes.append(len(batch[0]))
                yield batch

        notes = write_table(output, columns, counting(), exact=options.exact)
    return [*notes, f"Wrote {counted(sum(sizes), 'row')} to {output.name}."]
