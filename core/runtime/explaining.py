"""What KEA attends to in a text, word by word."""

import re
from dataclasses import dataclass

import numpy as np

from ...values import Floats
from .predictor import Predictor

_WORD_OR_SIGNS = re.compile(r"\w+(?:['’]\w+)*|[^\w\s]+")


@dataclass(frozen=True)
class Attention:
    """The three parts sum to 1. A long text's windows are weighted by their tokens."""

    words: list[str]
    on_words: Floats
    on_lexicon: Floats
    """On each of its dimensions. Word-level KEA has no such keys."""
    on_markers: float
    """On the encoder's own tokens around a window."""


def words_of(text: str) -> list[str]:
    return _WORD_OR_SIGNS.findall(text)


def attention_of(predictor: Predictor, text: str) -> Attention | None:
    """None for a model without KEA."""
    runtime, windower = predictor.runtime, predictor.windower
    if not predictor.folder.manifest.architecture.pooling.startswith("kea"):
        return None
    # A line break would add a separator to a dialogue.
    text = " ".join(text.splitlines()) if predictor.folder.manifest.architecture.dialogues else text
    windows, (spelt, ends) = windower.windows([text]), windower.token_ends(text)
    weights = [
        (own * length / windows.lengths.sum(), length)
        for own, length in zip(runtime.attention(windows), windows.lengths, strict=True)
    ]
    on_tokens = np.concatenate([own[windower.text_span(length)] for own, length in weights])
    on_lexicon = np.sum([own[length:] for own, length in weights], axis=0)
    words = list(_WORD_OR_SIGNS.finditer(spelt))
    owners = np.searchsorted([word.end() for word in words], ends).clip(max=max(len(words) - 1, 0))
    on_words = np.bincount(owners, on_tokens, len(words))[: len(words)].astype(float)
    return Attention([word[0] for word in words], on_words, on_lexicon, float(1 - on_words.sum() - on_lexicon.sum()))
