"""Early stopping."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file

from ..models.network import Network

Curve = list[tuple[float, float]]
"""Each epoch's training loss and held-out loss."""


@dataclass
class EarlyStopping:
    """Keeps the best epoch's weights. Its state is in files, so that it resumes with the trainer."""

    best: Path
    network: Network
    held_out_loss: Callable[[], float]
    patience: int
    watch: Callable[[Curve], None] | None = None

    def epochs(self) -> dict[str, tuple[float, float]]:
        notes = self.best.with_suffix(".json")
        return json.loads(notes.read_bytes()) if notes.exists() else {}

    def __call__(self, step: int, training_loss: float) -> bool:
        """Whether to go on."""
        loss, epochs = self.held_out_loss(), self.epochs()
        epochs.pop(str(step), None)
        partial = self.best.with_suffix(".partial")
        if all(loss < other for _, other in epochs.values()):
            save_file(self.network.own_state(), partial)
            partial.replace(self.best)
        epochs[str(step)] = (training_loss, loss)
        partial.write_text(json.dumps(epochs))
        partial.replace(self.best.with_suffix(".json"))
        curve = list(epochs.values())
        if self.watch:
            self.watch(curve)
        return len(curve) - 1 - int(np.argmin([held for _, held in curve])) < self.patience

    def keep_best(self) -> Curve:
        self.network.load_own_state(load_file(self.best))
        return list(self.epochs().values())
