"""CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO

from ...values import AffectoryError, join_list
from .columns import TEXT_NAMES, name_key
from .decoding import LONGEST_LINE, TextFile
from .formulas import MARK_OF_OUR_FILES, guarded, unguarded
from .grid import grid_table
from .table import Cell, Column, NumberedRow, ReadOptions, Table, cell_texts

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "none": "\ufffe"}
SAMPLE_LINES = 1000

csv.field_size_limit(LONGEST_LINE)


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quoted: bool = True
    spaced: bool = False
    """Whether a space follows each delimiter."""

    def rows(self, lines: Iterable[str], name: str) -> Iterator[NumberedRow]:
        quote = '"' if self.quoted else None
        reader = csv.reader(lines, delimiter=self.delimiter, quotechar=quote, skipinitialspace=self.spaced, strict=True)
        place = 1
        try:
            for row in reader:
                yield place, row
                place = reader.line_num + 1
        except csv.Error:
            raise AffectoryError(
                f"{name}, line {place} has a quotation mark that does not close its cell. "
                "Fix that line, or use --quotes none if the file does not quote its cells."
            ) from None


def _fit(dialect: _Dialect, lines: Sequence[str]) -> float:
    """The share of the rows that have the usual width, plus 1 if the dialect finds a header with known names."""
    rows: list[Sequence[str]] = []
    try:
        rows.extend(row for _, row in dialect.rows(lines, "") if row)
    except AffectoryError:
        # The sample may end inside a quoted cell. Any other broken quote counts against the dialect.
        rows.append(())
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    cells = [cell for row in rows for cell in row[1:]]
    # A comma in prose has a space after it, and a delimiter seldom has. The first row is not prose.
    prose = sum(cell[:1] == " " for cell in cells) * 2 > len(cells) and not _names_columns(rows[0])
    return 0 if prose else max(widths.values()) / len(rows) + _names_columns(next(row for row in rows if len(row) > 1))


def _names_columns(row: Sequence[str]) -> bool:
    return any(name_key(cell) in (*TEXT_NAMES, "id") for cell in row)


def _choose_dialect(lines: Sequence[str], options: ReadOptions, default: str) -> _Dialect:
    first = next((line.strip().strip('"') for line in lines if line.strip()), "")
    if options.delimiter is not None:
        delimiter = DELIMITERS.get(options.delimiter, options.delimiter.replace("\\t", "\t"))
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise AffectoryError(f"Give --delimiter one character, or one of: {', '.join(DELIMITERS)}.")
    else:
        fits = {one: _fit(_Dialect(one), lines) for one in dict.fromkeys((default, "\t", ";", ",", "|"))}
        fits["\t"] = max(fits["\t"], _fit(_Dialect("\t", quoted=False), lines))
        # A tab or a semicolon in every row is no accident, while decimal commas can be in every row too.
        delimiter = max(fits, key=lambda one: (round(fits[one], 1), one in "\t;"))
        if fits[delimiter] < 0.5 or (_names_columns([first]) and fits[delimiter] <= 1):
            delimiter = DELIMITERS["none"]
    if options.quotes is not None:
        return _Dialect(delimiter, options.quotes == "csv")
    names = first.split(delimiter + " ")
    quoted = _Dialect(delimiter, spaced=0 < first.count(delimiter) < len(names) and _names_columns(names))
    return replace(quoted, quoted=False) if delimiter == "\t" and _quotes_are_text(quoted, lines) else quoted


def _quotes_are_text(dialect: _Dialect, lines: Sequence[str]) -> bool:
    """Many TSV files do not quote. Every line is then a whole row, and quotes break or swallow rows."""
    filled = [line for line in lines if line.strip("\r\n")]
    if len({line.count("\t") for line in filled}) > 1:
        return False
    try:
        return sum(1 for _ in dialect.rows(filled, "")) < len(filled)
    except AffectoryError:
        return True


def read_delimited(file: TextFile, options: ReadOptions, expected: Sequence[str], default: str) -> Table:
    dialect = _choose_dialect(list(islice(file.lines(), SAMPLE_LINES)), options, default)
    table = grid_table(file.name, "line", lambda: dialect.rows(file.lines(), file.name), options.header, expected)
    if MARK_OF_OUR_FILES in table.names and not options.exact:
        as_written = table.rows
        table.rows = lambda: ((place, [cell and unguarded(cell) for cell in row]) for place, row in as_written())
        for column in table.columns:
            column.name = unguarded(column.name)
    return table


def flat_cells(column: Column, cells: Sequence[Cell]) -> Sequence[Cell]:
    """For formats with no lists: ours are joined, and the user's become JSON, which loses nothing."""
    if column.kind == "names":
        return [None if cell is None else join_list(cell) for cell in cells]
    return cells


def write_delimited(
    file: IO[str],
    columns: Sequence[Column],
    batches: Iterable[Sequence[Sequence[Cell]]],
    delimiter: str,
    *,
    exact: bool,
) -> int:
    """Gives the number of cells that got an apostrophe."""
    writer = csv.writer(file, delimiter=delimiter)
    apostrophes = 0

    def safe(texts: list[str]) -> list[str]:
        nonlocal apostrophes
        if exact or {text[:1] for text in texts}.isdisjoint("'=+-@\t\r"):
            return texts
        safer = [guarded(text) for text in texts]
        apostrophes += sum(map(str.__ne__, texts, safer, strict=True))
        return safer

    writer.writerow(safe([column.name for column in columns]))
    for batch in batches:
        written = [
            cells if column.kind in ("integer", "number") else safe(cell_texts(flat_cells(column, cells)))
            for column, cells in zip(columns, batch, strict=True)
        ]
        writer.writerows(zip(*written, strict=True))
    return apostrophes
