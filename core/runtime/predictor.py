"""From texts to encodings: windows, a runtime, and the calibration."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ...values import Encodings, Floats
from ..models.folder import Calibration, ModelFolder
from ..windows import Window
from .devices import choose_device

WINDOWED_CHARACTERS = 1_000_000


class Runtime(Protocol):
    description: str

    def read(self, windows: Sequence[Window]) -> Floats:
        """`Network.readings` for each window."""


class Readings(NamedTuple):
    """The network's outputs before calibration, a row a text."""

    regression: Floats
    emd: Floats
    probabilities: Floats
    distributions: Floats
    """(texts, 3, emotions), from the EMD head. NaN where there is none."""
    embeddings: Floats

    def calibrated(self, calibration: Calibration) -> Encodings:
        mix = self.regression + (self.emd - self.regression) * calibration.emd_share
        return Encodings((mix * calibration.slope + calibration.offset).clip(0, 1), self.probabilities, self.embeddings)


def open_runtime(folder: ModelFolder, device: str) -> Runtime:
    device = choose_device(device)
    if device == "cpu":
        from .cpu import CpuRuntime

        return CpuRuntime(folder)
    from .gpu import TorchRuntime

    return TorchRuntime(folder, device)


class Predictor:
    def __init__(self, folder: ModelFolder, runtime: Runtime) -> None:
        self.folder = folder
        self.runtime = runtime
        self.windower = folder.windower()

    def encode(self, texts: Sequence[str]) -> Encodings:
        return self.read(texts).calibrated(self.folder.manifest.calibration)

    def read(self, texts: Sequence[str]) -> Readings:
        """A repeated text is read once. Long texts are read a few at a time, which bounds the memory."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        distinct = list(places)
        parts = np.cumsum([len(text) + 200 for text in distinct]) // WINDOWED_CHARACTERS
        starts = [*np.unique(parts, return_index=True)[1], len(distinct)]
        rows = np.concatenate([self._mean_of_windows(distinct[start:end]) for start, end in pairwise(starts)])
        count = len(self.folder.emotions)
        *first, distributions, embeddings = np.split(
            rows[[places[text] for text in texts]], np.cumsum([3, 3, count, 3 * count]), axis=1
        )
        return Readings._make([*first, distributions.reshape(len(texts), 3, count), embeddings])

    def _mean_of_windows(self, texts: Sequence[str]) -> Floats:
        """Each text's windows, weighted by their tokens."""
        windows = self.windower.windows(texts)
        tokens = np.array([len(window.ids) for window in windows], float)[:, None]
        firsts = np.searchsorted([window.text for window in windows], np.arange(len(texts)))
        return np.add.reduceat(self.runtime.read(windows) * tokens, firsts) / np.add.reduceat(tokens, firsts)
