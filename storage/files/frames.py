"""Texts and DataFrames that a program hands over, as tables."""

from collections.abc import Iterable, Iterator

import msgspec
import pandas as pd

from ...values import AffectoryError
from .table import ROWS_A_BATCH, Column, NumberedRow, Table

type Texts = str | Iterable[str | None] | pd.DataFrame


def as_frame(texts: Texts) -> pd.DataFrame:
    if isinstance(texts, pd.DataFrame):
        return texts
    if isinstance(texts, pd.Series):
        return texts.to_frame("text")
    return pd.DataFrame({"text": pd.Series([texts] if isinstance(texts, str) else list(texts), dtype=object)})


def _plain(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def frame_table(frame: pd.DataFrame) -> Table:
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise AffectoryError("The DataFrame has two columns with one name. Rename one of them.")

    def rows() -> Iterator[NumberedRow]:
        for start in range(0, len(frame), ROWS_A_BATCH):
            part = frame.iloc[start : start + ROWS_A_BATCH].astype(object)
            plain = msgspec.to_builtins(part.where(part.notna(), None).to_numpy().tolist(), enc_hook=_plain)
            try:
                msgspec.json.encode(plain)
            except UnicodeEncodeError as error:
                raise AffectoryError(
                    f"The text {error.object[:40]!a} has half of an emoji (a lone surrogate). Remove it."
                ) from None
            yield from enumerate(plain, start)

    return Table("The DataFrame", [Column(name) for name in names], rows, "row")
