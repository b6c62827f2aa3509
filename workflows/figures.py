"""Figures with their intervals and counts, or the reason why there are none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.resampling import FEWEST_GROUPS
from ..core.statistics import Estimate
from ..values import counted

FEWEST_ITEMS = 5
Row = dict[str, object]


@dataclass(frozen=True)
class Figures:
    n_items: int
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    note: str | None = None

    @classmethod
    def too_few(cls, n_items: int, which: str, *names: str) -> Figures:
        note = f"Too little data: {counted(n_items, 'item')} {which}, and it takes {FEWEST_ITEMS}."
        return cls(n_items, dict.fromkeys(names, Estimate(math.nan, math.nan, math.nan)), note)

    @classmethod
    def of(cls, n_items: int, estimates: Mapping[str, Estimate]) -> Figures:
        first = next(iter(estimates.values()))
        if math.isnan(first.value):
            return cls(n_items, estimates, "The ratings do not vary, so there is no figure.")
        if math.isnan(first.low):
            return cls(n_items, estimates, f"No intervals: they take {FEWEST_GROUPS} groups whose ratings vary.")
        return cls(n_items, estimates)

    def known(self, name: str) -> Estimate | None:
        found = self.estimates.get(name)
        return found if found and not math.isnan(found.value) else None

    def only(self, name: str, new_name: str) -> Figures:
        return Figures(self.n_items, {new_name: own} if (own := self.known(name)) else {}, self.note)

    def written(self, name: str) -> str:
        if (own := self.known(name)) is None:
            return ""
        return f"{own.value:.2f}" + ("" if math.isnan(own.low) else f" ({own.low:.2f} to {own.high:.2f})")

    def as_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for name, own in self.estimates.items():
            record[name] = None if math.isnan(own.value) else own.value
            record[f"{name}_interval"] = None if math.isnan(own.low + own.value) else [own.low, own.high]
        return {**record, "n_items": self.n_items, "note": self.note}


def figure_row(figures: Figures, titles: dict[str, str], **first: str) -> Row:
    cells = {title: figures.written(name) for name, title in titles.items()}
    return {**first, "Items": figures.n_items, **cells, "Note": figures.note or ""}


def filled_columns(rows: list[Row]) -> list[Row]:
    """Without the columns that are empty throughout."""
    return [{name: cell for name, cell in row.items() if any(own[name] != "" for own in rows)} for row in rows]
