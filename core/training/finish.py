"""After training: write the model folder, and fit its constants on dev data with the quantised weights."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
from scipy.ndimage import gaussian_filter1d
from tokenizers import Tokenizer

from ...values import Floats, Scales
from ..lexicon.lexicon import Lexicon
from ..models.architecture import Triple
from ..models.folder import LEXICON, MANIFEST, TOKENIZER, WEIGHTS, WORDS, Calibration, Manifest, ModelFolder
from ..models.graph import write_graph
from ..models.network import Network
from ..models.weights import quantise
from ..runtime.cpu import CpuRuntime
from ..runtime.naming import WORD_FRAME
from ..runtime.predictor import Predictor, Readings
from ..statistics import f1_of_each
from .corpora import Corpus
from .feelings import NEUTRAL


def fit_thresholds(probabilities: Floats, votes: Floats) -> Floats:
    """The best threshold for each emotion's F1. The curve is smoothed, as a rare emotion has few dev texts."""
    candidates = np.arange(0.05, 0.9, 0.01).round(2)
    scores = np.array([f1_of_each(votes > 0, probabilities >= candidate) for candidate in candidates])
    return candidates[gaussian_filter1d(scores, sigma=5, axis=0, mode="nearest").argmax(0)]


def fit_levels(readings: Readings, unit_ratings: Floats, emd_share: Triple) -> Calibration:
    """For each dimension, the stretch around neutral that brings the mix of the two heads nearest to the ratings."""
    neutral = Scales().to_unit(NEUTRAL)
    mix, rated = readings.calibrated(Calibration(emd_share=emd_share)).vad - neutral, unit_ratings - neutral
    spread = (mix**2 * ~np.isnan(rated)).sum(0)
    slope = np.divide(np.nansum(mix * rated, 0), spread, out=np.ones(3), where=spread > 0).round(3)
    return Calibration(emd_share=emd_share, slope=slope.tolist(), offset=(neutral * (1 - slope)).round(4).tolist())


def write_model(
    path: Path,
    network: Network,
    tokenizer: Tokenizer,
    lexicon: Lexicon,
    manifest: Manifest,
    *,
    emotions_dev: Corpus | None,
    levels_dev: Corpus | None,
) -> ModelFolder:
    """`levels_dev` is rated on the unit range. The manifest comes last, so a folder that has one is whole."""
    state = quantise(network)
    (path / WEIGHTS).write_bytes(safetensors.torch.save(state))
    write_graph(network, state, path)
    tokenizer.save(str(path / TOKENIZER), pretty=False)
    lexicon.save(path / LEXICON)

    draft = ModelFolder(path, manifest)
    predictor = Predictor(draft, CpuRuntime(draft))
    calibration, thresholds = manifest.calibration, manifest.thresholds
    if emotions_dev:
        fitted = fit_thresholds(predictor.read(emotions_dev.texts).probabilities, emotions_dev.votes)
        thresholds = dict(zip(thresholds, fitted.tolist(), strict=True))
    if levels_dev:
        calibration = fit_levels(predictor.read(levels_dev.texts), levels_dev.vad, calibration.emd_share)
    words = predictor.read([WORD_FRAME.format(word) for word in lexicon.feeling_words]).calibrated(calibration)
    placed: dict[str, Floats] = {"vad": words.vad.astype(np.float32), "embeddings": words.embeddings.astype(np.float16)}
    (path / WORDS).write_bytes(safetensors.numpy.save(placed))

    finished = manifest.model_copy(update={"calibration": calibration, "thresholds": thresholds})
    (path / MANIFEST).write_bytes(finished.model_dump_json(indent=1).encode() + b"\n")
    return ModelFolder.open(path)
