"""A column of a project, as a code for each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.resampling import Numbers
from ...storage.files.table import Cell, cell_texts
from ...values import Floats

EMPTY = "(empty)"
FEW_VALUES = 12
READABLE_SHARE = 0.9
"""Of the filled cells, for a column to count as numbers or dates. The rest are such as NA."""


@dataclass(frozen=True)
class Field:
    codes: Numbers
    values: Sequence[str]

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Field:
        codes, values = pd.factorize(np.array([own or EMPTY for own in cell_texts(cells)], object))
        return cls(codes, values.tolist())

    def commonest(self, rows: Numbers | slice = slice(None)) -> list[int]:
        """The codes that occur in these rows."""
        counts = np.bincount(self.codes[rows], minlength=len(self.values))
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()

    def among(self, wanted: Sequence[str]) -> np.ndarray:
        return pd.Index(self.values, dtype=object).isin(wanted)[self.codes]

    @cached_property
    def _read(self) -> tuple[Floats | None, bool]:
        values, counts = pd.Series(self.values, dtype=object), np.bincount(self.codes, minlength=len(self.values))
        for as_dates in (False, True):
            # Most columns are neither, which their first values show.
            if np.isfinite(_numbers(values[:50], as_dates)).any():
                numbers = _numbers(values, as_dates)
                if counts[np.isfinite(numbers)].sum() >= READABLE_SHARE * counts[values != EMPTY].sum():
                    return np.where(np.isfinite(numbers), numbers, np.nan)[self.codes], as_dates
        return None, False

    @property
    def numbers(self) -> Floats | None:
        """Each item's, where the column holds numbers or ISO dates. A date is in milliseconds since 1970."""
        return self._read[0]

    @property
    def is_dates(self) -> bool:
        return self._read[1]

    @property
    def is_continuous(self) -> bool:
        return len(self.values) > FEW_VALUES and self.numbers is not None


def _numbers(values: pd.Series, as_dates: bool) -> Floats:
    if as_dates:
        dates = pd.to_datetime(values, errors="coerce", format="ISO8601", utc=True)
        return ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(milliseconds=1)).to_numpy(float)
    return pd.to_numeric(values.str.replace(",", "."), errors="coerce").to_numpy(float)


def written(number: float, *, is_date: bool) -> str:
    return (
        str(np.datetime64(int(number), "ms").astype("datetime64[D]"))
        if is_date
        else f"{number:.3g}"
        if abs(number) < 1000
        else f"{number:.0f}"
    )
