"""Scoring a model, as users get it, on a public corpus."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.models.folder import ModelFolder
from ..core.statistics import Estimate, macro_f1, micro_f1, pearson
from ..core.training.corpora import SOURCES, Split, load_corpus
from ..values import DIMENSIONS, AffectoryError
from .label import load_labeller


@dataclass(frozen=True)
class Evaluation:
    corpus: str
    credit: str
    split: Split
    model: str
    n: int
    measures: dict[str, Estimate]


def evaluate(name: str, split: Split, model: str | None, device: str, data: Path | None) -> Evaluation:
    corpus = load_corpus(name, split, data)
    if not set(corpus.emotions) <= set(ModelFolder.open(model).emotions):
        raise AffectoryError(f"The model does not have the emotions of {name}. Choose another corpus or model.")
    labeller = load_labeller(model, device)
    _, labels = labeller(corpus.texts)
    measures = {
        f"{dimension}_r": pearson(corpus.vad[:, i], labels.vad[:, i])
        for i, dimension in enumerate(DIMENSIONS)
        if not np.isnan(corpus.vad[:, i] + labels.vad[:, i]).any()
    }
    if corpus.emotions:
        gold, named = corpus.votes > 0, np.array([[name in own for name in corpus.emotions] for own in labels.emotions])
        measures |= {"macro_f1": macro_f1(gold, named), "micro_f1": micro_f1(gold, named)}
    return Evaluation(name, SOURCES[name].credit, split, labeller.name, len(corpus.texts), measures)
