"""Scoring a model, as users get it, on a public corpus or a rated file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.measures import FEWEST_TEXTS, Scores, emotion_scores, vad_measures
from ..core.statistics import Estimate
from ..core.training.corpora import SOURCES, Corpus, Split, load_corpus
from ..storage.files.columns import text_column
from ..storage.files.reading import open_table
from ..values import AffectoryError, EmotionSet, Scales
from .label import load_labeller
from .ratings_in import RatingReader, scale_in_file
from .texts import has_text, texts_of
from .verdicts import NOT_RATED


@dataclass(frozen=True)
class Evaluation:
    corpus: str
    credit: str
    split: Split
    model: str
    n: int
    measures: dict[str, Estimate]
    confusion: dict[str, dict[str, int]] | None
    untrained: list[str]
    """The corpus's emotions that the model names by the nearest-word method."""


def _rated_file(path: Path, scale: str | None) -> Corpus:
    """A row a rating, without those that the file marks as made with a pre-label in view."""
    with open_table(path) as table:
        column, scales = text_column(table, None), Scales.parse(scale) if scale else scale_in_file(table) or Scales()
        reader = RatingReader(table, scales, EmotionSet(()), None, new_emotions=True, reference=False)
        rated = [
            (text, own.answer or NOT_RATED)
            for batch in table.batches()
            for text, own in zip(texts_of(table, batch, column), reader.read(batch)[1], strict=True)
            if own and not own.assisted and has_text(text)
        ]
    if len(rated) < FEWEST_TEXTS:
        raise AffectoryError(
            f"{path.name} has {len(rated)} blind ratings, and it takes {FEWEST_TEXTS}. "
            "They are read from the columns valence, arousal, dominance and emotions."
        )
    names = tuple(reader.emotions)
    votes = [[np.nan if own.emotions is None else name in own.emotions for name in names] for _, own in rated]
    return Corpus(
        [text for text, _ in rated], np.array([own.vad for _, own in rated], float), names, np.array(votes, float)
    )


def evaluate(
    name: str, split: Split, model: str | None, device: str, data: Path | None, scale: str | None
) -> Evaluation:
    is_file = name not in SOURCES and Path(name).is_file()
    corpus = _rated_file(Path(name), scale) if is_file else load_corpus(name, split, data)
    labeller = load_labeller(model, device)
    encodings, adaptation = labeller.encode(corpus.texts), labeller.folder.manifest.adaptation
    scores = Scores({})
    if corpus.emotions:
        scores = emotion_scores(corpus, *labeller.namer.adapted(encodings, corpus.emotions, adaptation))
    return Evaluation(
        name,
        "your ratings" if is_file else SOURCES[name].credit,
        split,
        labeller.name,
        len(corpus.texts),
        vad_measures(corpus, adaptation.adapted_vad(encodings.vad, encodings.embeddings)) | scores.measures,
        scores.confusion,
        labeller.folder.untrained(corpus.emotions, adaptation),
    )
