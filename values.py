"""The small types that every layer speaks."""

import ipaddress
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

DIMENSIONS = ("valence", "arousal", "dominance")
LIST_SEPARATOR = "|"
MAX_TEXT_LENGTH = 100_000
MAX_EMOTIONS = 200

Floats = NDArray[np.floating]
Progress = Callable[[int, int], None]
"""Told how much of the work is done, and how much there is."""


class AffectoryError(Exception):
    """A problem that the user can fix. Its message gives the cause and the remedy."""


class ChoiceNeededError(AffectoryError):
    """The input can be read in several ways. A page offers the `choices`; a command names the `option`."""

    def __init__(self, cause: str, option: str, choices: Sequence[str]) -> None:
        shown = ", ".join(map(repr, choices[:12])) + (" and others" if len(choices) > 12 else "")
        super().__init__(f"{cause} Settle it with --{option.replace('_', '-')}: {shown}.")
        self.cause, self.option, self.choices = cause, option, choices


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def untrained_note(emotions: Sequence[str]) -> list[str]:
    listed = ", ".join(emotions[:6]) + f" and {len(emotions) - 6} more" * (len(emotions) > 6)
    return [f"Untrained: the model names {listed} by the nearest word in meaning."] * bool(emotions)


def no_progress(done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""


def split_list(joined: str | None) -> list[str]:
    return joined.split(LIST_SEPARATOR) if joined else []


def join_list(names: Iterable[str]) -> str:
    return LIST_SEPARATOR.join(names)


@dataclass(frozen=True)
class Scale:
    """The range of one dimension. Models work on 0 to 1, which this calls the unit range."""

    low: float = 1
    high: float = 9
    step: float = 1

    @classmethod
    def parse(cls, written: str) -> Scale:
        """Read `MIN..MAX[:STEP]`. The step is 1 unless the range is too narrow or broken for it."""
        ends, colon, step_written = written.partition(":")
        try:
            low, high = map(float, ends.split(".."))
            whole = (high - low).is_integer() and high - low >= 2
            step = float(step_written) if colon else 1 if whole else (high - low) / 100
        except ValueError:
            raise AffectoryError(f"{written!r} is not a scale. Write MIN..MAX[:STEP], such as 1..9.") from None
        if not (math.isfinite(high - low) and high > low):
            raise AffectoryError(f"The scale {written} must run from a lower number to a higher one.")
        steps = (high - low) / step if step > 0 else 0
        if not 0.5 < steps <= 1e6 or not math.isclose(steps, round(steps)):
            raise AffectoryError(f"The scale {written} does not divide into such steps. Choose a step that fits it.")
        return cls(low, high, step)

    def __str__(self) -> str:
        ends = f"{self.low:.12g}..{self.high:.12g}"
        return ends if self.step == 1 and self.high - self.low >= 2 else f"{ends}:{self.step:.12g}"

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def from_unit(self, unit: ArrayLike) -> Floats:
        return self.low + np.asarray(unit, float) * (self.high - self.low)

    def to_unit(self, value: ArrayLike) -> Floats:
        return (np.asarray(value, float) - self.low) / (self.high - self.low)

    def nearest_step(self, value: ArrayLike) -> Floats:
        return np.round(self.low + np.floor((np.asarray(value) - self.low) / self.step + 0.5) * self.step, 10)


@dataclass(frozen=True)
class Scales:
    valence: Scale = Scale()
    arousal: Scale = Scale()
    dominance: Scale = Scale()

    @classmethod
    def parse(cls, written: str) -> Scales:
        """Read one scale for all dimensions, or `valence=-2..2,arousal=0..2`."""
        if "=" not in written:
            return cls(*[Scale.parse(written)] * len(DIMENSIONS))
        named = {}
        for part in written.split(","):
            name, _, scale = (piece.strip().lower() for piece in part.partition("="))
            if name not in DIMENSIONS or name in named:
                raise AffectoryError(f"Cannot read {part!r}. Name valence, arousal or dominance, each at most once.")
            named[name] = Scale.parse(scale)
        return cls(**named)

    def __iter__(self) -> Iterator[Scale]:
        return iter((self.valence, self.arousal, self.dominance))

    def __str__(self) -> str:
        return ",".join(f"{name}={scale}" for name, scale in zip(DIMENSIONS, self, strict=True))

    def brief(self) -> str:
        return str(self.valence) if len(set(self)) == 1 else str(self)

    def from_unit(self, unit: Floats) -> Floats:
        return np.stack([scale.from_unit(unit[..., i]) for i, scale in enumerate(self)], axis=-1)

    def to_unit(self, values: Floats) -> Floats:
        return np.stack([scale.to_unit(values[..., i]) for i, scale in enumerate(self)], axis=-1)


@dataclass(frozen=True)
class EmotionSet:
    names: tuple[str, ...]
    single: bool = False
    """Whether a text gets one of them, and not several."""

    @classmethod
    def parse(cls, written: str) -> EmotionSet:
        """Read the name of a known set, or emotions between commas."""
        if known := EMOTION_SETS.get(written.strip().lower()):
            return known
        names = tuple(dict.fromkeys(name.strip().lower() for name in written.split(",") if name.strip()))
        if len(names) < 2:
            raise AffectoryError(
                f"{written!r} is not an emotion set. Name one of {', '.join(EMOTION_SETS)}, "
                "or list two or more emotions between commas."
            )
        if len(names) > MAX_EMOTIONS:
            raise AffectoryError(f"The set has {len(names)} emotions. The limit is {MAX_EMOTIONS}.")
        if LIST_SEPARATOR in written:
            raise AffectoryError(f"An emotion's name cannot hold {LIST_SEPARATOR}, which separates names in exports.")
        return cls(names)


EMOTION_SETS = {
    "goemotions": EmotionSet(
        (
            *("admiration", "amusement", "anger", "annoyance", "approval", "caring", "confusion", "curiosity"),
            *("desire", "disappointment", "disapproval", "disgust", "embarrassment", "excitement", "fear"),
            *("gratitude", "grief", "joy", "love", "nervousness", "optimism", "pride", "realization", "relief"),
            *("remorse", "sadness", "surprise", "neutral"),
        )
    ),
    "ekman": EmotionSet(("anger", "disgust", "fear", "joy", "sadness", "surprise", "neutral")),
    "plutchik": EmotionSet(("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")),
    "semeval": EmotionSet(
        (
            *("anger", "anticipation", "disgust", "fear", "joy", "love", "optimism", "pessimism", "sadness"),
            *("surprise", "trust"),
        )
    ),
    "empathetic": EmotionSet(
        (
            *("afraid", "angry", "annoyed", "anticipating", "anxious", "apprehensive", "ashamed", "caring"),
            *("confident", "content", "devastated", "disappointed", "disgusted", "embarrassed", "excited", "faithful"),
            *("furious", "grateful", "guilty", "hopeful", "impressed", "jealous", "joyful", "lonely", "nostalgic"),
            *("prepared", "proud", "sad", "sentimental", "surprised", "terrified", "trusting"),
        )
    ),
}


@dataclass(frozen=True)
class Prelabels:
    """What a model says of some texts, a row a text. Emotions and words come likeliest first."""

    vad: Floats
    """On the unit range."""
    emotions: Sequence[Sequence[str]]
    words: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Encodings:
    """What one pass through a model gives for some texts, a row a text. Pre-labels follow from these."""

    vad: Floats
    probabilities: Floats
    embeddings: Floats

    def take(self, rows: NDArray[np.intp]) -> Encodings:
        return Encodings(self.vad[rows], self.probabilities[rows], self.embeddings[rows])


Vad = tuple[float | None, float | None, float | None]
Action = Literal["rate", "skip", "flag", "undo", "adjudicate", "reference"]
Kind = Literal["accepted", "corrected", "blind", "imported", "reference"]


class Answer(NamedTuple):
    """V, A and D on a project's scales, and emotions. None is "not given"; no emotions is an answer."""

    vad: Vad
    emotions: tuple[str, ...] | None

    def differences(self, other: Answer) -> list[str]:
        changed = [name for name, own, theirs in zip(DIMENSIONS, self.vad, other.vad, strict=True) if own != theirs]
        return changed + ["emotions"] * (set(self.emotions or ()) != set(other.emotions or ()))


class Decision(NamedTuple):
    """One thing that one person did about one item."""

    uid: str
    sequence: int
    """Orders a person's decisions, whatever order they arrive in: the microsecond when it was made."""
    item_id: int
    action: Action
    annotator: str | None = None
    answer: Answer | None = None
    kind: Kind | None = None
    assisted: bool = False
    """Whether a pre-label was in view. An imported rating may say so without giving the `shown` values."""
    shown: Answer | None = None
    shown_model: str | None = None
    seconds: float | None = None
    note: str | None = None
    undoes: str | None = None
