"""An encoder, a pooling and heads, assembled."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedModel

from ...values import DIMENSIONS
from ..windows import Windows
from .architecture import Architecture
from .emd import EmdHead, EmdRegression, expectation, joint_probability, normalised
from .kea import POOLINGS

# cuDNN's attention is left out: it makes a plan for each new shape, and every batch has its own.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def encoding(device: torch.device, *, half: bool) -> Iterator[None]:
    """What an encoder runs in. `half` is bfloat16."""
    # On a CPU, the fused attention's backward pass takes many times as long as the plain one's.
    attention = [SDPBackend.MATH] if device.type == "cpu" and torch.is_grad_enabled() else _ATTENTION
    # The plain one would widen bfloat16 to float32, which more than doubles its time. The switch holds for CPUs too.
    allowed = torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed()
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(allowed or device.type == "cpu")
    try:
        with torch.autocast(device.type, torch.bfloat16, enabled=half), sdpa_kernel(attention):
            yield
    finally:
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(allowed)


def depth_of(name: str) -> int:
    """Of a part of the encoder: 0 for the embeddings, and from 1 for the layers."""
    layer = re.search(r"\.(\d+)\.", name)
    return int(layer[1]) + 1 if layer else 0


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    knowledge: Tensor

    @classmethod
    def of(cls, windows: Windows, padding_id: int, device: torch.device) -> Batch:
        return cls(*(torch.from_numpy(array).to(device) for array in windows.padded(padding_id)))


class HeadOutputs(NamedTuple):
    """What the losses are computed on. A head that the network lacks gives None."""

    embedding: Tensor
    emd: Tensor | None
    logits: Tensor | None
    regression: Tensor | None
    attention: Tensor
    """KEA's weights over the tokens, then over any keys of the lexicon. Other poolings have none."""


def masked_mean(hidden: Tensor, mask: Tensor) -> Tensor:
    weights = mask.to(hidden.dtype)
    return (weights[:, None] @ hidden).squeeze(1) / weights.sum(1, keepdim=True)


class Network(nn.Module):
    def __init__(
        self, architecture: Architecture, encoder: PreTrainedModel, coordinates: Tensor, lexicon_dimensions: int
    ) -> None:
        """`coordinates` is (3, emotions): where each emotion lies in VAD space, from 0 to 1."""
        super().__init__()
        width, heads, pooling = encoder.config.hidden_size, architecture.heads, POOLINGS.get(architecture.pooling)
        self.architecture = architecture
        self.encoder = encoder
        self.padding_id: int = encoder.config.pad_token_id or 0
        if hasattr(encoder, "pooler"):
            encoder.pooler = None  # type: ignore[assignment]
        self.kea = pooling(width, architecture.window, lexicon_dimensions) if pooling else None
        pooled = self.kea.width if self.kea else width

        def dense(outputs: int) -> nn.Module:
            if architecture.head_layers == 1:
                return nn.Sequential(nn.Linear(pooled, outputs))
            return nn.Sequential(nn.Linear(pooled, width // 2), nn.GELU(), nn.Linear(width // 2, outputs))

        self.emd = EmdHead(pooled, coordinates, multi_label=architecture.multi_label) if "emd" in heads else None
        self.classifier = dense(coordinates.shape[1]) if "classifier" in heads else None
        self.regression = dense(len(DIMENSIONS)) if "regression" in heads else None
        self.emd_regression = EmdRegression(coordinates) if "emd-regression" in heads else None

    def owns(self, name: str) -> bool:
        """Whether this part is trained and stored, which the encoder under an adapter is not."""
        return not (self.architecture.adapter and name.startswith("encoder.")) or ".lora_" in name

    def own_state(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.state_dict().items() if self.owns(name)}

    def load_own_state(self, state: dict[str, Tensor]) -> None:
        self.load_state_dict({name: value for name, value in self.state_dict().items() if not self.owns(name)} | state)

    def heads(self, hidden: Tensor, mask: Tensor, knowledge: Tensor) -> HeadOutputs:
        embedding, attention = masked_mean(hidden, mask), hidden[:, :0, 0]
        if self.kea:
            pooled, attention = self.kea(hidden, mask, knowledge)
        else:
            pooled = embedding if self.architecture.pooling == "mean" else hidden[:, 0]
        emd = self.emd(pooled) if self.emd else None
        regression = self.emd_regression(emd) if self.emd_regression else None
        if self.regression:
            # Ratings have an SD near 1/8 of their scale, so the head itself works in standard units.
            regression = 0.5 + self.regression(pooled) / 8
        return HeadOutputs(embedding, emd, self.classifier(pooled) if self.classifier else None, regression, attention)

    def forward(self, batch: Batch, *, half: bool = False) -> HeadOutputs:
        """With `half` the encoder runs in bfloat16. The heads never do: it would round a rating."""
        with encoding(batch.ids.device, half=half):
            hidden = self.encoder(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state
        return self.heads(hidden.float(), batch.mask, batch.knowledge)

    def readings(self, outputs: HeadOutputs) -> Tensor:
        """One row a window, in the layout that `Readings` takes apart.

        Without a regression head the EMD head's VAD stands in for it, and the reverse. Without a
        classifier the EMD head names the emotions.
        """
        embedding, emd, logits, regression, _ = outputs
        emd_vad, probabilities = None, embedding[:, :0]
        if self.emd and emd is not None:
            emd_vad, probabilities = expectation(normalised(emd), self.emd.coordinates), joint_probability(emd)
        if logits is not None:
            probabilities = logits.sigmoid() if self.architecture.multi_label else logits.softmax(-1)
        vads = [vad for vad in (regression, emd_vad) if vad is not None] or [embedding[:, :3] * torch.nan]
        distributions = probabilities.repeat(1, len(DIMENSIONS)) * torch.nan if emd is None else emd.flatten(1)
        return torch.cat([vads[0], vads[-1], probabilities, distributions, embedding], dim=1)
