"""The checks that texts pass on their way to a model or a project."""

import hashlib
import random
import re
from collections.abc import Iterable

from ..core.lexicon.lexicon import built_in_lexicon
from ..storage.files.table import Batch, Table, cell_texts
from ..values import MAX_TEXT_LENGTH, AffectoryError

SAMPLE_SIZE = 300
ENGLISH_SHARE = 0.7
FEWEST_LETTERS = 40
_NOT_PROSE = re.compile(r"https?://\S+|[@#]\w+")
_WORD = re.compile(r"[^\W\d_]{2,}")


def texts_of(table: Table, batch: Batch, column: int) -> list[str]:
    texts = cell_texts(batch.cells[column])
    if len(longest := max(texts, key=len)) > MAX_TEXT_LENGTH:
        raise AffectoryError(
            f"{table.at(batch.places[texts.index(longest)])} has a text of {len(longest):,} characters, "
            f"and the limit is {MAX_TEXT_LENGTH:,}. Split it into shorter texts."
        )
    return texts


def has_text(text: str) -> bool:
    return bool(text) and not text.isspace()


def text_hash(text: str) -> str:
    """Part of the id of an item that came without one, so it must never change."""
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def same_text(text: str) -> str:
    """A hash that ignores letter case and spacing. Model folders store it, so it must never change."""
    return text_hash(" ".join(text.casefold().split()))


class LanguageSample:
    """Texts from all over a file, to tell whether most of it is English."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._seen = 0
        self._random = random.Random(0)

    def add(self, texts: Iterable[str]) -> None:
        """The new texts take their share of the sample's places."""
        new = list(texts)
        self._seen += len(new)
        places = min(len(new), round(SAMPLE_SIZE * len(new) / max(self._seen, 1) + self._random.random() - 0.5))
        for _ in range(len(self._texts) + places - SAMPLE_SIZE):
            self._texts.pop(self._random.randrange(len(self._texts)))
        self._texts += [text[:500] for text in self._random.sample(new, places)]

    def other_language(self) -> str | None:
        """The code of the language that most texts are in, unless that is English or cannot be told."""
        known = built_in_lexicon().rows
        worded = [words for text in self._texts if (words := _WORD.findall(_NOT_PROSE.sub(" ", text)))]
        doubtful = [
            words for words in worded if sum(word.lower() in known for word in words) < ENGLISH_SHARE * len(words)
        ]
        joined = " ".join(word for words in doubtful for word in words)
        if len(doubtful) * 2 <= len(worded) or len(joined.encode()) < FEWEST_LETTERS:
            return None
        import py3langid  # It takes a second to load, which plain English never has to wait for.

        language: str = py3langid.classify(joined)[0]
        return None if language in ("en", "zxx") else language


def language_message(source: str, language: str) -> str:
    return f"{source} is mostly not in English (language code: {language}), and the model reads only English."
