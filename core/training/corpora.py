"""Rated corpora, read in their published form."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...values import DIMENSIONS, AffectoryError, Floats
from .feelings import feeling_sentences

Split = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Corpus:
    """Texts with `vad` on the corpus's own scale (NaN where not rated) and a 0/1 `votes` column an emotion."""

    texts: list[str]
    vad: Floats
    emotions: tuple[str, ...]
    votes: Floats

    @classmethod
    def of_ratings(cls, table: pd.DataFrame) -> Corpus:
        vad = table.reindex(columns=list(DIMENSIONS)).to_numpy(np.float32)
        return cls(table["text"].tolist(), vad, (), np.zeros((len(table), 0), np.float32))

    def checksum(self) -> str:
        return hashlib.sha256("\n".join(self.texts).encode() + self.vad.tobytes() + self.votes.tobytes()).hexdigest()


@dataclass(frozen=True)
class Source:
    read: Callable[[Path, Split], Corpus]
    splits: tuple[Split, ...]
    credit: str
    published_at: str


def _table(path: Path, **options: Any) -> pd.DataFrame:
    # Texts such as "None" and "NA" occur, which pandas would read as missing.
    return pd.read_csv(path, keep_default_na=False, dtype={"text": str}, **options)


def _emobank(data: Path, split: Split) -> Corpus:
    table = _table(data / "emobank/emobank.csv").rename(columns=dict(zip("VAD", DIMENSIONS, strict=True)))
    return Corpus.of_ratings(table[table["split"] == split])


def _goemotions(data: Path, split: Split) -> Corpus:
    emotions = tuple((data / "goemotions/emotions.txt").read_text(encoding="utf-8").split())
    table = _table(data / f"goemotions/{split}.tsv", sep="\t", names=["text", "labels", "id"])
    named = table["labels"].astype(str).str.get_dummies(",")
    votes = named.reindex(columns=[str(i) for i in range(len(emotions))], fill_value=0).to_numpy(np.float32)
    return Corpus(table["text"].tolist(), np.full((len(table), 3), np.nan, np.float32), emotions, votes)


def _diaries(data: Path, split: Split) -> Corpus:
    name = "train_subtask1.csv" if split == "train" else "test_labels_subtask1.csv"
    return Corpus.of_ratings(_table(data / "diaries" / name))


def _vader(name: str) -> Callable[[Path, Split], Corpus]:
    return lambda data, split: Corpus.of_ratings(_table(data / "vader" / name))


def _feelings(data: Path, split: Split) -> Corpus:
    return Corpus.of_ratings(feeling_sentences(split))


_ALL: tuple[Split, ...] = ("train", "dev", "test")
_VADER = ("Hutto & Gilbert 2014", "github.com/cjhutto/vaderSentiment")
SOURCES = {
    "emobank": Source(_emobank, _ALL, "Buechel & Hahn 2017", "github.com/JULIELab/EmoBank"),
    "goemotions": Source(
        _goemotions, _ALL, "Demszky et al. 2020", "github.com/google-research/google-research, in goemotions/data"
    ),
    "diaries": Source(_diaries, ("train", "test"), "SemEval-2026 Task 2", "the site of SemEval-2026 Task 2"),
    "movies": Source(_vader("movies.csv"), ("train",), *_VADER),
    "editorials": Source(_vader("editorials.csv"), ("test",), *_VADER),
    "feelings": Source(_feelings, _ALL, "model-labelled sentences written for Affectory", "Affectory's repository"),
}


def data_folder(data: Path | None) -> Path:
    return data or Path(os.environ.get("AFFECTORY_DATA", "."))


def load_corpus(name: str, split: Split, data: Path | None = None) -> Corpus:
    if name not in SOURCES:
        raise AffectoryError(f"There is no corpus called {name!r}. Choose one of: {', '.join(SOURCES)}.")
    source = SOURCES[name]
    if split not in source.splits:
        raise AffectoryError(f"{name} has no {split} split. Use {' or '.join(source.splits)}.")
    try:
        return source.read(data_folder(data), split)
    except FileNotFoundError as error:
        raise AffectoryError(
            f"The corpus file {error.filename} is missing. Get it from {source.published_at}, "
            "and name the folder of corpora with --data or AFFECTORY_DATA."
        ) from error
