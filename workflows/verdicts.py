"""An item's final value, from the decisions in force."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import fsum
from operator import attrgetter
from typing import NamedTuple, cast

from ..values import Answer, Decision, Vad

NOT_RATED = Answer((None, None, None), None)
VOTE_SHARE = 0.5


class Verdict(NamedTuple):
    answer: Answer = NOT_RATED
    status: str = "unreviewed"
    emotion_status: str = "not rated"
    ratings: Sequence[Decision] = ()
    flags: Sequence[Decision] = ()

    @property
    def is_reviewed(self) -> bool:
        return self.answer != NOT_RATED

    @property
    def blind_count(self) -> int:
        return sum(not rating.assisted for rating in self.ratings)


UNREVIEWED = Verdict()


def emotion_status(answer: Answer) -> str:
    return "not rated" if answer.emotions is None else "named" if answer.emotions else "no emotion"


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value for value in values if value is not None]
    return min(max(fsum(given) / len(given), min(given)), max(given)) if given else None


def _combined(answers: Sequence[Answer]) -> tuple[Answer, str]:
    """Each dimension's mean, and the emotions that at least half of those who rated emotions named."""
    if len(answers) == 1:
        return answers[0], emotion_status(answers[0])
    vad = cast(Vad, tuple(_mean(answer.vad[i] for answer in answers) for i in range(3)))
    ballots = [answer.emotions for answer in answers if answer.emotions is not None]
    votes = Counter(name for ballot in ballots for name in ballot)
    named = tuple(name for name, count in votes.most_common() if count >= VOTE_SHARE * len(ballots))
    answer = Answer(vad, named if ballots else None)
    undecided = not named and ballots.count(()) < VOTE_SHARE * len(ballots)
    return answer, "no agreement" if undecided else emotion_status(answer)


def verdict_of(standing: Sequence[Decision]) -> Verdict:
    """`standing` is one item's decisions in force, the oldest first."""
    ratings = [own for own in standing if own.action == "rate"]
    flags = [own for own in standing if own.action == "flag"]
    settled = [own.answer for own in standing if own.action == "adjudicate" and own.answer]
    answer, emotions = _combined(settled[-1:] or [own.answer for own in ratings if own.answer])
    kinds = {own.kind for own in ratings}
    if settled:
        status = "adjudicated"
    elif flags:
        status = "flagged"
    elif "corrected" in kinds:
        status = "corrected"
    else:
        status = "accepted" if kinds == {"accepted"} else "rated" if kinds else "unreviewed"
    return Verdict(answer, status, emotions, ratings, flags)


def verdicts_of(standing: Iterable[Decision]) -> dict[int, Verdict]:
    """By item id. `standing` goes item by item."""
    return {item_id: verdict_of(list(own)) for item_id, own in groupby(standing, attrgetter("item_id"))}
