"""The papers' tables: which runs make each row, and what the paper reports for it."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...values import AffectoryError
from ..models.architecture import Settings


class Row(Settings):
    title: str
    recipe: str
    """`bundled` is the model as it ships, with no training."""
    corpus: str | None = None
    lexicon: str | None = None
    encoder: str | None = None
    """Such a row is about that encoder, and so has no run with the small one."""
    share: float | None = None
    small: dict[str, Any] = Field(default_factory=dict)
    """What the row changes in its recipe's small settings."""
    tested_on: str
    naming: Literal["model", "lexicon", "stretched"] = "model"
    """The last two rank the labels by their distance in VAD space, as it is or after Park et al.'s min-max."""
    paper: tuple[float, ...] = ()
    """For the table's measures, in order. NaN where the paper gives none."""


class PaperTable(Settings):
    title: str
    about: str
    measures: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...] = ()
    """Emotions whose confusion is shown."""
    rows: tuple[Row, ...]


@cache
def paper_tables() -> dict[str, PaperTable]:
    written = tomllib.loads(Path(__file__).with_name("tables.toml").read_text(encoding="utf-8"))
    return {name: PaperTable.model_validate(table) for name, table in written.items()}


def table_named(name: str) -> PaperTable:
    if name not in paper_tables():
        raise AffectoryError(f"There is no table {name!r}. Choose from: {', '.join(paper_tables())}.")
    return paper_tables()[name]
