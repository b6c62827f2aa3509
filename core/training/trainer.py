"""The training loop. It is seeded, and goes on from its checkpoint after an interruption."""

import json
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from ...values import Floats, Progress
from ..models.emd import cross_entropy, emd_loss
from ..models.network import Batch, HeadOutputs, Network, depth_of, has_fast_bfloat16
from .examples import Examples
from .masking import MaskedWords
from .recipe import LossWeights, Stage

SECONDS_BETWEEN_CHECKPOINTS = 120


def _cosines(embeddings: Tensor) -> Tensor:
    directions = functional.normalize(embeddings - embeddings.mean(0), dim=1)
    return directions @ directions.T


def likeness_losses(own: Tensor, teachers: Tensor) -> Tensor:
    """Windows should be as alike as the teacher finds them (Tung & Mori 2019), which needs no common width."""
    taught = ~teachers.isnan().any(1)
    return ((_cosines(own) - _cosines(teachers.nan_to_num())).square() * taught).mean(1) * taught


def window_losses(network: Network, outputs: HeadOutputs, vad: Tensor, votes: Tensor, weights: LossWeights) -> Tensor:
    """Each window's loss, over the heads for which it has a target."""
    multi_label = network.architecture.multi_label
    has_votes, votes = ~votes.isnan().any(-1), votes.nan_to_num()
    losses = torch.zeros_like(vad[:, 0])
    if outputs.regression is not None:
        errors = (outputs.regression - vad.nan_to_num()) * ~vad.isnan()
        squared, absolute = vad.new_tensor(weights.regression), vad.new_tensor(weights.absolute)
        losses = losses + (squared * errors.square() + absolute * errors.abs()).mean(-1)
    if outputs.logits is not None:
        if multi_label:
            positive = votes.new_tensor(weights.positive)
            softened = votes if weights.temperature == 1 else (votes.logit() / weights.temperature).sigmoid()
            each = functional.binary_cross_entropy_with_logits(
                outputs.logits / weights.temperature, softened, pos_weight=positive, reduction="none"
            )
            entropy = each.mean(-1)
        else:
            entropy = functional.cross_entropy(outputs.logits, votes, reduction="none")
        losses = losses + weights.classifier * entropy * has_votes
    if network.emd and outputs.emd is not None:
        distances = emd_loss(votes, outputs.emd, network.emd.coordinates, multi_label=multi_label)
        entropy = cross_entropy(votes, outputs.emd, multi_label=multi_label)
        losses = losses + (weights.emd * distances + weights.cross_entropy * entropy) * has_votes
    return losses


