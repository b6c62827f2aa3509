"""Texts as the network reads them: windows of tokens, with the lexicon's values aligned to the tokens."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import batched, chain, count, repeat
from operator import itemgetter
from typing import NamedTuple

import emoji
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from ..values import Floats
from .lexicon.lexicon import Lexicon
from .models.architecture import Architecture

Integers = NDArray[np.int64]

TOKENISED_TOGETHER = 20_000
PIECES_A_LINE = 100
SAMPLED = 256
NO_WORD = -1
_SKIN_TONE = re.compile("[\U0001f3fb-\U0001f3ff]")
_IN_EMOJI = {sign for sign in "".join(emoji.EMOJI_DATA) + "\ufe0e" if not sign.isascii()}
_WORD = re.compile(r"([^\W\d_]+(?:['’][^\W\d_]+)*)")


def _spell_emoji(text: str) -> str:
    """Word-piece vocabularies have no emoji, and lose the word next to one as well."""
    if text.isascii() or _IN_EMOJI.isdisjoint(text):
        return text
    return emoji.replace_emoji(_SKIN_TONE.sub("", text), lambda _, known: re.sub("[_:]", " ", known.get("en", "")))


def _starts(lengths: Integers) -> Integers:
    return lengths.cumsum() - lengths


def _lengths(parts: Sequence[Sized]) -> Integers:
    return np.fromiter(map(len, parts), np.int64, len(parts))


class _Tokens(NamedTuple):
    """Of several texts, end to end."""

    ids: Integers
    rows: Integers
    """Of each token's word in the lexicon."""
    counts: Integers


