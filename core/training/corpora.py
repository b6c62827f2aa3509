"""Rated corpora, read in their published form."""

import csv
import hashlib
import html
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...values import DIMENSIONS, EMOTION_SETS, AffectoryError, Floats
from .feelings import feeling_sentences

Split = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Corpus:
    """Texts with `vad` on the corpus's own scale (NaN where not rated) and a 0/1 `votes` column an emotion."""

    texts: list[str]
    vad: Floats
    emotions: tuple[str, ...]
    votes: Floats
    multi_label: bool = True
    dialogues: bool = False
    """Whether each line of a text is a turn."""
    embeddings: Floats | None = None
    """A teacher's, where it has labelled the texts. The votes are then its probabilities."""

    @classmethod
    def of_ratings(cls, table: pd.DataFrame) -> Corpus:
        vad = table.reindex(columns=list(DIMENSIONS)).to_numpy(np.float32)
        return cls(table["text"].tolist(), vad, (), np.zeros((len(table), 0), np.float32))

    @classmethod
    def of_labels(cls, texts: Iterable[str], named: pd.DataFrame, *, multi_label: bool = True) -> Corpus:
        vad = np.full((len(named), len(DIMENSIONS)), np.nan, np.float32)
        return cls(list(texts), vad, tuple(named.columns), named.to_numpy(np.float32), multi_label)

    def take(self, rows: NDArray[np.intp]) -> Corpus:
        texts, embeddings = (
            [self.texts[row] for row in rows],
            None if self.embeddings is None else self.embeddings[rows],
        )
        return replace(self, texts=texts, vad=self.vad[rows], votes=self.votes[rows], embeddings=embeddings)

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
    votes = named.reindex(columns=[str(i) for i in range(len(emotions))], fill_value=0).set_axis(emotions, axis=1)
    return Corpus.of_labels(table["text"], votes)


def _ekman(data: Path, split: Split) -> Corpus:
    fine = _goemotions(data, split)
    groups = json.loads((data / "goemotions/ekman_mapping.json").read_bytes()) | {"neutral": ["neutral"]}
    votes = pd.DataFrame(fine.votes, columns=fine.emotions)
    return Corpus.of_labels(fine.texts, pd.DataFrame({name: votes[own].max(axis=1) for name, own in groups.items()}))


def _semeval(data: Path, split: Split) -> Corpus:
    name = f"E-c-En-{'test-gold' if split == 'test' else split}.txt"
    path = next((data / "semeval").rglob(f"*{name}"), data / "semeval" / f"2018-{name}")
    table = _table(path, sep="\t", quoting=csv.QUOTE_NONE)
    # As Suresh & Ong do, mentions and links become one word each.
    tweets = table["Tweet"].str.replace(r"@\w+", "@user", regex=True).str.replace(r"https?://\S+", "link", regex=True)
    return Corpus.of_labels(map(html.unescape, tweets.str.replace("\\n", " ")), table.iloc[:, 2:])


def _isear(data: Path, split: Split) -> Corpus:
    """It is published whole. This is the split of Park et al. 2021, appendix A.2."""
    from sklearn.model_selection import train_test_split

    header, *lines = (data / "isear/isear.csv").read_text(encoding="utf-8").split("\n")
    label, text = (header.split("|").index(name) for name in ("Field1", "SIT"))
    # A text may hold pipes, and á marks its line breaks.
    rows = [line.split("|") for line in lines if line.strip()]
    texts = [" ".join(" ".join(row[text:-2]).replace("á", " ").replace("\\", "").split()) for row in rows]
    labels = pd.Series([row[label] for row in rows])
    train, held = train_test_split(np.arange(len(rows)), test_size=0.3, stratify=labels, random_state=42)
    dev, test = train_test_split(held, test_size=0.5, stratify=labels[held], random_state=42)
    whole = Corpus.of_labels(texts, pd.get_dummies(labels), multi_label=False)
    return whole.take({"train": train, "dev": dev, "test": test}[split])


def _conversations(folder: Path, split: Split) -> pd.DataFrame:
    """A row each, with its emotion, situation and turns."""
    if (rebuilt := folder / f"{split}.jsonl").exists():
        return pd.read_json(rebuilt, lines=True, dtype=False)
    path = folder / f"{'valid' if split == 'dev' else split}.csv"
    # The files do not quote, write a comma as _comma_, and have rows longer than their header.
    columns = {0: "id", 2: "emotion", 3: "situation", 5: "turns"}
    table = _table(path, quoting=csv.QUOTE_NONE, header=None, skiprows=1, usecols=list(columns)).rename(columns=columns)
    by_id = table.replace("_comma_", ",", regex=True).groupby("id", sort=False)
    return by_id.agg({"emotion": "first", "situation": "first", "turns": list})