class Trainer:
    def __init__(
        self, network: Network, device: torch.device, seed: int, checkpoint: Path, masked: MaskedWords | None = None
    ) -> None:
        self._masked = masked and masked.to(device)
        self.network = network.to(device)
        self._device = device
        self._seed = seed
        self._checkpoint = checkpoint
        self._half = has_fast_bfloat16(device)
        for name, layer in network.named_modules():
            # Autocast would convert the encoder under an adapter again at every step.
            if self._half and isinstance(layer, nn.Linear) and not network.owns(name):
                layer.bfloat16()

    def train(
        self,
        stages: Sequence[tuple[Stage, Examples]],
        progress: Progress,
        after_epoch: Callable[[int, float], bool] | None = None,
    ) -> None:
        """`after_epoch` gets the steps done and the epoch's mean loss, and says whether to go on."""
        lengths = [math.ceil(len(examples.windows) / stage.batch_size) for stage, examples in stages]
        epochs = [
            max(stage.epochs, math.ceil(stage.fewest_steps / own))
            for (stage, _), own in zip(stages, lengths, strict=True)
        ]
        counts = [own * length for own, length in zip(epochs, lengths, strict=True)]
        done, moments = self._restore()
        self.network.train()
        for number, (stage, examples) in enumerate(stages):
            first, count = sum(counts[:number]), counts[number]
            optimizer = self._optimizer(stage, moments if done > first else {})
            random = np.random.default_rng([self._seed, number])
            batches = [rows for _ in range(epochs[number]) for rows in examples.batches(stage.batch_size, random)]
            saved_at = time.monotonic()
            losses: list[Tensor] = []
            while done < first + count:
                # Seeding each step makes a resumed run the same as an unbroken one.
                torch.manual_seed(self._seed * 1_000_003 + done)
                _set_rates(optimizer, stage, (done - first + 0.5) / count)
                self._losses(stage.loss, examples, batches[done - first], losses).backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
                optimizer.step()
                optimizer.zero_grad()
                done += 1
                if after_epoch and (done - first) % lengths[number] == 0:
                    # A stage that no longer improves is still followed by the next.
                    if not after_epoch(done, float(torch.cat(losses).mean())) and number == len(stages) - 1:
                        self.network.eval()
                        return
                    losses.clear()
                    saved_at = -math.inf
                if done == first + count or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(done, optimizer)
                    saved_at = time.monotonic()
                progress(done, sum(counts))
        self.network.eval()

    def _optimizer(self, stage: Stage, moments: dict[int, dict[str, Tensor]]) -> torch.optim.Optimizer:
        network = self.network
        for name, value in network.named_parameters():
            value.requires_grad_(network.owns(name) and _learns(name, stage))
        heads = [value for name, value in network.named_parameters() if not name.startswith("encoder.")]
        groups = [{"params": list(network.encoder.parameters())}, {"params": heads}]
        optimizer = torch.optim.AdamW(groups, weight_decay=stage.weight_decay, fused=True)
        optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
        return optimizer

    def _losses(self, weights: LossWeights, examples: Examples, rows: np.ndarray, noted: list[Tensor]) -> Tensor:
        """A batch's mean loss. Each window's is added to `noted`."""
        network, device = self.network, self._device
        batch = Batch.of(examples.windows.take(rows), network.padding_id, device)
        targets = (examples.vad, examples.votes, examples.weights, examples.embeddings)
        vad, votes, importance, embeddings = (torch.from_numpy(values[rows]).to(device) for values in targets)
        outputs = network(batch, half=self._half)
        losses = window_losses(network, outputs, vad, votes, weights)
        if embeddings.shape[1]:
            losses = losses + weights.likeness * likeness_losses(outputs.embedding, embeddings)
        losses = losses * importance
        noted.append(losses.detach())
        if self._masked and weights.mlm and network.training:
            return losses.mean() + weights.mlm * self._masked.loss(batch, half=self._half)
        return losses.mean()

    @torch.no_grad()
    def loss(self, examples: Examples, weights: LossWeights) -> float:
        """On held-out examples, in the middle of training."""
        losses: list[Tensor] = []
        self.network.eval()
        for rows in examples.batches(16, np.random.default_rng(0)):
            self._losses(weights, examples, rows, losses)
        self.network.train()
        return float(torch.cat(losses).mean())

    @torch.no_grad()
    def probabilities(self, examples: Examples) -> Floats:
        """Of the emotions, for each held-out window, in the middle of training."""
        network, found = self.network.eval(), np.zeros_like(examples.votes)
        for rows in examples.batches(16, np.random.default_rng(0)):
            batch = Batch.of(examples.windows.take(rows), network.padding_id, self._device)
            found[rows] = network.readings(network(batch, half=self._half))[:, 6 : 6 + found.shape[1]].cpu().numpy()
        network.train()
        return found

    def _save(self, done: int, optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.own_state().items()}
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        partial = self._checkpoint.with_suffix(".partial")
        save_file(tensors, partial, {"done": json.dumps(done)})
        partial.replace(self._checkpoint)

    def _restore(self) -> tuple[int, dict[int, dict[str, Tensor]]]:
        """Load the checkpoint's weights, if there is one. Gives the steps done and the optimiser's state."""
        if not self._checkpoint.exists():
            return 0, {}
        parts: dict[str, dict[str, Tensor]] = {}
        for key, value in load_file(self._checkpoint).items():
            owner, name = key.split("/")
            parts.setdefault(owner, {})[name] = value
        self.network.load_own_state(parts.pop("network"))
        with safe_open(self._checkpoint, "pt") as stored:
            return json.loads(stored.metadata()["done"]), {int(index): state for index, state in parts.items()}


def _learns(parameter: str, stage: Stage) -> bool:
    if stage.only_regression:
        return parameter.startswith(("regression.", "emd_regression."))
    frozen = stage.frozen_layers is not None and depth_of(parameter) <= stage.frozen_layers
    return not parameter.startswith("encoder.") or (stage.encoder_rate > 0 and not frozen)


def _set_rates(optimizer: torch.optim.Optimizer, stage: Stage, share_done: float) -> None:
    """A linear warm-up, then a linear decay to nothing."""
    warming = share_done < stage.warm_up
    factor = share_done / stage.warm_up if warming else (1 - share_done) / (1 - stage.warm_up)
    for group, rate in zip(optimizer.param_groups, (stage.encoder_rate, stage.head_rate), strict=True):
        group["lr"] = rate * factor
