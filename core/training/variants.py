"""New texts out of old ones: a masked language model rewrites some words, and then some more."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from ..models.network import encoding, has_fast_bfloat16
from ..models.pretrained import loading_encoder

LONGEST = 128
TOKENS_A_BATCH = {"cuda": 16_384, "cpu": 2048}
REWRITTEN_SHARE = 0.25
"""Of the tokens, in one round."""
RELUCTANCE = 4
"""Taken off the logit of the token that stood there, so that it comes back only where nothing else fits."""
CANDIDATES = 100
CHANCE_OF_STARTING_OVER = 0.2
CHANCE_OF_A_FRAGMENT = 0.12


class Rewriter:
    def __init__(self, name: str, device: torch.device, seed: int) -> None:
        with loading_encoder(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = AutoModelForMaskedLM.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
        self._model = model.to(device, torch.bfloat16 if has_fast_bfloat16(device) else torch.float32).eval()
        self._markers = torch.tensor(self._tokenizer.all_special_ids, device=device)
        self._device, self._random = device, np.random.default_rng(seed)
        torch.manual_seed(seed)

    def variants(self, texts: Sequence[str], count: int) -> Iterator[str]:
        """`count` of each text. Some will be the same."""
        ids = sorted(self._tokenizer(list(texts), truncation=True, max_length=LONGEST).input_ids, key=len, reverse=True)
        while ids:
            size = TOKENS_A_BATCH[self._device.type] // len(ids[0])
            original = self._tokenizer.pad({"input_ids": ids[:size]}, return_tensors="pt").input_ids.to(self._device)
            latest, ids = original, ids[size:]
            for _ in range(count):
                over = torch.rand(len(original), 1, device=self._device) < CHANCE_OF_STARTING_OVER
                latest = self._rewritten(torch.where(over, original, latest))
                yield from map(self._perhaps_cut, self._tokenizer.backend_tokenizer.decode_batch(latest.tolist()))

    @torch.inference_mode()
    def _rewritten(self, ids: Tensor) -> Tensor:
        markers = torch.isin(ids, self._markers)
        draws = torch.rand(ids.shape, device=self._device) + markers
        hidden = ((draws < REWRITTEN_SHARE) | (draws == draws.amin(1, keepdim=True))) & ~markers
        masked = ids.masked_fill(hidden, self._tokenizer.mask_token_id)
        # Scoring the whole vocabulary is dear, so it is done for the hidden tokens alone.
        only_hidden = self._model.get_output_embeddings().register_forward_pre_hook(lambda _, given: given[0][hidden])
        with only_hidden, encoding(self._device, half=False):
            logits = self._model(input_ids=masked, attention_mask=ids != self._tokenizer.pad_token_id).logits
        logits[torch.arange(len(logits)), ids[hidden]] -= RELUCTANCE
        best, tokens = logits.index_fill_(1, self._markers, -torch.inf).topk(CANDIDATES)
        return ids.masked_scatter(hidden, tokens.gather(1, torch.multinomial(best.float().softmax(1), 1)))

    def _perhaps_cut(self, text: str) -> str:
        """Fragments show what each part of a text contributes."""
        if self._random.random() >= CHANCE_OF_A_FRAGMENT or len(words := text.split()) < 2:
            return text.strip()
        length = self._random.integers(1, len(words))
        start = self._random.integers(len(words) - length + 1)
        return " ".join(words[start : start + length])
