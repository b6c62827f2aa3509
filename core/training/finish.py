"""After training: write the model folder, and fit its constants on dev data with the quantised weights."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from ...values import AffectoryError, Floats, Scales
from ..lexicon.lexicon import Lexicon
from ..models.architecture import Triple
from ..models.folder import LEXICON, MANIFEST, TOKENIZER, WEIGHTS, WORDS, Calibration, Manifest, ModelFolder
from ..models.graph import write_graph
from ..models.network import Network
from ..models.weights import quantise
from ..runtime.naming import WORD_FRAME
from ..runtime.predictor import Predictor, Readings, open_runtime
from ..windows import Windows
from .corpora import Corpus
from .feelings import NEUTRAL


def _threshold(probabilities: Floats, votes: Floats) -> float:
    """The one with the best expected F1 under Platt scaling. A rare emotion has too few dev texts to count its F1."""
    if not np.ptp(votes):
        return 0.5
    logits = logit(probabilities.clip(1e-7, 1 - 1e-7))[:, None]
    chances = LogisticRegression(alpha=0.01).fit(logits, votes > 0).predict_proba(logits)[:, 1]
    candidates = np.arange(0.05, 0.95, 0.01).round(2)
    named = probabilities >= candidates[:, None]
    return float(candidates[np.argmax(named @ chances / (chances.sum() + named.sum(1)))])


def fit_thresholds(probabilities: Floats, votes: Floats, *, shared: bool = False) -> list[float]:
    if shared:
        return [_threshold(probabilities.ravel(), votes.ravel())] * votes.shape[1]
    return list(map(_threshold, probabilities.T, votes.T, strict=True))


def fit_levels(readings: Readings, unit_ratings: Floats, emd_share: Triple) -> Calibration:
    """For each dimension, the stretch around neutral that brings the mix of the two heads nearest to the ratings."""
    neutral = Scales().to_unit(NEUTRAL)
    mix, rated = readings.calibrated(Calibration(emd_share=emd_share)).vad - neutral, unit_ratings - neutral
    spread = (mix**2 * ~np.isnan(rated)).sum(0)
    slope = np.divide(np.nansum(mix * rated, 0), spread, out=np.ones(3), where=spread > 0).round(3)
    offset = (neutral * (1 - slope)).round(4)
    return Calibration.model_validate({"emd_share": emd_share, "slope": slope.tolist(), "offset": offset.tolist()})


def refuse_finished(path: Path) -> None:
    if (path / MANIFEST).exists():
        raise AffectoryError(f"{path} already holds a finished model. Name another folder with -o.")


def package_versions() -> dict[str, str]:
    return {package: version(package) for package in ("affectory", "torch", "transformers")}


def write_model(
    path: Path,
    network: Network,
    tokenizer: Tokenizer,
    lexicon: Lexicon,
    manifest: Manifest,
    trained_on: Windows,
    device: str,
    *,
    emotions_dev: Corpus | None = None,
    shared_threshold: bool = False,
    levels_dev: Corpus | None = None,
) -> ModelFolder:
    """`levels_dev` is rated on the unit range. The manifest comes last, so a folder that has one is whole."""
    state = quantise(network)
    (path / WEIGHTS).write_bytes(safetensors.torch.save(state))
    if not manifest.architecture.adapter:
        write_graph(network, state, path, trained_on.sample())
    tokenizer.save(str(path / TOKENIZER), pretty=False)
    lexicon.save(path / LEXICON)

    draft = ModelFolder(path, manifest)
    predictor = Predictor(draft, open_runtime(draft, device))
    calibration, thresholds = manifest.calibration, manifest.thresholds
    if emotions_dev:
        fitted = fit_thresholds(
            predictor.read(emotions_dev.texts).probabilities, emotions_dev.votes, shared=shared_threshold
        )
        thresholds = dict(zip(thresholds, fitted, strict=True))
    if levels_dev:
        calibration = fit_levels(predictor.read(levels_dev.texts), levels_dev.vad, calibration.emd_share)
    words = predictor.read([WORD_FRAME.format(word) for word in lexicon.feeling_words]).calibrated(calibration)
    placed: dict[str, Floats] = {"vad": words.vad.astype(np.float32), "embeddings": words.embeddings.astype(np.float16)}
    (path / WORDS).write_bytes(safetensors.numpy.save(placed))

    finished = manifest.model_copy(update={"calibration": calibration, "thresholds": thresholds})
    (path / MANIFEST).write_bytes(finished.model_dump_json(indent=1).encode() + b"\n")
    for left in path.glob("checkpoint-*"):
        left.unlink()
    return ModelFolder.open(path)
