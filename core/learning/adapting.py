"""Adapting a model to ratings: a shrunk line, then a ridge on the embeddings, each only if cross-validation says so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock

import joblib
import numpy as np
from cachetools import LRUCache, cached
from scipy.linalg import cho_factor, cho_solve
from threadpoolctl import ThreadpoolController

from ...values import DIMENSIONS, Floats
from ..models.adaptation import Adaptation, Correction, EmotionCorrections
from .acceptance import fit_line
from .evidence import Evidence, Flags

FEWEST_FIRM = 5
FEWEST_FOR_RIDGE = (100, 100, 100, 20)
"""Items, for each field. An emotion that the model lacks has nothing but the ridge."""
PENALTIES = (16.0, 4.0, 1.0)
EMOTION_PENALTIES = (4.0, 1.0)
THRESHOLDS = (0.3, 0.45)
ACCEPTED_EMOTIONS_WEIGHT = 0.25
SURE_ENOUGH = 0.5
"""The standard errors by which a richer candidate must win."""
EMOTIONS = len(DIMENSIONS)
"""The place of the emotions among the fields."""

_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Fit:
    adaptation: Adaptation
    vad: Floats
    named: Flags
    """These two are each row's prediction from the folds that did not hold it."""


def is_better(old_losses: Floats, new_losses: Floats, weights: Floats) -> bool:
    gains = old_losses - new_losses
    gains, weights = gains[~np.isnan(gains)], weights[~np.isnan(gains)]
    if len(gains) < FEWEST_FIRM:
        return False
    mean = np.average(gains, weights=weights)
    return bool(mean > 1e-9 + SURE_ENOUGH * np.sqrt(np.average((gains - mean) ** 2, weights=weights) / weights.sum()))


def _ridges(evidence: Evidence, residuals: Floats, trust: Floats, penalties: Sequence[float]) -> tuple[Floats, Floats]:
    """Offsets (penalties, columns) and weights (penalties, columns, width), for each column of `residuals`."""
    weights = evidence.item_weights() * trust
    centre = (weights / weights.sum()).astype(np.float32) @ evidence.embeddings
    design = evidence.embeddings - centre
    # Scaled to a mean length of 1, so that a penalty means the same for every encoder.
    length = np.sqrt(np.vecdot(design, design).mean()) + 1e-9
    root = np.sqrt(weights)[:, None].astype(design.dtype)
    design *= root / length
    targets = (residuals * root).astype(design.dtype)
    # The products cost the most, and are the same for every penalty.
    products, sums, identity = design.T @ design, design.T @ targets, np.eye(design.shape[1], dtype=design.dtype)
    coefficients = np.stack([cho_solve(cho_factor(products + own * identity), sums).T for own in penalties]) / length
    return -coefficients @ centre, coefficients


def _correction(offset: float, slope: float, weights: Floats | None = None) -> Correction:
    return Correction(
        offset=offset, slope=slope, weights=() if weights is None else weights.astype(float).round(7).tolist()
    )


def _dimension_candidates(evidence: Evidence, with_ridge: bool, i: int) -> list[list[Correction]]:
    outputs = evidence.model_vad[:, i]
    line = fit_line(outputs, evidence.vad[:, i], evidence.shown[:, i], evidence.weights())
    levels = [[_correction(line.offset, line.slope)]]
    if with_ridge:
        residuals = line.targets - line.offset - line.slope * outputs
        ridges = zip(*_ridges(evidence, residuals[:, None], line.trust + 1e-9, PENALTIES), strict=True)
        levels.append([_correction(line.offset + offset[0], line.slope, weights[0]) for offset, weights in ridges])
    return levels


def _emotion_candidates(evidence: Evidence, with_ridge: bool, names: Sequence[str]) -> list[list[EmotionCorrections]]:
    trust = np.where(evidence.votes_accepted, ACCEPTED_EMOTIONS_WEIGHT, 1)
    weights, outputs = evidence.weights() * trust, evidence.model_probabilities
    # A line for each emotion, shrunk towards "no change" by a few ratings' worth.
    design = np.stack([np.ones_like(outputs.T), outputs.T], axis=-1)
    weighted = design.mT * weights
    changes = np.linalg.solve(weighted @ design + np.diag([3, 1]), weighted @ (evidence.votes - outputs).T[..., None])
    offsets, slopes = changes[:, 0, 0], 1 + changes[:, 1, 0]
    levels = [[list(map(_correction, offsets, slopes, strict=True))]]
    if with_ridge:
        ridges = zip(
            *_ridges(evidence, evidence.votes - offsets - slopes * outputs, trust, EMOTION_PENALTIES), strict=True
        )
        levels.append([list(map(_correction, offsets + more, slopes, own, strict=True)) for more, own in ridges])
    always_one = bool(np.average(evidence.votes.any(1), weights=weights) > 0.7)
    return [
        [
            EmotionCorrections(scores=dict(zip(names, scores, strict=True)), threshold=threshold, always_one=always_one)
            for scores in level
            for threshold in THRESHOLDS
        ]
        for level in levels
    ]


def _predicted(part: Correction | EmotionCorrections, evidence: Evidence, field: int) -> Floats | Flags:
    if isinstance(part, Correction):
        return part(evidence.model_vad[:, field], evidence.embeddings).clip(0, 1)
    return part.named(part.scored(evidence.model_probabilities, evidence.embeddings, list(part.scores)))


