"""Finding columns by name, and guessing the one that holds the texts."""

import re
from collections.abc import Sequence

from ...values import ChoiceNeededError
from .table import Cell, Table, cell_texts

TEXT_NAMES = (
    *("text", "fulltext", "sentence", "utterance", "tweet", "tweettext", "content", "body", "message", "comment"),
    *("review", "post", "response", "answer", "texts", "sentences", "tweets", "comments", "responses", "word"),
)
CLEAR_LEAD = 2


def name_key(name: str) -> str:
    """Names match whatever their letter case, spaces and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", name).casefold()


def find_column(table: Table, name: str) -> int | None:
    if name in table.names:
        return table.names.index(name)
    return next((i for i, own in enumerate(table.names) if name_key(own) == name_key(name)), None)


def require_column(table: Table, name: str, option: str) -> int:
    index = find_column(table, name)
    if index is None:
        raise ChoiceNeededError(f"{table.name} has no column {name!r}.", option, table.names)
    return index


def _wordiness(cells: Sequence[Cell]) -> int:
    """The words in a column's distinct cells. Labels repeat, and ids and dates have few words."""
    texts = {text for cell in cells for text in cell_texts(cell if isinstance(cell, list) else [cell])}
    words = (word for text in texts for word in text[:2000].split())
    return sum(
        1 + len(word) // 12 * (not word.isascii()) for word in words if word[0].isalpha() and not re.search(r"\d", word)
    )


def text_column(table: Table, named: str | None) -> int:
    sample = table.sample
    if named is not None:
        return require_column(table, named, "text_column")
    if (plain := find_column(table, "text")) is not None:
        return plain
    wordiness = [_wordiness(cells) for cells in sample.cells]
    ranked = sorted(range(len(wordiness)), key=lambda i: -wordiness[i])
    rivals = [i for i in ranked if wordiness[i] * CLEAR_LEAD >= wordiness[ranked[0]]]
    well_named = [i for i in ranked if name_key(table.names[i].rpartition(".")[2]) in TEXT_NAMES and wordiness[i]]
    # A column's name outweighs a longer rival, but not one that holds nearly all of the words.
    if plausible := [i for i in well_named if wordiness[i] * 10 >= wordiness[ranked[0]]]:
        rivals = [i for i in plausible if wordiness[i] * CLEAR_LEAD >= wordiness[plausible[0]]]
    if len(rivals) > 1:
        cause = f"More than one column of {table.name} could hold the texts."
        raise ChoiceNeededError(cause, "text_column", [table.names[i] for i in rivals])
    return rivals[0]
