"""The EMD paper's promise: VAD and the user's own emotions, from a file that has only category labels."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..core.lexicon.placing import Place, place_label
from ..core.lexicon.shelf import open_lexicon
from ..core.models.folder import ModelFolder
from ..core.training.corpora import Corpus, Split
from ..core.training.recipe import Recipe, Variation, load_recipe
from ..storage.files.columns import find_column, require_column, text_column
from ..storage.files.table import Cell, Table, cell_text
from ..values import DIMENSIONS, MAX_EMOTIONS, AffectoryError, ChoiceNeededError, EmotionSet, Progress, Scales, counted
from .texts import has_text, same_text, texts_of

LABEL_NAMES = ("emotions", "emotion", "labels", "label", "category", "categories", "class")
FEWEST_TEXTS = 30
DEV_SHARE, MOST_DEV = 0.1, 2000
_YES_OR_NO = {"1": True, "1.0": True, "1,0": True, "true": True, "0": False, "0.0": False, "0,0": False, "false": False}


def _labels_in(cell: Cell) -> list[str]:
    """From a list, or from names between bars, commas or semicolons, which may be a list written out."""
    parts = re.split(r"[|,;]", ",".join(map(cell_text, cell)) if isinstance(cell, list) else cell_text(cell))
    return [name for part in parts if (name := normalize("NFKC", part).strip().strip("[]'\". ").lower())]


def _label_columns(table: Table, text: int, named: str | None) -> int | list[int]:
    """One column of labels, or a column of 0 and 1 for each emotion."""
    if named is not None:
        return require_column(table, named, "label_column")
    others = [i for i in range(len(table.names)) if i != text]
    if known := [i for name in LABEL_NAMES if (i := find_column(table, name)) is not None and i != text]:
        return known[0]
    flags = [i for i in others if {cell_text(own).strip().lower() for own in table.sample.cells[i]} <= set(_YES_OR_NO)]
    if len(flags) > 1:
        return flags
    if not others:
        raise AffectoryError(f"{table.name} has only texts. Add a column of labels.")
    if len(others) > 1:
        raise ChoiceNeededError(
            f"Cannot tell which column of {table.name} has the labels.",
            "label_column",
            [table.names[i] for i in others],
        )
    return others[0]


def _flagged(table: Table, place: int, cells: Mapping[int, Cell]) -> list[str]:
    flags = {
        table.names[i].strip().lower(): _YES_OR_NO.get(cell_text(cell).strip().lower()) for i, cell in cells.items()
    }
    if odd := [name for name, own in flags.items() if own is None]:
        raise AffectoryError(f"{table.at(place)} has neither 0 nor 1 under {odd[0]}. Correct it, or remove the row.")
    return [name for name, own in flags.items() if own]


def _names_for(found: Iterable[str], emotions: str | None, source: str) -> dict[str, str]:
    """Labels that are numbers count through `emotions`."""
    labels, names = sorted(found), EmotionSet.parse(emotions).names if emotions else ()
    if not all(own.isdecimal() for own in labels):
        if names and (stray := set(labels) - set(names)):
            raise AffectoryError(
                f"{source} has the label {min(stray)!r}, which --emotions lacks. Add it, or leave that out."
            )
        return {own: own for own in labels}
    low, high = min(map(int, labels)), max(map(int, labels))
    if low > 1 or high - low + 1 != len(names):
        raise AffectoryError(
            f"The labels in {source} are the numbers {low} to {high}. Name each, in order, with --emotions."
        )
    return {own: names[int(own) - low] for own in labels}


def read_labelled(table: Table, text_name: str | None, label_name: str | None, emotions: str | None) -> Corpus:
    text = text_column(table, text_name)
    columns, texts, labels, left_out = _label_columns(table, text, label_name), [], [], 0
    for batch in table.batches():
        for row, (place, own) in enumerate(zip(batch.places, texts_of(table, batch, text), strict=True)):
            if isinstance(columns, int):
                named = _labels_in(batch.cells[columns][row])
            else:
                named = _flagged(table, place, {i: batch.cells[i][row] for i in columns})
            # An empty cell is a text that nobody labelled. A row of zeros is one with no emotion.
            if has_text(own) and (named or not isinstance(columns, int)):
                texts.append(own)
                labels.append(named)
            else:
                left_out += 1
    if left_out:
        table.note(f"Left out {counted(left_out, 'row')} with no text or no label.")
    counts = Counter(name for own in labels for name in own)
    if len(set(texts)) < FEWEST_TEXTS or not 2 <= len(counts) <= MAX_EMOTIONS:
        raise AffectoryError(
            f"Training takes {FEWEST_TEXTS} texts and 2 to {MAX_EMOTIONS} labels, and {table.name} has "
            f"{len(set(texts)):,} and {len(counts):,}. Add more, or check --text-column and --label-column."
        )
    names = _names_for(counts, emotions, table.name)
    named_rows = [{names[own] for own in row} for row in labels]
    votes = pd.DataFrame({name: [name in row for row in named_rows] for name in sorted(set(names.values()))})
    return Corpus.of_labels(texts, votes, multi_label=any(len(row) != 1 for row in named_rows))


def parse_places(written: Iterable[str]) -> dict[str, list[float]]:
    try:
        pairs = (own.rpartition("=") for own in written)
        return {name.strip().lower(): [float(own) for own in point.split(",")] for name, _, point in pairs}
    except ValueError:
        raise AffectoryError("Cannot read --place. Write LABEL=V,A,D, such as bored=3,1.5,4.") from None


def places_of(
    corpus: Corpus, lexicon: str | None, moved: Mapping[str, list[float]], scales: Scales
) -> dict[str, Place]:
    places = {name: place_label(name, open_lexicon(lexicon)) for name in corpus.emotions}
    for name, point in moved.items():
        if name not in places:
            raise AffectoryError(f"The file has no label {name!r} to place. It has: {', '.join(places)}.")
        if len(point) != len(DIMENSIONS) or any(own not in scale for own, scale in zip(point, scales, strict=True)):
            raise AffectoryError(f"The place of {name!r} needs a valence, arousal and dominance on {scales.brief()}.")
        places[name] = Place(scales.to_unit(np.array(point)), "you")
    return places


def place_rows(corpus: Corpus, places: Mapping[str, Place], scales: Scales) -> list[dict[str, object]]:
    return [
        {
            "label": name,
            "texts": int(count),
            **dict(zip(DIMENSIONS, scales.from_unit(places[name].point).round(2).tolist(), strict=True)),
            "placed by": places[name].source,
        }
        for name, count in zip(corpus.emotions, corpus.votes.sum(0), strict=True)
    ]


def own_recipe(places: Mapping[str, Place], **variation: Any) -> Recipe:
    """The bundled encoder knows emotions already, and needs only its top layers trained. Another needs them all."""
    recipe = load_recipe("own-emotions-anew" if variation.get("encoder") else "own-emotions", Variation(**variation))
    points = {name: tuple(own.point.astype(float).round(4).tolist()) for name, own in places.items()}
    return recipe.model_copy(update={"name": "own-emotions", "places": points})


def train_on(corpus: Corpus, recipe: Recipe, output: Path, device: str, progress: Progress) -> ModelFolder:
    """A tenth of the texts set the thresholds, where a text can have several labels."""
    from ..core.training.run import run_recipe

    hashes = np.array([same_text(text) for text in corpus.texts])
    distinct = np.unique(hashes)
    is_dev = np.isin(hashes, distinct[: min(int(len(distinct) * DEV_SHARE), MOST_DEV) * corpus.multi_label])

    def load(name: str, split: Split) -> Corpus:
        return corpus.take(np.flatnonzero(is_dev == (split == "dev")))

    return run_recipe(recipe, output, load, device, progress, learnt_texts=tuple(distinct.tolist()))
