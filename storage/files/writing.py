"""The one way out for tables. The format follows the ending of the file's name."""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...values import AffectoryError, counted
from .delimited import write_delimited
from .records import write_json
from .table import Cell, Column

ENDINGS = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """Gives a draft's path. The draft, a file or a folder, takes the place of `path` only once it is finished."""
    if not path.resolve().parent.is_dir():
        raise AffectoryError(f"There is no folder {path.parent}. Make it, or name another place.")
    with tempfile.TemporaryDirectory(prefix=".affectory-", dir=path.resolve().parent) as folder:
        draft = Path(folder) / path.resolve().name
        yield draft
        if draft.is_dir() and path.is_dir():
            for part in draft.iterdir():
                part.replace(path / part.name)
        else:
            draft.replace(path.resolve())


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """A draft folder. Its files go into the folder `path`, or into a zip if `path` ends so."""
    if path.suffix.lower() in ENDINGS or (path.is_file() and path.suffix.lower() != ".zip"):
        raise AffectoryError(f"This layout is several files. Name a folder or a .zip, not {path.name}.")
    with whole_or_nothing(path) as draft:
        zipped = path.suffix.lower() == ".zip"
        folder = draft.with_suffix(".parts") if zipped else draft
        folder.mkdir()
        yield folder
        taken = {part.name: (path / part.name).exists() for part in folder.iterdir()}
        # An earlier export has all of these names. A folder with only some of them is someone's own.
        if any(taken.values()) and not all(taken.values()):
            raise AffectoryError(f"{path} already holds a {max(taken, key=taken.__getitem__)}. Name a new folder.")
        if zipped:
            Path(shutil.make_archive(str(folder), "zip", folder)).replace(draft)


def check_ending(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in ENDINGS:
        raise AffectoryError(
            f"Cannot tell the format of {path.name} from its ending. Use one of: {', '.join(ENDINGS)}."
        )


def write_table(
    path: Path | None, columns: Sequence[Column], batches: Iterable[Sequence[Sequence[Cell]]], *, exact: bool = False
) -> list[str]:
    """Batches go column by column. With no path, CSV goes to standard output. Gives notes for the user."""
    check_ending(path)
    apostrophes = 0
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        apostrophes = write_delimited(sys.stdout, columns, batches, ",", exact=exact)
    else:
        ending = path.suffix.lower()
        with whole_or_nothing(path) as draft:
            if ending in (".csv", ".tsv"):
                with draft.open("w", encoding="utf-8", newline="") as text:
                    apostrophes = write_delimited(
                        text, columns, batches, "," if ending == ".csv" else "\t", exact=exact
                    )
            elif ending == ".parquet":
                from .parquet import write_parquet

                write_parquet(draft, columns, batches)
            elif ending == ".xlsx":
                from .xlsx import write_xlsx

                write_xlsx(draft, columns, batches)
            else:
                with draft.open("wb") as file:
                    write_json(file, columns, batches, lines=ending == ".jsonl")
    if not apostrophes:
        return []
    return [
        f"{counted(apostrophes, 'cell')} got a leading apostrophe, so that no spreadsheet runs them as formulas. "
        "--exact turns this off."
    ]
