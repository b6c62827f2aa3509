"""Fine-tuning on a folder in the `training` layout. It needs no database, and so runs on a bare GPU host."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ..core.models.folder import ModelFolder
from ..core.training.corpora import Corpus
from ..values import AffectoryError, Progress, Scales
from .texts import same_text

if TYPE_CHECKING:
    from ..core.training.stopping import Curve

LABELS, SCALES = "labels.txt", "scales.txt"
FEWEST_ITEMS = 30


class Row(msgspec.Struct):
    text: str
    valence: float | None = None
    arousal: float | None = None
    dominance: float | None = None
    emotions: list[str] | None = None
    emotion_status: str = "named"
    filled_from_model: bool = False


def _corpus(rows: list[Row], scales: Scales, emotions: tuple[str, ...]) -> Corpus:
    rows = [own for own in rows if not own.filled_from_model]
    vad = scales.to_unit(np.array([(own.valence, own.arousal, own.dominance) for own in rows], float).reshape(-1, 3))
    if stray := {name for own in rows for name in own.emotions or ()} - set(emotions):
        raise ValueError(f"{LABELS} lacks the emotion {min(stray)!r}")
    if ((vad < -1e-9) | (vad > 1 + 1e-9)).any():
        raise ValueError(f"a value lies outside the scales in {SCALES}")
    votes = [
        [
            np.nan if own.emotions is None or own.emotion_status == "no agreement" else name in own.emotions
            for name in emotions
        ]
        for own in rows
    ]
    return Corpus([own.text for own in rows], vad, emotions, np.array(votes, float))


def read_training_set(data: Path) -> tuple[Corpus, Corpus]:
    """Train and dev, on the unit range, without what was filled from the model."""
    try:
        folder = zipfile.Path(data) if data.is_file() else data
        scales = Scales.parse((folder / SCALES).read_text(encoding="utf-8-sig").strip())
        emotions = tuple(filter(None, (folder / LABELS).read_text(encoding="utf-8-sig").splitlines()))
        decoder = msgspec.json.Decoder(Row)
        train, dev = (
            _corpus(decoder.decode_lines((folder / f"{split}.jsonl").read_text(encoding="utf-8-sig")), scales, emotions)
            for split in ("train", "dev")
        )
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, msgspec.DecodeError) as error:
        raise AffectoryError(
            f"{data} is not a training set ({error}). Name what `affectory export --layout training` wrote."
        ) from error
    if len(train.texts) < FEWEST_ITEMS or not dev.texts:
        raise AffectoryError(
            f"Fine-tuning takes {FEWEST_ITEMS} items to train on and some to stop by, and there are "
            f"{len(train.texts)} and {len(dev.texts)}. Rate more items, or more groups."
        )
    return train, dev


def fine_tune_on(
    data: Path, base: str | Path | None, output: Path, device: str, progress: Progress, watch: Callable[[Curve], None]
) -> ModelFolder:
    (train, dev), folder = read_training_set(data), ModelFolder.open(base)
    from ..core.training.finetuning import fine_tune  # Only now: torch takes seconds, and the data may be wrong.

    learnt = [same_text(text) for text in (*train.texts, *dev.texts)]
    return fine_tune(folder, train, dev, learnt, output, device, progress, watch)
