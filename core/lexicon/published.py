"""Lexicons, read as their authors publish them, and the user's own tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...storage.files.columns import name_key
from ...storage.files.table import Table, cell_texts
from ...values import DIMENSIONS, AffectoryError, ChoiceNeededError, Floats, Scale, Scales, counted
from .lexicon import Lexicon, built_in_lexicon, quoted_places

WORD_NAMES = ("word", "words", "term", "lemma", "description")
_DIMENSION_NAMES = (
    ("valence", "v", "val", "v.mean.sum", "valencemean"),
    ("arousal", "a", "arou", "a.mean.sum", "arousalmean"),
    ("dominance", "d", "dom", "d.mean.sum", "dominancemean"),
)
HEADINGS = (*WORD_NAMES, *DIMENSIONS)
USUAL_RANGES = ("0..1", "-1..1", "1..5", "1..7", "1..9", "-4..4", "0..100")
_GLOSS = re.compile(r"\s*\(.*\)$")


@dataclass(frozen=True)
class Publication:
    name: str
    credit: str
    scale: str


NRC_VAD = Publication("nrc-vad", "NRC VAD Lexicon v1, National Research Council Canada (Mohammad 2018)", "0..1")
NRC_VAD_2 = Publication("nrc-vad-2", "NRC VAD Lexicon v2, National Research Council Canada (Mohammad 2025)", "-1..1")
NRC_EIL = Publication(
    "nrc-eil", "NRC Emotion Intensity Lexicon, National Research Council Canada (Mohammad 2018)", "0..1"
)
WARRINER = Publication("warriner", "Warriner, Kuperman & Brysbaert 2013", "1..9")
GLASGOW = Publication("glasgow", "The Glasgow Norms (Scott et al. 2019)", "1..9")


@dataclass(frozen=True)
class Reading:
    lexicon: Lexicon
    name: str | None
    """Where it is a known publication."""
    scales: Scales


def _rows(table: Table) -> Iterator[tuple[int, list[str]]]:
    for batch in table.batches():
        cells = ([cell.strip() for cell in cell_texts(row)] for row in zip(*batch.cells, strict=True))
        yield from zip(batch.places, cells, strict=True)


def _number(table: Table, place: int, cell: str) -> float:
    try:
        if np.isfinite(number := float(cell.replace(",", "."))):
            return number
    except ValueError:
        pass
    raise AffectoryError(f"{table.at(place)} has {cell!r} where a rating belongs. Correct it, or remove the row.")


def _find(table: Table, names: Sequence[str]) -> int | None:
    return next((i for name in names for i, own in enumerate(table.names) if name_key(own) == name), None)


def _rating_columns(table: Table) -> tuple[int, list[int]] | None:
    found = [column for names in _DIMENSION_NAMES if (column := _find(table, names)) is not None]
    if len(found) == len(DIMENSIONS) < len(table.names):
        word = _find(table, WORD_NAMES)
        return next(i for i in range(4) if i not in found) if word is None else word, found
    # One release of NRC-VAD has no header.
    return (0, [1, 2, 3]) if table.names == [f"column_{i}" for i in range(1, 5)] else None


def _ratings(table: Table, word: int, columns: list[int]) -> dict[str, Floats]:
    """A word's own rating, else the mean of its senses, which Glasgow writes as "bank (river)"."""
    plain: dict[str, list[list[float]]] = defaultdict(list)
    senses: dict[str, list[list[float]]] = defaultdict(list)
    for place, row in _rows(table):
        # Glasgow's second header row has no word, and M under each dimension.
        if (written := row[word].lower()) or row[columns[0]] not in ("", "M"):
            if not (bare := _GLOSS.sub("", written) or written):
                raise AffectoryError(f"{table.at(place)} has ratings and no word. Add it, or remove the row.")
            (plain if bare == written else senses)[bare].append([_number(table, place, row[i]) for i in columns])
    if repeated := sum(len(own) > 1 for own in plain.values()):
        table.note(f"{counted(repeated, 'word')} with several rows got the mean of them.")
    return {name: np.array(own[0]) if len(own) == 1 else np.mean(own, 0) for name, own in (senses | plain).items()}