def _field_losses(evidence: Evidence, predicted: Floats | Flags, field: int) -> Floats:
    if field == EMOTIONS:
        return evidence.losses(evidence.model_vad, predicted.astype(bool))[:, field]
    return evidence.losses(predicted[:, None].astype(float), evidence.model_named)[:, field]


def _choose[Part: (Correction, EmotionCorrections)](
    evidence: Evidence, field: int, candidates: Callable[[Evidence, bool], list[list[Part]]], predicted: np.ndarray
) -> Part | None:
    """The richest candidate that wins. `predicted` holds the model's own outputs, and gets the winner's."""
    rated: Flags = ~np.isnan(np.column_stack([evidence.vad, evidence.votes.sum(1)])[:, field])
    firm_count = len(np.unique(evidence.items[evidence.firm[:, field]]))
    # A model that only names emotions has no V, A or D to correct.
    if firm_count < FEWEST_FIRM or np.isnan(predicted).any():
        return None
    own, with_ridge = evidence.take(rated), firm_count >= FEWEST_FOR_RIDGE[field]
    held_out: dict[tuple[int, int], np.ndarray] = {}
    for held in own.folds():
        tested = own.take(held)
        for level, parts in enumerate(candidates(own.take(~held), with_ridge)):
            for place, part in enumerate(parts):
                held_out.setdefault((level, place), predicted[rated])[held] = _predicted(part, tested, field)
    losses = {key: _field_losses(own, values, field) for key, values in held_out.items()}
    winner, to_beat = None, _field_losses(own, predicted[rated], field)
    for level in range(1 + with_ridge):
        best = min((key for key in losses if key[0] == level), key=lambda key: np.nanmean(losses[key]))
        if is_better(to_beat, losses[best], own.weights()):
            winner, to_beat = best, losses[best]
    if winner is None:
        return None
    predicted[rated] = held_out[winner]
    return candidates(own, winner[0] > 0)[winner[0]][winner[1]]


def adapt(evidence: Evidence, emotions: Sequence[str]) -> Fit:
    """Only firm ratings judge the candidates. A field with too few of them stays as it is."""
    vad, named = evidence.model_vad.copy(), evidence.model_named.copy()
    # On matrices this small, NumPy's and SciPy's pools of threads only get in each other's way.
    with _THREADS.limit(limits=1):
        valence, arousal, dominance = (
            _choose(evidence, i, partial(_dimension_candidates, i=i), vad[:, i]) for i in range(len(DIMENSIONS))
        )
        corrections = _choose(evidence, EMOTIONS, partial(_emotion_candidates, names=emotions), named)
    return Fit(Adaptation(vad=(valence, arousal, dominance), emotions=corrections), vad, named)


def predictions(adaptation: Adaptation, evidence: Evidence, emotions: Sequence[str]) -> tuple[Floats, Flags]:
    named = evidence.model_named
    if own := adaptation.emotions:
        named = own.named(own.scored(evidence.model_probabilities, evidence.embeddings, emotions))
    return adaptation.adapted_vad(evidence.model_vad, evidence.embeddings), named


@cached(LRUCache(8), key=lambda *given: joblib.hash(given), lock=Lock())
def cross_validated(
    evidence: Evidence, folds: list[Flags], teaches: Flags, sizes: Sequence[int], emotions: Sequence[str]
) -> list[tuple[Floats, Flags]]:
    """For each size: each fold's predictions, from an adaptation to that many first ratings that teach outside it.

    A page asks again at every click, so the results are kept by the hash of all that they depend on.
    """
    results = [(evidence.model_vad.copy(), evidence.model_named.copy()) for _ in sizes]
    for held in folds:
        tested, teaching = evidence.take(held), np.flatnonzero(teaches & ~held)
        for size, (vad, named) in zip(sizes, results, strict=True):
            adaptation = adapt(evidence.take(teaching[:size]), emotions).adaptation
            vad[held], named[held] = predictions(adaptation, tested, emotions)
    return results


def improved(current: Adaptation, fit: Fit, evidence: Evidence, emotions: Sequence[str], fresh: Flags) -> Adaptation:
    """The current adaptation with each field replaced whose new fit does better.

    The current one can be judged only on the `fresh` rows, which it has not learnt from.
    """
    old, new = evidence.losses(*predictions(current, evidence, emotions)), evidence.losses(fit.vad, fit.named)
    weights = evidence.take(fresh).weights()
    parts = [
        # Against no adaptation, the fit has proved itself already.
        offered if kept is None or is_better(old[fresh, field], new[fresh, field], weights) else kept
        for field, (kept, offered) in enumerate(
            zip((*current.vad, current.emotions), (*fit.adaptation.vad, fit.adaptation.emotions), strict=True)
        )
    ]
    return current.model_copy(update={"vad": tuple(parts[:EMOTIONS]), "emotions": parts[EMOTIONS]})


def conformal_margin(errors: Floats, coverage: float) -> float:
    """Split conformal prediction: the absolute error that a new item stays within, at that rate."""
    return float(np.sort(errors)[min(int(np.ceil((len(errors) + 1) * coverage)), len(errors)) - 1])
