"""A project as arrays with a row an item. The server keeps those of the last two projects, and reads what changed."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...core.resampling import Numbers
from ...storage.db import columns, items
from ...storage.db.columns import Ids
from ...storage.db.database import Database
from ...storage.db.projects import Project, reloaded
from ...storage.files.table import unused_name
from ...values import AffectoryError, Floats, split_list
from ..layouts import DECIMALS
from .fields import EMPTY, Field
from .people import Ledger, Said

Show = Literal["both", "prelabels", "verdicts", "arrows"]
WHOSE: dict[Show, str] = {
    "both": "People's verdicts, else the model's pre-labels",
    "prelabels": "The model's pre-labels",
    "verdicts": "People's verdicts",
    "arrows": "From the model's pre-labels to people's verdicts",
}


@dataclass(frozen=True)
class Values:
    """On the project's scales, and NaN where there is none. An item with no answer on emotions has the code -1."""

    vad: Floats
    codes: Numbers
    sets: Sequence[Sequence[str]]

    @classmethod
    def of(cls, count: int, rows: Numbers, vad: Floats, joined: Sequence[str | None]) -> Values:
        values, codes = np.full((count, 3), np.nan), np.full(count, -1)
        values[rows] = vad
        codes[rows], distinct = pd.factorize(np.array(joined, object))
        return cls(values, codes, list(map(split_list, distinct)))

    def naming(self, emotions: Sequence[str]) -> np.ndarray:
        """For each code, -1 too, whether it names each of these."""
        return np.array([[name in own for name in emotions] for own in [*self.sets, ()]], bool)

    def over(self, other: Values) -> Values:
        """The other's values where these have none."""
        codes = np.where(self.codes < 0, other.codes, self.codes + len(other.sets))
        return Values(np.where(np.isnan(self.vad), other.vad, self.vad), codes, [*other.sets, *self.sets])


@dataclass(frozen=True)
class People:
    values: Values
    rated: np.ndarray
    status: Field
    annotator: Field
    correction: Floats
    disagreement: Floats

    @classmethod
    def of(cls, ids: Ids, said: dict[int, Said]) -> People:
        rows = np.searchsorted(ids, list(said))
        vad, emotions, status, annotator, *figures = list(zip(*said.values(), strict=True)) or [()] * len(Said._fields)

        def coded(names: Sequence[str], default: str) -> Field:
            own, codes = Field.of([default, *names]), np.zeros(len(ids), np.intp)
            codes[rows] = own.codes[1:]
            return Field(codes, own.values)

        spread = np.full((2, len(ids)), np.nan)
        spread[:, rows] = figures
        values = Values.of(len(ids), rows, np.array(vad, float).reshape(-1, 3), emotions)
        rated = np.zeros(len(ids), bool)
        rated[rows] = ~np.isnan(values.vad[rows]).all(1) | (values.codes[rows] >= 0)
        return cls(values, rated, coded(status, "unreviewed"), coded(annotator, "nobody"), *spread)


@dataclass
class Memory:
    """What has been read or worked out, each with the stamp of what it depends on."""

    ledger: Ledger = field(default_factory=Ledger)
    verdict_changes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    _kept: dict[Hashable, tuple[object, Any]] = field(default_factory=dict)

    def keep[Kept](self, name: Hashable, stamp: object, make: Callable[[], Kept]) -> Kept:
        if (found := self._kept.get(name)) is None or found[0] != stamp:
            found = self._kept[name] = (stamp, make())
        return found[1]


@lru_cache(maxsize=2)
def _memory(database: Database, uid: str) -> Memory:
    return Memory()


@dataclass(frozen=True)
class Atlas:
    database: Database
    project: Project
    memory: Memory
    stamp: object
    """Differs whenever a pre-label or a verdict does."""
    ids: Ids
    model: Values
    people: People
    prelabel_count: int

    def rows_of(self, ids: Sequence[int] | Ids) -> Numbers:
        return np.searchsorted(self.ids, ids)

    def placed(self, show: Show) -> Values:
        """Where items are drawn. A dimension that people did not rate is the model's, or else the middle."""
        return self.memory.keep(("placed", show), self.stamp, lambda: self._placed(show))

    def _placed(self, show: Show) -> Values:
        if show == "prelabels":
            return self.model
        rated, values = self.people.rated, self.people.values.over(self.model)
        values.vad[rated] = np.where(
            np.isnan(values.vad[rated]), self.project.scales.from_unit(np.full(3, 0.5)), values.vad[rated]
        )
        if show == "both":
            return values
        values.vad[~rated | (np.isnan(self.model.vad[:, 0]) if show == "arrows" else False)] = np.nan
        return values if show == "arrows" else Values(values.vad, self.people.values.codes, self.people.values.sets)

    @property
    def lots(self) -> Floats:
        """A random number an item. Samples go by it, so that a point stays as filters change."""
        return self.memory.keep("lots", len(self.ids), lambda: np.random.default_rng(0).random(len(self.ids)))

    @cached_property
    def columns(self) -> dict[str, str | None]:
        """The user's, and the groups and order that an import made, with their columns in the table of items."""
        own: dict[str, str | None] = dict.fromkeys(column.name for column in self.project.columns)
        with self.database.reading() as connection:
            stored = columns.places_in_groups(connection, self.project)
        titles = {"group_key": "group", "speaker": "speaker", "position": "place in the group"}
        return own | {unused_name(titles[name], own, "item's "): name for name in stored}

    def column(self, name: str) -> Field:
        if name not in self.columns:
            raise AffectoryError(f"The project has no column {name!r}. It has: {', '.join(self.columns) or 'none'}.")

        def read() -> Field:
            with self.database.reading() as connection:
                reader = columns.item_column if self.columns[name] else columns.users_column
                cells = reader(connection, self.project, self.ids, self.columns[name] or name)
            if self.columns[name] == "position":
                groups = self.column(str(self.name_of("group_key")))
                places = pd.Series(cells).groupby(groups.codes).rank(method="first")
                cells = places.astype(int).astype(str).where(~groups.among([EMPTY]), "").tolist()
            return Field.of(cells)

        return self.memory.keep(("column", name), self.project.last_item_id, read)

    def name_of(self, stored: str) -> str | None:
        return next((name for name, own in self.columns.items() if own == stored), None)

    def count_held_back(self) -> int:
        def count() -> int:
            with self.database.reading() as connection:
                return items.count_held_back(connection, self.project)

        return self.memory.keep("held back", self.stamp, count)


def open_atlas(database: Database, project: Project) -> Atlas:
    memory = _memory(database, project.uid)
    with memory.lock, database.reading() as connection:
        project = reloaded(connection, project)
        ids = memory.keep("ids", project.last_item_id, lambda: columns.item_ids(connection, project))

        def read_model() -> Values:
            own, unit, emotions = columns.all_prelabels(connection, project)
            return Values.of(
                len(ids), np.searchsorted(ids, own), project.scales.from_unit(unit).round(DECIMALS), emotions
            )

        count = columns.count_prelabels(connection, project)
        stamp = (project.last_item_id, project.version.id, project.scales, project.emotions, count)
        model = memory.keep("model", stamp, read_model)
        memory.verdict_changes += memory.ledger.catch_up(connection, project)
        people = memory.keep("people", memory.verdict_changes, lambda: People.of(ids, memory.ledger.said))
        return Atlas(database, project, memory, (stamp, memory.verdict_changes), ids, model, people, count)
