"""Bytes to text."""

import codecs
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import charset_normalizer

from ...values import AffectoryError, ChoiceNeededError

BLOCK = 1 << 18
LONGEST_LINE = 1 << 24
_TRIED = ["utf_8", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2
_OFFERED = ("utf-8", "cp1252", "utf-16-le", "mac-roman", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5")


def _unreadable(name: str, detail: str) -> ChoiceNeededError:
    return ChoiceNeededError(
        f"{name} is not {detail} text: it has another encoding, or is damaged.", "encoding", _OFFERED
    )


def _telling_block(file: IO[bytes]) -> bytes:
    """The first whole lines that are not plain ASCII, which reads the same in most encodings."""
    while (block := file.read(BLOCK)) and block.isascii() and b"\0" not in block:
        pass
    if len(block) < BLOCK:
        return block
    if b"\0" in block:
        return block[: block.rfind(b" \0") // 2 * 2]
    return block + file.readline(LONGEST_LINE)


def encoding_of(file: IO[bytes], name: str, named: str | None) -> str:
    if named is None:
        # Valid UTF-8 is no accident, however odd its characters. Nearly any bytes are valid Windows-1252.
        matches = charset_normalizer.from_bytes(
            _telling_block(file), threshold=math.inf, cp_isolation=_TRIED, preemptive_behaviour=False
        )
        chaos = {one: match.chaos for match in matches for one in match.could_be_from_charset}
        named = next((one for one in _TRIED if one in chaos and (one != "cp1252" or chaos[one] < _MOST_CHAOS)), None)
        if named is None:
            raise _unreadable(name, "UTF-8, UTF-16 or Windows-1252")
    try:
        "".encode(named)
    except LookupError:
        raise AffectoryError(f"There is no encoding {named!r}. Name one such as utf-8 or cp1252.") from None
    return "utf-8-sig" if codecs.lookup(named).name == "utf-8" else named


@contextmanager
def decoded(file: IO[bytes], name: str, encoding: str) -> Iterator[IO[str]]:
    """Line ends come through as they are."""
    try:
        with io.TextIOWrapper(file, encoding, newline="") as text:
            yield text
    except UnicodeError:
        raise _unreadable(name, encoding.removesuffix("-sig")) from None


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self.path, self.name = path, name
        with path.open("rb") as file:
            self._encoding = encoding_of(file, name, encoding)
        if encoding is None and "\0" in self.read(2):
            raise _unreadable(name, "UTF-8")

    def read(self, count: int = -1) -> str:
        with decoded(self.path.open("rb"), self.name, self._encoding) as text:
            return text.read(count)

    def lines(self) -> Iterator[str]:
        with decoded(self.path.open("rb"), self.name, self._encoding) as text:
            while line := text.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise AffectoryError(
                        f"{self.name} has a line of over {LONGEST_LINE:,} characters. Split that text."
                    )
                yield line
