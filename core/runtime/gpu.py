"""The torch path, for a GPU or a model with an adapter: the same weights, with windows of like length in a batch."""

import numpy as np
import torch

from ...values import Floats
from ..models.adapter import merge_adapter
from ..models.folder import ModelFolder
from ..models.network import Batch, HeadOutputs, has_fast_bfloat16
from ..models.weights import load_network
from ..windows import Windows

TOKENS_A_BATCH = {"cuda": 32_768, "cpu": 1024}
TEXTS_A_CALL = {"cuda": 16_000, "cpu": 64}


class TorchRuntime:
    def __init__(self, folder: ModelFolder, device: str, *, half: bool | None = None) -> None:
        """`half` is bfloat16 for the encoder, by default where the hardware has it."""
        self._device = torch.device(device)
        self.on_gpu = on_gpu = self._device.type == "cuda"
        self._network = load_network(folder).to(self._device)
        if folder.manifest.architecture.adapter:
            merge_adapter(self._network.encoder)
        if has_fast_bfloat16(self._device) if half is None else half:
            self._network.encoder.bfloat16()
        self._tokens_a_batch, self.texts_a_call = TOKENS_A_BATCH[self._device.type], TEXTS_A_CALL[self._device.type]
        self.description = f"GPU ({torch.cuda.get_device_name(self._device)})" if on_gpu else "CPU (torch)"

    @torch.inference_mode()
    def read(self, windows: Windows) -> Floats:
        """The longest go first, so a batch that is too large for the memory is met at once."""
        order = np.argsort(-windows.lengths, kind="stable")
        readings, start = [], 0
        while start < len(order):
            count = max(1, self._tokens_a_batch // windows.lengths[order[start]])
            try:
                readings.append(self._network.readings(self._outputs(windows.take(order[start : start + count]))))
                start += count
            except torch.OutOfMemoryError:
                if count == 1:
                    raise
                self._tokens_a_batch //= 2
        return torch.cat(readings)[np.argsort(order)].cpu().numpy()

    @torch.inference_mode()
    def attention(self, windows: Windows) -> list[Floats]:
        return [self._outputs(windows.take(own)).attention[0].cpu().numpy() for own in np.arange(len(windows))[:, None]]

    def _outputs(self, windows: Windows) -> HeadOutputs:
        return self._network(Batch.of(windows, self._network.padding_id, self._device))