def _intensities(table: Table) -> tuple[dict[str, Floats], tuple[str, ...]]:
    """From rows of a word, an emotion and a score. Releases of NRC-EIL differ in the order of the last two."""
    first = [cell_texts(cells)[0].strip().lower() for cells in table.sample.cells]
    if len(first) != 3 or not quoted_places().keys() & first[1:]:
        raise AffectoryError(
            f"{table.name} is not a lexicon. It needs the columns word, valence, arousal and dominance, "
            "or word, emotion and intensity."
        )
    emotion, score = (1, 2) if first[1] in quoted_places() else (2, 1)
    rows = [(row[0].lower(), row[emotion].lower(), _number(table, place, row[score])) for place, row in _rows(table)]
    emotions = tuple(sorted({name for _, name, _ in rows}))
    words: dict[str, Floats] = defaultdict(lambda: np.zeros(len(emotions)))
    for word, name, value in rows:
        words[word][emotions.index(name)] = value
    return words, emotions


def _publication(table: Table, words: dict[str, Floats], dimensions: tuple[str, ...]) -> Publication | None:
    """Told by its columns, or by its size and a rating that it is known to have."""
    if dimensions != DIMENSIONS:
        return NRC_EIL if len(dimensions) == 8 and len(words) > 5000 else None
    if _find(table, ["v.mean.sum"]) is not None:
        return WARRINER
    if _find(table, ["length"]) is not None and _find(table, ["aoa"]) is not None:
        return GLASGOW
    if len(words) > 19_000 and "joy" in words:
        joy = np.array(quoted_places()["joy"])
        if np.allclose(words["joy"], joy, atol=2e-3):
            return NRC_VAD
        if np.allclose(words["joy"], joy * 2 - 1, atol=2e-3) or "nrc-vad-lexicon-v2" in table.name.lower():
            return NRC_VAD_2
    return None


def _own_range(table: Table, values: Floats) -> str:
    """The one usual range that the ratings fill."""
    low, high = float(values.min()), float(values.max())
    holding = [own for own in USUAL_RANGES if low in (scale := Scale.parse(own)) and high in scale]
    filled = [own for own in holding if np.ptp(Scale.parse(own).to_unit([low, high])) > 0.75]
    if len(filled) != 1:
        cause = f"The ratings in {table.name} run from {low:g} to {high:g}, which does not tell their scale."
        raise ChoiceNeededError(cause, "scale", holding or [f"{np.floor(low):g}..{np.ceil(high):g}"])
    return filled[0]


def read_lexicon(table: Table, scale: str | None = None, credit: str | None = None) -> Reading:
    columns = table.sample and _rating_columns(table)
    words, dimensions = (_ratings(table, *columns), DIMENSIONS) if columns else _intensities(table)
    if not words:
        raise AffectoryError(f"{table.name} has no words. Check that it is the right file.")
    values, known = np.array(list(words.values())), _publication(table, words, dimensions)
    scales = Scales.parse(scale or (known.scale if known else _own_range(table, values) if columns else "0..1"))
    points = scales.to_unit(values) if columns else scales.valence.to_unit(values)
    if (outside := ((points < 0) | (points > 1)).any(1)).any():
        word = list(words)[outside.argmax()]
        raise AffectoryError(f"In {table.name}, {word!r} lies outside {scales.brief()}. Name the range with --scale.")
    credit = credit or (known.credit if known else f"The table {table.name}")
    lexicon = Lexicon(credit, tuple(words), points.astype(np.float32), built_in_lexicon().feeling_words, dimensions)
    return Reading(lexicon, known.name if known else None, scales)
