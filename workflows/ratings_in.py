"""Reading ratings out of a table's rows."""

import hashlib
import math
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import cast, get_args

from ..storage.files.columns import find_column
from ..storage.files.table import Batch, Cell, Table, cell_text
from ..values import DIMENSIONS, AffectoryError, Answer, Decision, EmotionSet, Kind, Scale, Scales, Vad
from . import layouts

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ANSWER = (*DIMENSIONS, "emotions")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")

Row = dict[str, Cell]


def number(cell: Cell) -> float | None:
    """None for a missing value. Raises ValueError for anything else that is not a number."""
    if type(cell) in (int, float) and math.isfinite(cell):
        return float(cell)
    written = cell_text(cell).strip().replace("\u2212", "-")
    if written.lower() in _MISSING:
        return None
    if not _NUMBER.fullmatch(written):
        raise ValueError(f"{written[:40]!r} is not a number")
    return float(written.replace(",", "."))


def microseconds(written: str) -> int:
    """Since 1970. A time with no zone counts as UTC."""
    moment = datetime.fromisoformat(written.strip())
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1)


def _is_true(cell: Cell) -> bool:
    return cell_text(cell).strip().lower() in ("true", "1", "yes")


def _names(cell: Cell) -> list[str]:
    parts = map(cell_text, cell) if isinstance(cell, list) else re.split(r"[|,;]", cell_text(cell).strip("[]"))
    return list(dict.fromkeys(name for part in parts if (name := part.strip(" '\"").lower())))


def own_layout(table: Table) -> list[str] | None:
    """The layout's column names, if the table is an export of ours or of Label Studio."""
    # Ours come after the user's own, which may be those of an earlier export.
    for name in reversed(table.names):
        if name == "prelabel_shown":
            return layouts.names(*layouts.RATINGS)
        if name in ("n_blind", layouts.FILLED.name):
            return layouts.names(*layouts.ITEMS, *layouts.INTERVALS, layouts.FILLED)
    return None


def has_rating_columns(table: Table) -> bool:
    return any(find_column(table, name) is not None for name in ANSWER)


def scale_in_file(table: Table) -> Scales | None:
    column = find_column(table, "scale") if own_layout(table) else None
    return Scales.parse(cell_text(table.sample.cells[column][0])) if column is not None else None


