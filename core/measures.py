"""The measures of both papers, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..values import DIMENSIONS, Floats
from .resampling import Statistic, estimate
from .statistics import Estimate, pearson
from .training.corpora import Corpus

FEWEST_TEXTS = 5
TITLES = {
    **{f"{name}_r": f"{name} r" for name in DIMENSIONS},
    **{"macro_f1": "macro F1", "micro_f1": "micro F1", "precision": "macro precision", "recall": "macro recall"},
    **{"jaccard": "Jaccard", "top_1": "top-1", "top_3": "top-3"},
}
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Scores:
    measures: dict[str, Estimate]
    confusion: dict[str, dict[str, int]] | None = None
    """Where a text has one label: for each label, how often each emotion came first."""


def vad_measures(corpus: Corpus, vad: Floats) -> dict[str, Estimate]:
    return {
        f"{dimension}_r": pearson(corpus.vad[given, i], vad[given, i])
        for i, dimension in enumerate(DIMENSIONS)
        if (given := ~np.isnan(corpus.vad[:, i] + vad[:, i])).sum() >= FEWEST_TEXTS
        and np.ptp(corpus.vad[given, i])
        and np.ptp(vad[given, i])
    }


def _of_each_emotion(hits: Floats, gold: Floats, named: Floats) -> Floats:
    def share(part: Floats, whole: Floats) -> Floats:
        return (part / np.maximum(whole, 1)).mean(1)

    micro = share(2 * hits.sum(1, keepdims=True), (gold + named).sum(1, keepdims=True))
    return np.column_stack([share(2 * hits, gold + named), micro, share(hits, named), share(hits, gold)])


def emotion_scores(corpus: Corpus, scores: Floats, named: Flags) -> Scores:
    """`scores` rank the corpus's emotions for each text. Where a text has one label, the first is its answer."""
    rated = ~np.isnan(corpus.votes).any(1)
    gold, scores, named = corpus.votes[rated] > 0, scores[rated], named[rated]
    confusion = None
    if corpus.multi_label:
        either = (gold | named).sum(1)
        of_each_text = {"jaccard": np.where(either, (gold & named).sum(1) / np.maximum(either, 1), 1)}
    else:
        ranked = np.argsort(-scores, axis=1, kind="stable")
        named = np.arange(len(corpus.emotions)) == ranked[:, :1]
        of_each_text = {f"top_{count}": np.take_along_axis(gold, ranked[:, :count], 1).sum(1) for count in (1, 3)}
        counts = (gold.T.astype(int) @ named).tolist()
        confusion = {
            name: dict(zip(corpus.emotions, row, strict=True))
            for name, row in zip(corpus.emotions, counts, strict=True)
        }

    def formula(hits: Floats, gold: Floats, named: Floats, sums: Floats, count: Floats) -> Floats:
        return np.hstack([_of_each_emotion(hits, gold, named), sums / count])

    terms = (gold & named, gold, named, np.column_stack(list(of_each_text.values())), np.ones((len(gold), 1)))
    found = estimate(Statistic([own.astype(float) for own in terms], formula), np.arange(len(gold)))
    names = ("macro_f1", "micro_f1", "precision", "recall", *of_each_text)
    return Scores(dict(zip(names, found, strict=True)), confusion)
