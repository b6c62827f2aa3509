"""Adding, listing and removing lexicons."""

from pathlib import Path

from ..core.lexicon.published import HEADINGS, read_lexicon
from ..core.lexicon.shelf import lexicon_names, lexicon_path, open_lexicon, shelve
from ..storage.files.reading import open_table
from ..storage.files.table import ReadOptions
from ..values import AffectoryError, counted


def lexicon_rows() -> list[dict[str, object]]:
    return [
        {"Name": name, "Words": f"{len(own.words):,}", "Dimensions": ", ".join(own.dimensions), "Credit": own.credit}
        for name, own in ((name, open_lexicon(name)) for name in lexicon_names())
    ]


def add_lexicon(
    file: Path, reading: ReadOptions, name: str | None = None, scale: str | None = None, credit: str | None = None
) -> tuple[str, list[str]]:
    """Gives its name, and notes for the user."""
    with open_table(file, reading, HEADINGS) as table:
        read = read_lexicon(table, scale, credit)
    name, lexicon = shelve(read.lexicon, name or read.name or file.name.partition(".")[0]), read.lexicon
    ranges = ", ".join(dict.fromkeys(f"{own.low:g} to {own.high:g}" for own in read.scales))
    return name, [
        *table.notes,
        f"Added {name}: {counted(len(lexicon.words), 'word')}, rated from {ranges}. {lexicon.credit}.",
    ]


def remove_lexicon(name: str) -> None:
    from .projects import all_projects, open_database

    path = lexicon_path(name)
    if any(own.study.lexicon == name for own in all_projects(open_database())):
        raise AffectoryError(f"A project searches {name}. Choose another with `affectory setup --lexicon` first.")
    path.unlink()
