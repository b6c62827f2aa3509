"""The GPU path: torch, on the same weights, with windows of like length in a batch."""

from collections.abc import Sequence

import numpy as np
import torch

from ...values import Floats
from ..models.folder import ModelFolder
from ..models.network import Batch
from ..models.weights import load_network
from ..windows import Window

WINDOWS_A_BATCH = 256


class TorchRuntime:
    def __init__(self, folder: ModelFolder, device: str) -> None:
        self._device = torch.device(device)
        self._network = load_network(folder).to(self._device)
        on_gpu = self._device.type == "cuda"
        self.description = f"GPU ({torch.cuda.get_device_name(self._device)})" if on_gpu else "CPU (torch)"

    @torch.inference_mode()
    def read(self, windows: Sequence[Window]) -> Floats:
        network = self._network
        order = np.argsort([len(window.ids) for window in windows])
        readings = []
        for start in range(0, len(order), WINDOWS_A_BATCH):
            own = [windows[row] for row in order[start : start + WINDOWS_A_BATCH]]
            readings.append(network.readings(network(Batch.of(own, network.padding_id, self._device))))
        return torch.cat(readings).cpu().numpy()[np.argsort(order)]
