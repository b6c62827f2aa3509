"""The supervised stage of Park et al. 2021 on a team's verdicts: the heads first, then everything."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer
from torch import nn

from ...values import AffectoryError, Floats, Progress
from ..learning.acceptance import fit_line
from ..lexicon.placing import label_coordinates
from ..models.adaptation import Adaptation
from ..models.folder import TOKENIZER, Calibration, ModelFolder
from ..models.network import Network
from ..models.weights import load_network
from ..runtime.devices import choose_device
from ..runtime.predictor import Predictor, Readings, open_runtime
from .corpora import Corpus
from .examples import make_examples
from .finish import package_versions, refuse_finished, write_model
from .recipe import Diet, LossWeights, Stage
from .stopping import Curve, EarlyStopping
from .trainer import Trainer

POSITIVE = 4
_VERDICTS = {"verdicts": Diet()}
PATIENCE = 2
NEW_THRESHOLD = 0.4


def _remixed(layer: nn.Linear, mix: Floats, bias: Floats, repeats: int = 1) -> nn.Linear:
    """A layer whose outputs are `mix` times this one's, plus `bias`, in each of `repeats` blocks."""
    blocks = torch.block_diag(*[torch.tensor(mix, dtype=torch.float32)] * repeats)
    new = nn.Linear(layer.in_features, len(blocks))
    new.weight.data = blocks @ layer.weight.data
    new.bias.data = blocks @ layer.bias.data + torch.tensor(bias, dtype=torch.float32).repeat(repeats)
    return new


def _emotion_mix(known: Sequence[str], train: Corpus, probabilities: Floats) -> tuple[Floats, Floats]:
    """A known emotion keeps its output. A new one starts as the mix of the known ones that predicts it best."""
    mix, bias = np.zeros((len(train.emotions), len(known))), np.zeros(len(train.emotions))
    rated = ~np.isnan(train.votes).any(1)
    for row, (name, votes) in enumerate(zip(train.emotions, train.votes[rated].T, strict=True)):
        if name in known:
            mix[row, known.index(name)] = 1
        elif 0 < votes.sum() < len(votes):
            fitted = LogisticRegression(alpha=1 / 0.03, class_weight={0: 1, 1: POSITIVE}, max_iter=500)
            fitted.fit(logit(probabilities[rated].clip(1e-5, 1 - 1e-5)), votes.astype(int))
            mix[row], bias[row] = fitted.coef_[0], fitted.intercept_[0]
        else:
            bias[row] = 4 if votes.all() else -4
    return mix, bias


def _new_heads(base: ModelFolder, train: Corpus, readings: Readings) -> Network:
    """The base, with output layers that start on the team's use of the scales and on its emotions."""
    network, calibration = load_network(base), base.manifest.calibration
    if not isinstance(network.regression, nn.Sequential) or not isinstance(network.classifier, nn.Sequential):
        raise AffectoryError(f"{base.name} lacks a regression or a classifier head. Fine-tune a model that has both.")
    slopes, offsets = np.array(calibration.slope), np.array(calibration.offset)
    for i, ratings in enumerate(train.vad.T):
        if (rated := ~np.isnan(ratings)).any():
            outputs = offsets[i] + slopes[i] * readings.regression[rated, i]
            line = fit_line(outputs, ratings[rated], outputs * np.nan, np.ones(len(outputs)))
            slopes[i], offsets[i] = line.slope * slopes[i], line.offset + line.slope * offsets[i]
    # The head works in eighths around the middle.
    network.regression[-1] = _remixed(network.regression[-1], np.diag(slopes), 8 * (offsets + (slopes - 1) / 2))  # type: ignore[arg-type]
    if train.emotions != base.emotions:
        mix, bias = _emotion_mix(base.emotions, train, readings.probabilities)
        network.classifier[-1] = _remixed(network.classifier[-1], mix, bias)  # type: ignore[arg-type]
        if network.emd:
            network.emd.linear = _remixed(network.emd.linear, mix, bias, repeats=3)
            network.emd.coordinates = torch.from_numpy(label_coordinates(train.emotions))
    return network


