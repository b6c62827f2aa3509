"""Parquet. A column keeps its Arrow type from import to export."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ...values import AffectoryError
from .table import Cell, Column, NumberedRow, Table, cell_text, refuse_too_many_bytes, refuse_too_many_rows

_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "list": pa.list_(pa.string()),
    "names": pa.list_(pa.string()),
    "mixed": pa.string(),
    "empty": pa.string(),
}
_ARROW = "arrow:"
ROWS_A_READ = 256
ROWS_A_GROUP = 50_000
BYTES_A_GROUP = 1 << 26


def _kind(arrow_type: pa.DataType) -> str:
    if pa.types.is_dictionary(arrow_type):
        return _kind(arrow_type.value_type)
    if pa.types.is_large_string(arrow_type) or pa.types.is_binary(arrow_type):
        return "text"
    known = next((kind for kind, own in _TYPES.items() if own == arrow_type), None)
    return known or _ARROW + base64.b64encode(pa.schema([("", arrow_type)]).serialize()).decode()


def _arrow_type(kind: str) -> pa.DataType:
    if kind in _TYPES:
        return _TYPES[kind]
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(kind.removeprefix(_ARROW))))[0].type


def _cells(array: pa.Array) -> list[Cell]:
    if pa.types.is_duration(array.type):
        return array.cast(pa.int64()).to_pylist()
    if pa.types.is_temporal(array.type) or pa.types.is_decimal(array.type):
        return array.cast(pa.string()).to_pylist()
    if pa.types.is_floating(array.type):
        return [None if cell != cell else cell for cell in array.to_pylist()]
    if pa.types.is_binary(array.type):
        return [cell and cell.decode("utf-8", "backslashreplace") for cell in array.to_pylist()]
    return msgspec.to_builtins(array.to_pylist()) if pa.types.is_nested(array.type) else array.to_pylist()


def _flat(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def read_parquet(path: Path, name: str) -> Table:
    damaged = AffectoryError(f"{name} is not a whole Parquet file. Save or copy it again.")
    try:
        with pq.ParquetFile(path) as file:
            metadata, schema = file.metadata, _flat(file.schema_arrow.empty_table()).schema
    except (pa.ArrowException, OSError) as error:
        raise damaged from error
    refuse_too_many_rows(name, metadata.num_rows)
    refuse_too_many_bytes(name, sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)))

    def rows() -> Iterator[NumberedRow]:
        place, size = 1, 0
        try:
            with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                for batch in file.iter_batches(ROWS_A_READ, use_threads=False):
                    # The file's own sizes do not count the repeats of a value.
                    refuse_too_many_bytes(name, size := size + batch.nbytes)
                    yield from enumerate(zip(*map(_cells, _flat(pa.table(batch)).columns), strict=True), place)
                    place += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise damaged from error

    return Table(name, [Column(field.name, _kind(field.type)) for field in schema], rows, "row", kinds_known=True)


def _array(column: Column, arrow_type: pa.DataType, cells: Sequence[Cell]) -> pa.Array:
    if column.kind == "mixed":
        cells = [None if cell is None else cell_text(cell) for cell in cells]
    elif column.kind == "number":
        cells = [None if cell is None else float(cell) for cell in cells]
    elif pa.types.is_time(arrow_type):
        return (
            pa.array([cell and f"1970-01-01 {cell}" for cell in cells], pa.string())
            .cast(pa.timestamp("ns"))
            .cast(arrow_type)
        )
    elif pa.types.is_map(arrow_type):
        cells = [cell and list(map(tuple, cell)) for cell in cells]
    try:
        return pa.array(cells, arrow_type)
    except pa.ArrowException, TypeError:
        # Dates and decimals travel as text.
        return pa.array(cells).cast(arrow_type)


def write_parquet(path: Path, columns: Sequence[Column], batches: Iterable[Sequence[Sequence[Cell]]]) -> None:
    schema = pa.schema([(column.name, _arrow_type(column.kind)) for column in columns])
    with pq.ParquetWriter(path, schema) as writer:
        group = schema.empty_table()
        for batch in batches:
            arrays = list(map(_array, columns, schema.types, batch, strict=True))
            group = pa.concat_tables([group, pa.table(arrays, schema=schema)])
            if len(group) >= ROWS_A_GROUP or group.get_total_buffer_size() >= BYTES_A_GROUP:
                writer.write_table(group)
                group = schema.empty_table()
        if len(group):
            writer.write_table(group)
