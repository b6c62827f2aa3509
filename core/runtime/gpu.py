"""The GPU path: torch, on the same weights, with windows of like length in a batch."""

from collections.abc import Sequence

import numpy as np
import torch

from ...values import Floats
from ..models.folder import ModelFolder
from ..models.network import Batch
from ..models.weights import load_network
from ..windows import Window

TOKENS_A_BATCH = 32_768


class TorchRuntime:
    def __init__(self, folder: ModelFolder, device: str) -> None:
        self._device = torch.device(device)
        self._network = load_network(folder).to(self._device)
        self._tokens_a_batch = TOKENS_A_BATCH
        on_gpu = self._device.type == "cuda"
        self.description = f"GPU ({torch.cuda.get_device_name(self._device)})" if on_gpu else "CPU (torch)"

    @torch.inference_mode()
    def read(self, windows: Sequence[Window]) -> Floats:
        """The longest go first, so a batch that is too large for the memory is met at once."""
        network, order = self._network, np.argsort([-len(window.ids) for window in windows])
        readings, start = [], 0
        while start < len(order):
            count = max(1, self._tokens_a_batch // len(windows[order[start]].ids))
            own = [windows[row] for row in order[start : start + count]]
            try:
                readings.append(network.readings(network(Batch.of(own, network.padding_id, self._device))))
                start += count
            except torch.OutOfMemoryError:
                if count == 1:
                    raise
                self._tokens_a_batch //= 2
        return torch.cat(readings).cpu().numpy()[np.argsort(order)]
