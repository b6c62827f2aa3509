"""Excel workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import xlsxwriter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from ...values import AffectoryError, ChoiceNeededError
from .columns import find_column
from .delimited import flat_cells
from .grid import grid_table
from .table import Cell, Column, NumberedRow, ReadOptions, Table, cell_text, refuse_too_many_bytes

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767
MAX_EXACT_INTEGER = 10**15
BYTES_A_CELL = 32


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**63 else value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    return None if value == "" else value


def _refuse_too_large(path: Path, name: str) -> None:
    """A sheet is held in memory as a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(path) as archive:
        refuse_too_many_bytes(name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            with archive.open(part) as start:
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]+\d+)"', start.read(2000)):
                    row, column = xl_cell_to_rowcol(corner[1].decode())
                    refuse_too_many_bytes(f"The used range of {name}", row * column * BYTES_A_CELL)


def _sheet_table(sheet: CalamineSheet, name: str, header: str | None, expected: Sequence[str]) -> Table:
    def grid() -> Iterator[NumberedRow]:
        for place, row in enumerate(sheet.iter_rows(), 1):
            cells = [value or None if type(value) is str else _cell(value) for value in row]
            if cells.count(None) < len(cells):
                yield place, cells

    return grid_table(name, "row", grid, header, expected)


def read_xlsx(path: Path, name: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    try:
        if zipfile.is_zipfile(path):
            _refuse_too_large(path, name)
        with CalamineWorkbook.from_path(path) as workbook:
            visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            if options.sheet is not None and options.sheet not in workbook.sheet_names:
                raise ChoiceNeededError(f"{name} has no sheet {options.sheet!r}.", "sheet", visible)
            sheets = [
                workbook.get_sheet_by_name(own, load_merged_cells=False)
                for own in ([options.sheet] if options.sheet else visible)
            ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise AffectoryError(
            f"{name} is damaged, locked by a password or not a workbook. Save it again as XLSX or CSV."
        ) from error
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) <= 1:
        return _sheet_table(filled[0], name, options.header, expected) if filled else Table(name, [], list)

    with_texts = {}
    for sheet in filled:
        try:
            table = _sheet_table(sheet, name, options.header, expected)
        except AffectoryError:
            continue
        if all(find_column(table, column) is not None for column in expected or ["text"]):
            with_texts[sheet.name] = table
    if len(with_texts) != 1:
        raise ChoiceNeededError(
            f"{name} has several sheets that could hold the texts.", "sheet", [sheet.name for sheet in filled]
        )
    chosen, table = with_texts.popitem()
    table.note(f"Read the sheet {chosen!r}, the only one with the text column. Name another with --sheet.")
    return table


def write_xlsx(path: Path, columns: Sequence[Column], batches: Iterable[Sequence[Sequence[Cell]]]) -> None:
    remedy = "Export it as CSV, JSON Lines or Parquet."
    with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = workbook.add_format({"bold": True})
        for index, column in enumerate(columns):
            sheet.set_column(index, index, 60 if column.name == "text" else max(12, min(len(column.name) + 2, 30)))
            sheet.write_string(0, index, column.name, bold)
        place = 0
        for batch in batches:
            for row in zip(*map(flat_cells, columns, batch, strict=True), strict=True):
                place += 1
                if place == MAX_SHEET_ROWS:
                    raise AffectoryError(
                        f"The table has more rows than an XLSX sheet can hold ({MAX_SHEET_ROWS:,}). {remedy}"
                    )
                for index, cell in enumerate(row):
                    if cell is None or cell == "":
                        continue
                    if type(cell) is bool:
                        sheet.write_boolean(place, index, cell)
                    elif type(cell) in (int, float) and abs(cell) < MAX_EXACT_INTEGER:
                        sheet.write_number(place, index, cell)
                    else:
                        text = cell_text(cell)
                        if len(text) > MAX_CELL_LENGTH // 2 and len(text.encode("utf-16-le")) // 2 > MAX_CELL_LENGTH:
                            raise AffectoryError(
                                f"Row {place + 1} has a text longer than an XLSX cell can hold ({MAX_CELL_LENGTH:,} "
                                f"characters). {remedy}"
                            )
                        sheet.write_string(place, index, text)
