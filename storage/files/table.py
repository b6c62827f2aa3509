"""A table of any origin, read as a stream so that memory does not grow with its rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any, Literal

import msgspec

from ...values import AffectoryError

MAX_ROWS = 5_000_000
MAX_BYTES = 2_000_000_000
ROWS_A_BATCH = 1000
SAMPLE_ROWS = 200

Cell = Any
"""Whatever JSON can hold."""
NumberedRow = tuple[int, Sequence[Cell]]

_KINDS = {str: "text", int: "integer", float: "number", bool: "boolean", type(None): "empty"}


@dataclass(frozen=True)
class ReadOptions:
    """What settles how a file is read. Whatever is left out is worked out from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    header: str | None = None
    """The header's line number, or `none`."""
    sheet: str | None = None
    quotes: Literal["csv", "none"] | None = None
    exact: bool = False


@dataclass
class Column:
    name: str
    kind: str = "empty"
    """text, integer, number, boolean, list (of texts), names (a list of ours), mixed, empty, or a Parquet type."""

    def widen(self, kind: str) -> None:
        kinds = {self.kind, kind} - {"empty"} or {"empty"}
        self.kind = "number" if kinds == {"integer", "number"} else kinds.pop() if len(kinds) == 1 else "mixed"

    def observe(self, cells: Sequence[Cell]) -> None:
        if self.kind == "mixed":
            return
        for found in set(map(type, cells)):
            own: list[Cell] = [cell for cell in cells if type(cell) is found] if found in (list, int) else []
            if found is list and all(type(part) is str for cell in own for part in cell):
                self.widen("list")
            elif found is int and max(map(abs, own)) >= 2**63:
                self.widen("mixed")
            else:
                self.widen(_KINDS.get(found, "mixed"))


@dataclass(frozen=True)
class Batch:
    places: Sequence[int]
    """Where each row is in its file, counted as `Table.unit` says."""
    cells: list[Sequence[Cell]]
    """Column by column."""


@dataclass
class Table:
    name: str
    columns: list[Column]
    """Complete only after a whole pass: a late record may bring a new column."""
    rows: Callable[[], Iterable[NumberedRow]]
    unit: str = "line"
    kinds_known: bool = False
    holds_ratings: bool = False
    """Whether the format exists to carry ratings, so that nobody has to ask for them."""
    notes: list[str] = field(default_factory=list)
    """Whatever the reader left out or changed."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def at(self, place: int) -> str:
        return f"{self.name}, {self.unit} {place}"

    def batches(self, size: int = ROWS_A_BATCH) -> Iterator[Batch]:
        rows, count = iter(self.rows()), 0
        while numbered := list(islice(rows, size)):
            count += len(numbered)
            refuse_too_many_rows(self.name, count)
            places, own = zip(*numbered, strict=True)
            cells: list[Sequence[Cell]] = list(zip_longest(*own))
            cells += [(None,) * len(own)] * (len(self.columns) - len(cells))
            if not self.kinds_known:
                for column, values in zip(self.columns, cells, strict=True):
                    column.observe(values)
            yield Batch(places, cells)

    @cached_property
    def sample(self) -> Batch:
        first = next(self.batches(SAMPLE_ROWS), None)
        if first is None or not first.cells:
            raise AffectoryError(f"{self.name} has no rows. Check that it is the right file, and that it was saved.")
        return first


def refuse_too_many_rows(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise AffectoryError(
            f"{name} has more than {MAX_ROWS:,} rows, which is the limit. Split it into smaller files."
        )


def refuse_too_many_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise AffectoryError(
            f"{name} holds more than {MAX_BYTES // 10**9} GB, which is the limit. Split it into smaller files."
        )


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else msgspec.json.encode(cell).decode()


def cell_texts(cells: Iterable[Cell]) -> list[str]:
    return [cell if type(cell) is str else "" if cell is None else cell_text(cell) for cell in cells]


def unused_name(name: str, taken: Iterable[str], prefix: str = "source_") -> str:
    """`name`, with `prefix` before it as often as it takes to differ from the others in more than letter case."""
    lowered = {other.lower() for other in taken}
    while name.lower() in lowered:
        name = prefix + name
    return name


def names_beside(own: Sequence[str], ours: Sequence[str]) -> list[str]:
    """The user's column names, as they stand beside Affectory's."""
    reserved = set(ours)
    return [unused_name(name, [*own, *ours]) if name.lower() in reserved else name for name in own]
