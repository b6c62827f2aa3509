"""A project's set-up: what annotators are asked, what they see, and how many of them rate an item."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .values import DIMENSIONS, AffectoryError

QUESTIONS = {
    "writer": "How does the writer feel?",
    "reader": "How does this text make you feel?",
    "speaker": "How does the speaker feel?",
}
ENDS = {
    "valence.low": "unpleasant",
    "valence.high": "pleasant",
    "arousal.low": "calm",
    "arousal.high": "excited",
    "dominance.low": "controlled",
    "dominance.high": "in control",
}
ORDERS = {"random": "Random", "file": "As in the file"}
MAX_RATERS = 100


@dataclass(frozen=True)
class Study:
    """Shares are in per cent."""

    perspective: str = "writer"
    guidelines: str = ""
    ends: Mapping[str, str] = field(default_factory=ENDS.copy)
    emotion_notes: Mapping[str, str] = field(default_factory=dict)
    dimensions: tuple[str, ...] = DIMENSIONS
    shown_columns: tuple[str, ...] = ()
    raters: int = 1
    overlap: float = 100
    """The share of items that get all `raters`. The blind ones are among them; the others get one rating."""
    blind: float = 10
    vote_threshold: float = 50
    order: str = "random"
    one_emotion: bool = False
    lexicon: str = "built-in"

    def __post_init__(self) -> None:
        if self.perspective not in QUESTIONS:
            raise AffectoryError(f"{self.perspective!r} is no perspective. Use one of: {', '.join(QUESTIONS)}.")
        if self.order not in ORDERS:
            raise AffectoryError(f"{self.order!r} is no order of the queue. Use one of: {', '.join(ORDERS)}.")
        if not self.dimensions or not set(self.dimensions) <= set(DIMENSIONS):
            raise AffectoryError(f"The dimensions in use must be one or more of: {', '.join(DIMENSIONS)}.")
        if not isinstance(self.raters, int) or not 1 <= self.raters <= MAX_RATERS:
            raise AffectoryError(f"Ratings per item must be a whole number from 1 to {MAX_RATERS}.")
        shares = {"overlap": self.overlap, "blind share": self.blind, "vote threshold": self.vote_threshold}
        for name, share in shares.items():
            if not 0 <= share <= 100:
                raise AffectoryError(f"The {name} is in per cent. Give a number from 0 to 100.")
            if 0 < share < 1:
                raise AffectoryError(
                    f"The {name} is in per cent, and {share:g} could be a fraction. Give 0, or 1 to 100."
                )

    @property
    def question(self) -> str:
        return QUESTIONS[self.perspective]

    @property
    def blind_below(self) -> float:
        """Each item has a random draw from 0 to 1. It is rated blind if that is below this."""
        return self.blind / 100

    @property
    def demand(self) -> tuple[int, float]:
        """How many ratings the items need whose draw is below the second number. The others need one."""
        return (self.raters, max(self.overlap, self.blind) / 100) if self.raters > 1 else (1, 1)