class RatingReader:
    def __init__(
        self,
        table: Table,
        scales: Scales,
        emotions: EmotionSet,
        annotator: str | None,
        *,
        new_emotions: bool,
        reference: bool,
    ) -> None:
        """With `new_emotions`, a name that the set lacks is added to it."""
        self._table = table
        self._scales = scales
        self._annotator = annotator and annotator.strip()
        self._new_emotions = new_emotions
        self._reference = reference
        self._now = time.time_ns() // 1000
        self._wanted = own_layout(table) or [*ANSWER, *([] if annotator else ["annotator"])]
        self._values: list[dict[str, float | None]] = [{} for _ in DIMENSIONS]
        self.emotions = dict.fromkeys(emotions.names)
        self.holds_verdicts = "n_ratings" in self._wanted
        self.filled_rows = 0

    def columns(self) -> dict[str, int]:
        """Looked up for each batch, since a late record may bring one."""
        return {name: index for name in self._wanted if (index := find_column(self._table, name)) is not None}

    def read(self, batch: Batch) -> tuple[list[str | None], list[Decision | None]]:
        """Each row's annotator, and its rating if it has one."""
        columns = self.columns()
        annotators, ratings = [], []
        for place, *cells in zip(batch.places, *(batch.cells[index] for index in columns.values()), strict=True):
            row = dict(zip(columns, cells, strict=True))
            annotators.append(self._annotator or cell_text(row.get("annotator")).strip() or None)
            try:
                ratings.append(self._rating(row, annotators[-1]))
            except ValueError as error:
                raise AffectoryError(f"{self._table.at(place)}: {error}. Nothing was imported.") from None
        return annotators, ratings

    def _rating(self, row: Row, annotator: str | None) -> Decision | None:
        answer = self._answer(row)
        if answer is None:
            return None
        decision = Decision("", self._now, 0, "rate", annotator, answer, "imported")
        if self.holds_verdicts:
            model = tuple(number(row.get(f"model_{name}")) for name in DIMENSIONS)
            count = number(row.get("n_ratings")) or 0
            unrated = not count and row.get("status") != "adjudicated"
            if _is_true(row.get("filled_from_model")) or (unrated and any(model) and answer.vad == model):
                self.filled_rows += 1
                return None
            decision = decision._replace(assisted=(number(row.get("n_blind")) or 0) < count)
        elif "prelabel_shown" in row:
            decision = self._with_record(decision, row)
        contents = (annotator, answer.vad, sorted(answer.emotions or ()), row.get("rated_at"))
        uid = hashlib.blake2b(repr(contents).encode(), digest_size=10).hexdigest()
        if self._reference or decision.kind == "reference":
            return decision._replace(uid=f"reference-{uid}", action="reference", kind="reference")
        return decision._replace(uid=uid)

    def _with_record(self, decision: Decision, row: Row) -> Decision:
        """Adds what the `ratings` layout says of how the rating was made."""
        kind = cell_text(row.get("kind")) or "imported"
        if kind not in get_args(Kind):
            raise ValueError(f"the kind {kind[:40]!r} is not one of {', '.join(get_args(Kind))}")
        shown, rated_at = self._answer(row, "shown_"), cell_text(row.get("rated_at"))
        return decision._replace(
            sequence=microseconds(rated_at) if rated_at else decision.sequence,
            kind=cast(Kind, kind),
            assisted=_is_true(row["prelabel_shown"]) or shown is not None or kind in ("accepted", "corrected"),
            shown=shown,
            shown_model=cell_text(row.get("model_name")) or None,
            seconds=number(row.get("seconds")),
        )

    def _answer(self, row: Row, prefix: str = "") -> Answer | None:
        vad = cast(Vad, tuple(self._value(i, row.get(prefix + name)) for i, name in enumerate(DIMENSIONS)))
        cell = row.get(prefix + "emotions")
        emotions = self._known(_names(cell)) if cell else ()
        status = None if prefix else row.get("emotion_status")
        if vad == (None, None, None) and not emotions and cell != [] and status not in ("no emotion", "no agreement"):
            return None
        rated = emotions or (prefix + "emotions" in row and status != "not rated")
        return Answer(vad, emotions if rated else None)

    def _value(self, dimension: int, cell: Cell) -> float | None:
        # Ratings repeat a few values, so each is checked once.
        known, written = self._values[dimension], cell_text(cell)
        if written not in known:
            if len(known) > 10_000:
                known.clear()
            known[written] = _on_scale(DIMENSIONS[dimension], list(self._scales)[dimension], written)
        return known[written]

    def _known(self, names: Sequence[str]) -> tuple[str, ...]:
        names = [name for name in names if name in self.emotions or name not in _MISSING]
        for name in names:
            if name not in self.emotions and not self._new_emotions:
                raise ValueError(
                    f"the emotion {name[:40]!r} is not in the project's set. Fix it, or give the set with --emotions"
                )
            self.emotions[name] = None
        return tuple(names)


def _on_scale(name: str, scale: Scale, written: str) -> float | None:
    try:
        value = number(written)
    except ValueError as error:
        raise ValueError(f"the {name} {error}") from None
    if _THOUSANDS.fullmatch(written.strip()) and float(written.replace(",", "")) in scale:
        raise ValueError(f"the comma in the {name} {written} could mark decimals or thousands. Write it without one")
    if value is not None and value not in scale:
        raise ValueError(
            f"the {name} {written} is outside the scale {scale.low:g} to {scale.high:g}. "
            "Fix it, or give the scale with --scale"
        )
    return value
