"""Texts as the network reads them: windows of tokens, with the lexicon's values aligned to the tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import emoji
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ..values import Floats
from .lexicon.lexicon import Lexicon
from .models.architecture import Architecture

_SKIN_TONE = re.compile("[\U0001f3fb-\U0001f3ff]")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def _spell_emoji(text: str) -> str:
    """Word-piece vocabularies have no emoji, and lose the word next to one as well."""
    if text.isascii():
        return text
    return emoji.replace_emoji(_SKIN_TONE.sub("", text), lambda _, known: re.sub("[_:]", " ", known.get("en", "")))


@dataclass(frozen=True, slots=True)
class Window:
    text: int
    """The place of the window's text in its list."""
    ids: NDArray[np.int64]
    knowledge: Floats
    """(the lexicon's dimensions, width): each token's word's values, less an unknown word's."""


class Windower:
    def __init__(self, tokenizer: Tokenizer, lexicon: Lexicon, architecture: Architecture) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A "[SEP]" that someone typed is text like any other.
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer
        self._width, self._dialogues = architecture.window, architecture.dialogues
        self._rows = lexicon.rows
        self._points = np.pad(lexicon.points - lexicon.unknown, ((0, 1), (0, 0)))
        sample = tokenizer.encode("a")
        first, count = sample.special_tokens_mask.index(0), sample.special_tokens_mask.count(0)
        self._opening, self._closing = sample.ids[:first], sample.ids[first + count :]

    def windows(self, texts: Sequence[str]) -> list[Window]:
        """Every text's windows, in order. A long text gets windows of one size, so that none is a stub."""
        room = self._width - len(self._opening) - len(self._closing)
        windows = []
        for place, (ids, rows) in enumerate(self._dialogue_tokens(texts) if self._dialogues else self._tokens(texts)):
            count = max(1, -(-len(ids) // room))
            for part in range(count):
                span = slice(part * len(ids) // count, (part + 1) * len(ids) // count)
                windows.append(self._window(place, ids[span], rows[span]))
        return windows

    def token_ends(self, text: str) -> tuple[str, list[int]]:
        """The text as the model reads it, and where in that each token ends."""
        text = _spell_emoji(text)
        return text, [end for _, end in self._tokenizer.encode(text, add_special_tokens=False).offsets]

    def text_span(self, window: Window) -> slice:
        return slice(len(self._opening), len(window.ids) - len(self._closing))

    def _tokens(self, texts: Sequence[str]) -> Iterator[tuple[list[int], list[int]]]:
        """Each text's ids, and their rows in the lexicon."""
        texts = [_spell_emoji(text) for text in texts]
        for text, encoding in zip(texts, self._tokenizer.encode_batch(texts, add_special_tokens=False), strict=True):
            yield encoding.ids, self._lexicon_rows(text, encoding.offsets)

    def _dialogue_tokens(self, texts: Sequence[str]) -> Iterator[tuple[list[int], list[int]]]:
        separator = self._closing[-1:]
        for text in texts:
            ids: list[int] = []
            rows: list[int] = []
            for turn_ids, turn_rows in self._tokens([line for line in text.splitlines() if line.strip()]):
                rows += [-1] * len(separator) * bool(ids) + turn_rows
                ids += separator * bool(ids) + turn_ids
            yield ids, rows

    def _lexicon_rows(self, text: str, offsets: list[tuple[int, int]]) -> list[int]:
        """Each token takes the row of the whole word that it is part of: "joyless" is not "joy"."""
        row_at = [-1] * len(text)
        for word in _WORD.finditer(text):
            row_at[word.start() : word.end()] = [self._rows.get(word[0].lower(), -1)] * len(word[0])
        return [row_at[end - 1] for _, end in offsets]

    def _window(self, place: int, ids: list[int], rows: list[int]) -> Window:
        padded = np.full(self._width, -1)
        padded[len(self._opening) : len(self._opening) + len(rows)] = rows
        return Window(place, np.array(self._opening + ids + self._closing, np.int64), self._points[padded].T.copy())