def _stages(train: Corpus) -> tuple[Stage, Stage]:
    """Ratings are learnt by the absolute error, which annotators have to correct. The rest is held gently."""
    rated = ~np.isnan(train.vad).all(0)
    loss = LossWeights(
        emd=0.2, classifier=5, positive=POSITIVE, regression=(64 * ~rated).tolist(), absolute=(16 * rated).tolist()
    )
    heads = Stage(epochs=1, corpora=_VERDICTS, batch_size=16, encoder_rate=0, head_rate=1e-3, loss=loss)
    return heads, heads.model_copy(update={"epochs": 3, "frozen_layers": 6, "encoder_rate": 8e-5, "head_rate": 5e-4})


def _kept_as_it_is(train: Corpus, base: ModelFolder, readings: Readings) -> Corpus:
    """A field that nobody rated is trained towards the base's own outputs, or it would drift with the encoder."""
    own = readings.calibrated(base.manifest.calibration)
    train = replace(train, vad=np.where(np.isnan(train.vad).all(0), own.vad, train.vad))
    if np.nansum(train.votes):
        return train
    # The loss weights positives, so this is the target whose best answer is the base's probability.
    odds = own.probabilities / (POSITIVE * (1 - own.probabilities) + own.probabilities)
    return replace(train, emotions=base.emotions, votes=odds)


def fine_tune(
    base: ModelFolder,
    train: Corpus,
    dev: Corpus,
    learnt_texts: Sequence[str],
    output: Path,
    device: str,
    progress: Progress,
    watch: Callable[[Curve], None],
) -> ModelFolder:
    """The corpora are rated on the unit range. Run again on the same `output`, it goes on where it stopped."""
    refuse_finished(output)
    stages = _stages(train)
    run = hashlib.sha256(f"{base.digest} {train.checksum()} {dev.checksum()} {stages}".encode()).hexdigest()[:12]
    readings, windower = Predictor(base, open_runtime(base, device)).read(train.texts), base.windower()
    # Only what people rated decides when to stop. By the other fields, not learning at all would do best.
    dev = dev if np.nansum(train.votes) else replace(dev, emotions=())
    train = _kept_as_it_is(train, base, readings)
    network = _new_heads(base, train, readings)
    # Fewer bits would round much of a short training away.
    network.architecture = network.architecture.model_copy(update={"weight_bits": 8})
    examples, held_out = (make_examples(_VERDICTS, {"verdicts": own}, train.emotions, windower) for own in (train, dev))

    output.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(network, torch.device(choose_device(device)), 0, output / f"checkpoint-{run}.safetensors")
    stopping = EarlyStopping(
        output / f"checkpoint-{run}-best.safetensors",
        network,
        lambda: trainer.loss(held_out, stages[-1].loss),
        PATIENCE,
        watch,
    )
    trainer.train([(stage, examples) for stage in stages], progress, stopping)

    record = {
        "base": base.name,
        "stages": [own.model_dump(mode="json", exclude={"corpora"}) for own in stages],
        "losses": stopping.keep_best(),
        "corpora_sha256": {"train": train.checksum(), "dev": dev.checksum()},
        "versions": package_versions(),
    }
    changes = {
        "format": 2,
        "name": "fine-tuned",
        "architecture": network.architecture,
        "calibration": Calibration(),
        "thresholds": {name: base.manifest.thresholds.get(name, NEW_THRESHOLD) for name in train.emotions},
        "adaptation": Adaptation(),
        "margins": (None, None, None),
        "learnt_texts": tuple(sorted({*base.manifest.learnt_texts, *learnt_texts})),
        "training": record,
    }
    tokenizer, manifest = Tokenizer.from_file(str(base.path / TOKENIZER)), base.manifest.model_copy(update=changes)
    return write_model(output, network, tokenizer, base.lexicon, manifest, examples.windows, device)