@dataclass(frozen=True)
class Windows:
    """The first three have a value for each window, which is a stretch of `ids` and `rows`."""

    texts: Integers
    """The place of the window's text in its list."""
    starts: Integers
    lengths: Integers
    ids: Integers
    rows: Integers
    points: Floats
    """For each of `rows`, the lexicon's values less an unknown word's."""
    width: int

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, chosen: Integers) -> Windows:
        return replace(self, texts=self.texts[chosen], starts=self.starts[chosen], lengths=self.lengths[chosen])

    def padded(self, padding_id: int) -> tuple[Integers, NDArray[np.bool_], Floats]:
        """The ids and their mask, as wide as the longest, and the knowledge: (windows, dimensions, width)."""
        steps = np.arange(self.lengths.max())
        mask = steps < self.lengths[:, None]
        places = (self.starts[:, None] + steps) * mask
        knowledge = np.zeros((len(self), self.points.shape[1], self.width), np.float32)
        knowledge[..., : len(steps)] = self.points[np.where(mask, self.rows[places], NO_WORD)].mT
        return np.where(mask, self.ids[places], padding_id), mask, knowledge

    def by_length(self, tokens: int) -> Iterator[tuple[Integers, Integers, Floats]]:
        """Batches that need no padding, of one window or at most so many tokens: their places, ids and knowledge."""
        ids, _, knowledge = self.padded(0)
        for length in np.unique(self.lengths)[::-1].tolist():
            alike = np.flatnonzero(self.lengths == length)
            for places in np.array_split(alike, math.ceil(len(alike) / max(1, tokens // length))):
                yield places, ids[places, :length], knowledge[places]

    def sample(self) -> Windows:
        return self.take(np.random.default_rng(0).permutation(len(self))[:SAMPLED])


class Windower:
    def __init__(self, tokenizer: Tokenizer, lexicon: Lexicon, architecture: Architecture) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A "[SEP]" that someone typed is text like any other.
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer
        phrases = any(" " in own.content for own in tokenizer.get_added_tokens_decoder().values())
        self._spaces_divide = isinstance(tokenizer.pre_tokenizer, BertPreTokenizer) and not phrases
        self._width, self._dialogues = architecture.window, architecture.dialogues
        self._rows = lexicon.rows
        self._points = np.pad(lexicon.points - lexicon.unknown, ((0, 1), (0, 0)))
        sample = tokenizer.encode("a")
        first, length = sample.special_tokens_mask.index(0), sample.special_tokens_mask.count(0)
        self._opening, self._closing = sample.ids[:first], sample.ids[first + length :]

    def windows(self, texts: Sequence[str]) -> Windows:
        """Every text's windows, in order. A long text gets windows of one size, so that none is a stub."""
        read = self._dialogue_tokens if self._dialogues else self._tokens
        lots = [read(texts[start : start + TOKENISED_TOGETHER]) for start in range(0, len(texts), TOKENISED_TOGETHER)]
        ids, rows, counts = map(np.concatenate, zip(*lots, strict=True))
        markers = self._opening + self._closing
        parts = np.maximum(1, -(-counts // (self._width - len(markers))))
        owners = np.repeat(np.arange(len(texts)), parts)
        part = np.arange(len(owners)) - _starts(parts)[owners]
        starts, ends = (_starts(counts)[owners] + own * counts[owners] // parts[owners] for own in (part, part + 1))
        marked = np.repeat([starts, ends], [len(self._opening), len(self._closing)], axis=0).T.ravel()
        ids, rows = np.insert(ids, marked, np.tile(markers, len(owners))), np.insert(rows, marked, NO_WORD)
        lengths = ends - starts + len(markers)
        return Windows(owners, _starts(lengths), lengths, ids, rows, self._points, self._width)

    def token_ends(self, text: str) -> tuple[str, list[int]]:
        """The text as the model reads it, and where in that each token ends."""
        text = _spell_emoji(text)
        return text, [end for _, end in self._tokenizer.encode(text, add_special_tokens=False).offsets]

    def text_span(self, length: int) -> slice:
        """In a window of this length."""
        return slice(len(self._opening), length - len(self._closing))

    def _tokens(self, texts: Sequence[str]) -> _Tokens:
        texts = list(map(_spell_emoji, texts))
        return self._tokens_by_piece(texts) if self._spaces_divide and texts else self._tokenised(texts)[0]

    def _tokens_by_piece(self, texts: Sequence[str]) -> _Tokens:
        """What stands between two spaces is tokenised once, however often it occurs."""
        places: defaultdict[str, int] = defaultdict(count().__next__)
        pieces = np.fromiter(map(places.__getitem__, " ".join(texts).split(" ")), np.int64)
        distinct = list(places)
        lines = list(map(" ".join, batched(distinct, PIECES_A_LINE, strict=False)))
        (ids, rows, _), last_characters = self._tokenised(lines)
        bounds = np.searchsorted(last_characters, np.r_[0, (_lengths(distinct) + 1).cumsum()])
        lengths = np.diff(bounds)[pieces]
        tokens = np.repeat(bounds[pieces] - _starts(lengths), lengths) + np.arange(lengths.sum())
        first_pieces = _starts(np.array([text.count(" ") + 1 for text in texts]))
        return _Tokens(ids[tokens], rows[tokens], np.add.reduceat(lengths, first_pieces))

    def _tokenised(self, texts: Sequence[str]) -> tuple[_Tokens, Integers]:
        """With each token's last character, counted through the texts as lines of one."""
        encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        counts = _lengths(encodings)
        ids = np.fromiter(chain.from_iterable(own.ids for own in encodings), np.int64)
        ends = np.fromiter(map(itemgetter(1), chain.from_iterable(own.offsets for own in encodings)), np.int64)
        last_characters = np.repeat(_starts(_lengths(texts) + 1), counts) + ends - 1
        rows = self._rows_of_characters("\n".join([*texts, ""]))[last_characters]
        return _Tokens(ids, rows, counts), last_characters

    def _rows_of_characters(self, text: str) -> Integers:
        """Each takes the row of the whole word that it is part of: "joyless" is not "joy"."""
        gaps_and_words = _WORD.split(text)
        rows = np.full(len(gaps_and_words), NO_WORD)
        rows[1::2] = np.fromiter(map(self._rows.get, map(str.lower, gaps_and_words[1::2]), repeat(NO_WORD)), np.int64)
        return np.repeat(rows, _lengths(gaps_and_words))

    def _dialogue_tokens(self, texts: Sequence[str]) -> _Tokens:
        dialogues = [[line for line in text.splitlines() if line.strip()] for text in texts]
        ids, rows, of_turns = self._tokens(list(chain.from_iterable(dialogues)))
        owners = np.repeat(np.arange(len(texts)), _lengths(dialogues))
        counts = np.bincount(owners, of_turns, len(texts)).astype(np.int64)
        follows = (_starts(of_turns) > _starts(counts)[owners]) & bool(self._closing)
        between = _starts(of_turns)[follows]
        return _Tokens(
            np.insert(ids, between, self._closing[-1:]),
            np.insert(rows, between, NO_WORD),
            counts + np.bincount(owners[follows], minlength=len(texts)),
        )
