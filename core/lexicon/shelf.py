"""The lexicons that the user has added. They are files in the data folder, and need no database."""

import re
from functools import lru_cache
from pathlib import Path

from ...storage.files.writing import whole_or_nothing
from ...storage.home import home_folder
from ...values import AffectoryError
from .lexicon import Lexicon, built_in_lexicon

BUILT_IN_NAME = "built-in"
PUBLISHED_AT = {
    "nrc-vad": "saifmohammad.com/WebPages/nrc-vad.html",
    "nrc-eil": "saifmohammad.com/WebPages/lexicons.html",
}


def shelf() -> Path:
    return home_folder() / "lexicons"


def lexicon_names() -> list[str]:
    return [BUILT_IN_NAME, *sorted(path.stem for path in shelf().glob("*.json"))]


@lru_cache(maxsize=4)
def _loaded(path: Path, written_at: int) -> Lexicon:
    return Lexicon.load(path)


def lexicon_path(name: str) -> Path:
    if name not in lexicon_names()[1:]:
        source = f"Get it from {PUBLISHED_AT[name]}, and add" if name in PUBLISHED_AT else "Add"
        raise AffectoryError(
            f"There is no added lexicon {name!r}. {source} it with `affectory lexicon add FILE`, "
            f"or use one of: {', '.join(lexicon_names())}."
        )
    return shelf() / f"{name}.json"


def open_lexicon(name: str | None) -> Lexicon:
    if name in (None, BUILT_IN_NAME):
        return built_in_lexicon()
    path = lexicon_path(str(name))
    return _loaded(path, path.stat().st_mtime_ns)


def shelve(lexicon: Lexicon, name: str) -> str:
    """Gives its name there, which is safe as a file's."""
    name = re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:60] or "lexicon"
    if name in lexicon_names():
        raise AffectoryError(f"There is a lexicon called {name} already. Remove it first, or choose another --name.")
    shelf().mkdir(parents=True, exist_ok=True)
    with whole_or_nothing(shelf() / f"{name}.json") as draft:
        lexicon.save(draft)
    return name
