"""From texts to encodings: windows, a runtime, and the calibration."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ...values import Encodings, Floats
from ..ahead import one_ahead
from ..models.folder import Calibration, ModelFolder
from ..windows import Windows
from .devices import choose_device

WINDOWED_CHARACTERS = 1_000_000


class Runtime(Protocol):
    description: str
    on_gpu: bool
    texts_a_call: int
    """Enough to keep it busy, and few enough for progress to show."""

    def read(self, windows: Windows) -> Floats:
        """`Network.readings` for each window."""

    def attention(self, windows: Windows) -> list[Floats]:
        """`HeadOutputs.attention` for each window."""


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


def open_runtime(folder: ModelFolder, device: str, cores: int | None = None) -> Runtime:
    device = choose_device(device)
    if device == "cpu" and not folder.manifest.architecture.adapter:
        from .cpu import CpuRuntime

        return CpuRuntime(folder, cores)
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
        windowed = one_ahead(self.windower.windows, (distinct[start:end] for start, end in pairwise(starts)))
        rows = np.concatenate([self._mean_of_windows(windows) for windows in windowed])
        count = len(self.folder.emotions)
        *first, distributions, embeddings = np.split(
            rows[[places[text] for text in texts]], np.cumsum([3, 3, count, 3 * count]), axis=1
        )
        return Readings._make([*first, distributions.reshape(len(texts), 3, count), embeddings])

    def _mean_of_windows(self, windows: Windows) -> Floats:
        """Each text's windows, weighted by their tokens."""
        readings, firsts = self.runtime.read(windows).astype(float), np.unique(windows.texts, return_index=True)[1]
        means = readings[firsts]
        for text in np.flatnonzero((counts := np.bincount(windows.texts)) > 1):
            own = slice(firsts[text], firsts[text] + counts[text])
            means[text] = np.average(readings[own], axis=0, weights=windows.lengths[own])
        return means
