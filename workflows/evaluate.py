"""Scoring a model, as users get it, on a public corpus or a rated file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.models.folder import ModelFolder
from ..core.statistics import Estimate, macro_f1, micro_f1, pearson
from ..core.training.corpora import SOURCES, Corpus, Split, load_corpus
from ..storage.files.columns import text_column
from ..storage.files.reading import open_table
from ..values import DIMENSIONS, AffectoryError, EmotionSet, Scales
from .label import load_labeller
from .ratings_in import RatingReader, scale_in_file
from .texts import has_text, texts_of
from .verdicts import NOT_RATED

FEWEST_TEXTS = 5


@dataclass(frozen=True)
class Evaluation:
    corpus: str
    credit: str
    split: Split
    model: str
    n: int
    measures: dict[str, Estimate]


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
    corpus, manifest = (
        _rated_file(Path(name), scale) if is_file else load_corpus(name, split, data),
        ModelFolder.open(model).manifest,
    )
    known = {*manifest.thresholds, *(manifest.adaptation.emotions.scores if manifest.adaptation.emotions else ())}
    if not is_file and not set(corpus.emotions) <= known:
        raise AffectoryError(f"The model does not have the emotions of {name}. Choose another corpus or model.")
    labeller = load_labeller(model, device)
    labels = labeller(corpus.texts)
    measures = {
        f"{dimension}_r": pearson(corpus.vad[given, i], labels.vad[given, i])
        for i, dimension in enumerate(DIMENSIONS)
        if (given := ~np.isnan(corpus.vad[:, i] + labels.vad[:, i])).sum() >= FEWEST_TEXTS
        and np.ptp(corpus.vad[given, i])
    }
    if corpus.emotions:
        gold, named = corpus.votes > 0, np.array([[name in own for name in corpus.emotions] for own in labels.emotions])
        gold, named = (own[~np.isnan(corpus.votes).any(1)] for own in (gold, named))
        measures |= {"macro_f1": macro_f1(gold, named), "micro_f1": micro_f1(gold, named)}
    return Evaluation(
        name, "your ratings" if is_file else SOURCES[name].credit, split, labeller.name, len(corpus.texts), measures
    )
