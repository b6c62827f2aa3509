"""Masked-language modelling beside the task, so that the encoder does not forget (Chronopoulou et al. 2019)."""

import torch
from torch import Tensor
from transformers import DataCollatorForLanguageModeling, PreTrainedModel, PreTrainedTokenizerBase

from ..models.network import Batch, encoding


class MaskedWords:
    """`model` holds the network's own encoder. Its head is not part of the network, and stays as it is."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model = model.requires_grad_(False)
        self._collator = DataCollatorForLanguageModeling(tokenizer)

    def to(self, device: torch.device) -> MaskedWords:
        self._model.to(device)
        return self

    def loss(self, batch: Batch, *, half: bool) -> Tensor:
        """In a pass of its own: the task's heads see the whole text."""
        device = batch.ids.device
        ids, hidden_words = self._collator.torch_mask_tokens(batch.ids.cpu().clone())
        if (hidden_words < 0).all():
            return torch.zeros((), device=device)
        with encoding(device, half=half):
            return self._model(input_ids=ids.to(device), attention_mask=batch.mask, labels=hidden_words.to(device)).loss
