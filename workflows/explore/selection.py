"""The one selection that all views share, and what can be done with it. It always covers all items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...core.resampling import Numbers
from ...storage.db import columns, items, order, selections
from ...storage.db.database import Database
from ...storage.db.projects import Project
from ...values import DIMENSIONS, AffectoryError, Floats
from .atlas import WHOSE, Atlas, Show, Values
from .similar import closest_rows, embedding_of

MOST_DRAWN = 20_000
SAMPLE = 10_000
NO_EMOTION = "no emotion"
MAX_NAME_LENGTH = 80


class Lasso(NamedTuple):
    """A polygon in two dimensions, which are given by their places."""

    across: int
    up: int
    xs: Sequence[float]
    ys: Sequence[float]

    def holds(self, vad: Floats) -> np.ndarray:
        """By the even-odd rule. With the points sorted by height, an edge meets only those beside it."""
        x, y, inside = vad[:, self.across], vad[:, self.up], np.zeros(len(vad), bool)
        near = np.flatnonzero((x >= min(self.xs)) & (x <= max(self.xs)) & (y >= min(self.ys)) & (y <= max(self.ys)))
        near = near[np.argsort(y[near])]
        x, y, odd = x[near], y[near], np.zeros(len(near), bool)
        for x0, y0, x1, y1 in zip(self.xs, self.ys, np.roll(self.xs, 1), np.roll(self.ys, 1), strict=True):
            if y0 != y1:
                beside = slice(*np.searchsorted(y, sorted((y0, y1))))
                odd[beside] ^= x[beside] < x0 + (y[beside] - y0) * (x1 - x0) / (y1 - y0)
        inside[near] = odd
        return inside


@dataclass(frozen=True)
class Criteria:
    """An item is selected if it meets all of them. Ranges, lassos and emotions go by the values that are shown."""

    show: Show = "both"
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Of dimensions."""
    lassos: Sequence[Lasso] = ()
    emotions: Sequence[str] = ()
    statuses: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    column_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    search: str = ""
    saved: str | None = None
    like: int | None = None
    like_count: int = 50


def forget_saved(database: Database, project: Project, name: str) -> None:
    with database.writing() as connection:
        selections.remove_selection(connection, project, name)


def _listed(atlas: Atlas, ids: columns.Ids) -> np.ndarray:
    mask = np.zeros(len(atlas.ids), bool)
    mask[atlas.rows_of(ids[ids <= atlas.ids[-1]])] = True
    return mask


def _searched(atlas: Atlas, search: str) -> np.ndarray:
    """All the words, in any order. Words between quotation marks must stand together."""
    phrases = [quoted or word for quoted, word in re.findall(r'["“]([^"”]+)["”]|(\S+)', search)]
    with atlas.database.reading() as connection:
        return _listed(atlas, columns.items_saying(connection, atlas.project, phrases[:20]))


def _within(numbers: Floats | None, ends: tuple[float, float]) -> np.ndarray | bool:
    return numbers is not None and (numbers >= ends[0]) & (numbers <= ends[1])


def _rows(atlas: Atlas, criteria: Criteria) -> Numbers:
    values = atlas.placed(criteria.show)
    keep = ~np.isnan(values.vad[:, 0]) if criteria.show in ("verdicts", "arrows") else np.ones(len(atlas.ids), bool)
    for name, ends in criteria.ranges.items():
        keep &= _within(values.vad[:, DIMENSIONS.index(name)], ends)
    for lasso in criteria.lassos:
        keep &= lasso.holds(values.vad)
    if criteria.emotions:
        unnamed = [not own and NO_EMOTION in criteria.emotions for own in values.sets]
        keep &= np.logical_or(values.naming(criteria.emotions).any(1), [*unnamed, False])[values.codes]
    if criteria.statuses:
        keep &= atlas.people.status.among(criteria.statuses)
    for name, wanted in criteria.columns.items():
        keep &= atlas.column(name).among(wanted)
    for name, ends in criteria.column_ranges.items():
        keep &= _within(atlas.column(name).numbers, ends)
    if search := criteria.search.strip():
        keep &= atlas.memory.keep("search", (atlas.stamp, search), lambda: _searched(atlas, search))
    if criteria.saved is not None:
        with atlas.database.reading() as connection:
            keep &= _listed(atlas, selections.selected_ids(connection, atlas.project, criteria.saved))
    rows = np.flatnonzero(keep)
    return (
        rows
        if criteria.like is None
        else closest_rows(atlas, embedding_of(atlas, criteria.like), rows, criteria.like_count)
    )


def sample_of(atlas: Atlas, rows: Numbers, most: int = MOST_DRAWN, size: int = SAMPLE) -> Numbers:
    return rows if len(rows) <= most else np.sort(rows[np.argpartition(atlas.lots[rows], size)[:size]])


class Selection:
    def __init__(self, atlas: Atlas, criteria: Criteria) -> None:
        if criteria.show not in WHOSE:
            raise AffectoryError(f"Cannot show {criteria.show!r}. Choose one of: {', '.join(WHOSE)}.")
        self.atlas, self.project, self.show = atlas, atlas.project, criteria.show
        self.rows = _rows(atlas, criteria)
        """In the order of their import, or the most alike first."""

    @property
    def values(self) -> Values:
        return self.atlas.placed(self.show)

    @property
    def whose(self) -> str:
        return WHOSE["prelabels" if self.show == "both" and not self.atlas.people.rated[self.rows].any() else self.show]

    @property
    def borrowed(self) -> list[str]:
        """The fields in which some verdict is drawn with the model's value, as people gave none."""
        people = self.atlas.people
        rows = self.rows[people.rated[self.rows] & (self.show != "prelabels")]
        lacking = [
            *np.isnan(people.values.vad[rows]).any(0),
            self.show != "verdicts" and (people.values.codes[rows] < 0).any(),
        ]
        return list(compress((*DIMENSIONS, "emotions"), lacking))

    @cached_property
    def placed(self) -> Numbers:
        return self.rows[~np.isnan(self.values.vad[self.rows, 0])]

    @cached_property
    def drawn(self) -> Numbers:
        return sample_of(self.atlas, self.placed)

    def keys(self) -> list[str]:
        with self.atlas.database.reading() as connection:
            return columns.keys_of(connection, self.atlas.ids[self.rows].tolist())

    def save(self, name: str) -> None:
        """The items, not the criteria: a saved selection stays as it is while ratings come in."""
        if not (name := name.strip()) or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise AffectoryError(f"A selection's name needs 1 to {MAX_NAME_LENGTH} printable characters.")
        with self.atlas.database.writing() as connection:
            if name in selections.selection_names(connection, self.project):
                raise AffectoryError(
                    f"There is a selection called {name!r} already. Choose another name, or delete it."
                )
            selections.store_selection(connection, self.project, name, self.atlas.ids[self.rows].tolist())

    def send_to_review(self, user_id: int) -> int:
        """To this lead's own card, without the items that are held back. Gives how many went."""
        ids = self.atlas.ids[self.rows].tolist()
        with self.atlas.database.reading() as connection:
            hidden = items.held_back(connection, self.project, ids)
        with self.atlas.database.writing() as connection:
            selections.store_selection(connection, self.project, user_id, [own for own in ids if own not in hidden])
        return len(ids) - len(hidden)

    def put_first(self) -> int:
        """In everyone's queue. Gives how many of the items still need ratings."""
        with self.atlas.database.lock("import"), self.atlas.database.writing() as connection:
            return order.put_first(connection, self.project, self.atlas.ids[self.rows].tolist())