def _empathetic(*, dialogues: bool) -> Callable[[Path, Split], Corpus]:
    def read(data: Path, split: Split) -> Corpus:
        table = _conversations(data / "empathetic_dialogues", split)
        votes = pd.get_dummies(table["emotion"]).reindex(columns=EMOTION_SETS["empathetic"].names, fill_value=0)
        texts = table["turns"].str.join("\n") if dialogues else table["situation"]
        return replace(Corpus.of_labels(texts, votes, multi_label=False), dialogues=dialogues)

    return read


def _diaries(data: Path, split: Split) -> Corpus:
    name = "train_subtask1.csv" if split == "train" else "test_labels_subtask1.csv"
    return Corpus.of_ratings(_table(data / "diaries" / name))


def _vader(name: str) -> Callable[[Path, Split], Corpus]:
    return lambda data, split: Corpus.of_ratings(_table(data / "vader" / name))


def _xed(data: Path, split: Split) -> Corpus:
    files = {"en-annotated.tsv": ["text", "labels"], "neu_en.txt": ["labels", "text"]}
    table = pd.concat(
        _table(data / "xed" / name, sep="\t", names=columns, usecols=[0, 1], quoting=csv.QUOTE_NONE)
        for name, columns in files.items()
    ).query("text != ''")
    named = table["labels"].astype(str).str.replace(" ", "").str.get_dummies(",")
    emotions = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust", "neutral")
    votes = named.reindex(columns=list("123456789"), fill_value=0).set_axis(emotions, axis=1)
    # One of the files has a space before each punctuation mark.
    return Corpus.of_labels(table["text"].str.replace(r" (?=[.,!?])", "", regex=True), votes)


def _feelings(data: Path, split: Split) -> Corpus:
    return Corpus.of_ratings(feeling_sentences(split))


_ALL: tuple[Split, ...] = ("train", "dev", "test")
_VADER = ("Hutto & Gilbert 2014", "github.com/cjhutto/vaderSentiment")
_GOEMOTIONS = ("Demszky et al. 2020", "github.com/google-research/google-research, in goemotions/data")
_EMPATHETIC = ("Rashkin et al. 2019", "github.com/facebookresearch/EmpatheticDialogues")
SOURCES = {
    "emobank": Source(_emobank, _ALL, "Buechel & Hahn 2017", "github.com/JULIELab/EmoBank"),
    "goemotions": Source(_goemotions, _ALL, *_GOEMOTIONS),
    "goemotions-ekman": Source(_ekman, _ALL, *_GOEMOTIONS),
    "semeval": Source(_semeval, _ALL, "Mohammad et al. 2018", "competitions.codalab.org/competitions/17751"),
    "isear": Source(_isear, _ALL, "Scherer & Wallbott 1994", "the Swiss Center for Affective Sciences"),
    "empathetic-dialogues": Source(_empathetic(dialogues=True), _ALL, *_EMPATHETIC),
    "empathetic-situations": Source(_empathetic(dialogues=False), _ALL, *_EMPATHETIC),
    "diaries": Source(_diaries, ("train", "test"), "SemEval-2026 Task 2", "the site of SemEval-2026 Task 2"),
    "movies": Source(_vader("movies.csv"), ("train",), *_VADER),
    "editorials": Source(_vader("editorials.csv"), ("test",), *_VADER),
    "xed": Source(_xed, ("train",), "Öhman et al. 2020", "github.com/Helsinki-NLP/XED"),
    "feelings": Source(_feelings, _ALL, "model-labelled sentences written for Affectory", "Affectory's repository"),
}


def data_folder(data: Path | None) -> Path:
    return data or Path(os.environ.get("AFFECTORY_DATA", "."))


def source_named(name: str) -> Source:
    if name not in SOURCES:
        raise AffectoryError(f"There is no corpus called {name!r}. Choose one of: {', '.join(SOURCES)}.")
    return SOURCES[name]


def load_corpus(name: str, split: Split, data: Path | None = None) -> Corpus:
    source = source_named(name)
    if split not in source.splits:
        raise AffectoryError(f"{name} has no {split} split. Use {' or '.join(source.splits)}.")
    try:
        return source.read(data_folder(data), split)
    except FileNotFoundError as error:
        raise AffectoryError(
            f"The corpus file {error.filename} is missing. Get it from {source.published_at}, "
            "and name the folder of corpora with --data or AFFECTORY_DATA."
        ) from error
    except (KeyError, ValueError, IndexError) as error:
        raise AffectoryError(
            f"The files of {name} are not in their published form ({error}). Get them from {source.published_at}."
        ) from error
