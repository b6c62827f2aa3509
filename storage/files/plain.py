"""Plain text: a text a line, or a text a file in a folder or zip."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from ...values import MAX_TEXT_LENGTH, AffectoryError, counted
from .decoding import decoded, encoding_of
from .table import Column, NumberedRow, Table, refuse_too_many_bytes, refuse_too_many_rows

MAX_TEXT_BYTES = 4 * MAX_TEXT_LENGTH + 4


def lines_table(name: str, lines: Callable[[], Iterable[str]]) -> Table:
    def rows() -> Iterator[NumberedRow]:
        return ((place, [line.rstrip("\r\n")]) for place, line in enumerate(lines(), 1) if line.strip())

    return Table(name, [Column("text")], rows)


def is_hidden(path: PurePath) -> bool:
    """Or left behind by macOS's archiver, or by an open Office file."""
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)


def _files_table(
    name: str, sizes: Mapping[str, int], open_file: Callable[[str], IO[bytes]], encoding: str | None
) -> Table:
    visible = [own for own in sizes if not is_hidden(PurePosixPath(own))]
    texts = sorted(own for own in visible if own.lower().endswith(".txt"))
    if not texts:
        raise AffectoryError(f"{name} holds no .txt files. If it holds a table, name that file itself.")
    refuse_too_many_rows(name, len(texts))
    refuse_too_many_bytes(name, sum(sizes[own] for own in texts))

    def rows() -> Iterator[NumberedRow]:
        for place, own in enumerate(texts, 1):
            if sizes[own] > MAX_TEXT_BYTES:
                raise AffectoryError(
                    f"{own} in {name} is longer than the limit of {MAX_TEXT_LENGTH:,} characters. Split it."
                )
            try:
                with open_file(own) as file:
                    data = file.read(MAX_TEXT_BYTES)
            except (zipfile.BadZipFile, RuntimeError) as error:
                raise AffectoryError(
                    f"{own} in {name} is damaged or locked by a password. Unpack the zip first."
                ) from error
            with decoded(io.BytesIO(data), own, encoding_of(io.BytesIO(data), own, encoding)) as text:
                yield place, [own, text.read().replace("\r\n", "\n").replace("\r", "\n").strip()]

    table = Table(name, [Column("id"), Column("text")], rows, "file")
    if len(visible) > len(texts):
        table.note(f"Left out {counted(len(visible) - len(texts), 'file')} without the ending .txt.")
    return table


def read_folder(path: Path, encoding: str | None) -> Table:
    sizes = {own.relative_to(path).as_posix(): own.stat().st_size for own in path.rglob("*") if own.is_file()}
    return _files_table(path.resolve().name, sizes, lambda own: (path / own).open("rb"), encoding)


def read_zip(archive: zipfile.ZipFile, name: str, encoding: str | None) -> Table:
    """Ids leave out a folder that holds everything, so that a folder and its zip give the same items."""
    parts = {part.filename: part for part in archive.infolist() if not part.is_dir()}
    tops = {own.partition("/")[0] + "/" for own in parts if not own.startswith(("__MACOSX", "."))}
    top = tops.pop() if len(tops) == 1 else ""
    parts = {own.removeprefix(top): part for own, part in parts.items()}
    return _files_table(
        name, {own: part.file_size for own, part in parts.items()}, lambda own: archive.open(parts[own]), encoding
    )
