"""The one way in for files. The format follows the ending of the file's name."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...values import AffectoryError
from .decoding import TextFile
from .delimited import read_delimited
from .plain import lines_table, read_folder, read_zip
from .records import read_json, read_json_lines
from .table import MAX_ROWS, ReadOptions, Table, refuse_too_many_bytes, refuse_too_many_rows

ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".parquet", ".txt", ".zip", ".gz")
BLOCK = 1 << 20


def _unpack(path: Path, target: Path) -> Path:
    try:
        with gzip.open(path) as packed, target.open("wb") as unpacked:
            while block := packed.read(BLOCK):
                unpacked.write(block)
                refuse_too_many_bytes(f"Unpacked, {path.name}", unpacked.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise AffectoryError(f"{path.name} is not a whole gzip file. Download or pack it again.") from error
    return target


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(BLOCK), b""))


def _is_tabbed(file: TextFile) -> bool:
    """Excel saves its tab-separated and Unicode tables with the ending .txt."""
    lines = [line for _, line in zip(range(20), file.lines(), strict=False) if line.strip()]
    return sum("\t" in line.strip() for line in lines) * 2 > len(lines) > 1


def _read_text(file: TextFile, ending: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    if ending == ".json":
        return read_json(file, options.sheet)
    if ending in (".jsonl", ".ndjson"):
        table = read_json_lines(file)
    elif ending == ".txt" and (options.delimiter == "none" or not (options.delimiter or _is_tabbed(file))):
        table = lines_table(file.name, file.lines)
    else:
        table = read_delimited(file, options, expected, "," if ending == ".csv" else "\t")
    # Lines are quick to count, but only an upper bound: a text may span several.
    if _count_lines(file.path) > MAX_ROWS:
        rows = table.rows() if ending in (".csv", ".tsv") else filter(str.strip, file.lines())
        for count, _ in enumerate(rows, 1):
            if count > MAX_ROWS:
                refuse_too_many_rows(file.name, count)
    return table


def _read(path: Path, name: str, options: ReadOptions, expected: Sequence[str], stack: ExitStack) -> Table:
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise AffectoryError(f"Cannot tell the format of {name} from its ending. Use one of: {', '.join(ENDINGS)}.")
    refuse_too_many_bytes(name, path.stat().st_size)
    if ending == ".gz" and Path(path.stem).suffix.lower() != ".gz":
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        return _read(_unpack(path, folder / path.stem), name, options, expected, stack)
    if ending == ".zip":
        try:
            return read_zip(stack.enter_context(zipfile.ZipFile(path)), name, options.encoding)
        except zipfile.BadZipFile as error:
            raise AffectoryError(f"{name} is not a whole zip file. Download or pack it again.") from error
    # The libraries for these two are slow to import, and most files need neither.
    if ending == ".parquet":
        from .parquet import read_parquet

        return read_parquet(path, name)
    if ending in (".xlsx", ".xls", ".ods"):
        from .xlsx import read_xlsx

        return read_xlsx(path, name, options, expected)
    return _read_text(TextFile(path, name, options.encoding), ending, options, expected)


@contextmanager
def open_table(path: Path, options: ReadOptions | None = None, expected: Sequence[str | None] = ()) -> Iterator[Table]:
    """`expected` are column names that the user gave."""
    options = options or ReadOptions()
    if not path.exists():
        raise AffectoryError(f"There is no file {path}. Check its name and folder.")
    with ExitStack() as stack:
        if path.is_dir():
            yield read_folder(path, options.encoding)
        else:
            yield _read(path, path.name, options, [name for name in expected if name], stack)
