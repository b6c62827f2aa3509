"""JSON and JSON Lines. Nested objects become columns with dotted names."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import IO, Any

import msgspec

from ...values import AffectoryError, ChoiceNeededError
from .decoding import TextFile
from .label_studio import is_label_studio_export, label_studio_records
from .table import Cell, Column, NumberedRow, Table, refuse_too_many_rows

NumberedRecord = tuple[int, Any]
MAX_COLUMNS = 16_384
_ENCODER = msgspec.json.Encoder()


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Cell]]:
    for key, value in record.items():
        if isinstance(value, dict) and value and not any(other.startswith(f"{key}.") for other in record):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def records_table(name: str, unit: str, records: Callable[[], Iterable[NumberedRecord]]) -> Table:
    names: list[str] = []

    def rows() -> Iterator[NumberedRow]:
        for place, record in records():
            if not isinstance(record, dict):
                record = {"text": record}
            elif dict in map(type, record.values()):
                record = dict(_flattened(record))
            if list(record) == names:
                yield place, list(record.values())
                continue
            if new := record.keys() - names:
                names.extend(key for key in record if key in new)
                table.columns.extend(Column(key) for key in names[len(table.columns) :])
                if len(names) > MAX_COLUMNS:
                    raise AffectoryError(
                        f"{name} has over {MAX_COLUMNS:,} different keys. Keep the ones that you need."
                    )
            yield place, [record.get(key) for key in names]

    table = Table(name, [], rows, unit)
    return table


def _parse(text: str, name: str, line: int, note: Callable[[str], None]) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        pass
    # What Python and JavaScript write is not always strict JSON: it may hold NaN, or half of an emoji.
    try:
        written = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False, allow_nan=False)
    except json.JSONDecodeError as error:
        raise AffectoryError(
            f"{name}, line {line + error.lineno - 1} is not valid JSON: {error.msg} at column {error.colno}. "
            "Fix that line."
        ) from None
    except RecursionError, ValueError:
        raise AffectoryError(
            f"{name}, line {line} is nested too deeply or has too large a number. Fix that line."
        ) from None
    whole = written.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if whole != written:
        where = name if "\n" in text else f"{name}, line {line}"
        note(f"{where} has half of an emoji (a lone surrogate). It is now the mark \ufffd.")
    return json.loads(whole)


def read_json_lines(file: TextFile) -> Table:
    def records() -> Iterator[NumberedRecord]:
        for place, line in enumerate(file.lines(), 1):
            if line := line.strip():
                yield place, _parse(line, file.name, place, table.note)

    table = records_table(file.name, "line", records)
    return table


def _lists_of_records(document: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: value for key, value in _flattened(document) if isinstance(value, list) and value}


def _records_in(document: Any, name: str, sheet: str | None, notes: list[str]) -> list[Any]:
    """The records of a list, of pandas' orientations, of a map from ids, or of a list inside an object."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    lists = _lists_of_records(document)
    if not lists and values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for value in values for key in value):
            rows = dict.fromkeys(key for value in values for key in value)
            return [{column: value.get(row) for column, value in document.items()} for row in rows]
        return [{"key" if "id" in value else "id": key, **value} for key, value in document.items()]
    tables = {key: value for key, value in lists.items() if isinstance(value[0], dict)}
    if not tables and len(lists) == len(document) and len({len(value) for value in lists.values()}) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    choices = tables or lists
    if sheet is None and (not choices or isinstance(document.get("text"), str)):
        return [document]
    if sheet is None and len(choices) == 1:
        sheet = next(iter(choices))
    if sheet not in lists:
        raise ChoiceNeededError(f"{name} holds several lists, and one must be chosen.", "sheet", list(choices))
    notes.append(f"Read the list {sheet!r} in {name}.")
    return lists[sheet]


def _is_json_lines(file: TextFile) -> bool:
    """Exports often carry the ending .json with an object a line."""
    with file.path.open("rb") as start:
        if b"\n" not in (head := start.read(1 << 20)) or b"}" not in head.partition(b"\n")[0]:
            return False
    lines = (line.strip() for line in file.lines() if line.strip())
    return next(lines, "")[:1] == "{" and next(lines, "")[:1] == "{"


def read_json(file: TextFile, sheet: str | None) -> Table:
    if _is_json_lines(file):
        return read_json_lines(file)
    notes: list[str] = []
    records = _records_in(_parse(file.read().rstrip() or "[]", file.name, 1, notes.append), file.name, sheet, notes)
    refuse_too_many_rows(file.name, len(records))
    from_label_studio = is_label_studio_export(records)
    numbered = label_studio_records(records, notes) if from_label_studio else list(enumerate(records, 1))
    table = records_table(file.name, "record", lambda: numbered)
    table.holds_ratings = from_label_studio and any(task.get("annotations") for task in records)
    table.notes += notes
    return table


def json_lines(names: Sequence[str], cells: Sequence[Sequence[Cell]]) -> bytes:
    """An object for each row. `cells` goes column by column."""
    return _ENCODER.encode_lines(map(dict, map(zip, repeat(names), zip(*cells, strict=True))))


def write_json(
    file: IO[bytes], columns: Sequence[Column], batches: Iterable[Sequence[Sequence[Cell]]], *, lines: bool
) -> None:
    opening = b"[\n"
    for batch in batches:
        written = json_lines([column.name for column in columns], batch)
        file.write(written if lines else opening + written[:-1].replace(b"\n", b",\n"))
        opening = b",\n"
    if not lines:
        file.write(b"[]\n" if opening == b"[\n" else b"\n]\n")
